// Builds and prints source text as Biome lays it out. What a page says becomes source only through `quote`, `member`
// and `property`, so it can be a string or a name, and never code.
import { isRecord, snakeCase } from "../common.js";

/** @import { Code, Column, Group, Path } from "../types.js" */

const LINE_WIDTH = 120;
const DOUBLE_WIDTH = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]/g;
/** Characters that JSON leaves unescaped, though they hide or reorder text in an editor. */
const INVISIBLE = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;
const MAX_COLUMN_NAME_LENGTH = 32;

/** @param {string} name */
const isIdentifier = (name) =>
  /^[A-Za-z_$\u4e00-\u9fa5а-яà-öø-ÿぁ-ゖァ-ヺー가-힣][\w$\u4e00-\u9fa5а-яà-öø-ÿぁ-ゖァ-ヺー가-힣]*$/.test(name);

/**
 * A string literal, in whichever quotes need fewer escapes.
 * @param {string} text
 */
export function quote(text) {
  const json = JSON.stringify(text).replace(
    INVISIBLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  if (text.split('"').length <= text.split("'").length) return json;
  return `'${json.slice(1, -1).replace(/\\.|'/g, (token) => ({ '\\"': '"', "'": "\\'" })[token] ?? token)}'`;
}

/**
 * An expression for a path that gives undefined, and does not throw, where a step is missing.
 * @param {string} root
 * @param {Path} path
 * @param {boolean} [isRootNonNull] Whether the root itself is never null.
 */
export function member(root, path, isRootNonNull = false) {
  return path.reduce((/** @type {string} */ code, step, index) => {
    const isPlain = isRootNonNull && index === 0;
    if (step === -1) return `${code}?.at(-1)`;
    if (typeof step === "string" && isIdentifier(step)) return `${code}${isPlain ? "." : "?."}${step}`;
    return `${code}${isPlain ? "" : "?."}[${typeof step === "number" ? step : quote(step)}]`;
  }, root);
}

/**
 * Adds text before and after some code.
 * @type {(before: string, code: Code, after?: string) => Code}
 */
export const around = (before, code, after = "") =>
  typeof code === "string" ? before + code + after : { ...code, open: before + code.open, close: code.close + after };

/** @type {(name: string, ...args: Code[]) => Group} */
export const call = (name, ...args) => ({ open: `${name}(`, items: args, close: ")" });

/** @type {(name: string, code: Code) => Code} */
export const constant = (name, code) => around(`const ${name} = `, code, ";");

/** @type {(name: string, code: Code) => Code} */
export function property(name, code) {
  if (name === "__proto__") return around('["__proto__"]: ', code);
  return around(`${isIdentifier(name) ? name : quote(name)}: `, code);
}

/** @type {(properties: Code[]) => Code} */
export const object = (items) => (items.length ? { open: "{", items, close: "}", layout: "object" } : "{}");

/** @type {(open: string, statements: Code[], close: string) => Group} */
export const block = (open, items, close) => ({ open, items, close, layout: "block" });

/** @type {(columns: Column[]) => Code} */
export const row = (columns) => object(columns.map(({ name, code }) => property(name, code)));

/** Source that `literal` leaves as it is. No JSON value can be one. */
export class Verbatim {
  /** @param {string} code */
  constructor(code) {
    this.code = code;
  }
}

/** @type {(value: unknown) => Code} */
export function literal(value) {
  if (value instanceof Verbatim) return value.code;
  if (Array.isArray(value)) return { open: "[", items: value.map(literal), close: "]" };
  if (isRecord(value)) return object(Object.entries(value).map(([name, child]) => property(name, literal(child))));
  return typeof value === "string" ? quote(value) : JSON.stringify(value);
}

/**
 * A name that no earlier column has, and that can be typed after --columns.
 * @param {string} wanted
 * @param {Set<string>} taken
 */
export function columnName(wanted, taken) {
  const isFit = isIdentifier(wanted) && wanted.length <= MAX_COLUMN_NAME_LENGTH && !(wanted in Object.prototype);
  const plain = isFit ? wanted : [...snakeCase(wanted)].slice(0, MAX_COLUMN_NAME_LENGTH).join("").replace(/_$/, "");
  const stem = plain && !(plain in Object.prototype) ? plain : "value";
  let name = stem;
  for (let count = 2; taken.has(name); count += 1) name = `${stem}_${count}`;
  taken.add(name);
  return name;
}

/** @type {(code: Code) => boolean} */
const mustBreak = (code) => typeof code !== "string" && Boolean(code.layout || code.items.some(mustBreak));

/**
 * Prints code on one line.
 * @type {(code: Code) => string}
 */
export const flat = (code) =>
  typeof code === "string" ? code : code.open + code.items.map(flat).join(", ") + code.close;

/** @param {string} line */
const fits = (line) => line.replace(DOUBLE_WIDTH, "  ").length <= LINE_WIDTH;

/**
 * Prints code, breaking the groups that do not fit on a line.
 * @type {(code: Code, indent?: string) => string}
 */
export function print(code, indent = "") {
  if (typeof code === "string") {
    // A string that is too long for its name's line gets one of its own, unless the name is very short.
    const [, name, value] = /^(const \w+ =|\w{5,}:) (["'].*)$/.exec(code) ?? [];
    const lines = name && !fits(indent + code) ? [name, `  ${value}`] : code.split("\n");
    return lines.map((line) => line && indent + line).join("\n");
  }
  if (!mustBreak(code) && fits(indent + flat(code))) return indent + flat(code);
  const items = code.items.map((item) => print(code.layout === "block" ? item : around("", item, ","), `${indent}  `));
  return [indent + code.open, ...items, indent + code.close].join("\n");
}
