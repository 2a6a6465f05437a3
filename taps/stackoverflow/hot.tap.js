import { limitArg, reader } from "../common/tap.js";
import { fetchQuestions, HOST, QUESTION_SCHEMA } from "./questions.js";

export default reader({
  site: "stackoverflow",
  name: "hot",
  description: "The hot questions on Stack Overflow",
  hosts: [HOST],
  args: {
    tags: { type: "array", description: "Tags that a question must all have" },
    limit: limitArg("questions", 50, 100),
  },
  examples: [{ limit: 10 }, { tags: ["rust"] }],
  schema: QUESTION_SCHEMA,
  // No `min_rows`: a quiet tag has no hot questions.
  health: { non_empty: ["title"] },
  run: (page, { tags, limit }) => fetchQuestions(page, "questions", { tagged: tags?.join(";"), sort: "hot" }, limit),
});
