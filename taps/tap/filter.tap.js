/** @import { Amount } from "./amounts.js" */
/** @import { Cell } from "./cells.js" */
/** @import { Mark } from "./decimal-mark.js" */
import { failure, subjectArg } from "../common/tap.js";
import { amountsOf, magnitude, UNEXPLAINED } from "./amounts.js";
import { cellError, cellsOf, describe } from "./cells.js";
import { DECIMAL_ARG, underDecimalMark } from "./decimal-mark.js";
import { asText, columnNamed, transformer } from "./rows.js";
import { meaningsOf } from "./units.js";

const HINT = "correct the value, or keep one kind of value with --contains, which applies first";

/**
 * The size of the unit that the bounds are in: the one that is named, or else the column's only one.
 * @param {Amount[]} amounts
 * @param {string | undefined} named
 */
function boundUnitSize(amounts, named) {
  if (amounts.length === 0) return 1;
  const [{ cell, unit }] = amounts;
  if (named !== undefined) {
    if (unit?.name === named) return unit.size;
    const meaning = meaningsOf(named).find(
      (candidate) => typeof candidate === "object" && candidate.dimension === unit?.dimension,
    );
    if (typeof meaning === "object") return meaning.size;
    throw cellError(cell, `cannot be given in "${named}"`, unit ? `try --unit ${unit.name}` : "leave out --unit");
  }
  if (!unit) return 1;
  const hint = `say what the bounds are in, as with --unit ${unit.name}`;
  if (unit.dimension.startsWith(UNEXPLAINED)) throw cellError(cell, "may end in a unit or a multiplier", hint);
  const other = amounts.find((amount) => amount.unit?.size !== unit.size);
  if (other) throw cellError(other.cell, `is in another unit than ${describe(cell)}`, hint);
  return unit.size;
}

/**
 * The candidates whose number is within the bounds.
 * @param {Cell[]} candidates
 * @param {Cell[]} column
 * @param {{gt?: number, lt?: number, unit?: string, decimal?: Mark}} args
 */
function withinBounds(candidates, column, { gt = -Infinity, lt = Infinity, unit, decimal }) {
  if (column.length > 0 && !column.some((cell) => cell.hasDigits)) {
    const hint = "--gt and --lt compare numbers: name another column, or use --eq or --contains";
    throw cellError(column.find((cell) => cell.text) ?? column[0], "is not a number, nor is any other value", hint);
  }
  const amounts = amountsOf(
    candidates.filter((cell) => cell.hasDigits),
    HINT,
  );
  const size = boundUnitSize(amounts, unit);
  // Rows that are already ruled out still show the decimal mark, unless they are in another currency.
  const currencies = new Set(amounts.map(({ cell }) => cell.quantity?.currency));
  const alike = column.filter(({ quantity }) => currencies.has(quantity?.currency));
  return underDecimalMark(alike, decimal, (mark) =>
    amounts
      .filter((amount) => {
        const number = magnitude(amount, mark, size);
        return number > gt && number < lt;
      })
      .map(({ cell }) => cell),
  );
}

export default transformer({
  name: "filter",
  description: "Keep the rows whose column meets every condition",
  args: {
    field: subjectArg("The column to test"),
    gt: { type: "number", description: "It is a number above this" },
    lt: { type: "number", description: "It is a number below this" },
    eq: { type: "string", description: "It is exactly this" },
    contains: { type: "string", description: "It holds this text, in the same letter case" },
    unit: { type: "string", description: "The unit of --gt and --lt, such as MB, for a column that has several" },
    decimal: DECIMAL_ARG,
  },
  examples: [
    { field: "points", gt: 100 },
    { field: "title", contains: "Rust" },
  ],

  transform(rows, { field, gt, lt, eq, contains, unit, decimal }) {
    if ([gt, lt, eq, contains].every((condition) => condition === undefined)) {
      throw failure("usage", "there is no condition", "give --gt, --lt, --eq or --contains");
    }
    field = columnNamed(rows, field);
    const matchesText = (/** @type {typeof rows[number]} */ { [field]: value = null }) =>
      (eq === undefined || asText(value) === eq) &&
      (contains === undefined || (value !== null && asText(value).includes(contains)));
    if (gt === undefined && lt === undefined) return rows.filter(matchesText);

    const column = cellsOf(rows, field);
    const candidates = column.filter(({ index }) => matchesText(rows[index]));
    return withinBounds(candidates, column, { gt, lt, unit, decimal }).map(({ index }) => rows[index]);
  },
});
