// Opens the pages that the forge looks at. It sends only GET requests, and clicks nothing but a list's own button for more,
// and what the user did to get to the list.
import { clickForMore, readList } from "../../stdlib/plans/in-page.js";
import { withLogin, withoutLogins } from "../../stdlib/plans/template.js";
import { loginFor } from "./credentials.js";
import { scrollAll } from "./page/facts.js";

/** @import { PlanStep } from "../../stdlib/steps.js" */
/** @import { Args, Page } from "../../stdlib/tap.js" */
/** @import { Credentials } from "./credentials.js" */

/** How long to wait for the network to go idle: after the page loads, and after it is scrolled or clicked. */
const LOAD_TIMEOUT_MS = 8000;
const ACTION_TIMEOUT_MS = 4000;
const NETWORK_IDLE_MS = 500;
/** How long an application with no text yet is given to start, and how much text shows that it has. */
const START = { timeout: 8000, length: 40 };
const REDRAW_MS = 200;

export class Visit {
  #url = "";
  #hasClicked = false;
  /** The steps that lead from the first address to what is asked for. @type {{url: string, steps: PlanStep[], args: Args} | undefined} */
  route;
  /** The ids of the calls that the page had made before those steps. @type {number[]} */
  earlierCalls = [];

  /**
   * @param {Page} page
   * @param {boolean} isBrowser
   * @param {Credentials} credentials
   */
  constructor(page, isBrowser, credentials) {
    this.page = page;
    this.isBrowser = isBrowser;
    this.credentials = credentials;
  }

  /** @param {string} url With no user or password. */
  async open(url) {
    [this.#url, this.#hasClicked] = [url, false];
    // A change of fragment alone would load nothing.
    if (this.isBrowser && url.includes("#")) await this.page.nav("about:blank");
    const login = loginFor(url, this.credentials);
    const opened = await this.page.nav(login ? withLogin(url, login.value) : url);
    // A browser remembers the login. Left in the address, it would break the page's own `fetch`.
    const reached = withoutLogins(login && this.isBrowser ? await this.page.nav(url) : opened);
    if (this.route?.url === url) await this.#takeSteps(this.route);
    return reached;
  }

  /** @param {{steps: PlanStep[], args: Args}} route */
  async #takeSteps({ steps, args }) {
    await this.settle();
    this.earlierCalls = (await this.page.network()).map(({ id }) => id);
    await this.page.perform({ steps }, args);
  }

  /** Waits for the page's scripts to fill it. */
  async settle() {
    if (!this.isBrowser) return;
    await this.page.waitForNetwork(LOAD_TIMEOUT_MS, NETWORK_IDLE_MS);
    const hasStarted = `document.body.innerText.trim().length > ${START.length} || !document.querySelector("script[src]")`;
    if (await this.page.eval(hasStarted)) return;
    await this.page.wait(hasStarted, START.timeout).catch(() => {});
    await this.page.waitForNetwork(LOAD_TIMEOUT_MS, NETWORK_IDLE_MS);
  }

  /** Scrolls to the end and back, and returns whether that changed the page's words. */
  async scroll() {
    if (!this.isBrowser) return false;
    const before = await this.page.eval(scrollAll, true).catch(() => "");
    await this.page.waitForNetwork(ACTION_TIMEOUT_MS, NETWORK_IDLE_MS);
    const after = await this.page.eval(scrollAll, false).catch(() => "");
    const known = new Set(before.split("\n"));
    const hasChanged = after.split("\n").filter((line) => !known.has(line)).length > 1;
    if (hasChanged) await this.page.wait(REDRAW_MS);
    return hasChanged;
  }

  /**
   * Looks at how a list goes on. If it is by a button, and the page has an API, the button is clicked to see its call.
   * @param {Parameters<typeof readList>[0]} query
   * @param {boolean} hasApi
   */
  async askForMore(query, hasApi) {
    const { pager, hasUndrawnRows } = await this.page.eval(readList, query);
    if (this.isBrowser && hasApi && pager.hasButton) {
      this.#hasClicked = await this.page.eval(clickForMore, query);
      await this.page.waitForNetwork(ACTION_TIMEOUT_MS, NETWORK_IDLE_MS);
    }
    return { hasLink: Boolean(pager.href), hasButton: pager.hasButton, hasUndrawnRows };
  }

  /** Opens the page again, if a click has left it on another page of its list. */
  async restore() {
    if (!this.#hasClicked) return;
    await this.open(this.#url);
    await this.settle();
    await this.scroll();
  }
}
