// From a reply to a feed's root element. Many feeds are not quite XML, and are mended; one that is cut off is not.
import { mendXml } from "../common/mend-xml.js";
import { failure } from "../common/tap.js";
import { parseHtml } from "../common/text.js";
import { parseXml } from "../common/xml.js";

export const DUBLIN_CORE = "http://purl.org/dc/elements/1.1/";
export const CONTENT = "http://purl.org/rss/1.0/modules/content/";
const USUAL_PREFIXES = new Map([
  ["dc", DUBLIN_CORE],
  ["content", CONTENT],
]);

const ROOT = /<(rss|(?:\w+:)?(?:feed|RDF))(?=[\s>])/;
/** Markup that makes the text around the root more than a stray message: a web page, or more entries. */
const PAGE = /<(?:!doctype html|html|body|pre|code|textarea)\b/i;
const ENTRY = /<(?:\w+:)?(?:item|entry)\b/;
/** How far into a reply the declaration is looked for, in bytes. A server's warnings may come before it. */
const PROLOG_LENGTH = 8192;

/**
 * The text of an XML reply. Its encoding is named by a byte order mark, else the header, else the declaration.
 * @param {Response} response
 */
async function xmlText(response) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const [prolog] = String.fromCharCode(...bytes.subarray(0, PROLOG_LENGTH)).split(ROOT);
  const marks = { "utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff" };
  const label =
    Object.entries(marks).find(([, mark]) => prolog.startsWith(mark))?.[0] ??
    response.headers.get("content-type")?.match(/charset="?([\w-]+)/i)?.[1] ??
    prolog.match(/<\?xml[^>]*encoding=["']([\w-]+)/)?.[1];
  try {
    return new TextDecoder(label).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

/**
 * In an attribute, HTML does not take the "&copy" of "&copyright;" for an entity.
 * @param {string} entity
 */
function decodeEntity(entity) {
  return parseHtml(`<p title="${entity}">`).querySelector("p")?.getAttribute("title") ?? entity;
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
    (it) => !declared.has(it),
  );
  const declarations = missing.map((prefix) => ` xmlns:${prefix}="${USUAL_PREFIXES.get(prefix) ?? `urn:${prefix}`}"`);
  return startTag + declarations.join("") + element.slice(startTag.length);
}

/**
 * @param {string} text A reply that is not well-formed.
 * @param {string} host
 * @returns {Element | null} Null if it is no feed.
 */
function parseMended(text, host) {
  const xml = mendXml(text, decodeEntity);
  const start = ROOT.exec(xml);
  const before = xml.slice(0, start?.index);
  if (!start || PAGE.test(text.split(ROOT, 1)[0]) || ENTRY.test(before)) return null;

  const endTag = [...xml.matchAll(new RegExp(String.raw`</${start[1]}\s*>`, "g"))].at(-1);
  const end = endTag ? endTag.index + endTag[0].length : 0;
  if (!endTag || ENTRY.test(xml.slice(end))) {
    throw failure("drift", `the feed from ${host} is cut off`, "try again later: some of its entries may be missing");
  }
  const doctype = /<!DOCTYPE[^[>]*\[.*\]\s*>/s.exec(before)?.[0] ?? "";
  const root = parseXml(doctype + declarePrefixes(xml.slice(start.index, end)));
  if (root) return root;
  const hint = "its tags are broken or do not nest, which only its publisher can mend";
  throw failure("drift", `the feed from ${host} is not well-formed XML`, hint);
}

/**
 * The root element of a reply, or null if it is neither XML nor a feed.
 * @param {Response} response
 * @param {string} host
 */
export async function readRoot(response, host) {
  const text = await xmlText(response);
  return parseXml(text) ?? parseMended(text, host);
}
