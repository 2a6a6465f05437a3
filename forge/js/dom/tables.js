// Strategies that read a table by its headers, so that a column that moves is followed, and a removed one is blank.
import { countDistinct, groupsOf, nonNull, share, snakeCase, stableKey, sum, topBy } from "../common.js";
import { around, block, call, columnName, constant, quote, row } from "../draft/code.js";
import { grid } from "../draft/helpers.js";
import { listLikeness } from "../rank.js";
import { columnAt, explainedWeight } from "./columns.js";
import { textFields, urlFields } from "./fields.js";
import { isCode, isSafeLink, valuesOf, varies } from "./names.js";
import { itemSelector } from "./selectors.js";

/** @import { Code, Column, Node, Strategy, Tree } from "../types.js" */
/** @import { NamedField } from "./names.js" */
/** @typedef {{table: Node, lines: Node[][], depth: number, hasSpans: boolean}} Table `depth` counts header lines. */

const SAMPLE_SIZE = 300;
const MAX_TABLES = 6;
const MAX_COLUMNS = 24;
const SYMBOL_NAMES = new Map([
  ["#", "rank"],
  ["%", "percent"],
]);
const MAX_SPAN = 100;
/** A column with a longer header is read by its position. */
const MAX_HEADER_LENGTH = 60;
/** A `<td>` is taken for a header only if its text is shorter than this. */
const MAX_GUESSED_HEADER_LENGTH = 30;
const MIN_NUMERIC_SHARE = 0.8;
/** A column gives the `url` if enough of its cells have links, and enough of those differ. */
const MIN_LINKED_SHARE = 0.7;
const MIN_DISTINCT_LINK_SHARE = 0.6;
/** A table with a larger cell than this is for layout. */
const MAX_CELL_ELEMENTS = 100;

/** @type {(cell: Node, name: string) => number} */
const spanOf = (cell, name) => Math.min(Math.max(Number.parseInt(cell.attrs[name], 10) || 1, 1), MAX_SPAN);

/** How many of a table's first lines are headers. @param {Node[][]} lines */
function headerDepth(lines) {
  const isHeader = (/** @type {Node[]} */ line) =>
    line[0]?.parent?.parent?.tag === "thead" ||
    (line.some((cell) => cell.tag === "th") && line.every((cell) => cell.tag === "th" || !cell.text));
  const depth = lines.findIndex((line) => !isHeader(line));
  if (depth !== 0) return depth;
  // With no <th>, a first line of words is a header where it is bold, or stands over numbers.
  const [first, ...rest] = lines;
  const isBold = (/** @type {Node} */ cell) =>
    cell.children.some((child) => /^(b|strong)$/.test(child.tag) && child.text === cell.text);
  const overNumbers = first.some(
    (_, x) => share(rest, (line) => /^\D{0,3}\d[\d\s.,%]*\D{0,3}$/.test(line[x]?.text ?? "")) > MIN_NUMERIC_SHARE,
  );
  const areWords = first.every(
    (cell) => cell.tag === "td" && cell.text.length < MAX_GUESSED_HEADER_LENGTH && /^\D+$/.test(cell.text),
  );
  return Number(areWords && (overNumbers || (first.every(isBold) && !rest[0].every(isBold))));
}

/** @type {(table: Node) => Table | undefined} */
function tableOf(table) {
  const sections = ["thead", "tbody", "tr", "tfoot"].flatMap((tag) =>
    table.children.filter((child) => child.tag === tag),
  );
  const rows = sections.flatMap((section) =>
    section.tag === "tr" ? section : section.children.filter((child) => child.tag === "tr"),
  );
  if (rows.length < 3) return undefined;
  const spans = rows.map((tr) => ({
    cells: tr.children
      .filter((cell) => /^t[dh]$/.test(cell.tag))
      .map((cell) => ({ cell, colSpan: spanOf(cell, "colspan"), rowSpan: spanOf(cell, "rowspan") })),
  }));
  const lines = grid({ rows: spans }).map((line) => line.map((span) => span.cell));
  const depth = headerDepth(lines);
  const hasSpans = spans.some(({ cells }) => cells.some((span) => span.colSpan + span.rowSpan > 2));
  return depth > 0 && depth < 4 && new Set(lines[depth - 1]).size > 1 ? { table, lines, depth, hasSpans } : undefined;
}

/**
 * Whether a line holds data, and is not a heading between rows, a repeat of the headers or a footer.
 * @param {Node[]} line
 */
const isRecord = (line) =>
  new Set(line).size > 1 && line.some((cell) => cell.tag === "td" && cell.parent?.parent?.tag !== "tfoot");

/** @param {Table} table */
const headersOf = ({ lines, depth }) =>
  Array.from(lines[depth - 1], (_, x) =>
    [...new Set(lines.slice(0, depth).flatMap((line) => line[x]?.text || []))].join(" "),
  );

/** @type {(tables: Table[], selector: string, columns: Column[]) => Code[]} */
function bodyOf(tables, selector, columns) {
  const [{ depth }] = tables;
  const read = tables.some(({ lines }) =>
    lines
      .slice(0, depth)
      .flat()
      .some((cell) => cell.text !== cell.raw),
  )
    ? "words"
    : "text";
  const headers =
    depth === 1
      ? [`const headers = lines[0]?.map(${read}) ?? [];`]
      : [
          `const above = (x) => new Set(lines.slice(0, ${depth}).flatMap((line) => ${read}(line[x]) ?? []));`,
          `const headers = lines[${depth - 1}]?.map((_, x) => [...above(x)].join(" ")) ?? [];`,
        ];
  const hasOthers = tables.some(({ lines }) => !lines.slice(depth).every(isRecord));
  const test =
    'const isRecord = (line) => new Set(line).size > 1 && line.some((it) => it.matches(":not(tfoot) > * > td"));';
  const steps = [
    constant(
      "lines",
      tables.some((table) => table.hasSpans) ? "grid(table)" : "[...(table?.rows ?? [])].map((row) => [...row.cells])",
    ),
    ...headers,
    "const cell = (line, header) => line[headers.indexOf(header)];",
    ...(hasOthers ? [test] : []),
    `const items = lines.slice(${depth})${hasOthers ? ".filter(isRecord)" : ""};`,
    around("return items.map((item) => (", row(columns), "));"),
  ];
  if (tables.length === 1) return [constant("table", call("document.querySelector", quote(selector))), ...steps];
  const all = call("Array.from", call("document.querySelectorAll", quote(selector)));
  return [constant("tables", all), block("return tables.flatMap((table) => {", steps, "});")];
}

/**
 * @param {Tree} tree
 * @param {Table[]} tables With the same headers: one list in parts.
 * @param {string[]} urls
 * @param {number} total
 * @returns {Strategy | undefined}
 */
function strategyOf(tree, tables, urls, total) {
  const records = tables.flatMap(({ lines, depth }) => lines.slice(depth).filter(isRecord));
  const items = records.slice(0, SAMPLE_SIZE);
  const selector = itemSelector(
    tree,
    tables.map((part) => part.table),
  );
  if (!selector || items.length < 2) return undefined;
  const headers = headersOf(tables[0]);
  const taken = new Set();
  /** @type {{field: NamedField, element: Code}[]} */
  const picks = [];
  for (const [x, header] of headers.slice(0, 2 * MAX_COLUMNS).entries()) {
    const cells = items.map((line) => line[x] ?? null);
    const isNamed = header && header.length <= MAX_HEADER_LENGTH && headers.indexOf(header) === x;
    const cell = isNamed ? call("cell", "item", quote(header)) : `item[${x}]`;
    const name =
      SYMBOL_NAMES.get(header) ??
      (snakeCase(header.replace(/(?<=[a-z])[A-Z]/g, (letter) => letter.toLowerCase())) || "value");
    const [text] = textFields(tree, cells, { part: undefined });
    if (varies(text))
      picks.push({ field: { ...text, name, reader: isCode(name) ? undefined : text.reader }, element: cell });
    const anchors = cells.map(
      (td) => (td && tree.nodes.slice(td.index, td.end).find((node) => node.tag === "a")) ?? null,
    );
    const [link] =
      share(anchors, (anchor) => anchor && !anchor.attrs.href?.startsWith("#")) > MIN_LINKED_SHARE
        ? urlFields(tree, anchors)
        : [];
    if (
      link &&
      isSafeLink(link) &&
      countDistinct(link.texts) > items.length * MIN_DISTINCT_LINK_SHARE &&
      !picks.some((pick) => pick.field.helper === "link")
    ) {
      picks.push({ field: { ...link, name: "url" }, element: around("", cell, '?.querySelector("a")') });
    }
  }
  const seen = new Set();
  const kept = picks
    .filter(({ field }) => !seen.has(String(valuesOf(field))) && seen.add(String(valuesOf(field))))
    .slice(0, MAX_COLUMNS);
  if (kept.length === 0) return undefined;
  const weight = explainedWeight(
    kept.map((pick) => pick.field),
    items.map((line) => nonNull(line)[0]),
  );
  return {
    key: stableKey("dom", selector),
    kind: "dom",
    where: selector,
    // Headers show that the author means this as data, so two columns are enough.
    score: (weight * listLikeness(records.length, kept.length + 1) * records.length) / items.length / total,
    rows: records.length,
    columns: kept.map(({ field, element }) => columnAt({ ...field, name: columnName(field.name, taken) }, element)),
    entryPoints: [(columns) => ({ kind: "extract", urls, body: bodyOf(tables, selector, columns) })],
  };
}

/**
 * Returns the strategies for the page's tables, and the tables that hold data, which the search for lists skips.
 * @param {Tree} tree
 * @param {string[]} urls
 * @param {number} total The weight of all the page's text.
 */
export function tableStrategies(tree, urls, total) {
  const tables = nonNull(tree.nodes.filter((node) => node.tag === "table").map(tableOf));
  const alike = groupsOf(tables, (table) => `${table.table.prominence} ${table.depth} ${headersOf(table)}`);
  const largest = topBy(alike, MAX_TABLES, (all) => sum(all.map(({ table }) => table.prominence * table.text.length)));
  const strategies = largest.map(
    (all) => strategyOf(tree, all, urls, total) ?? strategyOf(tree, [all[0]], urls, total),
  );
  // A table that only lays a page out holds whole lists in its cells.
  const isLayout = (/** @type {Table} */ { lines }) =>
    lines.flat().some((cell) => cell.end - cell.index > MAX_CELL_ELEMENTS);
  return {
    strategies: nonNull(strategies),
    tables: tables.filter((table) => !isLayout(table)).map((table) => table.table),
  };
}
