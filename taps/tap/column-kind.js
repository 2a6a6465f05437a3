// Decides which cells `sort` treats as numbers. "28 Days" is a duration beside "5 hours", and a title beside "Alien".
/** @import { Cell } from "./cells.js" */
import { isBare } from "./cells.js";

/** A column of amounts has few different values without digits, as "n/a", "Free" and "Sold out". */
const MAX_PLACEHOLDERS = 5;
/** Text with a currency sign and more words than this is a sentence, not a price. */
const MAX_PRICE_WORDS = 3;
const VERSION = /^v?\d+(?:\.\d+)*(?:[-+]?[a-z][\w.+-]*|-[\w.+-]+)?$/i;

/**
 * Whether these are versions or IP addresses, in which "1.10" comes after "1.9".
 * @param {Cell[]} cells The cells that contain digits.
 */
export function areVersions(cells) {
  const isOnlyVersion = (/** @type {Cell} */ { text, quantity }) => !quantity && /^(?:v\d|\d+\.\d+\.\d)/i.test(text);
  return cells.some(isOnlyVersion) && cells.every(({ text }) => VERSION.test(text));
}

/**
 * A test for the cells that say what they measure: by a currency, a unit, a multiplier, or a label that recurs.
 * @param {Cell[]} cells
 * @returns {(cell: Cell) => boolean}
 */
function measureTest(cells) {
  const counts = new Map();
  for (const { quantity } of cells) {
    if (quantity?.label) counts.set(quantity.label, (counts.get(quantity.label) ?? 0) + 1);
  }
  return ({ text, quantity }) => {
    if (!quantity) return /\p{Sc}/u.test(text) && (text.match(/\p{L}+/gu) ?? []).length <= MAX_PRICE_WORDS;
    const { currency, word, exponent, label } = quantity;
    if (currency) return true;
    // Two capitalized words make a name, as in "12 Main Street".
    if (counts.get(label) > 1) return !/\p{Lu}\p{Ll}+ \p{Lu}/u.test(text);
    // A capital after the unit makes a title, as in "28 Days Later".
    return Boolean(word || exponent) && !(label && / \p{Lu}\p{Ll}+$/u.test(text));
  };
}

/**
 * The cells to sort as numbers: every cell with digits in a column of amounts, and otherwise only the bare numbers.
 * @param {Cell[]} cells
 */
export function numericCells(cells) {
  const withDigits = cells.filter((cell) => cell.hasDigits);
  if (withDigits.every(isBare)) return withDigits;
  const isMeasure = measureTest(withDigits);
  const measures = withDigits.filter(isMeasure);
  const plain = withDigits.filter((cell) => isBare(cell) && !isMeasure(cell));
  const numbers = measures.length + plain.length;
  const others = withDigits.length - numbers;
  const words = new Set(cells.filter(({ text, hasDigits }) => text && !hasDigits).map(({ text }) => text)).size;

  const areMost = numbers > others + words;
  const areAll = others === 0 && words <= MAX_PLACEHOLDERS && (numbers > 1 || measures[0]?.quantity?.currency);
  return measures.length > 0 && (areMost || areAll) ? withDigits : plain;
}
