// `xml`: parses a document and returns its root element. Many feeds are not quite XML and are repaired, but a truncated
// one is an error.
import { DOMParser } from "../dom/parser.js";
import { TapError } from "../error.js";
import { repairXml } from "./repair-xml.js";

const KNOWN_NAMESPACES = new Map([
  ["dc", "http://purl.org/dc/elements/1.1/"],
  ["content", "http://purl.org/rss/1.0/modules/content/"],
]);

const ROOT = /<(rss|(?:\w+:)?(?:feed|RDF))(?=[\s>])/;
/** A stray message around the root is ignored, unless it has the markup of a web page or of more entries. */
const PAGE = /<(?:!doctype html|html|body|pre|code|textarea)\b/i;
const ENTRY = /<(?:\w+:)?(?:item|entry)\b/;

/**
 * Returns the root element, or null if the text is neither XML nor a feed.
 * @param {unknown} text
 */
export function xml(text) {
  if (typeof text !== "string") throw new TapError("script", "xml takes a document, as a string");
  return parseXml(text) ?? parseRepaired(text);
}

/** @param {string} text */
function parseXml(text) {
  const document = new DOMParser().parseFromString(text.trimStart(), "text/xml");
  return document.querySelector("parsererror") ? null : document.documentElement;
}

/**
 * Decodes an HTML entity. It is parsed in an attribute, where the "&copy" of "&copyright;" is not taken for one.
 * @param {string} entity
 */
function decodeEntity(entity) {
  return (
    new DOMParser().parseFromString(`<p title="${entity}">`, "text/html").querySelector("p")?.getAttribute("title") ??
    entity
  );
}

/**
 * Declares the namespace prefixes that a feed uses and its root does not declare.
 * @param {string} element The root's markup.
 */
function declarePrefixes(element) {
  const startTag = element.slice(0, element.indexOf(">"));
  const declared = new Set(["xml", "xmlns", ...[...startTag.matchAll(/xmlns:([\w.-]+)/g)].map(([, prefix]) => prefix)]);
  const uses = element.matchAll(/<([a-z][\w-]*):|\s([a-z][\w-]*):[\w-]+=["']/gi);
  const missing = [...new Set([...uses].map(([, tag, attribute]) => tag ?? attribute))].filter(
    (prefix) => !declared.has(prefix),
  );
  const declarations = missing.map((prefix) => ` xmlns:${prefix}="${KNOWN_NAMESPACES.get(prefix) ?? `urn:${prefix}`}"`);
  return startTag + declarations.join("") + element.slice(startTag.length);
}

/**
 * Repairs and parses a feed. Returns null if the text is not a feed.
 * @param {string} text A reply that is not well-formed.
 */
function parseRepaired(text) {
  const repaired = repairXml(text, decodeEntity);
  const start = ROOT.exec(repaired);
  const before = repaired.slice(0, start?.index);
  if (!start || PAGE.test(text.split(ROOT, 1)[0]) || ENTRY.test(before)) return null;

  const endTag = [...repaired.matchAll(new RegExp(String.raw`</${start[1]}\s*>`, "g"))].at(-1);
  const end = endTag ? endTag.index + endTag[0].length : 0;
  if (!endTag || ENTRY.test(repaired.slice(end))) {
    throw new TapError("drift", "the feed is cut off", "try again later: some of its entries may be missing");
  }
  const doctype = /<!DOCTYPE[^[>]*\[.*\]\s*>/s.exec(before)?.[0] ?? "";
  const root = parseXml(doctype + declarePrefixes(repaired.slice(start.index, end)));
  if (root) return root;
  const hint = "its tags are broken or do not nest, which only its publisher can mend";
  throw new TapError("drift", "the feed is not well-formed XML", hint);
}
