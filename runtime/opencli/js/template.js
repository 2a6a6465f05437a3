// A pipeline's `${{ expression | filter }}`.

/** @import { Fields } from "./types.js" */
/** @typedef {{args?: Fields, item?: any, data?: any, root?: any, index?: number}} Scope */

/** @type {(change: (text: string, ...options: string[]) => unknown) => (value: any, ...options: string[]) => unknown} */
const ofText =
  (change) =>
  (value, ...options) =>
    typeof value === "string" ? change(value, ...options) : value;

/** Each leaves alone a value that it is not for. @type {Record<string, (value: any, ...options: string[]) => unknown>} */
const FILTERS = {
  default: (value, other = "") =>
    (value ?? "") !== "" ? value : /^(0|-?[1-9]\d*)$/.test(other) ? Number(other) : other,
  join: (value, between) => (Array.isArray(value) ? value.join(between || ", ") : value),
  first: (value) => (Array.isArray(value) ? value[0] : value),
  last: (value) => (Array.isArray(value) ? value.at(-1) : value),
  length: (value) => (Array.isArray(value) || typeof value === "string" ? value.length : value),
  keys: (value) => (value instanceof Object ? Object.keys(value) : value),
  json: (value) => JSON.stringify(value ?? null),
  upper: ofText((text) => text.toUpperCase()),
  lower: ofText((text) => text.toLowerCase()),
  trim: ofText((text) => text.trim()),
  truncate: ofText((text, most) =>
    text.length > (Number(most) || 50) ? `${text.slice(0, Number(most) || 50)}...` : text,
  ),
  replace: ofText((text, from, to) => (to === undefined ? text : text.replaceAll(from, to))),
  slugify: ofText((text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-")),
  sanitize: ofText((text) => text.replace(/[\\/:*?"<>|\p{Cc}]/gu, "_")),
  ext: ofText((text) => /\.[^./\\]*$/.exec(text)?.[0] ?? ""),
  basename: ofText((text) => /[^/\\]+$/.exec(text)?.[0] ?? text),
  urlencode: ofText((text) => encodeURIComponent(text)),
  urldecode: ofText((text) => decodeURIComponent(text)),
};

const QUOTED = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/.source;
const SEGMENT = new RegExp(`(?:${QUOTED}|\\|\\||[^|])+`, "g");
const OPTION = new RegExp(`${QUOTED}|[^,\\s]+`, "g");
const SLOT = /\$\{\{(.*?)\}\}(?!\})/gs;

/** @type {Map<string, (scope: Scope) => unknown>} */
const compiled = new Map();

/**
 * The value at `a.b.0`, or null where the way ends early.
 * @param {any} value
 * @param {string} path
 */
export const follow = (value, path) =>
  path.split(".").reduce((it, step) => (it instanceof Object ? it[step] : null), value);

/**
 * A bare path is the item's. An expression that throws has no value, as adapters expect of a missing field.
 * @param {string} expression
 * @returns {(scope: Scope) => unknown}
 */
function compile(expression) {
  const [head = "", ...filters] = (expression.match(SEGMENT) ?? []).map((it) => it.trim());
  const steps = filters.map((filter) => {
    const [, name = "", inside = ""] = /^(\w+)(?:\((.*)\))?$/s.exec(filter) ?? [];
    const options = (inside.match(OPTION) ?? []).map((it) => it.replace(/^(["'])(.*)\1$/s, "$2"));
    return (/** @type {unknown} */ value) => (Object.hasOwn(FILTERS, name) ? FILTERS[name](value, ...options) : value);
  });
  const isPath = /^[\p{L}_$][\p{L}\d_$.-]*$/u.test(head);
  /** @type {Function | undefined} */
  let script;
  return ({ args = {}, item, data, root, index = 0 }) => {
    const scope = { args, item: item ?? {}, data, root, index };
    let value = isPath ? follow(Object.hasOwn(scope, head.split(".")[0]) ? scope : scope.item, head) : undefined;
    try {
      if (value === null || value === undefined) {
        script ??= new Function("{ args, item, data, root, index }", `return (${head}\n)`);
        value = script(scope);
      }
    } catch {
      value = undefined;
    }
    return steps.reduce((it, step) => step(it), value);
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
 * A template that is one expression gives its value, of any type.
 * @param {any} template
 * @param {Scope} scope
 * @returns {any}
 */
export function render(template, scope) {
  if (typeof template !== "string") return template;
  const [first] = template.matchAll(SLOT);
  if (first?.[0] === template.trim()) return evaluate(first[1], scope);
  return template.replace(SLOT, (_, expression) => String(evaluate(expression, scope)));
}
