// Finds the passage of a page that tells of each item of some data, by a text of the item's own, such as its name.
import { amountsIn, BREAK } from "../amounts.js";
import { groupsOf, present, top } from "../common.js";
import { HIDDEN } from "./tree.js";

/** @import { Amount } from "../amounts.js" */
/** @import { Node, Tree } from "../types.js" */
/**
 * @typedef {{start: number, end: number}} Range Offsets in the page's text.
 * @typedef {Range & {node: Node}} Run
 * @typedef {Range & {label: string}} Mention
 * @typedef {{original: string, text: string, runs: Run[], ranges: Map<Node, Range>}} Layout `text` is in lower case.
 * @typedef {object} Locator
 * @property {() => Amount[]} signedAmounts The first of the page's prices and percents.
 * @property {(fields: unknown[][]) => (string | undefined)[]} passages Takes each field's values, item by item.
 */

/** A page may cut a long text short, so its start is tried too. Each is a length in characters. */
const LABEL_LENGTHS = [120, 24];
const MOST_LABEL_FIELDS = 6;
const MOST_MENTIONS = 20;
const MOST_SIGNED_AMOUNTS = 400;
/** The characters on each side of a mention that can belong to its passage. */
const REACH = 1200;
/** A letter or digit of a script that puts spaces between words. */
const IN_WORD = /[\da-z\u00c0-\u052f]/;

/** Lower case that keeps every offset: that of "İ" has two characters. @param {string} text */
const folded = (text) => text.replaceAll("İ", "i").toLowerCase();

/** @type {(tree: Tree) => Layout} */
function layoutOf({ nodes }) {
  let text = "";
  /** @type {Run[]} */
  const runs = [];
  const ranges = new Map();
  const visit = (/** @type {Node} */ node) => {
    const start = text.length;
    for (const it of node.zone > HIDDEN ? node.content : []) {
      if (typeof it !== "string") visit(it);
      else if (it) {
        runs.push({ node, start: text.length, end: text.length + it.length });
        text += it;
      }
    }
    ranges.set(node, { start, end: text.length });
  };
  if (nodes.length) visit(nodes[0]);
  return { text: folded(text), original: text, runs, ranges };
}

/** The index of the run that holds an offset. @type {(runs: Run[], offset: number) => number} */
function runAt(runs, offset) {
  let [low, high] = [0, runs.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (runs[middle].end <= offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * What to search for, if a value is a text that could name an item.
 * @type {(value: unknown, length: number) => string | undefined}
 */
function labelOf(value, length) {
  if (typeof value !== "string" || !/\p{L}/u.test(value) || /^(https?:)?\//.test(value)) return undefined;
  const whole = folded(value.replace(/\s+/g, " ").trim());
  return whole.length > length ? whole.slice(0, length + 1).replace(/ \S*$/, "") : whole;
}

/**
 * Where some labels stand as whole words, in the page's order. One that is part of a longer label is left out.
 * @type {(layout: Layout, labels: string[]) => Mention[]}
 */
function mentionsOf({ text, runs }, labels) {
  const isEdge = (/** @type {number} */ at) =>
    !IN_WORD.test(text[at - 1] ?? "") || !IN_WORD.test(text[at] ?? "") || runs[runAt(runs, at)].start === at;
  const all = labels.flatMap((label) => {
    const found = [];
    for (let at = text.indexOf(label); at >= 0 && found.length < MOST_MENTIONS; at = text.indexOf(label, at + 1)) {
      if (isEdge(at) && isEdge(at + label.length)) found.push({ label, start: at, end: at + label.length });
    }
    return found;
  });
  let reached = 0;
  return all
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      if (start < reached) return false;
      reached = end;
      return true;
    });
}

/**
 * The range that belongs to each mention: the largest element around it that mentions no other item, and the siblings
 * after it, up to the next item. In a list that has numbers before its first item and none after its last, it is the
 * siblings before.
 * @type {(layout: Layout, mentions: Mention[]) => Mention[]}
 */
function rangesAround({ text, runs, ranges }, mentions) {
  const rangeOf = (/** @type {Node | null} */ node) => (node && ranges.get(node)) ?? { start: 0, end: text.length };
  const cores = mentions.map((mention, index) => {
    const isOther = (/** @type {Mention} */ it) => it.label !== mention.label;
    const floor = mentions.slice(0, index).findLast(isOther)?.end ?? 0;
    const ceiling = mentions.slice(index).find(isOther)?.start ?? text.length;
    /** @type {[Range, Node | null]} */
    let [core, holder] = [mention, runs[runAt(runs, mention.start)].node];
    while (holder && rangeOf(holder).start >= floor && rangeOf(holder).end <= ceiling) {
      [core, holder] = [rangeOf(holder), holder.parent];
    }
    return { mention, core, holder, floor, ceiling };
  });
  return groupsOf(cores, (it) => it.holder).flatMap((siblings) => {
    const list = rangeOf(siblings[0].holder);
    const [head, tail] = [
      text.slice(list.start, siblings[0].core.start),
      text.slice(siblings.at(-1)?.core.end, list.end),
    ];
    const leads = /\p{Nd}/u.test(head) && !/\p{Nd}/u.test(tail);
    return siblings.map(({ mention, core, floor, ceiling }, index) => {
      const start = leads ? Math.min(siblings[index - 1]?.core.end ?? list.start, core.start) : core.start;
      const end = leads ? core.end : Math.max(siblings[index + 1]?.core.start ?? list.end, core.end);
      return {
        label: mention.label,
        start: Math.max(start, floor, mention.start - REACH),
        end: Math.min(end, ceiling, mention.end + REACH),
      };
    });
  });
}

/** @type {(layout: Layout, range: Range) => string} */
function textIn({ original, runs }, { start, end }) {
  const inside = runs.slice(runAt(runs, start), runAt(runs, end - 1) + 1);
  return inside.map((run) => original.slice(Math.max(run.start, start), Math.min(run.end, end))).join(BREAK);
}

/**
 * @param {Tree} tree
 * @param {(value: unknown) => boolean} isShown A quick test that spares most searches.
 * @returns {Locator}
 */
export function locatorOf(tree, isShown) {
  const layout = layoutOf(tree);
  /** @type {Amount[] | undefined} */
  let signed;

  /** @type {(values: unknown[], length: number) => {labels: (string | undefined)[], shown: string[]}} */
  const labelling = (values, length) => {
    const labels = values.map((it) => labelOf(it, length));
    return { labels, shown: [...new Set(present(labels))].filter(isShown) };
  };

  return {
    signedAmounts() {
      signed ??= amountsIn(textIn(layout, { start: 0, end: layout.text.length })).filter((it) => it.sign);
      return signed.slice(0, MOST_SIGNED_AMOUNTS);
    },
    passages(fields) {
      const likely = top(fields, MOST_LABEL_FIELDS, (it) => labelling(it, LABEL_LENGTHS[1]).shown.length);
      const tries = LABEL_LENGTHS.flatMap((length) => likely.map((values) => labelling(values, length)));
      const searches = tries.map(({ labels, shown }) => ({ labels, mentions: mentionsOf(layout, shown) }));
      // A label that several items share tells little of each.
      const [best] = top(searches, 1, ({ labels, mentions }) => {
        const found = [...new Set(mentions.map((it) => it.label))];
        return found.reduce((total, label) => total + 1 / labels.filter((it) => it === label).length, 0);
      });
      if (!best) return [];
      const byLabel = groupsOf(rangesAround(layout, best.mentions), (it) => it.label);
      const texts = new Map(byLabel.map((all) => [all[0].label, all.map((it) => textIn(layout, it)).join(" | ")]));
      return best.labels.map((it) => texts.get(it ?? ""));
    },
  };
}
