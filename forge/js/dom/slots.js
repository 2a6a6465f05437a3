// Lines up the insides of a list's items, so that a slot holds the same thing in each. Position alone would put one
// item's price under another's badge wherever a part is optional, so it is the last resort.
import { distinct, present, share } from "../common.js";
import { namesOf } from "./classes.js";
import { kindsOf } from "./groups.js";
import { linkHooksOf, patternOf } from "./selectors.js";

/** @import { Node } from "../types.js" */
/** @typedef {{nodes: (Node | null)[], lists?: Node[][]}} Slot With `lists`, each item has several, such as tags. */

const MOST_PLACES = 12;
/** Tags are nearly all short and small in markup, and few of them are numbers or labelled values. */
const TAGS = { maxLength: 40, maxElements: 3, minShortShare: 0.95, maxValueShare: 0.25 };
/** The share of the items that must have a feature for it to mark an optional slot. */
const MIN_FEATURE_SHARE = 0.3;
/** The share of the items that must have the same number of siblings for position to identify a slot. */
const MIN_USUAL_COUNT_SHARE = 0.8;

/** What may tell a node from its siblings. @param {Node} node */
function featuresOf(node) {
  const inner = node.children.slice(0, 3).flatMap((it) => [...namesOf(it), it.attrs["aria-label"]]);
  const links = linkHooksOf(node).map((it) => it.css);
  const marks = [
    ...namesOf(node),
    ...node.classes,
    ...links,
    patternOf(node)?.source,
    ...inner.map((it) => it && `>${it}`),
  ];
  return new Set(present(marks));
}

/** @param {Node[][]} lists */
function areTags(lists) {
  const all = lists.flat();
  const isWord = (/** @type {Node} */ it) =>
    it.text && it.text.length <= TAGS.maxLength && it.end - it.index <= TAGS.maxElements;
  if (
    share(all, isWord) < TAGS.minShortShare ||
    share(all, (it) => patternOf(it) || !/\p{L}/u.test(it.text)) > TAGS.maxValueShare
  )
    return false;
  if (/^t[dh]$/.test(all[0].tag) || distinct(all.map((it) => namesOf(it)[0] ?? it.classes.length)) > 1) return false;
  const counts = lists.map((it) => it.length).filter(Boolean);
  const names = [all[0], ...present([all[0].parent])].flatMap(namesOf).join(" ");
  const places = distinct(all.map((it) => /^[^?]*[/?]/.exec(it.attrs.href?.replace(/\/$/, "") ?? "")?.[0]));
  const isCalledSo = /tag|chip|label|topic|categor|keyword|skill|author/i.test(`${names} ${all[0].attrs.href ?? ""}`);
  return isCalledSo || (places === 1 && distinct(counts) > 1);
}

/** @type {(lists: Node[][]) => Slot[]} */
function separate(lists) {
  const counts = lists.map((it) => it.length).filter(Boolean);
  const [least, most] = [Math.min(...counts), Math.max(...counts)];
  const nth = (/** @type {number} */ index) => ({ nodes: lists.map((it) => it[index] ?? null) });
  if (counts.length === 0) return [];
  if (most === 1) return [nth(0)];
  if (areTags(lists)) return [{ ...nth(0), lists }];
  if (most > 2 && lists.flat().every((it) => !it.text)) return [];

  // A feature that no item has twice, and that many have once, marks a slot.
  /** @type {Map<string, Map<number, Node> | null>} */
  const owners = new Map();
  for (const [index, list] of lists.entries()) {
    for (const node of most <= MOST_PLACES ? list : []) {
      for (const feature of featuresOf(node)) {
        const known = owners.has(feature) ? owners.get(feature) : new Map();
        owners.set(feature, !known || known.has(index) ? null : known.set(index, node));
      }
    }
  }
  const [best] = present([...owners.values()]).sort((a, b) => b.size - a.size);
  if (best && best.size >= (least === most ? counts.length : Math.max(2, counts.length * MIN_FEATURE_SHARE))) {
    const rest = lists.map((list, index) => list.filter((it) => it !== best.get(index)));
    return [{ nodes: lists.map((_, index) => best.get(index) ?? null) }, ...separate(rest)];
  }
  const usual = counts.toSorted((a, b) => a - b)[Math.floor(counts.length / 2)];
  const isRegular = share(counts, (it) => it === usual) >= MIN_USUAL_COUNT_SHARE || most - least === 1;
  return Array.from({ length: isRegular ? Math.min(most, MOST_PLACES) : 1 }, (_, index) => nth(index));
}

/**
 * @param {Node[][]} lists For each item, some siblings.
 * @returns {Slot[]} In the order of the page.
 */
export function slotsOf(lists) {
  const slots = kindsOf(lists.flat()).flatMap((kind) => {
    const members = new Set(kind);
    return separate(lists.map((list) => list.filter((it) => members.has(it))));
  });
  /** @param {Slot} slot */
  const placeOf = ({ nodes }) => {
    const places = present(nodes.map((it, index) => it && lists[index].indexOf(it)));
    return places.reduce((total, it) => total + it, 0) / places.length;
  };
  return slots
    .map((slot) => ({ slot, place: placeOf(slot) }))
    .sort((a, b) => a.place - b.place)
    .map((it) => it.slot);
}
