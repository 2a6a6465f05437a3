// Helpers for the taps that transform rows in a pipe.
/** @import { Row, Tap } from "../../stdlib/tap.js" */
import { failure } from "../common/tap.js";

/**
 * Defines a tap that transforms rows in a pipe. Its columns are those of its input.
 * @param {Required<Pick<Tap, "name" | "description" | "args" | "examples" | "transform">>} fields
 * @returns {Tap}
 */
export function transformer(fields) {
  const schema = { type: "object", properties: {} };
  return { site: "tap", intent: "read", needs: [], hosts: [], schema, health: { min_rows: 0 }, ...fields };
}

/**
 * Returns a column's name as the rows spell it, ignoring case. Throws if no row has it, so that a typing mistake does
 * not pass for a result.
 * @param {Row[]} rows
 * @param {string} field
 */
export function columnNamed(rows, field) {
  if (rows.length === 0 || rows.some((row) => Object.hasOwn(row, field))) return field;
  const columns = new Set(rows.flatMap((row) => Object.keys(row)));
  const alike = [...columns].filter((column) => column.toLowerCase() === field.toLowerCase());
  if (alike.length === 1) return alike[0];
  throw failure("usage", `no row has a column "${field}"`, `the columns are: ${[...columns].join(", ")}`);
}

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}
