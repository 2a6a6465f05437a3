// The HTML standard's rendered text collection steps, with white space collapsed line by line as CSS does.

import { boxOf, restyled } from "./boxes.js";
import { optionText } from "./forms.js";
import { ELEMENT, MATHML, NONE, SVG, TEXT, words } from "./names.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./boxes.js").Box} Box */

/** Elements whose children are fallback or state, and are never drawn. */
const OPAQUE = new Set(words("audio canvas embed iframe img input meter progress textarea video"));

/** Marks a place in the text where Chrome might render something else. */
export const DOUBT = Symbol("doubt");

/** The text of one block and all that is in it. */
export class Flow {
  /**
   * Text, or the number of line breaks required at that point.
   * @type {(string | number | typeof DOUBT)[]}
   */
  items = [];
  /** The items of each element's content. @type {Map<number, [number, number]>} */
  ranges = new Map();
  /** The index of the collapsible space that the line ends in so far, if any. */
  #space = NONE;
  #atLineStart = true;
  #tree;
  #restyled;

  /** @param {Tree} tree @param {number} id @param {Box} box */
  constructor(tree, id, box) {
    this.#tree = tree;
    this.#restyled = restyled(tree);
    this.#content(id, box);
    this.#endLine();
  }

  #endLine() {
    if (this.#space !== NONE) this.items[this.#space] = "";
    this.#space = NONE;
    this.#atLineStart = true;
  }

  /** @param {string} text @param {Box} box */
  #write(text, box) {
    if (box.visible) this.items.push(text);
    this.#space = NONE;
    this.#atLineStart = false;
  }

  /** @param {Box} box */
  #collapsibleSpace(box) {
    if (this.#atLineStart || this.#space !== NONE) return;
    this.#space = this.items.push(box.visible ? " " : "") - 1;
  }

  /** @param {Box} box */
  #lineBreak(box) {
    this.#endLine();
    if (box.visible) this.items.push("\n");
  }

  /** @param {string} source @param {Box} box */
  #text(source, box) {
    let text = source;
    if (box.transform === "uppercase") text = text.toUpperCase();
    else if (box.transform === "lowercase") text = text.toLowerCase();
    else if (box.transform !== "none") this.items.push(DOUBT);

    if (/^(pre|pre-wrap|break-spaces)$/.test(box.whiteSpace)) {
      if (/^(inline-)?(flex|grid|table(-row.*)?)$/.test(box.display) && !text.trim()) return;
      this.#write(text, box);
      this.#atLineStart = text.endsWith("\n");
      return;
    }
    for (const [index, line] of (box.whiteSpace === "pre-line" ? text.split("\n") : [text]).entries()) {
      if (index > 0) this.#lineBreak(box);
      const collapsed = line.replace(/[ \t\n\r]+/g, " ");
      const core = collapsed.replace(/^ | $/g, "");
      if (collapsed.startsWith(" ")) this.#collapsibleSpace(box);
      if (core) this.#write(core, box);
      if (collapsed.endsWith(" ")) this.#collapsibleSpace(box);
    }
  }

  /** @param {number} id @param {Box} box */
  #content(id, box) {
    const tree = this.#tree;
    const start = this.items.length;
    const [, local, namespace] = tree.name(id);
    if (namespace === MATHML || (tree.tag(id) === "object" && tree.text(id).trim())) this.items.push(DOUBT);
    const drawsText = namespace !== SVG || /^(text|tspan|textPath|a|foreignObject)$/.test(local);
    if (tree.tag(id) === "option") this.#write(optionText(tree, id), box);
    else {
      for (const child of drawnChildren(tree, id)) {
        const type = tree.type(child);
        if (type === ELEMENT) this.#element(child, boxOf(tree, child, box));
        else if (type === TEXT && drawsText) this.#text(tree.text(child), box);
      }
    }
    this.ranges.set(id, [start, this.items.length]);
  }

  /** @param {number} id @param {Box} box */
  #element(id, box) {
    const tree = this.#tree;
    const { display } = box;
    const tag = tree.tag(id);
    if (tag === "template" && tree.has(id, "shadowrootmode")) this.items.push(DOUBT);
    if (display === "none" || display === "table-column") return;
    if (this.#restyled.has(id) && (tag === "br" || tree.text(id).trim())) this.items.push(DOUBT);
    if (tag === "br") {
      this.#lineBreak(box);
    } else if (isInline(box)) {
      // Quotation marks are drawn, so they keep the spaces beside them, but they are not text.
      if (tag === "q") this.#write("", box);
      this.#content(id, box);
      if (tag === "q") this.#write("", box);
    } else {
      this.#block(id, box);
    }
  }

  /**
   * Lays out a box that has lines of its own.
   * @param {number} id
   * @param {Box} box
   */
  #block(id, box) {
    const tree = this.#tree;
    const { display } = box;
    const sitsInLine = display.includes("inline-");
    const isTablePart = /^table-(?!caption)/.test(display);
    const breaks = !box.visible ? 0 : tree.tag(id) === "p" ? 2 : Number(!sitsInLine && !isTablePart);
    const around = { space: this.#space, atLineStart: this.#atLineStart };

    if (sitsInLine || box.floats) this.#space = NONE;
    this.#endLine();
    this.items.push(breaks);
    this.#content(id, box);
    this.#endLine();
    if (box.visible && display === "table-cell" && hasLater(tree, id, display)) this.items.push("\t");
    if (box.visible && display === "table-row" && hasLaterRow(tree, id)) this.items.push("\n");
    this.items.push(breaks);

    if (box.floats) {
      this.#space = around.space;
      this.#atLineStart = around.atLineStart;
    } else if (sitsInLine) this.#atLineStart = false;
  }
}

/** @param {Box} box */
export const isInline = (box) => box.display === "inline" || box.display === "contents";

/** @param {Tree} tree @param {number} id */
export function drawnChildren(tree, id) {
  const tag = tree.tag(id);
  if (OPAQUE.has(tag) || tree.keyword(id, "hidden") === "until-found") return [];
  if (tag === "select" || tag === "optgroup") return tree.children(id, "option", "optgroup");
  if (tag === "details" && !tree.has(id, "open")) return tree.children(id, "summary").slice(0, 1);
  return tree.childNodes(id);
}

/**
 * Whether a later sibling is displayed in that way.
 * @param {Tree} tree
 * @param {number} id
 * @param {string} display
 */
function hasLater(tree, id, display) {
  for (let at = tree.next(id); at !== NONE; at = tree.next(at)) {
    if (tree.type(at) === ELEMENT && boxOf(tree, at).display === display) return true;
  }
  return false;
}

/** @param {Tree} tree @param {number} row */
function hasLaterRow(tree, row) {
  if (hasLater(tree, row, "table-row")) return true;
  const section = tree.parent(row);
  if (boxOf(tree, section).display !== "table-row-group") return false;
  const sections = tree.children(tree.parent(section));
  return sections
    .slice(sections.indexOf(section) + 1)
    .filter((sibling) => boxOf(tree, sibling).display === "table-row-group")
    .some((sibling) => tree.children(sibling).some((child) => boxOf(tree, child).display === "table-row"));
}
