// Reads a plan's items and columns from JSON, JSON-LD and XML.
import { hasFields, isRecord, stepsOf, valueAt } from "./paths.js";
import { collapse, convert, scaled } from "./values.js";

/** @import { DataPath, DataRule, ElementRule, ListPlan, Plan, Rule } from "../plan.js" */
/** @import { Row } from "../tap.js" */

/** @type {(rule: Rule) => DataRule} */
const dataRuleOf = (rule) => (isRecord(rule) ? /** @type {DataRule} */ (rule) : { path: rule });

/** The text of an HTML fragment. @param {string} html */
function plainText(html) {
  const { DOMParser } = /** @type {any} */ (globalThis);
  return collapse(new DOMParser().parseFromString(html, "text/html").body.textContent);
}

/** @type {(value: any, rule: Omit<DataRule, "path">, base: string) => any} */
function convertData(value, rule, base) {
  if (rule.gone) return null;
  if (Array.isArray(value)) return value.map((one) => convertData(one, rule, base));
  if (value === null || value === undefined || typeof value === "object") return value ?? null;
  if (rule.between)
    return rule.between.join(String(value).split("/").map(encodeURIComponent).join("/").replaceAll("%40", "@"));
  if (rule.as === "text") return String(value);
  if (rule.as === "url") return (value && URL.parse(value, base)?.href) || null;
  if (rule.as === "plain") return plainText(String(value)) || null;
  const isConverted = typeof value === "string" && (rule.as ?? rule.after ?? rule.before ?? rule.match);
  return isConverted ? convert(value, rule) : value;
}

/**
 * @param {any} item
 * @param {Rule} given
 * @param {string} base What a relative address is relative to.
 */
export function dataValue(item, given, base) {
  const rule = dataRuleOf(given);
  if (rule.gone) return null;
  const value = valueAt(item, rule.path);
  const { scale, scaleBy = [] } = rule;
  if (scale === undefined) return convertData(value, rule, base);
  const factor = typeof scale === "number" ? scale : valueAt(scale, [String(valueAt(item, scaleBy))]);
  return Array.isArray(value) ? value.map((one) => scaled(one, factor)) : scaled(value, factor);
}

/** @type {(item: any, plan: Plan, base: string) => Row} */
export const dataRow = (item, { columns }, base) =>
  Object.fromEntries(Object.entries(columns).map(([name, rule]) => [name, dataValue(item, rule, base)]));

/**
 * Turns items that are arrays into records, if the plan says where their names are.
 * @type {(items: any[], data: unknown, names: DataPath | undefined) => any[]}
 */
export function withNames(items, data, names) {
  const all = names === undefined ? undefined : valueAt(data, names);
  if (!Array.isArray(all)) return items;
  return items.map((item) =>
    Array.isArray(item) ? Object.fromEntries(all.map((name, at) => [name, item[at]])) : item,
  );
}

/**
 * The items of a list, or undefined if the data has none where the plan says.
 * @type {(data: unknown, plan: Pick<ListPlan, "items" | "where" | "names">) => any[] | undefined}
 */
export function dataItems(data, { items = [], where = {}, names }) {
  const found = valueAt(data, items);
  if (!Array.isArray(found)) return undefined;
  return withNames(found, data, names).filter((item) => item !== null && hasFields(item, where));
}

/**
 * The things that a page's JSON-LD describes, each with a `@type`.
 * @param {string[]} scripts
 * @returns {Record<string, any>[]}
 */
export function linkedThings(scripts) {
  const blocks = scripts.flatMap((text) => {
    try {
      return JSON.parse(text);
    } catch {
      return [];
    }
  });
  return blocks.flatMap((block) => block?.["@graph"] ?? block).filter((thing) => typeof thing?.["@type"] === "string");
}

/** @type {(things: Record<string, any>[], rule: ElementRule, base: string) => any} */
export function linkedValue(things, { linked = [], ...conversion }, base) {
  const [type, ...path] = stepsOf(linked);
  return dataValue(
    things.find((thing) => thing["@type"] === type),
    { ...conversion, path },
    base,
  );
}

/**
 * Reads a column of an XML item. `at` is a path of tag names, each of a child of the one before, and a `link` that is
 * an Atom entry's own is taken before its others.
 * @type {(item: any, given: Rule, base: string) => any}
 */
export function xmlValue(item, given, base) {
  const rule = /** @type {ElementRule} */ (typeof given === "string" ? { at: given } : given);
  const isOwnLink = (/** @type {any} */ child) =>
    child.tagName !== "link" || /^(alternate|)$/.test(child.getAttribute("rel") ?? "");
  const found = (rule.at ?? "")
    .split(" > ")
    .reduce(
      (parents, tag) =>
        parents.flatMap((parent) => [...parent.children].filter((child) => child.tagName === tag && isOwnLink(child))),
      [item],
    );
  const values = found.map((element) => {
    const text = collapse((rule.attribute ? element.getAttribute(rule.attribute) : element.textContent) ?? "");
    return convertData(text || null, rule, base);
  });
  return rule.all ? values.filter((value) => value !== null) : (values[0] ?? null);
}
