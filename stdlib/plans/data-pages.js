// The pages of a list that is read from data: an API's replies, a feed, or what a page embeds.
import { TapError } from "../error.js";
import { evaluate, isLive } from "../operations/primitives.js";
import { ssrState } from "../operations/reading.js";
import { network, waitForResponse } from "../operations/responses.js";
import { xml } from "../operations/xml.js";
import { continuationOf } from "./api-paging.js";
import { dataItems, dataRow, linkedThings, xmlValue } from "./data.js";
import { requireCredentials } from "./guests.js";
import { outlineList, readList, readRecord } from "./in-page.js";
import { isRecord, stepsOf, valueAt } from "./paths.js";
import { displayed, pageFailure, refuseWall } from "./site.js";
import { failureIn, saysNothingMatched } from "./totals.js";

/** @import { ListPlan, PlanRequest } from "../plan.js" */
/** @import { Exchange } from "./api-paging.js" */
/** @import { ListPage } from "./list.js" */
/** @import { Site } from "./site.js" */

/** The error that a reply states, though its status was a success. @param {any} data */
export function errorIn(data) {
  if (!isRecord(data)) return undefined;
  const [error] = [data.error ?? data.errors ?? data.error_code ?? []].flat();
  const hasFailed = error || data.ok === false || data.success === false || /^(error|fail)/i.test(data.status);
  return hasFailed ? String(error?.message ?? data.message ?? error ?? "it failed").slice(0, 200) : undefined;
}

/**
 * Opens the page if there is one, and gets the data of a plan's source. For an API, it also gives the request.
 * @param {Site} site
 * @returns {Promise<{data: any, headers: Map<string, string>, request?: PlanRequest}>}
 */
export async function loadData(site, url = site.url) {
  const { call, state, linked } = site.plan;
  const opensPage = url !== undefined && (!site.request || site.request.auth);
  if (opensPage && (await site.open(url)) === 404) throw await pageFailure(url, 404);
  if (site.request?.auth === "page") await requireCredentials(site.request.url);
  if (site.request) return { ...(await site.send(site.request, "xml" in site.plan)), request: site.request };
  const headers = new Map();
  if (state) return { data: await ssrState(state), headers };
  if (linked) {
    const { linked: scripts } = await evaluate(readRecord, { live: isLive(), rules: [{ linked }] });
    return { data: linkedThings(scripts).filter((thing) => thing["@type"] === linked), headers };
  }
  const reply = await waitForResponse(String(call));
  if (Number(reply.status) >= 400) throw await pageFailure(reply.url, Number(reply.status));
  const calls = /** @type {any[]} */ (await network());
  const { method, sent, headers: own } = calls.find((it) => it.url === reply.url);
  const body = /^\s*\{/.test(sent ?? "") ? JSON.parse(sent) : undefined;
  const form = sent && !body ? Object.fromEntries(new URLSearchParams(sent)) : undefined;
  return { data: reply.body, headers, request: { url: reply.url, method, headers: own, body, form, auth: "page" } };
}

export class DataPages {
  /** The requests and addresses that have been read. @type {Set<string>} */
  #visited = new Set();
  /** How many items the pages before the current one gave. */
  #count = 0;

  /** @param {Site} site */
  constructor(site) {
    this.site = site;
    this.plan = /** @type {ListPlan} */ (site.plan);
  }

  first() {
    return this.#open(this.site.url);
  }

  /** @type {(url: string | undefined) => Promise<ListPage>} */
  async #open(url) {
    const { data, headers, request } = await loadData(this.site, url);
    if (request) return this.plan.xml ? this.#feedPage(data, request) : this.#apiPage({ request, data, headers });
    const query = { live: isLive(), rules: [], next: this.plan.next };
    const { pager, url: reached } = await evaluate(readList, query);
    for (const address of [url, reached]) this.#visited.add(String(address));
    const { rows, items, empty } = this.#rowsOf(data, reached);
    const { total } = continuationOf({ request: { url: reached }, data, headers, items }, this.plan);
    if (empty) {
      await refuseWall();
      const { lines } = await evaluate(outlineList, query);
      const failure = empty.failure ?? failureIn(lines);
      return {
        rows,
        isFirst: true,
        empty: { ...empty, failure, saysEmpty: !failure && (total === 0 || saysNothingMatched(lines, undefined)) },
      };
    }
    const { href, isFirst, hasButton, isSure } = pager;
    const page = { rows, total, isFirst };
    if (href && !this.#visited.has(href))
      return { ...page, next: { kind: isSure ? "stated" : "likely", read: () => this.#open(href) } };
    const read = () =>
      Promise.reject(
        new TapError("drift", "the list goes on behind a button, and the page's data holds only its start"),
      );
    return hasButton && isSure ? { ...page, next: { kind: "stated", read } } : page;
  }

  /** @type {(data: unknown, base: string) => Pick<ListPage, "rows" | "empty"> & {items: any[]}} */
  #rowsOf(data, base) {
    const found = dataItems(data, this.plan);
    const items = found ?? [];
    if (items.length) return { items, rows: items.map((item) => dataRow(item, this.plan, base)) };
    // An API that is built on Protocol Buffers leaves an empty list out, but it puts no other list in its place.
    const parent = valueAt(data, stepsOf(this.plan.items ?? []).slice(0, -1));
    const isOmitted =
      isRecord(parent) && Object.values(parent).every((value) => !Array.isArray(value) || value.length === 0);
    const missing = `the data has no list at ${stepsOf(this.plan.items ?? []).join(".") || "its top"}`;
    const failure = errorIn(data) ?? (found || isOmitted ? undefined : missing);
    return { items, rows: [], empty: { url: base, saysEmpty: false, failure, missing: found ? undefined : missing } };
  }

  /** @type {(exchange: Omit<Exchange, "items">) => ListPage} */
  #apiPage(exchange) {
    const { rows, items, empty } = this.#rowsOf(exchange.data, exchange.request.url);
    const { requests, isStated, isFirst, total, countsFromZero } = continuationOf({ ...exchange, items }, this.plan);
    this.#visited.add(JSON.stringify(exchange.request));
    const page = { rows, total, isFirst, empty: empty && { ...empty, saysEmpty: total === 0 && !empty.failure } };
    const unvisited = requests.filter((request) => !this.#visited.has(JSON.stringify(request)));
    if (requests.length ? unvisited.length === 0 && items.length === 0 : !isStated) return page;
    // A site may understate its total, so its own word that there is more counts for more.
    if (!isStated && this.#count + items.length >= (total ?? Infinity)) return page;

    const pageSize = exchange.pageSize ?? items.length;
    const read = async () => {
      if (!/^(GET|POST|)$/.test(exchange.request.method ?? ""))
        throw new TapError("unsupported", "only the page may make its call");
      this.#count += items.length;
      for (const request of unvisited) {
        const next = this.#apiPage({ request, ...(await this.site.send(request)), pageSize, countsFromZero });
        // An API ignores a parameter whose name was guessed wrongly, and gives the same page again.
        if (JSON.stringify(next.rows) !== JSON.stringify(rows) || rows.length === 0) return next;
      }
      if (isStated)
        throw new TapError(
          "drift",
          `${displayed(exchange.request.url)} says that there is more, and gave the same page again`,
        );
      return undefined;
    };
    return { ...page, next: { kind: isStated ? "stated" : "likely", read } };
  }

  /** @type {(text: string, request: PlanRequest) => ListPage} */
  #feedPage(text, request) {
    const root = /** @type {any} */ (xml(text));
    if (root?.localName !== this.plan.xml) throw new TapError("drift", "the reply is not the feed that it was");
    const columns = Object.entries(this.plan.columns);
    const rows = [...root.querySelectorAll(String(this.plan.items))].map((item) =>
      Object.fromEntries(columns.map(([name, rule]) => [name, xmlValue(item, rule, request.url)])),
    );
    if (rows.length === 0) return { rows, isFirst: true, empty: { url: request.url, saysEmpty: false } };
    const link = root.querySelector(":scope > link[rel=next], :scope > channel > [rel=next]")?.getAttribute("href");
    const url = link && this.plan.next !== false ? URL.parse(link, request.url) : null;
    this.#visited.add(request.url);
    if (url?.origin !== this.site.origin || !url || this.#visited.has(url.href)) return { rows, isFirst: true };
    const next = { ...request, url: url.href };
    const read = async () => this.#feedPage((await this.site.send(next, true)).data, next);
    return { rows, isFirst: true, next: { kind: "stated", read } };
  }
}
