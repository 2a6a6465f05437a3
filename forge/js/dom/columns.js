// Turns a field into a column: the expression that reads it, and the values that this should give.
import { nonNull, sum } from "../common.js";
import { call, quote } from "../draft/code.js";
import { number } from "../draft/helpers.js";
import { textAt } from "./fields.js";
import { valuesOf } from "./names.js";
import { fieldSelector, matchesIn } from "./selectors.js";
import { contains, MAX_COUNTED_LENGTH } from "./tree.js";

/** @import { Code, Column, Node, Tree } from "../types.js" */
/** @import { Field } from "./fields.js" */
/** @import { NamedField } from "./names.js" */
/** @import { Selector } from "./selectors.js" */
/** @typedef {{code: string, nodes: (Node | null)[]}} Root One element per item, and its variable in the draft. */

/**
 * The weight of the page's text that some fields explain. A field that few items have counts for less.
 * @param {Field[]} fields
 * @param {Node[]} items
 */
export function explainedWeight(fields, items) {
  const weights = fields
    .filter((field) => field.helper !== "link")
    .map(({ texts }) => {
      const lengths = texts.map(
        (text, index) => items[index].prominence * Math.min(String(text ?? "").length, MAX_COUNTED_LENGTH),
      );
      return sum(lengths) * Math.min(1, (1.5 * nonNull(texts).length) / texts.length);
    });
  return sum(weights);
}

/**
 * The column for a field, given the expression for its element.
 * @type {(field: NamedField, element: Code) => Column}
 */
export function columnAt(field, element) {
  const { name, helper, attribute = "href", part, reader } = field;
  let code = call(helper, element, ...(attribute === "href" ? [] : [quote(attribute)]));
  if (part !== undefined) code = call("part", code, String(part));
  if (reader) code = call(reader === number ? "number" : "commaNumber", code);
  return { name, code, values: valuesOf(field) };
}

/**
 * The column for a field, with a selector that finds it under `root`.
 * @param {Tree} tree
 * @param {NamedField} field
 * @param {Root} root
 * @param {Set<Node | null>} claimed The nodes of all the list's fields, the constant ones too.
 * @returns {Column | undefined} Undefined if no selector finds the field in every item.
 */
export function columnOf(tree, field, root, claimed) {
  const { nodes, lists, name } = field;
  const first = nodes.findIndex(Boolean);
  const [node, rootNode] = [nodes[first], root.nodes[first]];
  if (!node || !rootNode || !contains(rootNode, node)) return undefined;
  if (node === rootNode) return columnAt(field, root.code);

  const allMatches = (/** @type {Selector} */ selector, /** @type {number} */ index) => {
    const item = root.nodes[index];
    return item ? matchesIn(tree, item, selector) : [];
  };
  const matchAt = (/** @type {Selector} */ selector, /** @type {number} */ index) =>
    allMatches(selector, index).at(selector.pattern ? -1 : 0) ?? null;

  /** @param {Selector} selector */
  const isRight = (selector) =>
    nodes.every((wanted, index) => {
      if (lists)
        return (
          !selector.pattern &&
          String(allMatches(selector, index).map((match) => match.index)) ===
            String(lists[index].map((member) => member.index))
        );
      const actual = matchAt(selector, index);
      // An unusual item may have the same element, with the same classes, in another position.
      if (!wanted && actual)
        return (
          /^[.[][^:]*$/.test(selector.css) && String(actual.classes) === String(node.classes) && !claimed.has(actual)
        );
      return (
        actual === wanted ||
        (selector.pattern !== undefined && textAt(field, actual, tree) === field.texts[index]) ||
        (selector.pattern !== undefined && Boolean(field.reader) && !actual && !/\d/.test(field.texts[index]))
      );
    });
  const selector = fieldSelector(tree, node, rootNode, isRight);
  if (!selector) return undefined;
  const css = quote(selector.css);
  if (lists) return { name, code: call("texts", root.code, css), values: field.texts };
  const finder = `${root.code}${root.code === "item" ? "" : "?"}.querySelector`;
  const element = selector.pattern ? call("saying", root.code, css, String(selector.pattern)) : call(finder, css);
  return columnAt({ ...field, texts: nodes.map((_, index) => textAt(field, matchAt(selector, index), tree)) }, element);
}
