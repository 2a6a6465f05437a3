import { limitArg, reader } from "../common/tap.js";
import { ARTICLE_SCHEMA, fetchArticles, HOST } from "./articles.js";

export default reader({
  site: "devto",
  name: "top",
  description: "The most popular recent articles on DEV",
  hosts: [HOST],
  args: {
    days: { type: "int", default: 7, min: 1, description: "How many days to look back" },
    limit: limitArg("articles", 50, 1000),
  },
  examples: [{ days: 1, limit: 10 }],
  schema: ARTICLE_SCHEMA,
  health: { min_rows: 1, non_empty: ["title"] },
  run: (page, { days, limit }) => fetchArticles(page, { top: days }, limit),
});
