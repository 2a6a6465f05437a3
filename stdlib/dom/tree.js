// The JavaScript handle on a document that Rust has parsed.

import { core, ops } from "../ops.js";
import { lower, NONE, XHTML } from "./names.js";
import { refuse } from "./page.js";

/**
 * @typedef {object} Origin
 * @property {import("./page.js").Page | null} page Null for a document parsed on the host.
 * @property {string} contentType
 * @property {boolean} shown True for the page's own document, false for one from `DOMParser`.
 */

const SCRIPT_TYPE = /^\s*(|module|(text|application)\/(x-)?(java|ecma|j|live)script[\d.]*)\s*$/i;

/** The moves that `op_dom_step` can make from a node. */
const STEP = { parent: 0, firstChild: 1, lastChild: 2, nextSibling: 3, previousSibling: 4, templateContent: 5 };

/** A longer list of children is kept, since a script may ask for it once for each of them. */
const MANY_CHILDREN = 32;

let lastTreeNumber = 0;
/** The number of the tree that the DOM ops act on. */
let current = NONE;

/**
 * A document held in Rust, addressed by node number. It never changes, so anything read from it may be cached.
 * The arrays that it returns must therefore not be changed.
 */
export class Tree {
  #number = ++lastTreeNumber;
  #source;
  #create;
  /** @type {Map<number, object>} */
  #wrappers = new Map();
  /** @type {Map<number, [string, string, string]>} */
  #names = new Map();
  /** @type {Map<string, unknown>} */
  #memos = new Map();
  /** Whether any template content has been handed out; until then every known node is connected. */
  #hasFragments = false;

  /**
   * @param {string | Uint8Array} source Text, or its UTF-8.
   * @param {"page" | "html" | "xml"} kind
   * @param {Origin} origin
   * @param {(tree: Tree, id: number) => object} create Builds the object that scripts see for a node.
   */
  constructor(source, kind, origin, create) {
    this.#source = source;
    this.kind = kind;
    this.page = origin.page;
    this.contentType = origin.contentType;
    this.shown = origin.shown;
    this.#create = create;
  }

  get source() {
    if (typeof this.#source !== "string") this.#source = core.decode(this.#source);
    return this.#source;
  }

  /** Parses the source. Returns the XML parser's error message, or "" on success. */
  parse() {
    current = NONE;
    const bytes = typeof this.#source === "string" ? core.encode(this.#source) : this.#source;
    const problem = ops.op_dom_parse(this.#number, bytes, this.kind);
    if (!problem) current = this.#number;
    return problem;
  }

  /** The ops, with this tree made current. If the host has dropped it from its cache, it is parsed again. */
  get #ops() {
    if (current !== this.#number) {
      if (ops.op_dom_use(this.#number)) current = this.#number;
      else this.parse();
    }
    return ops;
  }

  /** @param {number} id */
  parent(id) {
    return this.#ops.op_dom_step(id, STEP.parent);
  }

  /** @param {number} id */
  first(id) {
    return this.#ops.op_dom_step(id, STEP.firstChild);
  }

  /** @param {number} id */
  last(id) {
    return this.#ops.op_dom_step(id, STEP.lastChild);
  }

  /** @param {number} id */
  next(id) {
    return this.#ops.op_dom_step(id, STEP.nextSibling);
  }

  /** @param {number} id */
  previous(id) {
    return this.#ops.op_dom_step(id, STEP.previousSibling);
  }

  /**
   * Returns the content fragment of a `<template>`.
   * @param {number} id
   */
  content(id) {
    this.#hasFragments = true;
    return this.#ops.op_dom_step(id, STEP.templateContent);
  }

  /** @param {number} id */
  childNodes(id) {
    return this.#ops.op_dom_children(id, false);
  }

  /** @param {number} id @param {string[]} tags If any are given, only HTML elements of those names. */
  children(id, ...tags) {
    const key = `${id} children ${tags}`;
    if (this.#memos.has(key)) return /** @type {number[]} */ (this.#memos.get(key));
    const all = this.#ops.op_dom_children(id, true);
    const found = tags.length ? all.filter((child) => tags.includes(this.tag(child))) : all;
    if (all.length > MANY_CHILDREN) this.#memos.set(key, found);
    return found;
  }

  /** The node and its ancestors, innermost first. @param {number} id */
  path(id) {
    const path = [];
    for (let at = id; at !== NONE; at = this.parent(at)) path.push(at);
    return path;
  }

  /** @param {number} id */
  isConnected(id) {
    return !this.#hasFragments || this.path(id).at(-1) === 0;
  }

  /** @param {number} id */
  type(id) {
    return this.#ops.op_dom_type(id);
  }

  /** Qualified name, local name and namespace. @param {number} id */
  name(id) {
    let name = this.#names.get(id);
    if (!name) {
      name = this.#ops.op_dom_name(id);
      this.#names.set(id, name);
    }
    return name;
  }

  /** The local name of an HTML element; "" for any other node, and for none. @param {number} id */
  tag(id) {
    if (id <= 0) return "";
    const name = this.name(id);
    return name[2] === XHTML ? name[1] : "";
  }

  /** Whether the element's names ignore case. @param {number} id */
  foldsCase(id) {
    return this.kind !== "xml" && this.name(id)[2] === XHTML;
  }

  /**
   * Returns the qualified name, local name, namespace and value of each attribute.
   * @param {number} id
   */
  attributes(id) {
    return this.#ops.op_dom_attributes(id);
  }

  /** @param {number} id @param {string} name */
  attribute(id, name) {
    return this.#ops.op_dom_attribute(id, name);
  }

  /**
   * Returns an attribute's value in lower case, or "" if it is absent.
   * @param {number} id
   * @param {string} name
   */
  keyword(id, name) {
    return lower(this.attribute(id, name) ?? "");
  }

  /** @param {number} id @param {string} name */
  has(id, name) {
    return this.attribute(id, name) !== null;
  }

  /** @param {number} id */
  text(id) {
    return this.#ops.op_dom_text(id);
  }

  /** @param {number} id @param {boolean} outer */
  markup(id, outer) {
    if (this.kind === "xml" && this.memo("cdata", 0, () => this.source.includes("<![CDATA["))) {
      this.note("the markup of a document with CDATA sections");
    }
    return this.#ops.op_dom_markup(id, outer);
  }

  /**
   * Returns the first match or all matches under a node, or null if the selector cannot be parsed.
   * @param {number} id
   * @param {string} selector
   * @param {boolean} all
   */
  select(id, selector, all) {
    const select = () => this.#ops.op_dom_select(id, selector, all);
    // A script may repeat a search of the whole document for each row.
    return id === 0 ? this.memo(`select ${all} ${selector}`, id, select) : select();
  }

  /**
   * Returns 1 for a match, 0 for none, or -1 if the selector cannot be parsed.
   * @param {number} id
   * @param {string} selector
   */
  matches(id, selector) {
    return this.#ops.op_dom_matches(id, selector);
  }

  /** Returns all matches of a valid selector. @param {number} id @param {string} selector */
  all(id, selector) {
    return this.select(id, selector, true) ?? [];
  }

  /** Returns the first match of a valid selector, or `NONE`. @param {number} id @param {string} selector */
  one(id, selector) {
    return this.select(id, selector, false)?.[0] ?? NONE;
  }

  /**
   * Returns the object that scripts see for a node, which is the same one every time, or null for no node.
   * @param {number | undefined} id
   */
  wrap(id) {
    if (id === undefined || id === NONE) return null;
    let wrapper = this.#wrappers.get(id);
    if (!wrapper) {
      wrapper = this.#create(this, id);
      this.#wrappers.set(id, wrapper);
    }
    return wrapper;
  }

  /** @template T @param {string} name @param {number} id @param {() => T} compute @returns {T} */
  memo(name, id, compute) {
    const key = `${id} ${name}`;
    if (!this.#memos.has(key)) this.#memos.set(key, compute());
    return /** @type {T} */ (this.#memos.get(key));
  }

  /** @param {string} what @returns {never} */
  refuse(what) {
    return refuse(this.page, what);
  }

  /**
   * Tells the host that Chrome might answer `what` differently. The caller still returns the static answer.
   * @param {string} what
   */
  note(what) {
    this.page?.note(what);
  }

  /**
   * Like `note`, for an answer that can differ from Chrome's only if the page has scripts.
   * @param {string} what
   */
  noteIfScripted(what) {
    if (this.shown && this.scripts().length) this.note(what);
  }

  /** The elements whose code runs as the page loads. */
  scripts() {
    const runs = (/** @type {number} */ id) => SCRIPT_TYPE.test(this.attribute(id, "type") ?? "");
    const handlers = "[onload], [onerror], [onpageshow], [autofocus][onfocus], [open][ontoggle]";
    return this.memo("code", 0, () => [...this.all(0, "script").filter(runs), ...this.all(0, handlers)]);
  }

  /** The elements whose `innerText` has been read. @returns {Set<number>} */
  innerTextReads() {
    return this.memo("innerTextReads", 0, () => new Set());
  }
}
