import { listFrom } from "../common/api.js";
import { limitArg, ranked, reader } from "../common/tap.js";
import { isoTime } from "../common/text.js";

const HOST = "lobste.rs";

export default reader({
  site: "lobsters",
  name: "hot",
  description: "The front page of Lobsters",
  hosts: [HOST],
  args: { limit: limitArg("stories", 25, 25) },
  examples: [{ limit: 5 }],
  schema: {
    rank: "integer",
    title: "string",
    score: "integer",
    tags: "string",
    comments: "integer",
    author: "string",
    published: "string",
    url: "string|null",
    comments_url: "string",
  },
  health: { min_rows: 1, non_empty: ["title"] },

  async run(page, { limit }) {
    return ranked(listFrom(await page.fetch(`https://${HOST}/hottest.json`), "Lobsters"), limit, (story) => ({
      title: story.title,
      score: story.score,
      tags: story.tags?.join(", "),
      comments: story.comment_count,
      author: story.submitter_user,
      published: isoTime(story.created_at),
      url: story.url || null,
      comments_url: story.comments_url,
    }));
  },
});
