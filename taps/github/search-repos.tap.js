import { listFrom } from "../common/api.js";
import { limitArg, ranked, reader, subjectArg } from "../common/tap.js";
import { get, HOST, TOKEN_ARG } from "./api.js";

export default reader({
  site: "github",
  name: "search-repos",
  description: "Search the repositories on GitHub",
  hosts: [HOST],
  args: {
    query: subjectArg("Words, and qualifiers such as language:rust or stars:>100"),
    sort: {
      type: "string",
      choices: ["relevance", "stars", "forks", "updated"],
      default: "relevance",
      description: "What comes first",
    },
    limit: limitArg("repositories", 30, 100),
    token: TOKEN_ARG,
  },
  examples: [{ query: "terminal language:rust", sort: "stars" }],
  schema: {
    rank: "integer",
    repo: "string",
    description: "string|null",
    language: "string|null",
    stars: "integer",
    forks: "integer",
    pushed: "string|null",
    url: "string",
  },
  health: { non_empty: ["repo"] },

  async run(_page, { query, sort, limit, token }) {
    const parameters = { q: query, sort: sort === "relevance" ? undefined : sort, per_page: limit };
    const { body } = await get("/search/repositories", parameters, token);
    return ranked(listFrom(body?.items, "GitHub"), limit, (repo) => ({
      repo: repo.full_name,
      description: repo.description ?? null,
      language: repo.language ?? null,
      stars: repo.stargazers_count,
      forks: repo.forks_count,
      pushed: repo.pushed_at?.slice(0, 10) ?? null,
      url: repo.html_url,
    }));
  },
});
