// Finds the groups of similar elements that may be a list's items. Cousins count as well as siblings, since a grid puts
// its cards in rows, and an archive puts its posts under months.
import { classStem } from "../../../stdlib/page/plans/cells.js";
import { groupsOf, share, sum, topBy } from "../common.js";
import { isState, namesOf } from "./classes.js";
import { positionOf } from "./selectors.js";
import { MAX_COUNTED_LENGTH, ownTextOf } from "./tree.js";

/** @import { Node, Tree } from "../types.js" */

const MAX_KINDS = 40;
const MAX_GROUPS = 40;
const MAX_FOLLOWERS = 10;
const MAX_OUTLINE_CHILDREN = 6;
/** The share of rows that must follow a repeating pattern for them to be read as pairs or triples. */
const MIN_PERIODIC_SHARE = 0.9;
/** The share of items that must be followed by siblings with text for those to belong to the items. */
const MIN_FOLLOWED_SHARE = 0.6;
/** Headings weigh more, since the rest of their items' text is in the siblings after them. */
const HEADING_FACTOR = 3;
/** Elements are part of a sentence if their parent has more than this much text of its own for each. */
const SENTENCE_TEXT_PER_ITEM = 40;

/**
 * A string that sums up the tags and classes of a node's first descendants, for comparing structure.
 * @type {(node: Node, depth?: number) => string}
 */
const outlineOf = (node, depth = 2) =>
  node.children
    .slice(0, MAX_OUTLINE_CHILDREN)
    .map((child) => `<${child.tag}${child.classes[0] ?? ""}${depth > 1 ? outlineOf(child, depth - 1) : ""}>`)
    .join("");

/** @param {Node} node */
const signatureOf = (node) => ({
  tag: node.tag,
  names: namesOf(node).map((name) => (node.children.length > 1 && classStem(name)) || name),
  classes: node.classes.filter((name) => !isState(name)),
  outline: node.end - node.index > 2 ? outlineOf(node) : "",
});

/** @type {(a: ReturnType<typeof signatureOf>, b: ReturnType<typeof signatureOf>) => boolean} */
function areAlike(a, b) {
  if (a.tag !== b.tag) return false;
  if (a.outline && a.outline === b.outline) return true;
  if (a.names.length || b.names.length) return a.names.includes(b.names[0]) || b.names.includes(a.names[0]);
  const common = a.classes.filter((name) => b.classes.includes(name)).length;
  return common * 2 >= a.classes.length + b.classes.length - common;
}

/**
 * Sorts nodes into kinds, by their tags, their classes and what they hold.
 * @param {Node[]} nodes
 */
export function clusterAlike(nodes) {
  /** @type {{signature: ReturnType<typeof signatureOf>, members: Node[]}[]} */
  const kinds = [];
  for (const node of nodes) {
    const signature = signatureOf(node);
    const kind = kinds.slice(-MAX_KINDS).find((candidate) => areAlike(candidate.signature, signature));
    if (kind) kind.members.push(node);
    else kinds.push({ signature, members: [node] });
  }
  return kinds.map((kind) => kind.members);
}

/**
 * If the nodes repeat in pairs or triples, such as a title row and a detail row, returns the first of each.
 * @param {Node[]} nodes
 */
function periodStarts(nodes) {
  const outlines = nodes.map((node) => outlineOf(node));
  const period = [2, 3].find((step) => {
    const isRegular = share(outlines, (outline, index) => outline === outlines[index % step]) >= MIN_PERIODIC_SHARE;
    return nodes.length >= step * 3 && isRegular && !outlines.slice(1, step).includes(outlines[0]);
  });
  return period ? nodes.filter((_, index) => index % period === 0) : undefined;
}

/**
 * If the nodes are rows of labels and values under rows of another build, returns the latter, each of which begins an item.
 * @param {Node[]} nodes
 */
function headsAmong(nodes) {
  const [pairs, others] = [true, false].map((isPair) =>
    nodes.filter((node) => (node.children.length === 2) === isPair),
  );
  const labels = new Set(pairs.map((node) => node.children[0].text));
  return others.length > 1 &&
    others[0] === nodes[0] &&
    pairs.length >= 2 * others.length &&
    labels.size * others.length <= 2 * pairs.length
    ? [others]
    : [];
}

/**
 * For each item, the siblings that follow it, up to the next item. They belong to it only if most items have some. If a
 * similar sibling also comes before the first item, these items are really the second halves of other items.
 * @param {Node[]} items
 * @returns {Node[][] | undefined} Undefined if the items are such second halves.
 */
export function followersOf(items) {
  const wanted = new Set(items);
  const followers = new Map(items.map((item) => [item, /** @type {Node[]} */ ([])]));
  for (const parent of new Set(items.map((item) => item.parent))) {
    let own;
    for (const child of parent?.children ?? []) {
      if (wanted.has(child)) own = followers.get(child);
      else if (own && own.length < MAX_FOLLOWERS) own.push(child);
    }
  }
  const all = [...followers.values()];
  const hasSiblings = new Set(items.map((item) => item.parent)).size * 2 <= items.length;
  if (!hasSiblings || share(all.slice(0, -1), (siblings) => siblings.some((node) => node.text)) < MIN_FOLLOWED_SHARE)
    return items.map(() => []);
  let before = positionOf(items[0]).previous;
  while (before && !before.text) before = positionOf(before).previous;
  const between = all[0].findLast((sibling) => sibling.text);
  const isHalf =
    before && between && areAlike(signatureOf(before), signatureOf(between)) && !/^(h\d|dt)$/.test(items[0].tag);
  return isHalf ? undefined : all;
}

/**
 * @param {Tree} tree
 * @returns {Node[][]} The groups with the most prominent text.
 */
export function groupsIn({ nodes }) {
  const weightOf = (/** @type {Node[]} */ group) =>
    sum(group.map((node) => node.prominence * Math.min(node.text.length, 3 * MAX_COUNTED_LENGTH))) *
    (/^(h\d|dt)$/.test(group[0].tag) ? HEADING_FACTOR : 1);
  const groups = [];
  const queue = [[nodes[0]]];
  for (const parents of queue) {
    const children = parents
      .flatMap((parent) => parent.children)
      .filter((child) => child.text && child.prominence > 0 && child.tag !== "pre");
    for (const kind of groupsOf(children, (child) => child.prominence).flatMap(clusterAlike)) {
      queue.push(kind);
      // Elements that occur once in each parent are a field of those parents, not a list. So are table cells.
      const siblingSets = groupsOf(kind, (node) => node.parent);
      if (siblingSets.length === kind.length || /^t[dh]$/.test(kind[0].tag)) continue;
      // Links in a sentence are not a list either.
      if (
        share(
          siblingSets,
          ([first]) =>
            first.parent &&
            ownTextOf(first.parent).length > (SENTENCE_TEXT_PER_ITEM * kind.length) / siblingSets.length,
        ) > 0.5
      )
        continue;
      const largest =
        siblingSets.length > 1
          ? topBy(
              siblingSets.filter((family) => family.length > 3),
              2,
              weightOf,
            )
          : [];
      groups.push(...[kind, ...largest].map((group) => periodStarts(group) ?? group), ...headsAmong(kind));
    }
  }
  return topBy(groups, MAX_GROUPS, weightOf);
}
