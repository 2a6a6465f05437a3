// OpenCLI's `page`, built on tap's operations. Its waits are in seconds, and a bare number as a target is a ref from
// the last snapshot.
import { networkCaptureMethods } from "./network-capture.js";

/** @import { Page } from "../../../stdlib/tap.js" */
/** @import { Fields } from "./types.js" */

const FUNCTION = /^(async\s*)?(function\b|\([^()]*\)\s*=>|[\w$]+\s*=>)/;
const MATCHED = { matches_n: 1, match_level: "exact" };

const toTarget = (/** @type {unknown} */ ref) => (/^\d+$/.test(String(ref)) ? `@${ref}` : String(ref));

/** Runs in the page: waits until it has not changed for half a second, or for `most` milliseconds. */
const WAIT_FOR_STABLE_DOM = `(most) => new Promise((done) => {
  let changed = performance.now();
  const [began, watch] = [changed, new MutationObserver(() => { changed = performance.now(); })];
  watch.observe(document, { childList: true, subtree: true, attributes: true });
  const timer = setInterval(() => {
    if (performance.now() - changed < 500 && performance.now() - began < most) return;
    clearInterval(timer);
    done(watch.disconnect());
  }, 25);
})`;

/** @param {Page} tapPage */
export function adaptPage(tapPage) {
  const ignoreNavigation = (/** @type {any} */ error) => (error.lost ? undefined : Promise.reject(error));
  const waitForStableDom = (/** @type {number} */ timeout) =>
    tapPage.eval(`(${WAIT_FOR_STABLE_DOM})(${Number(timeout)})`).catch(ignoreNavigation);
  const waitUntilTrue = (/** @type {string} */ test, /** @type {number} */ seconds) =>
    tapPage.wait(test, seconds * 1000);
  let hasOpened = false;

  const page = {
    ...networkCaptureMethods(tapPage),
    async goto(/** @type {string} */ url, /** @type {Fields} */ { waitUntil, settleMs = 1000 } = {}) {
      await tapPage.nav(url);
      hasOpened = true;
      if (waitUntil === "none") return;
      // OpenCLI does not fail on a page that never finishes loading, so neither does this.
      await waitUntilTrue('document.readyState === "complete"', 15).catch(
        (error) => error.code === "timeout" || Promise.reject(error),
      );
      await waitForStableDom(settleMs);
    },
    /**
     * Evaluates code in the page. A string that holds a function's source is called.
     * @type {(code: any, ...args: any[]) => Promise<any>}
     */
    evaluate(code, ...args) {
      if (typeof code === "function") return tapPage.eval(code, ...args);
      const text = String(code ?? "").trim();
      return tapPage.eval(FUNCTION.test(text) ? `(${text.replace(/;$/, "")}\n)()` : text);
    },
    evaluateWithArgs(/** @type {string} */ code, /** @type {Fields} */ args) {
      return tapPage.eval(`const [${Object.keys(args)}] = ${JSON.stringify(Object.values(args))};\n${code}`);
    },
    async fetchJson(/** @type {string} */ url, /** @type {Fields} */ { method, headers, body } = {}) {
      const type = body === undefined ? {} : { "content-type": "application/json" };
      return tapPage.fetch(url, {
        method,
        headers: { accept: "application/json", ...type, ...headers },
        body: JSON.stringify(body),
      });
    },
    async wait(/** @type {number | Fields} */ what) {
      if (typeof what === "number") {
        await (what >= 1 && hasOpened ? waitForStableDom(what * 1000) : page.sleep(what));
        return;
      }
      if (typeof what.time === "number") return page.sleep(what.time);
      if (what.selector) await tapPage.waitFor(what.selector, (what.timeout ?? 10) * 1000);
      else if (what.text)
        await waitUntilTrue(`document.body?.innerText.includes(${JSON.stringify(what.text)})`, what.timeout ?? 30);
    },
    sleep: (/** @type {number} */ seconds) => tapPage.wait(seconds * 1000),
    getCurrentUrl: () => tapPage.eval("location.href"),
    async getCookies(/** @type {Fields} */ { url, domain } = {}) {
      const host = domain?.replace(/^\./, "");
      const urls =
        url || !host ? [url] : [`https://${host}/`, `https://www.${host}/`, ...(hasOpened ? [undefined] : [])];
      const all = (
        await Promise.all(
          urls
            .filter((candidate) => !candidate || URL.canParse(candidate))
            .map((candidate) => tapPage.cookies(candidate)),
        )
      ).flat();
      const wanted = all.filter((cookie) => !host || `.${cookie.domain}`.endsWith(`.${host}`));
      const distinct = new Map(wanted.map((cookie) => [[cookie.name, cookie.domain, cookie.path].join(), cookie]));
      return [...distinct.values()].map(({ expires = -1, ...cookie }) => ({
        ...cookie,
        expirationDate: expires < 0 ? undefined : expires,
      }));
    },
    snapshot: async () => (await tapPage.state()).text,
    screenshot: async (/** @type {Fields} */ { fullPage } = {}) =>
      (await tapPage.screenshot({ fullPage })).split(",")[1],

    click: (/** @type {string} */ ref) => tapPage.click(toTarget(ref)).then(() => MATCHED),
    hover: (/** @type {string} */ ref) => tapPage.hover(toTarget(ref)).then(() => MATCHED),
    typeText: (/** @type {string} */ ref, /** @type {string} */ text) =>
      tapPage.type(toTarget(ref), text).then(() => MATCHED),
    async fillText(/** @type {string} */ ref, /** @type {string} */ text) {
      await tapPage.fill(toTarget(ref), text);
      return { ...MATCHED, filled: true, verified: true, expected: text, actual: text, length: text.length };
    },
    pressKey: (/** @type {string} */ key) => tapPage.pressKey(key),
    insertText: (/** @type {string} */ text) => tapPage.keyboard(text, "insertText"),
    nativeType: (/** @type {string} */ text) => tapPage.keyboard(text, "insertText"),
    nativeClick: (/** @type {number} */ x, /** @type {number} */ y) => tapPage.pointer(x, y),
    nativeKeyPress(/** @type {string} */ key, /** @type {string[]} */ modifiers = []) {
      return tapPage.pressKey([...modifiers, key].join("+"));
    },
    setFileInput: (/** @type {string[]} */ files, selector = "input[type=file]") => tapPage.upload(selector, files),
    handleJavaScriptDialog: (/** @type {boolean} */ accept, /** @type {string} */ text) => tapPage.dialog(accept, text),

    scroll(direction = "down", pixels = 500) {
      if (direction !== "left" && direction !== "right")
        return tapPage.scroll(direction === "up" ? "up" : "down", pixels);
      return tapPage.eval(`scrollBy(${direction === "left" ? -pixels : Number(pixels)}, 0)`);
    },
    scrollTo: (/** @type {string} */ ref) => tapPage.scroll(toTarget(ref)).then(() => MATCHED),
    async autoScroll({ times = 3, delayMs = 2000 } = {}) {
      for (let count = 0; count < times; count++) {
        const height = await tapPage.eval("scrollTo(0, document.body?.scrollHeight); document.body?.scrollHeight");
        await waitUntilTrue(`document.body?.scrollHeight > ${Number(height)}`, delayMs / 1000).then(
          () => tapPage.wait(100),
          (error) => error.code === "timeout" || Promise.reject(error),
        );
      }
    },
    /** A command has one tab. */
    tabs: async () => [
      { index: 0, active: true, ...(await tapPage.eval("({ url: location.href, title: document.title })")) },
    ],
    async selectTab(/** @type {number | string} */ index) {
      if (index !== 0) throw Object.assign(new Error(`there is no tab ${index}`), { code: "not_found" });
    },
    /** Does nothing, since the tab is closed when the run ends. */
    async closeWindow() {},
  };
  return page;
}
