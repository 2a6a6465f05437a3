// Utilities for text and lists that every stage of the forge uses.

export { isRecord } from "../../stdlib/plans/paths.js";

/** The parameters of the 32-bit FNV-1a hash. */
const FNV_PRIME = 16777619;
const FNV_OFFSET_BASIS = 2166136261;

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * The fraction of a list that passes a test.
 * @template T
 * @param {T[]} list
 * @param {(item: T, index: number) => unknown} test
 */
export const share = (list, test) => (list.length ? list.filter(test).length / list.length : 0);

/**
 * @template T
 * @param {(T | null | undefined)[]} list
 * @returns {T[]}
 */
export const nonNull = (list) => list.filter((item) => item !== null && item !== undefined);

/**
 * Counts the distinct values in a list, comparing them as JSON.
 * @param {unknown[]} list
 */
export const countDistinct = (list) => new Set(list.map((item) => JSON.stringify(item))).size;

/**
 * @template T, K
 * @param {T[]} list
 * @param {(item: T) => K} groupKey
 * @returns {T[][]} In order of first appearance.
 */
export function groupsOf(list, groupKey) {
  return [...Map.groupBy(list, groupKey).values()];
}

/**
 * Returns the `count` items with the highest measures, the highest first.
 * @template T
 * @param {T[]} list
 * @param {number} count
 * @param {(item: T) => number} measure
 */
export function topBy(list, count, measure) {
  const measured = list.map((item) => ({ item, size: measure(item) })).sort((a, b) => b.size - a.size);
  return measured.slice(0, count).map(({ item }) => item);
}

/**
 * @param {string} text
 * @param {number} length
 */
export const truncate = (text, length) =>
  text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;

/** @param {unknown} value */
export const jsonBytes = (value) => new TextEncoder().encode(JSON.stringify(value)).length;

/**
 * Converts `viewCount` or `view-count` to `view_count`.
 * @param {string} text
 */
export const snakeCase = (text) =>
  (
    text
      .replace(/([a-z\d])([A-Z])/g, "$1_$2")
      .toLowerCase()
      .match(/[\p{L}\p{Nd}]+/gu) ?? []
  ).join("_");

/**
 * A short key hashed from a thing's identity. It does not depend on the order in which things were found, so it stays
 * the same across page loads.
 * @param {string} kind
 * @param {string} identity
 */
export function stableKey(kind, identity) {
  const hash = [...identity].reduce(
    (state, letter) => Math.imul(state ^ letter.charCodeAt(0), FNV_PRIME),
    FNV_OFFSET_BASIS,
  );
  return `${kind}-${(hash >>> 0).toString(36).padStart(4, "0").slice(-4)}`;
}

/**
 * A text without its letter case, spaces and punctuation.
 * @param {unknown} value
 */
export const fold = (value) =>
  String(value ?? "")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");

/**
 * A path as a report shows it, such as `data.items[0].id`.
 * @param {import("../../stdlib/plan.js").Step[]} path
 */
export const pathText = (path) =>
  path
    .map((step) => (typeof step === "string" ? `.${step}` : `[${JSON.stringify(step)}]`))
    .join("")
    .replace(/^\./, "");

/** @type {(code: string, message: string, hint: string, steps?: string[]) => Error} */
export const failure = (code, message, hint, steps = []) => Object.assign(new Error(message), { code, hint, steps });
