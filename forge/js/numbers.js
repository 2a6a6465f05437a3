// Decides whether a column of text is a column of numbers. Text is never wrong, so any doubt leaves it as text.

import { commaNumber, number, unitOf, wordsBeside } from "../../stdlib/plans/values.js";
import { countDistinct, nonNull, share, topBy } from "./common.js";

const COMMA_LANGUAGES =
  /^(bg|ca|cs|da|de|el|es|et|fi|fr|hr|hu|id|it|lt|lv|nb|nl|no|pl|pt|ro|ru|sk|sl|sr|sv|tr|uk|vi)\b/i;
/**
 * Words that scale a number in a way that `number` and `commaNumber` do not handle, or that the next row may replace
 * with a larger unit.
 */
const SCALE_WORDS =
  /\b([kmbtw]|bn|mn|mio|mrd|mln|tsd|mil|\w+illion\w*|thousand|lakh|crore|[kmgt]i?b|ago|sec(ond)?|hour|hr|day|week|month|year)\b|[千百萬億만천前]|тыс|млн/iu;
const RATE = /(\/ ?|\b(per|an?|this|last) )(hour|hr|day|week|month|year)\b/;
const MONTH = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b/i;

export const CURRENCY = /\p{Sc}|\b(USD|EUR|GBP|CHF|JPY|CNY|kr)\b|zł|Kč|元|円/u;
const MAX_DATE_LENGTH = 40;
const MAX_AMOUNT_LENGTH = 60;
/** The longest that the words around a number may be, as in "12 comments". */
const MAX_LABEL_LENGTH = 24;
/** The share of a column's texts that must contain a digit. */
const MIN_NUMERIC_SHARE = 0.6;

/** @param {string} text */
export function isDate(text) {
  if (text.length > MAX_DATE_LENGTH) return false;
  const numeric =
    /\b\d{4}[-/.]\d\d?[-/.]\d\d?|\b\d\d?[-/.]\d\d?[-/.]\d{4}\b|\b\d\d?\/\d\d?\/\d\d\b|\b\d\d?\.? (de )?\p{L}{3,10}\.?,? (de )?(19|20)\d\d\b|\d月\d|\d.{0,12}(\bago\b|前$)/u;
  return numeric.test(text) || /^(today|yesterday|昨天|今天|刚刚)/i.test(text) || (MONTH.test(text) && /\d/.test(text));
}

/**
 * Whether a text is a code, a date, or an amount that `number` and `commaNumber` would misread.
 * @param {string} text
 */
function isDoubtful(text) {
  const label = wordsBeside(text).toLowerCase().replace(RATE, "");
  const isCode = /(^|[^\d.,\s]|^\D+\s)0\d|\d{13}|[a-z]-?\d/i.test(text.replace(CURRENCY, " "));
  // A number after a word is part of a name, as in "Gate 12", unless the word is a caption or the amount is money.
  const isName = /^[^\d:：]*\p{L}[^\d:：]*\d/u.test(text) && !CURRENCY.test(text);
  const isDebit = /^\(.*(\p{Sc}|\.\d\d\))|[-–−]\s+\p{Sc}?\d|–\p{Sc}?\d|\d-$/u.test(text);
  return (
    isCode ||
    isName ||
    isDebit ||
    isDate(text) ||
    label.length > MAX_LABEL_LENGTH ||
    SCALE_WORDS.test(label.replace(/s\b/g, ""))
  );
}

/**
 * Returns the helper that parses a column as numbers, if each text with a digit in it is one amount in the same unit.
 * @param {(string | null)[]} texts
 * @param {string} lang The page's language, which decides what "1.234" is.
 */
export function readerFor(texts, lang) {
  const all = nonNull(texts);
  const amounts = all.filter((text) => /\d/.test(text));
  if (amounts.length === 0 || amounts.length < all.length * MIN_NUMERIC_SHARE) return undefined;
  if (
    amounts.some((text) => text.length > MAX_AMOUNT_LENGTH || isDoubtful(text)) ||
    countDistinct(amounts.map(unitOf)) > 1
  )
    return undefined;
  const readers = [number, commaNumber].filter((read) => amounts.every((text) => read(text) !== null));
  if (readers.length < 2) return readers[0];
  const usesComma = COMMA_LANGUAGES.test(lang);
  const usual = usesComma ? commaNumber : number;
  const unclear = amounts.filter((text) => number(text) !== commaNumber(text));
  // Three decimals are rare in a price or a count: the page may not write as its language does.
  const hasThreeDecimals = share(unclear, (text) => (usesComma ? /\d,\d{3}/ : /\d\.\d{3}/).test(text)) > 0;
  const isMeasure = !usesComma && amounts.every((text) => unitOf(text) === "" && /\.\d{3}/.test(text));
  return hasThreeDecimals && !isMeasure ? undefined : usual;
}

/**
 * Whether a column of this name holds digits that are not an amount.
 * @param {string} name
 */
export const isCodeName = (name) =>
  /(^|_)(sku|isbn\d*|ean|upc|zip|postcode|postal|phone|tel|fax|code|version|serial|ref|reference|docket|no|nr|account|pin)(_|$)/.test(
    name,
  );

/**
 * Whether some texts are identifiers: bare digits, all different and of one length, that are not years or round amounts.
 * @param {string[]} texts
 */
const areIdentifiers = (texts) =>
  texts.every((text) => /^\d{5,}$/.test(text) && text.length === texts[0].length) &&
  countDistinct(texts) === texts.length &&
  share(texts, (text) => text.endsWith("0")) <= 0.5;

/**
 * The part of a rule that reads a column as numbers. It is empty for a column that stays text.
 * @param {{name: string, texts: (string | null)[], reader?: (text: any) => number | null}} column
 * @returns {import("../../stdlib/plan.js").Conversion}
 */
export function numberRule({ name, texts, reader }) {
  const amounts = nonNull(texts).filter((text) => /\d/.test(text));
  const isCount = /(^|_)(count|total|amount|price|salary|population|people|points|score|\w+s)$/.test(name);
  if (!reader || isCodeName(name) || (areIdentifiers(amounts) && !isCount)) return {};
  const [unit] = topBy(amounts.map(wordsBeside), 1, (words) => words.length);
  return {
    as: amounts.some((text) => CURRENCY.test(text)) ? "price" : "number",
    ...(reader === commaNumber && { decimal: "," }),
    ...(unitOf(unit) && { unit }),
  };
}
