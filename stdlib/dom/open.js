// Parses source text into a tree whose nodes are wrapped in the right interfaces.

import { core } from "../ops.js";
import { HTMLDocument, XMLDocument } from "./document.js";
import { Element, MathMLElement, SVGElement } from "./element.js";
import { htmlInterface } from "./html.js";
import { instantiate } from "./interface.js";
import { DOCUMENT, ELEMENT, MATHML, SVG, XHTML } from "./names.js";
import { LEAF_INTERFACES } from "./node.js";
import { escapeText } from "./serialize.js";
import { Tree } from "./tree.js";

/** @param {Tree} tree @param {number} id */
function interfaceOf(tree, id) {
  const type = tree.type(id);
  if (type === DOCUMENT) return tree.kind === "xml" ? XMLDocument : HTMLDocument;
  if (type !== ELEMENT) return LEAF_INTERFACES[/** @type {keyof typeof LEAF_INTERFACES} */ (type)];
  const [, local, namespace] = tree.name(id);
  if (namespace === XHTML) return htmlInterface(local);
  if (namespace === SVG) return SVGElement;
  return namespace === MATHML ? MathMLElement : Element;
}

/** @param {Tree} tree @param {number} id */
const create = (tree, id) => instantiate(interfaceOf(tree, id), tree, id);

/** @param {string} problem */
const errorDocument = (problem) =>
  `<html xmlns="${XHTML}"><body><parsererror><h3>This page contains the following errors:</h3>` +
  `<div>${escapeText(problem.replace(/[^ -~]/g, "?"))}</div></parsererror></body></html>`;

/**
 * Malformed XML gives a document that holds a `parsererror` element.
 * @param {string | Uint8Array} source
 * @param {"page" | "html" | "xml"} kind
 * @param {import("./tree.js").Origin} origin
 * @returns {Tree}
 */
export function openTree(source, kind, origin) {
  const tree = new Tree(source, kind, origin, create);
  const problem = tree.parse();
  if (!problem) return tree;
  // Chrome keeps what it read before the error.
  tree.note("malformed XML");
  const report = new Tree(errorDocument(problem), "xml", origin, create);
  report.parse();
  return report;
}

/**
 * Notes a `<meta>` refresh that would take Chrome to another URL at once.
 * @param {Tree} tree
 */
function noteRefresh(tree) {
  const metas = tree.all(0, "meta[http-equiv=refresh i]");
  const leaves = (/** @type {number} */ id) => /^\s*0[\d.]*\s*[;,]\s*\S/.test(tree.attribute(id, "content") ?? "");
  if (metas.some(leaves)) tree.note("a <meta> refresh");
  return tree;
}

/**
 * The document that Chrome would show for the page's reply.
 * @param {import("./page.js").Page} page
 */
export function openPage(page) {
  const { source, contentType: declared } = page.load();
  let contentType = declared || (/^\s*</.test(core.decode(source)) ? "text/html" : "text/plain");
  // Chrome shows a feed that is served under its own type as plain text.
  if (/^application\/(rss|atom)\+xml$/.test(contentType)) contentType = "text/plain";
  page.willParse(/^text\/|[/+](xml|json)$|script$/.test(contentType));
  const origin = { page, contentType, shown: true };
  if (contentType === "text/html") return noteRefresh(openTree(source, "page", origin));
  if (/[/+]xml$/.test(contentType)) return openTree(source, "xml", origin);

  const isJson = /[/+]json$/.test(contentType);
  if (!isJson && !/^text\/|script$/.test(contentType)) page.note(`a document of type ${contentType}`);
  const head = `<meta name="color-scheme" content="light dark">${isJson ? '<meta charset="utf-8">' : ""}`;
  // The parser drops one new line after `<pre>`, so one is added to keep the text's own.
  const text = `\n${escapeText(core.decode(source))}`;
  const body = isJson
    ? `<pre>${text}</pre><div class="json-formatter-container"></div>`
    : `<pre style="word-wrap: break-word; white-space: pre-wrap;">${text}</pre>`;
  return openTree(`<html><head>${head}</head><body>${body}</body></html>`, "page", origin);
}
