// Tracks which undeclared flags a tap reads. A flag that is never read would be silently ignored and the rows would
// still look right, so it fails the run.
import { TapError } from "./error.js";
import { ops } from "./ops.js";
import { warnings } from "./warnings.js";

/** @import { ErrorData, Input } from "./host.js" */

/**
 * The undeclared flags that have not been read yet, each with the error to report for it.
 * @type {Map<string | symbol, ErrorData>}
 */
let unread = new Map();
/**
 * The flags that the entry point's source reads by name, whether or not that code has run yet.
 * @type {string[]}
 */
let named = [];
/** @type {{plain: Input["args"], watched: Input["args"]} | undefined} */
let args;
/** @type {TapError | undefined} */
let refusal;
let mayHaveWritten = false;

/**
 * Returns the arguments to pass to the tap. If any flag is undeclared, they are wrapped in a proxy that records reads.
 * @param {Input} input
 * @param {[code: unknown, position: number][]} readers Each function that takes the arguments, with their position.
 */
export function watchFlags({ args: plain, undeclared }, readers) {
  unread = new Map(undeclared.map(({ name, error }) => [name, error]));
  refusal = undefined;
  mayHaveWritten = false;
  if (undeclared.length === 0) return plain;
  named = readers.flatMap(([code, at]) => (typeof code === "function" ? ops.op_fields_read(String(code), at)[0] : []));
  const unnamed = undeclared.find(({ name, mustBeNamed }) => mustBeNamed && !named.includes(name));
  if (unnamed) throw TapError.from(unnamed.error);
  /** @type {(trap: Function) => (target: object, key: string | symbol) => any} */
  const markingRead = (trap) => (target, key) => {
    unread.delete(key);
    return trap(target, key);
  };
  const [get, has, getOwnPropertyDescriptor] = [Reflect.get, Reflect.has, Reflect.getOwnPropertyDescriptor].map(
    markingRead,
  );
  args = { plain, watched: new Proxy(plain, { get, has, getOwnPropertyDescriptor }) };
  return args.watched;
}

/**
 * If `value` is the watched arguments, returns the plain ones, to be passed to a function in the page. Reads cannot be
 * observed there, so the flags that count as read are taken from the function's source.
 * @param {unknown} value
 * @param {unknown} code
 * @param {number} position
 */
export function unwrapForPage(value, code, position) {
  if (!args || value !== args.watched || typeof code !== "function") return value;
  const [names, isOpen] = ops.op_fields_read(String(code), position);
  for (const name of isOpen ? [...unread.keys()] : names) unread.delete(name);
  return args.plain;
}

/**
 * Throws if a flag is neither read yet nor named in the tap's source. It is called before each step that could write,
 * and the run fails even if the tap catches the error.
 */
export function requireFlagsBeforeWrite() {
  const [, error] = [...unread].find(([name]) => !named.includes(String(name))) ?? [];
  refusal ??= error && TapError.from(error);
  if (refusal) throw refusal;
  mayHaveWritten = true;
}

/** Returns the error with which `requireFlagsBeforeWrite` blocked a write, if it did. */
export const flagRefusal = () => refusal;

/**
 * Throws if a flag was never read. If a write may have been sent by then, it only warns, so that the write's result is
 * not lost.
 */
export function requireFlagsRead() {
  if (refusal) throw refusal;
  for (const error of unread.values()) {
    if (!mayHaveWritten) throw TapError.from(error);
    warnings.add(error.message);
  }
}
