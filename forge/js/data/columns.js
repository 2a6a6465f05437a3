// Picks the fields of JSON items that are worth a column. An API may give a hundred, of which a person wants ten.
import { distinct, isRecord, present, share, snakeCase, top } from "../common.js";
import { call, columnName, flat, member, property, quote } from "../draft/code.js";
import { absolute, number, scaled } from "../draft/helpers.js";
import { isSecretName } from "../secrets.js";
import { scalesOf } from "./scales.js";

/** @import { Column, Path } from "../types.js" */
/** @import { Judge } from "../rank.js" */
/** @import { Scale } from "./scales.js" */
/** @typedef {{path: Path, name: string, depth: number, values: any[]}} Field */

const MOST_COLUMNS = 12;
/** The length of a column's name and expression that still fits on a line of the draft. */
const LONGEST_LINE = 107;
/** What of a name is kept before `_raw`, so that the whole is not cut. */
const LONGEST_RAW_STEM = 28;
const WRAPPER = /^(data|node|item|attributes|fields|properties|_source|document|record|object|result|target)$/;
const ID = /(^|_)([a-z]{0,2}id|uuid|sku)$/;
const ADDRESS = /(^|_)(url|uri|link|href|permalink|path|image|thumbnail|src)$/;
const AMOUNT = /(^|_)(price|amount|total|count|score|rating|rating_value|cost|quantity|salary)$/;
/** What a name is worth, by the first pattern that it meets. This is also the order of the columns. */
const WORTH = /** @type {[RegExp, number][]} */ ([
  [/^(id|uuid|sku|number|rank|position)$/, 7],
  [/^(title|name|full_name|headline|subject)(_text|_rendered)?$/, 10],
  [/^(html_|web_)?(url|link|href|permalink)$/, 8],
  [
    /(^|_)(flair|css|color|colour|style|width|height|icon|avatar|hash|tracking|template|typename|cursor|html|node_id)(_|$)/,
    -4,
  ],
  [
    /^(author|user|owner|by|creator|submitter|customer|company|seller|brand)(_(display_|user_?)?name|_login|_user)?$/,
    7,
  ],
  [/(^|_)(price|amount|total|score|points|rating|rating_value|salary)$/, 7],
  [/(^|_)(comments?|answers?|repl(y|ies)|views?|likes?|stars?|stargazers|forks?|votes?|reactions)(_count)?$/, 6],
  [/(^|_)(count|num)(_|$)/, 4],
  [/^(date|time|(date_)?(created|creation|published|posted|pub)_?(at|on|date|time|utc)?)$/, 6],
  [/^(description|desc|summary|excerpt|text|body|content|message)$/, 5],
  [/^(status|state|category|tags|labels|language|location|city|type|currency)$/, 5],
  [/^(image|thumbnail|cover|pic)(_url)?$/, 3],
  [/^[a-z]*_?id$/, 2.5],
  [/(_url|_id|_link)$/, 0],
  [/./, 2],
]);
const MAX_KEYS = 200;
const MAX_KEY_LENGTH = 40;
/** How many levels of nested records are flattened into columns. */
const MAX_NESTING = 3;
/** A field is too bulky for a column if most of its texts, or its arrays on average, are longer than this. */
const BLOB = { textLength: 2000, arrayLength: 10 };
/** How many of a field's values are looked for on the page. */
const SHOWN_SAMPLE_SIZE = 20;
/** What adjusts a field's score, besides its name. Being shown adds to it, and the others subtract. */
const WEIGHTS = { shown: 4, blank: 4, blob: 5, flag: 1.5, depth: 1.2 };
/** The score that a field needs, which is higher when there are more fields than columns. */
const MIN_SCORE = { manyFields: 1, fewFields: -2 };
/** A column of URLs is made absolute if more than this share of them start with a slash. */
const MIN_RELATIVE_URL_SHARE = 0.3;

/** @param {string} name */
const placeOf = (name) => WORTH.findIndex(([pattern]) => pattern.test(snakeCase(name) || "_"));

/** The field that names each record of an array, such as an issue's labels. @param {any[]} values */
function labelIn(values) {
  const inner = values.filter(Array.isArray).flat();
  return ["name", "title", "label"].find((key) => inner.length && inner.every((it) => typeof it?.[key] === "string"));
}

/** @type {(records: any[], path: Path, names: string[]) => Field[]} */
function fieldsOf(records, path, names) {
  const keys = [...new Set(records.filter(isRecord).flatMap(Object.keys))].slice(0, MAX_KEYS);
  return keys.flatMap((key) => {
    if (key.length > MAX_KEY_LENGTH || key in Object.prototype || isSecretName(key)) return [];
    const values = records.map((it) => (isRecord(it) ? it[key] : undefined) ?? null);
    const given = present(values);
    if (share(given, isRecord) > 0.5) {
      const isWrapper = names.length === 0 && (WRAPPER.test(key) || keys.length <= 2);
      return path.length < MAX_NESTING ? fieldsOf(values, [...path, key], isWrapper ? names : [...names, key]) : [];
    }
    const isFlat = given.flat().every((it) => typeof it !== "object") || labelIn(values);
    return isFlat ? [{ path: [...path, key], name: [...names, key].join("_"), depth: names.length, values }] : [];
  });
}

/** @param {unknown} value */
const isBlank = (value) => value === null || value === "" || (Array.isArray(value) && value.length === 0);

/** @type {(field: Field, isShown: (value: unknown) => boolean) => number} */
function worthOf({ name, path, depth, values }, isShown) {
  const given = values.filter((it) => !isBlank(it));
  const texts = given.filter((it) => typeof it === "string");
  const isBlob =
    share(texts, (it) => /^[\w+/=-]{40,}$/.test(it) || it.length > BLOB.textLength) > 0.5 ||
    given.flat().length > given.length * BLOB.arrayLength;
  const isFlag = given.every((it) => typeof it === "boolean" || it === 0 || it === 1);
  // `hide_score` is no score.
  const named = given.some((it) => typeof it === "boolean") ? 2 : WORTH[placeOf(name)][1];
  const seen = isFlag ? 0 : share(given.slice(0, SHOWN_SAMPLE_SIZE), isShown);
  const fill = given.length / values.length;
  // Of two fields with one name, the one in the wrapper is the item's own.
  const nearness = 0.01 * path.length - WEIGHTS.depth * depth;
  return (
    named +
    nearness +
    WEIGHTS.shown * seen -
    WEIGHTS.blank * (1 - fill) -
    WEIGHTS.blob * Number(isBlob) -
    WEIGHTS.flag * Number(isFlag)
  );
}

/** @type {(field: Field, base: string) => Omit<Column, "name">} */
function reading({ path, name, values }, base) {
  const [code, given, words] = [member("item", path, true), present(values), snakeCase(name)];
  const label = labelIn(values);
  if (label && given.every(Array.isArray)) {
    const labels = values.map((all) => all?.map((/** @type {any} */ it) => it[label]) ?? null);
    return { code: `${code}?.map((it) => it.${label}) ?? null`, values: labels };
  }
  if (ID.test(words) && given.some((it) => /^\d{13,}$/.test(it))) {
    return { code: `${code}?.toString() ?? null`, values: values.map((it) => it?.toString() ?? null) };
  }
  const areTexts = given.every((it) => typeof it === "string");
  if (areTexts && ADDRESS.test(words) && share(given, (it) => it.startsWith("/")) > MIN_RELATIVE_URL_SHARE) {
    const { origin } = new URL(base);
    return { code: call("absolute", code, quote(origin)), values: values.map((it) => absolute(it, origin)) };
  }
  if (areTexts && AMOUNT.test(words) && given.every((it) => /^-?(0|[1-9]\d{0,11})(\.\d\d?)?$/.test(it))) {
    return { code: call("number", code), values: values.map(number) };
  }
  return { code: `${code} ?? null`, values };
}

/** @type {(field: Field, scale: Scale) => Omit<Column, "name">} */
function rescaled({ path, values }, { factor, factors, currency }) {
  const code = member("item", path, true);
  const table = [...(factors ?? [])].map(([name, it]) => flat(property(name, String(it)))).join(", ");
  const by = currency ? `{ ${table} }[${member("item", currency.path, true)}]` : String(factor);
  const factorAt = (/** @type {number} */ index) => factor ?? factors?.get(currency?.values[index]);
  if (!present(values).every(Array.isArray)) {
    return { code: call("scaled", code, by), values: values.map((it, index) => scaled(it, factorAt(index))) };
  }
  return {
    code: `${code}?.map((it) => scaled(it, ${by})) ?? null`,
    values: values.map((all, index) => all?.map((/** @type {unknown} */ it) => scaled(it, factorAt(index))) ?? null),
  };
}

/**
 * The columns for some fields, at the scale that the page shows. Money whose unit is in doubt gets `_raw` in its name.
 * @type {(chosen: Field[], all: Field[], base: string, judge: Judge) => Column[]}
 */
function columnsFor(chosen, all, base, { locator }) {
  const scales = locator && scalesOf(chosen, all, locator);
  const taken = new Set();
  return chosen.flatMap((field) => {
    const scale = scales?.get(field);
    if (scale?.factor || scale?.factors) return { name: columnName(field.name, taken), ...rescaled(field, scale) };
    const name = columnName(scale ? `${snakeCase(field.name).slice(0, LONGEST_RAW_STEM)}_raw` : field.name, taken);
    const read = reading(field, base);
    return name.length + flat(read.code).length <= LONGEST_LINE ? { name, ...read } : [];
  });
}

/**
 * @param {any[]} items
 * @param {string} base What a relative address is relative to.
 * @param {Judge} judge
 * @returns {Column[]}
 */
export function columnsOf(items, base, judge) {
  if (items.every((it) => typeof it !== "object")) return [{ name: "value", code: "item", values: items }];
  if (items.every(Array.isArray)) {
    const places = items[0].slice(0, MOST_COLUMNS).map((_, index) => {
      return { path: [index], name: `value_${index + 1}`, depth: 0, values: items.map((it) => it[index] ?? null) };
    });
    return columnsFor(places, places, base, judge);
  }
  const fields = fieldsOf(items, [], []);
  const varying = fields.filter(({ values }) => {
    return !values.every(isBlank) && (items.length === 1 || distinct(values) > 1);
  });
  const ranked = varying.map((field) => ({ ...field, worth: worthOf(field, judge.isShown) }));
  const seen = new Set();
  const chosen = top(ranked, ranked.length, (it) => it.worth).filter(({ name, values, worth }) => {
    const marks = [`name ${name}`, JSON.stringify(values.map(String))];
    if (
      worth < (ranked.length > MOST_COLUMNS ? MIN_SCORE.manyFields : MIN_SCORE.fewFields) ||
      marks.some((it) => seen.has(it))
    )
      return false;
    for (const mark of marks) seen.add(mark);
    return true;
  });
  const ordered = chosen.slice(0, MOST_COLUMNS).sort((a, b) => placeOf(a.name) - placeOf(b.name));
  return columnsFor(ordered, fields, base, judge);
}
