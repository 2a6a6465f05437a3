// Scores a strategy by the share of the page's text that its rows explain, so that the list a person sees wins over
// the menu, the translations and the analytics that the page also holds.
import { present, share, sum } from "./common.js";
import { locatorOf } from "./dom/passages.js";
import { LONGEST_VALUE } from "./dom/tree.js";

/** @import { Column, Strategy, Tree } from "./types.js" */
/**
 * @typedef {object} Judge
 * @property {(value: unknown) => boolean} isShown
 * @property {import("./dom/passages.js").Locator} [locator] Absent where there is no page.
 * @property {(kind: Strategy["kind"], columns: Column[], weight: number) => number} score
 */

/** Data outlasts markup, and a page rewords some of it (a time as "2 hours ago"), so it need not explain quite all. */
const FAVOUR = { api: 1.35, state: 1.3, json_ld: 1.1, feed: 1.1, dom: 1 };
/** How much of a value is split into words: before its HTML tags are removed, and after. */
const MAX_MARKUP_LENGTH = 600;
const MAX_TEXT_LENGTH = 300;
/** A value counts as shown if this share of its first words occur on the page. */
const SHOWN = { words: 12, share: 0.8 };
/** A run of the page's text counts as explained if this share of its words occur in the rows. */
const MIN_EXPLAINED_SHARE = 0.66;
/** A list with less than this weight is a detail of another list's item, and its score is multiplied by `factor`. */
const NESTED_LIST = { belowWeight: 0.5, factor: 0.8 };
/** In a data document, a value counts up to this length. */
const MAX_DATA_VALUE_LENGTH = 80;
const SINGLE_ROW_FACTOR = 0.6;

/**
 * Words, pairs of ideographs, and numbers by their digits alone: 24932 cents are "$249.32".
 * @param {unknown} value
 */
function wordsOf(value) {
  const text = String(value)
    .slice(0, MAX_MARKUP_LENGTH)
    .replace(/<[^>]*>/g, " ")
    .slice(0, MAX_TEXT_LENGTH)
    .toLowerCase();
  const words = text.match(/\d[\d.,]*|[a-z\u00c0-\u1fff\uac00-\ud7a3]+/g) ?? [];
  const pairs =
    text.match(/[\u3040-\u9fff]+/g)?.flatMap((run) => [...run.slice(1)].map((it, at) => run[at] + it)) ?? [];
  return [...pairs, ...words.map((it) => (/^\d/.test(it) ? it.replace(/\D/g, "").replace(/0+$/, "") : it))];
}

/**
 * How much a list of this size and width is like the thing that a person came for.
 * @param {number} rows
 * @param {number} columns
 */
export const listLikeness = (rows, columns) => Math.min(1, (rows - 1) / 4) * ([0, 0.3, 0.6][columns] ?? 1);

/**
 * @param {Tree} tree
 * @returns {Judge & {total: number}} `total` is the weight of all the page's text.
 */
export function pageJudge(tree) {
  const runs = tree.nodes
    .flatMap(({ content, zone }) => {
      const texts = zone > 0 ? content.filter((it) => typeof it === "string") : [];
      return texts.map((it) => ({ words: wordsOf(it), weight: zone * Math.min(it.trim().length, LONGEST_VALUE) }));
    })
    .filter((it) => it.words.length > 0);
  const total = Math.max(sum(runs.map((it) => it.weight)), 1);
  const onPage = new Set(runs.flatMap((it) => it.words));
  const isShown = (/** @type {unknown} */ value) =>
    share(wordsOf(value).slice(0, SHOWN.words), (it) => onPage.has(it)) >= SHOWN.share;
  return {
    total,
    isShown,
    locator: locatorOf(tree, isShown),
    score(kind, columns, weight) {
      const values = columns.flatMap((it) => present(it.values.flat())).filter((it) => !/^(https?:)?\//.test(it));
      const known = new Set(values.flatMap(wordsOf));
      const explained = runs.filter(({ words }) => share(words, (it) => known.has(it)) >= MIN_EXPLAINED_SHARE);
      const rows = columns[0].values.length;
      // Rows that the page does not show are its later pages in an API, but other things altogether in a feed.
      const shown = share((columns.find((it) => /title|name/i.test(it.name)) ?? columns[0]).values, isShown);
      const fidelity = kind === "feed" ? shown : 0.85 + 0.15 * shown;
      const likeness = listLikeness(rows, columns.length) * (weight < NESTED_LIST.belowWeight ? NESTED_LIST.factor : 1);
      return (sum(explained.map((it) => it.weight)) / total) * fidelity * likeness * FAVOUR[kind];
    },
  };
}

/**
 * For an address that is itself data, whose text is the data's own.
 * @param {number} length
 * @returns {Judge}
 */
export const documentJudge = (length) => ({
  isShown: () => false,
  score(_kind, columns, weight) {
    const lengths = columns.flatMap((it) =>
      present(it.values).map((value) => Math.min(String(value).length, MAX_DATA_VALUE_LENGTH)),
    );
    const isBare = columns.length === 1 && lengths.length < 20 && sum(lengths) < length / 4;
    return isBare
      ? 0
      : weight * (sum(lengths) / length) ** 0.25 * (columns[0].values.length > 1 ? 1 : SINGLE_ROW_FACTOR);
  },
});
