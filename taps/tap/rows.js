/** @import { Row, Tap } from "../../stdlib/tap.js" */
import { failure } from "../common/tap.js";

/**
 * A tap for pipes. Its columns are those of its input.
 * @param {Required<Pick<Tap, "name" | "description" | "args" | "examples" | "transform">>} fields
 * @returns {Tap}
 */
export function transformer(fields) {
  const schema = { type: "object", properties: {} };
  return { site: "tap", intent: "read", needs: [], hosts: [], schema, health: { min_rows: 0 }, ...fields };
}

/**
 * A column that no row has is a typing mistake, which must not pass for a result.
 * @param {Row[]} rows
 * @param {string} field
 */
export function requireColumn(rows, field) {
  if (rows.length === 0 || rows.some((row) => Object.hasOwn(row, field))) return;
  const columns = new Set(rows.flatMap((row) => Object.keys(row)));
  throw failure("usage", `no row has a column "${field}"`, `the columns are: ${[...columns].join(", ")}`);
}

/**
 * A number, or text that spells one, such as "1,200". A long id becomes a BigInt, to keep its last digits.
 * @param {unknown} value
 */
export function numeric(value) {
  if (typeof value === "number") return value;
  if (typeof value !== "string" || !/^[-+]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/.test(value.trim())) return null;
  const digits = value.trim().replaceAll(",", "");
  return /^\d{16,}$/.test(digits) ? BigInt(digits) : Number(digits);
}

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}
