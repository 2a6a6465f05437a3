// Chooses a list's columns among its fields, and names them as a person would: by what they count, what the page's
// author called them, or what they look like.
import { distinct, present, share, snakeCase, sum, top } from "../common.js";
import { columnName } from "../draft/code.js";
import { CURRENCY, isDate, labelOf } from "../numbers.js";
import { secretParameters } from "../secrets.js";
import { namesOf } from "./classes.js";
import { ancestorsOf, contains } from "./tree.js";

/** @import { Field } from "./fields.js" */
/** @typedef {Field & {name: string}} Named */

const MOST_COLUMNS = 12;
/** Each name, and the words that stand for it. */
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
const FILLER =
  /^(js|link|text|item|card|list|row|col|cell|value|label|content|inner|wrap(per)?|container|box|info|meta|details?|body|main|btn|button|module|styles?|primary|secondary|str|count|num(ber)?|header|footer|icon|.)$/;
const ACTION =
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
const known = (words) => VOCABULARY.find(([, pattern]) => pattern.test(snakeCase(words)))?.[0];

/** @param {Field} field */
const nodeOf = (field) => present(field.nodes)[0];

/** The node, and the wrappers that hold nothing else. @param {Field} field */
function wrappersOf(field) {
  const node = nodeOf(field);
  return [
    node,
    ...ancestorsOf(node)
      .slice(0, 3)
      .filter((it) => it.text === node.text || (field.lists && it === node.parent)),
  ];
}

/** @param {Field} field */
export const valuesOf = ({ texts, reader }) => (reader ? texts.map(reader) : texts);

/** @param {Field} field */
const lengthOf = ({ texts }) => sum(present(texts).map((it) => it.length)) / texts.length;

/** The text that every item has in this field, if there is one. @param {any[]} texts */
const fixed = (texts) => (distinct(present(texts)) === 1 ? present(texts)[0] : undefined);

/** @param {Field} field */
function nameOf(field) {
  const [node, texts] = [nodeOf(field), present(field.texts)];
  if (field.attribute === "datetime") return "date";
  const names = wrappersOf(field).flatMap(namesOf);
  const own = field.part === undefined ? names : [];
  const byClass = own.map(known).find(Boolean);
  const word = own
    .map((it) =>
      snakeCase(it)
        .split("_")
        .findLast((part) => !FILLER.test(part)),
    )
    .find(Boolean);
  const caption = fixed(texts.map((it) => /^([^:：\d]{2,20})[:：](?!\/)/.exec(it)?.[1])) ?? field.label;
  const byCaption =
    caption && caption.length <= MAX_CAPTION_LENGTH
      ? (known(caption) ?? (caption.length > 3 && snakeCase(caption)))
      : "";
  if (field.lists) return byClass === "author" ? "authors" : byCaption || "tags";
  if (share(texts, (it) => CURRENCY.test(it) && /\d/.test(it) && it.length < MAX_PRICE_LENGTH) > MIN_PRICE_SHARE) {
    const isStruck = wrappersOf(field).some((it) => /^(s|del)$/.test(it.tag) || it.classes.includes("line-through"));
    return isStruck ? "old_price" : (byClass ?? (field.reader ? "price" : (word ?? "price")));
  }
  if (field.reader) {
    if (valuesOf(field).every((it, index, all) => it === all[0] + index) && !/\p{L}/u.test(texts[0]))
      return word ?? "rank";
    const unit = snakeCase(top(texts.filter((it) => /\d/.test(it)).map(labelOf), 1, (it) => it.length)[0]);
    const ending = fixed(present(field.nodes).map((it) => /[/#]([a-z]+)\/?$/.exec(it.attrs.href ?? "")?.[1] ?? ""));
    const icon =
      node.children.map((it) => it.attrs["aria-label"]).find(Boolean) ?? node.attrs.title?.replace(/\d/g, "");
    const said = unit || ending;
    if (said) return said.includes("_") ? said : (known(said) ?? said);
    return byCaption || byClass || word || (icon && known(icon)) || "number";
  }
  if (share(texts, isDate) > MIN_DATE_SHARE) return "date";
  if (texts.every((it) => /^\(?([a-z\d-]+\.)+[a-z]{2,}(\/\S*)?\)?$/.test(it)) && !byClass) return "domain";
  const path = fixed(
    present(field.nodes).map((it) => /^(?:https?:\/\/[^/]+)?\/?([a-z]+)[/?]/.exec(it.attrs.href ?? "")?.[1] ?? ""),
  );
  const byLink =
    node.attrs.rel === "author" || /^(u|members?|people|profile)$/.test(path) ? "author" : path && known(path);
  const byText = texts.every((it) => /^by /i.test(it))
    ? "author"
    : lengthOf(field) > MIN_DESCRIPTION_LENGTH.anywhere ||
        (node.tag === "p" && lengthOf(field) > MIN_DESCRIPTION_LENGTH.paragraph)
      ? "description"
      : "text";
  const isCount = /^(comments|replies|answers|reviews|views|likes|points|votes)$/.test(byClass ?? "");
  return byCaption || (!isCount && byClass) || byLink || (byText === "description" && byText) || word || byText;
}

/** @param {Field[]} fields */
function titleAmong(fields) {
  const worded = fields.filter((it) => it.helper !== "link" && !it.lists && !it.reader && it.attribute !== "datetime");
  const fit = worded.filter(
    ({ texts }) =>
      distinct(present(texts)) > texts.length * MIN_DISTINCT_SHARE &&
      share(texts, (it) => it && isDate(it)) < MIN_DATE_SHARE,
  );
  return top(fit, 1, (field) => {
    const around = [nodeOf(field), ...ancestorsOf(nodeOf(field)).slice(0, 2)];
    const names = wrappersOf(field).flatMap(namesOf).join(" ");
    const isHeading = around.some((it) => /^(h\d|dt)$/.test(it.tag));
    const isCalledSo = /(?<!sub)title|headline|subject/i.test(names) || (/name/i.test(names) && !known(names));
    const isLink = wrappersOf(field).some((it) => it.tag === "a");
    const acts = around.some((it) => ACTION.test(it.attrs.href ?? "")) && !isHeading && !isCalledSo;
    const isOther = acts || /^(author|description|company|category)$/.test(known(names) ?? "");
    const length =
      lengthOf(field) > TITLE_LENGTH.max ? -1 : Math.min(lengthOf(field), TITLE_LENGTH.ideal) / TITLE_LENGTH.ideal;
    return (
      TITLE_WEIGHTS.heading * Number(isHeading) +
      TITLE_WEIGHTS.named * Number(isCalledSo) +
      TITLE_WEIGHTS.link * Number(isLink) -
      TITLE_WEIGHTS.otherRole * Number(isOther) +
      length -
      TITLE_WEIGHTS.position * fit.indexOf(field)
    );
  })[0];
}

/** @type {(link: Field, field: Field) => boolean} */
const belongsTo = (link, field) =>
  share(link.nodes, (it, index) => {
    const node = field.nodes[index];
    return it && node && (contains(it, node) || contains(node, it));
  }) > 0.5;

/** Whether a field tells the items apart. A badge that only some have does; a button that nearly all have does not. @param {Field} field */
export function varies(field) {
  const values = valuesOf(field);
  if (distinct(present(values)) > 1) return true;
  const fill = present(values).length / values.length;
  return (
    fill > 0 &&
    fill < MAX_BADGE_FILL &&
    field.helper !== "link" &&
    !wrappersOf(field).some((it) => /^(a|button)$/.test(it.tag)) &&
    /\p{L}/u.test(present(field.texts)[0])
  );
}

/** Whether a link carries no credential. @param {Field} field */
export const isSafeLink = ({ texts }) => !present(texts).some((it) => secretParameters(it).length > 0);

/**
 * @param {Field[]} all
 * @returns {Named[]}
 */
export function chooseColumns(all) {
  const fields = all.filter(varies);
  const title = titleAmong(fields);
  const links = fields.filter((it) => it.attribute === "href" && isSafeLink(it));
  const pages = links.filter(
    ({ texts }) =>
      distinct(texts) > texts.length * MIN_DISTINCT_SHARE && share(present(texts), (it) => ACTION.test(it)) < 0.5,
  );
  const url = links.find((it) => title && belongsTo(it, title)) ?? pages[0];
  const image = fields.find((it) => it.helper === "link" && it.attribute !== "href" && isSafeLink(it));
  const texts = fields.filter((it) => it.helper !== "link" && it !== title).map((it) => ({ ...it, name: nameOf(it) }));
  const extras = pages
    .filter((it) => url && share(it.texts, (address, index) => address?.startsWith(url.texts[index])) < 0.5)
    .flatMap((it) => {
      const owner = texts.find((text) => belongsTo(it, text))?.name;
      const caption = fixed(present(it.nodes).map((node) => node.text));
      const name = owner ?? (caption?.length <= MAX_LINK_CAPTION_LENGTH && snakeCase(caption));
      return name && !/^(date|text|site|domain)/.test(name) ? { ...it, name: `${name}_url` } : [];
    });
  const called = (/** @type {Field | undefined} */ field, /** @type {string} */ name) =>
    field ? [{ ...field, name }] : [];
  const [seen, taken] = [new Set(), new Set()];
  return [
    ...called(title, "title"),
    ...called(url, "url"),
    ...texts,
    ...extras.slice(0, MAX_EXTRA_LINKS),
    ...called(image, "image"),
  ]
    .filter((it) => !seen.has(String(valuesOf(it))) && seen.add(String(valuesOf(it))))
    .slice(0, MOST_COLUMNS)
    .map((it) => ({ ...it, name: columnName(it.name, taken), reader: isCode(it.name) ? undefined : it.reader }));
}

/** Whether a column of this name holds digits that are no amount. @param {string} name */
export const isCode = (name) => /(^|_)(sku|isbn|zip|postcode|phone|tel|code|version)(_|$)/.test(name);
