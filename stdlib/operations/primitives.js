// The 8 primitives, as taps call them. Every operation is composed on these and on the network.
import { TapError } from "../error.js";
import { writeJson } from "../json.js";
import { ops } from "../ops.js";
import { receive, ship } from "./ship.js";

const PREDICATE_TIMEOUT = 10_000;
const POLL = 50;

/**
 * @param {Function | string} code
 * @param {...unknown} args
 * @returns {Promise<any>}
 */
export async function evaluate(code, ...args) {
  return receive(await ops.op_eval({ source: ship(code, args) }), code);
}

/**
 * @param {number} x
 * @param {number} y
 */
export function pointer(x, y, action = "click") {
  return ops.op_pointer({ x, y, action });
}

/** @param {string} key */
export function keyboard(key, action = "press", modifiers = 0) {
  return ops.op_keyboard({ key, action, modifiers });
}

/** @param {string | URL} url */
export function nav(url) {
  return ops.op_nav({ url: String(url) });
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return ops.op_wait(Math.min(Math.max(milliseconds, 0), 2 ** 31));
}

/**
 * Asks until the answer is truthy or the time is up, and gives the last answer. A page without scripts cannot change,
 * so it is asked once.
 * @template T
 * @param {() => Promise<T>} ask
 * @param {number} timeout
 */
export async function poll(ask, timeout) {
  const deadline = ops.op_capabilities().scripts ? Date.now() + timeout : 0;
  for (;;) {
    const answer = await ask();
    if (answer || Date.now() >= deadline) return answer;
    await sleep(POLL);
  }
}

/**
 * @param {{timeout?: number} | number | undefined} options
 * @param {number} usual
 */
export const timeoutOf = (options, usual) => (typeof options === "number" ? options : (options?.timeout ?? usual));

/** Why a wait on a static page ended at once. */
export const staticHint = () =>
  ops.op_capabilities().scripts
    ? ""
    : "The page's own scripts do not run here. If they add this, use a browser runtime.";

/**
 * @param {number | string | Function} [condition]
 * @param {{timeout?: number} | number} [options]
 */
export async function wait(condition = 1000, options = undefined) {
  if (typeof condition !== "function" && !Number.isNaN(Number(condition))) return sleep(Number(condition));
  const answer = await poll(() => evaluate(/** @type {Function} */ (condition)), timeoutOf(options, PREDICATE_TIMEOUT));
  if (!answer) throw new TapError("timeout", `the page never met ${String(condition).slice(0, 120)}`, staticHint());
  return answer;
}

/** @param {{fullPage?: boolean}} [options] */
export function screenshot(options) {
  return ops.op_screenshot({ fullPage: Boolean(options?.fullPage) });
}

/**
 * @param {string} site
 * @param {string} name
 * @param {object} [args]
 */
export async function tap(site, name, args) {
  return JSON.parse(await ops.op_tap(String(site), String(name), writeJson(args ?? {})));
}
