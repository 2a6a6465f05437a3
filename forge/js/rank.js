// Scores a strategy by the share of the page's text that its rows explain, so that the list a person sees wins over
// the menu, the translations and the analytics that the page also holds.
import { nonNull, share, sum } from "./common.js";
import { locatorOf } from "./dom/passages.js";
import { MAX_COUNTED_LENGTH } from "./dom/tree.js";

/** @import { Column, Strategy, Tree } from "./types.js" */
/**
 * @typedef {object} Scorer
 * @property {(value: unknown) => boolean} isShown
 * @property {import("./dom/passages.js").Locator} [locator] Absent where there is no page.
 * @property {(kind: Strategy["kind"], columns: Column[], weight: number) => number} score
 */

/**
 * A score multiplier for each kind of strategy. The data that a page is drawn from is favoured because it outlasts markup,
 * and because a page rewords some of it (a time as "2 hours ago"), so it cannot explain all of the text. JSON-LD and
 * feeds are made for other readers, and are often stale or of another length, so they are the last resort.
 */
const KIND_FACTOR = { api: 1.35, state: 1.3, dom: 1, json_ld: 0.3, feed: 0.15 };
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
 * Splits a value into words, pairs of ideographs, and numbers. Numbers are reduced to their digits, so that 24932 cents
 * match "$249.32".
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
    text.match(/[\u3040-\u9fff]+/g)?.flatMap((run) => [...run.slice(1)].map((character, at) => run[at] + character)) ??
    [];
  return [...pairs, ...words.map((word) => (/^\d/.test(word) ? word.replace(/\D/g, "").replace(/0+$/, "") : word))];
}

/**
 * A factor from 0 to 1 that penalizes a list with few rows or columns, which is seldom what the user wants.
 * @param {number} rows
 * @param {number} columns
 */
export const listLikeness = (rows, columns) => Math.min(1, (rows - 1) / 4) * ([0, 0.3, 0.6][columns] ?? 1);

/**
 * Scores strategies against the text of a page.
 * @param {Tree} tree
 * @returns {Scorer & {total: number}} `total` is the weight of all the page's text.
 */
export function pageScorer(tree) {
  const runs = tree.nodes
    .flatMap(({ content, prominence }) => {
      const texts = prominence > 0 ? content.filter((child) => typeof child === "string") : [];
      return texts.map((text) => ({
        words: wordsOf(text),
        weight: prominence * Math.min(text.trim().length, MAX_COUNTED_LENGTH),
      }));
    })
    .filter((run) => run.words.length > 0);
  const total = Math.max(sum(runs.map((run) => run.weight)), 1);
  const onPage = new Set(runs.flatMap((run) => run.words));
  const isShown = (/** @type {unknown} */ value) =>
    share(wordsOf(value).slice(0, SHOWN.words), (word) => onPage.has(word)) >= SHOWN.share;
  return {
    total,
    isShown,
    locator: locatorOf(tree, isShown),
    score(kind, columns, weight) {
      const values = columns
        .flatMap((column) => nonNull(column.values.flat()))
        .filter((value) => !/^(https?:)?\//.test(value));
      const known = new Set(values.flatMap(wordsOf));
      const explained = runs.filter(({ words }) => share(words, (word) => known.has(word)) >= MIN_EXPLAINED_SHARE);
      const rows = columns[0].values.length;
      // Rows that the page does not show are its later pages in an API, but other things altogether in a feed.
      const shown = share((columns.find((column) => /title|name/i.test(column.name)) ?? columns[0]).values, isShown);
      const fidelity = kind === "feed" ? shown : 0.85 + 0.15 * shown;
      const likeness = listLikeness(rows, columns.length) * (weight < NESTED_LIST.belowWeight ? NESTED_LIST.factor : 1);
      return (sum(explained.map((run) => run.weight)) / total) * fidelity * likeness * KIND_FACTOR[kind];
    },
  };
}

/**
 * Scores strategies for a URL that is itself JSON or XML, by how much of the document their values cover.
 * @param {number} length The length of the document.
 * @returns {Scorer}
 */
export const documentScorer = (length) => ({
  isShown: () => false,
  score(_kind, columns, weight) {
    const lengths = columns.flatMap((column) =>
      nonNull(column.values).map((value) => Math.min(String(value).length, MAX_DATA_VALUE_LENGTH)),
    );
    const isBare = columns.length === 1 && lengths.length < 20 && sum(lengths) < length / 4;
    return isBare
      ? 0
      : weight * (sum(lengths) / length) ** 0.25 * (columns[0].values.length > 1 ? 1 : SINGLE_ROW_FACTOR);
  },
});
