// Builds a tree from the page's snapshot. Each node has its text and its prominence, which is how much that text
// counts.
import { joinPieces } from "../../../stdlib/page/plans/text.js";
import { collapse, convert } from "../../../stdlib/plans/values.js";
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

/** @type {(outer: Node, inner: Node) => boolean} */
export const contains = (outer, inner) => inner.index >= outer.index && inner.index < outer.end;

/** A node's ancestors, the nearest first. @param {Node} node */
export function ancestorsOf(node) {
  const all = [];
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) all.push(ancestor);
  return all;
}

/**
 * The text that a rule takes from a node, before any conversion, as `readElement` in the stdlib does in the page.
 * @type {(node: Node, rule: import("../../../stdlib/plan.js").ElementRule, base?: string) => string | null}
 */
export function readNode({ attrs, content, piece }, { attribute, link, own }, base) {
  if (attribute) return attrs[attribute] ?? null;
  if (link) return (attrs[link]?.trim() && URL.parse(attrs[link].trim(), base)?.href) || null;
  if (!own) return piece.text;
  return content
    .map((child) =>
      typeof child === "string" ? child : child.isHidden ? "" : child.piece.text.includes("\n") ? "\n" : " ",
    )
    .join("");
}

/**
 * A node's text without its children's.
 * @type {(node: Node) => string}
 */
export const ownTextOf = (node) => convert(readNode(node, { own: true }), /** @type {{}} */ ({ own: true })) ?? "";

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
 * @param {import("../page/snapshot.js").Entry[]} entries
 * @param {{base: string, lang: string}} page
 * @returns {Tree}
 */
export function treeOf(entries, { base, lang }) {
  /** @type {Node[]} */
  const nodes = [];
  for (const [parentIndex, traits, attrs = {}] of entries) {
    const parent = nodes[parentIndex] ?? null;
    if (typeof traits === "string") {
      parent.content.push(traits);
      continue;
    }
    const { tag = "", isHidden = false, isDeep = false } = traits;
    const node = {
      tag,
      attrs,
      classes: attrs.class?.split(/\s+/).filter(Boolean) ?? [],
      parent,
      children: [],
      content: [],
      index: nodes.length,
      end: 0,
      piece: { ...traits, text: "" },
      text: "",
      isHidden,
      isDeep,
      prominence: /^(script|style|noscript|svg|select)$/.test(tag) ? 0 : isHidden ? HIDDEN : 1,
    };
    nodes.push(node);
    parent?.children.push(node);
    parent?.content.push(node);
  }
  for (const node of nodes.toReversed()) {
    node.end = node.children.at(-1)?.end ?? node.index + 1;
    const pieces = node.content.flatMap((child) =>
      typeof child === "string" ? { text: child } : child.isHidden ? [] : child.piece,
    );
    node.piece = joinPieces(node.piece, pieces);
    node.text = collapse(node.piece.text);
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
