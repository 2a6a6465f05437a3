// The 8 primitives, as taps call them. Every operation is composed on these and on the network.

import { now } from "../clock.js";
import { effects } from "../effects.js";
import { TapError } from "../error.js";
import { writeJson } from "../json.js";
import { ops } from "../ops.js";
import { leaveToBrowser } from "../stored-login.js";
import { callingByKey, installingAndCalling, MISSING } from "./installed-bundles.js";
import { parseResult, serializeCall } from "./serialize.js";

const PREDICATE_TIMEOUT = 10_000;
const POLL_INTERVAL = 50;

/** An expression for the object that `pageState` in `page/targets.js` returns. */
export const PAGE_STATE = 'globalThis[Symbol.for("tap")]';

/** @type {Record<string, number>} */
const MODIFIERS = { alt: 1, option: 1, control: 2, ctrl: 2, meta: 4, cmd: 4, command: 4, shift: 8 };
const ALL_MODIFIERS = 15;

let usedPage = false;
let inputAt = 0;

/** Whether the page has layout and runs its own scripts, as it does in a browser. */
export const isLive = () => ops.op_capabilities().scripts;

/**
 * Whether the runtime has an optional capability.
 * @param {keyof import("../host.js").KernelCapabilities["overrides"]} name
 */
export const overrides = (name) => ops.op_capabilities().overrides[name];

/** Whether the tap has navigated or run a script in the page. */
export const hasPage = () => usedPage;

/** When the last action on this page began, or 0. */
export const lastInputTime = () => inputAt;

export function noteInput() {
  inputAt = now();
  effects.moves += 1;
}

/**
 * Returns an expression for each frame element along a path, to be evaluated in that element's own document.
 * @param {number[]} frame
 */
export const framePath = (frame) => frame.map((index) => `${PAGE_STATE}?.frames[${index}]`);

/**
 * @param {Function | string} code
 * @param {...unknown} args
 */
export const evaluate = (code, ...args) => evaluateIn({}, code, ...args);

/**
 * Like `evaluate`, for code that the tap wrote.
 * @param {Function | string} code
 * @param {...unknown} args
 */
export const evaluateForTap = (code, ...args) => evaluateIn({ byTap: true }, code, ...args);

/**
 * Runs code in the page or in one of its frames. With `yields`, a dialog is left open and the result is undefined. If
 * the page navigates meanwhile, the error has `lost` set.
 * @param {{frame?: number[], yields?: boolean, byTap?: boolean}} where
 * @param {Function | string} code
 * @param {...unknown} args
 * @returns {Promise<any>}
 */
export async function evaluateIn(where, code, ...args) {
  if (typeof code !== "function" || !("isBundle" in code) || !isLive()) return sendScript(where, code, args);
  const result = await sendScript(where, callingByKey(code), args);
  return result === MISSING ? sendScript(where, installingAndCalling(code), args) : result;
}

/** @type {(where: {frame?: number[], yields?: boolean, byTap?: boolean}, code: Function | string, args: unknown[]) => Promise<any>} */
async function sendScript({ frame = [], yields = false, byTap = false }, code, args) {
  usedPage = true;
  effects.scripts += 1;
  const answer = await ops.op_eval({ source: serializeCall(code, args), frame: framePath(frame), yields, byTap });
  if (answer.outcome !== "lost") return answer.outcome === "text" ? parseResult(answer.text, code) : undefined;
  const hint = "Let the script return first, then wait for something on the new page.";
  throw Object.assign(new TapError("script", "the page navigated while a script ran in it", hint), { lost: true });
}

/**
 * @param {number} x
 * @param {number} y
 */
export function pointer(x, y, action = "click") {
  if (!["click", "move", "down", "up"].includes(action))
    throw new TapError("script", "pointer takes click, move, down or up");
  if (action !== "move") noteInput();
  return ops.op_pointer({ x: Number(x), y: Number(y), action });
}

/**
 * @param {string} key
 * @param {string} [action]
 * @param {number} [modifiers]
 */
export function keyboard(key, action = "press", modifiers = 0) {
  const stroke = { key: String(key).toWellFormed(), action, modifiers: Number(modifiers) & ALL_MODIFIERS };
  noteInput();
  if (action === "type" || action === "insertText") return ops.op_keyboard(stroke);
  if (!["press", "down", "up"].includes(action)) {
    throw new TapError("script", "keyboard takes press, down, up, type or insertText");
  }
  for (;;) {
    const [, name, rest] = /^(\w+)\+(.+)$/.exec(stroke.key) ?? [];
    if (!Object.hasOwn(MODIFIERS, name?.toLowerCase())) break;
    Object.assign(stroke, { key: rest, modifiers: stroke.modifiers | MODIFIERS[name.toLowerCase()] });
  }
  return ops.op_keyboard(stroke);
}

/** @param {string | URL} url */
export function nav(url) {
  usedPage = true;
  inputAt = 0;
  effects.moves += 1;
  return ops.op_nav({ url: String(url) });
}

/**
 * @template T
 * @param {Promise<T>} work
 * @param {number} milliseconds
 * @returns {Promise<T>}
 */
export function withTimeout(work, milliseconds, failure = () => new TapError("timeout", "the page does not answer")) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(failure()), milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return ops.op_wait(Math.min(Math.max(milliseconds, 0), 2 ** 31));
}

/**
 * Calls `check` until its result is truthy or the timeout passes, and returns the last result. A static page cannot
 * change, so it is checked once. A navigation during a check counts as a falsy result.
 * @template T
 * @param {() => Promise<T>} check
 * @param {number} timeout
 */
export async function poll(check, timeout) {
  let deadline;
  for (;;) {
    const answer = await check().catch((error) => (error.lost ? undefined : Promise.reject(error)));
    deadline ??= isLive() ? now() + timeout : 0;
    if (answer || now() >= deadline) return answer;
    await sleep(POLL_INTERVAL);
  }
}

/**
 * @param {{timeout?: number} | number | undefined} options
 * @param {number} fallback
 */
export const timeoutOf = (options, fallback) =>
  typeof options === "number" ? options : (options?.timeout ?? fallback);

/** Returns a hint that explains why a wait on a static page ended at once, or "" in a browser. */
export const staticHint = () =>
  isLive() ? "" : "The page's own scripts do not run here. If they add this, use a browser runtime.";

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
  leaveToBrowser("running another tap");
  effects.scripts += 1;
  return JSON.parse(await ops.op_tap(String(site), String(name), writeJson(args ?? {})));
}
