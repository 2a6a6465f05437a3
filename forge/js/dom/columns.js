// Turns a field into a column: the rule that reads it, and the values that this should give.
import { convert } from "../../../stdlib/plans/values.js";
import { nonNull, sum } from "../common.js";
import { numberRule } from "../numbers.js";
import { textAt } from "./fields.js";
import { fieldSelector, matchesIn, pickNode } from "./selectors.js";
import { contains, MAX_COUNTED_LENGTH } from "./tree.js";

/** @import { ElementRule } from "../../../stdlib/plan.js" */
/** @import { Column, Node, Scope, Tree } from "../types.js" */
/** @import { Field } from "./fields.js" */
/** @import { NamedField } from "./names.js" */
/** @import { Selector } from "./selectors.js" */

/**
 * The weight of the page's text that some fields explain. A field that few items have counts for less.
 * @param {Field[]} fields
 * @param {Node[]} items
 */
export function explainedWeight(fields, items) {
  const weights = fields
    .filter((field) => !field.rule.link)
    .map(({ texts }) => {
      const lengths = texts.map(
        (text, index) => items[index].prominence * Math.min(String(text ?? "").length, MAX_COUNTED_LENGTH),
      );
      return sum(lengths) * Math.min(1, (1.5 * nonNull(texts).length) / texts.length);
    });
  return sum(weights);
}

/**
 * The column for a field, given the part of its rule that finds its element.
 * @type {(field: NamedField, place: ElementRule) => Column}
 */
export function columnAt(field, place) {
  const numbers = numberRule(field);
  const values = field.texts.map((text) => (numbers.as ? convert(text, numbers) : text));
  return { name: field.name, rule: { ...place, ...field.rule, ...numbers }, values };
}

/** @type {(selector: Selector) => ElementRule} */
export const placeOf = ({ css, pattern }) => ({ at: css, ...(pattern && { saying: pattern.source }) });

/**
 * The column for a field, with a selector that finds it within a scope.
 * @param {Tree} tree
 * @param {NamedField} field
 * @param {Scope} scope
 * @param {Set<Node | null>} claimed The nodes of all the list's fields, the constant ones too.
 * @returns {Column | undefined} Undefined if no selector finds the field in every item.
 */
export function columnOf(tree, field, scope, claimed) {
  const { nodes, lists, rule } = field;
  const first = nodes.findIndex(Boolean);
  const [node, root] = [nodes[first], scope.nodes[first]];
  if (!node || !root || !contains(root, node)) return undefined;
  if (node === root) return columnAt(field, scope.rule);

  /** @type {(selector: Selector, index: number) => boolean} */
  const findsAll = (selector, index) => {
    const item = scope.nodes[index];
    const indexes = (/** @type {Node[]} */ all = []) => String(all.map((match) => match.index));
    return !selector.pattern && indexes(item ? matchesIn(tree, item, selector) : []) === indexes(lists?.[index]);
  };
  /** @type {(selector: Selector, index: number) => boolean} */
  const findsOne = (selector, index) => {
    const [wanted, actual] = [nodes[index], pickNode(tree, scope.nodes[index], selector, rule)];
    // An unusual item may have the same element, with the same classes, in another position.
    if (!wanted && actual)
      return (
        /^[.[][^:]*$/.test(selector.css) && String(actual.classes) === String(node.classes) && !claimed.has(actual)
      );
    if (actual === wanted || textAt(rule, actual, tree) === field.texts[index]) return true;
    return selector.pattern !== undefined && Boolean(field.reader) && !actual && !/\d/.test(field.texts[index]);
  };
  const selector = fieldSelector(tree, node, root, (candidate) =>
    nodes.every((_, index) => (lists ? findsAll : findsOne)(candidate, index)),
  );
  // Where a labelled value is absent, its position is its neighbour's.
  const isByLabel = field.hasCaption && !scope.rule.label && !lists && !rule.link && !rule.attribute && !rule.own;
  if (isByLabel && !(selector && /^[.[][^:]*$/.test(selector.css)))
    return columnAt(field, { beside: scope.rule.beside, label: field.label });
  if (!selector) return undefined;
  const texts = lists
    ? field.texts
    : scope.nodes.map((item) => textAt(rule, pickNode(tree, item, selector, rule), tree));
  return columnAt({ ...field, texts }, { ...scope.rule, ...placeOf(selector) });
}
