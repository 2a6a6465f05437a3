// `eval` where there is no browser. Page code runs in this engine, with a window of its own in front of the globals.
import { uncertaintyOf } from "../dom/uncertainty.js";
import { openWindow } from "../dom/window.js";
import { isWrite } from "../effects.js";
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import { warnings } from "../warnings.js";
import { send, toResponse } from "../web/fetch.js";
import { Request } from "../web/messages.js";
import { evalWithin } from "./tap-page-script.js";

/** @import { Incoming, Markup } from "../host.js" */

/** @type {Map<string, Map<string, string>>} */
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

/** One navigation. Its markup is downloaded when a script first looks at it, or when its API refuses without it. */
class StaticPage {
  /** @type {Markup | undefined} */
  #markup;
  #hasFetched = false;
  #isFinal = false;
  #isParsed = false;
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
      setCookie: (line) => ops.op_page_set_cookie(line),
      userAgent: ops.op_settings().userAgent,
      storage: (type) => this.#storage(type),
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

  /** Whether another try could differ: only if it reads an API, has had no refusal for good, and has sent no write. */
  get mayChange() {
    return this.#hasFetched && !this.#isFinal;
  }

  /** Tells the host why a browser might show this page otherwise, if it might, and if the tap has looked at it. */
  noteUncertainty(readsInnerText = false) {
    const uncertainty = this.#isParsed && uncertaintyOf(this.#tree(), readsInnerText);
    if (uncertainty) ops.op_page_note_uncertainty(uncertainty);
    return uncertainty;
  }

  /**
   * A write can be sent only once, so where the browser would have to confirm this run, it is left to the browser.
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
    // What cannot be sent twice needs its cookies the first time.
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
 * Whether the page might change this answer: by a cookie, or by a redirect that moves a relative address.
 * @param {Incoming} reply
 * @param {boolean} relative
 */
function mayNeedPageLoad({ fault, status }, relative) {
  return fault !== null && status < 500 && status !== 429 && (status !== 404 || relative);
}

export const currentPage = () => current;

/**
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
 * In a page, a browser would have done better. On the host there is nothing better to move to.
 * @param {string} what
 */
export function reportUnsupported(what) {
  if (evaluating) ops.op_page_note(what);
  else warnings.add(`the tap used ${what}`);
}
