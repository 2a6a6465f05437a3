import { fetchEnvelope, listFrom, requireOk, withQuery } from "../common/api.js";
import { failure, limitArg, loginRequired, ranked, signedInReader } from "../common/tap.js";

const HOST = "www.zhihu.com";

/** @type {Record<string, number>} */
const UNITS = { 万: 1e4, 亿: 1e8 };

/**
 * "1854 万热度" is 18,540,000. A promoted entry has a slogan there instead.
 * @param {string | undefined} text
 */
function heat(text) {
  const [, digits, unit] = text?.match(/(\d+(?:\.\d+)?)\s*([万亿])?\s*热度/) ?? [];
  return digits ? Math.round(Number(digits) * (UNITS[unit] ?? 1)) : null;
}

/**
 * An entry's `target` is either the question itself, or the areas of the card that shows it.
 * @param {any} entry
 */
function topic({ target = {}, detail_text: detail, feed_specific: specific }) {
  const link = target.link?.url ?? target.url?.replace("//api.zhihu.com/questions/", `//${HOST}/question/`);
  return {
    title: target.title_area?.text ?? target.title,
    heat: heat(target.metrics_area?.text ?? detail),
    answers: specific?.answer_count ?? target.answer_count ?? null,
    id: link?.match(/\/(\d+)(?:[?#]|$)/)?.[1] ?? null,
    url: link,
  };
}

export default signedInReader({
  site: "zhihu",
  name: "hot",
  description: "The hot list of Zhihu",
  hosts: [HOST],
  args: { limit: limitArg("questions", 50, 50) },
  examples: [{ limit: 10 }],
  schema: {
    rank: "integer",
    title: "string",
    heat: "integer|null",
    answers: "integer|null",
    id: "string|null",
    url: "string",
  },
  health: { min_rows: 1, non_empty: ["title"], requires_auth: true },

  async run(_page, { limit }) {
    const url = withQuery(`https://${HOST}/api/v3/feed/topstory/hot-lists/total`, { limit });
    const { response, body: reply } = await fetchEnvelope(url);
    const { name, message = `status ${response.status}`, need_login: needsLogin } = reply?.error ?? {};
    if (response.status === 401 || needsLogin || /^Authentication/.test(name))
      throw loginRequired(`Zhihu answered: ${message}`, HOST);
    if (reply?.error && response.status !== 429 && response.status < 500)
      throw failure("blocked", `Zhihu answered: ${message}`, `pass its check with \`tap login https://${HOST}\``);
    requireOk(response, "Zhihu");
    return ranked(listFrom(reply?.data, "Zhihu"), limit, topic);
  },
});
