// Opens a plan's page and sends its requests, with one set of arguments.
import { now } from "../clock.js";
import { TapError } from "../error.js";
import { parseReply, sendOrThrow } from "../operations/fetch.js";
import { callsAreIdle } from "../operations/idle.js";
import { withBackoff } from "../operations/paginate.js";
import { evaluate, isLive, nav, sleep } from "../operations/primitives.js";
import { ops } from "../ops.js";
import { identifyDocument } from "../page/document.js";
import { awaitLateChanges } from "../run/late-changes.js";
import { toResponse } from "../web/fetch.js";
import { planRun } from "./run-state.js";
import { stepsOf, takeAll } from "./steps/take.js";
import { argumentsIn, fillAddress, fillData, withLogin } from "./template.js";

/** @import { Plan, PlanRequest } from "../plan.js" */
/** @import { Args } from "../tap.js" */

/** In milliseconds: the pause between looks at a live page, and the longest wait for it. */
const POLL_INTERVAL = 60;
const MAX_WAIT = 15_000;
/** How long a page's calls must have been idle before what it shows is trusted, and the longest wait for that. */
const CALLS = { idle: 25, timeout: 2000 };

/** An address without its query, for a message. @param {string} url */
export const displayed = (url) => url.replace(/\?.*/s, "").replace(/\/\/[^/]*@/, "//");

export class Site {
  /**
   * @param {Plan} plan
   * @param {Args} args Read only by name, so that a flag that the plan does not use counts as unread.
   */
  constructor(plan, args) {
    this.plan = plan;
    /** @type {Args} */
    this.args = Object.fromEntries(
      argumentsIn([plan.url, plan.login, plan.steps, plan.request]).map((name) => [name, args[name]]),
    );
    this.url = plan.url === undefined ? undefined : fillAddress(plan.url, this.args);
    const { request } = plan;
    /** @type {PlanRequest | undefined} */
    this.request = request && {
      ...fillData({ ...request, url: "" }, this.args),
      url: fillAddress(request.url, this.args),
    };
    /** @type {string | undefined} */
    this.login = fillData(plan.login, this.args);
    this.origin = URL.parse(this.url ?? this.request?.url ?? "")?.origin;
  }

  /** The same site with the arguments that the tap was forged with, or undefined if those are this one's. */
  control() {
    const usual = Object.fromEntries(
      Object.entries(this.args).map(([name, value]) => [name, planRun.usual[name] ?? value]),
    );
    const control = new Site(this.plan, usual);
    return control.#question() === this.#question() ? undefined : control;
  }

  /** All that the arguments decide, as one text. */
  #question() {
    return JSON.stringify([this.url, this.request, stepsOf(this.plan.steps ?? [], this.args)]);
  }

  /** @param {string} url */
  #withLogin(url) {
    return this.login && new URL(url).origin === this.origin ? withLogin(url, this.login) : url;
  }

  /** Like `load`, and on the plan's own page it then takes the plan's steps. @param {string} url */
  async open(url) {
    const [status, { steps }] = [await this.load(url), this.plan];
    if (steps && url === this.url && status !== 404) await takeAll(stepsOf(steps, this.args));
    return status;
  }

  /**
   * Opens a page, and returns its status. A 404 is left to the caller, since some sites say with it that nothing
   * matched.
   * @param {string} url
   */
  async load(url) {
    // A change of fragment alone would leave the last route's rows in the page.
    if (isLive() && url.includes("#")) await nav("about:blank");
    const { status } = await withBackoff(async () => {
      let opened = await nav(this.#withLogin(url));
      // A browser remembers the login. Left in the address, it would break the page's own `fetch`.
      if (isLive() && this.#withLogin(url) !== url) opened = await nav(url);
      if (Number(opened.status) >= 400 && opened.status !== 404) throw await pageFailure(url, Number(opened.status));
      return opened;
    });
    return status;
  }

  /** @param {PlanRequest} request */
  async send({ url, form, auth, ...options }, isText = false) {
    const body = form ? new URLSearchParams(form) : options.body;
    const reply = await withBackoff(() =>
      sendOrThrow(this.#withLogin(url), { ...options, body, auth: auth === "page" ? auth : undefined }),
    );
    return { data: isText ? await toResponse(reply).text() : await parseReply(reply), headers: new Map(reply.headers) };
  }
}

/** @type {(url: string, status: number) => Promise<TapError>} */
export async function pageFailure(url, status) {
  const wall = await ops.op_wall();
  const error = new TapError(status === 429 ? "rate_limited" : "http_status", `${displayed(url)} answered ${status}`);
  return wall ? TapError.from(wall) : Object.assign(error, { status });
}

/** Throws if the open page is a sign-in form or a challenge. */
export async function refuseWall() {
  const wall = await ops.op_wall();
  if (wall) throw TapError.from(wall);
}

/**
 * Looks at the page until it is ready and has stopped changing. A page that is not ready is given until its calls have
 * been idle for `patience` milliseconds. Without a browser, one look is all there is.
 * @template T
 * @param {() => Promise<T>} look
 * @param {{isReady: (seen: T) => boolean | Promise<boolean>, patience: number, isBusy?: (seen: T) => boolean, mayNavigate?: boolean}} options
 *   With `mayNavigate`, even a page with no scripts may change, since a form of it has just been sent.
 * @returns {Promise<T>}
 */
export async function watch(look, { isReady, patience, isBusy = () => false, mayNavigate = false }) {
  if (!isLive()) return look();
  const began = now();
  let last = "";
  for (;;) {
    const isLate = now() - began > MAX_WAIT;
    try {
      await callsAreIdle(CALLS.idle, CALLS.timeout);
      const seen = await look();
      const [text, hasChanged] = [JSON.stringify(seen), JSON.stringify(seen) !== last];
      last = text;
      if (isLate) return seen;
      if ((await evaluate(identifyDocument)).isStatic && (!mayNavigate || (await isReady(seen)))) return seen;
      const isQuiet = async () =>
        now() - began > patience &&
        !isBusy(seen) &&
        ((await callsAreIdle(patience, 1)) || now() - began > 4 * patience + CALLS.timeout);
      // A ticking clock must not hold a page that is ready.
      if ((await isReady(seen)) ? !hasChanged || now() - began > CALLS.timeout : await isQuiet()) return seen;
    } catch (/** @type {any} */ error) {
      if (!error.lost || isLate) throw error;
    }
    await sleep(POLL_INTERVAL);
  }
}

/** Once a day, waits to see whether a page that looks finished adds to itself. Returns whether it may have. */
export async function checkLateChanges() {
  if (!isLive() || !planRun.awaitsLateChanges) return false;
  planRun.awaitsLateChanges = false;
  planRun.outcome.changedLate = !(await evaluate(identifyDocument)).isStatic && (await awaitLateChanges());
  return planRun.outcome.changedLate !== false;
}
