// The arXiv query API, which the arxiv taps share.
import { requireOk, withQuery } from "../common/api.js";
import { failure, ranked } from "../common/tap.js";
import { children, childText, parseXml } from "../common/xml.js";

export const HOST = "export.arxiv.org";
/** What arXiv's terms of use allow. */
export const RATE_LIMIT = { requests: 1, seconds: 3 };
const MANUAL = "see https://info.arxiv.org/help/api/user-manual.html";

export const PAPER_SCHEMA = {
  title: "string",
  authors: "string",
  published: "string",
  categories: "string",
  abstract: "string",
  url: "string",
  id: "string",
  pdf: "string|null",
};
export const LIST_SCHEMA = { rank: "integer", ...PAPER_SCHEMA };

/** @param {Element} entry */
function paper(entry) {
  const id = childText(entry, "id")?.split("/abs/")[1];
  const pdf = children(entry, "link").find((link) => link.getAttribute("title") === "pdf");
  return {
    title: childText(entry, "title"),
    authors: children(entry, "author")
      .map((author) => childText(author, "name"))
      .join(", "),
    published: childText(entry, "published")?.slice(0, 10),
    categories: children(entry, "category")
      .map((category) => category.getAttribute("term"))
      .join(", "),
    abstract: childText(entry, "summary"),
    url: id && `https://arxiv.org/abs/${id}`,
    id,
    pdf: pdf?.getAttribute("href") ?? null,
  };
}

/** @param {Record<string, string | number>} parameters */
export async function fetchPapers(parameters) {
  const response = await fetch(withQuery(`https://${HOST}/api/query`, parameters));
  const feed = parseXml(await response.text());
  const entries = feed ? children(feed, "entry") : [];
  // An error comes as a feed of one entry.
  const error = entries.find((entry) => childText(entry, "id")?.includes("/api/errors"));
  if (error && response.status < 500) {
    throw failure("usage", `arXiv refused the query: ${childText(error, "summary")}`, MANUAL);
  }
  requireOk(response, "arXiv");
  if (feed?.localName !== "feed") throw failure("drift", "the reply from arXiv is not an Atom feed", MANUAL);
  return entries.map(paper);
}

/**
 * @param {string} query In the API's own syntax.
 * @param {string} sortBy
 * @param {number} limit
 */
export async function search(query, sortBy, limit) {
  const papers = await fetchPapers({ search_query: query, sortBy, sortOrder: "descending", max_results: limit });
  return ranked(papers, limit, (row) => row);
}
