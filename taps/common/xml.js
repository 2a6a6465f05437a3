// Helpers for reading XML.
import { oneLine } from "./text.js";

/**
 * The root element, or null if the text is not XML.
 * @param {string} text
 */
export function parseXml(text) {
  const document = new DOMParser().parseFromString(text.trimStart(), "text/xml");
  return document.querySelector("parsererror") ? null : document.documentElement;
}

/**
 * The children with this name, by default in the parent's namespace: `media:title` is not `title`.
 * @param {Element} parent
 * @param {string} name
 */
export function children(parent, name, namespace = parent.namespaceURI) {
  return [...parent.children].filter((child) => child.localName === name && child.namespaceURI === namespace);
}

/**
 * @param {Element} parent
 * @param {string} name
 */
export function childText(parent, name, namespace = parent.namespaceURI) {
  return oneLine(children(parent, name, namespace)[0]?.textContent);
}
