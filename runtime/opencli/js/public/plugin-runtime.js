// The checks that WebCMD's plugins share.
import { ArgumentError, CommandExecutionError, EmptyResultError } from "./errors.js";
import { isRecord } from "./utils.js";

/** @type {(given: unknown, fallback: number, min: number, max: number) => number} */
export const clampInt = (given, fallback, min, max) =>
  Number.isFinite(Number(given)) ? Math.max(min, Math.min(max, Math.floor(Number(given)))) : fallback;

/** @param {unknown} given */
export function requireNonEmptyQuery(given, name = "query") {
  if (String(given ?? "").trim()) return String(given).trim();
  throw new ArgumentError(`${name} is blank`);
}

/** @param {unknown} given */
export const requireSearchQuery = (given, name = "keyword") => requireNonEmptyQuery(given, name);

/** @type {(given: unknown, fallback: number, min: number, max: number, name: string) => number} */
export function requireBoundedInteger(given, fallback, min, max, name) {
  const number = Number(given ?? fallback);
  if (Number.isInteger(number) && number >= min && number <= max) return number;
  throw new ArgumentError(`${name} cannot be ${given}`, `It takes a whole number from ${min} to ${max}.`);
}

/** @type {(given: unknown, fallback: number, name: string) => number} */
export const requireNonNegativeInteger = (given, fallback, name) =>
  requireBoundedInteger(given, fallback, 0, Infinity, name);

/** @param {unknown} value */
export const unwrapBrowserResult = (value) =>
  isRecord(value) && "session" in value && "data" in value ? value.data : value;

/** @type {(value: unknown, what: string) => unknown[]} */
export function requireRows(value, what) {
  if (Array.isArray(unwrapBrowserResult(value))) return unwrapBrowserResult(value);
  throw new CommandExecutionError(`${what} gave no list of rows`);
}

/** @type {(address: unknown, base?: string) => string} */
export function toHttpsUrl(address, base) {
  const text = String(address ?? "").trim();
  const href = (text && URL.parse(text, base)?.href) ?? "";
  return /^https?:/.test(href) ? href : "";
}

/** @type {(site: string, query: string) => Error} */
export const emptySearchResults = (site, query) => new EmptyResultError(`the search of ${site} for "${query}"`);

/** @type {(what: string, step: () => unknown) => Promise<unknown>} */
export async function runBrowserStep(what, step) {
  try {
    return await step();
  } catch (/** @type {any} */ error) {
    throw error?.code ? error : new CommandExecutionError(`${what}: ${error?.message ?? error}`);
  }
}
