import { listFrom } from "../common/api.js";
import { limitArg, ranked, reader, subjectArg } from "../common/tap.js";
import { get, HOST, ISSUE_SCHEMA, issueRow, TOKEN_ARG } from "./api.js";

export default reader({
  site: "github",
  name: "search-issues",
  description: "Search the issues on GitHub, or with is:pr its pull requests",
  hosts: [HOST],
  args: {
    query: subjectArg("Words, and qualifiers such as repo:owner/name or is:open"),
    sort: {
      type: "string",
      choices: ["relevance", "updated", "created", "comments", "reactions"],
      default: "relevance",
      description: "What comes first",
    },
    limit: limitArg("issues", 30, 100),
    token: TOKEN_ARG,
  },
  examples: [{ query: "segfault repo:rust-lang/rust is:open" }],
  schema: { ...ISSUE_SCHEMA, repo: "string" },
  health: { non_empty: ["title"] },

  async run(_page, { query, sort, limit, token }) {
    // GitHub may refuse a query that does not say which of the two kinds it wants.
    const q = /\b(is|type):(issue|pr|pull-request|merged|unmerged)\b/i.test(query) ? query : `${query} is:issue`;
    const parameters = { q, sort: sort === "relevance" ? undefined : sort, per_page: limit };
    const { body } = await get("/search/issues", parameters, token);
    return ranked(listFrom(body?.items, "GitHub"), limit, (issue) => ({
      ...issueRow(issue),
      repo: issue.repository_url?.split("/").slice(-2).join("/"),
    }));
  },
});
