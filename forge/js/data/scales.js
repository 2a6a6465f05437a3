// Finds the fields that a page shows at a different scale from its data: cents, micros, or a fraction as a percent. A
// wrong rescaling is as bad as a missed one, so a value is compared only with its own item's passage (the part of the
// page about that item). A number that the page shows unscaled, or that another field explains, is not evidence.

import { scaled } from "../../../stdlib/plans/values.js";
import { amountsIn } from "../amounts.js";
import { countDistinct, groupsOf, nonNull, share, snakeCase, sum, topBy } from "../common.js";

/** @import { Amount } from "../amounts.js" */
/** @import { Locator } from "../dom/passages.js" */
/** @import { Field } from "./columns.js" */
/**
 * @typedef {object} Scale Without `factor` or `factors`, the field is money in a unit that is not known.
 * @property {number} [factor]
 * @property {Map<string, number>} [factors] A factor for each currency code, if the items have several.
 * @property {Field} [currency]
 * @typedef {object} Item
 * @property {number} index
 * @property {Amount[]} amounts The numbers in its passage.
 * @property {boolean} isLocated Whether its passage was found. If not, `amounts` are the whole page's.
 * @property {Set<number>} explained The values that its fields are known to give.
 * @typedef {{item: Item, amount: Amount, isExact: boolean}} Match
 * @typedef {{factor: number, matches: Match[]}} Finding
 */

const PERCENT = 100;
const FACTORS = [0.01, 0.001, 1e-6, PERCENT, 0.1, 1e-4, 1e-5, 1e-8, 1e-9];
/** The share of the shown items that must agree, unless the matches are too precise to be chance. */
const MIN_AGREEING_SHARE = 0.6;
/** How many distinct values must agree, for a field whose name does not support what the page shows. */
const MIN_VALUES = 3;
/** How many digits must match to rule out chance: for a field named as money, for any other, and with no passages. */
const MIN_DIGITS = { named: 3, unnamed: 6, unlocated: 12 };
/** How many items may show a field at another scale by chance, as a fraction of those that agree. */
const MAX_DISSENT = 0.2;
/** A field tracks a price if it is within this ratio of it, in this share of the items. */
const TRACKS_PRICE = { ratio: 4, share: 0.8 };
/** The share of a field's values that must be numbers. The rest may be such as "n/a". */
const MIN_NUMERIC_SHARE = 0.6;
/** The part of a last digit that floating-point error may account for. */
const FLOAT_TOLERANCE = 1e-6;
/** What is added to a match's weight of 1, to break ties between readings. */
const BONUS = { price: 0.02, exact: 0.01, unlikely: -0.015 };

/** @param {string} words */
const nameWith = (words) => new RegExp(`(^|_)(${words})(_|$)`);
const MONEY = nameWith(
  "\\w*prices?|costs?|amount|(sub)?total|fees?|tax|vat|msrp|rrp|was|compare_at|discount|savings?|shipping|balance|salary|deposit|rent|fare|revenue|budget|profit|margin|refund",
);
const RATE = nameWith("rate|ratio|share|percent(age)?|pct|discount|change|progress|probability|score");
/** A name that states its unit, which rescaling would make untrue. */
const UNIT =
  /(^|_)(cents?|pence|pennies|minor|subunits?|[a-z]*millis?|thousandths|micros?|nanos|bps|basis_points|fraction|bytes|grams|met(er|re)s|(milli)?seconds)(_|$)|_(ms|g|mg|mm|cm|m|ml|e\d)$/;
const NEVER_SCALED = /(^|_)([a-z]{0,2}id|uuid|sku|code|ean|upc|gtin|isbn|zip|rank|position|year|count|at)$|^num_/;
const NOT_MONEY = nameWith(
  "days?|hours?|time|date|weight|width|height|length|stock|quantity|qty|reviews|views|sold|percent|pct|rate",
);

/**
 * A field's whole path in snake case. Its `name` may leave out a telling wrapper, as in `price.value`.
 * @param {Field} field
 */
const wordsOf = ({ path }) => snakeCase(JSON.stringify(path));

/** @param {Field} field */
const isNamedMoney = (field) => MONEY.test(wordsOf(field)) && !NOT_MONEY.test(wordsOf(field));

/**
 * The absolute values that a field has for an item. Zero is left out, since it is the same at any scale.
 * @type {(field: Field, index: number) => number[]}
 */
const magnitudesAt = ({ values }, index) =>
  nonNull([values[index]].flat().map((value) => scaled(value, 1)))
    .map(Math.abs)
    .filter(Boolean);

/** @param {Field} field */
function isMeasure(field) {
  const given = nonNull(field.values.flat()).filter((value) => value !== "");
  return !NEVER_SCALED.test(wordsOf(field)) && share(given, (value) => scaled(value, 1) !== null) >= MIN_NUMERIC_SHARE;
}

/**
 * Whether an amount is formatted as this field would be, after scaling by `factor`.
 * @type {(field: Field, factor: number, amount: Amount, item: Item) => boolean}
 */
function couldShow(field, factor, { sign, step }, { amounts }) {
  if (factor === 1) return true;
  if (factor === PERCENT) return sign === "percent";
  if (sign !== undefined || step < 1) return true;
  // A bare whole number, such as a rank, equals a round value at some scale too easily.
  return isNamedMoney(field) && !amounts.some((amount) => amount.sign === "currency");
}

/**
 * The items whose passages show a field's value times a factor, each with its best match.
 * @type {(field: Field, factor: number, items: Item[]) => Match[]}
 */
function matchesOf(field, factor, items) {
  return items.flatMap((item) => {
    const matches = magnitudesAt(field, item.index).flatMap((size) => {
      const wanted = scaled(size, factor) ?? 0;
      const near = item.amounts.filter((amount) => Math.abs(amount.value - wanted) < amount.step);
      return near.flatMap((amount) => {
        if (amount.value === 0 || !couldShow(field, factor, amount, item)) return [];
        const gap = Math.abs(amount.value - wanted);
        const isExact = gap < amount.step * FLOAT_TOLERANCE;
        const mayBeRounded = item.isLocated && (amount.sign || amount.step !== 1);
        // "1.2k" may be cut short, where a price or a percent is rounded to the nearest.
        const isNear = amount.isAbbreviated || gap <= amount.step * (0.5 + FLOAT_TOLERANCE);
        return isExact || (mayBeRounded && isNear) ? [{ item, amount, isExact }] : [];
      });
    });
    return topBy(matches, 1, (match) => weightOf(field, match));
  });
}

/** @type {(field: Field, match: Match) => number} */
function weightOf(field, { amount, isExact }) {
  const isPrice = isNamedMoney(field) && amount.sign === "currency";
  return 1 + (isPrice ? BONUS.price : 0) + (isExact ? BONUS.exact : 0) + (amount.isUnlikely ? BONUS.unlikely : 0);
}

/** The significant digits that some matches agree in, counting each value once. @param {Match[]} matches */
const digitsOf = (matches) =>
  sum(
    [...new Set(matches.map((match) => String(match.amount.value)))].map(
      (digits) => digits.replace(/\D/g, "").replace(/^0+|0+$/g, "").length,
    ),
  );

/**
 * The factor that explains a field best. In a tie, the field is left unscaled.
 * @type {(field: Field, items: Item[]) => Finding & {isDisputed: boolean}}
 */
function bestFinding(field, items) {
  const findings = [1, ...FACTORS].map((factor) => ({ factor, matches: matchesOf(field, factor, items) }));
  const [best] = topBy(findings, 1, ({ matches }) => sum(matches.map((match) => weightOf(field, match))));
  // A page may pick a unit for each item, as with kB and MB.
  const rivals = isNamedMoney(field) ? findings.slice(0, 1) : findings;
  const agreeing = new Set(best.matches.map((match) => match.item));
  const dissent = new Set(
    rivals.flatMap((finding) => finding.matches.map(({ item }) => item)).filter((item) => !agreeing.has(item)),
  );
  return { ...best, isDisputed: dissent.size > best.matches.length * MAX_DISSENT };
}

/**
 * Whether a finding is more than chance.
 * @param {Field} field
 * @param {Finding} finding
 * @param {Item[]} items
 * @param {boolean} hasPrecedent Whether it looks like a price that is already known to have this factor.
 */
function isConvincing(field, { matches }, items, hasPrecedent) {
  const fitsName = (/** @type {Match} */ { amount }) =>
    amount.sign === "percent" ? RATE.test(wordsOf(field)) : isNamedMoney(field) && (amount.sign || amount.step < 1);
  const unexplained = matches.filter(({ item, amount }) => !item.explained.has(amount.value));
  const precise = unexplained.filter((match) => match.isExact && (match.amount.sign || fitsName(match)));
  const valuesIn = (/** @type {Match[]} */ all) => countDistinct(all.map((match) => match.amount.value));
  const areMost = (/** @type {Match[]} */ all) =>
    all.length >= items.filter((item) => magnitudesAt(field, item.index).length).length * MIN_AGREEING_SHARE;

  if (hasPrecedent && precise.length > 0) return true;
  if (!items[0].isLocated) {
    return valuesIn(precise) >= MIN_VALUES && (areMost(precise) || digitsOf(precise) >= MIN_DIGITS.unlocated);
  }
  if (areMost(matches.filter(fitsName))) return true;
  if (areMost(unexplained) && (valuesIn(unexplained) >= MIN_VALUES || digitsOf(unexplained) >= MIN_DIGITS.unnamed))
    return true;
  if (areMost(precise) && digitsOf(precise) >= MIN_DIGITS.named) return true;
  return digitsOf(precise) >= MIN_DIGITS[isNamedMoney(field) ? "named" : "unnamed"];
}

/**
 * Whether a field is money by its name, or by rising and falling with a price.
 * @type {(field: Field, price: Field) => boolean}
 */
function resembles(field, price) {
  if (NOT_MONEY.test(wordsOf(field))) return false;
  const ratios = field.values
    .map((_, index) => magnitudesAt(field, index)[0] / magnitudesAt(price, index)[0])
    .filter(Boolean);
  const isClose = (/** @type {number} */ ratio) => Math.max(ratio, 1 / ratio) <= TRACKS_PRICE.ratio;
  return isNamedMoney(field) || share(ratios, isClose) >= TRACKS_PRICE.share;
}

/**
 * The factor of each field that some items show, which is 1 for one shown as it is. It is undefined for money whose
 * unit is in doubt.
 * @type {(fields: Field[], items: Item[]) => Map<Field, number | undefined>}
 */
function factorsAmong(fields, items) {
  /** @type {Map<Field, number | undefined>} */
  const factors = new Map();
  /** @type {Field[]} */
  const prices = [];
  const findings = fields.map((field) => ({ field, ...bestFinding(field, items) }));
  // The best-supported findings go first: each explains some of the page's numbers, and sets a precedent for the rest.
  const ordered = topBy(findings, findings.length, ({ field, matches }) =>
    sum(matches.map((match) => weightOf(field, match))),
  );
  for (const { field, isDisputed, ...finding } of ordered.filter((candidate) => candidate.matches.length > 0)) {
    const { factor, matches } = finding;
    const hasPrecedent = prices.some((price) => factors.get(price) === factor && resembles(field, price));
    if (factor !== 1 && !isConvincing(field, finding, items, hasPrecedent)) continue;
    const isMoney = matches.some(({ amount }) => (amount.sign ? amount.sign === "currency" : isNamedMoney(field)));
    if (isDisputed && !isMoney) continue;
    factors.set(field, isDisputed ? undefined : factor);
    if (isMoney && factor !== 1) prices.push(field);
    for (const { item, amount } of matches) item.explained.add(amount.value);
  }
  for (const field of fields) {
    if (!factors.has(field) && prices.some((price) => resembles(field, price))) factors.set(field, undefined);
  }
  return factors;
}

/**
 * The items that the page shows. Where none has a text to be found by, each is compared with the whole page.
 * @type {(fields: Field[], locator: Locator) => Item[]}
 */
function shownItems(fields, locator) {
  const passages = locator.passages(fields.map((field) => field.values));
  const isLocated = passages.some(Boolean);
  const signed = isLocated ? [] : locator.signedAmounts();
  return fields[0].values.flatMap((_, index) => {
    const passage = passages[index];
    if (isLocated && !passage) return [];
    const explained = new Set(fields.flatMap((field) => magnitudesAt(field, index)));
    return { index, isLocated, explained, amounts: passage ? amountsIn(passage) : signed };
  });
}

/**
 * The field of currency codes, if the items have several. The scale can depend on it, since a yen has no cents.
 * @param {Field[]} fields
 */
const currencyAmong = (fields) =>
  fields.find((field) => {
    const codes = nonNull(field.values);
    return (
      /curr|ccy/.test(wordsOf(field)) && countDistinct(codes) > 1 && codes.every((code) => /^[a-z]{3}$/i.test(code))
    );
  });

/**
 * How to bring the chosen fields to the scale that the page shows. Those that need nothing are left out.
 * @param {Field[]} chosen
 * @param {Field[]} all
 * @param {Locator} locator
 * @returns {Map<Field, Scale>}
 */
export function scalesOf(chosen, all, locator) {
  /** @type {Map<Field, Scale>} */
  const scales = new Map();
  const measures = chosen.filter(isMeasure);
  const items = measures.length ? shownItems(all, locator) : [];
  if (items.length === 0) return scales;
  const copyOf = (/** @type {Item[]} */ some) => some.map((item) => ({ ...item, explained: new Set(item.explained) }));
  const overall = factorsAmong(measures, copyOf(items));
  const currency = currencyAmong(all);
  const codeOf = (/** @type {Item} */ item) => currency?.values[item.index];
  const groups = groupsOf(items.filter(codeOf), codeOf).map((group) => {
    return { code: String(codeOf(group[0])), factors: factorsAmong(measures, copyOf(group)) };
  });
  for (const field of measures.filter((measure) => !UNIT.test(wordsOf(measure)))) {
    const known = groups.flatMap(({ code, factors }) => {
      const factor = factors.get(field);
      return factor ? [/** @type {const} */ ([code, factor])] : [];
    });
    const isMoney = isNamedMoney(field) || (overall.has(field) && !overall.get(field));
    if (isMoney && known.some(([, factor]) => factor !== 1)) scales.set(field, { currency, factors: new Map(known) });
    else if (overall.has(field) && overall.get(field) !== 1) scales.set(field, { factor: overall.get(field) });
  }
  return scales;
}
