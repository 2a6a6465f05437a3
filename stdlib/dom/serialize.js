// Serializes nodes as XML, for `XMLSerializer`.

import { COMMENT, DOCTYPE, ELEMENT, TEXT, words, XHTML } from "./names.js";

/** @typedef {import("./tree.js").Tree} Tree */

const VOID = words(
  "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr",
);

/** @type {Record<string, string>} */
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;" };

/** @param {string} text */
export const escapeText = (text) => text.replace(/[&<>]/g, (character) => ENTITIES[character]);

/** @param {string} text */
const escapeAttribute = (text) => text.replace(/[&<>"\t\n\r]/g, (character) => ENTITIES[character]);

/**
 * A node of an HTML document, written as XML.
 * @param {Tree} tree
 * @param {number} id
 * @returns {string}
 */
function htmlAsXml(tree, id, inherited = "") {
  const type = tree.type(id);
  if (type === TEXT) return escapeText(tree.text(id));
  if (type === COMMENT) return `<!--${tree.text(id)}-->`;
  if (type === DOCTYPE) return `<!DOCTYPE ${tree.name(id)[0]}>`;
  const [name, , namespace] = type === ELEMENT ? tree.name(id) : ["", "", inherited];
  const children = tree.childNodes(tree.tag(id) === "template" ? tree.content(id) : id);
  const content = children.map((child) => htmlAsXml(tree, child, namespace)).join("");
  if (type !== ELEMENT) return content;

  let tag = namespace === inherited ? name : `${name} xmlns="${namespace}"`;
  for (const [key, , space, value] of tree.attributes(id)) {
    if (space && key !== "xmlns") tree.note("serialising a namespaced attribute");
    if (key !== "xmlns") tag += ` ${key}="${escapeAttribute(value)}"`;
  }
  if (namespace === XHTML && VOID.includes(name)) return `<${tag} />`;
  return namespace === XHTML || content ? `<${tag}>${content}</${name}>` : `<${tag}/>`;
}

/** @param {Tree} tree @param {number} id */
export function serializeXml(tree, id) {
  if (tree.kind !== "xml") return htmlAsXml(tree, id);
  const declaration = id === 0 ? /^<\?xml\s[^>]*>/.exec(tree.source)?.[0] : undefined;
  return (declaration?.replaceAll("'", '"').replace(/\s*\?>/, "?>") ?? "") + tree.markup(id, true);
}
