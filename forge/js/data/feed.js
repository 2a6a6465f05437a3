// The strategy for RSS and Atom, and for other XML that is a list of similar records, such as a sitemap.
import { countDistinct, groupsOf, nonNull, stableKey, topBy } from "../common.js";
import { withoutCredentials } from "../credentials.js";
import { fetchTargetCode } from "../draft/address.js";
import { around, call, columnName, constant, quote, row } from "../draft/code.js";
import { absolute, attribute, plain, tags, text } from "../draft/helpers.js";
import { returnCode } from "./strategies.js";

/** @import { Code, Column, Strategy } from "../types.js" */
/** @typedef {{code: Code, read: (item: Element) => any}} Reading */

const SAMPLE_SIZE = 200;
/** Limits on the columns of XML that is not a feed, which are named after its tags. */
const MAX_TAG_LENGTH = 40;
const MAX_COLUMNS = 12;

/** @type {(tag: string) => Reading} */
const textOf = (tag) => ({ code: `text(tags(item, ${quote(tag)})[0])`, read: (item) => text(tags(item, tag)[0]) });

/** @type {(tag: string) => Reading} */
const listOf = (tag) => ({ code: `tags(item, ${quote(tag)}).map(text)`, read: (item) => tags(item, tag).map(text) });

/** @type {(tag: string, name: string) => Reading} */
const attributeOf = (tag, name) => ({
  code: `attribute(tags(item, ${quote(tag)})[0], ${quote(name)})`,
  read: (item) => attribute(tags(item, tag)[0], name),
});

/**
 * For each column, the ways to read it in the various feed formats, in the order that they are tried.
 * @type {Record<string, Reading[]>}
 */
const FEED_COLUMNS = {
  title: [textOf("title")],
  url: [
    textOf("link"),
    {
      code: `attribute(item.querySelector('link[rel="alternate"], link:not([rel])'), "href")`,
      read: (item) => attribute(item.querySelector('link[rel="alternate"], link:not([rel])'), "href"),
    },
  ],
  author: [textOf("dc:creator")],
  authors: [
    {
      code: 'tags(item, "author").map((it) => text(tags(it, "name")[0] ?? it))',
      read: (item) => tags(item, "author").map((author) => text(tags(author, "name")[0] ?? author)),
    },
  ],
  date: ["pubDate", "published", "dc:date", "updated"].map(textOf),
  description: ["description", "summary", "content"].map(textOf),
  categories: [
    listOf("category"),
    {
      code: 'tags(item, "category").map((it) => it.getAttribute("term"))',
      read: (item) => tags(item, "category").map((category) => category.getAttribute("term")),
    },
  ],
  comments_url: [textOf("comments")],
  image: [attributeOf("media:thumbnail", "url"), attributeOf("media:content", "url")],
  enclosure: [attributeOf("enclosure", "url")],
  id: [textOf("guid"), textOf("id")],
};

/** @type {(name: string, readings: Reading[], items: Element[], base: string) => Column[]} */
function columnFrom(name, readings, items, base) {
  const columns = readings.map(({ code, read }) => ({ name, code, values: items.map(read) }));
  const column = columns.find(({ values }) => nonNull(values.flat()).length > 0);
  if (!column || (items.length > 1 && countDistinct(column.values) === 1)) return [];
  const { code, values } = column;
  if (name === "description" && values.some((value) => /<\/\w+>|<(br|img)\b|&#?\w+;/.test(value))) {
    return [{ name, code: call("plain", code), values: values.map(plain) }];
  }
  if (name === "url" && nonNull(values).some((value) => !URL.canParse(value))) {
    return [{ name, code: call("absolute", code, quote(base)), values: values.map((value) => absolute(value, base)) }];
  }
  return [column];
}

/**
 * @param {string[]} urls The feed's address, and where it led.
 * @param {{xml: string, root: Element | null}} reply The feed's text, and its root element from `page.xml`.
 * @param {import("../rank.js").Scorer} scorer
 * @param {import("../credentials.js").Credentials} credentials
 * @returns {(Strategy & {title: string}) | undefined}
 */
export function feedStrategy(urls, { xml, root }, scorer, credentials) {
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
    : Object.fromEntries(leafTags.map((tagName) => [tagName, [textOf(tagName)]]));
  const base = withoutCredentials(urls[urls.length - 1], credentials);
  const [taken, seen] = [new Set(), new Set()];
  const columns = Object.entries(candidates)
    .flatMap(([name, readings]) => columnFrom(columnName(name, taken), readings, items, base))
    .filter(({ values }) => !seen.has(String(values)) && seen.add(String(values)));
  if (columns.length === 0 || (!isFeed && all.length < 2)) return undefined;
  const steps = [
    constant("xml", call("await page.fetch", fetchTargetCode(urls[0], credentials), '{ responseType: "text" }')),
    "const feed = await page.xml(xml);",
    `if (feed?.localName !== ${quote(root.localName)}) throw drift("the reply is not the feed that it was");`,
    `const items = [...feed.querySelectorAll(${quote(tag)})];`,
  ];
  return {
    key: stableKey("feed", new URL(urls[0]).pathname),
    kind: "feed",
    where: urls[0],
    title: text(root.querySelector("title")) ?? "",
    score: scorer.score("feed", columns, 1),
    rows: all.length,
    columns,
    entryPoints: [
      (chosen) => {
        const rows = around("items.map((item) => (", row(chosen), "))");
        return { kind: "run", urls, body: [...steps, returnCode(rows)], reply: xml };
      },
    ],
  };
}
