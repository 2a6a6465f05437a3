// Decides what to read from each slot of a list: its text, a number in it, a link or an attribute.
import { distinct, present, share } from "../common.js";
import { absolute, part } from "../draft/helpers.js";
import { CURRENCY, readerFor, unitOf } from "../numbers.js";
import { slotsOf } from "./slots.js";
import { ownTextOf } from "./tree.js";

/** @import { Node, Tree } from "../types.js" */
/** @import { Slot } from "./slots.js" */
/**
 * @typedef {object} Field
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

/** What a field gives for one node. @type {(field: Omit<Field, "texts">, node: Node | null, tree: Tree) => any} */
export function textAt({ helper, attribute = "href", part: index }, node, { base }) {
  if (!node) return null;
  if (helper === "link") return absolute(node.attrs[attribute], base);
  if (helper === "attribute") return node.attrs[attribute]?.trim() || null;
  const whole = (helper === "ownText" ? ownTextOf(node) : helper === "words" ? node.text : node.raw) || null;
  return index === undefined ? whole : part(whole, index);
}

/** Whether two elements' digits run together, as in 12<sup>99</sup>. @type {(node: Node) => boolean} */
function joinsDigits(node) {
  const pieces = node.content.map((it) => (typeof it === "string" ? it : it.unseen ? "" : it.raw)).filter(Boolean);
  const isJoined = pieces.some((it, index) => /\d$/.test(it) && /^\d/.test(pieces[index + 1] ?? ""));
  return (isJoined && !/\d \d/.test(node.raw)) || node.children.some((it) => !it.unseen && joinsDigits(it));
}

/**
 * One field, or one for each part of a line such as "Berlin · 3 days ago".
 * @type {(tree: Tree, nodes: (Node | null)[], helper: Field["helper"], extra?: Partial<Field>) => Field[]}
 */
function reading(tree, nodes, helper, extra = {}) {
  const base = { nodes, helper, label: "", ...extra };
  const texts = nodes.map((it) => textAt(base, it, tree));
  if (helper === "link") return [{ ...base, texts }];
  const counts = present(texts).map((it) => it.split(/[·•|]/).length);
  if (helper !== "attribute" && !("part" in extra) && counts[0] > 1 && counts[0] < 6 && distinct(counts) === 1) {
    return Array.from({ length: counts[0] }, (_, index) =>
      reading(tree, nodes, helper, { ...extra, part: index }),
    ).flat();
  }
  const reader = readerFor(texts, tree.lang);
  return [{ ...base, texts, reader: reader && !present(nodes).some(joinsDigits) ? reader : undefined }];
}

/** All the text of some nodes. @type {(tree: Tree, nodes: (Node | null)[], extra?: Partial<Field>) => Field[]} */
export function wholeText(tree, nodes, extra) {
  const given = present(nodes);
  const isCut = (/** @type {Node} */ it) =>
    /(\.\.\.|…)$/.test(it.text) && it.attrs.title?.startsWith(it.text.slice(0, -4));
  if (given.some(isCut) && given.every((it) => it.attrs.title)) {
    return reading(tree, nodes, "attribute", { ...extra, attribute: "title" });
  }
  return reading(tree, nodes, given.some((it) => it.text !== it.raw) ? "words" : "text", extra);
}

/** @type {(tree: Tree, nodes: (Node | null)[]) => Field[]} */
export function addresses(tree, nodes) {
  const given = present(nodes);
  const holds = (/** @type {string} */ name) =>
    share(given, (it) => /^(?!data:|javascript:|#?$)/i.test(it.attrs[name] ?? ""));
  const attribute =
    given[0]?.tag === "img"
      ? IMAGE_SOURCES.find((it) => holds(it) >= MIN_IMAGE_SOURCE_SHARE)
      : holds("href") > 0.5 && "href";
  return attribute ? reading(tree, nodes, "link", { attribute }) : [];
}

/**
 * Whether an element's own text and its children's are separate things, and not one sentence.
 * @type {(given: Node[], slots: Slot[]) => boolean}
 */
function isComposite(given, slots) {
  const worded = slots
    .map((it) => ({ ...it, nodes: present(it.nodes) }))
    .filter((it) => it.nodes.some((node) => node.text));
  if (worded.some((it) => BLOCK.test(it.nodes[0].tag))) return true;
  if (given[0].tag === "a" || share(given, (it) => ownTextOf(it).length > PROSE.length) > PROSE.share) return false;
  return (
    worded.length > 0 &&
    worded.every(({ nodes, lists }) => {
      const isAtEdge = (/** @type {Node} */ it) =>
        it.parent?.text.startsWith(it.text) || it.parent?.text.endsWith(it.text);
      const isRegular =
        nodes.length >= given.length * MIN_REGULAR_FILL &&
        (lists || distinct(nodes.map((it) => it.text.toLowerCase())) > 1);
      if (FORMATTING.test(nodes[0].tag))
        return nodes.length === given.length && nodes.every((it) => it.parent?.text.startsWith(it.text));
      return (
        isRegular || (nodes.every(isAtEdge) && (nodes[0].classes.length > 0 || /^(s|del|small)$/.test(nodes[0].tag)))
      );
    })
  );
}

/** Whether some elements each hold a text of any number of paragraphs. @param {Node[]} given */
function isProse(given) {
  const blocks = given.map((it) => it.children.filter((child) => child.text));
  const isParagraph = (/** @type {Node} */ it) =>
    /^(pre|blockquote)$/.test(it.tag) || (it.tag === "p" && it.classes.length === 0);
  return distinct(blocks.map((it) => it.length)) > 2 && share(blocks.flat(), isParagraph) > MIN_PARAGRAPH_SHARE;
}

/**
 * @param {Tree} tree
 * @param {Slot} slot
 * @param {string} [label]
 * @returns {Field[]} In the order of the page.
 */
export function fieldsOf(tree, { nodes, lists }, label = "") {
  const given = present(nodes);
  if (given.length < Math.max(nodes.length > 3 ? 2 : 1, nodes.length * MIN_FILL) || given[0].zone === 0) return [];
  if (lists) return [{ nodes, lists, helper: "texts", label, texts: lists.map((list) => list.map((it) => it.raw)) }];
  const [{ tag }] = given;
  const all = (/** @type {string} */ name) =>
    given.every((it) => it.attrs[name] && it.attrs[name].length < MAX_ATTRIBUTE_LENGTH);
  if (all("datetime")) return reading(tree, nodes, "attribute", { attribute: "datetime", label });
  const links = tag === "a" || tag === "img" ? addresses(tree, nodes) : [];
  const slots = slotsOf(nodes.map((it) => it?.children.filter((child) => !child.unseen) ?? []));
  const inner = (/** @type {string} */ own) =>
    slots.flatMap((slot, index) => {
      const before = present(slots[index - 1]?.nodes ?? []).map((it) => it.text);
      const isCaption =
        distinct(before) === 1 && (/[:：]$/.test(before[0]) || slot.nodes.some((it) => it?.tag === "dd"));
      return fieldsOf(tree, slot, isCaption ? before[0] : own || (slots.length === 1 ? label : ""));
    });

  if (given.every((it) => !it.text)) {
    const attribute = tag === "a" || tag === "img" ? undefined : ["content", "aria-label", "title"].find(all);
    return [...links, ...(attribute ? reading(tree, nodes, "attribute", { attribute, label }) : inner(""))];
  }
  const whole = () => wholeText(tree, nodes, { label });
  const owns = given.map(ownTextOf).filter((it) => /[\p{L}\p{N}]/u.test(it));
  const isLabel = distinct(owns.map(unitOf)) <= 1 && owns.length > 1 && !owns.some((it) => /\d/.test(it));
  const isWrapper = given.every((it) => it.children.some((child) => child.text === it.text));
  const innerLinks = () =>
    inner("").filter((it) => it.helper === "link" && present(it.nodes).length >= given.length * MIN_REGULAR_FILL);
  if (given.every((it) => it.text.length < MAX_AMOUNT_LENGTH) && !isWrapper) {
    // Taken apart, "1.2" and "k" would be a wrong number, and so would dollars without their raised cents.
    if (given.every((it) => CURRENCY.test(it.text) && /^\D*[\d,.]+\D*$/.test(it.raw) && joinsDigits(it))) return links;
    const [amount, ...others] = whole();
    const hasOtherLinks = innerLinks().some((it) => present(it.nodes).every((node) => /^\D+$/.test(node.text)));
    if (amount.reader && others.length === 0 && !hasOtherLinks) return [amount, ...links, ...innerLinks()];
  }
  if (isProse(given)) return whole();
  if (given.every((it) => it.children.every((child) => !child.text))) return [...whole(), ...links, ...inner("")];
  if (owns.length <= given.length * MAX_OWN_TEXT_SHARE || isLabel) {
    const parts = inner(isLabel ? owns[0] : "");
    // A heading is a title even where each item wraps it differently.
    const isScattered =
      /^h\d$/.test(tag) && !parts.some((it) => !it.attribute && present(it.texts).length === given.length);
    return isScattered ? [...whole(), ...innerLinks()] : [...links, ...parts];
  }
  if (isComposite(given, slots)) return [...links, ...inner(""), ...reading(tree, nodes, "ownText", { label })];
  return [...whole(), ...links, ...innerLinks()];
}
