import { failure, reader, subjectArg } from "../common/tap.js";
import { fetchPapers, HOST, PAPER_SCHEMA, RATE_LIMIT } from "./api.js";

const ID = /(?:^|^arxiv:|\/abs\/|\/pdf\/)((?:\d{4}\.\d{4,5}|[a-z-]+\/\d{7})(?:v\d+)?)(?:\.pdf)?$/i;
const HINT = "an id looks like 1706.03762 or hep-th/9711200";

export default reader({
  site: "arxiv",
  name: "paper",
  description: "One paper on arXiv, with its abstract",
  hosts: [HOST],
  rateLimit: RATE_LIMIT,
  args: { id: subjectArg("The paper's id, or its link") },
  examples: [{ id: "1706.03762" }],
  schema: PAPER_SCHEMA,
  health: { min_rows: 1, non_empty: ["title"] },

  async run(_page, args) {
    const id = args.id.trim().match(ID)?.[1];
    if (!id) throw failure("usage", `"${args.id}" is not an arXiv id`, HINT);
    const paper = (await fetchPapers({ id_list: id })).find(
      (candidate) => candidate.id === id || candidate.id?.startsWith(`${id}v`),
    );
    if (!paper) throw failure("not_found", `arXiv has no paper ${id}`, HINT);
    return [paper];
  },
});
