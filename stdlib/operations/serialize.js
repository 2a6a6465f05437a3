// Serializes a function or a script for the page, and parses the page's answer into a value or an error.
import { describeError, TapError } from "../error.js";
import { runToJson } from "../page/result.js";

/** The file name that our scripts have in a page's stack traces. It tells the page nothing about the user's files. */
export const PAGE_SCRIPT = "tap-page-script";

const SOURCE_URL = `\n//# sourceURL=${PAGE_SCRIPT}`;
const OPENING = `(${runToJson})(function () { return (\n`;
const OPENING_LINES = OPENING.split("\n").length - 1;
const STACK_FRAME = new RegExp(`${PAGE_SCRIPT}(?:, <anonymous>|\\.js)?:(\\d+):(\\d+)`, "g");

/** @type {WeakMap<Function, boolean>} */
const isMethod = new WeakMap();

/**
 * The original type of each result that was a Map or a Set in the page, and so arrived as an empty object.
 * @type {WeakMap<object, string>}
 */
export const originalTypes = new WeakMap();

/** @param {string} text */
function isExpression(text) {
  try {
    return Boolean(new Function(`return (${text}\n), [${text}\n]`));
  } catch {
    return false;
  }
}

/**
 * Returns the text to put before and after a function's source to make it an expression. A method, `extract() {}`,
 * needs an object literal around it, and only the parser can tell whether the source is one.
 * @param {Function} fn
 */
function wrappers(fn) {
  if (!isMethod.has(fn)) isMethod.set(fn, !isExpression(String(fn)));
  return isMethod.get(fn) ? ["Object.values({", "})[0]"] : ["", ""];
}

/**
 * Returns the source of an expression that runs `code` with `args` in the page, and resolves to the result as JSON.
 * @param {Function | string} code
 * @param {unknown[]} args
 */
export function serializeCall(code, args) {
  // A direct `eval` gives a script's completion value, and keeps its declarations inside the calling function.
  if (typeof code === "string") {
    // An expression needs no `eval`, which a page may have replaced.
    const isPlain = !/^\s*(\{|function\b|class\b|\/[/*])/.test(code) && code.isWellFormed() && isExpression(code);
    return `${OPENING}${isPlain ? code : `eval(${JSON.stringify(code + SOURCE_URL)})`}\n); })${SOURCE_URL}`;
  }
  if (typeof code !== "function" || /^[^{]*\{\s*\[native code\]\s*\}$/.test(String(code))) {
    throw new TapError("script", "eval takes a script's text, or a function that has source text and is not bound");
  }
  const [before, after] = wrappers(code);
  const list = args.map((arg) => JSON.stringify(arg) ?? "undefined").join(", ");
  const call = `${code}\n${after}).call(this, ${list}); })${SOURCE_URL}`;
  return `${OPENING.slice(0, -1)}${before}\n${call}`;
}

/**
 * Returns the value that the page sent, or throws the page's error with its position in `code`.
 * @param {string} answer The JSON that `runToJson` returned.
 * @param {Function | string} code
 */
export function parseResult(answer, code) {
  const { value, number, emptied, thrown } = JSON.parse(answer);
  if (emptied && value instanceof Object) originalTypes.set(value, emptied);
  if (!thrown) return number === undefined ? value : Number(number);
  const error = TapError.from(describeError(thrown).error);
  if (typeof code === "string") throw error;
  if (thrown.name === "ReferenceError") {
    error.hint ||= "This function runs in the page, where the file's other names do not exist. Pass them as arguments.";
  }
  const source = String(code);
  const positions = [...String(thrown.stack).matchAll(STACK_FRAME)].map(([, line, column]) => {
    return { source, line: Number(line) - OPENING_LINES, column: Number(column) };
  });
  throw Object.assign(error, {
    position: positions.find(({ line }) => line >= 1 && line <= source.split("\n").length),
  });
}

/**
 * Bundles `fn` with all the exports of some `page/` modules, which it can then call in the page. The result does
 * nothing if called here: only its `toString` matters.
 * @template {Function} F
 * @param {F} fn
 * @param {...Record<string, Function>} modules
 * @returns {F}
 */
export function bundle(fn, ...modules) {
  // The text is made on use, so that the start-up snapshot does not hold a copy for each bundle.
  const source = () =>
    `function (...args) {\n${modules.flatMap(Object.values).join("\n")}\nreturn (${fn})(...args);\n}`;
  return /** @type {any} */ (Object.assign(() => {}, { toString: source, isBundle: true }));
}
