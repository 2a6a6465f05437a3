// The checks that WebCMD's plugins share.
import { ArgumentError, CommandExecutionError, EmptyResultError } from "./errors.js";
import { isRecord } from "./utils.js";

/** @type {(given: unknown, usual: number, least: number, most: number) => number} */
export const clampInt = (given, usual, least, most) =>
  Number.isFinite(Number(given)) ? Math.max(least, Math.min(most, Math.floor(Number(given)))) : usual;

/** @param {unknown} given */
export function requireNonEmptyQuery(given, name = "query") {
  if (String(given ?? "").trim()) return String(given).trim();
  throw new ArgumentError(`${name} is blank`);
}

/** @param {unknown} given */
export const requireSearchQuery = (given, name = "keyword") => requireNonEmptyQuery(given, name);

/** @type {(given: unknown, usual: number, least: number, most: number, name: string) => number} */
export function requireBoundedInteger(given, usual, least, most, name) {
  const number = Number(given ?? usual);
  if (Number.isInteger(number) && number >= least && number <= most) return number;
  throw new ArgumentError(`${name} cannot be ${given}`, `It takes a whole number from ${least} to ${most}.`);
}

/** @type {(given: unknown, usual: number, name: string) => number} */
export const requireNonNegativeInteger = (given, usual, name) => requireBoundedInteger(given, usual, 0, Infinity, name);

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
