// The `extract` dialect: open the page, run the function in it, and try again while the result may still change.
import { TapError } from "../error.js";
import { evaluateForTap, within } from "../operations/primitives.js";

/** @import { Args, Tap } from "../tap.js" */
/** @typedef {{value?: unknown, unmet?: string, changedLate?: boolean}} Extracted */
/** @typedef {{value?: unknown, error?: TapError}} Try */

const TIMEOUT = 15_000;

/** @param {Tap} tap */
export const timeoutOfTap = (tap) => tap.timeout ?? TIMEOUT;

/**
 * @param {Tap} tap
 * @param {Args} args
 */
export async function addressOf(tap, args) {
  return tap.url === undefined ? undefined : String(typeof tap.url === "function" ? await tap.url(args) : tap.url);
}

/**
 * @template T
 * @param {Promise<T>} work
 * @param {number} allowed
 */
export function inTime(work, allowed) {
  return within(work, allowed, () => new TapError("timeout", `extract did not finish in ${allowed / 1000} s`));
}

/**
 * @param {Tap} tap
 * @param {Args} args
 * @returns {Promise<Try>}
 */
export function tryOnce(tap, args) {
  return evaluateForTap(/** @type {Function} */ (tap.extract), args).then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
}

/** @param {unknown} value */
export const isEmpty = (value) => value === null || value === undefined || (Array.isArray(value) && value.length === 0);
