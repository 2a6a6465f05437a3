// Finds a list's items in the page, and reads their cells.
import { iconText, readCell, restyledMatches } from "./cells.js";
import { isAside } from "./guards.js";
import { readLabelled } from "./labelled.js";
import { findLabel, labelsIn } from "./labels.js";
import { headerIndex, tableItems } from "./tables.js";
import { childElements, isDisplayed } from "./view.js";

/** @import { ElementRule, ListPlan } from "../../plan.js" */
/** @import { Cell } from "./cells.js" */
/** @import { View } from "./view.js" */
/** @typedef {{row: Element, cells?: Element[], headers?: string[]}} Item */
/** @typedef {Pick<ListPlan, "items" | "table" | "guards"> & {rules: ElementRule[]}} ListQuery */

/**
 * The items that the page shows. If all are hidden, as in a tab that is not open, they all count.
 * @type {(query: ListQuery, view: View) => Item[]}
 */
export function findItems({ items, table, rules, guards }, view) {
  /** @type {Item[]} */
  let found = [];
  if (table) found = tableItems(table, [...new Set(rules.flatMap((rule) => rule.header ?? []))], view);
  else if (typeof items === "string") {
    const exact = new Set(view.root.querySelectorAll(items));
    const parents = new Set([...exact].map((element) => element.parentElement));
    const restyled = restyledMatches(view.root, items).filter(
      (element) =>
        !exact.has(element) && parents.has(element.parentElement) && ![...exact].some((it) => element.contains(it)),
    );
    const rows = [...exact, ...restyled];
    if (restyled.length) rows.sort((a, b) => (a.compareDocumentPosition(b) & 4 ? -1 : 1));
    found = rows.map((row) => ({ row }));
  }
  if (guards?.includes("main")) {
    const byList = Map.groupBy(found, ({ row }) => row.parentElement ?? row);
    const aside = new Set([...byList.keys()].filter(isAside));
    found = found.filter(({ row }) => !aside.has(row.parentElement ?? row));
  }
  const lists = new Map();
  const isShown = (/** @type {Item} */ { row }) => {
    const list = row.parentElement ?? row;
    if (!lists.has(list)) lists.set(list, isDisplayed(list, view));
    return lists.get(list) && !view.isHidden(row);
  };
  const shown = found.filter(isShown);
  return shown.length ? shown : found;
}

/**
 * The siblings that match a selector, between an item and the next. An item may go on in them.
 * @type {(row: Element, next: Element | undefined, selector: string) => Element[]}
 */
export function siblingsOfItem(row, next, selector) {
  const found = [];
  for (let at = row.nextElementSibling; at && at !== next; at = at.nextElementSibling) {
    if (at.matches(selector)) found.push(at);
  }
  return found;
}

/** @type {(row: Element, next: Element | undefined, rule: ElementRule, view: View) => Cell} */
export function readOfItem(row, next, rule, view) {
  const scopes = rule.beside ? siblingsOfItem(row, next, rule.beside) : [row];
  if (!rule.label) return readCell(scopes[rule.nth ?? 0], rule, view);
  const label = findLabel(labelsIn(scopes), rule.label, row.parentElement ?? row, view);
  return label ? readLabelled(label, rule, view) : null;
}

/** @type {(items: Item[], rules: ElementRule[], view: View) => Cell[][]} */
export function readItems(items, rules, view) {
  /** @type {Map<string[], number[]>} */
  const positions = new Map();
  return items.map(({ row, cells, headers }, index) => {
    if (!cells || !headers) return rules.map((rule) => readOfItem(row, items[index + 1]?.row, rule, view));
    const places = positions.get(headers) ?? rules.map((rule) => rule.cell ?? headerIndex(headers, rule.header ?? ""));
    positions.set(headers, places);
    return rules.map((rule, at) => {
      const cell = cells[places[at]];
      const text = readCell(cell, rule, view);
      const isWholeCell = cell && !rule.at && !rule.attribute && !rule.link;
      return isWholeCell && !String(text).trim() ? iconText(cell) : text;
    });
  });
}

/**
 * The elements around a list, the nearest first, where its pager and its total stand. Each says whether it comes after
 * the list.
 * @type {(rows: Element[], view: View) => {element: Element, isAfter: boolean}[]}
 */
export function surroundingsOf(rows, view) {
  const [MAX_SIBLINGS, MAX_ELEMENTS] = [6, 800];
  const isItem = new Set(rows);
  /** @type {ReturnType<typeof surroundingsOf>} */
  const found = [];
  /** @type {(element: Element, isAfter: boolean, budget: number) => void} */
  const add = (element, isAfter, budget) => {
    if (found.length >= budget || isItem.has(element) || element.localName === "select" || view.isHidden(element))
      return;
    found.push({ element, isAfter });
    for (const child of childElements(element)) add(child, isAfter, budget);
  };
  /** @type {(from: Element | null, step: "nextElementSibling" | "previousElementSibling") => void} */
  const addSiblings = (from, step) => {
    for (let at = from?.[step], count = 0; at && count < MAX_SIBLINGS; at = at[step], count += 1) {
      // No one sibling, such as a sidebar, may use up the budget.
      add(at, step === "nextElementSibling", Math.min(found.length + MAX_ELEMENTS / 4, MAX_ELEMENTS));
    }
  };
  const outward = (/** @type {Element | null} */ element) =>
    element?.parentElement === view.root.body ? null : (element?.parentElement ?? null);
  for (let [first, last] = /** @type {(Element | null)[]} */ ([rows[0], rows.at(-1)]); first || last; ) {
    addSiblings(last, "nextElementSibling");
    addSiblings(first, "previousElementSibling");
    [first, last] = [outward(first), outward(last)];
  }
  return found;
}
