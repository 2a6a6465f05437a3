// `page.record`: reads one row from a page that is about one thing.
//
// A page for a record that does not exist often has the usual heading and a status of 200. Its row would pass for a
// record, so a page that has none of the plan's labels is refused.
import { TapError } from "../error.js";
import { evaluate, isLive } from "../operations/primitives.js";
import { dataRow, linkedThings, linkedValue, withNames } from "./data.js";
import { errorIn, loadData } from "./data-pages.js";
import { unlessGuest } from "./guests.js";
import { readRecord, rulesOf } from "./in-page.js";
import { valueAt } from "./paths.js";
import { planRun } from "./run-state.js";
import { checkLateChanges, displayed, pageFailure, refuseWall, Site, watch } from "./site.js";
import { argumentsIn, argumentsOf, withoutLogins } from "./template.js";
import { checkPlan } from "./validate.js";
import { convert } from "./values.js";

/** @import { RecordPlan } from "../plan.js" */
/** @import { Args, Row } from "../tap.js" */
/** @typedef {{row: Row, url: string, isRecord: boolean, isWhole?: boolean, labelled?: string[]}} Found `labelled` names the
 * columns whose labels the page has. */

/** In milliseconds without an API call: how long a page is given to show a record, and then the rest of its fields. */
const PATIENCE = { record: 4000, fields: 300 };
const NOT_FOUND =
  /^(error:? )?404\b|\b(not|n['’]t) (be )?found\W*$|\b(does not|doesn['’]t) exist|^no such\b|nicht gefunden|introuvable|no encontrad|не найден|不存在|見つかりません/i;

/**
 * Whether a page is higher up the site than the one that was asked for, as a list is where a missing record leads.
 * @type {(reached: string, asked: string) => boolean}
 */
function isAbove(reached, asked) {
  const [above, below] = [reached, asked].map((url) => new URL(url).pathname.replace(/\/?$/, "/"));
  return above !== below && below.startsWith(above);
}

/** @type {(site: Site) => Promise<Found>} */
async function readData(site) {
  const plan = /** @type {RecordPlan} */ (site.plan);
  const { data, request } = await loadData(site);
  const url = site.url ?? request?.url ?? "";
  const [item] = withNames([valueAt(data, plan.item ?? [])], data, plan.names);
  const row = dataRow(item, plan, url);
  const isRecord = Object.values(row).some((value) => value !== null);
  const error = isRecord ? undefined : errorIn(data);
  if (error) throw new TapError("not_found", `the site says: ${error}`, "Check the arguments.");
  return { row, url, isRecord };
}

/** @type {(site: Site) => Promise<Found>} */
async function readPage(site) {
  const { plan, url } = site;
  if (url !== undefined && (await site.open(url)) === 404) throw await pageFailure(url, 404);
  const [names, rules] = [Object.keys(plan.columns), rulesOf(plan)];
  const look = async () => {
    /** @type {ReturnType<typeof readRecord>} */
    const seen = await evaluate(readRecord, { live: isLive(), deep: plan.deep, rules });
    const things = linkedThings(seen.linked);
    const values = rules.map((rule, at) =>
      rule.linked ? linkedValue(things, rule, seen.url) : convert(seen.cells[at], rule),
    );
    const isPresent = values.map((value, at) => seen.hasLabel[at] || (value !== null && value.length !== 0));
    // Any page has a title and a heading, so those say nothing of its kind.
    const telling = rules.flatMap(({ label, at = "" }, index) =>
      !label && /^(title|h\d|meta.*)$/.test(at) ? [] : index,
    );
    const isRecord =
      telling.some((at) => isPresent[at]) ||
      (isPresent.some(Boolean) && telling.length < 2 && !NOT_FOUND.test(seen.heading));
    const isElsewhere = url !== undefined && isAbove(seen.url, url);
    const row = Object.fromEntries(names.map((name, at) => [name, values[at]]));
    return {
      row,
      url: seen.url,
      isRecord: isRecord && !(isElsewhere && !isPresent.every(Boolean)),
      labelled: names.filter((_, at) => seen.hasLabel[at]),
      isWhole: values.every((value) => value !== null),
    };
  };
  let found = await watch(look, { isReady: ({ isRecord }) => isRecord, patience: PATIENCE.record });
  if (found.isRecord && !found.isWhole)
    found = await watch(look, { isReady: ({ isWhole }) => isWhole, patience: PATIENCE.fields });
  return (await checkLateChanges()) ? look() : found;
}

/** @param {Site} site */
function read(site) {
  const { request, call, state, linked } = site.plan;
  return request || call || state || linked ? readData(site) : readPage(site);
}

/**
 * The `non_empty` fields that this record may lack. One that the record of the forging lacks too is no longer found.
 * @type {(site: Site, found: Found) => Promise<string[]>}
 */
async function optionalFields(site, found) {
  const lostIn = (/** @type {Found} */ { row, labelled }) =>
    planRun.nonEmpty.filter((name) => name in row && String(row[name] ?? "") === "" && !labelled?.includes(name));
  const [lost, control] = [lostIn(found), site.control()];
  const usual = lost.length && control ? await read(control).catch(() => undefined) : found;
  const alsoLost = usual?.isRecord ? lostIn(usual) : [];
  return planRun.nonEmpty.filter((name) => !lost.includes(name) || !alsoLost.includes(name));
}

/**
 * The site for the address in `--url`. A plan that asks an API takes its arguments out of that address.
 * @type {(plan: RecordPlan, args: Args) => Site}
 */
function siteAt(plan, args) {
  const url = URL.parse(args.url);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new TapError("usage", `--url cannot be ${JSON.stringify(args.url)}`, "Give a whole address, from https://.");
  const template = plan.url ?? plan.request?.url ?? "";
  const own = argumentsIn(template).filter((name) => !planRun.secrets.includes(name));
  const conflict = own.find((name) => planRun.given.includes(name));
  if (conflict) throw new TapError("usage", `--url and --${conflict} each name a record`, "Give one of them.");
  const site = new Site(plan, args);
  if (plan.url && plan.request) {
    const found = argumentsOf(template, url.href);
    if (found && own.every((name) => name in found)) return new Site(plan, { ...site.args, ...found });
    throw new TapError(
      "usage",
      `${displayed(url.href)} is not an address that this tap reads`,
      `It takes one like ${template}.`,
    );
  }
  // A key in the forged address is sent with any other on its origin.
  for (const [, parameter, name] of url.origin === site.origin
    ? template.matchAll(/[?&]([^=&]+)=\{\{(.+?)\}\}/g)
    : []) {
    if (planRun.secrets.includes(name) && !url.searchParams.has(parameter)) url.searchParams.set(parameter, args[name]);
  }
  return Object.assign(site, site.request ? { request: { ...site.request, url: url.href } } : { url: url.href });
}

/**
 * @param {RecordPlan} plan
 * @param {Args} [args] Gives the plan's placeholders, or a `url` in their place.
 * @returns {Promise<Row>}
 */
export async function record(plan, args = {}) {
  checkPlan(plan, "record");
  return plan.signedIn ? unlessGuest(() => readOne(plan, args), plan.signedIn) : readOne(plan, args);
}

/** @type {(plan: RecordPlan, args: Args) => Promise<Row>} */
async function readOne(plan, args) {
  planRun.outcome.plan ??= { kind: "record", ...plan };
  const site = args.url === undefined || argumentsIn(plan).includes("url") ? new Site(plan, args) : siteAt(plan, args);
  const found = await read(site);
  const { row, url, isRecord } = found;
  if (isRecord) planRun.outcome.optional = await optionalFields(site, found);
  if (isRecord) return plan.login ? withoutLogins(row) : row;

  if (site.url) await refuseWall();
  const control = site.control();
  if (control && (await read(control).catch(() => undefined))?.isRecord) {
    throw new TapError(
      "not_found",
      `${displayed(url)} is not a record like the one that the tap was forged on`,
      "Check the arguments.",
    );
  }
  throw new TapError("drift", `${displayed(url)} has none of the record's fields`);
}
