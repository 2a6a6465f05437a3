// Natural sort order for text: case is ignored and numbers compare by value, so "part 9" comes before "part 10".

/** Matches a version, or else a whole number and its fraction. A fraction already sorts correctly as text. */
const NUMBER = /(\bv\d+(?:\.\d+)+|\d+(?:\.\d+){2,})|([1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?/g;
const CLOCK = /^\d+(?::\d\d){1,2}$/;
const ID = /^[\w-]{7,}$/;

/**
 * Puts a number's length before its digits. The leading "0" keeps it where digits sort among other characters.
 * @param {string} digits
 */
function byLength(digits) {
  const significant = digits.replace(/^0+|,/g, "");
  return `0${String.fromCharCode(significant.length)}${significant}`;
}

/** @param {string} text */
export function versionKey(text) {
  return text.toLowerCase().replace(/^v/, "").replace(/\d+/g, byLength);
}

/** @param {string} text */
function naturalKey(text) {
  return text
    .toLowerCase()
    .replace(
      NUMBER,
      (_, version, whole, fraction = "") => version?.replace(/\d+/g, byLength) ?? byLength(whole) + fraction,
    );
}

/**
 * The function that gives these texts their sort keys. Digits in fixed-length ids, such as hashes, sort as text.
 * @param {string[]} texts
 * @returns {(text: string) => string}
 */
export function textKeyFor(texts) {
  // A length of time leaves out its hours when it has none. A time of day would be written "04:05".
  if (texts.every((text) => CLOCK.test(text)) && texts.some((text) => text[1] === ":")) {
    return (text) => naturalKey(text.split(":").length === 2 ? `0:${text}` : text);
  }
  const areIds = texts.every((text) => text.length === texts[0].length && ID.test(text));
  return areIds ? (text) => text.toLowerCase() : naturalKey;
}
