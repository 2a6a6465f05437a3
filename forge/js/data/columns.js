// Picks the fields of JSON items that are worth a column. An API may give a hundred, of which a person wants ten.

import { dataValue } from "../../../stdlib/plans/data.js";
import { pathOf, valueAt } from "../../../stdlib/plans/paths.js";
import { uniqueName } from "../column-names.js";
import { countDistinct, isRecord, nonNull, share, snakeCase, topBy } from "../common.js";
import { isSecretName } from "../secrets.js";
import { scalesOf } from "./scales.js";

/** @import { DataRule, Step } from "../../../stdlib/plan.js" */
/** @import { Column } from "../types.js" */
/** @import { Scorer } from "../rank.js" */
/** @import { Scale } from "./scales.js" */
/** @typedef {{path: Step[], name: string, depth: number, values: any[]}} Field */

const MAX_COLUMNS = 14;
/** How much of a name is kept before `_raw`, so that the suffix is not truncated. */
const MAX_RAW_STEM_LENGTH = 28;
const WRAPPER = /^(data|node|item|attributes|fields|properties|_source|document|record|object|result|target|info)$/;
const ID = /(^|_)([a-z]{0,2}id|uuid|sku)$/;
const URL_NAME = /(^|_)(url|uri|link|href|permalink|path|image|thumbnail|src)$/;
/** A field with the item's own address, which is named `url` so that `--follow` finds it. */
const ADDRESS = /^(?!.*(image|img|avatar|icon|thumb|photo|cover|logo|author|user))(.*_)?(url|link|href|permalink)$/;
const AMOUNT = /(^|_)(price|amount|total|count|score|rating|rating_value|cost|quantity|salary)$/;
/** The score of a field's name, from the first pattern that it matches. This is also the order of the columns. */
const NAME_SCORES = /** @type {[RegExp, number][]} */ ([
  [/^(id|uuid|sku|number|rank|position)$/, 7],
  [/^(title|name|full_name|headline|subject)(_text|_rendered)?$/, 10],
  [/^(?!author|user|owner|file)[a-z]+_(name|title)$/, 6],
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
const WEIGHTS = { shown: 4, blank: 4, blob: 5, flag: 1.5, constant: 1, depth: 1.2 };
/** The score that a field needs, which is higher when there are more fields than columns. */
const MIN_SCORE = { manyFields: 1, fewFields: -4 };
/** A column of URLs is made absolute if more than this share of them start with a slash. */
const MIN_RELATIVE_URL_SHARE = 0.3;

/** @param {string} name */
const ruleIndexOf = (name) => NAME_SCORES.findIndex(([pattern]) => pattern.test(snakeCase(name) || "_"));

/**
 * The key that names each record in an array, such as the `name` of an issue's labels.
 * @param {any[]} values
 */
function labelKeyOf(values) {
  const inner = values.filter(Array.isArray).flat();
  return ["name", "title", "label"].find(
    (key) => inner.length && inner.every((record) => typeof record?.[key] === "string"),
  );
}

/**
 * The two keys of the records in an array that is really a map, such as `[{ key: "owner", value: "ann" }]`.
 * @param {any[]} values
 */
export function pairKeysOf(values) {
  const inner = values.filter(Array.isArray).flat();
  const key = ["key", "name", "Key", "Name", "label"].find(
    (name) => inner.length && inner.every((record) => typeof record?.[name] === "string"),
  );
  const value = ["value", "Value"].find((name) => key && inner.some((record) => name in record));
  return key && value
    ? { key, value, names: [...new Set(inner.map((record) => String(record[key])))].slice(0, MAX_KEYS) }
    : undefined;
}

/**
 * Flattens records into fields. Wrappers such as `data` are left out of the fields' names.
 * @type {(records: any[], path: Step[], names: string[]) => Field[]}
 */
export function fieldsOf(records, path, names) {
  const keys = [...new Set(records.filter(isRecord).flatMap(Object.keys))].slice(0, MAX_KEYS);
  return keys.flatMap((key) => {
    if (key.length > MAX_KEY_LENGTH || key in Object.prototype || isSecretName(key)) return [];
    const values = records.map((record) => (isRecord(record) ? record[key] : undefined) ?? null);
    const given = nonNull(values);
    if (share(given, isRecord) > 0.5) {
      const isWrapper = names.length === 0 && (WRAPPER.test(key) || keys.length <= 2);
      return path.length < MAX_NESTING ? fieldsOf(values, [...path, key], isWrapper ? names : [...names, key]) : [];
    }
    const pairs = pairKeysOf(values);
    if (pairs) {
      return pairs.names
        .filter((name) => !isSecretName(name))
        .map((name) => {
          const steps = [{ [pairs.key]: name }, pairs.value];
          return {
            path: [...path, key, ...steps],
            name,
            depth: names.length,
            values: values.map((all) => valueAt(all, steps) ?? null),
          };
        });
    }
    const isFlat = given.flat().every((value) => typeof value !== "object") || labelKeyOf(values);
    return isFlat ? [{ path: [...path, key], name: [...names, key].join("_"), depth: names.length, values }] : [];
  });
}

/** @param {unknown} value */
const isBlank = (value) => value === null || value === "" || (Array.isArray(value) && value.length === 0);

/**
 * How much a field deserves a column.
 * @type {(field: Field, isShown: (value: unknown) => boolean) => number}
 */
function scoreOf({ name, path, depth, values }, isShown) {
  const given = values.filter((value) => !isBlank(value));
  const texts = given.filter((value) => typeof value === "string");
  const isBlob =
    share(texts, (text) => /^[\w+/=-]{40,}$/.test(text) || text.length > BLOB.textLength) > 0.5 ||
    given.flat().length > given.length * BLOB.arrayLength;
  const isFlag = given.every((value) => typeof value === "boolean" || value === 0 || value === 1);
  // A boolean gets no credit for its name: `hide_score` is not a score.
  const nameScore = given.some((value) => typeof value === "boolean") ? 2 : NAME_SCORES[ruleIndexOf(name)][1];
  const shownShare = isFlag ? 0 : share(given.slice(0, SHOWN_SAMPLE_SIZE), isShown);
  const fill = given.length / values.length;
  // Of two fields with one name, the one in the wrapper is the item's own.
  const nearness = 0.01 * path.length - WEIGHTS.depth * depth;
  return (
    nameScore +
    nearness +
    WEIGHTS.shown * shownShare -
    WEIGHTS.blank * (1 - fill) -
    WEIGHTS.blob * Number(isBlob) -
    WEIGHTS.flag * Number(isFlag)
  );
}

/**
 * The rule for a field that needs no rescaling.
 * @type {(field: Field) => DataRule}
 */
export function plainRule({ path: steps, name, values }) {
  const [path, given, words] = [pathOf(steps), nonNull(values), snakeCase(name)];
  const label = labelKeyOf(values);
  if (label && given.every(Array.isArray)) return { path: pathOf([...steps, "*", label]) };
  if (
    ID.test(words) &&
    given.some(
      (value) =>
        /^\d{13,}$/.test(value) && (typeof value !== "string" || given.some((other) => typeof other !== "string")),
    )
  )
    return { path, as: "text" };
  if (!given.every((value) => typeof value === "string")) return { path };
  if (URL_NAME.test(words) && share(given, (value) => value.startsWith("/")) > MIN_RELATIVE_URL_SHARE)
    return { path, as: "url" };
  const isAmount = AMOUNT.test(words) && given.every((value) => /^-?(0|[1-9]\d{0,11})(\.\d\d?)?$/.test(value));
  return isAmount ? { path, as: "number" } : { path };
}

/** @type {(field: Field, scale: Scale) => DataRule} */
const rescaledRule = ({ path }, { factor, factors, currency }) =>
  currency
    ? { path: pathOf(path), scale: Object.fromEntries(factors ?? []), scaleBy: pathOf(currency.path) }
    : { path: pathOf(path), scale: factor };

/**
 * The columns for some fields, at the scale that the page shows. Money whose unit is in doubt gets `_raw` in its name.
 * @param {Field[]} chosen
 * @param {{items: any[], fields: Field[], base: string}} list
 * @param {Scorer} scorer
 * @returns {Column[]}
 */
function columnsFor(chosen, { items, fields, base }, { locator }) {
  const scales = locator && scalesOf(chosen, fields, locator);
  const isAddress = (/** @type {Field} */ { name, values }) =>
    ADDRESS.test(snakeCase(name)) &&
    countDistinct(values) > values.length / 2 &&
    values.every((value) => /^(https?:)?\//.test(value));
  const address = chosen.some(({ name }) => name === "url") ? undefined : chosen.find(isAddress);
  const taken = new Set();
  return chosen.map((field) => {
    const scale = scales?.get(field);
    const isRescaled = scale?.factor || scale?.factors;
    const name = scale && !isRescaled ? `${snakeCase(field.name).slice(0, MAX_RAW_STEM_LENGTH)}_raw` : field.name;
    const rule = scale && isRescaled ? rescaledRule(field, scale) : plainRule(field);
    const names = field === address ? ["url"] : [name, field.path.filter((step) => typeof step === "string").join("_")];
    return { name: uniqueName(names, taken), rule, values: items.map((item) => dataValue(item, rule, base)) };
  });
}

/**
 * Chooses and orders the columns for a list of JSON items.
 * @param {any[]} items
 * @param {string} base What a relative address is relative to.
 * @param {Scorer} scorer
 * @returns {Column[]}
 */
export function columnsOf(items, base, scorer) {
  if (items.every((item) => typeof item !== "object")) return [{ name: "value", rule: { path: "" }, values: items }];
  if (items.every(Array.isArray)) {
    const positions = items[0].slice(0, MAX_COLUMNS).map((_, index) => {
      return { path: [index], name: `value${index + 1}`, depth: 0, values: items.map((item) => item[index] ?? null) };
    });
    return columnsFor(positions, { items, fields: positions, base }, scorer);
  }
  const fields = fieldsOf(items, [], []);
  // A field that is the same in every item, or null in all of a few fields, may differ on the next page.
  const isConstant = (/** @type {Field} */ { values }) => items.length > 1 && countDistinct(values) === 1;
  const isWrapped = fields.some(({ path, depth }) => depth === 0 && path.length > 1);
  /** Whether a field only says what type of thing the item is, as `@type` or a wrapper's `kind` does. */
  const isTypeTag = (/** @type {Field} */ { path }) =>
    /^(@|__)/.test(String(path.at(-1))) || (isWrapped && /^(kind|type)$/.test(path.join(".")));
  const varying = fields.filter((field) =>
    field.values.every(isBlank)
      ? fields.length <= MAX_COLUMNS && field.values.every((value) => value === null)
      : !(isConstant(field) && (typeof field.values[0] === "boolean" || isTypeTag(field))),
  );
  const ranked = varying.map((field) => ({
    ...field,
    score: scoreOf(field, scorer.isShown) - (isConstant(field) ? WEIGHTS.constant : 0),
  }));
  const seen = new Set();
  const chosen = topBy(ranked, ranked.length, (field) => field.score).filter(({ name, values, score }) => {
    const marks = [
      `name ${name}`,
      JSON.stringify(countDistinct(values) > 1 || items.length === 1 ? values.map(String) : name),
    ];
    if (
      score < (ranked.length > MAX_COLUMNS ? MIN_SCORE.manyFields : MIN_SCORE.fewFields) ||
      marks.some((mark) => seen.has(mark))
    )
      return false;
    for (const mark of marks) seen.add(mark);
    return true;
  });
  const ordered = chosen.slice(0, MAX_COLUMNS).sort((a, b) => ruleIndexOf(a.name) - ruleIndexOf(b.name));
  return columnsFor(ordered, { items, fields, base }, scorer);
}
