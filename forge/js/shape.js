// Describes data by its shape, which tells a reader how to get at it in a hundredth of the bytes.
import { isRecord, truncate } from "./common.js";

/** Depths and numbers of fields to try, from the fullest. */
const LEVELS = [
  [8, 200],
  [6, 60],
  [5, 24],
  [4, 12],
  [3, 12],
  [3, 6],
  [2, 8],
  [1, 8],
];
/** How many of an array's items are merged to describe them all. */
const SAMPLE_SIZE = 20;
const MAX_NAME_LENGTH = 40;

/** @type {(value: unknown, depth: number, most: number) => string} */
function describe(value, depth, maxFields) {
  if (Array.isArray(value)) {
    if (value.length === 0) return "[]";
    const records = value.slice(0, SAMPLE_SIZE).filter(isRecord);
    // One item stands for all, with each field from an item that has it.
    const fields = records.flatMap(Object.entries);
    const merged = Object.fromEntries([...fields, ...fields.filter(([, field]) => field !== null).reverse()]);
    return `[${value.length} × ${describe(records.length ? merged : value[0], depth - Number(!records.length), maxFields)}]`;
  }
  if (!isRecord(value)) return value === null || value === undefined ? "null" : typeof value;
  const entries = Object.entries(value);
  if (depth <= 0) return entries.length ? "{…}" : "{}";
  const shown = entries
    .slice(0, maxFields)
    .map(([name, field]) => `${truncate(name, MAX_NAME_LENGTH)}: ${describe(field, depth - 1, maxFields)}`);
  return `{${[...shown, ...(entries.length > maxFields ? [`+${entries.length - maxFields}`] : [])].join(", ")}}`;
}

/**
 * Describes a value in as much detail as fits in `length`, for example `{data: [25 × {id: number}], next: string}`.
 * @param {unknown} value
 * @param {number} length
 */
export function shapeOf(value, length) {
  let shape = "";
  for (const [depth, maxFields] of LEVELS) {
    shape = describe(value, depth, maxFields);
    if (shape.length <= length) break;
  }
  return truncate(shape, length);
}
