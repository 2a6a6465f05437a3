import { listFrom, withQuery } from "../common/api.js";
import { failure, limitArg, ranked, reader } from "../common/tap.js";
import { isoTime } from "../common/text.js";
import { categoryId, NAMES } from "./categories.js";

const HOST = "api.bilibili.com";

/**
 * Bilibili reports a failure with status 200 and a negative code.
 * @param {{code: number, message?: string}} reply
 */
function apiError({ code, message }) {
  const text = `Bilibili answered with code ${code}: ${message}`;
  if (code === -400) return failure("usage", text, `give one of ${NAMES}`);
  if (code === -352 || code === -412)
    return failure("blocked", text, "its risk control refused the request: try later");
  if (code === -509 || code === -799) return failure("rate_limited", text, "try again later");
  return failure("http_status", text, "try again later");
}

export default reader({
  site: "bilibili",
  name: "hot",
  description: "The ranking of videos on Bilibili",
  hosts: [HOST],
  args: {
    rid: { type: "string", default: "all", positional: true, description: `A category's id, or one of ${NAMES}` },
    limit: limitArg("videos", 100, 100),
  },
  examples: [{ limit: 10 }, { rid: "animation" }],
  schema: {
    rank: "integer",
    title: "string",
    author: "string",
    views: "integer",
    likes: "integer",
    seconds: "integer",
    published: "string",
    url: "string",
  },
  health: { min_rows: 1, non_empty: ["title"] },

  async run(page, { rid, limit }) {
    const query = { rid: categoryId(rid), type: "all" };
    const reply = await page.fetch(withQuery(`https://${HOST}/x/web-interface/ranking/v2`, query));
    if (reply?.code) throw apiError(reply);
    return ranked(listFrom(reply?.data?.list, "Bilibili"), limit, (video) => ({
      title: video.title,
      author: video.owner?.name,
      views: video.stat?.view,
      likes: video.stat?.like,
      seconds: video.duration,
      published: isoTime(video.pubdate),
      url: video.bvid && `https://www.bilibili.com/video/${video.bvid}`,
    }));
  },
});
