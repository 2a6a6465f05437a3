// A column's values, each classed by what it holds, and the error that names one of them.
/** @import { Row } from "../../stdlib/tap.js" */
/** @import { Quantity } from "./quantity.js" */
import { failure } from "../common/tap.js";
import { parseQuantity } from "./quantity.js";
import { asText } from "./rows.js";

/**
 * @typedef {object} Cell
 * @property {number} index The row's index, from 0.
 * @property {string} field
 * @property {string} text Empty for a blank.
 * @property {boolean} hasDigits
 * @property {number | null} number The value, if it came as a number and not as text.
 * @property {Quantity | null} quantity The value, if it is text that spells an amount.
 */

const QUOTED_LENGTH = 60;
const ONE_UNIT_AGO = /^(?:about )?an?(?= (?:second|minute|hour|day|week|month|year) ago$)/i;

/**
 * @param {Row[]} rows
 * @param {string} field
 * @returns {Cell[]}
 */
export function cellsOf(rows, field) {
  return rows.map(({ [field]: value = null }, index) => {
    const text = value === null ? "" : asText(value).trim();
    const spelled = text.replace(ONE_UNIT_AGO, "1");
    const hasDigits = /\p{N}/u.test(spelled);
    const number = typeof value === "number" ? value : null;
    const quantity = hasDigits && typeof value === "string" ? parseQuantity(spelled) : null;
    return { index, field, text, hasDigits, number, quantity };
  });
}

/**
 * Whether the cell is a number with no currency, unit or label.
 * @param {Cell} cell
 */
export function isBare({ number, quantity }) {
  return number !== null || (quantity !== null && !quantity.currency && !quantity.word && !quantity.label);
}

/** @param {Cell} cell */
export function describe({ index, text }) {
  return `${JSON.stringify(text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text)} in row ${index + 1}`;
}

/**
 * @param {Cell} cell
 * @param {string} problem
 * @param {string} hint
 */
export function cellError(cell, problem, hint) {
  return failure("usage", `column "${cell.field}": ${describe(cell)} ${problem}`, hint);
}
