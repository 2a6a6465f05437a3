// Whether "1.200" and "1,200" hold a decimal mark or a thousands separator, decided for a column as a whole.
/** @import { ArgSpec } from "../../stdlib/tap.js" */
/** @import { Cell } from "./cells.js" */
import { cellError, isBare } from "./cells.js";

/** @typedef {"point" | "comma"} Mark */

/** @type {ArgSpec} */
export const DECIMAL_ARG = {
  type: "string",
  choices: ["point", "comma"],
  description: "The decimal mark, for a column that leaves it in doubt",
};

/** @param {Cell} cell */
function hasTwoReadings({ quantity }) {
  return Boolean(
    quantity?.numeral.point && quantity.numeral.comma && quantity.numeral.point !== quantity.numeral.comma,
  );
}

/**
 * The marks that a value with two readings may be using.
 * @param {Cell} cell
 * @param {{point: boolean, comma: boolean, longComma: boolean}} seen What the values with one reading use.
 * @returns {Mark[]}
 */
function marksFor(cell, seen) {
  const hasDot = cell.quantity?.numeral.point?.includes(".");
  if (seen.point) return seen.comma ? ["point", "comma"] : ["point"];
  // Beside "12,5", "1,200" is as likely to come from another source as to have three decimals.
  if (seen.comma) return hasDot || seen.longComma ? ["comma"] : ["point", "comma"];
  // "1.299 €" and "120.000 km" are thousands in much of the world.
  return hasDot && !isBare(cell) && cell.quantity?.word !== "%" ? ["point", "comma"] : ["point"];
}

/**
 * Calls `compute` with the column's decimal mark. An ambiguous mark is an error only if it changes the result.
 * @template T
 * @param {Cell[]} cells
 * @param {Mark | undefined} given
 * @param {(mark: Mark) => T[]} compute
 */
export function underDecimalMark(cells, given, compute) {
  const ambiguous = given ? [] : cells.filter(hasTwoReadings);
  if (ambiguous.length === 0) return compute(given ?? "point");
  const seen = {
    point: cells.some(({ quantity }) => quantity?.numeral.comma === null),
    comma: cells.some(({ quantity }) => quantity?.numeral.point === null),
    longComma: cells.some(
      ({ quantity }) => quantity?.numeral.point === null && /\.\d{3}/.test(quantity.numeral.comma ?? ""),
    ),
  };
  const doubtful = ambiguous.find((cell) => marksFor(cell, seen).length > 1);
  if (!doubtful) return compute(marksFor(ambiguous[0], seen)[0]);

  const [point, comma] = [compute("point"), compute("comma")];
  if (point.length === comma.length && point.every((item, index) => item === comma[index])) return point;
  const [ifPoint, ifComma] = [doubtful.quantity?.numeral.point, doubtful.quantity?.numeral.comma].map(Number);
  const hint = `give --decimal point for ${ifPoint}, or --decimal comma for ${ifComma}`;
  throw cellError(doubtful, `may be ${ifPoint} or ${ifComma}`, hint);
}
