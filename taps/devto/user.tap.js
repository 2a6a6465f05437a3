import { limitArg, reader, subjectArg } from "../common/tap.js";
import { ARTICLE_SCHEMA, fetchArticles, HOST } from "./articles.js";

export default reader({
  site: "devto",
  name: "user",
  description: "The newest articles of a user or organization on DEV",
  hosts: [HOST],
  args: { username: subjectArg("The name in the profile's link"), limit: limitArg("articles", 30, 1000) },
  examples: [{ username: "ben" }],
  schema: ARTICLE_SCHEMA,
  health: { non_empty: ["title"] },
  run: (page, { username, limit }) =>
    fetchArticles(page, { username: username.replace(/^@/, "").toLowerCase() }, limit),
});
