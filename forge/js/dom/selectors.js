// Finds the most lasting selector that picks out given nodes and no others. Candidates are tried from the ones that
// name a thing, through those that say where it is, to those that only say how it looks.
import { present } from "../common.js";
import { labelOf } from "../numbers.js";
import { isGenerated, isMeaningful, isPlain, stemOf, TEST_ATTRIBUTES } from "./classes.js";
import { ancestorsOf, contains } from "./tree.js";

/** @import { Node, Tree } from "../types.js" */
/** @typedef {{css: string, test: (node: Node, scope?: Node) => boolean, pattern?: RegExp}} Selector */

const TELLING_TAG =
  /^(h[1-6]|a|p|img|time|article|main|table|address|cite|code|blockquote|figcaption|del|ins|s|dt|dd|ol)$/;
/** @type {Selector} */
const SCOPE = { css: ":scope", test: (node, scope) => node === scope };
const MAX_FIELD_SELECTOR_LENGTH = 140;
const MAX_ITEM_SELECTOR_LENGTH = 300;
const MAX_CLASSES = 4;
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
  isPlain(tag) ? { css: tag, test: (it) => it.tag === tag } : { css: "*", test: () => true };

/** @type {(name: string) => Selector} */
const byClass = (name) => ({ css: `.${name}`, test: (it) => it.classes.includes(name) });

/** @type {(name: string, operator: "" | "^" | "$" | "*", value: string) => Selector[]} */
function byAttribute(name, operator, value) {
  const method = /** @type {const} */ ({ "^": "startsWith", $: "endsWith", "*": "includes" });
  const test = (/** @type {Node} */ { attrs }) =>
    operator ? attrs[name]?.[method[operator]](value) : attrs[name] === value;
  return /^[\w/?=.: -]{2,40}$/.test(value)
    ? [{ css: `[${name}${operator}="${value}"]`, test: (it) => Boolean(test(it)) }]
    : [];
}

/** @type {(a: Selector, b: Selector) => Selector} */
const both = (a, b) => ({ css: a.css + b.css, test: (it, scope) => a.test(it, scope) && b.test(it, scope) });

/** @type {(outer: Selector, inner: Selector) => Selector} */
const inside = (outer, inner) => ({
  css: `${outer.css} ${inner.css}`,
  test: (it, scope) => inner.test(it, scope) && ancestorsOf(it).some((above) => outer.test(above, scope)),
});

/** @type {(outer: Selector, inner: Selector) => Selector} */
const childOf = (outer, inner) => ({
  css: `${outer.css} > ${inner.css}`,
  test: (it, scope) => inner.test(it, scope) && it.parent !== null && outer.test(it.parent, scope),
});

/** @type {WeakMap<Node, {nth: number, isLast: boolean, previous?: Node}>} */
const places = new WeakMap();

/** A node's place among its siblings of the same tag. @param {Node} node */
export function placeOf(node) {
  if (!places.has(node)) {
    const siblings = node.parent?.children ?? [node];
    for (const same of Map.groupBy(siblings.entries(), ([, it]) => it.tag).values()) {
      for (const [at, [index, it]] of same.entries()) {
        places.set(it, { nth: at + 1, isLast: at === same.length - 1, previous: siblings[index - 1] });
      }
    }
  }
  return places.get(node) ?? { nth: 1, isLast: true };
}

/** @type {(node: Node) => Selector} */
function byPlace(node) {
  const { nth, isLast } = placeOf(node);
  return nth === 1 && isLast ? byTag(node) : byNth(node);
}

/** @type {(node: Node) => Selector} */
function byNth(node) {
  const { nth } = placeOf(node);
  return both(byTag(node), { css: `:nth-of-type(${nth})`, test: (it) => placeOf(it).nth === nth });
}

/** The selectors that say what a node is. @type {(node: Node) => Selector[]} */
export function hooksOf(node) {
  const marked = [...TEST_ATTRIBUTES, "rel"].flatMap((name) => {
    const value = node.attrs[name] ?? "";
    return /\d|^no|external|ugc/.test(value) ? [] : byAttribute(name, "", value);
  });
  const stems = present(node.classes.map(stemOf)).flatMap((it) => byAttribute("class", "*", it));
  return [...marked, ...node.classes.filter(isMeaningful).slice(0, MAX_CLASSES).map(byClass), ...stems];
}

/** The parts of a link that may be the same in every item. @type {(node: Node) => Selector[]} */
export function linkHooksOf(node) {
  const href = node.tag === "a" ? (node.attrs.href ?? "") : "";
  const [end, start] = [/\/[a-z_-]+\/?$/i.exec(href)?.[0], /^\/?[a-z_.-]+[/?]|^(mailto|tel):/i.exec(href)?.[0]];
  const middle = /^https?:\/\/[^/]+(\/[a-z_-]+[/?])/i.exec(href)?.[1];
  const parts = [
    byAttribute("href", "$", end ?? ""),
    byAttribute("href", "^", start ?? ""),
    byAttribute("href", "*", middle ?? ""),
  ];
  return parts.flat().map((it) => both(byTag(node), it));
}

/** What a node's text says beside its number. Only letters and a currency's sign reach the pattern. @param {Node} node */
export function patternOf({ raw }) {
  if (raw.length > MAX_PATTERN_TEXT_LENGTH) return undefined;
  const heading = /^(\p{L}[\p{L} ]{1,19}) ?[:：]/u.exec(raw)?.[1];
  if (heading) return new RegExp(`^${heading}`);
  if (!/\d/.test(raw)) return undefined;
  const sign = /\p{Sc}/u.exec(raw)?.[0];
  if (sign) return new RegExp(`[${sign}]`);
  const label = /\p{L}+$/u.exec(labelOf(raw))?.[0];
  return label && label.length <= MAX_PATTERN_WORD_LENGTH
    ? new RegExp(`\\d.*${label.replace(/(?<=...)(s|(?<![aeou])y|ies)$/, "")}`)
    : undefined;
}

/** @param {Node} node */
const looksOf = (node) =>
  node.classes.filter((it) => isPlain(it) && !isGenerated(it) && !isMeaningful(it)).map(byClass);

/** @type {(node: Node, tree: Tree) => Selector[]} */
function holding(node, { nodes }) {
  const inner = nodes.slice(node.index + 1, Math.min(node.end, node.index + HAS_LIMITS.nodes));
  const marks = [
    ...inner.filter((it) => TELLING_TAG.test(it.tag) || it.tag === "td").map(byTag),
    ...inner.flatMap(hooksOf),
  ];
  return [...new Map(marks.map((it) => [it.css, it])).values()].slice(0, HAS_LIMITS.selectors).map(({ css, test }) => ({
    css: `:has(${css})`,
    test: (it) => nodes.slice(it.index + 1, it.end).some((below) => test(below)),
  }));
}

/**
 * @param {Node} node
 * @param {Node} root The item that holds it.
 * @param {Tree} tree
 * @returns {Generator<Selector>}
 */
function* waysToField(node, root, tree) {
  const above = ancestorsOf(node).filter((it) => it !== root && contains(root, it));
  const [tag, hooks] = [byTag(node), hooksOf(node)];
  const heading = [node, ...above].find((it) => /^h\d$/.test(it.tag));
  const outers = above
    .slice(0, MAX_FIELD_ANCESTORS)
    .flatMap((it) => [...hooksOf(it), ...(TELLING_TAG.test(it.tag) ? [byTag(it)] : [])]);
  if (heading && heading !== node) yield inside(byTag(heading), tag);
  yield* hooks;
  if (node.tag === "a" ? matchesIn(tree, root, tag).length === 1 : TELLING_TAG.test(node.tag)) yield tag;
  for (const outer of outers) for (const own of [...hooks, tag]) yield* [childOf(outer, own), inside(outer, own)];
  const links = linkHooksOf(node);
  yield* links;
  for (const outer of outers) for (const own of links) yield childOf(outer, own);
  const pattern = patternOf(node);
  if (pattern && tag.css !== "span" && tag.css !== "div") yield tag;
  if (pattern) yield { ...tag, pattern };
  yield tag;
  for (const it of holding(node, tree)) yield both(tag, it);
  const { previous } = placeOf(node);
  for (const { css, test } of previous
    ? [...hooksOf(previous), ...(TELLING_TAG.test(previous.tag) ? [byTag(previous)] : [])]
    : []) {
    yield {
      css: `${css} + ${tag.css}`,
      test: (it) => tag.test(it) && present([placeOf(it).previous]).some((before) => test(before)),
    };
  }
  const last = both(tag, { css: ":last-of-type", test: (it) => placeOf(it).isLast });
  for (const outer of outers) yield* [childOf(outer, byNth(node)), childOf(outer, last)];
  const paths = [byTag, byPlace, byNth].map((step) => above.toReversed().map(step).reduce(childOf, SCOPE));
  for (const path of paths) yield* [tag, byNth(node), last].map((own) => childOf(path, own));
  for (const own of looksOf(node)) yield both(tag, own);
  for (const outer of above.slice(0, 2).flatMap(looksOf)) yield* [childOf(outer, tag), childOf(outer, byNth(node))];
}

/**
 * The nodes under a root that a selector matches.
 * @type {(tree: Tree, root: Node, selector: Selector) => Node[]}
 */
export const matchesIn = ({ nodes }, root, { test, pattern }) =>
  nodes.slice(root.index + 1, root.end).filter((it) => test(it, root) && (pattern?.test(it.raw) ?? true));

/**
 * @param {Tree} tree
 * @param {Node} node One of the nodes that are wanted, and `root` the item that holds it.
 * @param {Node} root
 * @param {(selector: Selector) => boolean} isRight
 */
export function fieldSelector(tree, node, root, isRight) {
  for (const selector of waysToField(node, root, tree))
    if (selector.css.length <= MAX_FIELD_SELECTOR_LENGTH && isRight(selector)) return selector;
  return undefined;
}

/** @type {(items: Node[], tree: Tree) => Generator<Selector>} */
function* waysToItems(items, tree) {
  const [node] = items;
  const above = ancestorsOf(node);
  const isCommon = (/** @type {Selector} */ { test }) => items.every((it) => test(it));
  const idOf = (/** @type {Node} */ { attrs: { id = "" } }) =>
    isPlain(id) && !isGenerated(id) && !/\d/.test(id)
      ? [{ css: `#${id}`, test: (/** @type {Node} */ it) => it.attrs.id === id }]
      : [];
  const marks = (/** @type {Node} */ it) => [
    ...idOf(it),
    ...hooksOf(it),
    ...(/^(main|article|table|[odu]l|section)$/.test(it.tag) ? [byTag(it)] : []),
  ];
  const tag = byTag(node);
  const flags = Object.keys(node.attrs).filter((it) => /^(data-[a-z-]*id|itemtype)$/.test(it));
  const flagged = flags.map((name) => ({ css: `[${name}]`, test: (/** @type {Node} */ it) => name in it.attrs }));
  const named = [...idOf(node), ...hooksOf(node), ...flagged]
    .map((it) => (it.css[0] === "#" ? it : both(tag, it)))
    .filter(isCommon);
  const held = holding(node, tree)
    .map((it) => both(named[0] ?? tag, it))
    .filter(isCommon);
  yield* named;
  if (/^(article|table|dt)$/.test(node.tag)) yield tag;
  const paths = (/** @type {Selector[]} */ owns, /** @type {(node: Node) => Selector} */ step) =>
    above.slice(0, MAX_ITEM_ANCESTORS).flatMap((outer, depth) => {
      const between = above.slice(0, depth).reverse().map(step);
      const starts = outer.parent ? marks(outer) : [byTag(outer)];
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
  yield* paths(held, byTag);
  yield* paths([...named, tag, ...held.slice(0, 3)], byPlace);
  const looks = looksOf(node)
    .map((it) => both(tag, it))
    .filter(isCommon);
  yield* looks;
  const whole = above
    .toReversed()
    .map((it) => (it.parent ? byPlace(it) : byTag(it)))
    .reduce(childOf);
  for (const own of [tag, ...held, ...looks, byNth(node)]) yield childOf(whole, own);
}

/**
 * A selector for exactly these nodes, in the whole page.
 * @param {Tree} tree
 * @param {Node[]} items
 */
export function itemSelector(tree, items) {
  const wanted = new Set(items);
  const others = tree.nodes.filter((it) => it.tag === items[0].tag && !wanted.has(it));
  for (const { css, test } of waysToItems(items, tree)) {
    if (css.length <= MAX_ITEM_SELECTOR_LENGTH && items.every((it) => test(it)) && !others.some((it) => test(it)))
      return css;
  }
  return undefined;
}
