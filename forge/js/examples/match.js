// Finds a user's example in a text, in any letter case, and works out the conversions that would cut it out of that text
// and out of others like it.
import { commaNumber, convert, linesOf, number, PART_SEPARATOR } from "../../../stdlib/plans/values.js";
import { failure, fold, topBy, truncate } from "../common.js";
import { CURRENCY, isCodeName } from "../numbers.js";

/** @import { Conversion } from "../../../stdlib/plan.js" */
/** @typedef {{rule: Conversion, cost: number}} Excerpt `cost` is how much less to trust it than a whole text. */

const COSTS = { firstLine: 0.5, line: 1.2, part: 0.8, shape: 0.6, cut: 1.2 };
const MAX_SHAPE_LENGTH = 40;
const MAX_MARK_LENGTH = 24;
const NEAREST_SHOWN = 3;

export class Example {
  /**
   * @param {string} name
   * @param {string} text
   */
  constructor(name, text) {
    if (!name || name in Object.prototype)
      throw failure("usage", `--example cannot name a column \`${name}\``, "Write it as in --example title=Dune.");
    if (!text.trim())
      throw failure("usage", `--example ${name} has no value`, "Forge from a page where that field is filled in.");
    this.name = name;
    this.text = text.trim();
    this.folded = fold(text) || this.text;
    /** The value, if the user typed a plain number. The column then holds numbers. */
    this.number = /^-?(0|[1-9]\d{0,8})(\.\d+)?$/.test(this.text) && !isCodeName(name) ? Number(this.text) : undefined;
    this.isMoney = CURRENCY.test(text) || /price|cost|amount/i.test(name);
  }

  /** @param {unknown} value */
  is(value) {
    if (typeof value === "number") return value === Number(this.text) || value === number(this.text);
    // A link may leave its scheme to the page.
    if (/^https?:\/\//.test(this.text) && fold(value).replace(/^https?/, "") === this.folded.replace(/^https?/, ""))
      return true;
    return typeof value !== "object" && (fold(value) || String(value).trim()) === this.folded;
  }

  /** Whether a text may hold the example. @param {string} text */
  isIn(text) {
    const digits = this.number === undefined ? this.folded : this.folded.replace(/(?<=.)0+$/, "");
    return fold(text).includes(digits) || text.includes(this.text);
  }

  /**
   * The conversions that give the example from a text.
   * @param {string | null} text With its line breaks.
   * @param {{own?: boolean}} [base] The rule that read it.
   * @returns {Excerpt[]}
   */
  excerptsOf(text, base = {}) {
    if (text === null || !this.isIn(text)) return [];
    const lines = linesOf(text);
    const line = lines.findIndex((it) => this.isIn(it));
    /** @type {Excerpt[]} */
    const scopes = [{ rule: {}, cost: 0 }];
    if (lines.length > 1 && line >= 0)
      scopes.push(
        { rule: { line }, cost: line ? COSTS.line : COSTS.firstLine },
        { rule: { line: line - lines.length }, cost: COSTS.line },
      );
    const gives = (/** @type {Excerpt} */ { rule }) =>
      this.is(convert(text, { ...base, ...rule })) && (this.number === undefined || rule.as);
    const whole = scopes.flatMap((scope) => this.#typed(scope, text)).filter(gives);
    if (whole[0]?.cost === 0) return whole.slice(0, 1);
    const cut = scopes.flatMap((scope) =>
      this.#cutsOf(convert(text, { ...base, ...scope.rule }) ?? "").map(({ rule, cost }) => ({
        rule: { ...scope.rule, ...rule },
        cost: scope.cost + cost,
      })),
    );
    return [...whole, ...cut.flatMap((excerpt) => this.#typed(excerpt, text)).filter(gives)];
  }

  /** @type {(excerpt: Excerpt, text: string) => Excerpt[]} */
  #typed({ rule, cost }, text) {
    if (/^(true|false)$/i.test(this.text)) return [{ rule: { ...rule, as: "boolean" }, cost }];
    if (this.number === undefined) return [{ rule, cost }];
    const as = CURRENCY.test(text) ? "price" : "number";
    const isComma = number(convert(text, rule)) !== this.number && commaNumber(convert(text, rule)) === this.number;
    return [{ rule: { ...rule, as, ...(isComma && { decimal: "," }) }, cost }];
  }

  /**
   * The ways to cut the example out of one line: by its separators, by its shape, or by the words around it.
   * @type {(line: string) => Excerpt[]}
   */
  #cutsOf(line) {
    const range = this.#rangeIn(line);
    if (!range) return [];
    const [before, own, after] = [line.slice(0, range[0]).trim(), line.slice(...range), line.slice(range[1]).trim()];
    /** @type {Excerpt[]} */
    const cuts = [];
    if (PART_SEPARATOR.test(line))
      cuts.push({ rule: { part: before.split(PART_SEPARATOR).length - 1 }, cost: COSTS.part });
    if (/\d|@|\w\.\w/.test(own) && own.length <= MAX_SHAPE_LENGTH)
      cuts.push({ rule: { match: shapePattern(own) }, cost: COSTS.shape });
    // A mark between words, such as " - ", may also be inside them.
    const spaced = (/** @type {string} */ mark) =>
      /^[-–/]$/.test(mark) && line.includes(` ${mark} `) ? ` ${mark} ` : mark;
    const marksOf = (/** @type {string} */ text, /** @type {RegExp[]} */ patterns) =>
      text
        ? [...new Set(patterns.flatMap((pattern) => pattern.exec(text)?.[0].trim() || []))]
            .filter((mark) => mark.length <= MAX_MARK_LENGTH)
            .map(spaced)
        : [undefined];
    const leads = marksOf(before, [/[^\p{L}\p{N}\s]$/u, /\p{L}+[^\p{L}\p{N}]*$/u, /\S+ \S+$/]);
    const tails = marksOf(after, [/^[^\p{L}\p{N}\s]/u, /^[^\p{L}\p{N}]*\p{L}+/u]);
    for (const lead of leads)
      for (const tail of tails)
        cuts.push({ rule: { ...(lead && { after: lead }), ...(tail && { before: tail }) }, cost: COSTS.cut });
    return cuts;
  }

  /** Where the example stands in a line, as whole words. @type {(line: string) => [number, number] | undefined} */
  #rangeIn(line) {
    if (this.number !== undefined) {
      const found = [...line.matchAll(/-?\d(?:[\d.,]*\d)?/g)].find(
        ([digits]) => number(digits) === this.number || commaNumber(digits) === this.number,
      );
      return found && [found.index, found.index + found[0].length];
    }
    const escaped = (/** @type {string} */ text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const [, lead, core, tail] = /^([^\p{L}\p{N}]*)(.*?)([^\p{L}\p{N}]*)$/su.exec(this.text) ?? [];
    const words = (core.match(/[\p{L}\p{N}]+/gu) ?? []).join("[^\\p{L}\\p{N}]*");
    const source = `(?:${escaped(lead)})?(?<![a-z\\d](?=[a-z\\d]))${words}(?!(?<=[a-z\\d])[a-z\\d])(?:${escaped(tail)})?`;
    const found = new RegExp(source, "iu").exec(line);
    return found?.[0] ? [found.index, found.index + found[0].length] : undefined;
  }

  /**
   * How much another item's value looks like the example, from 0 to 1.
   * @param {unknown} value
   */
  likeness(value) {
    if (typeof value !== "string") return 1;
    const [mine, theirs] = [this.text, value].map((text) =>
      text.replace(/\d+/g, "9").replace(/[\p{L}\p{M}]+( [\p{L}\p{M}]+)*/gu, "a"),
    );
    if (this.number !== undefined) return 0;
    const digits = (/** @type {string} */ text) => text.replace(/\D/g, "").length / text.length;
    const lengths = Math.min(value.length, this.text.length) / Math.max(value.length, this.text.length);
    return (
      0.3 * Number(mine === theirs) +
      0.3 * Math.sqrt(lengths) +
      0.4 * Math.max(0, 1 - 2 * Math.abs(digits(this.text) - digits(value)))
    );
  }

  /**
   * The error for an example that is not on the page, with the texts that are nearest to it.
   * @param {string[]} texts
   */
  notFound(texts) {
    const pairsOf = (/** @type {string} */ text) =>
      new Set([...fold(text)].map((letter, at, all) => letter + (all[at + 1] ?? "")));
    const wanted = pairsOf(this.text);
    const nearness = (/** @type {string} */ text) => {
      const pairs = [...pairsOf(text)];
      return pairs.filter((pair) => wanted.has(pair)).length / (pairs.length + wanted.size);
    };
    const nearest = topBy(
      [...new Set(texts)].filter((text) => text && text.length < 4 * this.text.length + 80),
      NEAREST_SHOWN,
      nearness,
    );
    const shown = nearest.map((text) => JSON.stringify(truncate(text, 80))).join(", ");
    const message = `the example for \`${this.name}\`, ${JSON.stringify(truncate(this.text, 80))}, is not on the page${shown && `; the nearest values are ${shown}`}`;
    return failure("not_found", message, "Copy the value as the first address shows it.");
  }
}

/** A regular expression for texts of one shape, as "\d+/\d+/\d+" is for "3/14/2026". @param {string} text */
function shapePattern(text) {
  if (/^\S+@\S+$/.test(text)) return String.raw`[\w.+-]+@[\w.-]+\w`;
  if (/^(https?:\/\/|www\.)\S+$/.test(text)) return String.raw`(?:https?://|www\.)\S+`;
  if (/^-?\d[\d.,]*$/.test(text)) return String.raw`-?\d(?:[\d.,]*\d)?`;
  return text.replace(/\d(?:[\d.,]*\d)?|\p{L}+|[\\^$.*+?()[\]{}|/]/gu, (token) => {
    if (/^\d/.test(token))
      return /\p{Sc}/u.test(text) || /\D/.test(token) ? String.raw`\d(?:[\d.,]*\d)?` : String.raw`\d+`;
    return /\p{L}/u.test(token) ? String.raw`\p{L}+` : `\\${token}`;
  });
}
