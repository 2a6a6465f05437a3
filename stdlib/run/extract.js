// The `extract` dialect: open the page, run the function in it, and try again while the result may still change.
import { TapError } from "../error.js";
import { evaluate, sleep } from "../operations/primitives.js";
import { ops } from "../ops.js";
import { matchesSelector } from "../page/presence.js";
import { openPage } from "./static-page.js";

/** @import { Tap } from "../tap.js" */
/** @import { Input } from "./run.js" */

const TIMEOUT = 15_000;
/** The waits between tries on a static page, where only an API's answer can change. */
const STATIC_WAITS = [100, 400];

/**
 * @param {Tap} tap
 * @param {Input} input
 * @returns {Promise<{value: unknown, unmet?: string}>}
 */
export async function extract(tap, input) {
  const allowed = Math.max(tap.timeout ?? TIMEOUT, input.patience);
  let timer;
  /** @type {Promise<never>} */
  const expiry = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new TapError("timeout", `extract did not finish in ${allowed / 1000} s`)), allowed);
  });
  try {
    return await Promise.race([extractStatic(tap, input), expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {Tap} tap
 * @param {Input} input
 */
async function extractStatic(tap, { args, writes }) {
  const url = typeof tap.url === "function" ? await tap.url(args) : tap.url;
  if (tap.url !== undefined) await ops.op_nav({ url: String(url), lazy: true });
  const waits = writes ? [] : [...STATIC_WAITS];
  for (;;) {
    const { value, error } = await attempt(tap, args);
    const page = openPage();
    const wait = waits.shift();
    const lacking = error ? error.code === "script" : isEmpty(value);
    if (lacking && wait !== undefined && page?.mayChange) {
      // An API may refuse with an empty list until the page has set its cookie.
      page.warmUp();
      await sleep(wait);
      continue;
    }
    if (error && error.code !== "script") throw error;
    // A static page cannot come to match later, so there is no waiting, and no download for this alone.
    const unmet =
      tap.waitFor && page?.loaded && !(await evaluate(matchesSelector, tap.waitFor)) ? tap.waitFor : undefined;
    if (error && !unmet) throw error;
    return { value, unmet };
  }
}

/**
 * @param {Tap} tap
 * @param {unknown} args
 * @returns {Promise<{value?: unknown, error?: TapError}>}
 */
function attempt(tap, args) {
  return evaluate(/** @type {Function} */ (tap.extract), args).then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
}

/** @param {unknown} value */
const isEmpty = (value) => value === null || value === undefined || (Array.isArray(value) && value.length === 0);
