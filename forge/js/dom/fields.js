// Decides what to read from each slot of a list: its text, a number in it, a link or an attribute.
import { countDistinct, nonNull, share } from "../common.js";
import { absolute, part } from "../draft/helpers.js";
import { CURRENCY, readerFor, unitOf } from "../numbers.js";
import { slotsOf } from "./slots.js";
import { ownTextOf } from "./tree.js";

/** @import { Node, Tree } from "../types.js" */
/** @import { Slot } from "./slots.js" */
/**
 * @typedef {object} Field A value that can be read from each item of a list, and so a candidate for a column.
 * @property {(Node | null)[]} nodes
 * @property {Node[][]} [lists]
 * @property {"text" | "words" | "ownText" | "texts" | "link" | "attribute"} helper
 * @property {string} [attribute]
 * @property {number} [part]
 * @property {(text: any) => number | null} [reader]
 * @property {string} label Fixed words beside it, such as "by".
 * @property {any[]} texts What the helper and `part` give, before any reader.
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

/**
 * The text or URL that a field reads from one node.
 * @type {(field: Omit<Field, "texts">, node: Node | null, tree: Tree) => any}
 */
export function textAt({ helper, attribute = "href", part: index }, node, { base }) {
  if (!node) return null;
  if (helper === "link") return absolute(node.attrs[attribute], base);
  if (helper === "attribute") return node.attrs[attribute]?.trim() || null;
  const whole = (helper === "ownText" ? ownTextOf(node) : helper === "words" ? node.text : node.raw) || null;
  return index === undefined ? whole : part(whole, index);
}

/** Whether two elements' digits run together, as in 12<sup>99</sup>. @type {(node: Node) => boolean} */
function joinsDigits(node) {
  const pieces = node.content
    .map((child) => (typeof child === "string" ? child : child.unseen ? "" : child.raw))
    .filter(Boolean);
  const isJoined = pieces.some((piece, index) => /\d$/.test(piece) && /^\d/.test(pieces[index + 1] ?? ""));
  return (isJoined && !/\d \d/.test(node.raw)) || node.children.some((child) => !child.unseen && joinsDigits(child));
}

/**
 * One field, or one for each part of a line such as "Berlin · 3 days ago".
 * @type {(tree: Tree, nodes: (Node | null)[], helper: Field["helper"], extra?: Partial<Field>) => Field[]}
 */
function readFields(tree, nodes, helper, extra = {}) {
  const base = { nodes, helper, label: "", ...extra };
  const texts = nodes.map((node) => textAt(base, node, tree));
  if (helper === "link") return [{ ...base, texts }];
  const counts = nonNull(texts).map((text) => text.split(/[·•|]/).length);
  if (helper !== "attribute" && !("part" in extra) && counts[0] > 1 && counts[0] < 6 && countDistinct(counts) === 1) {
    return Array.from({ length: counts[0] }, (_, index) =>
      readFields(tree, nodes, helper, { ...extra, part: index }),
    ).flat();
  }
  const reader = readerFor(texts, tree.lang);
  return [{ ...base, texts, reader: reader && !nonNull(nodes).some(joinsDigits) ? reader : undefined }];
}

/**
 * The fields for the whole text of some nodes. If the text is cut short, the `title` attribute is read instead.
 * @type {(tree: Tree, nodes: (Node | null)[], extra?: Partial<Field>) => Field[]}
 */
export function textFields(tree, nodes, extra) {
  const given = nonNull(nodes);
  const isCut = (/** @type {Node} */ node) =>
    /(\.\.\.|…)$/.test(node.text) && node.attrs.title?.startsWith(node.text.slice(0, -4));
  if (given.some(isCut) && given.every((node) => node.attrs.title)) {
    return readFields(tree, nodes, "attribute", { ...extra, attribute: "title" });
  }
  return readFields(tree, nodes, given.some((node) => node.text !== node.raw) ? "words" : "text", extra);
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
  return attribute ? readFields(tree, nodes, "link", { attribute }) : [];
}

/**
 * Whether an element's own text and its children's are separate things, and not one sentence.
 * @type {(given: Node[], slots: Slot[]) => boolean}
 */
function isComposite(given, slots) {
  const withText = slots
    .map((slot) => ({ ...slot, nodes: nonNull(slot.nodes) }))
    .filter((slot) => slot.nodes.some((node) => node.text));
  if (withText.some((slot) => BLOCK.test(slot.nodes[0].tag))) return true;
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
    return [{ nodes, lists, helper: "texts", label, texts: lists.map((list) => list.map((node) => node.raw)) }];
  const [{ tag }] = given;
  const allHave = (/** @type {string} */ name) =>
    given.every((node) => node.attrs[name] && node.attrs[name].length < MAX_ATTRIBUTE_LENGTH);
  if (allHave("datetime")) return readFields(tree, nodes, "attribute", { attribute: "datetime", label });
  const links = tag === "a" || tag === "img" ? urlFields(tree, nodes) : [];
  const slots = slotsOf(nodes.map((node) => node?.children.filter((child) => !child.unseen) ?? []));
  const inner = (/** @type {string} */ own) =>
    slots.flatMap((slot, index) => {
      const before = nonNull(slots[index - 1]?.nodes ?? []).map((node) => node.text);
      const isCaption =
        countDistinct(before) === 1 && (/[:：]$/.test(before[0]) || slot.nodes.some((node) => node?.tag === "dd"));
      return fieldsOf(tree, slot, isCaption ? before[0] : own || (slots.length === 1 ? label : ""));
    });

  if (given.every((node) => !node.text)) {
    const attribute = tag === "a" || tag === "img" ? undefined : ["content", "aria-label", "title"].find(allHave);
    return [...links, ...(attribute ? readFields(tree, nodes, "attribute", { attribute, label }) : inner(""))];
  }
  const whole = () => textFields(tree, nodes, { label });
  const ownTexts = given.map(ownTextOf).filter((text) => /[\p{L}\p{N}]/u.test(text));
  const isLabel =
    countDistinct(ownTexts.map(unitOf)) <= 1 && ownTexts.length > 1 && !ownTexts.some((text) => /\d/.test(text));
  const isWrapper = given.every((node) => node.children.some((child) => child.text === node.text));
  const innerLinks = () =>
    inner("").filter(
      (field) => field.helper === "link" && nonNull(field.nodes).length >= given.length * MIN_REGULAR_FILL,
    );
  if (given.every((node) => node.text.length < MAX_AMOUNT_LENGTH) && !isWrapper) {
    // Taken apart, "1.2" and "k" would be a wrong number, and so would dollars without their raised cents.
    if (given.every((node) => CURRENCY.test(node.text) && /^\D*[\d,.]+\D*$/.test(node.raw) && joinsDigits(node)))
      return links;
    const [amount, ...others] = whole();
    const hasOtherLinks = innerLinks().some((field) => nonNull(field.nodes).every((node) => /^\D+$/.test(node.text)));
    if (amount.reader && others.length === 0 && !hasOtherLinks) return [amount, ...links, ...innerLinks()];
  }
  if (isProse(given)) return whole();
  if (given.every((node) => node.children.every((child) => !child.text))) return [...whole(), ...links, ...inner("")];
  if (ownTexts.length <= given.length * MAX_OWN_TEXT_SHARE || isLabel) {
    const parts = inner(isLabel ? ownTexts[0] : "");
    // A heading is a title even where each item wraps it differently.
    const isScattered =
      /^h\d$/.test(tag) && !parts.some((field) => !field.attribute && nonNull(field.texts).length === given.length);
    return isScattered ? [...whole(), ...innerLinks()] : [...links, ...parts];
  }
  if (isComposite(given, slots)) return [...links, ...inner(""), ...readFields(tree, nodes, "ownText", { label })];
  return [...whole(), ...links, ...innerLinks()];
}
