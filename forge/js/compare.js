// Compares a list in the page's data with the list that the page shows. The data is the better source only if it is the
// same list: neither a part of it, nor more that the page has filtered out.
import { dataValue } from "../../stdlib/plans/data.js";
import { leavesOf, pathOf } from "../../stdlib/plans/paths.js";
import { fold, share } from "./common.js";

/** @import { Strategy } from "./types.js" */
/** @typedef {{hasLink?: boolean, hasButton?: boolean, hasUndrawnRows?: boolean, scrolls: boolean}} More How the page's list goes on. */

/** The share of the shown rows that the data must hold to be about the same things, and to be the whole list. */
const MIN_OVERLAP = { related: 0.2, whole: 0.85 };
/** The data may have this many times the shown rows, where the page has no more to show. */
const MAX_SURPLUS = 1.2;
/**
 * Shares of the shown list's score: the most that other data gets, what an API must have to explain enough of the page,
 * and the least that it then gets.
 */
const OF_SHOWN_SCORE = { other: 0.5, enough: 0.45, preferred: 1.1 };
const MAX_ITEMS_TRIED = 5;
const PREFIX_LENGTH = 20;
const MIN_TEXT_LENGTH = 3;

/**
 * The share of one strategy's rows that have a telling text among some values.
 * @type {(strategy: Strategy, values: unknown[]) => number}
 */
export function overlapOf({ columns }, values) {
  const startOf = (/** @type {unknown} */ value) => fold(value).slice(0, PREFIX_LENGTH);
  const known = new Set(values.map(startOf).filter((text) => text.length >= MIN_TEXT_LENGTH));
  const telling = columns.filter(({ values }) => new Set(values).size > values.length / 2);
  return Math.max(
    0,
    ...telling.map((column) =>
      share(
        column.values,
        (value) => typeof value === "string" && !/^https?:/.test(value) && known.has(startOf(value)),
      ),
    ),
  );
}

/**
 * The data's columns, with a `url` if it has none and the page makes each item's address from one of its fields.
 * @type {(strategy: Strategy, shown: Strategy) => Strategy["columns"]}
 */
function withAddress({ columns, data }, shown) {
  const addresses = shown.columns.find(({ name }) => name === "url")?.values.filter(Boolean) ?? [];
  if (!data || addresses.length === 0 || columns.some(({ name }) => name === "url")) return columns;
  const known = new Set(addresses);
  const rules = data.items.slice(0, MAX_ITEMS_TRIED).flatMap((item) =>
    leavesOf(item, (value) => !Array.isArray(value)).flatMap(({ path, value }) => {
      const at = value === null || value === "" ? -1 : addresses[0].lastIndexOf(String(value));
      return at < "http://".length
        ? []
        : {
            path: pathOf(path),
            between: /** @type {[string, string]} */ ([
              addresses[0].slice(0, at),
              addresses[0].slice(at + String(value).length),
            ]),
          };
    }),
  );
  const valuesBy = (/** @type {typeof rules[0]} */ rule) => data.items.map((item) => dataValue(item, rule, ""));
  const rule = rules.find(
    (candidate) => new Set(valuesBy(candidate).filter((url) => known.has(url))).size >= known.size * MIN_OVERLAP.whole,
  );
  // A parameter after the value is often the page's own state, such as its search.
  if (!rule || /[?&]/.test(rule.between[1]) || !/^https?:\/\/[^/]+\//.test(rule.between[0])) return columns;
  return columns.toSpliced(1, 0, { name: "url", rule, values: valuesBy(rule).slice(0, columns[0].values.length) });
}

/** @type {(strategy: Strategy, shown: Strategy | undefined, more: More) => Strategy} */
export function compareWithShown(strategy, shown, { hasLink, hasButton, hasUndrawnRows, scrolls }) {
  const { data, rows, kind } = strategy;
  const overlap =
    shown && data
      ? overlapOf(
          shown,
          data.items.flatMap((item) => leavesOf(item).map(({ value }) => value)),
        )
      : 0;
  if (!shown || !data || overlap < MIN_OVERLAP.related) return strategy;

  const goesOn = hasLink || hasButton || hasUndrawnRows || scrolls;
  const hasSurplus = rows > shown.rows * MAX_SURPLUS + 1;
  const canGoOn = kind === "api" ? data.hasPages : hasLink;
  if (overlap < MIN_OVERLAP.whole || (hasSurplus && !goesOn) || ((hasLink || hasButton) && !canGoOn && !hasSurplus)) {
    return { ...strategy, score: Math.min(strategy.score, shown.score * OF_SHOWN_SCORE.other) };
  }
  // The page pages through data that it already has in full.
  if (kind !== "api" && hasSurplus)
    return { ...strategy, sources: strategy.sources.map((source) => ({ ...source, next: false })) };
  const isPreferred =
    kind === "api" && !data.mayBeFiltered && (goesOn || strategy.score >= shown.score * OF_SHOWN_SCORE.enough);
  return {
    ...strategy,
    score: isPreferred ? Math.max(strategy.score, shown.score * OF_SHOWN_SCORE.preferred) : strategy.score,
    columns: withAddress(strategy, shown),
  };
}
