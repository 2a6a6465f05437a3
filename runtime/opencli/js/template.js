// Evaluates a pipeline's `${{ expression | filter }}` templates.

/** @import { Fields } from "./types.js" */
/** @typedef {{args?: Fields, item?: any, data?: any, root?: any, index?: number}} Scope */

/** @type {(change: (text: string, ...options: string[]) => unknown) => (value: any, ...options: string[]) => unknown} */
const textFilter =
  (change) =>
  (value, ...options) =>
    typeof value === "string" ? change(value, ...options) : value;

/**
 * The filters by name. Each returns a value unchanged if it does not apply to that type.
 * @type {Record<string, (value: any, ...options: string[]) => unknown>}
 */
const FILTERS = {
  default: (value, fallback = "") =>
    (value ?? "") !== "" ? value : /^(0|-?[1-9]\d*)$/.test(fallback) ? Number(fallback) : fallback,
  join: (value, separator) => (Array.isArray(value) ? value.join(separator || ", ") : value),
  first: (value) => (Array.isArray(value) ? value[0] : value),
  last: (value) => (Array.isArray(value) ? value.at(-1) : value),
  length: (value) => (Array.isArray(value) || typeof value === "string" ? value.length : value),
  keys: (value) => (value instanceof Object ? Object.keys(value) : value),
  json: (value) => JSON.stringify(value ?? null),
  upper: textFilter((text) => text.toUpperCase()),
  lower: textFilter((text) => text.toLowerCase()),
  trim: textFilter((text) => text.trim()),
  truncate: textFilter((text, maxLength) =>
    text.length > (Number(maxLength) || 50) ? `${text.slice(0, Number(maxLength) || 50)}...` : text,
  ),
  replace: textFilter((text, from, to) => (to === undefined ? text : text.replaceAll(from, to))),
  slugify: textFilter((text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-")),
  sanitize: textFilter((text) => text.replace(/[\\/:*?"<>|\p{Cc}]/gu, "_")),
  ext: textFilter((text) => /\.[^./\\]*$/.exec(text)?.[0] ?? ""),
  basename: textFilter((text) => /[^/\\]+$/.exec(text)?.[0] ?? text),
  urlencode: textFilter((text) => encodeURIComponent(text)),
  urldecode: textFilter((text) => decodeURIComponent(text)),
};

const QUOTED = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/.source;
const SEGMENT = new RegExp(`(?:${QUOTED}|\\|\\||[^|])+`, "g");
const OPTION = new RegExp(`${QUOTED}|[^,\\s]+`, "g");
const PLACEHOLDER = /\$\{\{(.*?)\}\}(?!\})/gs;

/** @type {Map<string, (scope: Scope) => unknown>} */
const compiled = new Map();

/**
 * Returns the value at a path such as `a.b.0`, or null if a step along the path is not an object.
 * @param {any} value
 * @param {string} path
 */
export const valueAt = (value, path) =>
  path.split(".").reduce((current, step) => (current instanceof Object ? current[step] : null), value);

/**
 * Compiles an expression and its filters. A bare path is looked up in `item`. An expression that throws yields
 * undefined, as adapters expect of a missing field.
 * @param {string} expression
 * @returns {(scope: Scope) => unknown}
 */
function compile(expression) {
  const [head = "", ...filters] = (expression.match(SEGMENT) ?? []).map((segment) => segment.trim());
  const steps = filters.map((filter) => {
    const [, name = "", inside = ""] = /^(\w+)(?:\((.*)\))?$/s.exec(filter) ?? [];
    const options = (inside.match(OPTION) ?? []).map((option) => option.replace(/^(["'])(.*)\1$/s, "$2"));
    return (/** @type {unknown} */ value) => (Object.hasOwn(FILTERS, name) ? FILTERS[name](value, ...options) : value);
  });
  const isPath = /^[\p{L}_$][\p{L}\d_$.-]*$/u.test(head);
  /** @type {Function | undefined} */
  let script;
  return ({ args = {}, item, data, root, index = 0 }) => {
    const scope = { args, item: item ?? {}, data, root, index };
    let value = isPath ? valueAt(Object.hasOwn(scope, head.split(".")[0]) ? scope : scope.item, head) : undefined;
    try {
      if (value === null || value === undefined) {
        script ??= new Function("{ args, item, data, root, index }", `return (${head}\n)`);
        value = script(scope);
      }
    } catch {
      value = undefined;
    }
    return steps.reduce((current, step) => step(current), value);
  };
}

/**
 * @param {string} expression
 * @param {Scope} scope
 */
export function evaluate(expression, scope) {
  if (!compiled.has(expression)) compiled.set(expression, compile(expression));
  return compiled.get(expression)?.(scope);
}

/**
 * Fills in a template. If it is a single expression, the value keeps its type instead of becoming text.
 * @param {any} template
 * @param {Scope} scope
 * @returns {any}
 */
export function render(template, scope) {
  if (typeof template !== "string") return template;
  const [first] = template.matchAll(PLACEHOLDER);
  if (first?.[0] === template.trim()) return evaluate(first[1], scope);
  return template.replace(PLACEHOLDER, (_, expression) => String(evaluate(expression, scope)));
}
