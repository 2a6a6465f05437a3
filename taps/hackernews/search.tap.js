import { ranked, STORY_SCHEMA } from "./stories.js";

const HOST = "hn.algolia.com";

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  site: "hackernews",
  name: "search",
  description: "Search the stories on Hacker News",
  intent: "read",
  needs: [],
  hosts: [HOST],
  args: {
    query: { type: "string", required: true, positional: true, description: "Words to look for" },
    sort: { type: "string", choices: ["relevance", "date"], default: "relevance", description: "What comes first" },
    // Algolia gives at most 1,000 hits for a query.
    limit: { type: "int", default: 20, min: 1, max: 1000, description: "How many stories" },
  },
  examples: [{ query: "rust" }, { query: "sqlite", sort: "date", limit: 5 }],
  columns: Object.keys(STORY_SCHEMA),
  schema: STORY_SCHEMA,
  // No `min_rows`: a search may match nothing.
  health: { non_empty: ["title"] },

  async run(page, { query, sort, limit }) {
    const endpoint = sort === "date" ? "search_by_date" : "search";
    const parameters = new URLSearchParams({ query, tags: "story", hitsPerPage: String(limit) });
    const hits = (await page.fetch(`https://${HOST}/api/v1/${endpoint}?${parameters}`))?.hits;
    if (!Array.isArray(hits)) {
      throw Object.assign(new Error("the search's reply has no list of hits"), {
        code: "drift",
        hint: "the API may have changed: see https://hn.algolia.com/api",
      });
    }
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
};
