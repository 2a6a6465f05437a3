// Asks the same of a page and of each frame inside it.

import { TapError } from "../error.js";
import { ops } from "../ops.js";
import * as targets from "../page/targets.js";
import { warnings } from "../warnings.js";
import { evaluateIn, isLive, withTimeout } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { Purpose } from "../page/targets.js" */
/** @typedef {number[]} Frame The way down to a frame, by the places that `shownFrames` gives. */

const FRAME_TIMEOUT_HINT = "A frame did not answer, and was not searched.";
/** The rank of a text that holds more than the words of the target. */
const INEXACT_RANK = 2;

const searchDocument = bundle(targets.searchDocument, targets);

/** For a second search, where leaving out a busy frame would change the answer. */
export const longFrameTimeout = () => 5000 * ops.op_settings().frameWait;

/**
 * Gives each document's finding, the page's own first. A frame that is outside the tap's hosts, or does not answer in
 * time, is left out, and counted.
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
 * The frame that holds the best match for a target, if any does.
 * @param {string} target
 * @param {Purpose} purpose
 * @param {boolean} [waitsLonger] For the look before giving up, since a frame that was `timedOut` may hold the target.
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
  // What a ref stood for does not come back, so there is no waiting for it.
  if (!best && !timedOut && /^@\d+$/.test(target)) {
    throw new TapError("stale_ref", `${target} is not on the page`, "The page has changed. Take its state again.");
  }
  const hint = timedOut ? FRAME_TIMEOUT_HINT : denied ? "Frames outside the tap's `hosts` were not searched." : "";
  return { frame: /** @type {Frame | undefined} */ (best?.frame), hint, timedOut };
}
