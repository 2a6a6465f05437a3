// Reads and writes JSON without losing the digits of large integers.

import { ops } from "./ops.js";

/**
 * `JSON.parse`, with integers beyond 2^53 as strings.
 * @param {string} text
 */
export function parseJson(text) {
  return JSON.parse(/\d{16}/.test(text) ? ops.op_quote_unsafe_integers(text) : text);
}

/**
 * Serializes a value for the host. Rust strings cannot hold a lone surrogate, such as `slice` can leave of an emoji, so
 * each becomes U+FFFD.
 * @param {unknown} value
 */
export function writeJson(value) {
  const json = JSON.stringify(value, (_, item) => {
    if (typeof item !== "bigint") return item;
    return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
  });
  return json.includes("\\ud")
    ? json.replace(/\\(?:\\|(ud[89a-f]..))/g, (all, surrogate) => (surrogate ? "\uFFFD" : all))
    : json;
}
