// `extract` with no browser, where only an API's answer can change.
import { sleep } from "../operations/primitives.js";
import { matchesSelector } from "../operations/reading.js";
import { ops } from "../ops.js";
import { isEmpty, timeoutOfTap, tryOnce, urlOf, withExtractTimeout } from "./extract.js";
import { currentPage, setTrial } from "./static-page.js";

/** @import { Tap } from "../tap.js" */
/** @import { Input } from "../host.js" */

/** Milliseconds between tries. */
const RETRY_DELAYS = [100, 400];

/**
 * @param {Tap} tap
 * @param {Input} input
 */
export async function extractStatic(tap, input) {
  setTrial(input.isTrial ? { readsInnerText: String(tap.extract).includes("innerText") } : undefined);
  try {
    return await withExtractTimeout(tryWithRetries(tap, input), Math.max(timeoutOfTap(tap), input.minTimeout));
  } finally {
    if (input.isTrial) currentPage()?.noteUncertainty();
  }
}

/**
 * @param {Tap} tap
 * @param {Input} input
 * @returns {Promise<import("./extract.js").Extracted>}
 */
async function tryWithRetries(tap, { args, writes }) {
  const url = await urlOf(tap, args);
  if (url !== undefined) await ops.op_nav({ url, lazy: true });
  const waits = writes ? [] : [...RETRY_DELAYS];
  for (;;) {
    const { value, error } = await tryOnce(tap, args);
    const page = currentPage();
    const wait = waits.shift();
    const hasNoRows = error ? error.code === "script" : isEmpty(value);
    if (hasNoRows && wait !== undefined && page?.mayChange) {
      // An API may return an empty list until the page has set its cookie.
      page.warmUp();
      await sleep(wait);
      continue;
    }
    if (error && error.code !== "script") throw error;
    // A static page cannot start to match later, so `waitFor` does not wait, and the page is not downloaded just to
    // check it.
    const unmet = tap.waitFor && page?.loaded && !(await matchesSelector(tap.waitFor)) ? tap.waitFor : undefined;
    if (error && !unmet) throw error;
    return { value, unmet };
  }
}
