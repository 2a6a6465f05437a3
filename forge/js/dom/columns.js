// Turns a field into a column: the expression that reads it, and the values that this should give.
import { present, sum } from "../common.js";
import { call, quote } from "../draft/code.js";
import { number } from "../draft/helpers.js";
import { textAt } from "./fields.js";
import { valuesOf } from "./names.js";
import { fieldSelector, matchesIn } from "./selectors.js";
import { contains, LONGEST_VALUE } from "./tree.js";

/** @import { Code, Column, Node, Tree } from "../types.js" */
/** @import { Field } from "./fields.js" */
/** @import { Named } from "./names.js" */
/** @import { Selector } from "./selectors.js" */
/** @typedef {{code: string, nodes: (Node | null)[]}} Root A part of each item, and the draft's name for it. */

/**
 * The weight of the page's text that some fields explain. One that few items have counts for less.
 * @param {Field[]} fields
 * @param {Node[]} items
 */
export function weightOf(fields, items) {
  const weights = fields
    .filter((it) => it.helper !== "link")
    .map(({ texts }) => {
      const lengths = texts.map((it, index) => items[index].zone * Math.min(String(it ?? "").length, LONGEST_VALUE));
      return sum(lengths) * Math.min(1, (1.5 * present(texts).length) / texts.length);
    });
  return sum(weights);
}

/** @type {(field: Named, element: Code) => Column} */
export function columnAt(field, element) {
  const { name, helper, attribute = "href", part, reader } = field;
  let code = call(helper, element, ...(attribute === "href" ? [] : [quote(attribute)]));
  if (part !== undefined) code = call("part", code, String(part));
  if (reader) code = call(reader === number ? "number" : "commaNumber", code);
  return { name, code, values: valuesOf(field) };
}

/**
 * @param {Tree} tree
 * @param {Named} field
 * @param {Root} root
 * @param {Set<Node | null>} claimed The nodes of all the list's fields, the constant ones too.
 * @returns {Column | undefined} Nothing, where no selector picks the field out in every item.
 */
export function columnOf(tree, field, root, claimed) {
  const { nodes, lists, name } = field;
  const first = nodes.findIndex(Boolean);
  const [node, holder] = [nodes[first], root.nodes[first]];
  if (!node || !holder || !contains(holder, node)) return undefined;
  if (node === holder) return columnAt(field, root.code);

  const found = (/** @type {Selector} */ selector, /** @type {number} */ index) => {
    const item = root.nodes[index];
    return item ? matchesIn(tree, item, selector) : [];
  };
  const one = (/** @type {Selector} */ selector, /** @type {number} */ index) =>
    found(selector, index).at(selector.pattern ? -1 : 0) ?? null;

  /** @param {Selector} selector */
  const isRight = (selector) =>
    nodes.every((wanted, index) => {
      if (lists)
        return (
          !selector.pattern &&
          String(found(selector, index).map((it) => it.index)) === String(lists[index].map((it) => it.index))
        );
      const got = one(selector, index);
      // An odd item may keep the same thing, under the same name, in another place.
      if (!wanted && got)
        return /^[.[][^:]*$/.test(selector.css) && String(got.classes) === String(node.classes) && !claimed.has(got);
      return (
        got === wanted ||
        (selector.pattern !== undefined && textAt(field, got, tree) === field.texts[index]) ||
        (selector.pattern !== undefined && Boolean(field.reader) && !got && !/\d/.test(field.texts[index]))
      );
    });
  const selector = fieldSelector(tree, node, holder, isRight);
  if (!selector) return undefined;
  const css = quote(selector.css);
  if (lists) return { name, code: call("texts", root.code, css), values: field.texts };
  const finder = `${root.code}${root.code === "item" ? "" : "?"}.querySelector`;
  const element = selector.pattern ? call("saying", root.code, css, String(selector.pattern)) : call(finder, css);
  return columnAt({ ...field, texts: nodes.map((_, index) => textAt(field, one(selector, index), tree)) }, element);
}
