// The entry points that `page.list` runs in the page.
import { countLookalikes } from "./guards.js";
import { findItems, readItems, surroundingsOf } from "./items.js";
import { findPager } from "./pager.js";
import { activate } from "./pager-forms.js";
import { hasUndrawnRows, isLoading, scrollOn } from "./scrolling.js";
import { countsAround, outlineOfPage } from "./statements.js";
import { headerIndex } from "./tables.js";
import { openView } from "./view.js";

/** @import { ListQuery } from "./items.js" */
/** @import { Settings } from "./view.js" */
/** @typedef {ListQuery & Settings & {next?: string | false}} Query With `next: false`, no pager is looked for. */

/** @param {Query} query */
export function locateList(query) {
  const view = openView(query);
  const items = findItems(query, view);
  const boxes = new Map(view.live ? items.map(({ row }) => [row, view.original(row).getBoundingClientRect()]) : []);
  // A virtualised list reuses its elements, and places each where its row belongs.
  const isPlaced =
    view.live && items.length > 0 && getComputedStyle(view.original(items[0].row)).position === "absolute";
  if (isPlaced) items.sort((a, b) => (boxes.get(a.row)?.top ?? 0) - (boxes.get(b.row)?.top ?? 0));
  const rows = items.map(({ row }) => row);
  // A list that is read from the page's data has no elements, so its pager may be anywhere.
  const everywhere = () =>
    [...view.root.querySelectorAll("button, [role=button], a")].map((element) => ({ element, isAfter: true }));
  const near = rows.length ? surroundingsOf(rows, view) : query.items || query.table ? [] : everywhere();
  const pager = query.next === false ? { isFirst: true } : findPager({ rows, near, next: query.next }, view);
  return { view, items, rows, near, pager };
}

/** @param {Query} query */
export function readList(query) {
  const { view, items, rows, near, pager } = locateList(query);
  const { button, ...link } = pager;
  return {
    url: location.href,
    cells: readItems(items, query.rules, view),
    pager: { ...link, hasButton: Boolean(button) },
    lookalikes: query.guards?.includes("siblings") && rows.length ? countLookalikes(rows, view) : 0,
    lostHeaders: query.rules.flatMap(({ header }) =>
      header && items[0]?.headers && headerIndex(items[0].headers, header) < 0 ? header : [],
    ),
    counts: countsAround(near, view),
    hasUndrawnRows: view.live && rows.length > 0 && hasUndrawnRows(rows.map(view.original)),
    isLoading: view.live && isLoading(near.filter(({ isAfter }) => isAfter)),
    hasScripts: document.querySelector("script:not([type*=json i])") !== null,
  };
}

/** @param {Query} query */
export function outlineList(query) {
  const view = openView(query);
  return outlineOfPage(
    findItems(query, view).map(({ row }) => row),
    view,
  );
}

/** Clicks the list's button for more, and returns whether there was one. @param {Query} query */
export function clickForMore(query) {
  const { view, pager } = locateList(query);
  const button = /** @type {HTMLElement | undefined} */ (pager.button && view.original(pager.button));
  // Clicking after the script has returned lets a navigation begin without losing the answer.
  if (button) setTimeout(() => activate(button));
  return Boolean(button);
}

/**
 * Scrolls the list on. A page hears of that only with its next frame, which is late on a busy machine, so this waits for it.
 * @param {Query} query
 */
export async function scrollForMore(query) {
  const MAX_FRAME_WAIT_MS = 3000;
  const { view, rows } = locateList({ ...query, next: false });
  const outcome = rows.length ? scrollOn(rows.map(view.original)) : { hasMoved: false, isAtEnd: true };
  if (!outcome.hasMoved || document.hidden) return outcome;
  await new Promise((resolve) => {
    setTimeout(resolve, MAX_FRAME_WAIT_MS);
    requestAnimationFrame(() => requestAnimationFrame(resolve));
  });
  return outcome;
}
