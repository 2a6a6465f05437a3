// Parses digits and their separators. "1,200" and "1.200" each have two readings, and only the column can decide.

/**
 * A numeral in JavaScript's own notation, under each decimal mark. Null where that mark cannot explain it.
 * @typedef {{point: string | null, comma: string | null}} Numeral
 */

/**
 * The pattern for a number with this decimal mark. The whole part may be grouped in threes, or in the Indian way
 * (12,34,567), by one kind of separator.
 * @param {string} mark
 * @param {string} separators
 */
function notation(mark, separators) {
  const threes = String.raw`[1-9]\d{0,2}(?<a>[${separators}])\d{3}(?:\k<a>\d{3})*`;
  const indian = String.raw`[1-9]\d?(?:,\d\d)+,\d{3}`;
  const whole = [String.raw`\d*`, threes, ...(mark === "." ? [indian] : [])].join("|");
  return new RegExp(String.raw`^(?<whole>${whole})(?:[${mark}](?<fraction>\d+))?$`);
}

const POINT = notation(".", ", '");
const COMMA = notation(",", ". '");

/**
 * @param {string} text
 * @param {RegExp} pattern
 */
function read(text, pattern) {
  const parts = pattern.exec(text)?.groups;
  if (!parts) return null;
  const whole = parts.whole.split(/\D/).join("") || "0";
  return parts.fraction ? `${whole}.${parts.fraction}` : whole;
}

/**
 * @param {string} text Digits and separators, with no sign.
 * @returns {Numeral | null}
 */
export function parseNumeral(text) {
  if (/^\d+$/.test(text)) return { point: text, comma: text };
  const numeral = { point: read(text, POINT), comma: read(text, COMMA) };
  return numeral.point === null && numeral.comma === null ? null : numeral;
}
