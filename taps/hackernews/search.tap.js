import { listFrom } from "../common/api.js";
import { limitArg, reader, subjectArg } from "../common/tap.js";
import { ranked, STORY_SCHEMA } from "./stories.js";

const HOST = "hn.algolia.com";

export default reader({
  site: "hackernews",
  name: "search",
  description: "Search the stories on Hacker News",
  hosts: [HOST],
  args: {
    query: subjectArg("Words to look for"),
    sort: { type: "string", choices: ["relevance", "date"], default: "relevance", description: "What comes first" },
    // Algolia gives at most 1,000 hits for a query.
    limit: limitArg("stories", 20, 1000),
  },
  examples: [{ query: "rust" }, { query: "sqlite", sort: "date", limit: 5 }],
  schema: STORY_SCHEMA,
  // No `min_rows`: a search may match nothing.
  health: { non_empty: ["title"] },

  async run(page, { query, sort, limit }) {
    const endpoint = sort === "date" ? "search_by_date" : "search";
    const parameters = new URLSearchParams({ query, tags: "story", hitsPerPage: String(limit) });
    const hits = listFrom((await page.fetch(`https://${HOST}/api/v1/${endpoint}?${parameters}`))?.hits, HOST);
    return ranked(
      hits.slice(0, limit).map((hit) => ({
        id: Number(hit.objectID),
        title: hit.title,
        url: hit.url,
        score: hit.points,
        by: hit.author,
        descendants: hit.num_comments,
        time: hit.created_at_i,
      })),
    );
  },
});
