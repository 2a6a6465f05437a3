// The members of tables, their sections, rows and cells.

import { collection } from "./collections.js";
import { cached } from "./interface.js";
import { integer } from "./reflect.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./interface.js").Getters} Getters */

/**
 * Returns a table's rows, with head rows first and foot rows last wherever they are written.
 * @param {Tree} tree
 * @param {number} table
 */
const rowsOf = (tree, table) =>
  tree.memo("table rows", table, () =>
    [["thead"], ["tbody", "tr"], ["tfoot"]]
      .flatMap((tags) => tree.children(table, ...tags))
      .flatMap((child) => (tree.tag(child) === "tr" ? [child] : tree.children(child, "tr"))),
  );

/** @type {Getters} */
export const tableGetters = {
  ...cached({
    rows: (tree, id) => collection(tree, rowsOf(tree, id)),
    tBodies: (tree, id) => collection(tree, tree.children(id, "tbody")),
  }),
  caption: (tree, id) => tree.wrap(tree.children(id, "caption")[0]),
  tHead: (tree, id) => tree.wrap(tree.children(id, "thead")[0]),
  tFoot: (tree, id) => tree.wrap(tree.children(id, "tfoot")[0]),
};

export const sectionGetters = cached({ rows: (tree, id) => collection(tree, tree.children(id, "tr")) });

/** @type {Getters} */
export const rowGetters = {
  ...cached({ cells: (tree, id) => collection(tree, tree.children(id, "td", "th")) }),
  rowIndex(tree, id) {
    const table = tree.path(id).find((ancestor) => tree.tag(ancestor) === "table");
    return table === undefined ? -1 : rowsOf(tree, table).indexOf(id);
  },
  sectionRowIndex(tree, id) {
    const parent = tree.parent(id);
    return tree.tag(parent) ? tree.children(parent, "tr").indexOf(id) : -1;
  },
};

/** @type {Getters} */
export const cellGetters = {
  colSpan: (tree, id) => Math.min(integer("colspan", 1, 1)(tree, id), 1000),
  rowSpan: (tree, id) => Math.min(integer("rowspan", 1, 0)(tree, id), 65534),
  cellIndex(tree, id) {
    const row = tree.parent(id);
    return tree.tag(row) === "tr" ? tree.children(row, "td", "th").indexOf(id) : -1;
  },
};
