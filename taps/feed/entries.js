import { requireOk } from "../common/api.js";
import { failure } from "../common/tap.js";
import { htmlText, isoTime, oneLine, visibleText } from "../common/text.js";
import { children, childText, parseXml } from "../common/xml.js";

const DUBLIN_CORE = "http://purl.org/dc/elements/1.1/";
const CONTENT = "http://purl.org/rss/1.0/modules/content/";

/**
 * The text of an XML reply. Its encoding is named by a byte order mark, else the header, else the declaration.
 * @param {Response} response
 */
async function xmlText(response) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const start = String.fromCharCode(...bytes.subarray(0, 200));
  const marks = { "utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff" };
  const label =
    Object.entries(marks).find(([, mark]) => start.startsWith(mark))?.[0] ??
    response.headers.get("content-type")?.match(/charset="?([\w-]+)/i)?.[1] ??
    start.match(/^\s*<\?xml[^>]*encoding=["']([\w-]+)/)?.[1];
  try {
    return new TextDecoder(label).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

/**
 * @param {string | null | undefined} link
 * @param {string} base
 */
function absolute(link, base) {
  return (link && URL.parse(link, base)?.href) || null;
}

/**
 * The address that an element's relative links start from.
 * @param {Element | null | undefined} element
 * @param {string} url The feed's.
 * @returns {string}
 */
function baseOf(element, url) {
  if (!element) return url;
  const outer = baseOf(element.parentElement, url);
  return absolute(element.getAttribute("xml:base"), outer) ?? outer;
}

/** @param {Element | undefined} element One of Atom's text constructs. */
function atomText(element) {
  const type = element?.getAttribute("type");
  if (type === "xhtml") return visibleText(element);
  return type === "html" ? htmlText(element?.textContent) : oneLine(element?.textContent);
}

/**
 * @param {Element} entry
 * @param {Element} feed
 * @param {string} url
 */
function atomEntry(entry, feed, url) {
  const link = children(entry, "link").find((it) => (it.getAttribute("rel") ?? "alternate") === "alternate");
  const authors = (/** @type {Element} */ parent) =>
    children(parent, "author")
      .map((it) => childText(it, "name"))
      .join(", ");
  return {
    title: atomText(children(entry, "title")[0]),
    url: absolute(link?.getAttribute("href"), baseOf(link, url)),
    published: isoTime(childText(entry, "published") ?? childText(entry, "updated")),
    author: authors(entry) || authors(feed) || null,
    summary: atomText(children(entry, "summary")[0]) ?? atomText(children(entry, "content")[0]),
    id: childText(entry, "id"),
  };
}

/**
 * @param {Element} item
 * @param {string} url
 */
function rssItem(item, url) {
  const id = childText(item, "guid");
  const isLink = children(item, "guid")[0]?.getAttribute("isPermaLink") !== "false" && /^https?:/.test(id ?? "");
  return {
    // A title may hold character references, but the `<T>` of `Vec<T>` is text.
    title: htmlText(childText(item, "title")?.replace(/<|&(?!#?\w+;)/g, (it) => `&#${it.charCodeAt(0)};`)),
    url: absolute(childText(item, "link") ?? (isLink ? id : null), url),
    published: isoTime(childText(item, "pubDate") ?? childText(item, "date", DUBLIN_CORE)),
    author: childText(item, "creator", DUBLIN_CORE) ?? childText(item, "author"),
    summary: htmlText(childText(item, "description") ?? childText(item, "encoded", CONTENT)),
    id,
  };
}

/**
 * The entries of an RSS 2.0, RSS 1.0 or Atom feed, in its own order.
 * @param {string} url
 */
export async function fetchEntries(url) {
  const { host } = new URL(url);
  const response = await fetch(url);
  requireOk(response, host);
  const base = response.url || url;
  const root = parseXml(await xmlText(response));
  if (root?.localName === "feed") return children(root, "entry").map((entry) => atomEntry(entry, root, base));
  const channel = [...(root?.children ?? [])].find((it) => it.localName === "channel");
  if (!root || !channel) {
    const hint = 'a web page names its feed in <link rel="alternate">; a feed must be well-formed XML';
    throw failure("drift", `the reply from ${host} is not an RSS or Atom feed`, hint);
  }
  // RSS 1.0 has its items beside the channel.
  const items = [channel, root].flatMap((parent) => children(parent, "item", channel.namespaceURI));
  return items.map((item) => rssItem(item, base));
}
