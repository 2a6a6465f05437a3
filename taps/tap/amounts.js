// Converts a column's numbers to one scale. A value that cannot be converted is an error, never a guess.
/** @import { Cell } from "./cells.js" */
/** @import { Mark } from "./decimal-mark.js" */
/** @import { Quantity } from "./quantity.js" */
/** @import { Meaning, Unit } from "./units.js" */
import { cellError, describe, isBare } from "./cells.js";

/**
 * @typedef {object} Amount
 * @property {Cell} cell
 * @property {number} exponent
 * @property {Unit | null} unit
 * @property {string} kind Amounts of one kind can be compared. Empty for a bare number.
 */

/** The dimension of a letter that the column does not explain. It compares only with the same letter. */
export const UNEXPLAINED = "unexplained";
/** An integer of this many digits may not fit a double. */
const LONG_INTEGER = /^\d{16,}$/;
/** How many significant digits are kept after a unit conversion, to drop its rounding error. */
const PRECISION = 15;

const dimensionOf = (/** @type {Meaning} */ meaning) => (typeof meaning === "number" ? "multiple" : meaning.dimension);

/**
 * The dimensions that the column names beyond doubt.
 * @param {Cell[]} cells
 */
function dimensionsIn(cells) {
  const dimensions = new Set();
  for (const { quantity } of cells) {
    if (quantity?.meanings.length === 1) dimensions.add(dimensionOf(quantity.meanings[0]));
    else if (quantity?.exponent) dimensions.add("multiple");
    if (quantity?.label === "ago") dimensions.add("time");
  }
  return dimensions;
}

/**
 * Chooses what an ambiguous suffix means from the rest of the column: "5m" is minutes beside "2h", metres beside "3
 * km", and millions beside "900k".
 * @param {Quantity} quantity
 * @param {string} text
 * @param {Set<string>} dimensions
 * @returns {Meaning}
 */
function chooseMeaning({ word, meanings }, text, dimensions) {
  if (meanings.length <= 1) return meanings[0] ?? 0;
  const fitting = meanings.filter((meaning) => dimensions.has(dimensionOf(meaning)));
  if (fitting.length === 1) return fitting[0];
  // A plural follows a count, as in "2m followers".
  if (/\d[mbB]\+? \p{L}{3,}s$/u.test(text)) return meanings[0];
  // No size has a fraction of a byte.
  if (word.toUpperCase() === "B" && /\d\.\d\d? ?B/i.test(text)) return meanings[0];
  return { name: word, dimension: `${UNEXPLAINED} ${word}`, size: 1 };
}

/**
 * @param {Cell} cell
 * @param {Set<string>} dimensions
 * @returns {Amount}
 */
function amountOf(cell, dimensions) {
  const { quantity } = cell;
  if (!quantity) return { cell, exponent: 0, unit: null, kind: "" };
  const meaning = chooseMeaning(quantity, cell.text, dimensions);
  const [power, unit] = typeof meaning === "number" ? [meaning, null] : [0, meaning];
  const measure = unit?.dimension ?? quantity.currency;
  const kind = quantity.label ? `${measure} ${quantity.label}` : measure;
  return { cell, exponent: quantity.exponent + power, unit, kind };
}

/**
 * Throws if every cell is like "(5)", which is a negative in accounts but a count of reviews in a shop. Any other kind
 * of value in the column means that these are negatives.
 * @param {Cell[]} cells
 * @param {string} hint
 */
function requireKnownSign(cells, hint) {
  const mayBeCount = (/** @type {Cell} */ { quantity, text }) =>
    quantity?.parenthesized && /^\((?:\d+(?:\D\d{3})*|[\d.,]+ ?[kKM]|.*\p{L}{4}.*)\)$/u.test(text);
  if (cells.length > 0 && cells.every(mayBeCount)) throw cellError(cells[0], "may be a negative or a count", hint);
}

/**
 * Throws unless all the amounts can be compared. A bare number takes the column's currency or unit, if there is just
 * one. It does not take an unknown word, which may be a multiplier. Zero fits any column.
 * @param {Amount[]} amounts
 * @param {string} hint
 * @returns {Amount[]}
 */
function requireOneKind(amounts, hint) {
  const reference = amounts.find(({ kind }) => kind !== "");
  if (!reference) return amounts;
  const isKnown = reference.unit
    ? !reference.unit.dimension.startsWith(UNEXPLAINED)
    : reference.cell.quantity?.currency;
  const lendsUnit = isKnown && amounts.every(({ kind, unit }) => kind === "" || unit?.size === reference.unit?.size);
  return amounts.map((amount) => {
    if (amount.kind === reference.kind) return amount;
    // The "M" of "5M" beside "2 GB" is a unit cut short, not five million of them.
    const takesUnit = lendsUnit && !(reference.unit && amount.cell.quantity?.exponent);
    if (amount.kind === "" && (takesUnit || magnitude(amount, "point") === 0))
      return { ...amount, unit: reference.unit };
    throw cellError(amount.cell, `cannot be compared with ${describe(reference.cell)}`, hint);
  });
}

/**
 * The amounts of cells that hold digits.
 * @param {Cell[]} cells
 * @param {string} hint What to do about a value that does not fit.
 */
export function amountsOf(cells, hint) {
  const unread = cells.find((cell) => !isBare(cell) && !cell.quantity);
  if (unread) throw cellError(unread, "cannot be read as one number", hint);
  requireKnownSign(cells, hint);
  const dimensions = dimensionsIn(cells);
  return requireOneKind(
    cells.map((cell) => amountOf(cell, dimensions)),
    hint,
  );
}

/**
 * An amount as a number. A long id becomes a BigInt, to keep its last digits.
 * @param {Amount} amount
 * @param {Mark} mark
 * @param {number} [size] The size of the unit to convert it to.
 */
export function magnitude({ cell: { number, quantity }, exponent, unit }, mark, size = 1) {
  let value = number ?? 0;
  if (quantity) {
    const { numeral, negative } = quantity;
    const digits = numeral[mark] ?? numeral.point ?? numeral.comma ?? "";
    const signed = negative ? `-${digits}` : digits;
    if (!unit && exponent === 0 && LONG_INTEGER.test(digits)) return BigInt(signed);
    // Multiplying would make 1100.0000000000002 of "1.1k".
    value = Number(`${signed}e${exponent}`);
  }
  return !unit || unit.size === size ? value : Number(((value * unit.size) / size).toPrecision(PRECISION));
}
