// `page.list`: reads a list as a plan describes it, page after page, and never gives a part of it as the whole.
import { now } from "../clock.js";
import { TapError } from "../error.js";
import { noteGap } from "../operations/paginate.js";
import { ops } from "../ops.js";
import { Collected } from "./collected.js";
import { DataPages } from "./data-pages.js";
import { ElementPages } from "./element-pages.js";
import { unlessGuest } from "./guests.js";
import { explainNoRows, optionalColumns } from "./no-rows.js";
import { planRun } from "./run-state.js";
import { displayed, Site } from "./site.js";
import { withoutLogins } from "./template.js";
import { checkPlan } from "./validate.js";

/** @import { ListPlan } from "../plan.js" */
/** @import { Args, Row } from "../tap.js" */
/**
 * @typedef {object} Next How a list goes on.
 * @property {"stated" | "likely" | "possible" | "rest"} kind The site may say that there is a next page, or it may only
 *   be likely because this one is full. Only trying can tell whether one is `possible`, as with scrolling. `rest` is
 *   more of this page, which a virtualised list has not drawn yet.
 * @property {boolean} [isNumbered] Whether the site shows the next page's number.
 * @property {() => Promise<ListPage | undefined>} read Gives undefined if there turns out to be nothing.
 * @typedef {object} ListPage
 * @property {Row[]} rows
 * @property {boolean} isFirst
 * @property {boolean} [overlaps] Whether it still shows rows that were read before.
 * @property {number} [total] The number of items that the site states.
 * @property {Next} [next]
 * @property {import("./no-rows.js").Emptiness} [empty]
 * @typedef {ReturnType<typeof import("../page/plans/statements.js").outlineOfPage>} Outline
 * @typedef {{first(): Promise<ListPage>, outline?(): Promise<Outline>}} Pages
 */

const DEFAULT_PAGES = 10;
/** How many pages in a row may add nothing before the list counts as going in circles. */
const MAX_BARREN_PAGES = 3;
/** The milliseconds that are kept for checking and printing the rows, when the run's time is nearly up. */
const TIME_RESERVE = 500;
/** The failures of a later page that end the run with no rows. Any other makes it `incomplete`. */
const FATAL = ["login_required", "denied", "limit"];

/** @type {(site: Site) => Pages} */
function pagesOf(site) {
  const { request, call, state, linked } = site.plan;
  return request || call || state || linked ? new DataPages(site) : new ElementPages(site);
}

/** @type {(amount: number, noun: string) => string} */
const count = (amount, noun) => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

/** One reading of a list, from the page that it starts at. */
class Reading {
  pages = 1;
  #barren = 0;
  #slowest = 0;

  /**
   * @param {ListPage} first
   * @param {{key?: string[], maxPages: number, limit: number}} options
   */
  constructor(first, { key, maxPages, limit }) {
    this.collected = new Collected(key);
    this.collected.add(first.rows);
    this.first = first;
    this.page = first;
    /** The least total that any page has stated, since items may go while the list is read. */
    this.total = first.isFirst ? first.total : undefined;
    this.maxPages = maxPages;
    this.limit = limit;
  }

  get rows() {
    return this.collected.rows;
  }

  /** Reads on, and returns whether there is more than was asked for. */
  async readOn() {
    for (let next = this.page.next; next; next = this.page.next) {
      const isEnough = this.rows.length >= this.limit || (this.pages >= this.maxPages && next.kind !== "rest");
      const isUnknown =
        next.kind === "possible" && this.rows.length <= this.limit && !(Number(this.total) > this.rows.length);
      if (isEnough && !isUnknown) return true;
      const page = await this.#read(next);
      if (!page || isEnough) return Boolean(page?.rows.length);
      if (!this.#add(page, next)) return false;
    }
    return false;
  }

  /** @param {Next} next */
  async #read(next) {
    const began = now();
    if (began + 2 * this.#slowest + TIME_RESERVE > planRun.deadline) {
      throw new TapError("timeout", `the run's time was up after ${count(this.pages, "page")}`);
    }
    const ofTotal = this.total === undefined ? "" : ` of ${this.total}`;
    ops.op_progress(`read page ${this.pages}; rows so far: ${this.rows.length}${ofTotal}`);
    const page = await next
      .read()
      .catch((error) => (next.kind === "likely" && error.status === 404 ? undefined : Promise.reject(error)));
    this.#slowest = Math.max(this.#slowest, now() - began);
    return page;
  }

  /**
   * Takes in a page, and returns whether the list may go on after it.
   * @type {(page: ListPage, by: Next) => boolean}
   */
  #add(page, by) {
    const [previous, fresh] = [this.page, this.collected.add(page.rows, page.overlaps)];
    this.page = page;
    this.pages += Number(by.kind !== "rest" && (fresh > 0 || !page.overlaps));
    if (this.total !== undefined && page.rows.length) this.total = Math.min(this.total, page.total ?? Infinity);
    if (this.rows.length > ops.op_settings().maxRows) return false;
    this.#barren = fresh ? 0 : this.#barren + 1;
    const { empty } = page;
    if (fresh || (page.overlaps && this.#barren <= MAX_BARREN_PAGES)) return true;
    if (empty?.failure) throw new TapError("drift", `page ${this.pages} has no list: ${empty.failure}`);
    // An API that filters after it pages may give an empty page in the middle.
    if (empty && page.next?.kind === "stated" && this.#barren <= MAX_BARREN_PAGES) return true;
    // Some sites show "next" on their last page too, and answer it with an empty page or the last one again.
    const wasShort = previous.rows.length < this.first.rows.length;
    const isEnd = empty
      ? empty.saysEmpty || !empty.outline || wasShort
      : !by.isNumbered && (wasShort || this.pages > 2);
    if (isEnd || by.kind !== "stated" || page.overlaps || this.rows.length >= (this.total ?? Infinity)) return false;
    throw new TapError(
      "drift",
      empty
        ? `${displayed(empty.url)}, which is page ${this.pages}, has no list`
        : `page ${this.pages} repeats an earlier one`,
    );
  }

  /** The error for having fewer rows than the site states, if that is so. */
  shortfall() {
    if (this.total === undefined) return undefined;
    this.collected.reconcile(this.total);
    const message = `the site states ${count(this.total, "item")}, and its pages gave ${this.rows.length}`;
    return this.rows.length < this.total
      ? new TapError("incomplete", message, "If that number counts something else, remove `total` from the tap's plan.")
      : undefined;
  }
}

/**
 * @param {ListPlan} plan
 * @param {Args} [args] Gives the plan's placeholders, and `pages`, `all` and `limit`.
 * @returns {Promise<Row[]>}
 */
export async function list(plan, args = {}) {
  checkPlan(plan, "list");
  return plan.signedIn ? unlessGuest(() => readAll(plan, args), plan.signedIn) : readAll(plan, args);
}

/** @type {(plan: ListPlan, args: Args) => Promise<Row[]>} */
async function readAll(plan, args) {
  const { outcome, given } = planRun;
  outcome.plan ??= { kind: "list", ...plan };
  const [isAll, pages] = [/^true$/.test(args.all), Number(args.pages ?? DEFAULT_PAGES)];
  if (isAll && given.includes("pages"))
    throw new TapError("usage", "--all and --pages contradict each other", "Give one of them.");
  if (!(pages >= 1))
    throw new TapError("usage", `--pages cannot be ${args.pages}`, "It takes a whole number, at least 1.");
  const [site, limit] = [new Site(plan, args), Number(args.limit ?? Infinity)];

  const first = await pagesOf(site).first();
  if (first.empty && first.next?.kind !== "stated") return explainNoRows(site, first.empty, pagesOf);
  outcome.firstPage ??= first.rows.length;
  const reading = new Reading(first, { key: plan.key, maxPages: isAll ? Infinity : pages, limit });
  try {
    const hasMore = await reading.readOn();
    const shortfall = hasMore ? undefined : reading.shortfall();
    // The site has more, and the pages or the rows that were asked for have been read.
    const isCut = hasMore || (shortfall && (reading.pages >= reading.maxPages || reading.rows.length >= limit));
    if (shortfall && !isCut) noteGap(shortfall);
    outcome.more ||= Boolean(isCut);
    if (isCut && reading.rows.length < limit && !given.includes("pages")) {
      const ofTotal = reading.total === undefined ? "" : ` of ${reading.total}`;
      outcome.notice = `the list goes on: ${reading.pages === 1 ? "this is its first page" : `these are its first ${reading.pages} pages`}, with ${reading.rows.length}${ofTotal} rows. --all reads every page`;
    }
  } catch (/** @type {any} */ error) {
    if (FATAL.includes(error.code) || reading.rows.length === 0) throw error;
    noteGap(error);
  }
  outcome.optional = await optionalColumns(site, reading.rows, pagesOf);
  return plan.login ? withoutLogins(reading.rows) : reading.rows;
}
