// The `extract` dialect: open the page, run the function in it, and try again while the result may still change.
import { TapError } from "../error.js";
import { evaluateForTap, withTimeout } from "../operations/primitives.js";

/** @import { Args, Tap } from "../tap.js" */
/**
 * @typedef {object} Extracted
 * @property {unknown} [value]
 * @property {string} [unmet] The tap's `waitFor` selector, if nothing matched it.
 * @property {boolean} [changedLate] Whether the page changed after it had looked finished, if that is known.
 */
/** @typedef {{value?: unknown, error?: TapError}} TryResult */

const TIMEOUT = 15_000;

/** @param {Tap} tap */
export const timeoutOfTap = (tap) => tap.timeout ?? TIMEOUT;

/**
 * @param {Tap} tap
 * @param {Args} args
 */
export async function urlOf(tap, args) {
  return tap.url === undefined ? undefined : String(typeof tap.url === "function" ? await tap.url(args) : tap.url);
}

/**
 * @template T
 * @param {Promise<T>} work
 * @param {number} timeout
 */
export function withExtractTimeout(work, timeout) {
  return withTimeout(work, timeout, () => new TapError("timeout", `extract did not finish in ${timeout / 1000} s`));
}

/**
 * @param {Tap} tap
 * @param {Args} args
 * @returns {Promise<TryResult>}
 */
export function tryOnce(tap, args) {
  return evaluateForTap(/** @type {Function} */ (tap.extract), args).then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
}

/** @param {unknown} value */
export const isEmpty = (value) => value === null || value === undefined || (Array.isArray(value) && value.length === 0);
