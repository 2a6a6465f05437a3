// The operations that act on a page, other than typing.
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import * as actionability from "../page/actionability.js";
import * as fields from "../page/fields.js";
import * as targets from "../page/targets.js";
import { act, attempt, attemptWhenActionable, enqueue } from "./attempt.js";
import { evaluate, evaluateIn, framePath, keyboard, noteInput, overrides, PAGE_STATE, pointer } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { Timeout } from "../tap.js" */

const obstacleUnderPointer = bundle(actionability.obstacleUnderPointer, targets, actionability);
const frameCaughtClick = bundle(actionability.frameCaughtClick, targets);
const isTargetConnected = bundle(actionability.isTargetConnected, targets);
const scrollToCenter = bundle(actionability.scrollToCenter, targets, actionability);
const scrollPage = bundle(actionability.scrollPage, targets, actionability);
const selectOptions = bundle(fields.selectOptions, targets, fields);
const acceptsMultiple = bundle(fields.acceptsMultiple, targets, fields);
const attachFiles = bundle(fields.attachFiles, targets, fields);

/**
 * @param {string} target
 * @param {Timeout} [options]
 */
export function click(target, options) {
  return attemptWhenActionable("click", target, "click", options, async ({ frame, point, inner }) => {
    await pointer(point.x, point.y, "move");
    const obstacle = await evaluateIn({ frame }, obstacleUnderPointer, inner);
    if (obstacle) return { obstacle };
    await pointer(point.x, point.y, "click");
    return { obstacle: (await clickMissedFrame(frame)) ? "is in a frame that the click did not reach" : undefined };
  });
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
      return attempt("scroll to", target, "hover", option, (frame) => evaluateIn({ frame }, scrollToCenter));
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

/**
 * @param {string} target
 * @param {string | string[]} value An array selects several options of a `<select multiple>`.
 * @param {Timeout} [options]
 */
export function select(target, value, options) {
  return attemptWhenActionable("select in", target, "select", options, ({ frame }) =>
    act(frame, selectOptions, [value].flat().map(String)),
  );
}

/**
 * @param {string} target
 * @param {string | string[]} files
 * @param {Timeout} [options]
 */
export function upload(target, files, options) {
  const needsNoSplit = Array.isArray(files) || ops.op_is_named_file(String(files));
  const names = (needsNoSplit ? [files].flat() : String(files).split(","))
    .map((file) => String(file).trim())
    .filter(Boolean);
  const unnamedFile = names.find((name) => !ops.op_is_named_file(name));
  // Reading a file that the user did not name fails, with the host's own error message.
  if (unnamedFile !== undefined) return ops.op_read_file(unnamedFile);
  return attemptWhenActionable("upload to", target, "upload", options, async ({ frame, name }) => {
    if (names.length > 1 && !(await evaluateIn({ frame }, acceptsMultiple))) {
      throw new TapError(
        "not_actionable",
        `cannot upload ${names.length} files: ${name} takes one`,
        "Give it one file.",
      );
    }
    if (!overrides("upload"))
      return act(frame, attachFiles, await Promise.all(names.map((file) => ops.op_read_file(file))));
    await ops.op_upload({ source: `${PAGE_STATE}.target`, frame: framePath(frame) }, names);
  });
}
