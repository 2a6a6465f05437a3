// How much two columns look alike, where none of their values is the same.
import { countDistinct, groupsOf, share, sum } from "../common.js";
import { isDate } from "../numbers.js";

/** @typedef {ReturnType<typeof profileOf>} Profile */

const SAMPLE_SIZE = 60;
const MAX_FORM_LENGTH = 14;

/** @param {unknown} value */
export const isBlank = (value) => value === null || value === undefined || String(value) === "";

/** @param {any} value */
function kindOf(value) {
  if (typeof value !== "string") return Array.isArray(value) ? "list" : typeof value;
  if (/^https?:\/\/\S+$/.test(value)) return "url";
  if (value.length <= 40 && /\d/.test(value) && (isDate(value) || /^\d{1,4}([-/.])\d\d?\1\d{1,4}\b/.test(value)))
    return "date";
  return value.replace(/\D/g, "").length * 2 >= value.replace(/[^\p{L}\d]/gu, "").length ? "code" : "text";
}

/** A text's form, such as `a 9-9` for "No 21-1234". @param {string} text */
const formOf = (text) =>
  text
    .replace(/\p{L}+( \p{L}+)*/gu, "a")
    .replace(/\d+/g, "9")
    .slice(0, MAX_FORM_LENGTH);

/** For each feature, the share of the values that have it. @type {(values: any[], featuresOf: (value: any) => string[]) => Map<string, number>} */
const sharesOf = (values, featuresOf) =>
  new Map(
    groupsOf(
      values.flatMap((value) => [...new Set(featuresOf(value))]),
      String,
    ).map((same) => [same[0], same.length / values.length]),
  );

/** @param {number[]} numbers */
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? 0;

/** @param {unknown[]} all */
export function profileOf(all) {
  const sample = all.slice(0, SAMPLE_SIZE);
  const values = sample.filter((value) => !isBlank(value));
  const texts = values.map((value) =>
    String(value)
      .replace(/^https?:\/\/[^/]+/, "")
      .slice(0, 300),
  );
  const kinds = sharesOf(values, (value) => [kindOf(value)]);
  return {
    kinds,
    kind: [...kinds].sort((a, b) => b[1] - a[1])[0]?.[0],
    fill: values.length / Math.max(sample.length, 1),
    count: values.length,
    variety: values.length > 1 ? (countDistinct(values) - 1) / (values.length - 1) : 1,
    length: median(texts.map((text) => text.length)),
    size: median(values.map((value) => Math.abs(Number(value)))),
    capitals: share(texts, (text) => text === text.toUpperCase()),
    forms: sharesOf(texts, (text) => [
      formOf(text),
      text
        .replace(/\p{L}+/gu, "a")
        .replace(/\d/g, "9")
        .slice(0, MAX_FORM_LENGTH),
    ]),
    words: sharesOf(texts, (text) => text.toLowerCase().match(/\p{L}+|[^\p{L}\d\s]/gu) ?? []),
  };
}

/** @type {(a: Map<string, number>, b: Map<string, number>) => number} */
function cosine(a, b) {
  const normOf = (/** @type {Map<string, number>} */ shares) => Math.hypot(...shares.values());
  return a.size && b.size
    ? sum([...a].map(([name, part]) => part * (b.get(name) ?? 0))) / (normOf(a) * normOf(b))
    : Number(a.size === b.size);
}

/** @type {(a: number, b: number) => number} */
const ratioOf = (a, b) => (Math.min(a, b) + 1) / (Math.max(a, b) + 1);

/** From 0 to 1. @type {(old: Profile, fresh: Profile) => number} */
export function likeness(old, fresh) {
  const sameKind = sum([...old.kinds].map(([kind, part]) => Math.min(part, fresh.kinds.get(kind) ?? 0)));
  const [forms, words, length] = [
    cosine(old.forms, fresh.forms),
    cosine(old.words, fresh.words),
    ratioOf(old.length, fresh.length),
  ];
  const variety = Math.min(old.count, fresh.count) < 3 ? 0.7 : 1 - Math.abs(old.variety - fresh.variety);
  const looks =
    {
      // A site may write its dates and its addresses in a new way, and they are no other thing for that.
      date: 0.7 + 0.2 * forms + 0.1 * variety,
      url: 0.25 + 0.35 * words + 0.3 * variety + 0.1 * length,
      number: 0.2 + 0.45 * Math.sqrt(ratioOf(old.size, fresh.size)) + 0.15 * forms + 0.2 * variety,
      code: 0.35 * forms + 0.15 * words + 0.3 * length + 0.2 * variety,
    }[old.kind] ??
    0.1 * forms + 0.3 * words + 0.3 * length + 0.2 * variety + 0.1 * (1 - Math.abs(old.capitals - fresh.capitals));
  return looks * sameKind * Math.min(1, 0.15 + fresh.fill / old.fill);
}
