// Finds the lists in JSON: arrays, arrays inside each item of another, and maps from ids to similar records.
import { dataItems } from "../../../stdlib/plans/data.js";
import { pathOf, valueAt } from "../../../stdlib/plans/paths.js";
import { groupsOf, isRecord, share, topBy } from "../common.js";

/** @import { DataPath } from "../../../stdlib/plan.js" */
/** @import { Path } from "../types.js" */
/**
 * @typedef {object} List The fields of a plan that pick out its items, and its weight.
 * @property {DataPath} items
 * @property {Record<string, string>} [where] The `__typename` that picks the items out of a GraphQL client's cache.
 * @property {DataPath} [names]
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

/**
 * The path of the names for items that are arrays: an array of as many texts that stands beside the list.
 * @type {(data: unknown, path: Path) => DataPath | undefined}
 */
function namesBeside(data, path) {
  const [[first], parent] = [valueAt(data, path), valueAt(data, path.slice(0, -1))];
  const areNames = (/** @type {any} */ value) =>
    Array.isArray(value) && value.length === first.length && value.every((name) => typeof name === "string");
  const key =
    Array.isArray(first) && isRecord(parent)
      ? Object.keys(parent).find((name) => /col|field|head|name/i.test(name) && areNames(parent[name]))
      : undefined;
  return key === undefined ? undefined : pathOf([...path.slice(0, -1), key]);
}

/**
 * The ways in which a record can be read as a map from ids to items.
 * @type {(value: Record<string, any>) => Pick<List, "where">[]}
 */
function mapsIn(value) {
  const records = Object.values(value).filter(isRecord);
  const typed = groupsOf(records, (record) => record.__typename).filter((group) => group.length > 2);
  const types = typed.map(([record]) => record.__typename).filter((type) => typeof type === "string");
  if (types.length) return types.map((type) => ({ where: { __typename: type } }));
  const fields = String(Object.keys(records[0] ?? {}).slice(0, 3));
  const alikeShare = share(
    Object.values(value),
    (child) => isRecord(child) && String(Object.keys(child).slice(0, 3)) === fields,
  );
  return records.length > 2 && alikeShare >= MIN_ALIKE_SHARE ? [{}] : [];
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
    /** @type {(steps: Path, extra: Partial<List>) => void} */
    const add = (steps, extra) => {
      const list = { items: pathOf([...path, ...steps]), weight, ...extra };
      const items = dataItems(data, list) ?? [];
      const width = isRecord(items[0])
        ? Math.min(JSON.stringify(items[0]).length, SIZE.maxItemLength)
        : SIZE.scalarLength;
      if (items.length) lists.push({ ...list, size: Math.min(items.length, SIZE.maxItems) * width * list.weight });
    };
    /** @type {[string | number, any][]} */
    let children = [];
    let innerWeight = weight;
    if (Array.isArray(value)) {
      add([], { names: namesBeside(data, path) });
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
        if (Array.isArray(child) && isRecord(child[0])) add(["*", inner], { weight: innerWeight });
      }
      children = [...value.slice(0, MAX_ITEMS_SEARCHED).entries()];
    } else if (isRecord(value)) {
      const maps = mapsIn(value);
      for (const map of maps) add(["*"], map);
      if (maps.length) innerWeight *= NESTING_FACTOR.map;
      children = Object.entries(value).slice(0, MAX_FIELDS_SEARCHED);
    }
    for (const [step, child] of path.length < MAX_DEPTH && queue.length < MAX_VISITS ? children : []) {
      if (typeof child === "object" && child !== null)
        queue.push({ path: [...path, step], value: child, weight: innerWeight });
    }
  }
  return topBy(lists, MAX_LISTS, (list) => list.size).map(({ size, ...list }) => list);
}
