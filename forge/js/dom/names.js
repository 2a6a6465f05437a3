// Chooses a list's columns among its fields, and names them as a person would: by what they count, what the page's
// author called them, or what they look like.
import { countDistinct, nonNull, share, snakeCase, sum, topBy } from "../common.js";
import { columnName } from "../draft/code.js";
import { CURRENCY, isDate, labelOf } from "../numbers.js";
import { secretParameters } from "../secrets.js";
import { namesOf } from "./classes.js";
import { ancestorsOf, contains } from "./tree.js";

/** @import { Field } from "./fields.js" */
/** @typedef {Field & {name: string}} NamedField */

const MAX_COLUMNS = 12;
/** Standard column names, each with the words that suggest it. */
const VOCABULARY = Object.entries({
  old_price: /(old|was|original|regular|list|compare)_(at_)?price|price_(old|was)|原价/,
  price: /price|preis|prix|precio|价格|售价/,
  salary: /salary|薪/,
  comments: /comment|kommentar|评论/,
  replies: /repl(y|ies)|回复/,
  answers: /answer|回答/,
  reviews: /reviews?(_|$)|评价/,
  views: /(^|_)views?(_|$)|浏览|阅读|播放/,
  likes: /(^|_)likes?(_|$)|赞/,
  points: /(^|_)points?(_|$)/,
  votes: /(^|_)(up)?votes?(_|$)/,
  rating: /rating|评分/,
  stars: /^star(s|gazers)?$/,
  author: /author|byline|reviewer|user(name)?(_|$)|(^|_)by(_on|_in)?$|作者/,
  company: /company|employer|公司/,
  location: /location|(^|_)city|地点/,
  language: /language/,
  category: /categor|分类/,
  tags: /(^|_)tags?(_|$)|标签/,
  date: /(^|_)(date|time|timestamp|published|posted)(_|$)|时间|日期/,
  description: /desc|summary|excerpt|snippet|abstract|teaser|摘要|简介/,
});
/** Words in a class that say nothing of a value. */
const FILLER_WORD =
  /^(js|link|text|item|card|list|row|col|cell|value|label|content|inner|wrap(per)?|container|box|info|meta|details?|body|main|btn|button|module|styles?|primary|secondary|str|count|num(ber)?|header|footer|icon|.)$/;
/** Links that perform an action, and so are not an item's own page. */
const ACTION_URL =
  /(^|[/?&_=-])(vote|hide|follow\w*|save|reply|login|signin|sign_in|share|cart|delete|remove|edit|flag|report|logout)\b/i;
const MAX_EXTRA_LINKS = 2;
const MAX_CAPTION_LENGTH = 24;
const MAX_LINK_CAPTION_LENGTH = 12;
const MAX_PRICE_LENGTH = 40;
const MIN_PRICE_SHARE = 0.6;
const MIN_DATE_SHARE = 0.7;
/** The share of its values that must be distinct for a field to be a title or an item's own link. */
const MIN_DISTINCT_SHARE = 0.6;
/** A constant text is a badge, and worth a column, if less than this share of the items have it. */
const MAX_BADGE_FILL = 0.7;
/** The average length above which a text is called a description. */
const MIN_DESCRIPTION_LENGTH = { anywhere: 40, paragraph: 24 };
/** A longer text is a likelier title up to `ideal` characters, and an unlikely one beyond `max`. */
const TITLE_LENGTH = { ideal: 30, max: 150 };
/** What makes a field the title. The first three add to its score, and the last two subtract. */
const TITLE_WEIGHTS = { heading: 4, named: 3, link: 2, otherRole: 3, position: 0.4 };

/** @param {string} words */
const standardName = (words) => VOCABULARY.find(([, pattern]) => pattern.test(snakeCase(words)))?.[0];

/** @param {Field} field */
const nodeOf = (field) => nonNull(field.nodes)[0];

/** The node, and the wrappers that hold nothing else. @param {Field} field */
function wrappersOf(field) {
  const node = nodeOf(field);
  return [
    node,
    ...ancestorsOf(node)
      .slice(0, 3)
      .filter((ancestor) => ancestor.text === node.text || (field.lists && ancestor === node.parent)),
  ];
}

/** @param {Field} field */
export const valuesOf = ({ texts, reader }) => (reader ? texts.map(reader) : texts);

/** @param {Field} field */
const averageLength = ({ texts }) => sum(nonNull(texts).map((text) => text.length)) / texts.length;

/**
 * The value that all the non-null texts share, if there is one.
 * @param {any[]} texts
 */
const constantOf = (texts) => (countDistinct(nonNull(texts)) === 1 ? nonNull(texts)[0] : undefined);

/**
 * Guesses a column name from a field's caption, classes, link and values.
 * @param {Field} field
 */
function nameOf(field) {
  const [node, texts] = [nodeOf(field), nonNull(field.texts)];
  if (field.attribute === "datetime") return "date";
  const names = wrappersOf(field).flatMap(namesOf);
  const own = field.part === undefined ? names : [];
  const byClass = own.map(standardName).find(Boolean);
  const word = own
    .map((name) =>
      snakeCase(name)
        .split("_")
        .findLast((part) => !FILLER_WORD.test(part)),
    )
    .find(Boolean);
  const caption = constantOf(texts.map((text) => /^([^:：\d]{2,20})[:：](?!\/)/.exec(text)?.[1])) ?? field.label;
  const byCaption =
    caption && caption.length <= MAX_CAPTION_LENGTH
      ? (standardName(caption) ?? (caption.length > 3 && snakeCase(caption)))
      : "";
  if (field.lists) return byClass === "author" ? "authors" : byCaption || "tags";
  if (
    share(texts, (text) => CURRENCY.test(text) && /\d/.test(text) && text.length < MAX_PRICE_LENGTH) > MIN_PRICE_SHARE
  ) {
    const isStruck = wrappersOf(field).some(
      (wrapper) => /^(s|del)$/.test(wrapper.tag) || wrapper.classes.includes("line-through"),
    );
    return isStruck ? "old_price" : (byClass ?? (field.reader ? "price" : (word ?? "price")));
  }
  if (field.reader) {
    if (valuesOf(field).every((value, index, all) => value === all[0] + index) && !/\p{L}/u.test(texts[0]))
      return word ?? "rank";
    const unit = snakeCase(topBy(texts.filter((text) => /\d/.test(text)).map(labelOf), 1, (label) => label.length)[0]);
    const ending = constantOf(
      nonNull(field.nodes).map((element) => /[/#]([a-z]+)\/?$/.exec(element.attrs.href ?? "")?.[1] ?? ""),
    );
    const icon =
      node.children.map((child) => child.attrs["aria-label"]).find(Boolean) ?? node.attrs.title?.replace(/\d/g, "");
    const counted = unit || ending;
    if (counted) return counted.includes("_") ? counted : (standardName(counted) ?? counted);
    return byCaption || byClass || word || (icon && standardName(icon)) || "number";
  }
  if (share(texts, isDate) > MIN_DATE_SHARE) return "date";
  if (texts.every((text) => /^\(?([a-z\d-]+\.)+[a-z]{2,}(\/\S*)?\)?$/.test(text)) && !byClass) return "domain";
  const path = constantOf(
    nonNull(field.nodes).map(
      (element) => /^(?:https?:\/\/[^/]+)?\/?([a-z]+)[/?]/.exec(element.attrs.href ?? "")?.[1] ?? "",
    ),
  );
  const byLink =
    node.attrs.rel === "author" || /^(u|members?|people|profile)$/.test(path) ? "author" : path && standardName(path);
  const byText = texts.every((text) => /^by /i.test(text))
    ? "author"
    : averageLength(field) > MIN_DESCRIPTION_LENGTH.anywhere ||
        (node.tag === "p" && averageLength(field) > MIN_DESCRIPTION_LENGTH.paragraph)
      ? "description"
      : "text";
  const isCount = /^(comments|replies|answers|reviews|views|likes|points|votes)$/.test(byClass ?? "");
  return byCaption || (!isCount && byClass) || byLink || (byText === "description" && byText) || word || byText;
}

/**
 * The field that is most likely to be the items' title.
 * @param {Field[]} fields
 */
function titleAmong(fields) {
  const textual = fields.filter(
    (field) => field.helper !== "link" && !field.lists && !field.reader && field.attribute !== "datetime",
  );
  const candidates = textual.filter(
    ({ texts }) =>
      countDistinct(nonNull(texts)) > texts.length * MIN_DISTINCT_SHARE &&
      share(texts, (text) => text && isDate(text)) < MIN_DATE_SHARE,
  );
  return topBy(candidates, 1, (field) => {
    const around = [nodeOf(field), ...ancestorsOf(nodeOf(field)).slice(0, 2)];
    const names = wrappersOf(field).flatMap(namesOf).join(" ");
    const isHeading = around.some((node) => /^(h\d|dt)$/.test(node.tag));
    const isNamedTitle = /(?<!sub)title|headline|subject/i.test(names) || (/name/i.test(names) && !standardName(names));
    const isLink = wrappersOf(field).some((node) => node.tag === "a");
    const isAction = around.some((node) => ACTION_URL.test(node.attrs.href ?? "")) && !isHeading && !isNamedTitle;
    const isOther = isAction || /^(author|description|company|category)$/.test(standardName(names) ?? "");
    const length =
      averageLength(field) > TITLE_LENGTH.max
        ? -1
        : Math.min(averageLength(field), TITLE_LENGTH.ideal) / TITLE_LENGTH.ideal;
    return (
      TITLE_WEIGHTS.heading * Number(isHeading) +
      TITLE_WEIGHTS.named * Number(isNamedTitle) +
      TITLE_WEIGHTS.link * Number(isLink) -
      TITLE_WEIGHTS.otherRole * Number(isOther) +
      length -
      TITLE_WEIGHTS.position * candidates.indexOf(field)
    );
  })[0];
}

/**
 * Whether, in most items, a link contains a field's element or is inside it.
 * @type {(link: Field, field: Field) => boolean}
 */
const belongsTo = (link, field) =>
  share(link.nodes, (anchor, index) => {
    const node = field.nodes[index];
    return anchor && node && (contains(anchor, node) || contains(node, anchor));
  }) > 0.5;

/**
 * Whether a field tells the items apart. A badge on only some items does; a button on nearly all of them does not.
 * @param {Field} field
 */
export function varies(field) {
  const values = valuesOf(field);
  if (countDistinct(nonNull(values)) > 1) return true;
  const fill = nonNull(values).length / values.length;
  return (
    fill > 0 &&
    fill < MAX_BADGE_FILL &&
    field.helper !== "link" &&
    !wrappersOf(field).some((node) => /^(a|button)$/.test(node.tag)) &&
    /\p{L}/u.test(nonNull(field.texts)[0])
  );
}

/** Whether a link carries no credential. @param {Field} field */
export const isSafeLink = ({ texts }) => !nonNull(texts).some((url) => secretParameters(url).length > 0);

/**
 * Picks, names and orders the fields that become columns: the title, the URL, other texts, other links and the image.
 * @param {Field[]} all
 * @returns {NamedField[]}
 */
export function chooseColumns(all) {
  const fields = all.filter(varies);
  const title = titleAmong(fields);
  const links = fields.filter((field) => field.attribute === "href" && isSafeLink(field));
  const pages = links.filter(
    ({ texts }) =>
      countDistinct(texts) > texts.length * MIN_DISTINCT_SHARE &&
      share(nonNull(texts), (href) => ACTION_URL.test(href)) < 0.5,
  );
  const url = links.find((link) => title && belongsTo(link, title)) ?? pages[0];
  const image = fields.find((field) => field.helper === "link" && field.attribute !== "href" && isSafeLink(field));
  const texts = fields
    .filter((field) => field.helper !== "link" && field !== title)
    .map((field) => ({ ...field, name: nameOf(field) }));
  const extras = pages
    .filter((link) => url && share(link.texts, (address, index) => address?.startsWith(url.texts[index])) < 0.5)
    .flatMap((link) => {
      const owner = texts.find((text) => belongsTo(link, text))?.name;
      const caption = constantOf(nonNull(link.nodes).map((node) => node.text));
      const name = owner ?? (caption?.length <= MAX_LINK_CAPTION_LENGTH && snakeCase(caption));
      return name && !/^(date|text|site|domain)/.test(name) ? { ...link, name: `${name}_url` } : [];
    });
  const withName = (/** @type {Field | undefined} */ field, /** @type {string} */ name) =>
    field ? [{ ...field, name }] : [];
  const [seen, taken] = [new Set(), new Set()];
  return [
    ...withName(title, "title"),
    ...withName(url, "url"),
    ...texts,
    ...extras.slice(0, MAX_EXTRA_LINKS),
    ...withName(image, "image"),
  ]
    .filter((field) => !seen.has(String(valuesOf(field))) && seen.add(String(valuesOf(field))))
    .slice(0, MAX_COLUMNS)
    .map((field) => ({
      ...field,
      name: columnName(field.name, taken),
      reader: isCode(field.name) ? undefined : field.reader,
    }));
}

/** Whether a column of this name holds digits that are not an amount. @param {string} name */
export const isCode = (name) => /(^|_)(sku|isbn|zip|postcode|phone|tel|code|version)(_|$)/.test(name);
