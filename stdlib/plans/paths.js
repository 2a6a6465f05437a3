// Paths into JSON.

/** @import { DataPath, Step } from "../plan.js" */

const MAX_DEPTH = 10;
const MAX_LEAVES = 20_000;

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(path: DataPath) => Step[]} */
export const stepsOf = (path) =>
  Array.isArray(path)
    ? path
    : path
        .split(".")
        .filter(Boolean)
        .map((step) => (/^-?(0|[1-9]\d{0,5})$/.test(step) ? Number(step) : step));

/**
 * The shortest way to write some steps.
 * @type {(steps: Step[]) => DataPath}
 */
export const pathOf = (steps) =>
  JSON.stringify(stepsOf(steps.join("."))) === JSON.stringify(steps) ? steps.join(".") : steps;

/** @type {(item: any, fields: Record<string, string>) => boolean} */
export const hasFields = (item, fields) => Object.entries(fields).every(([name, value]) => item?.[name] === value);

/**
 * The value at a path, or undefined if a step is missing.
 * @type {(data: any, path: DataPath) => any}
 */
export function valueAt(data, path) {
  const steps = stepsOf(path);
  let value = data;
  for (const [index, step] of steps.entries()) {
    if (typeof value !== "object" || value === null) return undefined;
    if (step === "*") return Object.values(value).flatMap((item) => valueAt(item, steps.slice(index + 1)) ?? []);
    if (typeof step === "object")
      value = Array.isArray(value) ? value.find((item) => hasFields(item, step)) : undefined;
    else if (Array.isArray(value)) value = typeof step === "number" ? value.at(step) : undefined;
    else value = Object.hasOwn(value, step) ? value[step] : undefined;
  }
  return value;
}

/**
 * A copy of some data, with another value at a path.
 * @type {(data: any, steps: Step[], value: unknown) => any}
 */
export function withValueAt(data, [step, ...rest], value) {
  if (step === undefined) return value;
  const inner = withValueAt(valueAt(data, [step]), rest, value);
  return Array.isArray(data) ? data.with(Number(step), inner) : { ...data, [String(step)]: inner };
}

/**
 * The scalar values in some data, each with its path. The search is breadth first, so its limits drop only the deepest.
 * @param {unknown} data
 * @param {(value: object, path: (string | number)[]) => boolean} [enters] Whether to look inside an array or a record.
 */
export function leavesOf(data, enters = () => true) {
  /** @type {{path: (string | number)[], value: any}[]} */
  const found = [{ path: [], value: data }];
  for (const { path, value } of found) {
    if (typeof value !== "object" || value === null || path.length >= MAX_DEPTH || !enters(value, path)) continue;
    for (const [step, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (found.length < MAX_LEAVES) found.push({ path: [...path, step], value: child });
    }
  }
  return found.filter(({ value }) => typeof value !== "object" || value === null);
}
