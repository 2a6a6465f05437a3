// Finds a value by its label: in a form, a table, a definition list or a line of text.
//
// A value that is absent must not become its neighbour, so the search ends at the next label or line break.
import { gridOf } from "./tables.js";
import { foldLabel, isBlockTag, lineOf } from "./text.js";
import { childElements, isDisplayed } from "./view.js";

/** @import { View } from "./view.js" */
/**
 * @typedef {object} Label
 * @property {string} text
 * @property {Node} node The largest node that says only this.
 * @property {string} rest What follows its colon in the same text.
 */

/**
 * Every short text in some elements that may be a label, in page order.
 * @type {(roots: Element[]) => Label[]}
 */
export function labelsIn(roots) {
  const MAX_LABEL_LENGTH = 48;
  /** @type {Label[]} */
  const labels = [];
  /** @type {(element: Element, isCovered: boolean) => void} */
  const visit = (element, isCovered) => {
    if (element.matches("head, nav, select, textarea, script, style, noscript, svg, template")) return;
    const raw = (element.textContent ?? "").replace(/\s+/g, " ").trim();
    const own = element.getAttribute("aria-label");
    if (own && element.matches("input, select, textarea")) labels.push({ text: own, node: element, rest: "" });
    const isWhole = raw.length > 0 && raw.length <= MAX_LABEL_LENGTH && !/[:：]\s*\S/.test(raw);
    for (const node of element.childNodes) {
      if (node.nodeType === 1 && /** @type {Element} */ (node).matches("select, textarea")) {
        const name = /** @type {Element} */ (node).getAttribute("aria-label");
        if (name) labels.push({ text: name, node, rest: "" });
      }
    }
    // An element that also holds an empty field or cell is more than its label.
    const isLabel =
      isWhole &&
      !isCovered &&
      !element.querySelector("input, select, textarea, td, dd, dt, th, label") &&
      childElements(element).every(
        (child) => child.textContent?.trim() || !child.matches("div, p, span[class*=val i]"),
      );
    if (isLabel) labels.push({ text: raw, node: element, rest: "" });
    const parts = [...element.childNodes].filter((node) => node.nodeType !== 8 && node.textContent?.trim());
    const covers = (isLabel || isCovered) && parts.length === 1;
    for (const node of element.childNodes) {
      if (node.nodeType === 1) visit(/** @type {Element} */ (node), covers);
      if (node.nodeType !== 3 || covers) continue;
      const [, text, rest] =
        /^([^:：]{1,48}(?:[:：]|$))(?!\/\/)(.*)$/.exec(
          (node.textContent ?? "")
            .replace(/\s+/g, " ")
            .replace(/^[\s|·•,]+/, "")
            .trim(),
        ) ?? [];
      if (text) labels.push({ text, node, rest: rest.trim() });
    }
  };
  for (const root of roots) visit(root, false);
  return labels;
}

/**
 * The form field that a label names, if it names one.
 * @type {(label: Node, view: View) => Element | undefined}
 */
export function labelledField(label, view) {
  const FIELDS = "input:not([type=hidden]), select, textarea";
  const element = /** @type {Element} */ (label.nodeType === 1 ? label : label.parentElement);
  if (element.matches(FIELDS)) return element;
  const owner = element.closest("label");
  const id = owner?.getAttribute("for");
  const field = id ? view.root.getElementById(id) : owner?.querySelector(FIELDS);
  return field?.matches(FIELDS) ? field : undefined;
}

/**
 * The cell that holds the value for a label's cell: the one beneath a column's header, or else the next in its row.
 * @type {(cell: Element, view: View) => Element[]}
 */
export function cellForLabel(cell, view) {
  const [row, table] = [cell.parentElement, cell.closest("table")];
  const isHeaderRow =
    row &&
    table &&
    row.children.length > 1 &&
    (row.parentElement?.localName === "thead" || [...row.children].every((it) => it.localName === "th"));
  if (isHeaderRow) {
    const { rows, lines } = gridOf(table);
    const y = rows.indexOf(row);
    return lines[y + 1]?.slice(lines[y].indexOf(cell)).slice(0, 1) ?? [];
  }
  let next = cell.nextElementSibling;
  if (next && /^[:：]$/.test(lineOf(next, view))) next = next.nextElementSibling;
  return next && !(next.localName === "th" && cell.localName === "th") ? [next] : [];
}

/**
 * Whether a node begins another label, and so ends the value of this one.
 * @type {(node: Node, label: Node, view: View) => boolean}
 */
export function beginsLabel(node, label, view) {
  const MAX_LABEL_LENGTH = 32;
  if (node.nodeType !== 1) return false;
  const element = /** @type {Element} */ (node);
  const text = lineOf(element, view);
  if (/^[^\d:：]+[:：]$/.test(text) && text.length < MAX_LABEL_LENGTH) return true;
  const own = /** @type {Element} */ (label);
  if (label.nodeType !== 1 || !text) return false;
  const isMarked = own.hasAttribute("class") || /^(b|strong|dt|label|h\d)$/.test(own.localName);
  const isAlike = (/** @type {Element | null} */ other) =>
    other?.localName === own.localName && other.getAttribute("class") === own.getAttribute("class");
  // Two cells of a grid may look alike, and still be a label and its value.
  const isPair = own.parentElement?.children.length === 2 && !/^(b|strong|dt|label|h\d)$/.test(own.localName);
  const first = element.firstElementChild;
  return (
    isMarked && !isPair && (isAlike(element) || (isAlike(first) && text.startsWith(first?.textContent?.trim() || "\0")))
  );
}

/**
 * The nodes that hold a label's value.
 * @type {(label: Label, view: View) => Node[]}
 */
export function valueNodesOf({ node: label, rest }, view) {
  const field = rest ? undefined : labelledField(label, view);
  if (field) return [field];
  const cell = /** @type {Element} */ (label);
  if (label.nodeType === 1 && /^t[dh]$/.test(cell.localName)) return cellForLabel(cell, view);
  /** @type {Node[]} */
  const nodes = [];
  let hasText = Boolean(rest);
  for (let node = label.nextSibling; node && !beginsLabel(node, label, view); node = node.nextSibling) {
    const element = node.nodeType === 1 ? /** @type {Element} */ (node) : undefined;
    if (node.nodeType === 8 || (element && view.isHidden(element))) continue;
    const text = element ? lineOf(element, view) : (node.textContent ?? "").trim();
    if (!element && /^[\s|·•,]*\p{L}[\p{L} ]{1,24}[:：](\s|$)/u.test(text) && !hasText && nodes.length) break;
    const isBlock = element && isBlockTag(element.localName);
    // A label may stand on a line of its own, above its value.
    if (element?.localName === "br" && !hasText && !nodes.some((it) => it.nodeType === 1)) {
      nodes.push(node);
      continue;
    }
    if (isBlock && hasText && !(element.localName === "dd" && nodes.length)) break;
    nodes.push(node);
    hasText ||= /[\p{L}\p{N}]/u.test(text);
    if (isBlock && element.localName !== "dd") break;
  }
  return nodes;
}

/**
 * The first label that says `wanted`. One that is an element wins over words in a text, and "Author" also finds "Authors".
 * @type {(labels: Label[], wanted: string, scope: Element, view: View) => Label | undefined}
 */
export function findLabel(labels, wanted, scope, view) {
  const hasColon = (/** @type {string} */ text) => /[:：]\W*$/.test(text);
  const [folded, singular] = [foldLabel(wanted), foldLabel(wanted).replace(/s$/, "")];
  const usable = labels.filter(({ text, node }) => {
    if (foldLabel(text).replace(/s$/, "") !== singular || !scope.contains(node)) return false;
    const element = /** @type {Element} */ (node.nodeType === 1 ? node : node.parentElement);
    const aside = element.closest("aside, footer");
    // Another record's fields often stand in a sidebar, and are read only if the plan points there.
    return (
      (!aside || aside.contains(scope)) && isDisplayed(element, view, scope) && (hasColon(text) || !hasColon(wanted))
    );
  });
  const rankOf = (/** @type {Label} */ { text, node }) =>
    2 * Number(node.nodeType === 1) + Number(foldLabel(text) === folded);
  return usable.sort((a, b) => rankOf(b) - rankOf(a))[0];
}
