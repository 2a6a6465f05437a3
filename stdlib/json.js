import { ops } from "./ops.js";

/**
 * `JSON.parse`, with integers beyond 2^53 as strings.
 * @param {string} text
 */
export function parseJson(text) {
  return JSON.parse(/\d{16}/.test(text) ? ops.op_quote_unsafe_integers(text) : text);
}

/**
 * JSON for the host. It has no room for half a character, which `slice` leaves of an emoji: that becomes U+FFFD.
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
