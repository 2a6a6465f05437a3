// Interfaces are declared as tables of functions of (tree, node number). Each table also lists the members that
// Chromium has and we do not, so that a gap is refused instead of reading as `undefined`.

import { isIndex, words } from "./names.js";
import { isImplicitKey, refuse } from "./page.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {Record<string, (tree: Tree, id: number) => unknown>} Getters */
/** @typedef {Record<string, (tree: Tree, id: number, ...args: any[]) => unknown>} Methods */
/** @typedef {(tree: Tree, id: number, key: string) => unknown} Lookup */
/** @typedef {{name: string, prototype: any}} Interface */
/**
 * @typedef {object} Members
 * @property {Getters} [get]
 * @property {Methods} [call]
 * @property {string} [refused] Names, separated by white space.
 * @property {Lookup} [fallback] Answers for a key that is no member.
 * @property {Lookup} [override] Answers ahead of the members, as a form's controls do.
 */
/** @typedef {{[TREE]: Tree, [ID]: number, [FALLBACK]?: Lookup, [OVERRIDE]?: Lookup, [key: string]: unknown}} Wrapper */

export const TREE = Symbol("tree");
export const ID = Symbol("id");
const FALLBACK = Symbol("fallback");
const OVERRIDE = Symbol("override");
const LABEL = Symbol("label");

const HANDLER = /^on[a-z]{3,}$/;

/** Every interface by name, for the window to expose. @type {Map<string, unknown>} */
export const interfaces = new Map();

/** Names that some interface has. Reading one from a node that lacks it, like `div.href`, is no sign of a script. */
export const standardNames = new Set();

/** Names a class as the platform would, and exposes it. @template {Interface} T @param {T} type */
export function expose(type) {
  Object.defineProperty(type.prototype, Symbol.toStringTag, { value: type.name, configurable: true });
  interfaces.set(type.name, type);
  return type;
}

/** @param {any} node @param {string} key */
const memberLabel = (node, key) => `${node[LABEL]}.${key}`;

/**
 * Defines a DOM interface from a table of its members. Scripts cannot construct it, or assign to its getters.
 * @param {string} name
 * @param {Interface | null} parent
 * @param {Members} members
 * @returns {Interface}
 */
export function declare(name, parent, { get = {}, call = {}, refused, fallback, override }) {
  const type = class {
    constructor() {
      refuse(null, `new ${name}`);
    }
  };
  Object.defineProperty(type, "name", { value: name });
  const prototype = /** @type {any} */ (type.prototype);
  if (parent) {
    Object.setPrototypeOf(type, parent);
    Object.setPrototypeOf(prototype, parent.prototype);
  }
  if (/^(Node|Element|Document)$/.test(name)) prototype[LABEL] = name.toLowerCase();
  if (fallback) prototype[FALLBACK] = fallback;
  if (override) prototype[OVERRIDE] = override;

  for (const key of [...words(refused), ...Object.keys(get)]) {
    const read = Object.hasOwn(get, key) ? get[key] : undefined;
    standardNames.add(key);
    Object.defineProperty(prototype, key, {
      configurable: true,
      /** @this {Wrapper} */
      get() {
        return read ? read(this[TREE], this[ID]) : this[TREE].refuse(memberLabel(this, key));
      },
      /** @this {Wrapper} */
      set(_) {
        this[TREE].refuse(`setting ${memberLabel(this, key)}`);
      },
    });
  }
  for (const [key, method] of Object.entries(call)) {
    /** @this {Wrapper} @param {unknown[]} args */
    function value(...args) {
      if (args.length < method.length - 2) throw new TypeError(`Failed to execute '${key}': too few arguments.`);
      return method(this[TREE], this[ID], ...args);
    }
    standardNames.add(key);
    Object.defineProperty(prototype, key, { value, configurable: true, writable: true });
  }
  return expose(type);
}

/**
 * The node whose `toJSON` was just read. `JSON.stringify` lists its keys next, which must not be taken for a search for
 * properties that the page's scripts added.
 */
let stringifying = /** @type {Wrapper | null} */ (null);

/**
 * Handles the read of a property that a node lacks, and notes it if one of the page's scripts could have set it.
 * @param {Wrapper} node
 * @param {string | symbol} key
 */
function readMissing(node, key) {
  if (key === "toJSON") stringifying = node;
  if (isImplicitKey(key) || key in node) return undefined;
  const tree = node[TREE];
  const found = node[FALLBACK]?.(tree, node[ID], key);
  if (found !== undefined) return found;
  if (HANDLER.test(key)) tree.refuse(memberLabel(node, key));
  const isCustom = tree.tag(node[ID]).includes("-");
  if (isCustom || !(standardNames.has(key) || isIndex(key))) tree.noteIfScripted(memberLabel(node, key));
  return undefined;
}

/** @type {ProxyHandler<any>} */
const nodeHandler = {
  get(node, key) {
    const value = node[key];
    return value === undefined ? readMissing(node, key) : value;
  },
  has: (node, key) => key in node || readMissing(node, key) !== undefined,
  set(node, key, value) {
    if (typeof key === "string" && HANDLER.test(key)) node[TREE].refuse(`setting ${memberLabel(node, key)}`);
    return Reflect.set(node, key, value);
  },
  getOwnPropertyDescriptor(node, key) {
    if (key !== "toJSON") readMissing(node, key);
    return Reflect.getOwnPropertyDescriptor(node, key);
  },
  // `Object.keys(element)` is how scripts find the state that React and Vue hang on a node.
  ownKeys(node) {
    if (stringifying !== node) node[TREE].noteIfScripted("listing the properties of a node");
    stringifying = null;
    return Object.getOwnPropertyNames(node);
  },
};

/** @type {ProxyHandler<any>} */
const overridingNodeHandler = {
  ...nodeHandler,
  get: (node, key) =>
    (isImplicitKey(key) ? undefined : node[OVERRIDE](node[TREE], node[ID], key)) ?? nodeHandler.get?.(node, key, node),
};

/**
 * Creates the object that scripts see for a node.
 * @param {Interface} type
 * @param {Tree} tree
 * @param {number} id
 * @returns {Wrapper}
 */
export function instantiate(type, tree, id) {
  const node = Object.create(type.prototype);
  node[TREE] = tree;
  node[ID] = id;
  return new Proxy(node, node[OVERRIDE] ? overridingNodeHandler : nodeHandler);
}

/**
 * Memoizes getters, so that each returns the same object for a node every time.
 * @param {Getters} getters
 * @returns {Getters}
 */
export function cached(getters) {
  /** @type {Getters} */
  const result = {};
  for (const [key, read] of Object.entries(getters))
    result[key] = (tree, id) => tree.memo(key, id, () => read(tree, id));
  return result;
}
