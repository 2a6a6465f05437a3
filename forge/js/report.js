// Formats a survey for a model, which pays for every byte: a summary of bounded size, and each item's detail by key.
import { isRecord, jsonBytes, truncate } from "./common.js";
import { pagingText } from "./data/calls.js";
import { scrub } from "./secrets.js";
import { shapeOf } from "./shape.js";

/** @import { Row } from "../../stdlib/tap.js" */
/** @import { Draft } from "./draft/check.js" */
/** @import { Survey } from "./survey.js" */
/** @import { Strategy } from "./types.js" */

const MAX_SUMMARY_BYTES = 5600;
const MAX_DETAIL_BYTES = 12_000;
/** How much of a summary and of a detail the draft may take. The remainder fits the barest report around it. */
export const MAX_DRAFT_BYTES = { summary: 4200, detail: 9000 };

/**
 * Limits for a summary, from the fullest to the barest: the items in a section, the length of a text, and the length of
 * a text in the sample rows.
 */
const SUMMARY_LEVELS = [
  { items: 8, length: 300, sample: 400 },
  { items: 5, length: 200, sample: 400 },
  { items: 3, length: 140, sample: 200 },
  { items: 2, length: 100, sample: 120 },
  { items: 1, length: 80, sample: 60 },
  { items: 0, length: 60, sample: 30 },
];
/** Limits for a detail, from the fullest to the barest: the length of a shape, of a text and of an array. */
const DETAIL_LEVELS = [
  { shape: 8000, length: 1000, count: 60 },
  { shape: 4000, length: 300, count: 30 },
  { shape: 2000, length: 100, count: 12 },
  { shape: 600, length: 40, count: 4 },
];
/** The most items shown of any array in a summary. */
const MAX_LIST_ITEMS = 24;
const MAX_DOUBT_LENGTH = 300;
const SAMPLE_ROWS = { summary: 2, detail: 5 };

/**
 * Copies a value with its strings cut to `length` and its arrays to `count`.
 * @type {(value: any, length: number, count: number) => any}
 */
function shortened(value, length, count) {
  if (typeof value === "string") return truncate(value, length);
  if (Array.isArray(value)) {
    const shown = value.slice(0, count).map((item) => shortened(item, length, count));
    return value.length > count ? [...shown, `+${value.length - count}`] : shown;
  }
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, shortened(child, length, count)]));
}

/** @param {Row} row */
const withoutBlanks = (row) =>
  Object.fromEntries(
    Object.entries(row).filter(([, value]) => value !== undefined && value !== null && value.length !== 0),
  );

/** @param {Strategy} strategy */
const brief = ({ key, kind, score, rows, columns }) => ({
  key,
  kind,
  score: Math.round(Math.min(score, 1) * 100) / 100,
  rows,
  columns: columns.map((column) => column.name),
});

/** @type {(call: Survey["calls"][0], length: number) => Row} */
function callRow({ key, pages, paging, credentials }, length) {
  const [{ method, url, status, input, reply, type }] = pages;
  return withoutBlanks({
    key,
    method,
    url: url.split("?")[0],
    status,
    query: Object.keys(input.query),
    sent: (input.body ?? input.form) && shapeOf(input.body ?? input.form, length / 2),
    shape: reply instanceof Object ? shapeOf(reply, length) : type,
    credentials,
    cursor: paging && pagingText(paging),
  });
}

/** @param {Survey} survey */
export const keysOf = ({ strategies, calls, state, linked, forms }) =>
  [strategies, calls, state, linked, forms].flat().map((item) => item.key);

/**
 * The fullest summary of a survey that fits in `MAX_SUMMARY_BYTES`.
 * @param {Survey} survey
 * @param {string} runtime
 * @param {Draft | undefined} draft
 * @param {import("./doubt.js").Doubt} [doubt]
 */
export function summary(survey, runtime, draft, doubt) {
  const { url, title, status, framework, login, strategies, secrets } = survey;
  const relevance = (/** @type {Survey["calls"][0]} */ call) =>
    Number(strategies.some((strategy) => strategy.sourceName === call.name)) * 2 +
    Number(call.pages[0].reply instanceof Object);
  const calls = survey.calls.toSorted((a, b) => relevance(b) - relevance(a));
  /** @type {Row} */
  let row = {};
  for (const { items, length, sample } of SUMMARY_LEVELS) {
    const sections = {
      state: survey.state.map(({ key, name, data }) => ({ key, name, shape: shapeOf(data, length) })),
      feeds: survey.feeds,
      json_ld: survey.linked.map(({ key, name, data }) => ({ key, type: name, shape: shapeOf(data, length / 2) })),
      calls: calls.map((call) => callRow(call, length)),
      lists: strategies
        .filter((strategy) => strategy.kind === "dom")
        .map(({ key, where, rows }) => ({ key, selector: where, items: rows })),
      forms: survey.forms.map(({ key, method, action, fields }) => ({
        key,
        method,
        action,
        fields: fields.map((field) => field.name),
      })),
      strategies: strategies.map(brief),
    };
    const cut = Object.entries(sections).map(([name, all]) => ({
      name,
      all,
      shown: all.slice(0, name === "strategies" ? items || 1 : items),
    }));
    const omitted = cut
      .filter((section) => section.all.length > section.shown.length)
      .map((section) => `${section.all.length - section.shown.length} ${section.name}`);
    const keys = keysOf(survey);
    // Redact before truncating, since half of a credential would not be recognized.
    const redacted = (/** @type {unknown} */ value, /** @type {number} */ maxLength, count = MAX_LIST_ITEMS) =>
      shortened(scrub(value, secrets), maxLength, count);
    row = withoutBlanks({
      ...redacted({ url, title, status, runtime, framework, login }, length),
      ...Object.fromEntries(cut.map(({ name, shown }) => [name, redacted(shown, length, items ? MAX_LIST_ITEMS : 4)])),
      draft: draft?.source,
      sample: redacted(draft?.rows.slice(0, SAMPLE_ROWS.summary), sample, Math.max(2, sample / 20)),
      doubt: redacted(doubt?.message, MAX_DOUBT_LENGTH),
      alternatives: redacted(doubt?.alternatives.slice(0, items), Math.min(length, 60), 6),
      keys: keys.slice(0, 6 * items + 2),
      more: omitted.length
        ? `Left out: ${omitted.join(", ")}. A key gives its detail; an unknown key lists all ${keys.length}.`
        : null,
    });
    if (jsonBytes(row) <= MAX_SUMMARY_BYTES) return row;
  }
  for (const name of ["sample", "title", "framework", "strategies"])
    if (jsonBytes(row) > MAX_SUMMARY_BYTES) delete row[name];
  return row;
}

/** @type {(survey: Survey, key: string, draft: Draft | undefined, length: number) => Row} */
function detailOf({ strategies, calls, state, linked, forms }, key, draft, length) {
  const strategy = strategies.find((candidate) => candidate.key === key);
  if (strategy) {
    const shape = strategy.data ? shapeOf(strategy.data.items[0], length) : null;
    const problem = draft ? null : "No draft of this strategy gave the rows that were expected.";
    return {
      ...brief(strategy),
      where: strategy.where,
      shape,
      sample: draft?.rows.slice(0, SAMPLE_ROWS.detail),
      problem,
    };
  }
  const strategiesFrom = (/** @type {string} */ name) =>
    strategies.filter((candidate) => candidate.sourceName === name).map(brief);
  const call = calls.find((candidate) => candidate.key === key);
  if (call) {
    const [{ url, headers, input }] = call.pages;
    return {
      ...callRow(call, length),
      url,
      headers,
      sent: input.body ?? input.form,
      strategies: strategiesFrom(call.name),
    };
  }
  const data = [...state, ...linked].find((item) => item.key === key);
  if (data) return { key, name: data.name, shape: shapeOf(data.data, length), strategies: strategiesFrom(data.name) };
  return forms.find((form) => form.key === key) ?? {};
}

/**
 * The fullest description of the item with this key that fits in `MAX_DETAIL_BYTES`.
 * @param {Survey} survey
 * @param {string} key
 * @param {Draft | undefined} draft
 */
export function detail(survey, key, draft) {
  let row = {};
  for (const { shape, length, count } of DETAIL_LEVELS) {
    const { shape: described, ...rest } = scrub(detailOf(survey, key, draft, shape), survey.secrets);
    row = withoutBlanks({ ...shortened(rest, length, count), shape: described, draft: draft?.source });
    if (jsonBytes(row) <= MAX_DETAIL_BYTES) return row;
  }
  return withoutBlanks({ key, draft: draft?.source, more: "The rest is too large to show." });
}
