// Finds the lists in JSON: arrays, arrays inside each item of another, and maps from ids to similar records.
import { groupsOf, isRecord, share, topBy, truncate } from "../common.js";
import { constant, member, quote } from "../draft/code.js";
import { pathText } from "./paths.js";

/** @import { Code, Path } from "../types.js" */
/**
 * @typedef {object} List
 * @property {Path} path
 * @property {string} [inner] The field of each item at `path` that holds a part of the list.
 * @property {boolean} [isMap]
 * @property {string} [type] The `__typename` that picks the items out of a GraphQL client's cache.
 * @property {number} weight Less than 1 for a list that is only a detail of one item of another.
 */

const MAX_DEPTH = 9;
const MAX_VISITS = 5000;
const MAX_LISTS = 16;
/** How many of an array's items, and of a record's fields, are searched for more lists. */
const MAX_ITEMS_SEARCHED = 8;
const MAX_FIELDS_SEARCHED = 200;
/** A list's size is its number of items times the length of one, with these caps. A scalar has a fixed length. */
const SIZE = { maxItems: 50, maxItemLength: 600, scalarLength: 5 };
const MAX_SECTION_SCALARS = 3;
/** What a list's weight is multiplied by, for each kind of list that it is nested in. */
const NESTING_FACTOR = { section: 0.8, singleItem: 0.5, array: 0.1, map: 0.5 };
/** A record is a map from ids to items if this share of its values begin with the same keys. */
const MIN_ALIKE_SHARE = 0.9;

/** @type {(found: any, list: List) => any[]} */
export function itemsOf(found, { inner, isMap, type }) {
  const all = isMap && isRecord(found) ? Object.values(found) : found;
  if (!Array.isArray(all)) return [];
  if (inner !== undefined) return all.flatMap((group) => group?.[inner] ?? []);
  return all.filter((item) => item !== null && (type === undefined || item.__typename === type));
}

/** @param {List} list */
export const listText = ({ path, inner, isMap, type }) =>
  `${pathText(path)}${isMap ? `{${type ?? ""}}` : "[]"}${inner === undefined ? "" : `.${inner}[]`}`;

/**
 * Statements that take `items` from `data`, as `itemsOf` does, and throw a `drift` error if the list is missing.
 * @param {List} list
 * @param {any} found What the path led to.
 * @returns {Code[]}
 */
export function itemsCode({ path, inner, isMap, type }, found) {
  let items = isMap ? "Object.values(list)" : "list";
  if (inner !== undefined) items += `.flatMap((group) => ${member("group", [inner])} ?? [])`;
  else if (type !== undefined) items += `.filter((it) => it?.__typename === ${quote(type)})`;
  else if (Object.values(found).includes(null)) items += ".filter(Boolean)";
  const name = items === "list" ? "items" : "list";
  const message = quote(`the data has no list at ${truncate(pathText(path), 36) || "its top"}`);
  return [
    constant(name, member("data", path)),
    `if (${isMap ? `!${name}` : `!Array.isArray(${name})`}) throw drift(${message});`,
    ...(name === "list" ? [constant("items", items)] : []),
  ];
}

/**
 * The ways in which a record can be read as a map from ids to items.
 * @type {(value: Record<string, any>) => Pick<List, "isMap" | "type">[]}
 */
function mapsIn(value) {
  const records = Object.values(value).filter(isRecord);
  const typed = groupsOf(records, (record) => record.__typename).filter((group) => group.length > 2);
  const types = typed.map(([record]) => record.__typename).filter((type) => typeof type === "string");
  if (types.length) return types.map((type) => ({ isMap: true, type }));
  const fields = String(Object.keys(records[0] ?? {}).slice(0, 3));
  const alikeShare = share(
    Object.values(value),
    (child) => isRecord(child) && String(Object.keys(child).slice(0, 3)) === fields,
  );
  return records.length > 2 && alikeShare >= MIN_ALIKE_SHARE ? [{ isMap: true }] : [];
}

/**
 * Searches some data for lists, breadth first.
 * @param {unknown} data
 * @returns {List[]} The largest lists, by weighted size.
 */
export function listsIn(data) {
  /** @type {(List & {size: number})[]} */
  const lists = [];
  /** @type {{path: Path, value: any, weight: number}[]} */
  const queue = [{ path: [], value: data, weight: 1 }];
  for (const { path, value, weight } of queue) {
    const add = (/** @type {Partial<List>} */ extra) => {
      const list = { path, weight, ...extra };
      const items = itemsOf(value, list);
      const width = isRecord(items[0])
        ? Math.min(JSON.stringify(items[0]).length, SIZE.maxItemLength)
        : SIZE.scalarLength;
      if (items.length) lists.push({ ...list, size: Math.min(items.length, SIZE.maxItems) * width * list.weight });
    };
    /** @type {[string | number, any][]} */
    let children = [];
    let innerWeight = weight;
    if (Array.isArray(value)) {
      add({});
      const fields = Object.entries(isRecord(value[0]) ? value[0] : {});
      // An item with few values of its own is a section, and what it holds is the list.
      const own = fields.flatMap(([, child]) => (isRecord(child) ? Object.values(child) : [child]));
      const isSection = own.filter((child) => typeof child !== "object").length <= MAX_SECTION_SCALARS;

      innerWeight *= isSection
        ? NESTING_FACTOR.section
        : value.length === 1
          ? NESTING_FACTOR.singleItem
          : NESTING_FACTOR.array;
      for (const [inner, child] of value.length > 1 ? fields : []) {
        if (Array.isArray(child) && isRecord(child[0])) add({ inner, weight: innerWeight });
      }
      children = [...value.slice(0, MAX_ITEMS_SEARCHED).entries()];
    } else if (isRecord(value)) {
      const maps = mapsIn(value);
      maps.forEach(add);
      if (maps.length) innerWeight *= NESTING_FACTOR.map;
      children = Object.entries(value).slice(0, MAX_FIELDS_SEARCHED);
    }
    for (const [step, child] of path.length < MAX_DEPTH && queue.length < MAX_VISITS ? children : []) {
      if (typeof child === "object" && child !== null)
        queue.push({ path: [...path, step], value: child, weight: innerWeight });
    }
  }
  return topBy(lists, MAX_LISTS, (list) => list.size);
}
