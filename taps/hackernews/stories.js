// The columns of a Hacker News story, and the taps that list stories.
import { limitArg, reader } from "../common/tap.js";
import { fetchList, HOST } from "./firebase.js";
import { decodeTitle } from "./text.js";

/** @typedef {import("../../stdlib/tap.js").Tap} Tap */
/** @typedef {import("./firebase.js").Item} Item */

export const STORY_SCHEMA = {
  rank: "integer",
  title: "string",
  url: "string|null",
  hn_url: "string",
  points: "integer",
  author: "string",
  comments: "integer|null",
  age: "string",
};

/** @type {[name: string, seconds: number][]} */
const UNITS = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} time Unix seconds. */
function age(time) {
  const elapsed = Date.now() / 1000 - time;
  const unit = UNITS.find(([, seconds]) => elapsed >= seconds);
  if (!unit) return "just now";
  const count = Math.floor(elapsed / unit[1]);
  return `${count} ${unit[0]}${count === 1 ? "" : "s"} ago`;
}

/**
 * The columns that every kind of item shares. What the item lacks is null, for the tap's schema to check.
 * @param {Item} item
 */
export function summary(item) {
  return {
    title: item.title ? decodeTitle(item.title) : null,
    url: item.url || null,
    hn_url: Number.isInteger(item.id) ? `https://news.ycombinator.com/item?id=${item.id}` : null,
    points: item.score ?? null,
    author: item.by ?? null,
    comments: item.descendants ?? null,
    age: typeof item.time === "number" ? age(item.time) : null,
  };
}

/** @param {Item[]} items */
export function ranked(items) {
  return items.map((item, index) => ({ rank: index + 1, ...summary(item) }));
}

/**
 * The tap for one of the API's lists of stories.
 * @param {{name: string, description: string, list: string}} options
 * @returns {Tap}
 */
export function storyList({ name, description, list }) {
  return reader({
    site: "hackernews",
    name,
    description,
    hosts: [HOST],
    // No list holds more than 500 ids.
    args: { limit: limitArg("stories", 20, 500) },
    examples: [{ limit: 5 }],
    schema: STORY_SCHEMA,
    health: { min_rows: 1, non_empty: ["title"] },
    run: async (page, args) => ranked(await fetchList(page, list, args.limit)),
  });
}
