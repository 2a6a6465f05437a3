// Finds the most stable selector that picks out given nodes and no others. Candidates are tried from the ones that
// name a thing, through those that say where it is, to those that only say how it looks.

import { wordsBeside } from "../../../stdlib/plans/values.js";
import { nonNull } from "../common.js";
import { isGenerated, isMeaningful, isPlain, stemOf, TEST_ATTRIBUTES } from "./classes.js";
import { ancestorsOf, contains, HIDDEN } from "./tree.js";

/** @import { Node, Tree } from "../types.js" */
/** @typedef {{css: string, test: (node: Node, scope?: Node) => boolean, pattern?: RegExp}} Selector */

const SEMANTIC_TAG =
  /^(h[1-6]|a|p|img|time|article|main|table|address|cite|code|blockquote|figcaption|del|ins|s|dt|dd|ol)$/;
/** @type {Selector} */
const SCOPE = { css: ":scope", test: (node, scope) => node === scope };
const MAX_FIELD_SELECTOR_LENGTH = 140;
const MAX_ITEM_SELECTOR_LENGTH = 300;
const MAX_CLASSES = 4;
const MAX_UNION_PARTS = 3;
/** How many ancestors are tried as the start of a field's selector, and of an item's. */
const MAX_FIELD_ANCESTORS = 4;
const MAX_ITEM_ANCESTORS = 8;
/** How many nodes of a subtree are looked at for `:has()` selectors, and how many selectors are kept. */
const HAS_LIMITS = { nodes: 30, selectors: 10 };
/** The longest text, and the longest word in it, that a pattern is made from. */
const MAX_PATTERN_TEXT_LENGTH = 60;
const MAX_PATTERN_WORD_LENGTH = 20;

/** @type {(node: Node) => Selector} */
export const byTag = ({ tag }) =>
  isPlain(tag) ? { css: tag, test: (node) => node.tag === tag } : { css: "*", test: () => true };

/** @type {(name: string) => Selector} */
const byClass = (name) => ({ css: `.${name}`, test: (node) => node.classes.includes(name) });

/** @type {(name: string, operator: "" | "^" | "$" | "*", value: string) => Selector[]} */
export function byAttribute(name, operator, value) {
  const method = /** @type {const} */ ({ "^": "startsWith", $: "endsWith", "*": "includes" });
  const test = (/** @type {Node} */ { attrs }) =>
    operator ? attrs[name]?.[method[operator]](value) : attrs[name] === value;
  return /^[\w/?=.: -]{2,40}$/.test(value)
    ? [{ css: `[${name}${operator}="${value}"]`, test: (node) => Boolean(test(node)) }]
    : [];
}

/** @type {(node: Node) => Selector[]} */
export const byId = ({ attrs: { id = "" } }) =>
  isPlain(id) && !isGenerated(id) && !/\d\d|[-_]\d/.test(id)
    ? [{ css: `#${id}`, test: (node) => node.attrs.id === id }]
    : [];

/** @type {(a: Selector, b: Selector) => Selector} */
export const both = (a, b) => ({
  css: a.css + b.css,
  test: (node, scope) => a.test(node, scope) && b.test(node, scope),
});

/** @type {(outer: Selector, inner: Selector) => Selector} */
export const inside = (outer, inner) => ({
  css: `${outer.css} ${inner.css}`,
  test: (node, scope) => inner.test(node, scope) && ancestorsOf(node).some((above) => outer.test(above, scope)),
});

/** @type {(outer: Selector, inner: Selector) => Selector} */
export const childOf = (outer, inner) => ({
  css: `${outer.css} > ${inner.css}`,
  test: (node, scope) => inner.test(node, scope) && node.parent !== null && outer.test(node.parent, scope),
});

/** @type {WeakMap<Node, {nth: number, isLast: boolean, previous?: Node}>} */
const positions = new WeakMap();

/** A node's place among its siblings of the same tag. @param {Node} node */
export function positionOf(node) {
  if (!positions.has(node)) {
    const siblings = node.parent?.children ?? [node];
    for (const same of Map.groupBy(siblings.entries(), ([, sibling]) => sibling.tag).values()) {
      for (const [at, [index, sibling]] of same.entries()) {
        positions.set(sibling, { nth: at + 1, isLast: at === same.length - 1, previous: siblings[index - 1] });
      }
    }
  }
  return positions.get(node) ?? { nth: 1, isLast: true };
}

/** @type {(node: Node) => Selector} */
export function byPosition(node) {
  const { nth, isLast } = positionOf(node);
  return nth === 1 && isLast ? byTag(node) : byNth(node);
}

/** @type {(node: Node) => Selector} */
function byNth(node) {
  const { nth } = positionOf(node);
  return both(byTag(node), { css: `:nth-of-type(${nth})`, test: (candidate) => positionOf(candidate).nth === nth });
}

/**
 * The selectors that say what a node is: by test id, `rel`, semantic class or CSS module stem.
 * @type {(node: Node) => Selector[]}
 */
export function semanticSelectors(node) {
  const marked = [...TEST_ATTRIBUTES, "rel"].flatMap((name) => {
    const value = node.attrs[name] ?? "";
    return /\d|^no|external|ugc/.test(value) ? [] : byAttribute(name, "", value);
  });
  const stems = nonNull(node.classes.map(stemOf)).flatMap((stem) => byAttribute("class", "*", stem));
  return [...marked, ...node.classes.filter(isMeaningful).slice(0, MAX_CLASSES).map(byClass), ...stems];
}

/**
 * Selectors for the parts of a link's `href` that may be the same in every item.
 * @type {(node: Node) => Selector[]}
 */
export function hrefSelectors(node) {
  const href = node.tag === "a" ? (node.attrs.href ?? "") : "";
  const [end, start] = [/\/[a-z_-]+\/?$/i.exec(href)?.[0], /^\/?[a-z_.-]+[/?]|^(mailto|tel):/i.exec(href)?.[0]];
  const middle = /^https?:\/\/[^/]+(\/[a-z_-]+[/?])/i.exec(href)?.[1];
  const parts = [
    byAttribute("href", "$", end ?? ""),
    byAttribute("href", "^", start ?? ""),
    byAttribute("href", "*", middle ?? ""),
  ];
  return parts.flat().map((part) => both(byTag(node), part));
}

/**
 * A pattern for a node's caption, or for the currency or word beside its number. Only letters and a currency symbol are
 * copied into it, so nothing needs escaping.
 * @param {Node} node
 */
export function patternOf({ text }) {
  if (text.length > MAX_PATTERN_TEXT_LENGTH) return undefined;
  const heading = /^(\p{L}[\p{L} ]{1,19}) ?[:：]/u.exec(text)?.[1];
  if (heading) return new RegExp(`^${heading}`);
  if (!/\d/.test(text)) return undefined;
  const sign = /\p{Sc}/u.exec(text)?.[0];
  if (sign) return new RegExp(`[${sign}]`);
  const label = /\p{L}+$/u.exec(wordsBeside(text))?.[0];
  return label && label.length <= MAX_PATTERN_WORD_LENGTH
    ? new RegExp(`\\d.*${label.replace(/(?<=...)(s|(?<![aeou])y|ies)$/, "")}`)
    : undefined;
}

/**
 * Selectors for a node's utility and state classes.
 * @param {Node} node
 */
const styleSelectors = (node) =>
  node.classes.filter((name) => isPlain(name) && !isGenerated(name) && !isMeaningful(name)).map(byClass);

/** Selectors for the classes that a build has made. They last until the next build, which is better than none. @param {Node} node */
const generatedSelectors = (node) =>
  node.classes
    .filter((name) => isPlain(name) && isGenerated(name))
    .slice(0, MAX_CLASSES)
    .map(byClass);

/**
 * `:has()` selectors that identify a node by what it contains.
 * @type {(node: Node, tree: Tree) => Selector[]}
 */
function descendantSelectors(node, { nodes }) {
  const inner = nodes.slice(node.index + 1, Math.min(node.end, node.index + HAS_LIMITS.nodes));
  const selectors = [
    ...inner.filter((descendant) => SEMANTIC_TAG.test(descendant.tag) || descendant.tag === "td").map(byTag),
    ...inner.flatMap(semanticSelectors),
  ];
  return [...new Map(selectors.map((selector) => [selector.css, selector])).values()]
    .slice(0, HAS_LIMITS.selectors)
    .map(({ css, test }) => ({
      css: `:has(${css})`,
      test: (candidate) => nodes.slice(candidate.index + 1, candidate.end).some((below) => test(below)),
    }));
}

/**
 * Yields selectors for a node within its item, the most stable first.
 * @param {Node} node
 * @param {Node} root The item that holds it.
 * @param {Tree} tree
 * @returns {Generator<Selector>}
 */
export function* fieldCandidates(node, root, tree) {
  const above = ancestorsOf(node).filter((ancestor) => ancestor !== root && contains(root, ancestor));
  const [tag, semantic] = [byTag(node), semanticSelectors(node)];
  const heading = [node, ...above].find((element) => /^h\d$/.test(element.tag));
  const outers = above
    .slice(0, MAX_FIELD_ANCESTORS)
    .flatMap((ancestor) => [
      ...semanticSelectors(ancestor),
      ...(SEMANTIC_TAG.test(ancestor.tag) ? [byTag(ancestor)] : []),
    ]);
  if (heading && heading !== node) yield inside(byTag(heading), tag);
  yield* semantic;
  if (node.tag === "a" ? matchesIn(tree, root, tag).length === 1 : SEMANTIC_TAG.test(node.tag)) yield tag;
  for (const outer of outers) for (const own of [...semantic, tag]) yield* [childOf(outer, own), inside(outer, own)];
  const links = hrefSelectors(node);
  yield* links;
  for (const outer of outers) for (const own of links) yield childOf(outer, own);
  const pattern = patternOf(node);
  if (pattern && tag.css !== "span" && tag.css !== "div") yield tag;
  if (pattern) yield { ...tag, pattern };
  yield tag;
  for (const selector of descendantSelectors(node, tree)) yield both(tag, selector);
  const { previous } = positionOf(node);
  for (const { css, test } of previous
    ? [...semanticSelectors(previous), ...(SEMANTIC_TAG.test(previous.tag) ? [byTag(previous)] : [])]
    : []) {
    yield {
      css: `${css} + ${tag.css}`,
      test: (candidate) =>
        tag.test(candidate) && nonNull([positionOf(candidate).previous]).some((before) => test(before)),
    };
  }
  const last = both(tag, { css: ":last-of-type", test: (candidate) => positionOf(candidate).isLast });
  for (const outer of outers) yield* [childOf(outer, byNth(node)), childOf(outer, last)];
  const paths = [byTag, byPosition, byNth].map((step) => above.toReversed().map(step).reduce(childOf, SCOPE));
  for (const path of paths) yield* [tag, byNth(node), last].map((own) => childOf(path, own));
  if (heading === node) yield { css: "h1, h2, h3, h4", test: (candidate) => /^h[1-4]$/.test(candidate.tag) };
  else if (heading)
    yield {
      css: `:is(h1, h2, h3, h4) ${tag.css}`,
      test: (it) => tag.test(it) && ancestorsOf(it).some((above) => /^h[1-4]$/.test(above.tag)),
    };
  for (const own of styleSelectors(node)) yield both(tag, own);
  for (const outer of above.slice(0, 2).flatMap(styleSelectors))
    yield* [childOf(outer, tag), childOf(outer, byNth(node))];
  yield* generatedSelectors(node);
  for (const outer of above.slice(0, 2).flatMap(generatedSelectors)) yield childOf(outer, tag);
}

/**
 * The nodes under a root that a selector matches.
 * @type {(tree: Tree, root: Node, selector: Selector) => Node[]}
 */
export const matchesIn = ({ nodes }, root, { test, pattern }) =>
  nodes.slice(root.index + 1, root.end).filter((node) => test(node, root) && (pattern?.test(node.text) ?? true));

/**
 * The node that a plan reads for a selector, as `pickElements` in the stdlib picks it in the page.
 * @param {Tree} tree
 * @param {Node | null} root
 * @param {Selector} selector
 * @param {import("../../../stdlib/plan.js").ElementRule} rule
 */
export function pickNode(tree, root, selector, { attribute, link, struck }) {
  if (!root) return null;
  const matches = selector.pattern ? matchesIn(tree, root, selector).reverse() : matchesIn(tree, root, selector);
  if (attribute || link) return matches[0] ?? null;
  const chainOf = (/** @type {Node} */ node) => [
    node,
    ...ancestorsOf(node).filter((above) => above.index > root.index),
  ];
  const shown = matches.filter((node) => !chainOf(node).some((it) => it.isHidden));
  const isStruck = (/** @type {Node} */ node) => chainOf(node).some((it) => it.piece.isStruck);
  return shown.find((node) => isStruck(node) === Boolean(struck)) ?? (struck ? undefined : shown[0]) ?? null;
}

/**
 * The most stable selector for a field that `isRight` accepts.
 * @param {Tree} tree
 * @param {Node} node One of the nodes that are wanted, and `root` the item that holds it.
 * @param {Node} root
 * @param {(selector: Selector) => boolean} isRight
 */
export function fieldSelector(tree, node, root, isRight) {
  for (const selector of fieldCandidates(node, root, tree))
    if (selector.css.length <= MAX_FIELD_SELECTOR_LENGTH && isRight(selector)) return selector;
  return undefined;
}

/**
 * Yields selectors for a list's items within the page, the most stable first.
 * @type {(items: Node[], tree: Tree) => Generator<Selector>}
 */
function* itemCandidates(items, tree) {
  const [node] = items;
  const above = ancestorsOf(node);
  const isCommon = (/** @type {Selector} */ { test }) => items.every((item) => test(item));
  const anchorsOf = (/** @type {Node} */ element) => [
    ...byId(element),
    ...semanticSelectors(element),
    ...(/^(main|article|table|[odu]l|section)$/.test(element.tag) ? [byTag(element)] : []),
  ];
  const tag = byTag(node);
  const flags = Object.keys(node.attrs).filter((name) => /^(data-[a-z-]*id|itemtype)$/.test(name));
  const flagged = flags.map((name) => ({
    css: `[${name}]`,
    test: (/** @type {Node} */ candidate) => name in candidate.attrs,
  }));
  const named = [...byId(node), ...semanticSelectors(node), ...flagged]
    .map((selector) => (selector.css[0] === "#" ? selector : both(tag, selector)))
    .filter(isCommon);
  const byDescendant = descendantSelectors(node, tree)
    .map((selector) => both(named[0] ?? tag, selector))
    .filter(isCommon);
  yield* named;
  if (/^(article|table|dt)$/.test(node.tag)) yield tag;
  yield* byAttribute("role", "", node.attrs.role ?? "").filter(isCommon);
  const paths = (/** @type {Selector[]} */ owns, /** @type {(node: Node) => Selector} */ step) =>
    above.slice(0, MAX_ITEM_ANCESTORS).flatMap((outer, depth) => {
      const between = above.slice(0, depth).reverse().map(step);
      const starts = outer.parent ? anchorsOf(outer) : [byTag(outer)];
      return starts.flatMap((start) =>
        owns.flatMap((own) => {
          const path = [...between, own].reduce(childOf, start);
          return step === byTag && depth > 0 && (own !== tag || /^(article|li|tr)$/.test(tag.css))
            ? [inside(start, own), path]
            : [path];
        }),
      );
    });
  yield* paths([...named, tag], byTag);
  yield* paths(byDescendant, byTag);
  yield* paths([...named, tag, ...byDescendant.slice(0, 3)], byPosition);
  const styled = styleSelectors(node)
    .map((selector) => both(tag, selector))
    .filter(isCommon);
  yield* styled;
  const whole = above
    .toReversed()
    .map((ancestor) => (ancestor.parent ? byPosition(ancestor) : byTag(ancestor)))
    .reduce(childOf);
  for (const own of [tag, ...byDescendant, ...styled, byNth(node)]) yield childOf(whole, own);
  const parts = Map.groupBy(items, (item) => `${item.parent?.index} ${item.classes[0]}`);
  const union =
    parts.size > 1 && parts.size <= MAX_UNION_PARTS ? [...parts.values()].map((part) => itemSelector(tree, part)) : [];
  if (union.length && union.every(Boolean))
    yield { css: union.join(", "), test: (candidate) => items.includes(candidate) };
  yield* generatedSelectors(node).map((selector) => both(tag, selector));
}

/**
 * A selector for exactly these nodes, in the whole page.
 * @returns {string | undefined}
 * @param {Tree} tree
 * @param {Node[]} items
 */
export function itemSelector(tree, items) {
  const wanted = new Set(items);
  // A plan skips hidden items, so a selector may match those.
  const others = tree.nodes.filter(
    (node) => node.tag === items[0].tag && !wanted.has(node) && node.prominence > HIDDEN,
  );
  for (const { css, test } of itemCandidates(items, tree)) {
    if (
      css.length <= MAX_ITEM_SELECTOR_LENGTH &&
      items.every((item) => test(item)) &&
      !others.some((other) => test(other))
    )
      return css;
  }
  return undefined;
}
