// Reads RSS and Atom feeds into rows with the same columns.
import { requireOk } from "../common/api.js";
import { failure } from "../common/tap.js";
import { htmlText, oneLine, visibleText } from "../common/text.js";
import { children, childText } from "../common/xml.js";
import { feedTime } from "./dates.js";

const DUBLIN_CORE = "http://purl.org/dc/elements/1.1/";
const CONTENT = "http://purl.org/rss/1.0/modules/content/";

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
 * @param {string} url The feed's URL.
 * @returns {string}
 */
function baseOf(element, url) {
  if (!element) return url;
  const outer = baseOf(element.parentElement, url);
  return absolute(element.getAttribute("xml:base"), outer) ?? outer;
}

/**
 * The language tag that a feed's dates are read by. Chinese feeds often keep their generator's "en-us", so a title in
 * Chinese characters outweighs it.
 * @param {Element} feed Atom's root, or RSS's channel.
 * @param {Element[]} entries
 */
function languageOf(feed, entries) {
  if ([feed, ...entries].some((element) => /[\u4e00-\u9fff]/.test(childText(element, "title") ?? ""))) return "zh";
  return childText(feed, "language") ?? childText(feed, "language", DUBLIN_CORE) ?? feed.getAttribute("xml:lang") ?? "";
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
 * @param {string} language
 */
function atomEntry(entry, feed, url, language) {
  const link = children(entry, "link").find(
    (candidate) => (candidate.getAttribute("rel") ?? "alternate") === "alternate",
  );
  const authors = (/** @type {Element} */ parent) =>
    children(parent, "author")
      .map((author) => childText(author, "name"))
      .join(", ");
  return {
    title: atomText(children(entry, "title")[0]),
    url: absolute(link?.getAttribute("href"), baseOf(link, url)),
    published: feedTime(childText(entry, "published") ?? childText(entry, "updated"), language),
    author: authors(entry) || authors(feed) || null,
    summary: atomText(children(entry, "summary")[0]) ?? atomText(children(entry, "content")[0]),
    id: childText(entry, "id"),
  };
}

/**
 * @param {Element} item
 * @param {string} url
 * @param {string} language
 */
function rssItem(item, url, language) {
  const id = childText(item, "guid");
  const isLink = children(item, "guid")[0]?.getAttribute("isPermaLink") !== "false" && /^https?:/.test(id ?? "");
  return {
    // A title may hold character references, but the `<T>` of `Vec<T>` is text.
    title: htmlText(
      childText(item, "title")?.replace(/<|&(?!#?\w+;)/g, (character) => `&#${character.charCodeAt(0)};`),
    ),
    url: absolute(childText(item, "link") ?? (isLink ? id : null), url),
    published:
      feedTime(childText(item, "pubDate"), language) ?? feedTime(childText(item, "date", DUBLIN_CORE), language),
    author: childText(item, "creator", DUBLIN_CORE) ?? childText(item, "author"),
    summary: htmlText(childText(item, "description") ?? childText(item, "encoded", CONTENT)),
    id,
  };
}

/**
 * The entries of an RSS 2.0, RSS 1.0 or Atom feed, in its own order.
 * @param {import("../../stdlib/tap.js").Page} page
 * @param {string} url
 */
export async function fetchEntries(page, url) {
  const { host } = new URL(url);
  const response = await fetch(url);
  requireOk(response, host);
  const base = response.url || url;
  const root = await page.xml(await response.text());
  if (root?.localName === "feed") {
    const entries = children(root, "entry");
    const language = languageOf(root, entries);
    return entries.map((entry) => atomEntry(entry, root, base, language));
  }
  const channel = [...(root?.children ?? [])].find((child) => child.localName === "channel");
  if (!root || !channel) {
    const hint = 'a web page names its feed in <link rel="alternate">';
    throw failure("drift", `the reply from ${host} is not an RSS or Atom feed`, hint);
  }
  // RSS 1.0 has its items beside the channel.
  const items = [channel, root].flatMap((parent) => children(parent, "item", channel.namespaceURI));
  const language = languageOf(channel, items);
  return items.map((item) => rssItem(item, base, language));
}
