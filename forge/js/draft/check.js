// Tries a plan before it is offered. The forge works from a snapshot, so this checks the result against the real page.
import { dataItems, dataRow, withNames } from "../../../stdlib/plans/data.js";
import { queryOf, readList, rowsOfCells } from "../../../stdlib/plans/in-page.js";
import { valueAt } from "../../../stdlib/plans/paths.js";
import { argumentsIn, fillAddress, withoutLogins } from "../../../stdlib/plans/template.js";
import { countDistinct, isRecord, jsonBytes, share, sum } from "../common.js";
import { urlToFetch } from "../credentials.js";
import { totalPattern } from "../dom/total.js";
import { write } from "./write.js";

/** @import { ListPlan, RecordPlan, Rule } from "../../../stdlib/plan.js" */
/** @import { Row } from "../../../stdlib/tap.js" */
/** @import { Survey } from "../survey.js" */
/** @import { Column, Strategy } from "../types.js" */
/** @import { Visit } from "../visit.js" */
/** @import { Identity } from "./write.js" */
/** @typedef {{source: string, rows: Row[], columns: string[], isFirst: boolean}} Draft */
/** @typedef {{rows: Row[], isFresh?: boolean, isFirst?: boolean, learned?: Partial<ListPlan>}} Trial */

/** The share of the expected rows that a draft must return. */
const MIN_ROW_SHARE = 0.9;
/** The share of the expected values that a draft must return, averaged over its columns. */
const MIN_AGREEMENT = 0.75;
/** Columns are dropped from a draft that is too long, down to this many. */
const MIN_COLUMNS = 4;

/** A rule that has only a selector or a path is written as just that. @type {(rule: Rule) => Rule} */
export function shortest(rule) {
  const [[name, value] = [], ...others] = isRecord(rule) ? Object.entries(rule) : [];
  return others.length === 0 && (name === "at" || name === "path") ? value : rule;
}

/** @type {(columns: Column[]) => Row[]} */
const expectedRows = (columns) =>
  columns[0].values.map((_, at) => Object.fromEntries(columns.map(({ name, values }) => [name, values[at]])));

/**
 * The columns that identify an item: an id, or its address and its title.
 * @param {Column[]} columns
 */
function keyOf(columns) {
  const rows = expectedRows(columns);
  const names = columns.map(({ name }) => name);
  const title =
    names.find((name) => /(^|_)(title|name|subject)$/.test(name)) ??
    names.find((name, at) => name !== "url" && typeof columns[at].values[0] === "string");
  const ids = names.filter((name) => /^(\w+_)?(uu)?id$/.test(name) && (!name.includes("_") || names.indexOf(name) < 2));
  const candidates = [
    ...ids.map((name) => [name]),
    ...(names.includes("url") ? [title ? ["url", title] : ["url"]] : []),
  ];
  const isKey = (/** @type {string[]} */ key) =>
    rows.every((row) => row[key[0]] !== null) &&
    countDistinct(rows.map((row) => key.map((name) => row[name]))) === countDistinct(rows);
  return candidates.find(isKey);
}

/** The guards that the list passes today. @type {(visit: Visit, plan: ListPlan, items: number) => Promise<ListPlan["guards"]>} */
async function guardsFor({ page, isBrowser }, plan, items) {
  const query = queryOf({ ...plan, guards: ["main", "siblings"], next: false, columns: {} }, isBrowser);
  const { cells, lookalikes } = await page.eval(readList, {
    ...query,
    rules: query.table ? queryOf(plan, isBrowser).rules : [],
  });
  if (cells.length < items) return undefined;
  return plan.items && lookalikes <= items / 10 ? ["main", "siblings"] : ["main"];
}

/**
 * Reads one page of rows. Only a GET is ever sent.
 * @type {(visit: Visit, strategy: Strategy, plan: ListPlan & RecordPlan, survey: Survey) => Promise<Trial>}
 */
export async function tryPlan(visit, strategy, plan, { args, title }) {
  if (strategy.kind === "feed" || (strategy.isRecord && !strategy.data))
    return { rows: expectedRows(strategy.columns) };
  if (!strategy.data) {
    await visit.restore();
    const seen = await visit.page.eval(readList, queryOf(plan, visit.isBrowser));
    const rows = rowsOfCells(seen.cells, plan);
    const guards = await guardsFor(visit, plan, seen.cells.length);
    return { rows, isFirst: seen.pager.isFirst, learned: { guards, total: totalPattern(seen, rows.length, title) } };
  }
  const { request } = plan;
  const isFresh = Boolean(request && !request.method && strategy.sourceName);
  let data = strategy.data.reply;
  if (request && isFresh) {
    const url = fillAddress(request.url, Object.fromEntries(args.map(({ name, value }) => [name, value])));
    const options = { headers: request.headers, auth: request.auth === "page" ? request.auth : undefined };
    data = await visit.page.fetch(urlToFetch(url, visit.credentials), options);
  }
  const items = strategy.isRecord
    ? withNames([valueAt(data, plan.item ?? [])], data, plan.names)
    : (dataItems(data, plan) ?? []);
  return { rows: items.map((item) => dataRow(item, plan, strategy.urls[strategy.urls.length - 1])), isFresh };
}

/**
 * Whether a draft's rows match the expected columns. A live page may have changed a little, so a value may be in any
 * row. A new API reply may differ entirely, so its columns only need to be non-null.
 * @type {(trial: Trial, columns: Column[]) => boolean}
 */
export function agrees({ rows, isFresh }, columns) {
  const textOf = (/** @type {unknown} */ value) => withoutLogins(JSON.stringify(value) ?? "");
  const filled = columns.filter(({ values }) => values.some((value) => value !== null));
  const agreement = filled.map(({ name, values }) => {
    const given = new Set(rows.map((row) => textOf(row[name])));
    if (given.size === 1 && given.has("null")) return 0;
    return isFresh ? 1 : share(values, (value) => given.has(textOf(value)));
  });
  const isEnough = rows.length >= (isFresh ? 1 : columns[0].values.length * MIN_ROW_SHARE);
  return isEnough && sum(agreement) >= filled.length * MIN_AGREEMENT;
}

/**
 * The first way of writing a strategy that takes every marked argument, fits, holds no credential and gives the rows
 * that were expected.
 * @param {Visit} visit
 * @param {Survey} survey
 * @param {Strategy} strategy
 * @param {{identity: Identity, pages: number, secrets: string[], maxBytes: number}} options `maxBytes` limits the size
 *   of the source.
 * @returns {Promise<Draft | undefined>}
 */
export async function checkedDraft(visit, survey, strategy, { identity, pages, secrets, maxBytes }) {
  const { args } = survey;
  const { isRecord = false, urls } = strategy;
  for (const source of strategy.sources) {
    if (args.some(({ name, isMarked }) => isMarked && !argumentsIn(source).includes(name))) continue;
    const columns = [...strategy.columns];
    const planOf = (learned = {}) => ({
      ...source,
      ...(!isRecord && { key: keyOf(columns) }),
      ...learned,
      columns: Object.fromEntries(columns.map(({ name, rule }) => [name, shortest(rule)])),
    });
    const textOf = (learned = {}) => write({ identity, plan: planOf(learned), isRecord, args, pages, urls });
    while (columns.length > MIN_COLUMNS && jsonBytes(textOf()) > maxBytes) columns.pop();
    if (jsonBytes(textOf()) > maxBytes || secrets.some((secret) => textOf().includes(secret))) continue;
    const trial = await tryPlan(visit, strategy, planOf(), survey).catch(() => /** @type {Trial} */ ({ rows: [] }));
    if (!agrees(trial, columns)) continue;
    return {
      source: textOf(trial.learned),
      rows: trial.rows,
      columns: columns.map(({ name }) => name),
      isFirst: trial.isFirst ?? true,
    };
  }
  return undefined;
}
