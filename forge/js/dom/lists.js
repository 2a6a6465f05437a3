// Strategies that read repeated elements: cards, list items, and items that go on in the siblings after them.
import { keyOf, present, share, sum, top } from "../common.js";
import { around, block, call, constant, flat, quote, row } from "../draft/code.js";
import { listLikeness } from "../rank.js";
import { columnOf, weightOf } from "./columns.js";
import { fieldsOf } from "./fields.js";
import { followersOf, groupsIn } from "./groups.js";
import { chooseColumns } from "./names.js";
import { byTag, hooksOf, itemSelector } from "./selectors.js";
import { slotsOf } from "./slots.js";
import { contains, MARGIN } from "./tree.js";

/** @import { Code, Column, Node, Strategy, Tree } from "../types.js" */
/** @import { Root } from "./columns.js" */
/** @import { Named } from "./names.js" */
/**
 * @typedef {object} List
 * @property {Node[]} all
 * @property {Node[]} items The first of them, which the fields describe.
 * @property {(Root & {source?: Code})[]} roots
 * @property {Named[]} fields
 * @property {Set<Node | null>} claimed
 * @property {number} weight
 */

/** The items that are enough to choose columns by. */
const SAMPLE = 120;
const MOST_LISTS = 6;
const MAX_SIBLING_ROOTS = 4;
/** The share of the items that must have a following sibling for it to be read. */
const MIN_SIBLING_FILL = 0.3;
const MIN_LINKED_SHARE = 0.8;
/** The fewest `<li>` elements that make a list when each is only one text, with no link. */
const MIN_PLAIN_LIST_ITEMS = 5;
/** A field is common if more than this share of the items have it. */
const COMMON_FILL = 0.6;
/** An item with less than this share of the common fields is an outlier. */
const MIN_COMMON_FIELD_SHARE = 0.3;
/** How many times as many items an inner list needs for the outer one to be only its container. */
const MIN_INNER_LIST_RATIO = 1.5;
/** The share of an element's text that a list or table inside it must hold for the element to be only a wrapper. */
const WRAPPED_TEXT_SHARE = 0.75;
/** What the score of a list in a menu, sidebar or footer is multiplied by. */
const PERIPHERAL_FACTOR = 0.1;

/**
 * The parts of the items that lie after them, each with the expression that finds it.
 * @param {Node[][]} followers
 * @returns {List["roots"]}
 */
function rootsAmong(followers) {
  const slots = slotsOf(followers).filter(({ nodes }) => share(nodes, (it) => it?.text) > MIN_SIBLING_FILL);
  const roots = slots.flatMap(({ nodes }) => {
    const first = nodes.findIndex(Boolean);
    const node = present(nodes)[0];
    for (const { css, test } of [...hooksOf(node), byTag(node)]) {
      const matches = followers.map((list) => list.filter((it) => test(it)));
      const place = matches[first].indexOf(node);
      // What follows the last item may be no part of it.
      if (!nodes.every((it, index) => (matches[index][place] ?? null) === it || index === nodes.length - 1)) continue;
      const source = around("", call("beside", "items", "index", quote(css)), `[${place}]`);
      return { nodes: matches.map((it) => it[place] ?? null), source };
    }
    return [];
  });
  return roots
    .slice(0, MAX_SIBLING_ROOTS)
    .map((it, index) => ({ ...it, code: index ? `details${index + 1}` : "details" }));
}

/** @type {(tree: Tree, all: Node[]) => List | undefined} */
function listOf(tree, all) {
  const followers = followersOf(all)?.slice(0, SAMPLE);
  if (!followers) return undefined;
  const items = all.slice(0, SAMPLE);
  const roots = [{ code: "item", nodes: items }, ...rootsAmong(followers)];
  const found = roots.flatMap(({ nodes }) => fieldsOf(tree, { nodes }));
  const fields = chooseColumns(found);
  const worded = fields.filter((it) => it.helper !== "link");
  const hasLink = fields.some(
    (it) => it.name === "url" && share(it.nodes, (node) => /^[^#]/.test(node?.attrs.href ?? "")) > MIN_LINKED_SHARE,
  );
  const lengths = followers.slice(0, -1).map((it) => it.length);
  // Headings that lead nowhere, over texts of any length, are the sections of an article.
  const isLinked = fields.some((it) => it.name === "url" && it.nodes.some((node) => node && contains(items[0], node)));
  if (/^h\d$/.test(items[0].tag) && !(hasLink && isLinked) && Math.max(...lengths) - Math.min(...lengths) > 1)
    return undefined;
  // Paragraphs, and bare lines of text, are prose.
  if (
    worded.length === 0 ||
    (worded.length === 1 && !hasLink && (items[0].tag !== "li" || items.length < MIN_PLAIN_LIST_ITEMS))
  )
    return undefined;
  const common = fields.filter((it) => share(it.texts, Boolean) > COMMON_FILL);
  const claimed = new Set(found.flatMap((it) => it.lists?.flat() ?? it.nodes));
  return {
    all,
    items,
    roots,
    fields,
    claimed,
    weight: weightOf(fields, items) * listLikeness(all.length, common.length),
  };
}

/** The list without the headings and advertisements among its items. @type {(tree: Tree, list: List) => List | undefined} */
function withoutStrays(tree, { all, items, fields }) {
  const common = fields.filter((it) => share(it.nodes, Boolean) > COMMON_FILL);
  const strays = new Set(items.filter((_, index) => share(common, (it) => it.nodes[index]) < MIN_COMMON_FIELD_SHARE));
  return strays.size > 0 && strays.size <= items.length / 4 && common.length > 0
    ? listOf(
        tree,
        all.filter((it) => !strays.has(it)),
      )
    : undefined;
}

/** Whether a list's items are only the rows or sections that hold another's. @type {(outer: List, inner: List) => boolean} */
function isFrameOf(outer, inner) {
  const common = inner.fields.filter((it) => share(it.texts, Boolean) > 0.9);
  if (inner.all.length < outer.all.length * MIN_INNER_LIST_RATIO || common.length < 2) return false;
  const parts = outer.roots.flatMap((it) => present(it.nodes));
  const held = inner.all.filter((it) => parts.some((part) => part !== it && contains(part, it)));
  return sum(held.map((it) => it.text.length)) >= sum(parts.map((it) => it.text.length)) * WRAPPED_TEXT_SHARE;
}

/** @type {(selector: string, roots: List["roots"], columns: Column[]) => Code[]} */
function bodyOf(selector, roots, columns) {
  const source = columns.map((it) => flat(it.code)).join();
  const used = roots.filter((it) => it.source && new RegExp(`\\(${it.code}\\b`).test(source));
  const items = constant("items", call("Array.from", call("document.querySelectorAll", quote(selector))));
  if (used.length === 0) return [items, around("return items.map((item) => (", row(columns), "));")];
  const parts = used.map((it) => constant(it.code, it.source ?? ""));
  return [items, block("return items.map((item, index) => {", [...parts, around("return ", row(columns), ";")], "});")];
}

/**
 * @param {Tree} tree
 * @param {string[]} urls
 * @param {number} total The weight of all the page's text.
 * @param {Node[]} tabled The tables that are read by their headers.
 * @returns {Strategy[]}
 */
export function listStrategies(tree, urls, total, tabled) {
  const isTabled = (/** @type {Node} */ it) =>
    tabled.some(
      (table) =>
        contains(table, it) || (contains(it, table) && table.text.length > it.text.length * WRAPPED_TEXT_SHARE),
    );
  const groups = groupsIn(tree).filter(([it]) => it.zone > MARGIN / 2 && !isTabled(it));
  const lists = present(groups.map((it) => listOf(tree, it)));
  const whole = lists.filter((outer) => !lists.some((inner) => isFrameOf(outer, inner)));
  return top(whole, MOST_LISTS, (it) => it.weight).flatMap((rough) => {
    for (const list of present([withoutStrays(tree, rough), rough])) {
      const selector = itemSelector(tree, list.all);
      if (!selector) continue;

      const read = list.fields.map(
        (field) => present(list.roots.map((root) => columnOf(tree, field, root, list.claimed)))[0],
      );
      if (!read.some(Boolean)) continue;
      const kept =
        weightOf(
          list.fields.filter((_, index) => read[index]),
          list.items,
        ) / weightOf(list.fields, list.items);
      return {
        key: keyOf("dom", selector),
        kind: "dom",
        where: selector,
        score:
          (list.weight * kept * (list.items[0].zone > MARGIN ? 1 : PERIPHERAL_FACTOR) * list.all.length) /
          list.items.length /
          total,
        rows: list.all.length,
        columns: present(read),
        entries: [(columns) => ({ kind: "extract", urls, body: bodyOf(selector, list.roots, columns) })],
      };
    }
    return [];
  });
}
