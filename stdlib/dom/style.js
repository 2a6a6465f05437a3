// `element.style`. Chrome parses each value and prints it anew, so only values whose printed form is certain are
// answered without a note.

import { declarations } from "./css.js";
import { expose } from "./interface.js";
import { hyphenate, lower } from "./names.js";
import { isImplicitKey } from "./page.js";

/** @typedef {import("./tree.js").Tree} Tree */

const CSSStyleDeclaration = expose(class CSSStyleDeclaration {});

const LENGTH = /^((min-|max-)?(width|height)|top|right|bottom|left|font-size|(margin|padding)(-\w+)?)$/;
const NUMBER = /^(opacity|z-index|order|font-weight|line-height|flex-(grow|shrink))$/;
const KEYWORD =
  /^(display|visibility|position|float|clear|cursor|overflow|white-space|(.*-)?(color|align)|font-style)$/;

/**
 * The shorthand for each first word of a longhand, where the two differ, as with `inset` and `top`.
 * @type {Record<string, string>}
 */
const FAMILIES = {
  top: "inset",
  right: "inset",
  bottom: "inset",
  left: "inset",
  line: "font",
  row: "gap",
  column: "gap",
  columns: "gap",
  align: "place",
  justify: "place",
};

/**
 * Whether declaring one of two different properties can change how the other reads.
 * @param {string} a
 * @param {string} b
 */
function overlaps(a, b) {
  if (a.startsWith("--") || b.startsWith("--")) return false;
  const [one, other] = [a, b].map((name) => name.replace(/^-?webkit-/, ""));
  const [first, second] = [one, other].map((name) => name.split("-")[0]);
  if (one === other || one === "all" || other === "all") return true;
  if (FAMILIES[first] === other || FAMILIES[second] === one || (first === second && first === "border")) return true;
  return one.startsWith(`${other}-`) || other.startsWith(`${one}-`);
}

/**
 * The value as Chrome prints it, or null if that is not certain.
 * @param {string} name
 * @param {string} value
 */
function printed(name, value) {
  if (name.startsWith("--")) return value;
  const url = /^url\(\s*(["']?)([^"'()\\\s]*)\1\s*\)$/i.exec(value);
  if (url) return name === "background-image" ? `url("${url[2]}")` : null;
  const text = lower(value);
  if (/(^|-)color$/.test(name) && /^#([\da-f]{3}){1,2}$/.test(text)) {
    const digits = text.length === 4 ? text.replace(/\w/g, "$&$&") : text;
    return `rgb(${digits
      .match(/\w\w/g)
      ?.map((pair) => Number.parseInt(pair, 16))
      .join(", ")})`;
  }
  if (/^[a-z-]+$/.test(text)) return [KEYWORD, LENGTH, NUMBER].some((kind) => kind.test(name)) ? text : null;
  const [, digits, unit] = /^(\d*\.?\d+)(px|r?em|%|v[wh]|pt)?$/.exec(text) ?? [];
  if (!digits) return null;
  const number = Number(Number(digits).toPrecision(6));
  if (number >= 1e6) return null;
  if (LENGTH.test(name) && (unit || number === 0)) return `${number}${unit ?? "px"}`;
  return NUMBER.test(name) && !unit ? String(number) : null;
}

/** @param {Tree} tree @param {number} id */
export function inlineStyle(tree, id) {
  const declared = declarations(tree.attribute(id, "style") ?? "");

  /** @param {string} name */
  function read(name) {
    const value = declared.get(name)?.value;
    const certain = value === undefined ? "" : printed(name, value);
    const entangled = [...declared.keys()].some((other) => other !== name && overlaps(name, other));
    if (certain === null || entangled) tree.note(`element.style.${name}`);
    return certain ?? value;
  }

  /** @param {unknown} name */
  const normal = (name) => (String(name).startsWith("--") ? String(name) : lower(String(name)));

  const members = {
    getPropertyValue: (/** @type {unknown} */ name) => read(normal(name)),
    getPropertyPriority: (/** @type {unknown} */ name) => (declared.get(normal(name))?.important ? "important" : ""),
    get cssFloat() {
      return read("float");
    },
    get cssText() {
      // Chrome folds longhands into shorthands, and moves important declarations to the end.
      const all = [...declared.values()];
      const isReordered =
        all.length > 1 && all.some(({ name, important }) => important || /^(margin|padding)-/.test(name));
      if (isReordered) tree.note("element.style.cssText");
      return all.map(({ name, important }) => `${name}: ${read(name)}${important ? " !important" : ""};`).join(" ");
    },
    get length() {
      return declared.size ? tree.refuse("element.style.length") : 0;
    },
  };

  return new Proxy(new CSSStyleDeclaration(), {
    get(target, key) {
      if (key === Symbol.iterator) tree.refuse("listing element.style");
      if (isImplicitKey(key) || key in target) return Reflect.get(target, key);
      if (key in members) return Reflect.get(members, key);
      if (/^(\d+|item|parentRule|setProperty|removeProperty)$/.test(key)) tree.refuse(`element.style.${key}`);
      return key.startsWith("--") ? undefined : read(hyphenate(key).replace(/^webkit-/, "-webkit-"));
    },
    has: () => tree.refuse("listing element.style"),
    ownKeys: () => tree.refuse("listing element.style"),
    set: (_, key) => tree.refuse(`setting element.style.${String(key)}`),
  });
}
