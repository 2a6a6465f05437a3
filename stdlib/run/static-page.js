// `eval` where there is no browser. Page code runs in this engine, with a window of its own in front of the globals.
import { uncertaintyOf } from "../dom/uncertainty.js";
import { openWindow } from "../dom/window.js";
import { isWrite } from "../effects.js";
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import { hasStoredLogin, leaveToBrowser, storedPage } from "../stored-login.js";
import { warnings } from "../warnings.js";
import { send, toResponse } from "../web/fetch.js";
import { Request } from "../web/messages.js";
import { evalWithin } from "./tap-page-script.js";

/** @import { Incoming, Markup } from "../host.js" */

/**
 * Web storage by type and origin, which outlasts a navigation.
 * @type {Map<string, Map<string, string>>}
 */
const storages = new Map();

/** @type {StaticPage | undefined} */
let current;
let evaluating = 0;
/** Set while a browser may yet take over from this run. @type {{readsInnerText: boolean} | undefined} */
let trial;

/** @param {typeof trial} setting */
export function setTrial(setting) {
  trial = setting;
}

/**
 * One navigation. The markup is downloaded lazily: when a script first reads it, or when an API request fails without
 * the page's cookies.
 */
class StaticPage {
  /** @type {Markup | undefined} */
  #markup;
  #hasFetched = false;
  #isFinal = false;
  #isParsed = false;
  #hasUsedStorage = false;
  #tree;

  /**
   * @param {number} id
   * @param {string} url
   */
  constructor(id, url) {
    this.id = id;
    this.url = url;
    const { window, scope, tree } = openWindow({
      url,
      load: () => ({ ...this.#load(), referrer: "" }),
      fetch: /** @type {any} */ (this.#fetch.bind(this)),
      cookie: () => ops.op_page_cookie(),
      setCookie: (line) => {
        leaveToBrowser("setting a cookie");
        ops.op_page_set_cookie(line);
      },
      userAgent: ops.op_settings().userAgent,
      storage: (type) => this.#storage(type),
      storedItems: () => this.#storedItems(),
      note: (what) => ops.op_page_note(what),
      willParse: (isText) => {
        if (isText) ops.op_page_check_text();
        this.#isParsed = true;
      },
    });
    this.#tree = tree;
    this.evaluate = evalWithin(scope).bind(window);
  }

  get loaded() {
    return this.#markup !== undefined;
  }

  /**
   * Whether a retry could give another result: the script has called `fetch`, only to read, and no request has failed.
   */
  get mayChange() {
    return this.#hasFetched && !this.#isFinal;
  }

  /**
   * Tells the host why a browser might show this page differently, if there is a reason and the tap has read the page.
   * Returns that reason.
   */
  noteUncertainty(readsInnerText = false) {
    const mayBeStale = hasStoredLogin() && (!this.#isParsed || this.#hasUsedStorage);
    const uncertainty =
      (this.#isParsed && uncertaintyOf(this.#tree(), readsInnerText)) ||
      (mayBeStale && { reason: "a browser may have a newer login", resources: "" });
    if (uncertainty) ops.op_page_note_uncertainty(uncertainty);
    return uncertainty;
  }

  /**
   * Refuses a write if a browser would have to repeat this run to confirm it, since a write must be sent only once.
   * @param {string} method
   */
  #leaveWriteToBrowser(method) {
    if (!trial || !isWrite(method) || !this.loaded) return;
    this.#tree();
    if (!this.noteUncertainty(trial.readsInnerText)) return;
    ops.op_page_note(`a ${method} request from this page`);
    throw new TapError("unsupported", `its ${method} request can be sent only once`);
  }

  /** Downloads the page for its cookies. If that fails, the API's own answer is the one to report. */
  warmUp() {
    try {
      return Boolean(this.#load());
    } catch {
      return false;
    }
  }

  #load() {
    this.#markup ??= ops.op_page_load();
    this.url = this.#markup.url;
    return this.#markup;
  }

  /** In a run with a browser's logins, the page's local storage. Only the browser has one that was never copied. */
  #storedItems() {
    const items = storedPage(new URL(this.#load().url).origin)?.storage;
    if (!items) leaveToBrowser("the page's local storage");
    this.#hasUsedStorage = true;
    return items;
  }

  /** @param {string} type */
  #storage(type) {
    const key = `${type} ${new URL(this.#load().url).origin}`;
    const storage = storages.get(key) ?? new Map();
    storages.set(key, storage);
    return storage;
  }

  /**
   * @param {unknown} input
   * @param {Record<string, any>} [init]
   */
  async #fetch(input, init) {
    const request = new Request(input, init);
    const address = request.url;
    const relative = !URL.canParse(address);
    this.#hasFetched = true;
    this.#isFinal ||= !request.isSafe;
    // A write cannot be retried, so it needs the page's cookies the first time.
    if (!request.isSafe) this.warmUp();
    this.#leaveWriteToBrowser(request.method);
    const sendRequest = () => {
      const base = relative && !address.startsWith("/") ? this.evaluate("document.baseURI") : this.url;
      request.url = new URL(address, String(base)).href;
      return send(request, { page: this.url });
    };
    const cold = !this.loaded && request.isSafe;
    let reply = await sendRequest();
    if (cold && mayNeedPageLoad(reply, relative) && this.warmUp()) reply = await sendRequest();
    this.#isFinal ||= reply.fault !== null;
    return toResponse(reply);
  }
}

/**
 * Whether loading the page might fix this failed response, by setting a cookie or by a redirect that changes the base
 * of a relative URL.
 * @param {Incoming} reply
 * @param {boolean} relative
 */
function mayNeedPageLoad({ fault, status }, relative) {
  return fault !== null && status < 500 && status !== 429 && (status !== 404 || relative);
}

export const currentPage = () => current;

/**
 * Runs a script in the static page of navigation `id`, which replaces the current page if it is another.
 * @param {number} id
 * @param {string} url
 * @param {string} source
 */
export async function evaluate(id, url, source) {
  if (current?.id !== id) current = new StaticPage(id, url);
  evaluating += 1;
  try {
    return await current.evaluate(source);
  } finally {
    evaluating -= 1;
  }
}

/**
 * Reports the use of a feature that this engine lacks. In page code it tells the host, since a browser would have the
 * feature. In the tap's own code no runtime would, so it only warns.
 * @param {string} what
 */
export function reportUnsupported(what) {
  if (evaluating) ops.op_page_note(what);
  else warnings.add(`the tap used ${what}`);
}
