// Flags that the tap does not declare. One that it never reads would be ignored, and the rows would look right.
import { TapError } from "./error.js";
import { ops } from "./ops.js";
import { warnings } from "./warnings.js";

/** @import { Fault, Input } from "./host.js" */

/** @type {Map<string | symbol, Fault>} */
let unread = new Map();
/** The flags that the entry's own text reads by name, whether or not it has come to them yet. @type {string[]} */
let named = [];
/** @type {{plain: Input["args"], watched: Input["args"]} | undefined} */
let args;
/** @type {TapError | undefined} */
let refusal;
let mayHaveWritten = false;

/**
 * Gives the arguments to hand to the tap.
 * @param {Input} input
 * @param {[code: unknown, position: number][]} readers The tap's functions that take them, and as which parameter.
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
 * For a value that a function in the page is given. No read there can be seen, so its text says what it reads.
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

/** Comes before each step that could write. The refusal stands even if the tap catches it. */
export function requireFlagsBeforeWrite() {
  const [, error] = [...unread].find(([name]) => !named.includes(String(name))) ?? [];
  refusal ??= error && TapError.from(error);
  if (refusal) throw refusal;
  mayHaveWritten = true;
}

/** The error of a write that was held back, if one was. */
export const flagRefusal = () => refusal;

/** Comes at the end. By then a write may have been sent, and its receipt must not be lost. */
export function requireFlagsRead() {
  if (refusal) throw refusal;
  for (const error of unread.values()) {
    if (!mayHaveWritten) throw TapError.from(error);
    warnings.add(error.message);
  }
}
