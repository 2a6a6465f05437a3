// Gathers rows page by page, and never lets part of them pass for all.

import { TapError } from "../error.js";
import { ops } from "../ops.js";
import { address } from "../page/holdings.js";
import { warnings } from "../warnings.js";
import { send } from "../web/fetch.js";
import { Request } from "../web/messages.js";
import { evaluate, hasPage, sleep } from "./primitives.js";

/** @typedef {(cursor: any, number: number) => any} Next */

const MAX_PAGES = 1000;
/** After a 429 that has outlasted `fetch`'s own tries, in seconds. */
const WAITS = [2, 5, 15, 30];
const ROWS = ["rows", "data", "items", "results"];
const CURSOR = ["next", "next_cursor", "nextCursor", "cursor"];

/**
 * @param {Next} next Gives `{rows, next}`, or an array where pages are only numbered and an empty one is the end.
 * @param {{until?: (row: any) => unknown, maxPages?: number}} [options]
 */
export async function paginate(next, { until, maxPages } = {}) {
  if (typeof next !== "function") throw new TapError("script", "paginate takes a function that gives one page");
  const all = [];
  const seen = new Set();
  let cursor;
  /** @type {{cursor: unknown, number: number} | undefined} */
  let lastFull;
  for (let number = 1; number <= (maxPages ?? MAX_PAGES); number += 1) {
    const page = await patiently(next, cursor, number);
    if (page.rows.length) lastFull = { cursor, number };
    else if (page.isLast && lastFull) await checkLogin(next, lastFull, number);
    for (const row of page.rows) {
      if (await until?.(row)) return all;
      all.push(row);
    }
    if (page.isLast) return all;
    const mark = JSON.stringify(page.next === true ? page.rows : page.next);
    if (seen.has(mark)) {
      throw new TapError(
        "drift",
        `page ${number} repeats an earlier one`,
        "The site may ignore the cursor that it is sent.",
      );
    }
    seen.add(mark);
    cursor = page.next === true ? undefined : page.next;
  }
  const message = `paginate stopped at its cap of ${maxPages ?? MAX_PAGES} pages, with ${all.length} rows and more to come`;
  if (maxPages === undefined) throw new TapError("limit", message, "Give it `until`, or a higher `maxPages`.");
  warnings.add(message);
  return all;
}

/**
 * @param {Next} next
 * @param {unknown} cursor
 * @param {number} number
 */
async function patiently(next, cursor, number) {
  for (const usual of [...WAITS, Infinity]) {
    try {
      return pageOf(await next(cursor, number));
    } catch (/** @type {any} */ error) {
      const wait = Math.max(usual, error?.retryAfter || 0);
      if (error?.code !== "rate_limited" || wait > ops.op_settings().pagingWait) throw error;
      await sleep(wait * 1000);
    }
  }
  throw new Error("the last wait is longer than any");
}

/**
 * @param {any} given
 * @returns {{rows: unknown[], next: unknown, isLast: boolean}}
 */
function pageOf(given) {
  if (Array.isArray(given)) return { rows: given, next: true, isLast: given.length === 0 };
  const [rows, cursor] = [ROWS, CURSOR].map((names) => names.find((name) => name in Object(given)));
  if (!rows || !cursor || !Array.isArray(given[rows])) {
    const hint = "Return {rows, next}, with a null `next` on the last page. If it used to work, the API has changed.";
    throw new TapError("script", "paginate's function gave neither an array nor {rows, next}", hint);
  }
  return { rows: given[rows], next: given[cursor], isLast: !given[cursor] };
}

/**
 * Some APIs answer a dead login with an empty list, which looks like the end. Then a page that had rows has none
 * either. A function that takes no argument keeps its own place, and cannot be asked again, so the open page is.
 * @param {Next} next
 * @param {{cursor: unknown, number: number}} full
 * @param {number} number
 */
async function checkLogin(next, full, number) {
  const lost = /^[^(=]*(\(\s*[^)\s]|[\w$]\s*=>)/.test(String(next))
    ? (await patiently(next, full.cursor, full.number)).rows.length === 0
    : hasPage() && (await send(new Request(await evaluate(address)))).fault?.code === "login_required";
  if (lost) throw new TapError("login_required", `the login was lost at page ${number}: the site now gives no rows`);
}
