// `upload`: gives files to a file input, or to the one that a button would open a chooser for.
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import * as chooser from "../page/chooser.js";
import * as fields from "../page/fields.js";
import * as targets from "../page/targets.js";
import { clickAt } from "./actions.js";
import { act, attemptWhenActionable } from "./attempt.js";
import { evaluateIn, framePath, overrides, PAGE_STATE, poll } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { Timeout } from "../tap.js" */

/** How long a button is given to open its chooser, in milliseconds. */
const CHOOSER_TIMEOUT = 3000;

const acceptsMultiple = bundle(fields.acceptsMultiple, targets, fields);
const attachFiles = bundle(fields.attachFiles, targets, fields);
const watchForChooser = bundle(chooser.watchForChooser, targets);
const takeChooser = bundle(chooser.takeChooser, targets);

/**
 * Clicks the target if it is no file input, and makes the input that it then asks for the target. It is clicked only
 * once, since it may do something else.
 * @param {import("./attempt.js").ReadyTarget} ready
 */
async function reachInput(ready) {
  const { frame, name } = ready;
  if (!(await evaluateIn({ frame }, watchForChooser))) return undefined;
  const { obstacle } = await clickAt(ready);
  const isCaught = !obstacle && (await poll(() => act(frame, takeChooser, false), CHOOSER_TIMEOUT));
  if (isCaught || (await act(frame, takeChooser, true)) || obstacle) return obstacle;
  const hint = "Name the button that opens the file chooser, or the file input itself.";
  throw new TapError("not_actionable", `cannot upload to ${name}: a click on it opened no file chooser`, hint);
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
  return attemptWhenActionable("upload to", target, "upload", options, async (ready) => {
    const { frame, name } = ready;
    const obstacle = await reachInput(ready);
    if (obstacle) return { obstacle };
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
