// Aligns the children of a list's items into slots, where a slot holds the corresponding element of each item. Position
// alone would put one item's price under another's badge wherever a part is optional, so it is the last resort.
import { classStem } from "../../../stdlib/page/plans/cells.js";
import { countDistinct, nonNull, share, sum } from "../common.js";
import { namesOf } from "./classes.js";
import { clusterAlike } from "./groups.js";
import { hrefSelectors, patternOf } from "./selectors.js";

/** @import { Node } from "../types.js" */
/** @typedef {{nodes: (Node | null)[], lists?: Node[][]}} Slot With `lists`, each item has several, such as tags. */

const MAX_POSITIONS = 12;
const MAX_CAPTION_LENGTH = 30;
/** Tags are nearly all short and small in markup, and few of them are numbers or labelled values. */
const TAGS = { maxLength: 40, maxElements: 3, minShortShare: 0.95, maxValueShare: 0.25 };
/** The share of the items that must have a feature for it to mark an optional slot. */
const MIN_FEATURE_SHARE = 0.3;
/** The share of the items that must have the same number of siblings for position to identify a slot. */
const MIN_USUAL_COUNT_SHARE = 0.8;

/**
 * The features that may distinguish a node from its siblings.
 * @param {Node} node
 */
function featuresOf(node) {
  const inner = node.children.slice(0, 3).flatMap((child) => [...namesOf(child), child.attrs["aria-label"]]);
  const links = hrefSelectors(node).map((selector) => selector.css);
  const features = [
    ...namesOf(node),
    ...node.classes,
    ...links,
    patternOf(node)?.source,
    node.children.length === 2 && node.children[0].text.length <= MAX_CAPTION_LENGTH
      ? `=${node.children[0].text}`
      : null,
    ...inner.map((name) => name && `>${name}`),
  ];
  return new Set(nonNull(features));
}

/**
 * Whether each item's similar siblings are one multi-valued field, such as tags, rather than separate fields.
 * @param {Node[][]} lists
 */
function areTags(lists) {
  const all = lists.flat();
  const isWord = (/** @type {Node} */ node) =>
    node.text && node.text.length <= TAGS.maxLength && node.end - node.index <= TAGS.maxElements;
  if (
    share(all, isWord) < TAGS.minShortShare ||
    share(all, (node) => patternOf(node) || !/\p{L}/u.test(node.text)) > TAGS.maxValueShare
  )
    return false;
  if (
    /^(t[dh]|em|b|strong|mark|font)$/.test(all[0].tag) ||
    countDistinct(all.map((node) => namesOf(node)[0] ?? node.classes.length)) > 1
  )
    return false;
  const counts = lists.map((list) => list.length).filter(Boolean);
  const names = [all[0], ...nonNull([all[0].parent])].flatMap(namesOf).join(" ");
  const linkPrefixes = countDistinct(
    all.map((node) => /^[^?]*[/?]/.exec(node.attrs.href?.replace(/\/$/, "") ?? "")?.[0]),
  );
  const isNamedTags = /tag|chip|label|topic|categor|keyword|skill|author/i.test(`${names} ${all[0].attrs.href ?? ""}`);
  return isNamedTags || (linkPrefixes === 1 && countDistinct(counts) > 1);
}

/**
 * Splits each item's similar siblings into slots, by a distinguishing feature if there is one, or else by position.
 * @type {(lists: Node[][]) => Slot[]}
 */
function splitIntoSlots(lists) {
  const counts = lists.map((list) => list.length).filter(Boolean);
  const [least, most] = [Math.min(...counts), Math.max(...counts)];
  const nth = (/** @type {number} */ index) => ({ nodes: lists.map((list) => list[index] ?? null) });
  if (counts.length === 0) return [];
  if (most === 1) return [nth(0)];
  if (areTags(lists)) return [{ ...nth(0), lists }];
  if (most > 2 && lists.flat().every((node) => !node.text)) return [];

  // A feature that no item has twice, and that many have once, marks a slot.
  /** @type {Map<string, Map<number, Node> | null>} */
  const owners = new Map();
  for (const [index, list] of lists.entries()) {
    for (const node of most <= MAX_POSITIONS ? list : []) {
      for (const feature of featuresOf(node)) {
        const known = owners.has(feature) ? owners.get(feature) : new Map();
        owners.set(feature, !known || known.has(index) ? null : known.set(index, node));
      }
    }
  }
  const [best] = nonNull([...owners.values()]).sort((a, b) => b.size - a.size);
  if (best && best.size >= (least === most ? counts.length : Math.max(2, counts.length * MIN_FEATURE_SHARE))) {
    const rest = lists.map((list, index) => list.filter((node) => node !== best.get(index)));
    return [{ nodes: lists.map((_, index) => best.get(index) ?? null) }, ...splitIntoSlots(rest)];
  }
  const usual = counts.toSorted((a, b) => a - b)[Math.floor(counts.length / 2)];
  const isRegular = share(counts, (count) => count === usual) >= MIN_USUAL_COUNT_SHARE || most - least === 1;
  return Array.from({ length: isRegular ? Math.min(most, MAX_POSITIONS) : 1 }, (_, index) => nth(index));
}

/**
 * Whether two slots are one part of the items, styled in two ways: no item has both, and their classes differ only in
 * words such as "lead" or "left".
 * @type {(a: Slot, b: Slot) => boolean}
 */
function areVariants(a, b) {
  if (a.lists || b.lists || a.nodes.some((node, index) => node && b.nodes[index])) return false;
  const [one, other] = [a, b].map(({ nodes }) => nonNull(nodes)[0]);
  const stemsOf = (/** @type {Node} */ node) => namesOf(node).map(classStem).filter(Boolean);
  if (!one || !other) return false;
  const areHeadings =
    /^h\d$/.test(one.tag) && /^h\d$/.test(other.tag) && a.nodes.every((node, index) => node || b.nodes[index]);
  return areHeadings || (one.tag === other.tag && stemsOf(one).some((stem) => stemsOf(other).includes(stem)));
}

/**
 * @param {Node[][]} lists For each item, some siblings.
 * @returns {Slot[]} In the order of the page.
 */
export function slotsOf(lists) {
  const separate = clusterAlike(lists.flat()).flatMap((kind) => {
    const members = new Set(kind);
    return splitIntoSlots(lists.map((list) => list.filter((node) => members.has(node))));
  });
  /** @type {Slot[]} */
  const slots = [];
  for (const slot of separate) {
    const variant = slots.find((other) => areVariants(other, slot));
    if (variant) variant.nodes = slot.nodes.map((node, index) => node ?? variant.nodes[index]);
    else slots.push(slot);
  }
  /** @param {Slot} slot */
  const averagePosition = ({ nodes }) => {
    const positions = nonNull(nodes.map((node, index) => node && lists[index].indexOf(node)));
    return sum(positions) / positions.length;
  };
  return slots
    .map((slot) => ({ slot, place: averagePosition(slot) }))
    .sort((a, b) => a.place - b.place)
    .map((entry) => entry.slot);
}
