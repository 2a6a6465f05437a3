// Getters that mirror an attribute, by the kind of value they give.

import { tokenList } from "./collections.js";
import { words } from "./names.js";
import { reflectUrl } from "./urls.js";

/** @typedef {import("./tree.js").Tree} Tree */
/**
 * Each field lists properties. `property=attribute` names an attribute that is not the property in lower case.
 * @typedef {{text?: string, nullable?: string, flag?: string, url?: string, tokens?: string}} Reflected
 */

/** @type {Record<keyof Reflected, (tree: Tree, id: number, attribute: string) => unknown>} */
const KINDS = {
  text: (tree, id, attribute) => tree.attribute(id, attribute) ?? "",
  nullable: (tree, id, attribute) => tree.attribute(id, attribute),
  flag: (tree, id, attribute) => tree.has(id, attribute),
  url: reflectUrl,
  tokens: (tree, id, attribute) => tree.memo(`tokens ${attribute}`, id, () => tokenList(tree, id, attribute)),
};

/** @param {Reflected} lists */
export function reflect(lists) {
  /** @type {import("./interface.js").Getters} */
  const getters = {};
  for (const [kind, read] of Object.entries(KINDS)) {
    for (const entry of words(lists[/** @type {keyof Reflected} */ (kind)])) {
      const [property, attribute = property.toLowerCase()] = entry.split("=");
      getters[property] = (tree, id) => read(tree, id, attribute);
    }
  }
  return getters;
}

/**
 * An integer attribute; `fallback` if it is absent or below `min`.
 * @param {string} attribute
 * @param {number} fallback
 */
export const integer =
  (attribute, fallback, min = -(2 ** 31)) =>
  (/** @type {Tree} */ tree, /** @type {number} */ id) => {
    const value = Number.parseInt(tree.attribute(id, attribute) ?? "", 10);
    return value >= min && value < 2 ** 31 ? value : fallback;
  };

/**
 * An attribute that is limited to known values.
 * @param {string} attribute
 * @param {string} known
 * @param {string} fallback
 */
export function oneOf(attribute, known, fallback) {
  const values = words(known);
  return (/** @type {Tree} */ tree, /** @type {number} */ id) => {
    const value = tree.keyword(id, attribute);
    return values.includes(value) ? value : fallback;
  };
}
