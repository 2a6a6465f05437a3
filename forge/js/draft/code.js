// Prints data as JavaScript. What a page says becomes source only through `literal`, so it can be a string or a name,
// and never code.
import { isRecord } from "../common.js";

const LINE_WIDTH = 120;
const DOUBLE_WIDTH = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]/g;
/** Characters that JSON leaves unescaped, though they hide or reorder text in an editor. */
const INVISIBLE = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

/** @param {string} name */
export const isIdentifier = (name) =>
  /^[A-Za-z_$\u4e00-\u9fa5а-яà-öø-ÿぁ-ゖァ-ヺー가-힣][\w$\u4e00-\u9fa5а-яà-öø-ÿぁ-ゖァ-ヺー가-힣]*$/.test(name);

/**
 * A string literal, in whichever quotes need fewer escapes.
 * @param {string} text
 */
function quote(text) {
  const json = JSON.stringify(text).replace(
    INVISIBLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  if (text.split('"').length <= text.split("'").length) return json;
  return `'${json.slice(1, -1).replace(/\\.|'/g, (token) => ({ '\\"': '"', "'": "\\'" })[token] ?? token)}'`;
}

/** `__proto__` is a computed key, since it would otherwise set the prototype. @param {string} name */
const keyOf = (name) => (name === "__proto__" ? '["__proto__"]' : isIdentifier(name) ? name : quote(name));

/** @type {(value: Record<string, any>) => [string, any][]} */
const fieldsOf = (value) => Object.entries(value).filter(([, child]) => child !== undefined);

/** @type {(value: unknown) => string} */
function oneLine(value) {
  if (Array.isArray(value)) return `[${value.map(oneLine).join(", ")}]`;
  if (!isRecord(value)) return typeof value === "string" ? quote(value) : JSON.stringify(value);
  const fields = fieldsOf(value).map(([name, child]) => `${keyOf(name)}: ${oneLine(child)}`);
  return fields.length ? `{ ${fields.join(", ")} }` : "{}";
}

/**
 * The lines for an object's fields. A field is on one line if it fits, unless its name is among `broken`.
 * @type {(value: Record<string, any>, indent: string, broken?: string[]) => string}
 */
export function literalFields(value, indent, broken = []) {
  /** @type {(head: string, child: any, margin: string, mustBreak?: boolean) => string} */
  const print = (head, child, margin, mustBreak) => {
    const line = `${margin}${head}${oneLine(child)},\n`;
    if (
      typeof child !== "object" ||
      child === null ||
      (!mustBreak && line.replace(DOUBLE_WIDTH, "  ").length <= LINE_WIDTH + 1)
    )
      return line;
    if (!Array.isArray(child)) return `${margin}${head}{\n${literalFields(child, `${margin}  `)}${margin}},\n`;
    return `${margin}${head}[\n${child.map((item) => print("", item, `${margin}  `)).join("")}${margin}],\n`;
  };
  return fieldsOf(value)
    .map(([name, child]) => print(`${keyOf(name)}: `, child, indent, broken.includes(name)))
    .join("");
}
