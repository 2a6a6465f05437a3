// Resolves the URLs of documents and of their attributes.

import { NONE } from "./names.js";

/** @typedef {import("./tree.js").Tree} Tree */

/** A document from `DOMParser` has the address of the page that parsed it. @param {Tree} tree */
export const documentUrl = (tree) => tree.page?.load().url ?? "about:blank";

/** @param {Tree} tree @param {number} id */
export function baseUrl(tree, id) {
  if (!tree.isConnected(id)) return "about:blank";
  return tree.memo("base", 0, () => {
    const base = tree.one(0, "base[href]");
    const href = base === NONE ? null : tree.attribute(base, "href");
    const declared = href === null ? null : (URL.parse(href) ?? URL.parse(href, documentUrl(tree)));
    return declared && !/^(data|javascript):$/.test(declared.protocol) ? declared.href : documentUrl(tree);
  });
}

/**
 * Resolves an attribute as a URL, or returns null if it is absent or invalid. An absolute URL is resolved without
 * downloading the page.
 * @param {Tree} tree
 * @param {number} id
 * @param {string} attribute
 */
function resolve(tree, id, attribute) {
  const value = tree.attribute(id, attribute);
  if (value === null) return null;
  return /^https?:\/\//.test(value) ? URL.parse(value) : URL.parse(value, baseUrl(tree, id));
}

/** @param {Tree} tree @param {number} id @param {string} attribute */
export const reflectUrl = (tree, id, attribute) =>
  resolve(tree, id, attribute)?.href ?? tree.attribute(id, attribute) ?? "";

/**
 * `<base>` is the one element whose address ignores `<base>`.
 * @param {Tree} tree
 * @param {number} id
 */
export function baseHref(tree, id) {
  const value = tree.attribute(id, "href") ?? "";
  return URL.parse(value, documentUrl(tree))?.href ?? value;
}

export const URL_PARTS = /** @type {const} */ ([
  "origin",
  "protocol",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
]);

/** @type {import("./interface.js").Getters} */
export const hyperlinkGetters = {};
for (const part of [...URL_PARTS, /** @type {const} */ ("username"), /** @type {const} */ ("password")]) {
  hyperlinkGetters[part] = (tree, id) => resolve(tree, id, "href")?.[part] ?? (part === "protocol" ? ":" : "");
}
