import { limitArg, reader, subjectArg } from "../common/tap.js";
import { HOST, LIST_SCHEMA, RATE_LIMIT, search } from "./api.js";

export default reader({
  site: "arxiv",
  name: "author",
  description: "The newest papers on arXiv by authors of a name",
  hosts: [HOST],
  rateLimit: RATE_LIMIT,
  args: { name: subjectArg("The author's name"), limit: limitArg("papers", 20, 2000) },
  examples: [{ name: "Terence Tao" }],
  schema: LIST_SCHEMA,
  health: { non_empty: ["title"] },
  run: (_page, { name, limit }) => search(`au:"${name.replaceAll('"', "")}"`, "submittedDate", limit),
});
