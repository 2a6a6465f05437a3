// The functions that a plan runs in the page, each bundled with the page code that it uses. The forge tries its drafts
// with these too.
import { bundle } from "../operations/serialize.js";
import * as cells from "../page/plans/cells.js";
import * as guards from "../page/plans/guards.js";
import * as items from "../page/plans/items.js";
import * as labelled from "../page/plans/labelled.js";
import * as labels from "../page/plans/labels.js";
import * as list from "../page/plans/list.js";
import * as pageNumbers from "../page/plans/page-numbers.js";
import * as pager from "../page/plans/pager.js";
import * as pagerForms from "../page/plans/pager-forms.js";
import * as pagerWords from "../page/plans/pager-words.js";
import * as record from "../page/plans/record.js";
import * as scrolling from "../page/plans/scrolling.js";
import * as statements from "../page/plans/statements.js";
import * as tables from "../page/plans/tables.js";
import * as text from "../page/plans/text.js";
import * as view from "../page/plans/view.js";
import { convert } from "./values.js";

/** @import { ElementRule, ListPlan, Plan } from "../plan.js" */
/** @import { Row } from "../tap.js" */

export const FOR_CELLS = [view, text, cells, tables, labels, labelled];
const FOR_LISTS = [
  ...FOR_CELLS,
  items,
  guards,
  list,
  pager,
  pagerForms,
  pagerWords,
  pageNumbers,
  scrolling,
  statements,
];

export const readList = bundle(list.readList, ...FOR_LISTS);
export const outlineList = bundle(list.outlineList, ...FOR_CELLS, items, guards, statements);
export const clickForMore = bundle(list.clickForMore, ...FOR_LISTS);
export const scrollForMore = bundle(list.scrollForMore, ...FOR_LISTS);
export const readRecord = bundle(record.readRecord, ...FOR_CELLS);

/** @type {(plan: Pick<Plan, "columns">) => ElementRule[]} */
export const rulesOf = ({ columns }) =>
  Object.values(columns).map((rule) => (typeof rule === "string" ? { at: rule } : /** @type {ElementRule} */ (rule)));

/** @type {(plan: ListPlan, live: boolean) => import("../page/plans/list.js").Query} */
export function queryOf(plan, live) {
  const { items, table, deep, next } = plan;
  return { items, table, deep, next, guards: plan.guards, live, rules: rulesOf(plan) };
}

/**
 * Converts the cells that the page gave. An item with nothing in it, such as a placeholder, is no row.
 * @type {(lines: import("../page/plans/cells.js").Cell[][], plan: Pick<Plan, "columns">) => Row[]}
 */
export function rowsOfCells(lines, plan) {
  const [names, rules] = [Object.keys(plan.columns), rulesOf(plan)];
  const values = lines.map((line) => line.map((cell, at) => convert(cell, rules[at])));
  return values
    .filter((line) => line.some((value) => value !== null && value.length !== 0))
    .map((line) => Object.fromEntries(line.map((value, at) => [names[at], value])));
}

/** Whether so many items went unread that the list has changed. A few may be advertisements, or pinned. @type {(unread: number, rows: number) => boolean} */
export const isMuchUnread = (unread, rows) => unread >= Math.max(2, rows * 0.4);
