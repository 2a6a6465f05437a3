// Reddit's JSON listings, which the reddit taps share.
/** @import { ArgSpec } from "../../stdlib/tap.js" */
import { fetchEnvelope, listFrom, requireOk, withQuery } from "../common/api.js";
import { failure, limitArg, loginRequired, ranked, signedInReader } from "../common/tap.js";
import { isoTime } from "../common/text.js";

export const HOST = "www.reddit.com";
export const PERIODS = ["hour", "day", "week", "month", "year", "all"];

export const POST_SCHEMA = {
  rank: "integer",
  title: "string",
  subreddit: "string",
  score: "integer",
  comments: "integer",
  author: "string",
  published: "string",
  url: "string",
  link: "string|null",
};

/**
 * Reddit escapes these three characters in every string of its JSON, and no others.
 * @param {string | undefined} text
 */
const decode = (text) => text?.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

/** @param {string} subreddit With or without its `r/`; several may be joined by `+`. */
export function subredditPath(subreddit) {
  const name = subreddit.match(/^(?:\/?r\/)?(\w+(?:\+\w+)*)\/?$/)?.[1];
  if (!name)
    throw failure("usage", `"${subreddit}" is not a subreddit's name`, "write it as rust, r/rust or rust+golang");
  return `/r/${name}`;
}

/**
 * Reddit gives a `reason` for a subreddit that is closed to the user, and none where it wants a login.
 * @param {string} path
 * @param {string | undefined} reason
 */
function refusal(path, reason) {
  if (!reason) return loginRequired(`Reddit shows ${path} only to a user who is signed in`, HOST);
  return failure("blocked", `Reddit refused ${path}: ${reason}`, "open the subreddit in a browser to see why");
}

/**
 * @param {string} path
 * @param {{limit: number} & Record<string, string | number | undefined>} parameters
 */
export async function fetchPosts(path, parameters) {
  const missing = failure("not_found", `Reddit has nothing at ${path}`, "check the subreddit's name");
  const { response, body: reply } = await fetchEnvelope(withQuery(`https://${HOST}${path}.json`, parameters));
  const status = reply?.error ?? response.status;
  if (status === 404) throw missing;
  if (status === 401 || status === 403 || new URL(response.url).pathname.startsWith("/login"))
    throw refusal(path, reply?.reason);
  requireOk(response, "Reddit");
  const children = listFrom(reply?.data?.children, "Reddit");
  // An unknown subreddit redirects to a search for subreddits, whose kind is t5.
  if (children.some((child) => child.kind === "t5")) throw missing;
  return ranked(children, parameters.limit, ({ data: post = {} }) => ({
    title: decode(post.title),
    subreddit: post.subreddit_name_prefixed,
    score: post.score,
    comments: post.num_comments,
    author: post.author,
    published: isoTime(post.created_utc),
    url: post.permalink && `https://${HOST}${post.permalink}`,
    link: post.is_self || !post.url ? null : decode(post.url.replace(/^\//, `https://${HOST}/`)),
  }));
}

/**
 * The tap for one sort order of a subreddit's posts.
 * @param {{name: string, description: string, order: string, args?: Record<string, ArgSpec>}} options
 */
export function postList({ name, description, order, args }) {
  return signedInReader({
    site: "reddit",
    name,
    description,
    hosts: [HOST],
    args: {
      subreddit: { type: "string", default: "popular", positional: true, description: "The subreddit's name" },
      ...args,
      limit: limitArg("posts", 50, 100),
    },
    examples: [{ subreddit: "programming", limit: 10 }],
    schema: POST_SCHEMA,
    // No `min_rows`: a subreddit may have no posts.
    health: { non_empty: ["title"] },
    run: (_page, { subreddit, time, limit }) => fetchPosts(`${subredditPath(subreddit)}/${order}`, { t: time, limit }),
  });
}
