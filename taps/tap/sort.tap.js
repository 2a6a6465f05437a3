/** @import { Cell } from "./cells.js" */
import { subjectArg } from "../common/tap.js";
import { amountsOf, magnitude } from "./amounts.js";
import { cellsOf } from "./cells.js";
import { areVersions, numericCells } from "./column-kind.js";
import { DECIMAL_ARG, underDecimalMark } from "./decimal-mark.js";
import { columnNamed, transformer } from "./rows.js";
import { textKeyFor, versionKey } from "./text-order.js";

const HINT =
  "correct the value, keep one kind of value with `tap tap filter --contains`, or give --text to sort as text";

/**
 * @param {{cell: Cell, key: string | number | bigint}[]} keyed
 * @param {number} direction
 */
function inOrder(keyed, direction) {
  return keyed.sort((a, b) => direction * (Number(a.key > b.key) - Number(a.key < b.key))).map(({ cell }) => cell);
}

export default transformer({
  name: "sort",
  description: "Sort the rows by a column",
  args: {
    field: subjectArg("The column to sort by"),
    order: { type: "string", choices: ["asc", "desc"], default: "desc", description: "The direction" },
    decimal: DECIMAL_ARG,
    text: { type: "boolean", description: "Sort every value as text" },
  },
  examples: [{ field: "points" }, { field: "title", order: "asc" }],

  transform(rows, { field, order, decimal, text }) {
    field = columnNamed(rows, field);
    const direction = order === "asc" ? 1 : -1;
    const cells = cellsOf(rows, field);
    const isVersions = areVersions(cells.filter((cell) => cell.hasDigits));

    const numeric = text || isVersions ? [] : numericCells(cells);
    const amounts = amountsOf(numeric, HINT);
    const numbers = underDecimalMark(numeric, decimal, (mark) => {
      const keyed = amounts.map((amount) => ({ cell: amount.cell, key: magnitude(amount, mark) }));
      return inOrder(keyed, direction);
    });

    const isTaken = new Uint8Array(cells.length);
    for (const { index } of numeric) isTaken[index] = 1;
    const textual = cells.filter((cell) => cell.text !== "" && !isTaken[cell.index]);
    const keyOf = isVersions ? versionKey : textKeyFor(textual.map((cell) => cell.text));
    const keyed = textual.map((cell) => ({ cell, key: keyOf(cell.text) }));

    // Numbers come before text, and blanks last, whichever way the rows are sorted.
    const blanks = cells.filter((cell) => cell.text === "");
    return [...numbers, ...inOrder(keyed, direction), ...blanks].map(({ index }) => rows[index]);
  },
});
