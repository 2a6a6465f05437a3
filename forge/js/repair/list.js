// Finds an old list in the survey of a new page, and makes its plan. It throws unless it is sure.
import { dataRow } from "../../../stdlib/plans/data.js";
import { isMuchUnread, queryOf, readList, rulesOf } from "../../../stdlib/plans/in-page.js";
import { argumentsIn } from "../../../stdlib/plans/template.js";
import { convert } from "../../../stdlib/plans/values.js";
import { fold, groupsOf, isRecord, nonNull, share, sum, topBy } from "../common.js";
import { agrees, shortest, tryPlan } from "../draft/check.js";
import { candidatesIn } from "./candidates.js";
import { matchColumns } from "./columns.js";
import { isBlank } from "./likeness.js";
import { PLACEHOLDER } from "./marks.js";
import { pairItems } from "./pairs.js";
import { readsData, withSource } from "./plan.js";
import { unsure } from "./refusal.js";

/** @import { ListPlan, Rule } from "../../../stdlib/plan.js" */
/** @import { Survey } from "../survey.js" */
/** @import { Strategy } from "../types.js" */
/** @import { Visit } from "../visit.js" */
/** @import { OldColumn } from "./candidates.js" */
/** @import { Match } from "./columns.js" */
/** @import { Pairs } from "./pairs.js" */
/** @import { Before } from "./plan.js" */
/** @typedef {{strategy: Strategy, matches: Match[], pairs: Pairs, score: number, objection?: string}} Fit */

const MAX_STRATEGIES = 10;
/** A list with none of the old items needs this score as the page's subject, and this share of the best list's. */
const MIN_PROMINENCE = { own: 0.04, ofBest: 0.5 };
/** With this share of the old items, a list is the old one wherever it stands. */
const MIN_PROVING_SHARE = 0.5;
/** A column is gone if no field has this score for it. No more than this share of the columns may be. */
const GONE = { maxScore: 0.5, maxShare: 1 / 3 };
const ESSENTIAL = /(^|_)(id|url|title|name|subject|author|date|price|amount|total|status)$/;
/** Two lists whose scores are nearer than this are in doubt. */
const MIN_MARGIN = 0.1;

/** @type {(before: Before) => OldColumn[]} */
function columnsOf({ plan, rows, marks }) {
  return Object.keys(plan?.columns ?? rows[0]).map((name) => {
    const given = plan?.columns[name] ?? {};
    /** @type {Record<string, any>} */
    const rule = isRecord(given) ? given : { [readsData(plan) && !plan?.xml ? "path" : "at"]: given };
    const label =
      rule.header ??
      rule.label ??
      String(rule.path ?? "")
        .split(/[.,]/)
        .at(-1);
    return { name, rule, values: rows.map((row) => row[name] ?? null), marks: marks?.[name] ?? { name: "", label } };
  });
}

/** What the old rules read from a strategy's items, by column. @type {(visit: Visit, plan: ListPlan | undefined, strategy: Strategy) => Promise<Record<string, any[]>>} */
async function readAsBefore(visit, plan, { data, dom, sources: [source], columns, urls }) {
  const count = columns[0].values.length;
  const isSameKind = dom ? !readsData(plan) && Boolean(plan?.table) === Boolean(source.table) : data && readsData(plan);
  if (!plan || !isSameKind) return {};
  const names = Object.keys(plan.columns);
  if (data) {
    const rows = data.items.slice(0, count).map((item) => dataRow(item, plan, urls[urls.length - 1]));
    return Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name])]));
  }
  const { cells } = await visit.page.eval(
    readList,
    queryOf({ ...source, next: false, columns: plan.columns }, visit.isBrowser),
  );
  const rules = rulesOf(plan);
  return Object.fromEntries(
    names.map((name, at) => [name, cells.slice(0, count).map((line) => convert(line[at], rules[at]))]),
  );
}

/** Whether a list stood beside the old one, and so is not its successor. @type {(fit: Fit, before: Before) => boolean} */
function wasNeighbour({ strategy, matches, pairs }, { page, rows }) {
  if (!page || pairs.length > 0) return false;
  const [text, own] = [fold(page.body?.textContent), fold(JSON.stringify(rows))];
  const texts = matches
    .flatMap(({ values = [] }) => values)
    .filter((value) => typeof value === "string" && !/^https?:/.test(value))
    .map(fold)
    .filter((it) => it.length > 8 && !own.includes(it));
  if (share(texts, (it) => text.includes(it)) > 0.5) return true;
  const { items } = strategy.sources[0];
  const found =
    strategy.dom && /[.#[]/.test(String(items ?? ""))
      ? [...page.querySelectorAll(String(items))].map((item) => fold(item.textContent))
      : [];
  const known = rows
    .flatMap(Object.values)
    .map(fold)
    .filter((it) => it.length > 5);
  return found.length > 0 && !found.some((item) => known.some((value) => item.includes(value)));
}

/** @type {(visit: Visit, before: Before, strategy: Strategy, bestScore: number) => Promise<Fit>} */
async function fitOf(visit, before, strategy, bestScore) {
  const columns = columnsOf(before).filter(({ values }) => !values.every(isBlank));
  const [candidatesFor, asBefore] = [candidatesIn(strategy), await readAsBefore(visit, before.plan, strategy)];
  const candidates = columns.map((old) => {
    const values = asBefore[old.name] ?? [];
    const rule = () => before.plan?.columns[old.name];
    return candidatesFor(old, [{ marks: { name: "", label: "" }, values, rule, isOld: true }]);
  });
  const pairs = pairItems(columns, candidates);
  const matches = matchColumns(columns, candidates, pairs);
  const fit = {
    strategy,
    matches,
    pairs,
    score: sum(matches.map(({ rule, score }) => (rule ? score : 0))) / matches.length,
  };
  const isProven = pairs.length >= before.rows.length * MIN_PROVING_SHARE;
  const isProminent = strategy.score >= Math.max(MIN_PROMINENCE.own, bestScore * MIN_PROMINENCE.ofBest);
  if (!isProven && !isProminent) return { ...fit, objection: "it is not what the page is about" };
  return wasNeighbour(fit, before) ? { ...fit, objection: "it stood beside the old list" } : fit;
}

/**
 * Whether each column has been found, or is plainly gone. A redesign may drop a few details, but not what a list is for.
 * @type {(matches: Match[], before: Before) => boolean}
 */
function areAllSettled(matches, { plan, mayLoseColumns }) {
  const missing = matches.filter(({ rule }) => !rule);
  const isDetail = (/** @type {Match} */ { old: { name, values } }) =>
    !plan?.key?.includes(name) &&
    (PLACEHOLDER.test(name) ||
      share(values, isBlank) > 0.5 ||
      (!ESSENTIAL.test(name) && typeof values[0] !== "number"));
  const areGone =
    missing.length <= matches.length * GONE.maxShare &&
    missing.every((match) => match.score < GONE.maxScore && isDetail(match));
  return missing.length === 0 || (Boolean(mayLoseColumns) && areGone);
}

/** @param {Fit} fit */
const describe = ({ strategy, matches, objection }) => [
  `${strategy.where || "the reply"}, with ${strategy.rows} items (--key ${strategy.key})${objection ? `: ${objection}` : ""}`,
  ...matches.map(({ old, rule, doubt }) => `  ${old.name}: ${rule ? JSON.stringify(rule) : doubt}`),
];

/** Whether two lists are of the same items, or one is a part of the other. @type {(a: Fit, b: Fit) => boolean} */
function areOneList(a, b) {
  const overlaps = (/** @type {any[]} */ mine, /** @type {any[]} */ theirs) => {
    const known = new Set(theirs.map(fold));
    return (
      new Set(mine).size > mine.length / 2 &&
      mine.filter((value) => known.has(fold(value))).length >= Math.min(mine.length, theirs.length) / 2
    );
  };
  return a.matches.some(({ values = [] }, at) => overlaps(values, b.matches[at].values ?? []));
}

/** A column that was blank throughout has no values to be found by, so it goes by its name. @type {(name: string, plan: Before["plan"], strategy: Strategy) => Rule} */
function ruleOfBlank(name, plan, { columns, dom, sources: [{ table }] }) {
  const [own, namesake] = [plan?.columns[name], columns.find((column) => column.name === name)];
  const isOfThisKind = Boolean(dom) !== readsData(plan) && Boolean(table) === Boolean(plan?.table);
  return namesake ? shortest(namesake.rule) : own && isOfThisKind && !table ? own : { gone: true };
}

/** The plan for a fit, if the page gives by it what the survey expects. @type {(visit: Visit, survey: Survey, before: Before, fit: Fit) => Promise<ListPlan | undefined>} */
async function checkedPlan(visit, survey, before, { strategy, matches }) {
  const found = new Map(matches.map(({ old, rule }) => [old.name, rule ? shortest(rule) : { gone: true }]));
  const columns = Object.fromEntries(
    columnsOf(before).map(({ name }) => [name, found.get(name) ?? ruleOfBlank(name, before.plan, strategy)]),
  );
  const expected = matches.flatMap(({ old, rule, values }) => (rule && values ? { name: old.name, rule, values } : []));
  for (const source of strategy.sources) {
    const plan = withSource(before.plan, source, columns);
    if (survey.args.some(({ name, isSecret }) => !isSecret && !argumentsIn(plan).includes(name))) continue;
    const trial = await tryPlan(visit, strategy, plan, survey).catch(() => undefined);
    if (!trial || !agrees(trial, expected)) continue;
    const isGuarded = before.plan?.guards?.includes("siblings") && plan.items && strategy.dom?.scopes.length === 1;
    const seen = isGuarded
      ? await visit.page.eval(readList, queryOf({ ...plan, guards: ["siblings"] }, visit.isBrowser))
      : undefined;
    if (!seen || !isMuchUnread(seen.lookalikes, seen.cells.length))
      return withSource(before.plan, { ...source, ...trial.learned }, columns);
  }
  return undefined;
}

/** @type {(visit: Visit, survey: Survey, before: Before) => Promise<{plan: ListPlan, urls: string[], fit: Fit}>} */
export async function findList(visit, survey, before) {
  await visit.restore();
  const strategies = topBy(
    groupsOf(survey.strategies, ({ key }) => key).map(([first]) => first),
    MAX_STRATEGIES,
    ({ score }) => score,
  );
  const fits = [];
  for (const strategy of strategies) fits.push(await fitOf(visit, before, strategy, strategies[0].score));
  const ranked = topBy(fits, fits.length, ({ score }) => score);
  const whole = ranked.filter(({ matches, objection }) => !objection && areAllSettled(matches, before));
  if (whole.length === 0)
    throw unsure(
      ranked[0]?.score > 0 ? "no list on the page surely has all the columns" : "the page has no list like the old one",
      ranked.slice(0, 1).flatMap(describe),
    );
  const rival = whole.find(
    (other) => !areOneList(whole[0], other) && other.score > whole[0].score - MIN_MARGIN && other !== whole[0],
  );
  if (rival) throw unsure("two lists on the page are like the old one", [whole[0], rival].flatMap(describe));
  // Of the ways to read one list, the forge's own order holds, so that a part of it is not taken for the whole.
  for (const fit of topBy(
    whole.filter((other) => other === whole[0] || areOneList(whole[0], other)),
    Infinity,
    ({ strategy }) => strategy.score,
  )) {
    const plan = await checkedPlan(visit, survey, before, fit);
    if (plan) return { plan, urls: fit.strategy.urls, fit };
  }
  throw unsure("the list was found, and no plan reads all of it", nonNull([whole[0]]).flatMap(describe));
}
