// `NodeList`, `HTMLCollection` and `DOMTokenList`.

import { expose } from "./interface.js";
import { words } from "./names.js";
import { isImplicitKey } from "./page.js";

/** @typedef {import("./tree.js").Tree} Tree */

/** An array-like object. It must not be a real array, because scripts and `JSON.stringify` can tell the difference. */
export class List {
  /** @param {unknown[]} items */
  constructor(items) {
    Object.assign(this, items);
    Object.defineProperty(this, "length", { value: items.length });
  }

  /** @param {number} index */
  item(index) {
    return Reflect.get(this, index >>> 0) ?? null;
  }
}

/** @param {{prototype: object}} type @param {(string | symbol)[]} keys */
function borrowFromArray(type, keys) {
  for (const key of keys) {
    const value = Reflect.get(Array.prototype, key);
    Object.defineProperty(type.prototype, key, { value, configurable: true, writable: true });
  }
}

class NodeList extends List {}

class RadioNodeList extends NodeList {
  get value() {
    const controls = Array.from(/** @type {any} */ (this));
    return controls.find((control) => control.type === "radio" && control.checked)?.value ?? "";
  }
}

/** @typedef {(name: string) => unknown} Named */

/** @type {WeakMap<object, Named>} */
const lookups = new WeakMap();

class HTMLCollection extends List {
  /** @param {unknown} name */
  namedItem(name) {
    return lookups.get(this)?.(String(name)) ?? null;
  }
}

class DOMTokenList extends List {
  #tree;
  #attribute;
  #value;

  /** @param {Tree} tree @param {number} id @param {string} attribute */
  constructor(tree, id, attribute) {
    const value = tree.attribute(id, attribute) ?? "";
    super([...new Set(words(value))]);
    this.#tree = tree;
    this.#attribute = attribute;
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(_) {
    this.#tree.refuse(`setting ${this.#attribute}List.value`);
  }

  /** @param {unknown} token */
  contains(token) {
    return Array.prototype.includes.call(this, String(token));
  }

  toString() {
    return this.#value;
  }

  static {
    for (const key of words("add remove toggle replace supports")) {
      Object.defineProperty(DOMTokenList.prototype, key, {
        /** @this {DOMTokenList} */
        value() {
          this.#tree.refuse(`${this.#attribute}List.${key}`);
        },
      });
    }
  }
}

borrowFromArray(List, [Symbol.iterator]);
for (const type of [NodeList, DOMTokenList]) borrowFromArray(type, words("forEach entries keys values"));
for (const type of [NodeList, RadioNodeList, HTMLCollection, DOMTokenList]) expose(type);

/**
 * Lets `list.name` find an item, as `document.forms.login` does.
 * @template {List} T
 * @param {T} list
 * @param {Named} lookup
 * @returns {T}
 */
export function withNames(list, lookup) {
  const named = new Proxy(list, {
    get: (target, key) => (key in target || isImplicitKey(key) ? Reflect.get(target, key) : (lookup(key) ?? undefined)),
    has: (target, key) => key in target || (!isImplicitKey(key) && Boolean(lookup(key))),
  });
  lookups.set(named, lookup);
  return named;
}

/** @param {Tree} tree @param {number[]} ids */
const wrapAll = (tree, ids) => ids.map((id) => tree.wrap(id));

/** @param {Tree} tree @param {number[]} ids */
export const nodeList = (tree, ids) => new NodeList(wrapAll(tree, ids));

/** @param {Tree} tree @param {number} id @param {string} name */
const isNamed = (tree, id, name) =>
  name !== "" && (tree.attribute(id, "id") === name || (tree.tag(id) !== "" && tree.attribute(id, "name") === name));

/** @param {Tree} tree @param {number[]} ids @param {Named} [lookup] */
export const collection = (tree, ids, lookup = (name) => tree.wrap(ids.find((id) => isNamed(tree, id, name)))) =>
  withNames(new HTMLCollection(wrapAll(tree, ids)), lookup);

/**
 * The one control of that name, or a list if there are several.
 * @param {Tree} tree @param {number[]} ids @param {string} name
 */
export function namedControl(tree, ids, name) {
  const found = ids.filter((id) => isNamed(tree, id, name));
  return found.length > 1 ? new RadioNodeList(wrapAll(tree, found)) : tree.wrap(found[0]);
}

/** @param {Tree} tree @param {number} id @param {string} attribute */
export const tokenList = (tree, id, attribute) => new DOMTokenList(tree, id, attribute);
