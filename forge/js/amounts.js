// Finds the numbers in a page's text, in any locale's format. Text alone does not say what "1.299" is, so a number
// may have several readings, and the caller weighs them against the data behind the page.

/**
 * @typedef {object} Amount
 * @property {number} value The absolute value.
 * @property {number} step The place value of its last digit, which bounds how far it may have been rounded.
 * @property {"currency" | "percent"} [sign] The kind of symbol next to it.
 * @property {boolean} [isUnlikely] Whether it reads three digits as decimals when they could be thousands.
 * @property {boolean} [isAbbreviated] Whether it had a multiplier, as in "1.2k".
 */

/** Marks the end of an element's text. Digits on its two sides may be one number or two. */
export const BREAK = "\n";

const THREE_DECIMAL_CURRENCIES = "kwd|kd|bhd|bd|omr|jod|jd|tnd|dt|iqd|lyd|د\\.[كبأتل]|ر\\.ع";
const CURRENCIES = [
  "\\p{Sc}|[元円원]",
  "usd|eur|gbp|chf|jpy|cny|rmb|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|ron|rub|uah|inr|brl|mxn|krw|sgd|hkd|zar|aed|sar",
  "kr|zł|kč|ft|lei|tl|rp|rs|rm|fr|руб|грн|лв",
  THREE_DECIMAL_CURRENCIES,
].join("|");
const MULTIPLIERS = /** @type {[RegExp, number][]} */ ([
  [/^\s*((k|thousand|tsd|mil|tys|тыс)(?!\p{L})|[千천])/iu, 1e3],
  [/^(\s*[万萬만]|w(?!\p{L}))/iu, 1e4],
  [/^\s*(lakhs?|lacs?)(?!\p{L})/iu, 1e5],
  [/^(m|\s*(M|[Mm](n|io|ln|ill\p{L}*)|млн))(?!\p{L})/u, 1e6],
  [/^\s*(crores?|cr)(?!\p{L})/iu, 1e7],
  [/^\s*[亿億억]/u, 1e8],
  [/^\s*(b|bn|mrd|billions?|млрд)(?!\p{L})/iu, 1e9],
]);
/** How many characters on each side of a number are searched for its symbol or multiplier. */
const CONTEXT_LENGTH = 12;
/** These match a currency symbol that belongs to the previous number ("9 € 4.5") or to the next one ("4.5 $9"). */
const SIGN_OF_EARLIER = /\d ?[\p{Sc}\p{L}]+\.?\s+$|[元円원]\s*$/u;
const SIGN_OF_LATER = /^\s+\p{Sc}\n?\d/u;
const NUMBER = /\d+(?:[.,'’]\d+| \d{3}(?!\d))*/g;
/** Digits with no groups, or in groups of three, or of two and then three as in India. */
const WHOLE = /^(\d+|[1-9]\d{0,2}([.,'’ ])(\d{2,3}\2)*\d{3})$/;

/**
 * Builds a test for whether one of `words` comes just before or after a number, and belongs to that number.
 * @type {(words: string) => (before: string, after: string) => boolean}
 */
function adjacentTo(words) {
  const leads = new RegExp(`(?<![a-z](?=[a-z]))(${words})\\.?[\\s−-]*$`, "iu");
  const follows = new RegExp(`^([.,][-–])?\\s*(${words})(?!(?<=[a-z])[a-z])`, "iu");
  return (before, after) =>
    (leads.test(before) && !SIGN_OF_EARLIER.test(before)) || (follows.test(after) && !SIGN_OF_LATER.test(after));
}
const hasCurrency = adjacentTo(CURRENCIES);
const hasThreeDecimalCurrency = adjacentTo(THREE_DECIMAL_CURRENCIES);

/**
 * Converts a digit of any script to ASCII. Unicode keeps each script's digits together and in order, from zero.
 * @param {string} digit
 */
function asciiDigit(digit) {
  const codePoint = digit.codePointAt(0) ?? 0;
  let offset = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(codePoint - offset - 1))) offset += 1;
  return String(offset % 10);
}

/** @param {string} text */
const withAsciiNumbers = (text) =>
  text
    .replace(/(?![0-9])\p{Nd}/gu, asciiDigit)
    .replace(/[٫．]/g, ".")
    .replace(/(?<=\d)[٬，](?=\d)/g, ",")
    .replace(/[٪％]/g, "%")
    .replace(/[\u200e\u200f\u061c]/g, "")
    .replace(/[^\S\n]/g, " ");

/**
 * The possible values of a run of digits and separators.
 * @param {string} digits
 * @param {boolean} hasThreeDecimals Whether three decimals are to be expected.
 * @returns {Amount[]}
 */
function readingsOf(digits, hasThreeDecimals) {
  const digitsOnly = (/** @type {string} */ text) => text.replace(/\D/g, "");
  const asWhole = WHOLE.test(digits) ? [{ value: Number(digitsOnly(digits)), step: 1 }] : [];
  const [, whole, point, fraction] = /^(.+)([.,])(\d+)$/.exec(digits) ?? [];
  if (!whole || !WHOLE.test(whole) || whole.includes(point)) return asWhole;
  const asDecimal = { value: Number(`${digitsOnly(whole)}.${fraction}`), step: 10 ** -fraction.length };
  return asWhole.length === 0 || hasThreeDecimals ? [asDecimal] : [...asWhole, { ...asDecimal, isUnlikely: true }];
}

/** @type {(text: string) => Amount[]} */
function scan(text) {
  return [...text.matchAll(NUMBER)].flatMap(({ 0: digits, index }) => {
    const end = index + digits.length;
    const [before, after] = [
      text.slice(Math.max(0, index - CONTEXT_LENGTH), index),
      text.slice(end, end + CONTEXT_LENGTH),
    ];
    const isPercent = /^\s*%/.test(after) || /(?<!\d\s*)%\n?$/.test(before);
    /** @type {Amount["sign"]} */
    const sign = isPercent ? "percent" : hasCurrency(before, after) ? "currency" : undefined;
    const [, multiplier] = MULTIPLIERS.find(([pattern]) => pattern.test(after)) ?? [];
    // "2 499,00" may also be a count and then a price.
    const spellings = digits.includes(" ") ? [digits, digits.slice(digits.indexOf(" ") + 1)] : [digits];
    const readings = spellings.flatMap((spelling) => readingsOf(spelling, hasThreeDecimalCurrency(before, after)));
    const plain = readings.map((reading) => ({ ...reading, sign }));
    if (!multiplier) return plain;
    const multiplied = readings.map(({ value, step }) => {
      return { value: value * multiplier, step: step * multiplier, sign, isAbbreviated: true };
    });
    // A lone letter after a price may be a size.
    return sign === "currency" && /^\s+[a-z]\b/i.test(after) ? [...multiplied, ...plain] : multiplied;
  });
}

/**
 * Returns every possible reading of every number in a text.
 * @param {string} text
 * @returns {Amount[]}
 */
export function amountsIn(text) {
  const separate = withAsciiNumbers(text);
  // A price is often split between elements: at its decimal mark, or with raised cents and no mark.
  const joined = separate
    .replace(/(?<=\d)\n?([.,])\n?(?=\d)/g, "$1")
    .replace(/(?<=\p{Sc}\s?\d[\d,]*)\n(?=\d\d(?![\d.,]))/gu, ".")
    .replace(/(?<=\d)\n(?=\d\d\s*\p{Sc}(?!\s?\d))/gu, ",")
    .replace(/(?<=\d)\n?(\p{Sc})\n?(\d\d)(?![\d.,])/gu, ",$2$1");
  return joined === separate ? scan(separate) : [...scan(separate), ...scan(joined)];
}
