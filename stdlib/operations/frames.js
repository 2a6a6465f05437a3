// Asks the same of a page and of each frame inside it.

import { TapError } from "../error.js";
import { ops } from "../ops.js";
import * as targets from "../page/targets.js";
import { warnings } from "../warnings.js";
import { evaluateIn, isLive, within } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { Purpose } from "../page/targets.js" */
/** @typedef {number[]} Frame The way down to a frame, by the places that `shownFrames` gives. */

const SILENT_FRAME = "A frame did not answer, and was not searched.";
/** The rank of a text that holds more than the words of the target. */
const INEXACT = 2;

const search = bundle(targets.search, targets);

/** For a second search, where leaving out a busy frame would change the answer. */
export const longPatience = () => 5000 * ops.op_settings().frameWait;

/**
 * Gives each document's finding, the page's own first. A frame that is outside the tap's hosts, or does not answer in
 * time, is left out, and counted.
 * @template T
 * @param {(...args: any[]) => {found: T, frames: number[]}} ask
 * @param {unknown[]} args
 */
export async function askEveryFrame(ask, args, patience = 1000 * ops.op_settings().frameWait) {
  let [denied, silent] = [0, 0];
  /** @param {Frame} frame @returns {Promise<{frame: Frame, found: T}[]>} */
  const visit = async (frame) => {
    const asked = evaluateIn({ frame }, ask, ...args);
    const answer = await (frame.length ? within(asked, patience) : asked).catch((error) => {
      if (!frame.length && !error.lost) throw error;
      denied += Number(error.code === "denied");
      silent += Number(error.code === "timeout");
    });
    if (!answer) return [];
    const inner =
      frame.length < ops.op_settings().frameDepth
        ? answer.frames.map((/** @type {number} */ it) => visit([...frame, it]))
        : [];
    return [{ frame, found: answer.found }, ...(await Promise.all(inner)).flat()];
  };
  return { findings: await visit([]), denied, silent };
}

/**
 * The frame that holds the best match for a target, if any does.
 * @param {string} target
 * @param {Purpose} purpose
 * @param {boolean} [isPatient] For the look before giving up, since a frame that was `silent` may hold the target.
 */
export async function locate(target, purpose, isPatient = false) {
  /** @param {number} [patience] */
  const look = async (patience) => {
    const { findings, denied, silent } = await askEveryFrame(search, [target, purpose, isLive()], patience);
    const [best] = findings.filter(({ found }) => found !== null).sort((a, b) => Number(a.found) - Number(b.found));
    return { best, denied, silent, inDoubt: purpose !== "see" && silent > 0 && Number(best?.found) >= INEXACT };
  };
  // "Pay later" must not be clicked because the frame that holds "Pay" is busy.
  const first = isPatient ? undefined : await look();
  const { best, denied, silent, inDoubt } = first && !first.inDoubt ? first : await look(longPatience());
  if (inDoubt) warnings.add(`a frame did not answer, and may hold a better match for ${JSON.stringify(target)}`);
  // What a ref stood for does not come back, so there is no waiting for it.
  if (!best && !silent && /^@\d+$/.test(target)) {
    throw new TapError("stale_ref", `${target} is not on the page`, "The page has changed. Take its state again.");
  }
  const hint = silent ? SILENT_FRAME : denied ? "Frames outside the tap's `hosts` were not searched." : "";
  return { frame: /** @type {Frame | undefined} */ (best?.frame), hint, silent };
}
