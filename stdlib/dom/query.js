// Finds elements: by selector, id, tag or class, and as children or siblings.

import { collection, nodeList } from "./collections.js";
import { escapeIdentifier, quote } from "./css.js";
import { cached } from "./interface.js";
import { ELEMENT, lower, NONE, words } from "./names.js";

/** @typedef {import("./tree.js").Tree} Tree */

/** @param {Tree} tree @param {string} selector @returns {never} */
function rejectSelector(tree, selector) {
  // Chrome knows pseudo-classes that our parser does not.
  if (selector.includes(":")) tree.note(`the selector ${selector}`);
  throw new DOMException(`'${selector}' is not a valid selector.`, "SyntaxError");
}

/** @param {Tree} tree @param {unknown} value */
function selectorText(tree, value) {
  const selector = String(value);
  // Our matcher reads attributes, so it misses a select's default option, and matches a radio button that a later one
  // in its group has unchecked.
  if (/:checked/i.test(selector)) tree.note(`the selector ${selector}`);
  return selector;
}

/** @param {Tree} tree @param {number} id @param {unknown} value @param {boolean} all */
function select(tree, id, value, all) {
  const selector = selectorText(tree, value);
  return tree.select(id, selector, all) ?? rejectSelector(tree, selector);
}

/** @param {Tree} tree @param {number} id @param {unknown} value */
export function matches(tree, id, value) {
  const selector = selectorText(tree, value);
  const answer = tree.matches(id, selector);
  return answer < 0 ? rejectSelector(tree, selector) : answer === 1;
}

/** @param {Tree} tree @param {number} id @param {unknown} selector */
export function closest(tree, id, selector) {
  // Each ancestor is matched on its own, so `:scope` would move with it.
  if (/:scope/i.test(String(selector))) tree.refuse("element.closest with :scope");
  for (let at = id; at !== NONE && tree.type(at) === ELEMENT; at = tree.parent(at)) {
    if (matches(tree, at, selector)) return tree.wrap(at);
  }
  return null;
}

/** @param {Tree} tree @param {number} root @param {string} value */
export const byId = (tree, root, value) => (value ? tree.one(root, `[id=${quote(value)}]`) : NONE);

/** @param {Tree} tree @param {number} root @param {string} name */
function byTagName(tree, root, name) {
  if (name === "*") return tree.all(root, "*");
  const local = tree.kind === "xml" ? name.slice(name.indexOf(":") + 1) : name;
  const folded = lower(name);
  return tree
    .all(root, escapeIdentifier(local))
    .filter((id) => tree.name(id)[0] === (tree.foldsCase(id) ? folded : name));
}

/**
 * Scripts call `getElementsBy...` in loop conditions, counting on the browser to cache the collection.
 * @param {Tree} tree @param {number} id @param {string} key @param {() => number[]} find
 */
const cachedCollection = (tree, id, key, find) => tree.memo(key, id, () => collection(tree, find()));

/** @param {Tree} tree @param {number} id @param {"next" | "previous"} direction */
function elementSibling(tree, id, direction) {
  let at = tree[direction](id);
  while (at !== NONE && tree.type(at) !== ELEMENT) at = tree[direction](at);
  return tree.wrap(at);
}

/** @type {import("./interface.js").Getters} */
export const siblingGetters = {
  nextElementSibling: (tree, id) => elementSibling(tree, id, "next"),
  previousElementSibling: (tree, id) => elementSibling(tree, id, "previous"),
};

/** @type {import("./interface.js").Getters} */
export const parentGetters = {
  ...cached({ children: (tree, id) => collection(tree, tree.children(id)) }),
  firstElementChild: (tree, id) => tree.wrap(tree.children(id)[0]),
  lastElementChild: (tree, id) => tree.wrap(tree.children(id).at(-1)),
  childElementCount: (tree, id) => tree.children(id).length,
};

/** @type {import("./interface.js").Methods} */
export const selectorMethods = {
  querySelector: (tree, id, selector) => tree.wrap(select(tree, id, selector, false)[0]),
  querySelectorAll: (tree, id, selector) => nodeList(tree, select(tree, id, selector, true)),
};

/** @type {import("./interface.js").Methods} */
export const idMethods = {
  getElementById: (tree, id, value) => tree.wrap(byId(tree, id, String(value))),
};

/** @type {import("./interface.js").Methods} */
export const searchMethods = {
  getElementsByTagName: (tree, id, name) =>
    cachedCollection(tree, id, `tag ${name}`, () => byTagName(tree, id, String(name))),
  getElementsByTagNameNS: (tree, id, namespace, local) =>
    cachedCollection(tree, id, `ns ${namespace ?? ""} ${local}`, () =>
      tree.all(id, "*").filter((element) => {
        const name = tree.name(element);
        return (local === "*" || name[1] === local) && (namespace === "*" || name[2] === (namespace ?? ""));
      }),
    ),
  getElementsByClassName: (tree, id, names) =>
    cachedCollection(tree, id, `class ${names}`, () => {
      const classes = words(String(names)).map((name) => `.${escapeIdentifier(name)}`);
      return tree.all(id, classes.join(""));
    }),
};
