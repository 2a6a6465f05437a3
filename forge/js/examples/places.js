// Finds the places in a page's snapshot that hold an example.
import { readNode } from "../dom/tree.js";

/** @import { ElementRule } from "../../../stdlib/plan.js" */
/** @import { Node, Tree } from "../types.js" */
/** @import { Example } from "./match.js" */
/** @typedef {{node: Node, rule: ElementRule, cost: number}} Place `rule` gives the example from `node`. */

const ATTRIBUTES = ["datetime", "title", "alt", "content", "aria-label"];
const LINKS = ["href", "src", "data-src"];
/** How much less to trust an element's own text, an attribute, and each step up from the smallest element. */
const COSTS = { own: 0.3, attribute: 1, outer: 0.2, struck: 0.5 };
/** How many elements are tried, from the smallest that holds the example outward. */
const MAX_STEPS = 4;
/** An element with this much more text than the example is not where the example is, but a passage that mentions it. */
const MAX_EXTRA_TEXT = 400;

/** Whether a link is the example, however its address was typed. @type {(example: Example, href: string | null, base: string) => boolean} */
const isLink = (example, href, base) =>
  href !== null &&
  /^(https?:|\.{0,2}\/)/i.test(example.text) &&
  (example.is(href) || URL.parse(example.text, base)?.href === href);

/**
 * @param {Tree} tree
 * @param {Node} root
 * @param {Example} example
 * @returns {Place[]} In the order of the page.
 */
export function placesOf({ nodes, base }, root, example) {
  /** @type {Place[]} */
  const places = [];
  for (const node of nodes.slice(root.index, root.end)) {
    for (const link of LINKS) {
      if (link in node.attrs && isLink(example, readNode(node, { link }, base), base))
        places.push({ node, rule: { link }, cost: 0 });
    }
    for (const attribute of ATTRIBUTES) {
      if (attribute in node.attrs && example.is(node.attrs[attribute]))
        places.push({ node, rule: { attribute }, cost: COSTS.attribute });
    }
  }
  /** Returns how many steps the node is above the smallest that holds the example. @type {(node: Node) => number} */
  const visit = (node) => {
    const below = node.children
      .filter((child) => !child.isHidden && (example.isIn(child.text) || (example.isMoney && /\d/.test(child.text))))
      .map(visit);
    if (!example.isIn(node.text)) return Infinity;
    const steps = Math.min(...below) + 1 === Infinity ? 0 : Math.min(...below) + 1;
    const struck = node.piece.isStruck && /\d/.test(node.text) ? { struck: true } : {};
    for (const own of node.children.some((child) => child.text) ? [{}, { own: true }] : [{}]) {
      const text = readNode(node, own) ?? "";
      if ((steps >= MAX_STEPS && !own.own) || text.length > 2 * example.text.length + MAX_EXTRA_TEXT) continue;
      const cost = (own.own ? COSTS.own : steps * COSTS.outer) + (struck.struck ? COSTS.struck : 0);
      for (const excerpt of example.excerptsOf(text, own))
        places.push({ node, rule: { ...own, ...struck, ...excerpt.rule }, cost: cost + excerpt.cost });
    }
    return steps;
  };
  visit(root);
  return places.sort((a, b) => a.node.index - b.node.index);
}
