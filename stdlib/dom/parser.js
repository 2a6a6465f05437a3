// `DOMParser` and `XMLSerializer`.

import { expose, ID, TREE } from "./interface.js";
import { openTree } from "./open.js";
import { serializeXml } from "./serialize.js";

/** @typedef {import("./page.js").Page} Page */

const XML_TYPES = ["text/xml", "application/xml", "application/xhtml+xml", "image/svg+xml"];

/** @param {Page | null} page The page that is told of unsupported features, and whose URL links resolve against. */
export const parserFor = (page) =>
  class DOMParser {
    /** @param {unknown} source @param {unknown} type @returns {any} */
    parseFromString(source, type) {
      const contentType = String(type);
      if (contentType !== "text/html" && !XML_TYPES.includes(contentType)) {
        throw new TypeError(`'${contentType}' is not a type that DOMParser supports.`);
      }
      return openTree(String(source), contentType === "text/html" ? "html" : "xml", {
        page,
        contentType,
        shown: false,
      }).wrap(0);
    }

    get [Symbol.toStringTag]() {
      return "DOMParser";
    }
  };

export const DOMParser = parserFor(null);

export class XMLSerializer {
  /** @param {any} node */
  serializeToString(node) {
    if (!node?.[TREE]) throw new TypeError("parameter 1 is not of type 'Node'.");
    return serializeXml(node[TREE], node[ID]);
  }
}
expose(XMLSerializer);
