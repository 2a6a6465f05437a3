import { limitArg, reader, subjectArg } from "../common/tap.js";
import { fetchQuestions, HOST, QUESTION_SCHEMA } from "./questions.js";

export default reader({
  site: "stackoverflow",
  name: "search",
  description: "Search the titles of questions on Stack Overflow",
  hosts: [HOST],
  args: {
    query: subjectArg("Text that the title must hold"),
    tags: { type: "array", description: "Tags of which a question must have one" },
    sort: {
      type: "string",
      choices: ["relevance", "votes", "activity", "creation"],
      default: "relevance",
      description: "What comes first",
    },
    limit: limitArg("questions", 30, 100),
  },
  examples: [{ query: "lifetime", tags: ["rust"], sort: "votes" }],
  schema: QUESTION_SCHEMA,
  health: { non_empty: ["title"] },
  run: (page, { query, tags, sort, limit }) =>
    fetchQuestions(page, "search", { intitle: query, tagged: tags?.join(";"), sort }, limit),
});
