// Chooses a list's columns among its fields, and names them as a person would: by what they count, what the page's
// author called them, or what they look like.

import { wordsBeside } from "../../../stdlib/plans/values.js";
import { uniqueName } from "../column-names.js";
import { countDistinct, nonNull, share, snakeCase, sum, topBy } from "../common.js";
import { CURRENCY, isDate } from "../numbers.js";
import { secretParameters } from "../secrets.js";
import { namesOf } from "./classes.js";
import { ancestorsOf, contains } from "./tree.js";

/** @import { Field } from "./fields.js" */
/** @typedef {Field & {name: string}} NamedField */

const MAX_COLUMNS = 14;
/** Standard column names, each with the words that suggest it. */
const VOCABULARY = Object.entries({
  old_price: /(old|was|original|regular|list|compare)_(at_)?price|price_(old|was)|原价/,
  price: /price|preis|prix|precio|价格|售价/,
  salary: /salary|薪/,
  location: /location|(^|_)(city|venue|place)(_|$)|^where$|地点/,
  date: /(^|_)(date|time|timestamp|published|posted)(_|$)|^when$|datum|时间|日期/,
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
  language: /language/,
  category: /categor|分类/,
  status: /(^|_)(status|state|stock|availability)(_|$)/,
  tags: /(^|_)tags?(_|$)|标签/,
  description: /desc|summary|excerpt|snippet|abstract|teaser|摘要|简介/,
});
/** The commonest headers in scripts that are hard to type in a flag, and the English ones that only mean a date. */
const TRANSLATIONS = Object.entries({
  title: /^(題名|题目|标题|標題|主题|タイトル|件名|제목|название|заголовок|тема)$/,
  name: /^(名称|名稱|姓名|名前|氏名|이름|имя|наименование)$/,
  author: /^(作者|投稿者|著者|작성자|글쓴이|автор)$/,
  price: /^(价格|價格|価格|가격|цена)$/,
  date: /^(.{0,4}(日期|日時|日付)|发布时间|날짜|작성일|дата|(posted|published|filed)(_on)?)$/,
});
const SYMBOL_NAMES = new Map([
  ["#", "rank"],
  ["%", "percent"],
]);
/** @type {Record<string, string[]>} */
const SYNONYMS = { label: ["detail", "note"], description: ["summary", "details"], number: ["count", "amount"] };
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
/** A field is no less likely to be the title for standing later than this. */
const MAX_TITLE_POSITION = 3;
/** A text with more digits than this is a code, such as a case's number. */
const MAX_TITLE_DIGIT_SHARE = 0.4;
/** What makes a field the title. The first three add to its score, and the others subtract. */
const TITLE_WEIGHTS = { heading: 4, named: 3, link: 2, otherRole: 3, code: 3, position: 0.4 };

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
export function nameOf(field) {
  const [node, texts] = [nodeOf(field), nonNull(field.texts)];
  if (field.rule.attribute === "datetime") return "date";
  const names = wrappersOf(field).flatMap(namesOf);
  const own = field.rule.part === undefined ? names : [];
  const byClass = own.map(standardName).find(Boolean);
  const word = own
    .map((name) =>
      snakeCase(name)
        .split("_")
        .findLast((part) => !FILLER_WORD.test(part)),
    )
    .find(Boolean);
  const caption = constantOf(texts.map((text) => /^([^:：\d]{2,20})[:：](?!\/)/.exec(text)?.[1] ?? "")) || field.label;
  const byCaption =
    caption && caption.length <= MAX_CAPTION_LENGTH
      ? (standardName(caption) ?? (caption.length > 3 && snakeCase(caption)))
      : "";
  if (field.lists) return byClass === "author" ? "authors" : byCaption || "tags";
  if (
    share(texts, (text) => CURRENCY.test(text) && /\d/.test(text) && text.length < MAX_PRICE_LENGTH) > MIN_PRICE_SHARE
  ) {
    const isStruck = field.rule.struck || wrappersOf(field).some((wrapper) => wrapper.piece.isStruck);
    return isStruck ? "old_price" : /price|salary/.test(byClass ?? "") ? String(byClass) : byCaption || "price";
  }
  if (field.reader) {
    if (valuesOf(field).every((value, index, all) => value === all[0] + index) && !/\p{L}/u.test(texts[0]))
      return word ?? "rank";
    const unit = snakeCase(
      topBy(texts.filter((text) => /\d/.test(text)).map(wordsBeside), 1, (label) => label.length)[0],
    );
    const ending = constantOf(
      nonNull(field.nodes).map((element) => /[/#]([a-z]+)\/?$/.exec(element.attrs.href ?? "")?.[1] ?? ""),
    );
    const icon =
      node.children.map((child) => child.attrs["aria-label"]).find(Boolean) ?? node.attrs.title?.replace(/\d/g, "");
    const counted = unit || ending;
    if (counted) return counted.includes("_") ? counted : (standardName(counted) ?? counted);
    return byCaption || byClass || word || (icon && standardName(icon)) || "number";
  }
  if (texts.every((text) => /^\d\d?:\d\d( ?[ap]m)?$/i.test(text))) return "time";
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
      : "label";
  const isCount = /^(comments|replies|answers|reviews|views|likes|points|votes)$/.test(byClass ?? "");
  return byCaption || (!isCount && byClass) || byLink || (byText === "description" && byText) || word || byText;
}

/**
 * The field that is most likely to be the items' title.
 * @param {Field[]} fields
 */
function titleAmong(fields) {
  const textual = fields.filter(
    (field) => !field.rule.link && !field.lists && !field.reader && field.rule.attribute !== "datetime",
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
    const isOther =
      isAction ||
      /^(author|description|company|category|location|date)$/.test(standardName(names) ?? "") ||
      nodeOf(field).tag === "time";
    const isCode =
      share(nonNull(field.texts), (text) => text.replace(/\D/g, "").length > text.length * MAX_TITLE_DIGIT_SHARE) > 0.5;
    const length =
      averageLength(field) > TITLE_LENGTH.max
        ? -1
        : Math.min(averageLength(field), TITLE_LENGTH.ideal) / TITLE_LENGTH.ideal;
    return (
      TITLE_WEIGHTS.heading * Number(isHeading) +
      TITLE_WEIGHTS.named * Number(isNamedTitle) +
      TITLE_WEIGHTS.link * Number(isLink) -
      TITLE_WEIGHTS.otherRole * Number(isOther) -
      TITLE_WEIGHTS.code * Number(isCode) +
      length -
      TITLE_WEIGHTS.position * Math.min(candidates.indexOf(field), MAX_TITLE_POSITION)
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
    !field.rule.link &&
    !wrappersOf(field).some((node) => /^(a|button)$/.test(node.tag)) &&
    /\p{L}/u.test(nonNull(field.texts)[0])
  );
}

/**
 * Whether a field that is the same in every item is a value all the same, such as a status or a date, and not a button or
 * a caption. It may differ on the next page.
 * @param {Field} field
 */
function isConstantValue(field) {
  const [text] = nonNull(field.texts);
  if (
    typeof text !== "string" ||
    field.rule.link ||
    field.rule.attribute ||
    !/[\p{L}\p{N}]/u.test(text) ||
    /[:：]$/.test(text)
  )
    return false;
  const [node, wrappers] = [nodeOf(field), wrappersOf(field)];
  const names = wrappers.flatMap(namesOf).join(" ");
  const isControl =
    [node, ...ancestorsOf(node).slice(0, 2)].some((it) => /^(button|label|dt)$/.test(it.tag)) ||
    /btn|button|more|label|caption|action/i.test(names);
  const isNamed = standardName(names) !== undefined && standardName(text) === undefined;
  const isLink = wrappers.some((it) => it.tag === "a");
  return (
    !isControl &&
    Boolean(
      isNamed ||
        (!isLink &&
          (field.hasCaption || field.rule.line || /\d/.test(text) || /currency|type|kind|badge/i.test(names))),
    )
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
  const fields = all.filter((field) => varies(field) || isConstantValue(field));
  const title = titleAmong(fields);
  const links = fields.filter((field) => field.rule.link === "href" && isSafeLink(field));
  const pages = links.filter(
    ({ texts }) =>
      countDistinct(texts) > texts.length * MIN_DISTINCT_SHARE &&
      share(nonNull(texts), (href) => ACTION_URL.test(href)) < 0.5,
  );
  const url = links.find((link) => title && belongsTo(link, title)) ?? pages[0];
  const image = fields.find((field) => field.rule.link && field.rule.link !== "href" && isSafeLink(field));
  const texts = fields
    .filter((field) => !field.rule.link && field !== title)
    .map((field) => ({ ...field, name: nameOf(field) }));
  const extras = pages
    .filter((link) => url && share(link.texts, (address, index) => address?.startsWith(url.texts[index])) < 0.5)
    .flatMap((link) => {
      const owner = texts.find((text) => belongsTo(link, text))?.name;
      const caption = constantOf(nonNull(link.nodes).map((node) => node.text));
      const name = owner ?? (caption?.length <= MAX_LINK_CAPTION_LENGTH && snakeCase(caption));
      return name && !/^(date|label|site|domain)/.test(name) ? { ...link, name: `${name}_url` } : [];
    });
  const withName = (/** @type {Field | undefined} */ field, /** @type {string} */ name) =>
    field ? [{ ...field, name }] : [];
  const seen = new Set();
  const chosen = [
    ...withName(title, "title"),
    ...withName(url, "url"),
    ...texts,
    ...extras.slice(0, MAX_EXTRA_LINKS),
    ...withName(image, "image"),
  ].filter((field) => !seen.has(String(valuesOf(field))) && seen.add(String(valuesOf(field))));
  // Where fields compete for a name or for room, the one that a reader sees in most items wins.
  const priorityOf = (/** @type {NamedField} */ field) =>
    chosen.indexOf(field) < Number(Boolean(title)) + Number(Boolean(url))
      ? Infinity
      : Math.round(4 * share(field.texts, Boolean)) +
        Number(varies(field)) -
        Number(Boolean(field.rule.link) || nodeOf(field).text === "") +
        (field.name === "description" ? Math.min(averageLength(field) / 200, 1) : 0);
  const taken = new Set();
  const names = new Map(
    topBy(chosen, MAX_COLUMNS, (field) => Math.min(priorityOf(field), 99)).map((field) => [
      field,
      uniqueName([field.name, ...otherNamesOf(field)], taken),
    ]),
  );
  return chosen.flatMap((field) => (names.has(field) ? { ...field, name: String(names.get(field)) } : []));
}

/**
 * Names for a field whose best one another has taken.
 * @param {NamedField} field
 */
function otherNamesOf(field) {
  const own = wrappersOf(field)
    .flatMap(namesOf)
    .map((name) =>
      snakeCase(name)
        .split("_")
        .filter((part) => !FILLER_WORD.test(part))
        .slice(-2)
        .join("_"),
    );
  return [...(field.rule.link ? [] : own), ...(SYNONYMS[field.name] ?? [])];
}

/**
 * The name of a table's column.
 * @type {(header: string, field: Field) => string}
 */
export function headerName(header, field) {
  const words = snakeCase(header.replace(/(?<=[a-z])[A-Z]/g, (letter) => letter.toLowerCase()));
  const translated = TRANSLATIONS.find(([, pattern]) => pattern.test(words))?.[0];
  return SYMBOL_NAMES.get(header) ?? translated ?? (words || (nonNull(field.texts).length ? nameOf(field) : "value"));
}

/**
 * How likely a table's column of links is to lead to each row's own page.
 * @type {(link: Field, header: string) => number}
 */
export function linkRank({ texts, nodes }, header) {
  const isAbout = /author|user|owner|by\b|categor|forum|last/i.test(header);
  return (
    countDistinct(nonNull(texts)) / texts.length +
    Number(/title|name|subject|topic|thread/i.test(header)) -
    Number(isAbout) -
    share(nonNull(texts), (href) => ACTION_URL.test(href)) +
    share(nodes, (node) => node?.text) / 2
  );
}
