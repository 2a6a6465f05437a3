// The operations that act on a page, other than typing.
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import * as aiming from "../page/actionability.js";
import * as fields from "../page/fields.js";
import * as targets from "../page/targets.js";
import { act, attempt, attemptAimed, inTurn } from "./attempt.js";
import { evaluate, evaluateIn, framePath, KEPT, keyboard, noteInput, overrides, pointer } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { Timeout } from "../tap.js" */

const obstacleUnderPointer = bundle(aiming.obstacleUnderPointer, targets, aiming);
const tookButton = bundle(aiming.tookButton, targets);
const isTargetThere = bundle(aiming.isTargetThere, targets);
const centre = bundle(aiming.centre, targets, aiming);
const scrollBy = bundle(aiming.scrollBy, targets, aiming);
const choose = bundle(fields.choose, targets, fields);
const takesSeveral = bundle(fields.takesSeveral, targets, fields);
const attach = bundle(fields.attach, targets, fields);

/**
 * @param {string} target
 * @param {Timeout} [options]
 */
export function click(target, options) {
  return attemptAimed("click", target, "click", options, async ({ frame, point, inner }) => {
    await pointer(point.x, point.y, "move");
    const obstacle = await evaluateIn({ frame }, obstacleUnderPointer, inner);
    if (obstacle) return { obstacle };
    await pointer(point.x, point.y, "click");
    return { obstacle: (await hasStrayed(frame)) ? "is in a frame that the click did not reach" : undefined };
  });
}

/**
 * A busy Chrome may hand the press or the release to a document around the frame, and then nothing is clicked. If the
 * target has gone, the press has had an effect all the same.
 * @param {number[]} frame
 */
async function hasStrayed(frame) {
  for (const depth of frame.keys()) {
    if (await act(frame.slice(0, depth), tookButton)) return act(frame, isTargetThere);
  }
}

/**
 * @param {string} target
 * @param {Timeout} [options]
 */
export function hover(target, options) {
  return attemptAimed("hover over", target, "hover", options, async ({ frame, point, inner }) => {
    await pointer(point.x, point.y, "move");
    // What the pointer has opened over its target is the purpose of a hover.
    const obstacle = frame.length ? await act(frame, obstacleUnderPointer, inner) : undefined;
    return { obstacle: obstacle?.startsWith("is not") ? obstacle : undefined };
  });
}

/**
 * @param {string} [target]
 * @param {number | Timeout} [option] Pixels, for a direction.
 */
export function scroll(target = "down", option = undefined) {
  return inTurn(async () => {
    noteInput();
    if (target !== "down" && target !== "up") {
      return attempt("scroll to", target, "hover", option, (frame) => evaluateIn({ frame }, centre));
    }
    await evaluate(scrollBy, target === "down" ? 1 : -1, typeof option === "object" ? undefined : option);
  });
}

/**
 * @param {string} key
 * @param {number} [modifiers]
 */
export function pressKey(key, modifiers) {
  return inTurn(() => keyboard(key, "press", modifiers));
}

/**
 * @param {string} target
 * @param {string | string[]} value Several, for a list that takes them.
 * @param {Timeout} [options]
 */
export function select(target, value, options) {
  return attemptAimed("select in", target, "select", options, ({ frame }) =>
    act(frame, choose, [value].flat().map(String)),
  );
}

/**
 * @param {string} target
 * @param {string | string[]} files
 * @param {Timeout} [options]
 */
export function upload(target, files, options) {
  const whole = Array.isArray(files) || ops.op_is_named_file(String(files));
  const names = (whole ? [files].flat() : String(files).split(",")).map((it) => String(it).trim()).filter(Boolean);
  const stranger = names.find((name) => !ops.op_is_named_file(name));
  // The host words the refusal.
  if (stranger !== undefined) return ops.op_read_file(stranger);
  return attemptAimed("upload to", target, "upload", options, async ({ frame, name }) => {
    if (names.length > 1 && !(await evaluateIn({ frame }, takesSeveral))) {
      throw new TapError(
        "not_actionable",
        `cannot upload ${names.length} files: ${name} takes one`,
        "Give it one file.",
      );
    }
    if (!overrides("upload")) return act(frame, attach, await Promise.all(names.map((it) => ops.op_read_file(it))));
    await ops.op_upload({ source: `${KEPT}.target`, frame: framePath(frame) }, names);
  });
}
