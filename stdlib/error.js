// The error type that taps see, and its conversion to and from the host's.

/** @import { ErrorData, ScriptPosition } from "./host.js" */

const CODES = new Set([
  ...["script", "not_found", "not_actionable", "stale_ref", "limit", "outcome_unknown", "usage", "drift", "empty"],
  ...["network", "http_status", "no_browser", "unsupported", "timeout", "rate_limited", "login_required", "blocked"],
  ...["denied", "config", "incomplete", "refused"],
]);

/** The messages with which V8 and QuickJS report a stack overflow or a lack of memory. */
const EXHAUSTED =
  /call stack size|stack overflow|Invalid string length|string too long|allocation failed|out of memory/i;

/** The JavaScript counterpart of the host's `Error`. Taps branch on its `code`. */
export class TapError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} [hint] If it is empty, the host supplies the default hint for the code.
   */
  constructor(code, message, hint = "") {
    super(message);
    this.code = code;
    this.hint = hint;
    /** @type {number | undefined} */
    this.status = undefined;
    /** @type {string[]} */
    this.steps = [];
    /** Whether the page navigated, or the frame was removed, before a script returned. */
    this.lost = false;
  }

  /** @param {ErrorData} data */
  static from(data) {
    return Object.assign(new TapError(data.code, data.message), data);
  }
}

/**
 * Converts any thrown value to the host's error type. A tap chooses the code by setting `code` on its error.
 * @param {any} thrown
 * @returns {{error: ErrorData, stack: string, position?: ScriptPosition}}
 */
export function describeError(thrown) {
  const { name = "", message, code, hint, status, steps, stack, position, location } = Object(thrown);
  const known = CODES.has(code);
  const text = typeof message === "string" ? message : stringifyThrown(thrown);
  const exhausted = /^(Range|Internal)Error$/.test(name) && EXHAUSTED.test(text);
  const error = {
    code: known ? code : exhausted ? "limit" : name === "TimeoutError" ? "timeout" : "script",
    message: known || name === "Error" || !name ? text : `${name}: ${text}`,
    hint: typeof hint === "string" ? hint : exhausted ? "Look for a recursion or a loop that never ends." : "",
    status: known && status >= 100 && status <= 999 ? Math.trunc(status) : undefined,
    steps: Array.isArray(steps) ? steps.map(String) : [],
    location: thrown instanceof TapError ? location : undefined,
  };
  return { error, stack: String(stack ?? ""), position: thrown instanceof TapError ? position : undefined };
}

/** @param {unknown} value */
function stringifyThrown(value) {
  try {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  } catch {
    return "an object that is not an error was thrown";
  }
}
