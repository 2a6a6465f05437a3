// Emulates the browser-level DevTools endpoint, which `chrome.debugger` lacks. It exposes only the tabs that it opened.
import { cookieCommand } from "./cookies.js";
import { restoreFocus } from "./focus.js";
import { suspendFor } from "./prediction.js";
import { attachFailed, CANCELLED, DETACHED_BY_BROWSER, noBrowser, PAUSED } from "./refusals.js";
import * as tabs from "./tabs.js";

/** @typedef {Record<string, any>} Fields */
/** @typedef {{id: number, method: string, params: Fields, sessionId?: string}} Command */

/**
 * @typedef {object} Tab
 * @property {Driver} driver
 * @property {number} tabId
 * @property {string} targetId Also the id of its own session.
 * @property {string} [openerId]
 * @property {Set<string>} frames The sessions of its frames in other processes.
 * @property {boolean} [closing]
 */

/** How long an error from a tab that has gone is held back, so that `close` can report the real reason first. */
const TAB_ERROR_DELAY_MS = 500;

/** @type {Map<number | undefined, Tab>} */
const attached = new Map();

chrome.debugger.onEvent.addListener(({ tabId, sessionId }, method, params) => {
  const tab = attached.get(tabId);
  tab?.driver.onEvent(tab, sessionId, method, params ?? {});
});

chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
  const tab = attached.get(tabId);
  if (!tab) return;
  const detachError = async () =>
    (await tabs.exists(tab.tabId)) ? DETACHED_BY_BROWSER : noBrowser("the tab was closed during the run");
  tab.driver.close(tab, reason === "canceled_by_user" ? CANCELLED : await detachError());
});

// A tab's `openerTabId` can wrongly name the user's active tab. This event names the real opener.
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) => {
  const opener = attached.get(sourceTabId);
  opener?.driver.adopt(tabId, opener);
});

/** Serves one client of the native host, and owns the tabs that the client opens. */
export class Driver {
  /** The tabs, by target id. @type {Map<string, Tab>} */
  tabs = new Map();
  /** The name of each run under way. @type {Map<number, string>} */
  runs = new Map();
  #send;
  #state;
  #onChange;
  /** Counts calls to `stop`, so that a tab which was still opening during one is closed too. */
  #stopCount = 0;

  /**
   * @param {(message: object) => void} send
   * @param {{paused: boolean}} state
   * @param {() => void} onChange
   */
  constructor(send, state, onChange) {
    this.#send = send;
    this.#state = state;
    this.#onChange = onChange;
  }

  /**
   * Runs a command and sends its reply. Nothing is awaited before it is passed on, so commands keep their order.
   * @param {Command} command
   */
  async handleCommand({ id, method, params, sessionId }) {
    try {
      const result = await (sessionId
        ? this.#sendToTab(sessionId, method, params)
        : this.#handleBrowserCommand(method, params));
      this.#send({ id, result: result ?? {} });
    } catch (error) {
      if (!(error instanceof Error)) return this.#send({ id, error });
      // Chrome passes on protocol errors as JSON. Any other error means that the tab has gone, and `close` reports why.
      if (error.message.startsWith("{")) return this.#send({ id, error: JSON.parse(error.message) });
      setTimeout(() => this.#send({ id, error: { message: error.message } }), sessionId ? TAB_ERROR_DELAY_MS : 0);
    }
  }

  /**
   * @param {string} sessionId
   * @param {string} method
   * @param {Fields} params
   */
  #sendToTab(sessionId, method, params) {
    const own = this.tabs.get(sessionId);
    const tab = own ?? [...this.tabs.values()].find((candidate) => candidate.frames.has(sessionId));
    if (!tab) throw noBrowser("the tab has gone");
    return chrome.debugger.sendCommand({ tabId: tab.tabId, sessionId: own ? undefined : sessionId }, method, params);
  }

  /**
   * @param {string} method
   * @param {Fields} params
   */
  async #handleBrowserCommand(method, params) {
    const tab = this.tabs.get(params.targetId);
    switch (method) {
      case "Tap.state":
        return { version: chrome.runtime.getManifest().version, paused: this.#state.paused };
      case "Tap.reload":
        return chrome.runtime.reload();
      case "Tap.guard":
        return tab && suspendFor(tab.tabId);
      case "Tap.end":
        this.runs.delete(params.run);
        return this.#onChange();
      case "Browser.getVersion":
        return { userAgent: navigator.userAgent };
      case "Target.getTargets":
        return { targetInfos: await this.#targets() };
      case "Target.closeTarget":
        return tab && this.close(tab, noBrowser("the tab was closed"));
    }
    if (this.#state.paused) throw PAUSED;
    switch (method) {
      case "Tap.begin":
        this.runs.set(params.run, params.name);
        return this.#onChange();
      case "Target.createTarget":
        return { targetId: (await this.#attach(tabs.open())).targetId };
      case "Target.attachToTarget":
        if (!tab) throw noBrowser("the tab has gone");
        return { sessionId: tab.targetId };
      case "Network.getCookies":
      case "Network.setCookies":
        return cookieCommand(method, params);
    }
    throw { code: "unsupported", message: `the extension has no ${method}`, hint: "Use --runtime chrome." };
  }

  async #targets() {
    const all = await chrome.debugger.getTargets();
    return all.flatMap(({ id, url, title }) => {
      const tab = this.tabs.get(id);
      return tab ? { type: "page", targetId: id, url, title, openerId: tab.openerId } : [];
    });
  }

  /**
   * @param {Promise<number> | number} opening
   * @param {string} [openerId]
   */
  async #attach(opening, openerId) {
    const stopCount = this.#stopCount;
    const tabId = await opening;
    try {
      await chrome.debugger.attach({ tabId }, "1.3").catch((error) => Promise.reject(attachFailed(error.message)));
      const targetId = (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId)?.id;
      if (!targetId || stopCount !== this.#stopCount) throw noBrowser("the tab was closed as it opened");
      /** @type {Tab} */
      const tab = { driver: this, tabId, targetId, openerId, frames: new Set() };
      this.tabs.set(targetId, tab);
      attached.set(tabId, tab);
      this.#onChange();
      return tab;
    } catch (error) {
      tabs.close(tabId);
      throw error;
    }
  }

  /**
   * @param {Tab} tab
   * @param {string | undefined} frame
   * @param {string} method
   * @param {Fields} params
   */
  onEvent(tab, frame, method, params) {
    if (tab.closing) {
      // "Leave this page?" would keep the tab open.
      if (method !== "Page.javascriptDialogOpening") return;
      return void chrome.debugger.sendCommand({ tabId: tab.tabId }, "Page.handleJavaScriptDialog", { accept: true });
    }
    if (method === "Target.attachedToTarget") tab.frames.add(params.sessionId);
    if (method === "Target.detachedFromTarget") tab.frames.delete(params.sessionId);
    this.#send({ sessionId: frame ?? tab.targetId, method, params });
  }

  /**
   * Attaches to a tab or pop-up that one of our pages has opened.
   * @param {number} tabId
   * @param {Tab} opener
   */
  async adopt(tabId, opener) {
    const claimed = chrome.tabs.get(tabId).then(async (opened) => {
      await restoreFocus(opened).catch(() => {});
      return tabs.claim(opened);
    });
    const tab = await this.#attach(claimed, opener.targetId).catch(() => undefined);
    if (tab && opener.closing) this.close(tab, noBrowser("the tab was closed"));
  }

  /**
   * Closes a tab, and the windows that it opened.
   * @param {Tab} tab
   * @param {import("./refusals.js").Refusal} why
   */
  async close(tab, why) {
    if (!this.tabs.delete(tab.targetId)) return;
    tab.closing = true;
    for (const sessionId of [tab.targetId, ...tab.frames]) {
      this.#send({ method: "Target.detachedFromTarget", params: { sessionId, why } });
    }
    const windows = [...this.tabs.values()].filter((candidate) => candidate.openerId === tab.targetId);
    await Promise.all([tabs.close(tab.tabId), ...windows.map((popup) => this.close(popup, why))]);
    attached.delete(tab.tabId);
    this.#onChange();
  }

  /** @param {string} why */
  stop(why) {
    this.#stopCount++;
    for (const tab of this.tabs.values()) this.close(tab, noBrowser(why, PAUSED.hint));
  }
}
