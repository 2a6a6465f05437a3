// Hacker News's top 20 as a bare script, for Deno: no framework, every item at once.

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
const get = async (path) => (await fetch(`https://hacker-news.firebaseio.com/v0/${path}.json`)).json();
/** @type {number[]} */
const ids = (await get("topstories")).slice(0, 20);
const items = await Promise.all(ids.map((id) => get(`item/${id}`)));
console.log(JSON.stringify(items.map(({ title, url, score, by }) => ({ title, url, score, by }))));
