// The page's snapshot as a tree, in which each node knows its text and how much that text matters.
import { snakeCase } from "../common.js";

/** @import { Node, Tree } from "../types.js" */

/** Text counts up to this length, so that one long paragraph does not outweigh a list. */
export const LONGEST_VALUE = 120;
/** The zone of menus, sidebars and footers. */
export const MARGIN = 0.05;
const OUTSIDE_MAIN = 0.3;
/** The zone of what is in the markup and is not displayed. */
export const HIDDEN = 0.01;

const MARGIN_ROLE = /^(navigation|banner|contentinfo|complementary|menu|menubar|dialog|listbox|tablist)$/;
const MARGIN_NAME =
  /(^|_)(nav|navbar|navigation|navbox|(mega|sub)?menu|sidebar|aside|footer|breadcrumbs?|pagination|pager|dropdown|toc|related|facets?|filters)(_|$)/;

/** @param {string} text */
const tidy = (text) => text.replace(/\s+/g, " ").trim();

/** @type {(outer: Node, inner: Node) => boolean} */
export const contains = (outer, inner) => inner.index >= outer.index && inner.index < outer.end;

/** A node's ancestors, the nearest first. @param {Node} node */
export function ancestorsOf(node) {
  const all = [];
  for (let it = node.parent; it; it = it.parent) all.push(it);
  return all;
}

/** As the `ownText` helper reads it. @param {Node} node */
export function ownTextOf({ content }) {
  const whole = content.map((it) => (typeof it === "string" ? it : " ")).join("");
  return tidy(whole).replace(/^([ ,:·•|–—]|- )+|[ ,:·•|–—-]+$/g, "");
}

/** @type {(node: Node, landmarks: Node[]) => boolean} */
function isMargin(node, landmarks) {
  if (/^(nav|aside|dialog)$/.test(node.tag) || MARGIN_ROLE.test(node.attrs.role ?? "")) return true;
  if (!node.parent || landmarks.some((it) => contains(node, it))) return false;
  if (/^(header|footer)$/.test(node.tag)) return !ancestorsOf(node).some((it) => /^(article|li|section)$/.test(it.tag));
  const names = [node.attrs.id ?? "", ...node.classes].filter((it) => it && !/[:[]|--/.test(it)).map(snakeCase);
  return names.some(
    (it) => MARGIN_NAME.test(it) && !/(^|_)(has|with|no|card|item)_|sidebar_(layout|left|right)/.test(it),
  );
}

/**
 * @param {ReturnType<typeof import("../page/snapshot.js").snapshot>} shots
 * @param {{base: string, lang: string}} page
 * @returns {Tree}
 */
export function treeOf(shots, { base, lang }) {
  /** @type {Node[]} */
  const nodes = [];
  for (const [place, tag, attrs, unseen = false, isHidden] of shots) {
    const parent = nodes[place] ?? null;
    if (!attrs) {
      parent.content.push(tag);
      continue;
    }
    const classes = attrs.class?.split(/\s+/).filter(Boolean) ?? [];
    const index = nodes.length;
    const zone = /^(script|style|noscript|svg|select)$/.test(tag) ? 0 : isHidden || unseen ? HIDDEN : 1;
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
      zone,
    };
    nodes.push(node);
    parent?.children.push(node);
    parent?.content.push(node);
  }
  // From the leaves up. Edges keep their spaces until the parent has taken its copy.
  for (const node of nodes.toReversed()) {
    node.end = node.children.at(-1)?.end ?? node.index + 1;
    const text = node.content.map((it) => (typeof it === "string" ? it : it.unseen ? "" : it.text)).join("");
    node.text = /^(br|div|li|p)$/.test(node.tag) ? ` ${text} ` : text;
    node.raw = node.content.map((it) => (typeof it === "string" ? it : it.raw)).join("");
    for (const it of node.parent ? node.children : [node, ...node.children])
      [it.text, it.raw] = [tidy(it.text), tidy(it.raw)];
  }
  const mains = nodes.filter((it) => (it.tag === "main" || it.attrs.role === "main") && it.text);
  const landmarks = mains.length ? mains : nodes.filter((it) => it.tag === "h1").slice(0, 3);
  for (const node of nodes) {
    const isOutside = mains.length > 0 && !mains.some((it) => contains(it, node) || contains(node, it));
    const own = isMargin(node, landmarks) ? MARGIN : isOutside ? OUTSIDE_MAIN : 1;
    node.zone = Math.min(node.zone, own, node.parent?.zone ?? 1);
  }
  return { nodes, base, lang };
}
