// How each element is laid out, as far as `innerText` cares: from Chrome's default stylesheet and inline styles.

import { declarations, selectorsWith } from "./css.js";
import { lower, SVG, words } from "./names.js";

/** @typedef {import("./tree.js").Tree} Tree */
/**
 * @typedef {object} Box
 * @property {string} display
 * @property {boolean} floats Whether it is out of the flow, so that the line continues around it.
 * @property {boolean} visible
 * @property {string} whiteSpace
 * @property {string} transform
 */

const DISPLAYS = {
  none: "area base basefont datalist head link meta noembed noframes noscript param rp script style template title",
  block: `address article aside blockquote body center dd details dialog dir div dl dt fieldset figcaption figure footer
    form frame frameset h1 h2 h3 h4 h5 h6 header hgroup hr html legend li listing main menu nav ol optgroup option p
    plaintext pre search section summary ul xmp`,
  "inline-block": "audio button canvas embed iframe img input marquee meter progress select textarea video",
  table: "table",
  "table-caption": "caption",
  "table-column": "col colgroup",
  "table-row-group": "thead tbody tfoot",
  "table-row": "tr",
  "table-cell": "td th",
  contents: "slot",
};

/** @type {Map<string, string>} */
const DEFAULT_DISPLAY = new Map();
for (const [display, tags] of Object.entries(DISPLAYS))
  for (const tag of words(tags)) DEFAULT_DISPLAY.set(tag, display);

const KNOWN_DISPLAY =
  /^(none|contents|flow-root|list-item|-webkit-(inline-)?box|inline|(inline-)?(block|flex|grid|table)|table-[a-z-]+)$/;

/** @type {Box} */
const ROOT = { display: "block", floats: false, visible: true, whiteSpace: "normal", transform: "none" };

/** @param {Tree} tree @param {number} id */
function defaultDisplay(tree, id) {
  const [, local, namespace] = tree.name(id);
  if (namespace === SVG) {
    if (local === "svg") return "inline-block";
    if (local === "text" || local === "foreignObject") return "block";
    return /^(title|desc|metadata|style|script)$/.test(local) ? "none" : "inline";
  }
  const tag = tree.tag(id);
  const isClosed = tag === "dialog" ? !tree.has(id, "open") : tree.has(id, "popover");
  if (isClosed || (tree.has(id, "hidden") && tree.keyword(id, "hidden") !== "until-found")) return "none";
  if (tag === "input" && tree.keyword(id, "type") === "hidden") return "none";
  if (tag === "audio" && !tree.has(id, "controls")) return "none";
  return DEFAULT_DISPLAY.get(tag) ?? "inline";
}

/** @param {Tree} tree @param {number} id @param {Box} parent @returns {Box} */
export function boxOf(tree, id, parent = ROOT) {
  const tag = tree.tag(id);
  const box = { ...parent, display: defaultDisplay(tree, id), floats: false };
  if (/^(pre|listing|xmp|plaintext)$/.test(tag)) box.whiteSpace = "pre";
  if (tag === "nobr") box.whiteSpace = "nowrap";
  if (tag === "button" || tag === "select") box.transform = "none";
  if (tag === "img" || tag === "table") box.floats = /^(left|right)$/.test(tree.keyword(id, "align"));
  if (tag === "dialog") box.floats = true;

  const style = tree.attribute(id, "style");
  for (const declaration of style ? declarations(style).values() : []) {
    const { name } = declaration;
    const value = lower(declaration.value);
    if (name === "display" && KNOWN_DISPLAY.test(value)) box.display = value;
    else if (name === "visibility" && /^(visible|hidden|collapse)$/.test(value)) box.visible = value === "visible";
    else if (name === "white-space" && /^(normal|nowrap|pre.*|break-spaces)$/.test(value)) box.whiteSpace = value;
    else if (name === "text-transform" && value !== "inherit") box.transform = value;
    else if (name === "float" && /^(left|right)$/.test(value)) box.floats = true;
    else if (name === "position" && /^(absolute|fixed)$/.test(value)) box.floats = true;
  }

  if (box.floats || /flex|grid/.test(parent.display)) {
    box.display = box.display.replace(/^inline-/, "").replace(/^(inline|table-.*)$/, "block");
  }
  return box;
}

/** @param {import("./css.js").Declaration} declaration */
function changesText({ name, value }) {
  if (name === "display") return /^(none|var\()/i.test(value);
  if (name === "visibility" || name === "content-visibility") return /^(hidden|collapse|var\()/i.test(value);
  return name === "text-transform" && !/^(none|inherit|initial|unset)$/i.test(value);
}

/** Selectors of generated content and of states that no element is in. */
const NEVER_MATCHES = /::|:(before|after|hover|active|focus[\w-]*|target|visited)(?![\w-])/i;

/** @param {Tree} tree @param {string} list */
function matchLoosely(tree, list) {
  // A part that cannot be parsed is tried without its pseudo-classes, which matches too much rather than too little.
  const bare = (/** @type {string} */ text) =>
    text.replace(/(?<!\\):[\w-]+(\((?:[^()]|\([^()]*\))*\))?/g, ":not(html)");
  return (list.match(/(?:\\.|\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\]|[^,])+/g) ?? [])
    .filter((part) => !NEVER_MATCHES.test(part.replace(/\\.|\(.*\)/g, "_")))
    .flatMap((part) => tree.select(0, part, true) ?? tree.all(0, bare(part)));
}

/**
 * The elements that the page's own `<style>` rules may hide or change the case of.
 * @param {Tree} tree
 */
export const restyled = (tree) => tree.memo("restyled", 0, () => styledBy(tree, changesText));

/**
 * The elements that one of the page's own `<style>` rules gives such a declaration.
 * @param {Tree} tree
 * @param {(declaration: import("./css.js").Declaration) => boolean} isWanted
 */
export function styledBy(tree, isWanted) {
  const sheets = tree.all(0, "style").filter((id) => tree.keyword(id, "media") !== "print");
  const lists = sheets.flatMap((id) => [...selectorsWith(tree.text(id), isWanted)]);
  return new Set(lists.flatMap((list) => matchLoosely(tree, list)));
}
