// The operations that act on a page, other than typing, choosing and uploading.
import * as actionability from "../page/actionability.js";
import * as targets from "../page/targets.js";
import { act, attempt, attemptWhenActionable, enqueue } from "./attempt.js";
import { evaluate, evaluateIn, keyboard, noteInput, pointer } from "./primitives.js";
import { bundle } from "./serialize.js";
import { describeStep } from "./step-log.js";

/** @import { Timeout } from "../tap.js" */

const obstacleUnderPointer = bundle(actionability.obstacleUnderPointer, targets, actionability);
const frameCaughtClick = bundle(actionability.frameCaughtClick, targets);
const isTargetConnected = bundle(actionability.isTargetConnected, targets);
const scrollToCenter = bundle(actionability.scrollToCenter, targets, actionability);
const scrollPage = bundle(actionability.scrollPage, targets, actionability);

/**
 * @param {string} target
 * @param {Timeout} [options]
 */
export function click(target, options) {
  return attemptWhenActionable("click", target, "click", options, clickAt);
}

/** @param {import("./attempt.js").ReadyTarget} target */
export async function clickAt({ frame, point, inner }) {
  await pointer(point.x, point.y, "move");
  const obstacle = await evaluateIn({ frame }, obstacleUnderPointer, inner);
  if (obstacle) return { obstacle };
  await pointer(point.x, point.y, "click");
  return { obstacle: (await clickMissedFrame(frame)) ? "is in a frame that the click did not reach" : undefined };
}

/**
 * Whether a click went to a parent document instead of the frame, which a busy Chrome can do. If the target is gone,
 * the click had an effect after all, and does not count as missed.
 * @param {number[]} frame
 */
async function clickMissedFrame(frame) {
  for (const depth of frame.keys()) {
    if (await act(frame.slice(0, depth), frameCaughtClick)) return act(frame, isTargetConnected);
  }
}

/**
 * @param {string} target
 * @param {Timeout} [options]
 */
export function hover(target, options) {
  return attemptWhenActionable("hover over", target, "hover", options, async ({ frame, point, inner }) => {
    await pointer(point.x, point.y, "move");
    // A hover is meant to open something over its target, so being covered is not an obstacle here.
    const obstacle = frame.length ? await act(frame, obstacleUnderPointer, inner) : undefined;
    return { obstacle: obstacle?.startsWith("is not") ? obstacle : undefined };
  });
}

/**
 * @param {string} [target]
 * @param {number | Timeout} [option] The distance in pixels if the target is "down" or "up", or else the timeout.
 */
export function scroll(target = "down", option = undefined) {
  return enqueue(async () => {
    noteInput();
    if (target !== "down" && target !== "up") {
      return attempt("scroll to", target, "hover", option, async (frame) => {
        await describeStep(frame, "hover");
        return evaluateIn({ frame }, scrollToCenter);
      });
    }
    await evaluate(scrollPage, target === "down" ? 1 : -1, typeof option === "object" ? undefined : option);
  });
}

/**
 * @param {string} key
 * @param {number} [modifiers]
 */
export function pressKey(key, modifiers) {
  return enqueue(() => keyboard(key, "press", modifiers));
}
