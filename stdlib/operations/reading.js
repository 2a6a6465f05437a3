// The operations that read a page, or wait for it.

import { TapError } from "../error.js";
import { parseJson } from "../json.js";
import { ops } from "../ops.js";
import * as actionability from "../page/actionability.js";
import * as descriptions from "../page/describe.js";
import { answerNextDialog } from "../page/dialog.js";
import * as documentChecks from "../page/document.js";
import * as roles from "../page/roles.js";
import { readCookies, readSsrState, readStorage } from "../page/storage.js";
import * as targets from "../page/targets.js";
import { warnings } from "../warnings.js";
import { evaluateInEveryFrame, locate, longFrameTimeout } from "./frames.js";
import { evaluate, evaluateIn, isLive, overrides, poll, sleep, staticHint, timeoutOf } from "./primitives.js";
import { bundle } from "./serialize.js";

const WAIT_FOR_TIMEOUT = 10_000;

const findInPage = bundle(descriptions.findByText, targets, roles, descriptions);
const mapFoundToParent = bundle(descriptions.mapFoundToParent, targets, actionability, descriptions);
const hasMatch = bundle(documentChecks.matchesSelector, targets);

/**
 * @param {string} text
 * @param {string} [role]
 */
export async function find(text, role) {
  const { maxFound } = ops.op_settings();
  const args = [String(text ?? ""), role, isLive(), maxFound];
  let { findings, timedOut } = await evaluateInEveryFrame(findInPage, args);
  // An empty result claims that the text is absent, so search again if a busy frame or a navigation may have caused it.
  if ((timedOut || !findings.length) && findings.every(({ found }) => !found.length)) {
    ({ findings, timedOut } = await evaluateInEveryFrame(findInPage, args, longFrameTimeout()));
  }
  if (!findings.length) throw new TapError("script", "the page kept navigating during find", "Wait for it first.");
  if (timedOut) warnings.add("find skipped a frame that did not answer");
  const all = [];
  for (let { frame, found } of findings) {
    for (let depth = frame.length - 1; depth >= 0 && found.length; depth -= 1) {
      found = await evaluateIn({ frame: frame.slice(0, depth) }, mapFoundToParent, frame[depth], found);
    }
    all.push(...found);
  }
  return all.sort((a, b) => a.text.length - b.text.length).slice(0, maxFound);
}

/**
 * @param {string} selector
 * @returns {Promise<boolean>}
 */
export function matchesSelector(selector) {
  return evaluate(hasMatch, selector, isLive()).catch((error) => (error.lost ? false : Promise.reject(error)));
}

/**
 * @param {string | number} target
 * @param {number | {timeout?: number}} [options]
 */
export async function waitFor(target, options) {
  if (typeof target === "number") return sleep(target);
  let last = { hint: "", timedOut: 0 };
  const isPresent = async (waitsLonger = false) => {
    const { frame, ...missed } = await locate(String(target), "see", waitsLonger);
    last = missed;
    return frame;
  };
  if (await poll(isPresent, timeoutOf(options, WAIT_FOR_TIMEOUT))) return;
  if (last.timedOut && (await isPresent(true))) return;
  throw new TapError("not_found", `nothing on the page matches ${JSON.stringify(target)}`, last.hint || staticHint());
}

/** @param {string | URL} [url] */
export async function cookies(url) {
  if (url !== undefined) return ops.op_cookies(String(url));
  return overrides("cookies") ? ops.op_cookies(null) : evaluate(readCookies);
}

/** @param {string} [name] */
export async function ssrState(name) {
  /** @type {Record<string, string>} */
  const texts = await evaluate(readSsrState, name, isLive());
  const found = Object.fromEntries(Object.entries(texts).map(([key, json]) => [key, parseJson(json)]));
  return name ? (found[name] ?? null) : found;
}

export function storage(type = "local") {
  if (type !== "local" && type !== "session") throw new TapError("script", 'storage takes "local" or "session"');
  return evaluate(readStorage, type);
}

/**
 * @param {boolean} [accept]
 * @param {string} [text]
 */
export async function dialog(accept = true, text = undefined) {
  const answer = { accept: Boolean(accept), text: text === undefined ? undefined : String(text).toWellFormed() };
  if (overrides("dialog")) await ops.op_dialog(answer);
  else await evaluate(answerNextDialog, answer.accept, answer.text);
}
