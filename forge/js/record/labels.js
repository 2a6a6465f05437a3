// Finds the texts that label values in a page's snapshot. The stdlib then finds each label's value, in the page itself.
import { foldLabel } from "../../../stdlib/page/plans/text.js";
import { collapse } from "../../../stdlib/plans/values.js";
import { nonNull } from "../common.js";
import { positionOf } from "../dom/selectors.js";
import { ancestorsOf, contains, PERIPHERAL } from "../dom/tree.js";
import { anchorsOf } from "./selectors.js";

/** @import { ElementRule } from "../../../stdlib/plan.js" */
/** @import { Node, Tree } from "../types.js" */
/** @typedef {{text: string, node: Node, isSure: boolean}} Label `isSure` says that the markup marks it as a label. */

const MAX_LABEL_LENGTH = 40;
/** How many ancestors of a value are searched for its label. */
const MAX_DEPTH = 4;

/** @param {string} text */
const couldLabel = (text) => text.length <= MAX_LABEL_LENGTH && /\p{L}/u.test(text) && !/[:：]\s*\S/.test(text);

/** @param {Node} node */
function isMarkedLabel(node) {
  const chain = [
    node,
    ...node.children.filter((child) => child.text === node.text),
    ...ancestorsOf(node).filter((above) => above.text === node.text),
  ];
  const isMarked = (/** @type {Node} */ { tag, classes, attrs }) =>
    /^(dt|th|label)$/.test(tag) ||
    /^(term|rowheader)$/.test(attrs.role ?? "") ||
    classes.some((name) => /(^|[-_])(label|key|term)$/i.test(name));
  return /[:：]\W*$/.test(node.text) || chain.some(isMarked);
}

/** @type {(node: Node) => Label[]} */
const asLabel = (node) =>
  !node.isHidden &&
  couldLabel(node.text) &&
  (isMarkedLabel(node) || ![node, ...node.children].some((it) => it.tag === "a" && it.text === node.text))
    ? [{ text: node.text, node, isSure: isMarkedLabel(node) }]
    : [];

/** The labels that end in a colon in a node's own text. @type {(node: Node) => Label[]} */
const inlineLabels = (node) =>
  node.content.flatMap((child) => {
    const text = typeof child === "string" && /^[\s|·•,]*(\p{L}[^:：]{0,38}[:：])(?!\/\/)/u.exec(child)?.[1];
    return text ? [{ text: collapse(text), node, isSure: true }] : [];
  });

/** The header above a table's cell. @type {(tree: Tree, cell: Node) => Label[]} */
function headerOf(tree, cell) {
  const table = ancestorsOf(cell).find((above) => above.tag === "table");
  const first = table && tree.nodes.slice(table.index, table.end).find((node) => node.tag === "tr");
  const header = first && first !== cell.parent && first.children[cell.parent?.children.indexOf(cell) ?? -1];
  return header ? asLabel(header) : [];
}

/**
 * The texts that may be the label of the value in a node.
 * @type {(tree: Tree, node: Node) => Label[]}
 */
export function labelsNear(tree, node) {
  const { id, "aria-label": name } = node.attrs;
  const named = id
    ? tree.nodes.filter((other) => other.tag === "label" && other.attrs.for === id).flatMap(asLabel)
    : [];
  const near = [node, ...ancestorsOf(node).slice(0, MAX_DEPTH)].flatMap((holder) => {
    let { previous } = positionOf(holder);
    while (previous && !/\p{L}/u.test(previous.text)) previous = positionOf(previous).previous;
    // The label may be a sibling of the value's own text.
    const inner = holder === node ? node.children : [];
    const wrapping =
      holder.tag === "label"
        ? holder.content.flatMap((child) =>
            typeof child === "string" && couldLabel(child.trim())
              ? [{ text: child.trim(), node: holder, isSure: true }]
              : [],
          )
        : [];
    return [
      ...nonNull([previous, ...inner]).flatMap(asLabel),
      ...inlineLabels(holder),
      ...wrapping,
      ...(holder.tag === "td" ? headerOf(tree, holder) : []),
    ];
  });
  return [
    ...named,
    ...(name && /^(input|select|textarea)$/.test(node.tag) ? [{ text: name, node, isSure: true }] : []),
    ...near,
  ];
}

/**
 * The labels that the markup marks, in the page's main content. The first cells of a table of two columns count too.
 * @type {(tree: Tree) => Label[]}
 */
export function markedLabels(tree) {
  const rowsOf = (/** @type {Node} */ node) => {
    const table = ancestorsOf(node).find((above) => above.tag === "table");
    return tree.nodes.slice(table?.index ?? 0, table?.end ?? 0).filter((it) => it.tag === "tr");
  };
  return tree.nodes.flatMap((node) => {
    if (node.prominence <= PERIPHERAL || /^(a|button|option|textarea)$/.test(node.tag)) return [];
    const row = node.parent?.children ?? [];
    // The headers of a table with several rows are a list's.
    if (node.tag === "th" && row.every((cell) => cell.tag === "th"))
      return rowsOf(node).length === 2 ? asLabel(node) : [];
    const isFirstOfPair =
      node.tag === "td" &&
      row.length === 2 &&
      row[0] === node &&
      !node.children.some((child) => child.tag === "a") &&
      !rowsOf(node)[0].children.every((cell) => cell.tag === "th");
    const isOutermost = node.parent?.text !== node.text || node.tag === "label" || /^(dt|t[dh])$/.test(node.tag);
    const own =
      isOutermost && !ancestorsOf(node).some((above) => above.tag === "th")
        ? asLabel(node).filter((label) => label.isSure || isFirstOfPair)
        : [];
    return [...own, ...(node.text.length < 200 && own.length === 0 ? inlineLabels(node) : [])];
  });
}

/**
 * The rules that find a label. Where the page has its words elsewhere too, the rule names the part of the page that it is
 * in, so that the other is not read when this one is absent.
 * @type {(tree: Tree, label: Label) => ElementRule[]}
 */
export function rulesFor(tree, { text, node }) {
  const wanted = foldLabel(text);
  const isTwin = (/** @type {Node} */ other) =>
    other.prominence > PERIPHERAL &&
    other.text.length <= MAX_LABEL_LENGTH &&
    !contains(other, node) &&
    !contains(node, other) &&
    foldLabel(other.text) === wanted;
  const twins = tree.nodes.filter(isTwin);
  const anchors = anchorsOf(tree, node).filter(
    ({ ancestor }) => ancestor.text !== node.text && !twins.some((twin) => contains(ancestor, twin)),
  );
  const isAside = ancestorsOf(node).some((above) => /^(aside|footer)$/.test(above.tag));
  const scoped = (twins.length || isAside ? anchors.slice(0, 2).reverse() : []).map(({ selector }) => ({
    label: text,
    within: selector.css,
  }));
  return [...scoped, ...(isAside && !scoped.length ? [{ label: text, within: "aside" }] : []), { label: text }];
}
