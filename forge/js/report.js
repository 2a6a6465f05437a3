// Words a survey for a reader that pays by the byte: a summary of bounded size, and each item's detail by its key.
import { clip, isRecord, jsonBytes } from "./common.js";
import { pagingText } from "./data/calls.js";
import { scrub } from "./secrets.js";
import { shapeOf } from "./shape.js";

/** @import { Row } from "../../stdlib/tap.js" */
/** @import { Draft } from "./draft/check.js" */
/** @import { Survey } from "./survey.js" */
/** @import { Strategy } from "./types.js" */

const SUMMARY_BYTES = 5600;
const DETAIL_BYTES = 12_000;
/** What a draft may take of each. The rest holds the least that can be said beside it. */
export const DRAFT_ROOM = { summary: 4400, detail: 9000 };

/** From the fullest summary to the barest: the items of a section, the length of a text, and that of a sample's. */
const LEVELS = [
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
const SAMPLE_ROWS = { summary: 2, detail: 5 };

/** @type {(value: any, length: number, count: number) => any} */
function shortened(value, length, count) {
  if (typeof value === "string") return clip(value, length);
  if (Array.isArray(value)) {
    const shown = value.slice(0, count).map((it) => shortened(it, length, count));
    return value.length > count ? [...shown, `+${value.length - count}`] : shown;
  }
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, it]) => [name, shortened(it, length, count)]));
}

/** @param {Row} row */
const withoutBlanks = (row) =>
  Object.fromEntries(Object.entries(row).filter(([, it]) => it !== undefined && it !== null && it.length !== 0));

/** @param {Strategy} strategy */
const brief = ({ key, kind, score, rows, columns }) => ({
  key,
  kind,
  score: Math.round(Math.min(score, 1) * 100) / 100,
  rows,
  columns: columns.map((it) => it.name),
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
    sent: input.body === null ? null : shapeOf(input.body, length / 2),
    shape: reply instanceof Object ? shapeOf(reply, length) : type,
    credentials,
    cursor: paging && pagingText(paging),
  });
}

/** @param {Survey} survey */
export const keysOf = ({ strategies, calls, state, linked, forms }) =>
  [strategies, calls, state, linked, forms].flat().map((it) => it.key);

/**
 * @param {Survey} survey
 * @param {string} runtime
 * @param {Draft | undefined} draft
 */
export function summary(survey, runtime, draft) {
  const { url, title, status, framework, login, strategies, secrets } = survey;
  const matters = (/** @type {Survey["calls"][0]} */ call) =>
    Number(strategies.some((it) => it.origin === call.name)) * 2 + Number(call.pages[0].reply instanceof Object);
  const calls = survey.calls.toSorted((a, b) => matters(b) - matters(a));
  /** @type {Row} */
  let row = {};
  for (const { items, length, sample } of LEVELS) {
    const sections = {
      state: survey.state.map(({ key, name, data }) => ({ key, name, shape: shapeOf(data, length) })),
      feeds: survey.feeds,
      json_ld: survey.linked.map(({ key, name, data }) => ({ key, type: name, shape: shapeOf(data, length / 2) })),
      calls: calls.map((it) => callRow(it, length)),
      lists: strategies
        .filter((it) => it.kind === "dom")
        .map(({ key, where, rows }) => ({ key, selector: where, items: rows })),
      forms: survey.forms.map(({ key, method, action, fields }) => ({
        key,
        method,
        action,
        fields: fields.map((it) => it.name),
      })),
      strategies: strategies.map(brief),
    };
    const cut = Object.entries(sections).map(([name, all]) => ({
      name,
      all,
      shown: all.slice(0, name === "strategies" ? items || 1 : items),
    }));
    const left = cut
      .filter((it) => it.all.length > it.shown.length)
      .map((it) => `${it.all.length - it.shown.length} ${it.name}`);
    const keys = keysOf(survey);
    // Credentials go before any text is cut: half of one would not be recognized.
    const safe = (/** @type {unknown} */ value, /** @type {number} */ most, count = MAX_LIST_ITEMS) =>
      shortened(scrub(value, secrets), most, count);
    row = withoutBlanks({
      ...safe({ url, title, status, runtime, framework, login }, length),
      ...Object.fromEntries(cut.map(({ name, shown }) => [name, safe(shown, length, items ? MAX_LIST_ITEMS : 4)])),
      draft: draft?.source,
      sample: safe(draft?.rows.slice(0, SAMPLE_ROWS.summary), sample, Math.max(2, sample / 20)),
      keys: keys.slice(0, 6 * items + 2),
      more: left.length
        ? `Left out: ${left.join(", ")}. A key gives its detail; an unknown key lists all ${keys.length}.`
        : null,
    });
    if (jsonBytes(row) <= SUMMARY_BYTES) return row;
  }
  for (const name of ["sample", "title", "framework", "strategies"])
    if (jsonBytes(row) > SUMMARY_BYTES) delete row[name];
  return row;
}

/** @type {(survey: Survey, key: string, draft: Draft | undefined, length: number) => Row} */
function detailOf({ strategies, calls, state, linked, forms }, key, draft, length) {
  const strategy = strategies.find((it) => it.key === key);
  if (strategy) {
    const shape = strategy.item === undefined ? null : shapeOf(strategy.item, length);
    const problem = draft ? null : "No draft of this strategy gave the rows that were expected.";
    return {
      ...brief(strategy),
      where: strategy.where,
      shape,
      sample: draft?.rows.slice(0, SAMPLE_ROWS.detail),
      problem,
    };
  }
  const from = (/** @type {string} */ name) => strategies.filter((it) => it.origin === name).map(brief);
  const call = calls.find((it) => it.key === key);
  if (call) {
    const [{ url, headers, input }] = call.pages;
    return { ...callRow(call, length), url, headers, sent: input.body, strategies: from(call.name) };
  }
  const data = [...state, ...linked].find((it) => it.key === key);
  if (data) return { key, name: data.name, shape: shapeOf(data.data, length), strategies: from(data.name) };
  return forms.find((it) => it.key === key) ?? {};
}

/**
 * @param {Survey} survey
 * @param {string} key
 * @param {Draft | undefined} draft
 */
export function detail(survey, key, draft) {
  let row = {};
  for (const { shape, length, count } of DETAIL_LEVELS) {
    const { shape: described, ...rest } = scrub(detailOf(survey, key, draft, shape), survey.secrets);
    row = withoutBlanks({ ...shortened(rest, length, count), shape: described, draft: draft?.source });
    if (jsonBytes(row) <= DETAIL_BYTES) return row;
  }
  return withoutBlanks({ key, draft: draft?.source, more: "The rest is too large to show." });
}
