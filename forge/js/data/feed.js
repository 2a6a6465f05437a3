// The strategy for RSS and Atom, and for other XML that is a list of similar records, such as a sitemap.
import { xmlValue } from "../../../stdlib/plans/data.js";
import { uniqueName } from "../column-names.js";
import { groupsOf, nonNull, stableKey, topBy } from "../common.js";

/** @import { ElementRule } from "../../../stdlib/plan.js" */
/** @import { Column, Strategy } from "../types.js" */

const SAMPLE_SIZE = 200;
/** Limits on the columns of XML that is not a feed, which are named after its tags. */
const MAX_TAG_LENGTH = 40;
const MAX_COLUMNS = 12;

/**
 * For each column, the ways to read it in the various feed formats, in the order that they are tried.
 * @type {Record<string, ElementRule[]>}
 */
const FEED_COLUMNS = {
  title: [{ at: "title" }],
  url: [
    { at: "link", as: "url" },
    { at: "link", attribute: "href", as: "url" },
  ],
  author: [{ at: "dc:creator" }],
  authors: [
    { at: "author > name", all: true },
    { at: "author", all: true },
  ],
  date: ["pubDate", "published", "dc:date", "updated"].map((at) => ({ at })),
  description: ["description", "summary", "content"].map((at) => ({ at })),
  categories: [
    { at: "category", all: true },
    { at: "category", attribute: "term", all: true },
  ],
  comments_url: [{ at: "comments" }],
  image: ["media:thumbnail", "media:content"].map((at) => ({ at, attribute: "url" })),
  enclosure: [{ at: "enclosure", attribute: "url" }],
  id: [{ at: "guid" }, { at: "id" }],
};

/** @type {(name: string, rules: ElementRule[], items: Element[], base: string) => Column[]} */
function columnFrom(name, rules, items, base) {
  const columnOf = (/** @type {ElementRule} */ rule) => ({
    name,
    rule,
    values: items.map((item) => xmlValue(item, rule, base)),
  });
  const column = rules.map(columnOf).find(({ values }) => nonNull(values.flat()).length > 0);
  if (!column) return [];
  const isMarkup = name === "description" && column.values.some((value) => /<\/\w+>|<(br|img)\b|&#?\w+;/.test(value));
  return [isMarkup ? columnOf({ ...column.rule, as: "plain" }) : column];
}

/**
 * @param {{source: import("../types.js").Source, urls: string[]}} feed How to ask for it, and its addresses.
 * @param {Element | null} root Its root element, from `page.xml`.
 * @param {import("../rank.js").Scorer} scorer
 * @returns {(Strategy & {title: string}) | undefined}
 */
export function feedStrategy({ source, urls }, root, scorer) {
  if (!root) return undefined;
  const isFeed = /^(rss|feed|RDF)$/.test(root.localName);
  const [records] = topBy(
    groupsOf([...root.children], (child) => child.localName),
    1,
    (group) => group.length,
  );
  const tag = isFeed ? (root.localName === "feed" ? "entry" : "item") : records?.[0].localName;
  if (!/^\w+$/.test(tag ?? "")) return undefined;
  const all = [...root.querySelectorAll(tag)];
  const items = all.slice(0, SAMPLE_SIZE);
  const leaves = items.flatMap((item) => [...item.children]).filter((child) => child.children.length === 0);
  const leafTags = [...new Set(leaves.map((leaf) => leaf.tagName))]
    .filter((tagName) => tagName.length < MAX_TAG_LENGTH)
    .slice(0, MAX_COLUMNS);
  const candidates = isFeed
    ? FEED_COLUMNS
    : Object.fromEntries(leafTags.map((tagName) => [tagName, [{ at: tagName }]]));
  const base = urls[urls.length - 1];
  const [taken, seen] = [new Set(), new Set()];
  const columns = Object.entries(candidates)
    .flatMap(([name, rules]) => columnFrom(uniqueName([name], taken), rules, items, base))
    .filter(({ values }) => !seen.has(String(values)) && seen.add(String(values)));
  if (columns.length === 0 || (!isFeed && all.length < 2)) return undefined;
  return {
    key: stableKey("feed", new URL(urls[0]).pathname),
    kind: "feed",
    where: urls[0],
    title: root.querySelector("title")?.textContent?.trim() ?? "",
    score: scorer.score("feed", columns, 1),
    rows: all.length,
    columns,
    sources: [{ ...source, xml: root.localName, items: tag }],
    urls,
  };
}
