// The operations that read a page, or wait for it.
import { TapError } from "../error.js";
import { parseJson } from "../json.js";
import { ops } from "../ops.js";
import * as descriptions from "../page/describe.js";
import * as presence from "../page/presence.js";
import * as state from "../page/state.js";
import * as targets from "../page/targets.js";
import { evaluate, poll, sleep, staticHint, timeoutOf } from "./primitives.js";
import { bundle } from "./ship.js";

const isLive = () => ops.op_capabilities().scripts;

const findInPage = bundle(descriptions.findByText, targets, descriptions);
const isPresent = bundle(presence.isPresent, targets);

/**
 * @param {string} text
 * @param {string} [role]
 */
export function find(text, role) {
  return evaluate(findInPage, String(text ?? ""), role, isLive());
}

/**
 * @param {string | number} target
 * @param {number | {timeout?: number}} [options]
 */
export async function waitFor(target, options) {
  if (typeof target === "number") return sleep(target);
  if (await poll(() => evaluate(isPresent, target, isLive()), timeoutOf(options, 10_000))) return;
  throw new TapError("not_found", `nothing on the page matches ${JSON.stringify(target)}`, staticHint());
}

/** A page without scripts makes no requests of its own. */
export async function waitForNetwork() {}

export async function cookies() {
  if (ops.op_capabilities().overrides.includes("cookies")) return ops.op_perform("cookies", null);
  return evaluate(state.readCookies);
}

/** @param {string} [name] */
export async function ssrState(name) {
  /** @type {Record<string, string>} */
  const texts = await evaluate(state.readState, name, isLive());
  const found = Object.fromEntries(Object.entries(texts).map(([key, json]) => [key, parseJson(json)]));
  return name ? (found[name] ?? null) : found;
}

export function storage(type = "local") {
  if (type !== "local" && type !== "session") throw new TapError("script", 'storage takes "local" or "session"');
  return evaluate(state.readStorage, type);
}

/**
 * @param {boolean} [accept]
 * @param {string} [text]
 */
export function dialog(accept = true, text = undefined) {
  return evaluate(state.answerNextDialog, Boolean(accept), text);
}
