import { failure, limitArg, reader, subjectArg } from "../common/tap.js";
import { HOST, LIST_SCHEMA, RATE_LIMIT, search } from "./api.js";

export default reader({
  site: "arxiv",
  name: "recent",
  description: "The newest papers in a category of arXiv",
  hosts: [HOST],
  rateLimit: RATE_LIMIT,
  args: { category: subjectArg("A category, such as cs.SE or hep-th"), limit: limitArg("papers", 20, 2000) },
  examples: [{ category: "cs.SE" }],
  schema: LIST_SCHEMA,
  health: { min_rows: 1, non_empty: ["title"] },

  async run(_page, { category, limit }) {
    const rows = /^[\w.*-]+$/.test(category) ? await search(`cat:${category}`, "submittedDate", limit) : [];
    if (rows.length > 0) return rows;
    throw failure("not_found", `arXiv has no papers in "${category}"`, "see https://arxiv.org/category_taxonomy");
  },
});
