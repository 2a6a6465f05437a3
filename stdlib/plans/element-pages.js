// The pages of a list that is read from a page's elements: by links, by a button, or by scrolling.
import { now } from "../clock.js";
import { TapError } from "../error.js";
import { evaluate, isLive, noteInput, overrides } from "../operations/primitives.js";
import { ops } from "../ops.js";
import { clickForMore, isMuchUnread, outlineList, queryOf, readList, rowsOfCells, scrollForMore } from "./in-page.js";
import { checkLateChanges, displayed, pageFailure, refuseWall, watch } from "./site.js";
import { failureIn, saysNothingMatched, statedTotal } from "./totals.js";

/** @import { ListPlan } from "../plan.js" */
/** @import { Row } from "../tap.js" */
/** @import { ListPage } from "./list.js" */
/** @import { Site } from "./site.js" */
/** @typedef {ReturnType<typeof readList> & {rows: Row[]}} Seen */

/**
 * How long a page is given, in milliseconds without an API call: to show its list, to answer a click, to draw rows that
 * scrolled into view, and to grow once it is at its end, if it is known to and if it is not.
 */
const PATIENCE = { load: 4000, empty: 600, click: 1500, draw: 1000, knownGrowth: 1500, growth: 350 };
const MAX_SCROLLS = 60;

export class ElementPages {
  /** The addresses that have been read. @type {Set<string>} */
  #visited = new Set();

  /** @param {Site} site */
  constructor(site) {
    this.site = site;
    this.plan = /** @type {ListPlan} */ (site.plan);
    this.query = queryOf(this.plan, isLive());
  }

  first() {
    return this.#open(this.site.url);
  }

  /** @returns {Promise<Seen>} */
  async #look() {
    const seen = await evaluate(readList, this.query);
    return { ...seen, rows: rowsOfCells(seen.cells, this.plan) };
  }

  /** @returns {Promise<ReturnType<typeof outlineList>>} */
  outline() {
    return evaluate(outlineList, this.query);
  }

  /** @type {(url: string | undefined) => Promise<ListPage>} */
  async #open(url) {
    const status = url === undefined ? null : await this.site.open(url);
    const began = now();
    // An application may say "No results" for a moment before it asks for them.
    const isEmpty = async () =>
      now() - began > PATIENCE.empty &&
      ((await ops.op_wall())?.code === "login_required" ||
        saysNothingMatched((await this.outline()).lines, this.plan.total));
    const isReady = async (/** @type {Seen} */ { rows }) => rows.length > 0 || status === 404 || isEmpty();
    let seen = await watch(() => this.#look(), { isReady, patience: PATIENCE.load });
    if (await checkLateChanges()) seen = await this.#look();
    for (const address of [url, seen.url]) this.#visited.add(String(address));
    if (seen.rows.length && status !== 404) {
      if (url === this.site.url) this.#refuseChange(seen);
      return this.#pageOf(seen, false);
    }

    await refuseWall();
    const outline = await this.outline();
    const saysEmpty = saysNothingMatched(outline.lines, this.plan.total);
    if (status === 404 && !(saysEmpty && this.#visited.size <= 2 && this.site.control()))
      throw await pageFailure(seen.url, status);
    await this.#refuseFailedCalls(0, () => true);
    const failure = failureIn(outline.lines);
    return {
      rows: [],
      isFirst: true,
      empty: { url: seen.url, saysEmpty: saysEmpty && !failure, needsControl: status === 404, failure, outline },
    };
  }

  /** Throws if the first page has rows, and yet shows that the plan no longer fits it. @param {Seen} seen */
  #refuseChange({ rows, lookalikes, lostHeaders: [header] }) {
    // With other arguments, a table may rightly have other columns.
    if (header !== undefined && !this.site.control())
      throw new TapError("drift", `the table has no column ${JSON.stringify(header)}`);
    if (isMuchUnread(lookalikes, rows.length))
      throw new TapError(
        "drift",
        `the plan finds ${rows.length} items, and not ${lookalikes} more that stand among them`,
      );
  }

  /** @type {(seen: Seen, overlaps: boolean) => ListPage} */
  #pageOf(seen, overlaps) {
    const { rows, pager, counts, hasUndrawnRows, hasScripts } = seen;
    const stated = statedTotal(counts, { pattern: this.plan.total, rows: [rows.length] });
    const page = {
      rows,
      overlaps,
      total: stated?.total,
      isFirst: stated?.from === undefined ? pager.isFirst : stated.from === 1,
    };
    const { href, hasButton, isSure, last } = pager;
    if (this.plan.next === false) return page;
    if (hasUndrawnRows) return { ...page, next: { kind: "rest", read: () => this.#scroll(seen) } };
    if (href && !this.#visited.has(href))
      return {
        ...page,
        next: { kind: isSure ? "stated" : "likely", isNumbered: last !== undefined, read: () => this.#open(href) },
      };
    if (hasButton && (isSure || isLive()))
      return { ...page, next: { kind: isSure ? "stated" : "likely", read: () => this.#click(seen) } };
    const mayGrow =
      isLive() && hasScripts && last === undefined && (this.plan.scrolls || stated?.total !== rows.length);
    return mayGrow ? { ...page, next: { kind: "possible", read: () => this.#scroll(seen) } } : page;
  }

  /**
   * Waits for the list to show a row that it did not, and returns what it then shows.
   * @type {(before: Seen, patience: number, options?: {mayNavigate: boolean}) => Promise<{seen: Seen, hasNew: boolean}>}
   */
  async #awaitNewRows(before, patience, options = undefined) {
    const known = new Set(before.rows.map((row) => JSON.stringify(row)));
    const hasNew = (/** @type {Seen} */ { rows }) =>
      rows.length > before.rows.length || rows.some((row) => !known.has(JSON.stringify(row)));
    const isBusy = (/** @type {Seen} */ seen) => seen.isLoading && !before.isLoading;
    const seen = await watch(() => this.#look(), { isReady: hasNew, isBusy, patience, ...options });
    return { seen, hasNew: hasNew(seen) };
  }

  /** @type {(before: Seen) => Promise<ListPage | undefined>} */
  async #click(before) {
    if (!isLive())
      throw new TapError(
        "unsupported",
        "the list goes on behind a button, which takes a browser to click",
        'Add needs: ["scripts"] to the tap.',
      );
    const began = now();
    noteInput();
    if (!(await evaluate(clickForMore, this.query))) return undefined;
    const { seen, hasNew } = await this.#awaitNewRows(before, PATIENCE.click, { mayNavigate: true });
    // A button that replaces the rows, as "Next" does, has led to another page.
    const overlaps =
      JSON.stringify(seen.rows[0]) === JSON.stringify(before.rows[0]) || before.hasUndrawnRows || seen.hasUndrawnRows;
    if (hasNew) return this.#pageOf(seen, overlaps);
    await refuseWall();
    const calls = await this.#refuseFailedCalls(began, () => true);
    if (seen.hasUndrawnRows) return this.#pageOf(seen, true);
    const isStuck = seen.rows.length === 0 || (before.pager.isSure && seen.pager.hasButton && calls === 0);
    if (isStuck) throw new TapError("drift", "the button for more of the list gave no rows");
    return undefined;
  }

  /** @type {(before: Seen) => Promise<ListPage | undefined>} */
  async #scroll(before) {
    const began = now();
    for (let step = 0; step < MAX_SCROLLS; step += 1) {
      const { hasMoved, isAtEnd } = await evaluate(scrollForMore, this.query);
      const isLast = isAtEnd || !hasMoved;
      if (!hasMoved && step === 0 && !this.plan.scrolls && !before.isLoading) break;
      const atEnd = this.plan.scrolls ? PATIENCE.knownGrowth : PATIENCE.growth;
      const { seen, hasNew } = await this.#awaitNewRows(
        before,
        before.hasUndrawnRows && step === 0 ? PATIENCE.draw : isLast ? atEnd : 0,
      );
      const shown = new Set(seen.rows.map((row) => JSON.stringify(row)));
      const hasGap = before.hasUndrawnRows && step > 0 && !before.rows.some((row) => shown.has(JSON.stringify(row)));
      if (hasNew && hasGap)
        throw new TapError("timeout", "the list drew its rows too late, so some were scrolled past");
      if (hasNew) return this.#pageOf(seen, true);
      if (!isLast) continue;
      // A pager may come into view only now, and the room that a list keeps at its end may stay blank.
      if (before.hasUndrawnRows || seen.pager.hasButton !== before.pager.hasButton)
        return this.#pageOf({ ...seen, hasUndrawnRows: false, hasScripts: false }, true);
      break;
    }
    // Scrolling also sets off analytics, whose failure loses no rows.
    await this.#refuseFailedCalls(
      began,
      (text) =>
        /page|offset|cursor|after|skip|start|more|next/i.test(text) &&
        !/pageview|collect|track|beacon|event/i.test(text),
    );
    return undefined;
  }

  /**
   * Throws if one of the page's calls to its own site has failed since a time, and returns how many it made.
   * @type {(since: number, mayHoldRows: (request: string) => boolean) => Promise<number | undefined>}
   */
  async #refuseFailedCalls(since, mayHoldRows) {
    if (!overrides("traffic")) return undefined;
    const domainOf = (/** @type {string} */ url) => new URL(url).hostname.split(".").slice(-2).join(".");
    const calls = (await ops.op_requests()).filter((call) => call.began >= since && !call.byTap);
    const failed = calls.findLast(
      ({ url, body, status, finished, fault }) =>
        (fault || (finished && status === null)) &&
        (since > 0 || Number(status) >= 429) &&
        domainOf(url) === domainOf(this.site.origin ?? url) &&
        mayHoldRows(`${url} ${body}`),
    );
    if (failed?.fault) throw TapError.from(failed.fault);
    if (failed) throw new TapError("network", `the page's request to ${displayed(failed.url)} failed`);
    return calls.length;
  }
}
