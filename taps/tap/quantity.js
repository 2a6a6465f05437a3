// Parses one value as a site prints it, such as "-$1,200.50", "1.2k views" or "1h 30m".
/** @import { Numeral } from "./numeral.js" */
/** @import { Meaning } from "./units.js" */
import { CURRENCY, currencyName } from "./currencies.js";
import { parseNumeral } from "./numeral.js";
import { FIRST_WORD, meaningsOf } from "./units.js";

/**
 * @typedef {object} Quantity
 * @property {Numeral} numeral
 * @property {boolean} negative
 * @property {boolean} parenthesized
 * @property {number} exponent The power of ten, from an exponent or a multiplier.
 * @property {string} currency Empty if there is none.
 * @property {string} word The unit as written, or a letter that may be a unit or a multiplier.
 * @property {Meaning[]} meanings The possible meanings of `word`.
 * @property {string} label The words that remain, as "view" or "/mo", without their plural endings.
 */

const APPROXIMATELY = /^(?:[~≈#约]|about|approx\.?|around|ca\.|from|ab|price:?) ?/i;
const PARTS = new RegExp(
  `^(?<sign>[-+])? ?(?<currency>${CURRENCY})? ?(?<innerSign>[-+])?` +
    String.raw`(?<numeral>\.?\d+(?:[.,' ]\d+)*)(?:[eE](?<exponent>[-+]?\d{1,3})(?!\w))?(?<rest>.*)$`,
  "u",
);
const PARENTHESES = new RegExp(String.raw`^(${CURRENCY}? ?)\(([^()]+)\)( ?(?:${CURRENCY}|%)?)$`, "u");
const LEADING_CURRENCY = new RegExp(`^${CURRENCY}`, "u");
/** Up to three words. More than that is a sentence that starts with a number. */
const LABEL = /^(?:\/ ?)?[\p{L}°‰][\p{L}\p{M}²³./]*(?: [\p{L}\p{M}²³./]+){0,2}$/u;
const RATING = /^(?:\/|out of) ?(5|10|100)(?: stars)?$/;
/** Shared, to save memory on a long column. @type {Meaning[]} */
const NO_MEANINGS = [];
const HASH = /^(?=.*[a-f])[\da-f]{7,}$/;

/** @param {string} text */
function normalize(text) {
  if (/^[!-~]*$/.test(text)) return text;
  return text
    .replace(/[\uff01-\uff5e\uffe0-\uffe6]/g, (fullWidth) => fullWidth.normalize("NFKC"))
    .replace(/[\u200b-\u200f\u202a-\u202e\u2066-\u2069]/g, "")
    .replace(/[\u2010-\u2014\u2212]/g, "-")
    .replace(/[’ʼ]/g, "'")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * Makes "1 reply" and "5 replies" agree. A short word is left alone, since it may be a unit's symbol.
 * @param {string} label
 */
function singular(label) {
  return label.replace(/\p{L}{4,}/gu, (word) =>
    word
      .toLowerCase()
      .replace(/^people$/, "person")
      .replace(/(?:ies|es|en|[sey])$/, ""),
  );
}

/**
 * Reads what follows the digits into the quantity: a multiplier, then a currency or a unit, then a label.
 * @param {Quantity} quantity
 * @param {string} suffix
 * @returns {Quantity | null}
 */
function withSuffix(quantity, suffix) {
  let rest = suffix.trim();
  const skip = (/** @type {string} */ word) => rest.slice(word.length).replace(/^[.+]? ?/, "");
  const firstWord = () =>
    LEADING_CURRENCY.test(rest) && !/^[kKM] ?\p{Sc}/u.test(rest) ? "" : FIRST_WORD.exec(rest)?.[0];
  if (rest.startsWith("+")) rest = skip("");

  let word = firstWord() ?? "";
  const [power, ...others] = meaningsOf(word);
  const isMoney = quantity.currency !== "" || LEADING_CURRENCY.test(skip(word));
  if (typeof power === "number" && (others.length === 0 || isMoney)) {
    quantity.exponent += power;
    rest = skip(word);
    word = firstWord() ?? "";
  }

  const currency = LEADING_CURRENCY.exec(rest)?.[0];
  if (currency) {
    // In "$30 CAD", the code says which dollar it is.
    quantity.currency = currencyName(currency);
    rest = skip(currency);
  } else if (!quantity.currency && meaningsOf(word).length > 0) {
    const meanings = meaningsOf(word).filter((meaning) => quantity.exponent === 0 || typeof meaning !== "number");
    if (meanings.length === 0) return null;
    Object.assign(quantity, { word, meanings });
    rest = skip(word);
  }

  const scale = RATING.exec(rest)?.[1];
  if (scale && Number(quantity.numeral.point ?? quantity.numeral.comma) <= Number(scale)) quantity.label = `/${scale}`;
  else if (LABEL.test(rest)) quantity.label = singular(rest);
  else if (rest !== "") return null;
  return quantity;
}

/**
 * A length of time in several units, as "1h 30m", in seconds.
 * @param {string} text
 */
function parseDuration(text) {
  const [, terms, ago = ""] = /^((?:\d+ ?[a-z]+,? ?){2,6}?)( ago)?$/i.exec(text) ?? [];
  if (!terms) return null;
  let seconds = 0;
  for (const [, count, word] of terms.matchAll(/(\d+) ?([a-z]+)/gi)) {
    const unit = meaningsOf(word).find((meaning) => typeof meaning !== "number" && meaning.dimension === "time");
    if (typeof unit !== "object") return null;
    seconds += Number(count) * unit.size;
  }
  return parseSingle(`${seconds} s${ago}`);
}

/**
 * @param {string} text
 * @returns {Quantity | null}
 */
function parseSingle(text) {
  const inner = text.includes("(") ? PARENTHESES.exec(text)?.slice(1).join("").trim() : undefined;
  const parts = PARTS.exec(inner ?? text.replace(APPROXIMATELY, ""))?.groups;
  const numeral = parts && parseNumeral(parts.numeral);
  if (!parts || !numeral) return null;
  // "5,-" is a price with no cents, "5th" is 5, and "5-" is an accountant's negative.
  const suffix = parts.rest.replace(/^[.,]--?|^(?:st|nd|rd|th)\b/, "").replace(/(?<=m|ft)2$/, "²");
  const signs = [parts.sign, parts.innerSign, suffix === "-" && "-"].filter(Boolean);
  if (signs.length > 1) return null;
  if (parts.exponent && !Number.isFinite(Number(`${numeral.point ?? numeral.comma}e${parts.exponent}`))) return null;
  const quantity = {
    numeral,
    // "(+5%)" has its own sign.
    negative: signs.length > 0 ? signs[0] === "-" : inner !== undefined,
    parenthesized: inner !== undefined && signs.length === 0,
    exponent: Number(parts.exponent ?? 0),
    currency: parts.currency ? currencyName(parts.currency) : "",
    word: "",
    meanings: NO_MEANINGS,
    label: "",
  };
  return suffix === "" || suffix === "-" ? quantity : withSuffix(quantity, suffix);
}

/**
 * Parses a text that is exactly one amount. Returns null for anything else, such as a range, a date or a sentence.
 * @param {string} text
 */
export function parseQuantity(text) {
  const normal = normalize(text);
  return HASH.test(normal) ? null : (parseSingle(normal) ?? parseDuration(normal));
}
