// Handles uncaught exceptions and unhandled rejections, which happen outside a run's own chain of promises.

import { PAGE_SCRIPT } from "../operations/serialize.js";
import { core } from "../ops.js";
import { warnings } from "../warnings.js";

/** @type {Map<unknown, unknown>} */
const unhandled = new Map();

/** @type {(error: unknown) => void} */
let fail = () => {};

/**
 * Whether page code threw the error. A browser would only log such an error, so it does not fail the run.
 * @param {any} error
 */
const isFromPage = (error) => String(error?.stack).includes(PAGE_SCRIPT);

export function watchUncaughtErrors() {
  core.setUnhandledPromiseRejectionHandler((promise, reason) => {
    if (!isFromPage(reason)) unhandled.set(promise, reason);
    return true;
  });
  core.setHandledPromiseRejectionHandler((promise) => unhandled.delete(promise));
  core.setReportExceptionCallback((error) => {
    if (isFromPage(error)) warnings.add(`a script in the page threw ${error}`);
    else fail(error);
  });
}

/**
 * Runs `work`, and fails if a timer throws meanwhile or a rejection is still unhandled at the end. Either means that
 * part of the work was lost.
 * @template T
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function failOnUncaught(work) {
  /** @type {PromiseWithResolvers<never>} */
  const { promise, reject } = Promise.withResolvers();
  fail = reject;
  const result = await Promise.race([work(), promise]);
  // The engine reports a late `catch` only on the next tick of the event loop.
  if (unhandled.size) await new Promise((resolve) => setTimeout(resolve, 1));
  if (unhandled.size) throw [...unhandled.values()][0];
  return result;
}
