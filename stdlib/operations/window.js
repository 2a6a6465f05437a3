// `window`: goes on in a window that the page has opened, or back in the one that opened it.
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import { enqueue } from "./attempt.js";
import { poll, timeoutOf } from "./primitives.js";

const TIMEOUT = 5000;

/**
 * @param {string} [which] Part of its address or title, or `opener`. Without it, the newest is meant.
 * @param {import("../tap.js").Timeout} [options]
 */
export function switchWindow(which, options) {
  return enqueue(async () => {
    const found = await poll(() => ops.op_switch_window(which ? String(which) : null), timeoutOf(options, TIMEOUT));
    if (found) return found;
    const message = `the page has opened no window${which ? ` that matches ${JSON.stringify(which)}` : ""}`;
    throw new TapError("not_found", message, "`tap page tabs` lists a session's windows.");
  });
}
