// Finds the lists that are tables with headers, in HTML or as ARIA grids.
import { placeCells } from "../../../stdlib/page/plans/tables.js";
import { uniqueName } from "../column-names.js";
import { countDistinct, groupsOf, nonNull, share, sum, topBy } from "../common.js";
import { listLikeness } from "../rank.js";
import { columnAt, columnOf, explainedWeight } from "./columns.js";
import { fieldOf, fieldsOf, urlFields, wholeTextRule } from "./fields.js";
import { headerName, isSafeLink, linkRank, nameOf, varies } from "./names.js";
import { itemSelector } from "./selectors.js";
import { HIDDEN } from "./tree.js";

/** @import { ElementRule } from "../../../stdlib/plan.js" */
/** @import { Node, Tree } from "../types.js" */
/** @import { DomList } from "./lists.js" */
/** @import { Field } from "./fields.js" */
/** @typedef {import("../types.js").Scope & {header: string}} Cells One column of a table. */
/** @typedef {{field: Field, place: ElementRule, names: string[]}} Pick */
/** @typedef {{parts: Node[], headers: string[], records: Node[][]}} Table A table with no headers may go on from one that has them. */

const SAMPLE_SIZE = 300;
const MAX_TABLES = 6;
const MAX_COLUMNS = 24;
/** The most columns that one cell is split into, and the share of the rows that must have its first part, and any other. */
const MAX_PARTS = 4;
const MIN_FIRST_PART_FILL = 0.9;
const MIN_PART_FILL = 0.3;
/** Tables are one list in parts if this share of their headers are the same. */
const MIN_SHARED_HEADERS = 0.8;
const MAX_HEADER_LINES = 3;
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
/** Headers show that the author means a table as data, so a short one counts as if it had this many more rows. */
const HEADED_ROW_BONUS = 2;

/** @type {(tree: Tree, node: Node) => Node[]} */
const descendantsOf = ({ nodes }, node) => nodes.slice(node.index + 1, node.end);

/** @param {Node} cell */
const isHeaderCell = (cell) => cell.tag === "th" || cell.attrs.role === "columnheader";

/** A table's cells in lines, as `gridOf` in the stdlib gives them in the page. @type {(tree: Tree, table: Node) => Node[][]} */
function linesOf(tree, table) {
  /** @type {Node[][]} */
  let rows;
  if (table.tag === "table") {
    const sections = ["thead", "tbody", "tr"].flatMap((tag) => table.children.filter((child) => child.tag === tag));
    const trs = sections.flatMap((section) =>
      section.tag === "tr" ? section : section.children.filter((child) => child.tag === "tr"),
    );
    rows = trs.filter((tr) => !tr.isHidden).map((tr) => tr.children.filter((cell) => /^t[dh]$/.test(cell.tag)));
  } else {
    const all = descendantsOf(tree, table).filter((node) => node.attrs.role === "row");
    const indexOf = (/** @type {Node} */ row) => Number(row.attrs["aria-rowindex"]);
    const groups = all.every(indexOf)
      ? groupsOf(all, indexOf).sort((a, b) => indexOf(a[0]) - indexOf(b[0]))
      : all.map((row) => [row]);
    rows = groups.map((parts) =>
      parts.flatMap((row) => descendantsOf(tree, row).filter((node) => /cell$|header$/.test(node.attrs.role ?? ""))),
    );
  }
  const lines = placeCells(rows, (cell, name) => cell.attrs[name]);
  // A title across the table is not one of its headers, though a header over several columns is.
  const isTitle = (/** @type {Node[]} */ line) =>
    new Set(line).size < (line.some(isHeaderCell) ? 2 : line.length / 2 + 0.5);
  return lines.slice(
    Math.max(
      0,
      lines.findIndex((line) => !isTitle(line)),
    ),
  );
}

/** @type {(cell: Node) => boolean} */
const isBold = (cell) =>
  !cell.text ||
  cell.children.some((child) => child.text === cell.text && (/^(b|strong)$/.test(child.tag) || isBold(child)));

/** How many of a table's first lines are headers. @param {Node[][]} lines */
function headerDepth(lines) {
  const isHeader = (/** @type {Node[]} */ line) =>
    line[0]?.parent?.parent?.tag === "thead" ||
    (line.some(isHeaderCell) && line.every((cell) => isHeaderCell(cell) || !cell.text));
  const depth = [...lines, []].findIndex((line) => !isHeader(line) || (new Set(line).size < 2 && line !== lines[0]));
  // A table of one bold line is the header of those that follow it.
  if (depth === 0 && lines.length === 1)
    return Number(lines[0].every((cell) => cell.text && isBold(cell) && !/\d/.test(cell.text)));
  if (depth !== 0 || lines.length < 3) return depth;
  // With no <th>, a first line of words is a header where it is marked apart, or stands over numbers.
  const [first, ...rest] = lines;
  const isNamed = (/** @type {Node[]} */ line) =>
    line.some((cell) => /head|label/i.test(`${cell.classes} ${cell.parent?.classes}`));
  const overNumbers = first.some(
    (_, x) =>
      first[x].text &&
      share(rest, (line) => /^\D{0,3}\d[\d\s.,%/-]*\D{0,3}$/.test(line[x]?.text ?? "")) > MIN_NUMERIC_SHARE,
  );
  const areWords =
    first.every((cell) => cell.tag === "td" && cell.text.length < MAX_GUESSED_HEADER_LENGTH && !/\d/.test(cell.text)) &&
    share(first, (cell) => cell.text) > 0.5;
  return Number(
    areWords &&
      (overNumbers || (first.every(isBold) && !rest[0].every(isBold)) || (isNamed(first) && !rest.some(isNamed))),
  );
}

/**
 * Whether a line holds data, and is not a heading between rows or a repeat of the headers.
 * @type {(line: Node[], headers: string[]) => boolean}
 */
const isRecord = (line, headers) =>
  new Set(line).size * 2 > line.length &&
  line.some((cell) => !isHeaderCell(cell) && cell.text) &&
  !line.every((cell, x) => cell.text === headers[x]);

/** @type {(tree: Tree) => Table[]} */
function tablesOf(tree) {
  const all = tree.nodes.filter(
    (node) =>
      (node.tag === "table" || /^(table|grid|treegrid)$/.test(node.attrs.role ?? "")) && node.prominence > HIDDEN,
  );
  const grids = all.map((table) => ({ table, lines: linesOf(tree, table) }));
  return grids.flatMap(({ table, lines }, at) => {
    const depth = headerDepth(lines);
    if (depth < 1 || depth > MAX_HEADER_LINES || new Set(lines[depth - 1]).size < 2) return [];
    const headers = Array.from(lines[depth - 1], (_, x) =>
      [...new Set(lines.slice(0, depth).flatMap((line) => line[x]?.text || []))].join(" "),
    );
    const goesOn = (/** @type {typeof grids[0]} */ next) =>
      next.lines[0]?.length === headers.length &&
      headerDepth(next.lines) === 0 &&
      (lines.length === depth || next.table.parent === table.parent);
    const end = grids.findIndex((next, index) => index > at && !goesOn(next));
    // A fixed header has one table of rows, wherever that is. Tables beside the header's are all its own.
    const rest = grids
      .slice(at + 1, end < 0 ? undefined : end)
      .filter((next, index) => index === 0 || next.table.parent === table.parent);
    const records = [...lines.slice(depth), ...rest.flatMap((next) => next.lines)].filter((line) =>
      isRecord(line, headers),
    );
    return records.length ? { parts: [table, ...rest.map((next) => next.table)], headers, records } : [];
  });
}

/**
 * The fields of cells that hold several things, such as a title over its author, each with the rule that finds it.
 * @type {(tree: Tree, cells: Cells) => {field: Field, place: ElementRule}[]}
 */
function partsOf(tree, cells) {
  const isRich = (/** @type {Node | null} */ cell) => cell && /\S\s*\n\s*\S/.test(cell.piece.text);
  const all = share(cells.nodes, isRich) > 0.5 ? fieldsOf(tree, { nodes: cells.nodes }) : [];
  const claimed = new Set(all.flatMap((field) => field.nodes));
  const parts = all
    .filter((field) => !field.rule.link && varies(field) && share(field.texts, Boolean) >= MIN_PART_FILL)
    .flatMap((field) => {
      const column = columnOf(tree, { ...field, name: "", reader: undefined }, cells, claimed);
      return column ? { field, place: /** @type {ElementRule} */ (column.rule) } : [];
    });
  const [first] = parts;
  // Lines of plain text, such as an address's, are one value.
  return first?.place.at && !first.field.lists && share(first.field.texts, Boolean) >= MIN_FIRST_PART_FILL
    ? parts.slice(0, MAX_PARTS)
    : [];
}

/**
 * The columns for one column of a table. Its first part, or else its whole text, takes the header's name.
 * @type {(tree: Tree, cells: Cells) => Pick[]}
 */
function picksOf(tree, cells) {
  const { header, rule, nodes } = cells;
  const [first, ...others] = partsOf(tree, cells);
  if (first) {
    const name = headerName(header.split(/\s*\/\s*/)[0], first.field);
    const named = others.map((part) => ({ ...part, names: [nameOf(part.field), `${name}_${nameOf(part.field)}`] }));
    return [{ ...first, names: [name] }, ...named];
  }
  // A table for small screens repeats each header in its cells, and hides it by a style sheet.
  const repeatsHeader = header && nonNull(nodes).every((cell) => cell.children[0]?.text === header);
  const field = fieldOf(tree, nodes, repeatsHeader ? { after: header } : wholeTextRule(nodes));
  // A column of buttons says the same in every row, but so may a column of data, such as a currency.
  const has = (/** @type {RegExp} */ tags) =>
    nonNull(nodes).every((cell) => descendantsOf(tree, cell).some((node) => tags.test(node.tag)));
  const distinct = countDistinct(nonNull(field.texts));
  const isData = distinct > 1 || (header && (!has(/^(a|button|input)$/) || (nodes.length === 1 && distinct === 1)));
  return isData ? [{ field, place: rule, names: [headerName(header, field)] }] : [];
}

/**
 * The `url` that a column's links would make, if they differ from row to row.
 * @type {(tree: Tree, cells: Cells) => (Pick & {rank: number})[]}
 */
function linkOf(tree, { header, rule, nodes }) {
  const anchorsOf = (/** @type {Node | null} */ cell) =>
    cell ? descendantsOf(tree, cell).filter((node) => node.tag === "a" && "href" in node.attrs) : [];
  // The first link may be an icon's or an empty one, so the one with text is tried too.
  const ways = [
    { anchors: nodes.map((cell) => anchorsOf(cell)[0] ?? null), place: {} },
    { anchors: nodes.map((cell) => anchorsOf(cell).findLast((anchor) => anchor.text) ?? null), place: { saying: "." } },
  ];
  const picks = ways.flatMap(({ anchors, place }) => {
    const [field] =
      share(anchors, (anchor) => anchor && !/^#(?![!/])/.test(anchor.attrs.href)) > MIN_LINKED_SHARE
        ? urlFields(tree, anchors)
        : [];
    const isOwn = field && isSafeLink(field) && countDistinct(field.texts) > nodes.length * MIN_DISTINCT_LINK_SHARE;
    return isOwn
      ? { field, place: { ...rule, at: "a[href]", ...place }, names: ["url"], rank: linkRank(field, header) }
      : [];
  });
  return picks.slice(0, 1);
}

/**
 * @param {Tree} tree
 * @param {Table[]} tables With the same headers: one list in parts.
 * @param {number} total
 * @returns {DomList | undefined}
 */
function listOf(tree, tables, total) {
  const records = tables.flatMap((table) => table.records);
  const items = records.slice(0, SAMPLE_SIZE);
  const parts = tables.flatMap((table) => table.parts);
  // A plan passes over a table that has neither its headers nor their number of cells.
  const siblings = parts[0].parent?.children.filter(({ tag }) => tag === "table") ?? [];
  const selector =
    itemSelector(tree, parts) ??
    (parts.length > 2 && parts.every((part) => siblings.includes(part)) ? itemSelector(tree, siblings) : undefined);
  if (!selector) return undefined;
  const [{ headers }] = tables;
  const scopes = headers.slice(0, 2 * MAX_COLUMNS).map((header, x) => {
    const isNamed =
      header &&
      header.length <= MAX_HEADER_LENGTH &&
      headers.indexOf(header) === x &&
      tables.every((table) => table.headers[x] === header);
    return {
      header,
      rule: /** @type {ElementRule} */ (isNamed ? { header } : { cell: x }),
      nodes: items.map((line) => line[x] ?? null),
    };
  });

  const [link] = topBy(
    scopes.flatMap((scope, x) => linkOf(tree, scope).map((pick) => ({ ...pick, x }))),
    1,
    ({ rank }) => rank,
  );
  const picks = scopes.flatMap((scope, x) => {
    const isRepeat =
      scope.nodes.every((cell, y) => cell === items[y][x - 1]) || nonNull(scope.nodes).every((cell) => cell.isHidden);
    const own = isRepeat ? [] : picksOf(tree, scope);
    return link?.x === x ? own.toSpliced(1, 0, link) : own;
  });
  const kept = picks.slice(0, MAX_COLUMNS);
  if (!kept.some(({ place }) => place.header)) return undefined;
  const taken = new Set();
  // The headers' own names are given out first.
  const names = new Map(
    topBy(kept, kept.length, ({ names }) => -names.length).map((pick) => [pick, uniqueName(pick.names, taken)]),
  );
  const weight = explainedWeight(
    kept.map((pick) => pick.field),
    items.map((line) => nonNull(line)[0]),
  );
  return {
    source: { table: selector },
    score:
      (weight * listLikeness(records.length + HEADED_ROW_BONUS, kept.length + 1) * records.length) /
      items.length /
      total,
    rows: records.length,
    columns: kept.map((pick) => columnAt({ ...pick.field, name: names.get(pick) ?? "" }, pick.place)),
    dom: { tree, scopes, slots: scopes.map((scope) => scope.nodes) },
  };
}

/**
 * Returns the lists that the page's tables hold, and those tables, which the search for other lists skips.
 * @param {Tree} tree
 * @param {number} total The weight of all the page's text.
 */
export function tableLists(tree, total) {
  const tables = tablesOf(tree);
  /** @type {(a: Table, b: Table) => boolean} */
  const areAlike = (a, b) =>
    a.parts[0].prominence === b.parts[0].prominence &&
    a.headers.length === b.headers.length &&
    share(a.headers, (header, x) => header === b.headers[x]) >= MIN_SHARED_HEADERS;
  const alike = groupsOf(tables, (table) => tables.find((first) => areAlike(first, table)));
  const weightOf = (/** @type {Table} */ { parts }) => sum(parts.map((part) => part.prominence * part.text.length));
  const largest = topBy(alike, MAX_TABLES, (all) => sum(all.map(weightOf)));
  // A table that only lays a page out holds whole lists in its cells.
  const isLayout = (/** @type {Table} */ { records }) =>
    records.flat().some((cell) => cell.end - cell.index > MAX_CELL_ELEMENTS);
  const lists = largest.map((all) => listOf(tree, all, total) ?? listOf(tree, [all[0]], total));
  const read = tables.filter(
    (table) => !isLayout(table) && !largest.some((all, at) => !lists[at] && all.includes(table)),
  );
  return { lists: nonNull(lists), tables: read.flatMap((table) => table.parts) };
}
