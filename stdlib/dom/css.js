// Just enough CSS syntax to read `style` attributes and to find the rules of a `<style>` element.

import { lower } from "./names.js";

/** @param {string} character */
const hexEscape = (character) => `\\${character.charCodeAt(0).toString(16)} `;

/** `CSS.escape`. @param {unknown} value */
export function escapeIdentifier(value) {
  const text = String(value);
  if (text === "-") return "\\-";
  return text
    .replace(/[^\w\u0080-\uffff-]/g, (character) => {
      if (character === "\0") return "\ufffd";
      return character < " " || character === "\x7f" ? hexEscape(character) : `\\${character}`;
    })
    .replace(/^(-?)(\d)/, (_, dash, digit) => dash + hexEscape(digit));
}

/**
 * Quotes text as a CSS string.
 * @param {string} text
 */
export const quote = (text) => `"${text.replace(/["\\\n\r\f]/g, hexEscape)}"`;

/** A comment, a string, an unquoted URL, an escape or a delimiter: all that decides where a declaration ends. */
const TOKEN = /\/\*.*?(?:\*\/|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|url\([^"')]*\)|\\.|[{};]/gis;

/**
 * Cuts text at braces and semicolons, dropping comments.
 * @param {string} text
 * @returns {Generator<[piece: string, delimiter: string]>}
 */
function* pieces(text) {
  let piece = "";
  let from = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    piece += text.slice(from, index);
    from = index + token.length;
    if (token.length === 1) {
      yield [piece.trim(), token];
      piece = "";
    } else if (!token.startsWith("/*")) piece += token;
  }
  yield [(piece + text.slice(from)).trim(), ";"];
}

/** @typedef {{name: string, value: string, important: boolean}} Declaration */

/** @param {string} piece @returns {Declaration | null} */
function declaration(piece) {
  const [, name, rest] = /^([\w-]+)\s*:(.*)$/s.exec(piece) ?? [];
  const value = rest?.replace(/!\s*important$/i, "").trim();
  if (!value) return null;
  return { name: name.startsWith("--") ? name : lower(name), value, important: value !== rest.trim() };
}

/** The declarations of a `style` attribute that take effect. @param {string} text */
export function declarations(text) {
  /** @type {Map<string, Declaration>} */
  const winners = new Map();
  for (const [piece] of pieces(text)) {
    const found = declaration(piece);
    if (found && (found.important || !winners.get(found.name)?.important)) {
      winners.delete(found.name);
      winners.set(found.name, found);
    }
  }
  return winners;
}

/**
 * The selectors of the rules that hold a wanted declaration and might apply on a screen.
 * @param {string} sheet
 * @param {(declaration: Declaration) => boolean} isWanted
 */
export function selectorsWith(sheet, isWanted) {
  /** @type {Set<string>} */
  const selectors = new Set();
  /**
   * The selector in force in each open block: "" outside any rule, null where nothing applies.
   * @type {(string | null)[]}
   */
  const open = [""];
  for (const [piece, delimiter] of pieces(sheet)) {
    const outer = open[open.length - 1];
    if (delimiter === "{") {
      open.push(outer === null ? null : nest(outer, piece));
      continue;
    }
    const found = outer && declaration(piece);
    if (found && isWanted(found)) selectors.add(outer);
    if (delimiter === "}" && open.length > 1) open.pop();
  }
  return selectors;
}

/** @param {string} outer @param {string} prelude */
function nest(outer, prelude) {
  if (prelude.startsWith("@")) return /^@([\w-]*keyframes|media\s+(only\s+)?print\s*$)/i.test(prelude) ? null : outer;
  if (!outer) return prelude;
  return prelude.includes("&") ? prelude.replaceAll("&", () => `:is(${outer})`) : `:is(${outer}) ${prelude}`;
}
