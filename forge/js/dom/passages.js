// Finds the passage of a page that is about each item of some data, by searching for a label: a text from the item,
// such as its name.
import { amountsIn, BREAK } from "../amounts.js";
import { groupsOf, nonNull, topBy } from "../common.js";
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
const MAX_LABEL_FIELDS = 6;
const MAX_MENTIONS = 20;
const MAX_SIGNED_AMOUNTS = 400;
/** How many characters on each side of a mention can belong to its passage. */
const MAX_PASSAGE_RADIUS = 1200;
/** A letter or digit of a script that puts spaces between words. */
const IN_WORD = /[\da-z\u00c0-\u052f]/;

/**
 * Lowercases a text without changing any offset. "İ" is special because its lower case has two characters.
 * @param {string} text
 */
const folded = (text) => text.replaceAll("İ", "i").toLowerCase();

/**
 * Joins the page's visible text into one string, and records the range that each node covers.
 * @type {(tree: Tree) => Layout}
 */
function layoutOf({ nodes }) {
  let text = "";
  /** @type {Run[]} */
  const runs = [];
  const ranges = new Map();
  const visit = (/** @type {Node} */ node) => {
    const start = text.length;
    for (const child of node.prominence > HIDDEN ? node.content : []) {
      if (typeof child !== "string") visit(child);
      else if (child) {
        runs.push({ node, start: text.length, end: text.length + child.length });
        text += child;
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
 * Where some labels occur as whole words, in page order. An occurrence inside a longer label is left out.
 * @type {(layout: Layout, labels: string[]) => Mention[]}
 */
function mentionsOf({ text, runs }, labels) {
  const isEdge = (/** @type {number} */ at) =>
    !IN_WORD.test(text[at - 1] ?? "") || !IN_WORD.test(text[at] ?? "") || runs[runAt(runs, at)].start === at;
  const all = labels.flatMap((label) => {
    const found = [];
    for (let at = text.indexOf(label); at >= 0 && found.length < MAX_MENTIONS; at = text.indexOf(label, at + 1)) {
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
    const isOther = (/** @type {Mention} */ other) => other.label !== mention.label;
    const floor = mentions.slice(0, index).findLast(isOther)?.end ?? 0;
    const ceiling = mentions.slice(index).find(isOther)?.start ?? text.length;
    /** @type {[Range, Node | null]} */
    let [core, container] = [mention, runs[runAt(runs, mention.start)].node];
    while (container && rangeOf(container).start >= floor && rangeOf(container).end <= ceiling) {
      [core, container] = [rangeOf(container), container.parent];
    }
    return { mention, core, holder: container, floor, ceiling };
  });
  return groupsOf(cores, (entry) => entry.holder).flatMap((siblings) => {
    const list = rangeOf(siblings[0].holder);
    const [head, tail] = [
      text.slice(list.start, siblings[0].core.start),
      text.slice(siblings.at(-1)?.core.end, list.end),
    ];
    const numbersComeFirst = /\p{Nd}/u.test(head) && !/\p{Nd}/u.test(tail);
    return siblings.map(({ mention, core, floor, ceiling }, index) => {
      const start = numbersComeFirst ? Math.min(siblings[index - 1]?.core.end ?? list.start, core.start) : core.start;
      const end = numbersComeFirst ? core.end : Math.max(siblings[index + 1]?.core.start ?? list.end, core.end);
      return {
        label: mention.label,
        start: Math.max(start, floor, mention.start - MAX_PASSAGE_RADIUS),
        end: Math.min(end, ceiling, mention.end + MAX_PASSAGE_RADIUS),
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
 * @param {(value: unknown) => boolean} isShown A quick test that avoids most searches.
 * @returns {Locator}
 */
export function locatorOf(tree, isShown) {
  const layout = layoutOf(tree);
  /** @type {Amount[] | undefined} */
  let signed;

  /** @type {(values: unknown[], length: number) => {labels: (string | undefined)[], shown: string[]}} */
  const labelsFor = (values, length) => {
    const labels = values.map((value) => labelOf(value, length));
    return { labels, shown: [...new Set(nonNull(labels))].filter(isShown) };
  };

  return {
    signedAmounts() {
      signed ??= amountsIn(textIn(layout, { start: 0, end: layout.text.length })).filter((amount) => amount.sign);
      return signed.slice(0, MAX_SIGNED_AMOUNTS);
    },
    passages(fields) {
      const likely = topBy(fields, MAX_LABEL_FIELDS, (values) => labelsFor(values, LABEL_LENGTHS[1]).shown.length);
      const tries = LABEL_LENGTHS.flatMap((length) => likely.map((values) => labelsFor(values, length)));
      const searches = tries.map(({ labels, shown }) => ({ labels, mentions: mentionsOf(layout, shown) }));
      // A label that several items share tells little of each.
      const [best] = topBy(searches, 1, ({ labels, mentions }) => {
        const found = [...new Set(mentions.map((mention) => mention.label))];
        return found.reduce((total, label) => total + 1 / labels.filter((other) => other === label).length, 0);
      });
      if (!best) return [];
      const byLabel = groupsOf(rangesAround(layout, best.mentions), (range) => range.label);
      const texts = new Map(
        byLabel.map((all) => [all[0].label, all.map((range) => textIn(layout, range)).join(" | ")]),
      );
      return best.labels.map((label) => texts.get(label ?? ""));
    },
  };
}
