// Paths into JSON.

/** @import { Path } from "../types.js" */

const MAX_DEPTH = 10;
const MAX_LEAVES = 20_000;

/** @type {(data: any, path: Path) => any} */
export const valueAt = (data, path) =>
  path.reduce((value, step) => (step === -1 ? value?.at?.(-1) : value?.[step]), data);

/** @param {Path} path */
export const pathText = (path) =>
  path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
    .join("")
    .replace(/^\./, "");

/**
 * The scalar values in some data, each with its path. The search is breadth first, so its limits drop only the deepest.
 * @param {unknown} data
 */
export function leavesOf(data) {
  /** @type {{path: Path, value: any}[]} */
  const found = [{ path: [], value: data }];
  for (const { path, value } of found) {
    if (typeof value !== "object" || value === null || path.length >= MAX_DEPTH) continue;
    for (const [step, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (found.length < MAX_LEAVES) found.push({ path: [...path, step], value: child });
    }
  }
  return found.filter(({ value }) => typeof value !== "object" || value === null);
}

/**
 * A copy of some data, with another value at a path.
 * @type {(data: any, path: Path, value: unknown) => any}
 */
export function withValueAt(data, [step, ...rest], value) {
  if (step === undefined) return value;
  const inner = withValueAt(data?.[step], rest, value);
  return Array.isArray(data) ? data.with(Number(step), inner) : { ...data, [step]: inner };
}
