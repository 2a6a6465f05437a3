import { listFrom } from "../common/api.js";
import { failure, limitArg, ranked, reader, subjectArg } from "../common/tap.js";
import { get, HOST, ISSUE_SCHEMA, issueRow, TOKEN_ARG } from "./api.js";

const MAX_PAGES = 10;

export default reader({
  site: "github",
  name: "issues",
  description: "The issues of a GitHub repository, without its pull requests",
  hosts: [HOST],
  args: {
    repo: subjectArg("The repository, as owner/name"),
    state: { type: "string", choices: ["open", "closed", "all"], default: "open", description: "Which issues" },
    labels: { type: "array", description: "Labels that an issue must all have" },
    sort: {
      type: "string",
      choices: ["updated", "created", "comments"],
      default: "updated",
      description: "What comes first",
    },
    limit: limitArg("issues", 30, 100),
    token: TOKEN_ARG,
  },
  examples: [{ repo: "rust-lang/rust" }, { repo: "denoland/deno", state: "closed", limit: 5 }],
  schema: ISSUE_SCHEMA,
  health: { non_empty: ["title"] },

  async run(_page, { repo, state, labels, sort, limit, token }) {
    if (!/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(repo)) {
      throw failure("usage", `"${repo}" is not a repository's name`, "write it as owner/name");
    }
    const issues = new Map();
    // The API mixes pull requests in, so one page may hold too few issues.
    for (let page = 1; issues.size < limit; page++) {
      if (page > MAX_PAGES) {
        const message = `${MAX_PAGES} pages of ${repo} hold only ${issues.size} issues among the pull requests`;
        throw failure("limit", message, `try: tap github search-issues "repo:${repo}"`);
      }
      const parameters = { state, labels: labels?.join(","), sort, per_page: 100, page };
      const { body, more } = await get(`/repos/${repo}/issues`, parameters, token);
      for (const item of listFrom(body, "GitHub")) if (!item.pull_request) issues.set(item.number, item);
      if (!more) break;
    }
    return ranked([...issues.values()], limit, issueRow);
  },
});
