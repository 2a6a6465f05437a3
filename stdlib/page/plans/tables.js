// Reads HTML tables and ARIA grids by their headers, so that a column that moves is followed.
import { foldLabel, lineOf } from "./text.js";

/** @import { View } from "./view.js" */
/** @typedef {{row: Element, cells: Element[], headers: string[]}} TableItem */

/**
 * Lays cells out in lines. A cell that spans rows or columns stands in each of its places. The forge calls this too, on
 * its snapshot of a page.
 * @template T
 * @param {T[][]} rows
 * @param {(cell: T, name: string) => string | null | undefined} attributeOf
 * @returns {T[][]}
 */
export function placeCells(rows, attributeOf) {
  const MAX_SPAN = 100;
  /** @type {(cell: T, name: string) => number} */
  const countOf = (cell, name) =>
    Math.min(Math.max(Number.parseInt(attributeOf(cell, name) ?? "", 10) || 1, 1), MAX_SPAN);
  /** @type {T[][]} */
  const lines = rows.map(() => []);
  for (const [y, cells] of rows.entries()) {
    let x = 0;
    for (const cell of cells) {
      if (attributeOf(cell, "aria-colindex")) x = countOf(cell, "aria-colindex") - 1;
      else while (lines[y][x]) x += 1;
      for (const line of lines.slice(y, y + countOf(cell, "rowspan"))) {
        for (let step = 0; step < countOf(cell, "colspan"); step += 1) line[x + step] = cell;
      }
    }
  }
  return lines;
}

/**
 * A table's rows, each with its cells. A grid with pinned columns splits a row into several elements that share an
 * `aria-rowindex`, and may keep its rows out of order.
 * @type {(table: Element) => {rows: Element[], lines: Element[][]}}
 */
export function gridOf(table) {
  const isNative = table.localName === "table";
  const all = isNative ? [.../** @type {HTMLTableElement} */ (table).rows] : [...table.querySelectorAll("[role=row]")];
  const indexOf = (/** @type {Element} */ row) => Number(row.getAttribute("aria-rowindex"));
  const groups =
    !isNative && all.every(indexOf)
      ? [...Map.groupBy(all, indexOf).values()].sort((a, b) => indexOf(a[0]) - indexOf(b[0]))
      : all.map((row) => [row]);
  const cellsOf = (/** @type {Element} */ row) =>
    isNative
      ? [.../** @type {HTMLTableRowElement} */ (row).cells]
      : [...row.querySelectorAll("[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]")];
  const cells = groups.map((parts) => parts.flatMap(cellsOf));
  return { rows: groups.map(([row]) => row), lines: placeCells(cells, (cell, name) => cell.getAttribute(name)) };
}

/**
 * The position of a header, or -1. An exact match wins, since "Change" and "Change %" fold alike.
 * @type {(headers: string[], wanted: string) => number}
 */
export function headerIndex(headers, wanted) {
  const exact = headers.indexOf(wanted);
  return exact >= 0 ? exact : headers.map(foldLabel).indexOf(foldLabel(wanted));
}

/**
 * Finds the lines near a table's top that hold most of the wanted headers. Stacked headers are joined with spaces.
 * @type {(lines: Element[][], wanted: string[], view: View) => {headers: string[], end: number} | undefined}
 */
export function findHeaders(lines, wanted, view) {
  const [SEARCHED_LINES, MAX_DEPTH] = [5, 3];
  const texts = lines
    .slice(0, SEARCHED_LINES)
    .map((line) => Array.from(line, (cell) => (cell ? lineOf(cell, view) : "")));
  let [best, most] = [/** @type {ReturnType<typeof findHeaders>} */ (undefined), 0];
  for (let end = 1; end <= texts.length && most < wanted.length; end += 1) {
    for (let start = end - 1; start >= Math.max(0, end - MAX_DEPTH); start -= 1) {
      const stack = texts.slice(start, end);
      const headers = texts[end - 1].map((_, x) => [...new Set(stack.flatMap((line) => line[x] || []))].join(" "));
      const count = wanted.filter((header) => headerIndex(headers, header) >= 0).length;
      if (count > most) [best, most] = [{ headers, end }, count];
    }
  }
  return best;
}

/**
 * The data rows of the tables that a selector matches. A table with no headers goes on from the one before it, which is
 * how a fixed header is built.
 * @type {(selector: string, wanted: string[], view: View) => TableItem[]}
 */
export function tableItems(selector, wanted, view) {
  /** @type {string[] | undefined} */
  let headers;
  return [...view.root.querySelectorAll(selector)].flatMap((table) => {
    const { rows, lines } = gridOf(table);
    const found = findHeaders(lines, wanted, view);
    headers = found?.headers ?? (lines[0]?.length === headers?.length ? headers : undefined);
    const own = headers;
    return lines.flatMap((cells, y) => {
      if (!own || y < (found?.end ?? 0) || rows[y].parentElement?.localName === "tfoot") return [];
      const isData = cells.some((cell) => cell.localName === "td" || /cell$/.test(cell.getAttribute("role") ?? ""));
      const repeatsHeaders = () => own.every((header, x) => !cells[x] || lineOf(cells[x], view) === header);
      // A cell across the table is a heading between rows, or a message that there are none.
      return isData && new Set(cells).size * 2 > cells.length && !repeatsHeaders()
        ? [{ row: rows[y], cells, headers: own }]
        : [];
    });
  });
}
