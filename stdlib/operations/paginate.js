// `paginate`: collects rows page by page, and never reports a partial list as complete.

import { effects } from "../effects.js";
import { describeError, TapError } from "../error.js";
import { ops } from "../ops.js";
import { baseUrl, readLoginState } from "../page/document.js";
import { planRun } from "../plans/run-state.js";
import { warnings } from "../warnings.js";
import { send } from "../web/fetch.js";
import { Request } from "../web/messages.js";
import { evaluate, hasPage, sleep } from "./primitives.js";

/** @typedef {(cursor: any, number: number) => any} Next */

/**
 * One page, and what the tap's function did to get it.
 * @typedef {object} Visited
 * @property {unknown[]} rows
 * @property {unknown} next
 * @property {boolean} isLast
 * @property {unknown} cursor
 * @property {number} number
 * @property {string} [request] The last request that it sent through the host.
 * @property {boolean} hasAsked Whether it made a request or ran a script.
 * @property {boolean} hasMoved Whether it navigated, clicked or typed.
 * @property {string} [address] The tab's URL afterwards, if it did.
 * @property {boolean} [asksForPassword]
 */

const MAX_PAGES = 1000;
/** The delays before retrying a page that is still rate limited after `fetch`'s own retries. */
const BACKOFF_SECONDS = [2, 5, 15, 30];
const ROW_KEYS = ["rows", "data", "items", "results"];
const CURSOR_KEYS = ["next", "next_cursor", "nextCursor", "cursor"];

/**
 * The failure of a later page, which makes the run's rows incomplete.
 * @type {import("../host.js").ErrorData | undefined}
 */
let gap;

/** Makes the run `incomplete`. @param {unknown} error */
export function noteGap(error) {
  gap ??= describeError(error).error;
}

/** Returns the error that cut the rows short, if there was one, and clears it. */
export function takeGap() {
  const taken = gap;
  gap = undefined;
  return taken;
}

/**
 * @param {Next} next Returns `{rows, next}`, or an array if pages are only numbered. An empty array is the end.
 * @param {{until?: (row: any) => unknown, maxPages?: number}} [options]
 */
export async function paginate(next, { until, maxPages } = {}) {
  if (typeof next !== "function") throw new TapError("script", "paginate takes a function that gives one page");
  const all = [];
  const seen = new Set();
  let cursor;
  /** @type {Visited | undefined} */
  let lastFull;
  for (let number = 1; number <= (maxPages ?? MAX_PAGES); number += 1) {
    /** @type {Visited | undefined} */
    const page = await visit(next, cursor, number).catch((error) => {
      // A tap that writes must not go on to act on part of a list.
      if (all.length === 0 || effects.writes || !isOutage(error)) throw error;
      noteGap(error);
      return undefined;
    });
    if (!page) return all;
    if (page.rows.length) lastFull = { ...page, ...(page.hasMoved && (await evaluate(readLoginState))) };
    else if (page.isLast && lastFull) await checkLogin(next, lastFull, page);
    for (const row of page.rows) {
      if (await until?.(row)) return all;
      all.push(row);
    }
    if (page.isLast) return all;
    ops.op_progress(`read page ${number}; rows so far: ${all.length}`);
    // A function that follows a link or clicks a button may well give the same `next` each time.
    const fingerprint = JSON.stringify(page.next === true || page.hasMoved ? [page.rows, page.next] : page.next);
    if (seen.has(fingerprint)) {
      throw new TapError(
        "drift",
        `page ${number} repeats an earlier one`,
        "The site may ignore the cursor that it is sent.",
      );
    }
    seen.add(fingerprint);
    cursor = page.next === true ? undefined : page.next;
  }
  const message = `paginate stopped at its cap of ${maxPages ?? MAX_PAGES} pages, with ${all.length} rows and more to come`;
  if (maxPages === undefined) throw new TapError("limit", message, "Give it `until`, or a higher `maxPages`.");
  warnings.add(message);
  planRun.outcome.more = true;
  return all;
}

/** @param {any} error */
const isOutage = (error) =>
  ["network", "timeout"].includes(error?.code) || (error?.code === "http_status" && ![404, 410].includes(error.status));

/**
 * @param {Next} next
 * @param {unknown} cursor
 * @param {number} number
 * @returns {Promise<Visited>}
 */
async function visit(next, cursor, number) {
  const before = { ...effects };
  const page = normalizePage(await withBackoff(async () => next(cursor, number)));
  const request = effects.requests > before.requests ? effects.lastRequest : undefined;
  const hasAsked = request !== undefined || effects.scripts > before.scripts;
  return { ...page, cursor, number, request, hasAsked, hasMoved: effects.moves > before.moves };
}

/**
 * Gets a page, and again after a wait for as long as the site says that it is rate limited.
 * @template T
 * @param {() => Promise<T>} getPage
 */
export async function withBackoff(getPage) {
  for (const backoff of [...BACKOFF_SECONDS, Infinity]) {
    try {
      return await getPage();
    } catch (/** @type {any} */ error) {
      const wait = Math.max(backoff, error?.retryAfter || 0);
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
function normalizePage(given) {
  if (Array.isArray(given)) return { rows: given, next: true, isLast: given.length === 0 };
  const [rows, cursor] = [ROW_KEYS, CURSOR_KEYS].map((names) => names.find((name) => name in Object(given)));
  if (!rows || !cursor || !Array.isArray(given[rows])) {
    const hint = "Return {rows, next}, with a null `next` on the last page. If it used to work, the API has changed.";
    throw new TapError("script", "paginate's function gave neither an array nor {rows, next}", hint);
  }
  return { rows: given[rows], next: given[cursor], isLast: !given[cursor] };
}

/**
 * Throws if an empty last page is really an expired login, which some sites answer with an empty list. In that case a
 * page that had rows is now empty too, so that page is requested again. A function that navigates or takes no cursor
 * cannot repeat a page, so the page's URL is checked for a login wall instead.
 * @param {Next} next
 * @param {Visited} full The latest page that had rows.
 * @param {Visited} last
 */
async function checkLogin(next, full, last) {
  // The function found the end without asking the site, so the login cannot be the cause.
  if (!last.hasMoved && (full.hasMoved || !last.hasAsked)) return;
  let isLoginLost;
  // The pattern matches the source of a function that declares a parameter.
  if (last.hasMoved || !/^[^(=]*(\(\s*[^)\s]|[\w$]\s*=>)/.test(String(next))) {
    const url = full.address ?? (hasPage() && (await evaluate(baseUrl)));
    isLoginLost = /^https?:/.test(url) && (await send(new Request(url))).fault?.code === "login_required";
    isLoginLost ||= last.hasMoved && full.asksForPassword === false && (await evaluate(readLoginState)).asksForPassword;
  } else {
    const again = await visit(next, full.cursor, full.number);
    const withoutTime = (request = "") => request.replace(/\b\d{10}(\d{3})?\b/g, "");
    isLoginLost = again.rows.length === 0 && withoutTime(again.request) === withoutTime(full.request);
  }
  if (isLoginLost)
    throw new TapError("login_required", `the login was lost at page ${last.number}: the site now gives no rows`);
}
