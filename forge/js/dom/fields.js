// Decides what to read from each slot of a list: its text, a number in it, a link or an attribute.

import { convert, linesOf, PART_SEPARATOR, unitOf } from "../../../stdlib/plans/values.js";
import { countDistinct, groupsOf, nonNull, share } from "../common.js";
import { CURRENCY, readerFor } from "../numbers.js";
import { namesOf } from "./classes.js";
import { slotsOf } from "./slots.js";
import { ownTextOf, readNode } from "./tree.js";

/** @import { Node, Tree } from "../types.js" */
/** @import { Slot } from "./slots.js" */
/**
 * @typedef {object} Field A value that can be read from each item of a list, and so a candidate for a column.
 * @property {(Node | null)[]} nodes
 * @property {Node[][]} [lists]
 * @property {import("../../../stdlib/plan.js").ElementRule} rule How its nodes are read, without their selector.
 * @property {(text: any) => number | null} [reader]
 * @property {string} label Fixed words beside it, such as "by".
 * @property {boolean} [hasCaption] Whether `label` is an element of its own, whose value is this field.
 * @property {any[]} texts What the rule gives, before any reader.
 */

const FORMATTING = /^(b|strong|i|em|mark|u|code|sup|sub|br|wbr|abbr|font)$/;
const BLOCK = /^(div|p|h\d|ul|ol|dl|table|section|header|footer)$/;
const IMAGE_SOURCES = ["data-src", "data-original", "data-lazy-src", "src"];
/** The share of the items that must have a slot for it to be read at all. */
const MIN_FILL = 0.1;
/** The share of a slot's elements that must have a child or link for it to be a regular part of them. */
const MIN_REGULAR_FILL = 0.8;
const MIN_IMAGE_SOURCE_SHARE = 0.9;
const MIN_PARAGRAPH_SHARE = 0.7;
/** Elements are read whole, as prose, if more than this share of them have their own text of over this length. */
const PROSE = { length: 160, share: 0.2 };
/** Elements are only containers if no more than this share of them have text of their own. */
const MAX_OWN_TEXT_SHARE = 0.15;
const MAX_ATTRIBUTE_LENGTH = 60;
const MAX_AMOUNT_LENGTH = 40;
const MAX_PARTS = 5;
/** The start of a line such as "Filed: 3 May", and the share of the items that must have one caption, and of all lines that must have any. */
const CAPTION = /^\p{L}[^:：\d]{1,24}[:：](?!\/)/u;
const MIN_CAPTION_FILL = 0.3;
const MIN_CAPTIONED_LINES = 0.95;

/**
 * The text or URL that a rule reads from one node.
 * @type {(rule: Field["rule"], node: Node | null, tree: Tree) => any}
 */
export const textAt = (rule, node, { base }) => node && convert(readNode(node, rule, base), rule);

/** Whether two elements' digits run together, with no sign of whether they are one number. @type {(node: Node) => boolean} */
function joinsDigits(node) {
  const shown = node.children.filter((child) => !child.isHidden && !child.piece.isStruck && !child.piece.isOffscreen);
  const pieces = node.content
    .map((child) => (typeof child === "string" ? child : shown.includes(child) ? child.piece.text : ""))
    .filter(Boolean);
  const isJoined = pieces.some((piece, index) => /\d$/.test(piece) && /^\d/.test(pieces[index + 1] ?? ""));
  return (
    (isJoined && !shown.some((child) => child.piece.isRaised && CURRENCY.test(node.text))) || shown.some(joinsDigits)
  );
}

/**
 * The field that a rule reads, as numbers if it can be.
 * @type {(tree: Tree, nodes: (Node | null)[], rule: Field["rule"], label?: string) => Field}
 */
export function fieldOf(tree, nodes, rule, label = "") {
  const texts = nodes.map((node) => textAt(rule, node, tree));
  const reader = rule.link || nonNull(nodes).some(joinsDigits) ? undefined : readerFor(texts, tree.lang);
  return { nodes, rule, label, texts, reader };
}

/**
 * One field, or one for each line of a short text, by its caption if it has one, or for each part of a line such as "Berlin · 3 days ago".
 * @type {(tree: Tree, nodes: (Node | null)[], rule: Field["rule"], label: string) => Field[]}
 */
function splitFields(tree, nodes, rule, label) {
  const field = fieldOf(tree, nodes, rule, label);
  const commonCount = (/** @type {unknown[][]} */ splits) =>
    countDistinct(splits.map((split) => split.length)) === 1 && splits[0].length <= MAX_PARTS ? splits[0].length : 1;
  const allLines =
    rule.line === undefined && !rule.attribute ? nonNull(nodes).map((node) => linesOf(readNode(node, rule) ?? "")) : [];
  const captions = groupsOf(
    allLines.flat().flatMap((line) => CAPTION.exec(line)?.[0] ?? []),
    String,
  ).filter((same) => same.length >= Math.max(2, allLines.length * MIN_CAPTION_FILL));
  if (
    captions.flat().length >= allLines.flat().length * MIN_CAPTIONED_LINES &&
    captions.length &&
    !PART_SEPARATOR.test(allLines[0][0])
  ) {
    return captions.map(([caption]) => fieldOf(tree, nodes, { ...rule, line: caption }, caption));
  }
  const isHeading = nonNull(nodes).some((node) => [node, node.parent].some((it) => /^h\d$/.test(it?.tag ?? "")));
  const lines = allLines.length && !isHeading ? commonCount(allLines) : 1;
  if (lines > 1)
    return Array.from({ length: lines }, (_, line) => splitFields(tree, nodes, { ...rule, line }, label)).flat();
  const parts = rule.attribute ? 1 : commonCount(nonNull(field.texts).map((text) => text.split(PART_SEPARATOR)));
  return parts > 1
    ? Array.from({ length: parts }, (_, part) => fieldOf(tree, nodes, { ...rule, part }, label))
    : [field];
}

/**
 * The rule for the whole text of some nodes. If the text is cut short, the `title` attribute is read instead.
 * @type {(nodes: (Node | null)[]) => Field["rule"]}
 */
export function wholeTextRule(nodes) {
  const given = nonNull(nodes);
  const isCut = (/** @type {Node} */ node) =>
    /(\.\.\.|…)$/.test(node.text) && node.attrs.title?.startsWith(node.text.slice(0, -4));
  if (given.some(isCut) && given.every((node) => node.attrs.title)) return { attribute: "title" };
  return given.every((node) => node.piece.isStruck && /\d/.test(node.text)) ? { struck: true } : {};
}

/**
 * The field for the URLs of some links or images, if enough of them have one.
 * @type {(tree: Tree, nodes: (Node | null)[]) => Field[]}
 */
export function urlFields(tree, nodes) {
  const given = nonNull(nodes);
  const urlShare = (/** @type {string} */ name) =>
    share(given, (node) => /^(?!data:|javascript:|#?$)/i.test(node.attrs[name] ?? ""));
  const attribute =
    given[0]?.tag === "img"
      ? IMAGE_SOURCES.find((source) => urlShare(source) >= MIN_IMAGE_SOURCE_SHARE)
      : urlShare("href") > 0.5 && "href";
  return attribute ? [fieldOf(tree, nodes, { link: attribute })] : [];
}

/**
 * Whether an element's own text and its children's are separate things, and not one sentence.
 * @type {(given: Node[], slots: Slot[]) => boolean}
 */
function isComposite(given, slots) {
  const withText = slots
    .map((slot) => ({ ...slot, nodes: nonNull(slot.nodes) }))
    .filter((slot) => slot.nodes.some((node) => node.text));
  if (withText.some((slot) => BLOCK.test(slot.nodes[0].tag) && slot.nodes.length * 2 >= given.length)) return true;
  if (given[0].tag === "a" || share(given, (node) => ownTextOf(node).length > PROSE.length) > PROSE.share) return false;
  return (
    withText.length > 0 &&
    withText.every(({ nodes, lists }) => {
      const isAtEdge = (/** @type {Node} */ node) =>
        node.parent?.text.startsWith(node.text) || node.parent?.text.endsWith(node.text);
      const isRegular =
        nodes.length >= given.length * MIN_REGULAR_FILL &&
        (lists || countDistinct(nodes.map((node) => node.text.toLowerCase())) > 1);
      if (FORMATTING.test(nodes[0].tag))
        return nodes.length === given.length && nodes.every((node) => node.parent?.text.startsWith(node.text));
      return (
        isRegular || (nodes.every(isAtEdge) && (nodes[0].classes.length > 0 || /^(s|del|small)$/.test(nodes[0].tag)))
      );
    })
  );
}

/** Whether some elements each hold a text of any number of paragraphs. @param {Node[]} given */
function isProse(given) {
  const blocks = given.map((node) => node.children.filter((child) => child.text));
  const isParagraph = (/** @type {Node} */ node) =>
    /^(pre|blockquote)$/.test(node.tag) || (node.tag === "p" && node.classes.length === 0);
  return (
    countDistinct(blocks.map((children) => children.length)) > 2 &&
    share(blocks.flat(), isParagraph) > MIN_PARAGRAPH_SHARE
  );
}

/** Whether some elements each hold one text whose words are wrapped one by one. @param {Node[]} given */
const isSplitIntoWords = (given) =>
  countDistinct(given.map((node) => node.children.length)) > 2 &&
  given.every((node) =>
    node.children.every((child) => child.tag === "span" && child.classes.length === 0 && !child.text.includes(" ")),
  );

/**
 * The fields in a slot and, recursively, in its children.
 * @param {Tree} tree
 * @param {Slot} slot
 * @param {string} [label]
 * @returns {Field[]} In the order of the page.
 */
export function fieldsOf(tree, { nodes, lists }, label = "") {
  const given = nonNull(nodes);
  if (given.length < Math.max(nodes.length > 3 ? 2 : 1, nodes.length * MIN_FILL) || given[0].prominence === 0)
    return [];
  if (lists)
    return [{ nodes, lists, rule: { all: true }, label, texts: lists.map((list) => list.map((node) => node.text)) }];
  const [{ tag }] = given;
  const allHave = (/** @type {string} */ name) =>
    given.every((node) => node.attrs[name] && node.attrs[name].length < MAX_ATTRIBUTE_LENGTH);
  if (allHave("datetime")) return [fieldOf(tree, nodes, { attribute: "datetime" }, label)];
  const links = tag === "a" || tag === "img" ? urlFields(tree, nodes) : [];
  const slots = slotsOf(nodes.map((node) => node?.children.filter((child) => !child.isHidden) ?? []));
  const inner = (/** @type {string} */ own) =>
    slots.flatMap((slot, index) => {
      const before = nonNull(slots[index - 1]?.nodes ?? []).map((node) => node.text);
      const isCaption =
        countDistinct(before) === 1 && (/[:：]$/.test(before[0]) || slot.nodes.some((node) => node?.tag === "dd"));
      const fields = fieldsOf(tree, slot, isCaption ? before[0] : own || (slots.length === 1 ? label : ""));
      return isCaption
        ? fields.map((field) => ({
            ...field,
            hasCaption:
              String(nonNull(field.nodes).map((node) => node.text)) ===
              String(nonNull(slot.nodes).map((node) => node.text)),
          }))
        : fields;
    });

  if (given.every((node) => !node.text)) {
    const attribute = tag === "a" || tag === "img" ? undefined : ["content", "aria-label", "title"].find(allHave);
    return [...links, ...(attribute ? [fieldOf(tree, nodes, { attribute }, label)] : inner(""))];
  }
  const whole = () => splitFields(tree, nodes, wholeTextRule(nodes), label);
  const ownTexts = given.map(ownTextOf).filter((text) => /[\p{L}\p{N}]/u.test(text));
  const isLabel =
    countDistinct(ownTexts.map(unitOf)) <= 1 && ownTexts.length > 1 && !ownTexts.some((text) => /\d/.test(text));
  const isWrapper = given.every((node) => node.children.some((child) => child.text === node.text));
  const innerLinks = () =>
    inner("").filter((field) => field.rule.link && nonNull(field.nodes).length >= given.length * MIN_REGULAR_FILL);
  // A sale changes what is inside a price's element, so that element is read even where it only wraps another.
  const isPriceBox = namesOf(given[0]).some((name) => /price/i.test(name));
  if (given.every((node) => node.text.length < MAX_AMOUNT_LENGTH) && (!isWrapper || isPriceBox)) {
    // Taken apart, "1.2" and "k" would be a wrong number, and so would dollars without their cents.
    if (given.every((node) => CURRENCY.test(node.text) && /^\D*[\d,.]+\D*$/.test(node.text) && joinsDigits(node)))
      return links;
    const [amount, ...others] = whole();
    const hasOtherLinks = innerLinks().some((field) => nonNull(field.nodes).every((node) => /^\D+$/.test(node.text)));
    if (amount.reader && others.length === 0 && !hasOtherLinks)
      return [amount, ...inner("").filter((field) => field.rule.struck), ...links, ...innerLinks()];
  }
  if (isProse(given) || isSplitIntoWords(given)) return whole();
  if (given.every((node) => node.children.every((child) => !child.text))) return [...whole(), ...links, ...inner("")];
  if (ownTexts.length <= given.length * MAX_OWN_TEXT_SHARE || isLabel) {
    const parts = inner(isLabel ? ownTexts[0] : "");
    // A text is one field even where each item wraps it differently.
    const isScattered =
      (/^h\d$/.test(tag) || isWrapper) &&
      !parts.some((field) => !field.rule.attribute && !field.rule.link && nonNull(field.texts).length === given.length);
    const anchors = nodes.map(
      (node) => (node && tree.nodes.slice(node.index, node.end).find((inside) => inside.tag === "a")) ?? null,
    );
    return isScattered && (!isWrapper || given.every((node) => linesOf(node.piece.text).length === 1))
      ? [...whole(), ...urlFields(tree, anchors)]
      : [...links, ...parts];
  }
  if (isComposite(given, slots)) return [...links, ...inner(""), ...splitFields(tree, nodes, { own: true }, label)];
  // A sentence is read whole, but a date in it is wanted by itself too.
  const dates = inner("").filter((field) => nonNull(field.nodes)[0]?.tag === "time");
  return [...whole(), ...dates, ...links, ...innerLinks()];
}
