import { limitArg, reader, subjectArg } from "../common/tap.js";
import { ARTICLE_SCHEMA, fetchArticles, HOST } from "./articles.js";

export default reader({
  site: "devto",
  name: "tag",
  description: "The popular articles with a tag on DEV",
  hosts: [HOST],
  args: {
    tag: subjectArg("The tag"),
    days: { type: "int", min: 1, description: "How many days to look back" },
    limit: limitArg("articles", 30, 1000),
  },
  examples: [{ tag: "rust", days: 30 }],
  schema: ARTICLE_SCHEMA,
  health: { non_empty: ["title"] },
  run: (page, { tag, days, limit }) =>
    fetchArticles(page, { tag: tag.replace(/^#/, "").toLowerCase(), top: days }, limit),
});
