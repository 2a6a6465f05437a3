// `state`: a pruned snapshot of the page and its frames, with refs that actions accept.

import { TapError } from "../error.js";
import { ops } from "../ops.js";
import * as outlining from "../page/outline.js";
import * as roles from "../page/roles.js";
import * as targets from "../page/targets.js";
import { attempt, enqueue } from "./attempt.js";
import { evaluateIn, withTimeout } from "./primitives.js";
import { bundle } from "./serialize.js";

/** The most bytes of text in a state. With its URL and title, and as JSON, a state then stays under 8 KB. */
const BUDGET = 7000;
const FRAME_BUDGET = 1500;
/** A budget that any page fits. `Infinity` would reach the page as `null`, since arguments are sent as JSON. */
const UNLIMITED = 2 ** 40;

const outline = bundle(outlining.outline, targets, roles, outlining);
const reserveRefs = bundle(outlining.reserveRefs, targets);

/**
 * @param {string} [target] Shows only this element, which then needs less folding.
 * @param {{full?: boolean, part?: number}} [options] `full` folds nothing. `part` picks one part of a long state.
 */
export function state(target, { full = false, part = 1 } = {}) {
  return enqueue(async () => {
    /** @type {number[]} */
    let top = [];
    if (target) {
      await attempt("show", target, "hover", 0, async (frame) => {
        top = frame;
        return undefined;
      });
    }
    let lastRef = await evaluateIn({}, reserveRefs, 0);
    /** @type {(frame: number[], scoped: boolean, budget: number) => Promise<{url: string, title: string, lines: string[]}>} */
    const read = async (frame, scoped, budget) => {
      const pending = evaluateIn({ frame }, outline, scoped, full ? UNLIMITED : budget, lastRef);
      const page = await (frame === top ? pending : withTimeout(pending, 1000 * ops.op_settings().frameWait));
      lastRef = page.lastRef;
      const lines = [];
      for (const line of page.lines) {
        if (!line.startsWith("\0")) lines.push(line);
        else if (frame.length < ops.op_settings().frameDepth) {
          const inner = await read([...frame, Number(line.slice(1))], false, FRAME_BUDGET).catch(() => null);
          lines.push(...(inner ? inner.lines.map((innerLine) => `  ${innerLine}`) : ["(a frame that cannot be read)"]));
        }
      }
      return { ...page, lines };
    };
    const { url, title, lines } = await read(top, Boolean(target), BUDGET);
    await evaluateIn({}, reserveRefs, lastRef);
    const parts = full ? [lines] : splitIntoParts(lines);
    if (!parts[part - 1]) throw new TapError("usage", `there is no part ${part}`, `This state has ${parts.length}.`);
    return { url, title, part, parts: parts.length, text: parts[part - 1].join("\n") };
  });
}

/** @param {string[]} lines */
function splitIntoParts(lines) {
  /** @type {string[][]} */
  const parts = [[]];
  let size = 0;
  for (const line of lines) {
    const bytes = new TextEncoder().encode(line).length + 1;
    size += bytes;
    if (size > BUDGET + 200 && size > bytes) {
      parts.push([]);
      size = bytes;
    }
    parts[parts.length - 1].push(line);
  }
  return parts;
}
