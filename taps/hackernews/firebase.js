// The official Hacker News API, which Firebase hosts.
import { listFrom } from "../common/api.js";

/** @typedef {import("../../stdlib/tap.js").Page} Page */

/**
 * An item as https://github.com/HackerNews/API describes it.
 * @typedef {object} Item
 * @property {number} id
 * @property {string} [type]
 * @property {string} [title] Text with character references.
 * @property {string} [text] HTML.
 * @property {string} [url] Absent or empty for a text post.
 * @property {string} [by]
 * @property {number} [time] Unix seconds.
 * @property {number} [score]
 * @property {number} [descendants] Absent for a job or a comment.
 * @property {number} [parent]
 * @property {boolean} [dead]
 * @property {boolean} [deleted]
 */

export const HOST = "hacker-news.firebaseio.com";

/**
 * Fetches an item. Returns null if it does not exist, whether the reply is `null` or a 404.
 * @param {Page} page
 * @param {number} id
 * @returns {Promise<Item | null>}
 */
export async function fetchItem(page, id) {
  try {
    return await page.fetch(`https://${HOST}/v0/item/${id}.json`);
  } catch (error) {
    const { code, status } = /** @type {{code?: string, status?: number}} */ (error);
    if (code === "http_status" && status === 404) return null;
    throw error;
  }
}

/**
 * The first `limit` items of a list that are still there, in the list's order.
 * @param {Page} page
 * @param {string} list
 * @param {number} limit
 */
export async function fetchList(page, list, limit) {
  const ids = listFrom(await page.fetch(`https://${HOST}/v0/${list}.json`), HOST);

  /** @type {Item[]} */
  const byPosition = [];
  let next = 0;
  // One of these runs concurrently for each row, so a missing item is replaced at once and no extra item is fetched.
  async function findOne() {
    while (next < ids.length) {
      const position = next++;
      const item = await fetchItem(page, ids[position]);
      if (item && !item.dead && !item.deleted) {
        byPosition[position] = item;
        return;
      }
    }
  }
  await Promise.all(Array.from({ length: limit }, findOne));
  return byPosition.filter(Boolean);
}
