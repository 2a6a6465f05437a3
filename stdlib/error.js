/** @import { Fault, ScriptPosition } from "./host.js" */

const CODES = new Set([
  ...["script", "not_found", "not_actionable", "stale_ref", "limit", "outcome_unknown", "usage", "drift", "empty"],
  ...["network", "http_status", "no_browser", "unsupported", "timeout", "rate_limited", "login_required", "blocked"],
  ...["denied", "config", "incomplete"],
]);

/** How engines say that a script has run out of stack or room. */
const EXHAUSTED =
  /call stack size|stack overflow|Invalid string length|string too long|allocation failed|out of memory/i;

/** The JavaScript face of the one error type. Taps branch on its `code`. */
export class TapError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} [hint] Without one, the host gives the code's usual advice.
   */
  constructor(code, message, hint = "") {
    super(message);
    this.code = code;
    this.hint = hint;
    /** @type {number | undefined} */
    this.status = undefined;
    /** @type {string[]} */
    this.steps = [];
    /** Whether the page navigated, or its frame went, before a script had answered. */
    this.lost = false;
  }

  /** @param {Fault} fault */
  static from(fault) {
    return Object.assign(new TapError(fault.code, fault.message), fault);
  }
}

/**
 * Whatever was thrown, as the host's error type. A tap chooses a code by setting `code` on its error.
 * @param {any} thrown
 * @returns {{error: Fault, stack: string, shipped?: ScriptPosition}}
 */
export function describeError(thrown) {
  const { name = "", message, code, hint, status, steps, stack, shipped, location } = Object(thrown);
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
  return { error, stack: String(stack ?? ""), shipped: thrown instanceof TapError ? shipped : undefined };
}

/** @param {unknown} value */
function stringifyThrown(value) {
  try {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  } catch {
    return "an object that is not an error was thrown";
  }
}
