// Strategies that read repeated elements: cards, list items, and items that continue in the siblings after them.
import { groupsOf, nonNull, share, sum, topBy } from "../common.js";
import { listLikeness } from "../rank.js";
import { columnOf, explainedWeight } from "./columns.js";
import { fieldsOf } from "./fields.js";
import { followersOf, groupsIn } from "./groups.js";
import { chooseColumns, varies } from "./names.js";
import { byTag, itemSelector, semanticSelectors } from "./selectors.js";
import { slotsOf } from "./slots.js";
import { contains, PERIPHERAL } from "./tree.js";

/** @import { Node, Scope, Strategy, Tree } from "../types.js" */
/** @import { NamedField } from "./names.js" */
/**
 * @typedef {Required<Pick<Strategy, "score" | "rows" | "columns" | "dom">> & {source: {items?: string, table?: string}}} DomList
 * @typedef {object} List
 * @property {Node[]} all
 * @property {Node[]} items A sample from the start of `all`, which the fields describe.
 * @property {Scope[]} scopes The items, and the siblings that they go on in.
 * @property {NamedField[]} fields
 * @property {(Node | null)[][]} slots
 * @property {Set<Node | null>} claimed
 * @property {number} weight
 */

/** How many items are examined to choose columns. */
const SAMPLE_SIZE = 120;
const MAX_LISTS = 6;
const MAX_SIBLING_SCOPES = 8;
/** The share of the items that must have a following sibling for it to be read. */
const MIN_SIBLING_FILL = 0.3;
const MIN_LINKED_SHARE = 0.8;
/** The fewest `<li>` elements that make a list when each is only one text, with no link. */
const MIN_PLAIN_LIST_ITEMS = 5;
/** A field is common if more than this share of the items have it. */
const COMMON_FILL = 0.6;
/** An item with less than this share of the common fields is an outlier. */
const MIN_COMMON_FIELD_SHARE = 0.3;
/** An item with this share of the common classes is one of the list's, whatever it holds. */
const MAX_STRANGER_CLASS_SHARE = 0.5;
/** How many times as many items an inner list needs for the outer one to be only its container. */
const MIN_INNER_LIST_RATIO = 1.5;
/** The share of an element's text that a list or table inside it must hold for the element to be only a wrapper. */
const WRAPPED_TEXT_SHARE = 0.75;
/** What the score of a list in a menu, sidebar or footer is multiplied by. */
const PERIPHERAL_FACTOR = 0.1;

/**
 * The following siblings that belong to the items, each with the rule that finds it.
 * @param {Node[][]} followers
 * @returns {Scope[]}
 */
function siblingScopes(followers) {
  const slots = slotsOf(followers).filter(({ nodes }) => share(nodes, (node) => node?.text) > MIN_SIBLING_FILL);
  const scopes = slots.flatMap(({ nodes }) => {
    const first = nodes.findIndex(Boolean);
    const node = nonNull(nodes)[0];
    const label = node.children[0]?.text;
    if (label && nonNull(nodes).every((row) => row.children.length === 2 && row.children[0].text === label)) {
      return { nodes: nodes.map((row) => row?.children[1] ?? null), rule: { beside: node.tag, label } };
    }
    for (const { css, test } of [...semanticSelectors(node), byTag(node)]) {
      const matches = followers.map((list) => list.filter((sibling) => test(sibling)));
      const place = matches[first].indexOf(node);
      // What follows the last item may be no part of it.
      if (!nodes.every((expected, index) => (matches[index][place] ?? null) === expected || index === nodes.length - 1))
        continue;
      return {
        nodes: matches.map((matched) => matched[place] ?? null),
        rule: { beside: css, ...(place > 0 && { nth: place }) },
      };
    }
    return [];
  });
  return scopes.slice(0, MAX_SIBLING_SCOPES);
}

/**
 * Analyses a group of elements as a list. Returns undefined if they are prose, or parts of other items.
 * @type {(tree: Tree, all: Node[]) => List | undefined}
 */
function listOf(tree, all) {
  const followers = followersOf(all)?.slice(0, SAMPLE_SIZE);
  if (!followers) return undefined;
  const items = all.slice(0, SAMPLE_SIZE);
  /** @type {Scope[]} */
  const scopes = [{ rule: {}, nodes: items }, ...siblingScopes(followers)];
  const found = scopes.flatMap(({ nodes, rule }) => fieldsOf(tree, { nodes }, rule.label));
  const fields = chooseColumns(found);
  const textual = fields.filter((field) => !field.rule.link && varies(field));
  const hasLink = fields.some(
    (field) =>
      field.name === "url" && share(field.nodes, (node) => /^[^#]/.test(node?.attrs.href ?? "")) > MIN_LINKED_SHARE,
  );
  const lengths = followers.slice(0, -1).map((siblings) => siblings.length);
  // Headings without links, followed by varying numbers of elements, are the sections of an article.
  const isLinked = fields.some(
    (field) => field.name === "url" && field.nodes.some((node) => node && contains(items[0], node)),
  );
  if (/^h\d$/.test(items[0].tag) && !(hasLink && isLinked) && Math.max(...lengths) - Math.min(...lengths) > 1)
    return undefined;
  // Paragraphs, and bare lines of text, are prose.
  if (
    textual.length === 0 ||
    (textual.length === 1 && !hasLink && (items[0].tag !== "li" || items.length < MIN_PLAIN_LIST_ITEMS))
  )
    return undefined;
  const common = fields.filter((field) => share(field.texts, Boolean) > COMMON_FILL && varies(field));
  const claimed = new Set(found.flatMap((field) => field.lists?.flat() ?? field.nodes));
  return {
    all,
    items,
    scopes,
    fields,
    slots: found.map((field) => field.nodes),
    claimed,
    weight: explainedWeight(fields.filter(varies), items) * listLikeness(all.length, common.length),
  };
}

/**
 * The items that only borrow the others' outer class, as an advertisement does to take a place in their grid. Such an item
 * lacks a class that most have, and holds little of what they hold.
 * @param {Tree} tree
 * @param {Node[]} items
 */
function strangersAmong({ nodes }, items) {
  const partsOf = (/** @type {Node} */ item) =>
    nodes.slice(item.index + 1, item.end).flatMap((node) => [node.tag, ...node.classes.slice(0, 1)]);
  /** For each item, the share that it has of the marks that are common. @param {string[][]} marks */
  const sharesOf = (marks) => {
    const all = marks.flatMap((own) => [...new Set(own)]);
    const common = groupsOf(all, String).filter((group) => group.length > items.length * COMMON_FILL);
    return marks.map((own) => (common.length ? share(common, ([mark]) => own.includes(mark)) : 1));
  };
  const [classes, parts] = [sharesOf(items.map((item) => item.classes)), sharesOf(items.map(partsOf))];
  return items.filter((_, at) => classes[at] < MAX_STRANGER_CLASS_SHARE && parts[at] < MIN_COMMON_FIELD_SHARE);
}

/**
 * The list without the headings and advertisements among its items, or undefined if it has none or too many.
 * @type {(tree: Tree, list: List) => List | undefined}
 */
function withoutOutliers(tree, { all, items, fields }) {
  const common = fields.filter((field) => share(field.nodes, Boolean) > COMMON_FILL);
  const outliers = new Set([
    ...items.filter((_, index) => share(common, (field) => field.nodes[index]) < MIN_COMMON_FIELD_SHARE),
    ...strangersAmong(tree, items),
  ]);
  return outliers.size > 0 && outliers.size <= items.length / 4 && common.length > 0
    ? listOf(
        tree,
        all.filter((item) => !outliers.has(item)),
      )
    : undefined;
}

/**
 * The list with the few siblings that were taken for something else, for when no selector tells them from its items.
 * @type {(tree: Tree, list: List) => List | undefined}
 */
function withOddSiblings(tree, { all }) {
  const parents = [...new Set(all.map((item) => item.parent))];
  const siblings = parents
    .flatMap((parent) => parent?.children ?? [])
    .filter(({ tag, text }) => text && tag === all[0].tag);
  const added = siblings.length - all.length;
  return added > 0 && added <= all.length / 4 ? listOf(tree, siblings) : undefined;
}

/**
 * Whether one list's items are only the rows or sections that hold another list's items.
 * @type {(outer: List, inner: List) => boolean}
 */
function isContainerOf(outer, inner) {
  const common = inner.fields.filter((field) => share(field.texts, Boolean) > 0.9);
  if (inner.all.length < outer.all.length * MIN_INNER_LIST_RATIO || common.length < 2) return false;
  const parts = outer.scopes.flatMap((scope) => nonNull(scope.nodes));
  const contained = inner.all.filter((item) => parts.some((part) => part !== item && contains(part, item)));
  return (
    sum(contained.map((item) => item.text.length)) >= sum(parts.map((part) => part.text.length)) * WRAPPED_TEXT_SHARE
  );
}

/**
 * @param {Tree} tree
 * @param {number} total The weight of all the page's text.
 * @param {Node[]} dataTables The tables that are read by their headers.
 * @returns {DomList[]}
 */
export function repeatedLists(tree, total, dataTables) {
  const overlapsTable = (/** @type {Node} */ node) =>
    dataTables.some(
      (table) =>
        contains(table, node) || (contains(node, table) && table.text.length > node.text.length * WRAPPED_TEXT_SHARE),
    );
  const groups = groupsIn(tree).filter(([first]) => first.prominence > PERIPHERAL / 2 && !overlapsTable(first));
  const lists = nonNull(groups.map((group) => listOf(tree, group)));
  const innermost = lists.filter((outer) => !lists.some((inner) => isContainerOf(outer, inner)));
  return topBy(innermost, MAX_LISTS, (list) => list.weight).flatMap((unfiltered) => {
    for (const list of nonNull([withoutOutliers(tree, unfiltered), unfiltered, withOddSiblings(tree, unfiltered)])) {
      const selector = itemSelector(tree, list.all);
      if (!selector) continue;

      const read = list.fields.map(
        (field) => nonNull(list.scopes.map((scope) => columnOf(tree, field, scope, list.claimed)))[0],
      );
      if (!read.some(Boolean)) continue;
      const readableShare =
        explainedWeight(
          list.fields.filter((_, index) => read[index]),
          list.items,
        ) / explainedWeight(list.fields, list.items);
      const periphery = list.items[0].prominence > PERIPHERAL ? 1 : PERIPHERAL_FACTOR;
      return {
        source: { items: selector },
        score: (list.weight * readableShare * periphery * list.all.length) / list.items.length / total,
        rows: list.all.length,
        columns: nonNull(read),
        dom: { tree, scopes: list.scopes, slots: list.slots },
      };
    }
    return [];
  });
}
