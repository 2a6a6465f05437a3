import { limitArg, signedInReader, subjectArg } from "../common/tap.js";
import { fetchPosts, HOST, PERIODS, POST_SCHEMA, subredditPath } from "./listing.js";

export default signedInReader({
  site: "reddit",
  name: "search",
  description: "Search the posts on Reddit",
  hosts: [HOST],
  args: {
    keyword: subjectArg("Words to look for"),
    subreddit: { type: "string", description: "Look only in this subreddit" },
    sort: {
      type: "string",
      choices: ["relevance", "hot", "top", "new", "comments"],
      default: "relevance",
      description: "What comes first",
    },
    time: { type: "string", choices: PERIODS, default: "all", description: "The period" },
    limit: limitArg("posts", 30, 100),
  },
  examples: [{ keyword: "borrow checker", subreddit: "rust", sort: "top" }],
  schema: POST_SCHEMA,
  health: { non_empty: ["title"] },

  run(_page, { keyword, subreddit, sort, time, limit }) {
    const path = `${subreddit ? subredditPath(subreddit) : ""}/search`;
    return fetchPosts(path, { q: keyword, restrict_sr: subreddit && "on", sort, t: time, limit });
  },
});
