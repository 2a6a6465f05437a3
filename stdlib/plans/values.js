// Turns a cell's text into its value, as a column's rule says. Text that is not what the rule expects stays text, since
// a number or a null in its place would be a wrong answer.

/** @import { Conversion } from "../plan.js" */

const AMOUNT = /[-−+]?\d(?:[\d.,]|\s\d)*(?:[kKMB]\b|\s?[万亿])?\+?/;
const POWERS = /** @type {Record<string, number>} */ ({ k: 3, K: 3, 万: 4, M: 6, 亿: 8, B: 9 });
/** Digits that a number would change: a leading zero, or more than a double holds. */
const CODE = /(^|[^\d.,\s]|^\D+\s)0\d|\d{16}/;
export const PART_SEPARATOR = /[·•|]/;
const EDGE_SEPARATORS = /^([ ,:·•|–—]|- )+|[ ,:·•|–—-]+$/g;

/** @param {string} text */
export const collapse = (text) => text.replace(/\s+/g, " ").trim();

/** A text's lines, without the blank ones. @param {string} text */
export const linesOf = (text) => text.split("\n").map(collapse).filter(Boolean);

/** The words around a text's number. @param {string} text */
export const wordsBeside = (text) => collapse(text.replace(AMOUNT, " "));

/**
 * The words around a text's number, cut so that "1 comment" and "2 comments" have the same unit.
 * @param {string} text
 */
export const unitOf = (text) =>
  wordsBeside(text)
    .toLowerCase()
    .replace(/(?<=\p{L}{2})(ies|y|s|en|e)\b/gu, "")
    .replace(/(\p{L}{4})\p{L}+/gu, "$1")
    .replace(/[^\p{L}\p{Sc}%]/gu, "");

/**
 * Reads one amount, such as "1,234 points", "$9.50" or "1.2k". Anything else is null.
 * @param {string | number | null | undefined} amount
 */
export function number(amount) {
  const pattern = /^\D*?([-−]?)\p{Sc}?(?<![.,])([1-9]\d{0,2}(?:,\d{3})+|\d+)(\.\d+)?([kKMB]|\s?[万亿])?(\D*)$/u;
  const [, minus, whole, fraction = "", unit = "", rest] = pattern.exec(String(amount)) ?? [];
  if (!whole || /^[a-z]|^\s?([千百万萬亿億]|([kmb]|[mb]n|mio|\w+illion|thousand)\b)/i.test(rest)) return null;
  return Number(`${minus && "-"}${whole.replaceAll(",", "")}${fraction}e${POWERS[unit.trim()] ?? 0}`);
}

/**
 * Like `number`, where "1.234,5" and "1 234,5" are 1234.5.
 * @param {string | null | undefined} amount
 */
export const commaNumber = (amount) =>
  number(amount?.replace(/[.,]|(?<=\d)\s(?=\d)/g, (mark) => (mark === "," ? "." : ",")));

/**
 * Multiplies a number, or the text of one. Rounding to 15 digits drops the floating-point residue.
 * @type {(amount: unknown, factor: number | undefined) => number | null}
 */
export function scaled(amount, factor) {
  const isNumber = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(String(amount));
  return isNumber && factor ? Number((Number(amount) * factor).toPrecision(15)) : null;
}

/** @type {(text: string, rule: Conversion) => number | string | null} */
function amountOf(text, { as, decimal, unit }) {
  // "Free" is a price, but "discuss" is no count of comments, and a dash is neither.
  if (!/\d/.test(text)) return as === "price" && /\p{L}{2}/u.test(text) && !/^n\/?a$/i.test(text) ? text : null;
  if (CODE.test(text) || (unit && unitOf(text) !== unitOf(unit))) return text;
  return (decimal === "," ? commaNumber : number)(text) ?? text;
}

/** @type {(lines: string[], line: number | string) => string | undefined} */
const lineAt = (lines, line) =>
  typeof line === "number"
    ? lines.at(line)
    : lines
        .find((text) => text.startsWith(line))
        ?.slice(line.length)
        .trim();

/** @type {(text: string, rule: Conversion & {own?: boolean}) => string | undefined} */
function excerptOf(text, { line, part, after, before, match, own }) {
  let rest = line === undefined ? collapse(text) : lineAt(linesOf(text), line);
  if (own) rest = rest?.replace(EDGE_SEPARATORS, "");
  if (part !== undefined) rest = rest?.split(PART_SEPARATOR).at(part);
  if (after) rest = rest?.includes(after) ? rest.slice(rest.indexOf(after) + after.length) : undefined;
  if (before && rest?.includes(before)) rest = rest.slice(0, rest.indexOf(before));
  const found = match && rest ? new RegExp(match, "u").exec(rest) : undefined;
  return (match ? (found?.[1] ?? found?.[0]) : rest)?.trim();
}

/**
 * @param {string | string[] | null} text
 * @param {Conversion} rule
 * @returns {any} Null for no text, and an array for several.
 */
export function convert(text, rule) {
  if (rule.gone) return null;
  if (Array.isArray(text)) return text.map((one) => convert(one, rule)).filter((value) => value !== null);
  const excerpt = text === null ? undefined : excerptOf(text, rule);
  if (!excerpt) return null;
  if (rule.as === "boolean") return /^(true|false)$/.test(excerpt) ? excerpt === "true" : excerpt;
  return rule.as === "number" || rule.as === "price" ? amountOf(excerpt, rule) : excerpt;
}
