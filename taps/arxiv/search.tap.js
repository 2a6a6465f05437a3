import { failure, limitArg, reader, subjectArg } from "../common/tap.js";
import { HOST, LIST_SCHEMA, RATE_LIMIT, search } from "./api.js";

/** @type {Record<string, string>} */
const SORTS = { relevance: "relevance", submitted: "submittedDate", updated: "lastUpdatedDate" };

/**
 * Asks for every word and quoted phrase, unless the text is already in the API's syntax.
 * @param {string} keyword
 */
function toQuery(keyword) {
  if (/(^|[\s(])(ti|au|abs|co|jr|cat|rn|id|all|submittedDate):/.test(keyword)) return keyword;
  const terms = keyword.match(/"[^"]+"|[^\s"]+/g);
  if (!terms) throw failure("usage", "there is nothing to search for", "give at least one word");
  const isOperator = (/** @type {string} */ term) => /^(AND|OR|ANDNOT)$/.test(term);
  return terms
    .map((term, index) => {
      if (isOperator(term)) return term;
      return index === 0 || isOperator(terms[index - 1]) ? `all:${term}` : `AND all:${term}`;
    })
    .join(" ");
}

export default reader({
  site: "arxiv",
  name: "search",
  description: "Search the papers on arXiv",
  hosts: [HOST],
  rateLimit: RATE_LIMIT,
  args: {
    keyword: subjectArg('Words and "phrases" that must all appear, or a query such as ti:graph AND cat:cs.LG'),
    sort: { type: "string", choices: Object.keys(SORTS), default: "relevance", description: "What comes first" },
    limit: limitArg("papers", 20, 2000),
  },
  examples: [{ keyword: "mutation testing" }, { keyword: "ti:graph AND cat:cs.LG", sort: "submitted" }],
  schema: LIST_SCHEMA,
  health: { non_empty: ["title"] },
  run: (_page, { keyword, sort, limit }) => search(toQuery(keyword), SORTS[sort], limit),
});
