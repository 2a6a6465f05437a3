// `type` and `fill`: replace a field's content, and read it back. No message holds the text, which may be a password.
import { TapError } from "../error.js";
import * as actionability from "../page/actionability.js";
import * as fields from "../page/fields.js";
import * as targets from "../page/targets.js";
import { act, attemptWhenActionable } from "./attempt.js";
import { findLineMismatch, findLoss } from "./mismatch.js";
import { evaluateIn, keyboard, pointer, poll } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { ReadyTarget } from "./attempt.js" */
/** @import { FieldKind } from "../page/fields.js" */
/** @import { Timeout } from "../tap.js" */

const SHIFT = 8;
/** Milliseconds that a framework gets to render the new value. */
const REDRAW_TIMEOUT = 500;
const FIELD_HINT = "The field may limit the length of its text, or the characters that it takes.";
const FORMATS = {
  date: "2026-02-01",
  time: "17:05",
  "datetime-local": "2026-02-01T17:05",
  month: "2026-02",
  week: "2026-W05",
  color: "#336699",
  range: "a number that is one of its steps",
};

const [kindOfField, readField, selectContent, setPickerValue, measureBoxes, targetBox, hasSelectedCompletion] = [
  fields.kindOfField,
  fields.readField,
  fields.selectContent,
  fields.setPickerValue,
  fields.measureBoxes,
  fields.targetBox,
  fields.hasSelectedCompletion,
].map((step) => bundle(step, targets, actionability, fields));

/**
 * @param {string} target
 * @param {string} text
 * @param {Timeout} [options]
 */
export const type = (target, text, options) => enterText(target, text, options, { withKeys: true });

/**
 * @param {string} target
 * @param {string} text
 * @param {Timeout} [options]
 */
export const fill = (target, text, options) => enterText(target, text, options, { withKeys: false });

/**
 * @param {string} target
 * @param {unknown} value
 * @param {Timeout | undefined} options
 * @param {{withKeys: boolean}} mode
 */
function enterText(target, value, options, { withKeys }) {
  if (typeof value !== "string" && typeof value !== "number") throw new TapError("script", "there is no text to type");
  const text = String(value).replace(/\r\n?/g, "\n").toWellFormed();
  return attemptWhenActionable("type into", target, "type", options, async (ready) => {
    const { frame, name } = ready;
    /** @type {(what: string, hint: string) => TapError} */
    const refusal = (what, hint) => new TapError("not_actionable", `cannot type into ${name}: ${what}`, hint);
    /** @type {FieldKind} */
    const kind = await evaluateIn({ frame }, kindOfField);
    if (kind === "other") throw refusal("it takes no text", "Use `click`, or `upload` for a file.");
    if ((kind === "line" || kind === "boxes") && text.includes("\n")) {
      throw refusal("it holds one line, and the text has more", 'To send the form, follow with pressKey("Enter").');
    }
    const parts = kind === "boxes" ? splitCode(text, await evaluateIn({ frame }, measureBoxes)) : undefined;
    if (parts) {
      const mismatch = await fillBoxes(frame, parts, withKeys);
      if (mismatch) throw refusal(mismatch, FIELD_HINT);
      return undefined;
    }
    const before = (await evaluateIn({ frame }, readField)) ?? "";
    let expected = text;
    if (kind === "picker") {
      const assigned = await act(frame, setPickerValue, text);
      if (assigned?.value === null)
        throw refusal("the value is not valid there", `It takes ${formatOf(assigned.type)}.`);
      expected = assigned?.value ?? text;
    } else {
      if (!(await focus(ready, kind))) return { obstacle: "does not take the focus" };
      await write(frame, text, kind, withKeys);
      if (kind === "line" && (await act(frame, hasSelectedCompletion))) await keyboard("Delete");
      // The old value may contain the new text, as "100" contains "10", so an unchanged field could pass the check.
      // Clearing it proves that it takes input.
      const mayPass = before.trim() && before !== text && !findLoss(before, "", text);
      if (mayPass && (await act(frame, readField)) === before && (await focus(ready, kind))) {
        await keyboard("Backspace");
        const isStuck = async () => (await act(frame, readField)) === before && /[\p{L}\p{N}]/u.test(before);
        if (!(await poll(async () => !(await isStuck()), REDRAW_TIMEOUT)))
          throw refusal("it kept its old text", FIELD_HINT);
        if (text) await write(frame, text, kind, withKeys);
      }
    }
    const mismatch = await readBack(frame, (current) =>
      (kind === "line" ? findLineMismatch : findLoss)(current, before, expected),
    );
    if (mismatch) throw refusal(mismatch, FIELD_HINT);
  });
}

/** @param {string} type */
const formatOf = (type) => FORMATS[/** @type {"date"} */ (type)];

/**
 * Leaves the field focused, with all that it holds selected.
 * @param {ReadyTarget} aimed
 * @param {FieldKind} kind
 */
async function focus({ frame, point }, kind) {
  if (!(await evaluateIn({ frame }, selectContent))) {
    await pointer(point.x, point.y);
    if (!(await evaluateIn({ frame }, selectContent))) return false;
  }
  // A code editor keeps its own selection, so it needs the select-all shortcut.
  if (kind === "code") await keyboard("a", "press", await evaluateIn({ frame }, fields.selectAllModifier));
  return true;
}

/**
 * @param {number[]} frame
 * @param {string} text
 * @param {FieldKind} kind
 * @param {boolean} withKeys
 */
async function write(frame, text, kind, withKeys) {
  if (!text) await keyboard("Backspace");
  // A code editor would react to key events by adding brackets and indentation.
  const keyed = withKeys && kind !== "code";
  const parts = keyed || kind === "rich" ? text.split(/(\n)/).filter(Boolean) : [text].filter(Boolean);
  for (const [index, part] of parts.entries()) {
    if (index > 0 && (await act(frame, readField)) === undefined) {
      const hint = "Call `dialog` beforehand, so that it is answered at once.";
      throw new TapError("not_actionable", "a dialog opened, or the page navigated, before all was typed", hint);
    }
    // Enter alone would send a chat's message.
    if (part === "\n" && kind === "rich") await keyboard("Enter", "press", SHIFT);
    else await keyboard(part, keyed && part !== "\n" ? "type" : "insertText");
  }
}

/**
 * Deals a text out to boxes of these lengths. Returns undefined if the first holds it all, or if all cannot.
 * @type {(text: string, lengths: number[]) => string[] | undefined}
 */
function splitCode(text, lengths) {
  const characters = [...text.replace(/[\s./-]/g, "")];
  if (characters.length <= lengths[0]) return undefined;
  const parts = lengths.map((length) => characters.splice(0, length).join("")).filter(Boolean);
  return characters.length ? undefined : parts;
}

/**
 * Types each part into its box. Returns how the boxes differ from the parts, if they do.
 * @type {(frame: number[], parts: string[], withKeys: boolean) => Promise<string | undefined>}
 */
async function fillBoxes(frame, parts, withKeys) {
  for (const [index, part] of parts.entries()) {
    await evaluateIn({ frame }, targetBox, index);
    await evaluateIn({ frame }, selectContent);
    await write(frame, part, "line", withKeys);
    // A page may send the code and empty the boxes as soon as the last is filled.
    const isSent = (/** @type {string} */ current) => index === parts.length - 1 && current === "";
    const mismatch = await readBack(frame, (current) => (isSent(current) ? undefined : findLoss(current, "", part)));
    if (mismatch) return `its box ${index + 1} did not keep what was typed`;
  }
  return undefined;
}

/**
 * Waits for the field to hold the text. Returns a description of the mismatch if it never does.
 * @param {number[]} frame
 * @param {(current: string) => string | undefined} findMismatch
 */
async function readBack(frame, findMismatch) {
  let mismatch;
  await poll(async () => {
    const current = await act(frame, readField);
    mismatch = typeof current === "string" ? findMismatch(current) : undefined;
    return !mismatch;
  }, REDRAW_TIMEOUT);
  return mismatch;
}
