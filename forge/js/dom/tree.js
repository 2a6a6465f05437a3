// Builds a tree from the page's snapshot. Each node has its text and its prominence, which is how much that text
// counts.
import { snakeCase } from "../common.js";

/** @import { Node, Tree } from "../types.js" */

/** Text counts up to this length, so that one long paragraph does not outweigh a list. */
export const MAX_COUNTED_LENGTH = 120;
/** The prominence of menus, sidebars and footers. */
export const PERIPHERAL = 0.05;
const OUTSIDE_MAIN = 0.3;
/** The prominence of what is in the markup and is not displayed. */
export const HIDDEN = 0.01;

const PERIPHERAL_ROLE = /^(navigation|banner|contentinfo|complementary|menu|menubar|dialog|listbox|tablist)$/;
const PERIPHERAL_NAME =
  /(^|_)(nav|navbar|navigation|navbox|(mega|sub)?menu|sidebar|aside|footer|breadcrumbs?|pagination|pager|dropdown|toc|related|facets?|filters)(_|$)/;

/** @param {string} text */
const collapseSpaces = (text) => text.replace(/\s+/g, " ").trim();

/** @type {(outer: Node, inner: Node) => boolean} */
export const contains = (outer, inner) => inner.index >= outer.index && inner.index < outer.end;

/** A node's ancestors, the nearest first. @param {Node} node */
export function ancestorsOf(node) {
  const all = [];
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) all.push(ancestor);
  return all;
}

/**
 * A node's text without its children's, as the `ownText` helper reads it.
 * @param {Node} node
 */
export function ownTextOf({ content }) {
  const whole = content.map((child) => (typeof child === "string" ? child : " ")).join("");
  return collapseSpaces(whole).replace(/^([ ,:·•|–—]|- )+|[ ,:·•|–—-]+$/g, "");
}

/**
 * Whether a node is navigation, a sidebar, a footer or the like. `landmarks` are nodes known to be main content.
 * @type {(node: Node, landmarks: Node[]) => boolean}
 */
function isPeripheral(node, landmarks) {
  if (/^(nav|aside|dialog)$/.test(node.tag) || PERIPHERAL_ROLE.test(node.attrs.role ?? "")) return true;
  if (!node.parent || landmarks.some((landmark) => contains(node, landmark))) return false;
  if (/^(header|footer)$/.test(node.tag))
    return !ancestorsOf(node).some((ancestor) => /^(article|li|section)$/.test(ancestor.tag));
  const names = [node.attrs.id ?? "", ...node.classes].filter((name) => name && !/[:[]|--/.test(name)).map(snakeCase);
  return names.some(
    (name) => PERIPHERAL_NAME.test(name) && !/(^|_)(has|with|no|card|item)_|sidebar_(layout|left|right)/.test(name),
  );
}

/**
 * @param {ReturnType<typeof import("../page/snapshot.js").snapshot>} records
 * @param {{base: string, lang: string}} page
 * @returns {Tree}
 */
export function treeOf(records, { base, lang }) {
  /** @type {Node[]} */
  const nodes = [];
  for (const [parentIndex, tag, attrs, unseen = false, isHidden] of records) {
    const parent = nodes[parentIndex] ?? null;
    if (!attrs) {
      parent.content.push(tag);
      continue;
    }
    const classes = attrs.class?.split(/\s+/).filter(Boolean) ?? [];
    const index = nodes.length;
    const prominence = /^(script|style|noscript|svg|select)$/.test(tag) ? 0 : isHidden || unseen ? HIDDEN : 1;
    const node = {
      tag,
      attrs,
      classes,
      parent,
      children: [],
      content: [],
      index,
      end: 0,
      text: "",
      raw: "",
      unseen,
      prominence,
    };
    nodes.push(node);
    parent?.children.push(node);
    parent?.content.push(node);
  }
  // Compute texts from the leaves up. A node's text is trimmed only after its parent has copied it, spaces included.
  for (const node of nodes.toReversed()) {
    node.end = node.children.at(-1)?.end ?? node.index + 1;
    const text = node.content
      .map((child) => (typeof child === "string" ? child : child.unseen ? "" : child.text))
      .join("");
    node.text = /^(br|div|li|p)$/.test(node.tag) ? ` ${text} ` : text;
    node.raw = node.content.map((child) => (typeof child === "string" ? child : child.raw)).join("");
    for (const element of node.parent ? node.children : [node, ...node.children])
      [element.text, element.raw] = [collapseSpaces(element.text), collapseSpaces(element.raw)];
  }
  const mains = nodes.filter((node) => (node.tag === "main" || node.attrs.role === "main") && node.text);
  const landmarks = mains.length ? mains : nodes.filter((node) => node.tag === "h1").slice(0, 3);
  for (const node of nodes) {
    const isOutside = mains.length > 0 && !mains.some((main) => contains(main, node) || contains(node, main));
    const own = isPeripheral(node, landmarks) ? PERIPHERAL : isOutside ? OUTSIDE_MAIN : 1;
    node.prominence = Math.min(node.prominence, own, node.parent?.prominence ?? 1);
  }
  return { nodes, base, lang };
}
