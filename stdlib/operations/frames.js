// Runs a script in a page and in each of its frames.

import { TapError } from "../error.js";
import { ops } from "../ops.js";
import * as roles from "../page/roles.js";
import * as search from "../page/search.js";
import * as targets from "../page/targets.js";
import { warnings } from "../warnings.js";
import { evaluateIn, isLive, withTimeout } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { Purpose } from "../page/targets.js" */
/** @typedef {number[]} Frame The path from the top document to a frame, as indexes from `shownFrames`. */

const FRAME_TIMEOUT_HINT = "A frame did not answer, and was not searched.";
/** A match of this rank or higher has more text than the target, or differs from it in case. */
const INEXACT_RANK = 2;

const searchDocument = bundle(search.searchDocument, targets, roles, search);

/** The timeout in milliseconds for a second search, when skipping a busy frame could change the result. */
export const longFrameTimeout = () => 5000 * ops.op_settings().frameWait;

/**
 * Returns the script's result in each document, the top one first. A frame that is outside the tap's hosts, or that
 * times out, is skipped and counted.
 * @template T
 * @param {(...args: any[]) => {found: T, frames: number[]}} script
 * @param {unknown[]} args
 */
export async function evaluateInEveryFrame(script, args, timeout = 1000 * ops.op_settings().frameWait) {
  let [denied, timedOut] = [0, 0];
  /** @param {Frame} frame @returns {Promise<{frame: Frame, found: T}[]>} */
  const visit = async (frame) => {
    const pending = evaluateIn({ frame }, script, ...args);
    const answer = await (frame.length ? withTimeout(pending, timeout) : pending).catch((error) => {
      if (!frame.length && !error.lost) throw error;
      denied += Number(error.code === "denied");
      timedOut += Number(error.code === "timeout");
    });
    if (!answer) return [];
    const inner =
      frame.length < ops.op_settings().frameDepth
        ? answer.frames.map((/** @type {number} */ index) => visit([...frame, index]))
        : [];
    return [{ frame, found: answer.found }, ...(await Promise.all(inner)).flat()];
  };
  return { findings: await visit([]), denied, timedOut };
}

/**
 * Finds the frame with the best match for a target. `frame` is undefined if there is no match.
 * @param {string} target
 * @param {Purpose} purpose
 * @param {boolean} [waitsLonger] Whether to use the long timeout at once, as the last search before giving up does.
 */
export async function locate(target, purpose, waitsLonger = false) {
  /** @param {number} [timeout] */
  const searchFrames = async (timeout) => {
    const { findings, denied, timedOut } = await evaluateInEveryFrame(
      searchDocument,
      [target, purpose, isLive()],
      timeout,
    );
    const [best] = findings.filter(({ found }) => found !== null).sort((a, b) => Number(a.found) - Number(b.found));
    return {
      best,
      denied,
      timedOut,
      inDoubt: purpose !== "see" && timedOut > 0 && Number(best?.found) >= INEXACT_RANK,
    };
  };
  // "Pay later" must not be clicked because the frame that holds "Pay" is busy.
  const first = waitsLonger ? undefined : await searchFrames();
  const { best, denied, timedOut, inDoubt } = first && !first.inDoubt ? first : await searchFrames(longFrameTimeout());
  if (inDoubt) warnings.add(`a frame did not answer, and may hold a better match for ${JSON.stringify(target)}`);
  // A ref's element never comes back, so there is no point in waiting for it.
  if (!best && !timedOut && /^@\d+$/.test(target)) {
    throw new TapError("stale_ref", `${target} is not on the page`, "The page has changed. Take its state again.");
  }
  const hint = timedOut ? FRAME_TIMEOUT_HINT : denied ? "Frames outside the tap's `hosts` were not searched." : "";
  return { frame: /** @type {Frame | undefined} */ (best?.frame), hint, timedOut };
}
