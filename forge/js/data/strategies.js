// Strategies that read JSON: an API, an address that is JSON, a page's server-rendered state, and its JSON-LD.
import { continuationOf, replyFields } from "../../../stdlib/plans/api-paging.js";
import { dataItems } from "../../../stdlib/plans/data.js";
import { pathOf, stepsOf } from "../../../stdlib/plans/paths.js";
import { pathText, stableKey } from "../common.js";
import { columnsOf } from "./columns.js";
import { listsIn } from "./lists.js";

/** @import { PlanRequest } from "../../../stdlib/plan.js" */
/** @import { Source, Strategy } from "../types.js" */
/** @import { Scorer } from "../rank.js" */
/**
 * @typedef {object} Origin The page that the user named.
 * @property {{url: string, login?: string, steps?: import("../../../stdlib/steps.js").PlanStep[]}} page The fields of a plan that open it.
 * @property {string[]} urls Its address, and where that led.
 * @property {import("../arguments.js").Argument[]} args
 * @property {import("../credentials.js").Credentials} credentials
 * @typedef {object} DataSource Where some JSON comes from.
 * @property {Strategy["kind"]} kind
 * @property {string} name
 * @property {string[]} urls The addresses that a draft may reach. Links in the data are relative to the last.
 * @property {unknown[]} pages Its first page, and any later ones that were seen.
 * @property {Source[]} sources The ways to get it.
 * @property {PlanRequest} [request] The request for its first page.
 * @property {boolean} [mayBeFiltered] Whether its request lacks an argument, so that the page may be filtering the reply.
 */

/** How many items are examined to choose columns. */
const SAMPLE_SIZE = 200;
const FILTERED_FACTOR = 0.3;

/**
 * One strategy for each list in a data source.
 * @type {(source: DataSource, scorer: Scorer) => Strategy[]}
 */
export function dataStrategies({ kind, name, urls, pages, sources, request, mayBeFiltered }, scorer) {
  const [reply] = pages;
  return listsIn(reply).flatMap(({ weight, ...list }) => {
    const first = dataItems(reply, list) ?? [];
    const items = pages.flatMap((page) => dataItems(page, list) ?? []);
    const columns = columnsOf(items.slice(0, SAMPLE_SIZE), urls[urls.length - 1], scorer);
    if (columns.length === 0) return [];
    const steps = stepsOf(list.items);
    const where = `${name} ${pathText(steps)}${list.where ? `{${Object.values(list.where)}}` : "[]"}`.trim();
    const exchange = request && { request, data: reply, headers: new Map(), items: first };
    const hasPages =
      pages.length > 1 || Boolean(exchange && continuationOf(exchange, { ...list, columns: {} }).requests.length);
    // A bare `total` may be a sum of money, unless it is now seen to count the items.
    const total = replyFields(reply, steps).find(
      (field) => field.name === "total" && field.value === first.length && first.length > 2,
    );
    const fields = { ...list, items: steps.length ? list.items : undefined, total: total && pathOf(total.path) };
    return {
      key: stableKey(kind, where),
      kind,
      sourceName: name,
      where,
      score: scorer.score(kind, columns, weight) * (mayBeFiltered ? FILTERED_FACTOR : 1),
      rows: items.length,
      columns: columns.map((column) => ({ ...column, values: column.values.slice(0, first.length) })),
      sources: sources.map((source) => ({ ...source, ...fields })),
      urls,
      data: { reply, items, hasPages, mayBeFiltered },
    };
  });
}

/**
 * The data source for a URL that is itself JSON.
 * @type {(origin: Origin, reply: unknown) => DataSource}
 */
export const documentSource = ({ page: { url, login }, urls }, reply) => ({
  kind: "api",
  name: "",
  urls,
  pages: [reply],
  request: { url: urls[0] },
  sources: [{ login, request: { url } }],
});

/**
 * The data source for state that the server embedded in the page, or for the JSON-LD things of one type.
 * @type {(origin: Origin, kind: "state" | "json_ld", name: string, data: unknown) => DataSource}
 */
export const embeddedSource = ({ page, urls }, kind, name, data) => ({
  kind,
  name,
  urls,
  pages: [data],
  sources: [{ ...page, [kind === "state" ? "state" : "linked"]: name }],
});
