// Selectors for one element in a whole page, each with how far it can be trusted on another page of the same kind.
import {
  both,
  byAttribute,
  byId,
  byPosition,
  byTag,
  childOf,
  inside,
  pickNode,
  positionOf,
  semanticSelectors,
} from "../dom/selectors.js";
import { ancestorsOf } from "../dom/tree.js";

/** @import { ElementRule } from "../../../stdlib/plan.js" */
/** @import { Selector } from "../dom/selectors.js" */
/** @import { Node, Tree } from "../types.js" */

/**
 * The trust in a selector that names the element, one that names an ancestor, and one that counts siblings. It falls if
 * other elements match too, since one of those would be read where this one is absent.
 */
const TRUST = { structured: 8, named: 6.5, under: 5.5, position: 2.5, notUnique: -2, perStep: -0.15 };
const MAX_ANCESTORS = 6;
const MAX_SELECTORS = 10;

/** @type {(node: Node) => Selector[]} */
const ownSelectors = (node) => [
  ...byId(node),
  ...semanticSelectors(node),
  ...(/^(input|select|textarea)$/.test(node.tag) ? byAttribute("name", "", node.attrs.name ?? "") : []),
  ...(/^(h[12]|main|article|address|time)$/.test(node.tag) ? [byTag(node)] : []),
];

/** A position that holds only while the element has as many siblings. @type {(node: Node) => Selector} */
function byExactPosition(node) {
  const count = (/** @type {Node} */ it) => it.parent?.children.filter((child) => child.tag === it.tag).length ?? 1;
  const fromEnd = count(node) - positionOf(node).nth + 1;
  if (count(node) === 1) return byTag(node);
  return both(byPosition(node), {
    css: `:nth-last-of-type(${fromEnd})`,
    test: (candidate) => count(candidate) === count(node),
  });
}

/**
 * The selectors that name one of a node's ancestors, and no earlier element, the nearest first.
 * @type {(tree: Tree, node: Node) => {ancestor: Node, selector: Selector}[]}
 */
export const anchorsOf = (tree, node) =>
  ancestorsOf(node)
    .slice(0, MAX_ANCESTORS)
    .flatMap((ancestor) =>
      ownSelectors(ancestor)
        .filter(({ test }) => tree.nodes.find((it) => test(it)) === ancestor)
        .slice(0, 1)
        .map((selector) => ({ ancestor, selector })),
    );

/**
 * @param {Tree} tree
 * @param {Node} node
 * @param {ElementRule} rule How it is read.
 * @returns {{at: string, trust: number}[]}
 */
export function pageSelectors(tree, node, rule) {
  const [own, above] = [ownSelectors(node), ancestorsOf(node)];
  const all = own.map((selector) => ({
    selector,
    trust: selector.css.startsWith("[itemprop") ? TRUST.structured : TRUST.named,
  }));
  const anchors = [...anchorsOf(tree, node), { ancestor: tree.nodes[0], selector: byTag(tree.nodes[0]) }];
  for (const { ancestor, selector: anchor } of node.parent ? anchors : []) {
    const between = above.slice(0, above.indexOf(ancestor)).reverse();
    const distance = TRUST.perStep * between.length;
    const pathBy = (/** @type {(node: Node) => Selector} */ step) =>
      [...between, node].map(step).reduce(childOf, anchor);
    all.push(
      ...own.map((selector) => ({ selector: inside(anchor, selector), trust: TRUST.named - 0.1 + distance })),
      { selector: pathBy(byTag), trust: TRUST.under + distance },
      { selector: pathBy(byExactPosition), trust: TRUST.position + 0.2 + distance },
      { selector: pathBy(byPosition), trust: TRUST.position + distance },
    );
  }
  const right = all.filter(({ selector }) => pickNode(tree, tree.nodes[0], selector, rule) === node);
  const trusted = right.map(({ selector, trust }) => {
    const isUnique = !tree.nodes.some((other) => other !== node && selector.test(other));
    return { at: selector.css, trust: trust + (isUnique ? 0 : TRUST.notUnique) };
  });
  return [
    ...Map.groupBy(
      trusted.sort((a, b) => b.trust - a.trust),
      ({ at }) => at,
    ).values(),
  ]
    .map(([first]) => first)
    .slice(0, MAX_SELECTORS);
}
