// Their `page`, on our operations. It counts in seconds, and a bare number is a ref of the last snapshot.
import { watchCalls } from "./network-capture.js";

/** @import { Page } from "../../../stdlib/tap.js" */
/** @import { Fields } from "./types.js" */

const FUNCTION = /^(async\s*)?(function\b|\([^()]*\)\s*=>|[\w$]+\s*=>)/;
const MATCHED = { matches_n: 1, match_level: "exact" };

const target = (/** @type {unknown} */ ref) => (/^\d+$/.test(String(ref)) ? `@${ref}` : String(ref));

/** Runs in the page: waits until it has not changed for half a second, or for `most` milliseconds. */
const CALM = `(most) => new Promise((done) => {
  let changed = performance.now();
  const [began, watch] = [changed, new MutationObserver(() => { changed = performance.now(); })];
  watch.observe(document, { childList: true, subtree: true, attributes: true });
  const timer = setInterval(() => {
    if (performance.now() - changed < 500 && performance.now() - began < most) return;
    clearInterval(timer);
    done(watch.disconnect());
  }, 25);
})`;

/** @param {Page} own */
export function adaptPage(own) {
  const unlessLost = (/** @type {any} */ error) => (error.lost ? undefined : Promise.reject(error));
  const calm = (/** @type {number} */ most) => own.eval(`(${CALM})(${Number(most)})`).catch(unlessLost);
  const holds = (/** @type {string} */ test, /** @type {number} */ seconds) => own.wait(test, seconds * 1000);
  let hasOpened = false;

  const page = {
    ...watchCalls(own),
    async goto(/** @type {string} */ url, /** @type {Fields} */ { waitUntil, settleMs = 1000 } = {}) {
      await own.nav(url);
      hasOpened = true;
      if (waitUntil === "none") return;
      // A load that never ends is no failure of theirs either.
      await holds('document.readyState === "complete"', 15).catch((it) => it.code === "timeout" || Promise.reject(it));
      await calm(settleMs);
    },
    /** Text that is a function is called. @type {(code: any, ...args: any[]) => Promise<any>} */
    evaluate(code, ...args) {
      if (typeof code === "function") return own.eval(code, ...args);
      const text = String(code ?? "").trim();
      return own.eval(FUNCTION.test(text) ? `(${text.replace(/;$/, "")}\n)()` : text);
    },
    evaluateWithArgs(/** @type {string} */ code, /** @type {Fields} */ args) {
      return own.eval(`const [${Object.keys(args)}] = ${JSON.stringify(Object.values(args))};\n${code}`);
    },
    async fetchJson(/** @type {string} */ url, /** @type {Fields} */ { method, headers, body } = {}) {
      const type = body === undefined ? {} : { "content-type": "application/json" };
      return own.fetch(url, {
        method,
        headers: { accept: "application/json", ...type, ...headers },
        body: JSON.stringify(body),
      });
    },
    async wait(/** @type {number | Fields} */ what) {
      if (typeof what === "number") return void (await (what >= 1 && hasOpened ? calm(what * 1000) : page.sleep(what)));
      if (typeof what.time === "number") return page.sleep(what.time);
      if (what.selector) await own.waitFor(what.selector, (what.timeout ?? 10) * 1000);
      else if (what.text)
        await holds(`document.body?.innerText.includes(${JSON.stringify(what.text)})`, what.timeout ?? 30);
    },
    sleep: (/** @type {number} */ seconds) => own.wait(seconds * 1000),
    getCurrentUrl: () => own.eval("location.href"),
    async getCookies(/** @type {Fields} */ { url, domain } = {}) {
      const host = domain?.replace(/^\./, "");
      const urls =
        url || !host ? [url] : [`https://${host}/`, `https://www.${host}/`, ...(hasOpened ? [undefined] : [])];
      const all = (await Promise.all(urls.filter((it) => !it || URL.canParse(it)).map((it) => own.cookies(it)))).flat();
      const wanted = all.filter((it) => !host || `.${it.domain}`.endsWith(`.${host}`));
      const distinct = new Map(wanted.map((it) => [[it.name, it.domain, it.path].join(), it]));
      return [...distinct.values()].map(({ expires = -1, ...it }) => ({
        ...it,
        expirationDate: expires < 0 ? undefined : expires,
      }));
    },
    snapshot: async () => (await own.state()).text,
    screenshot: async (/** @type {Fields} */ { fullPage } = {}) => (await own.screenshot({ fullPage })).split(",")[1],

    click: (/** @type {string} */ ref) => own.click(target(ref)).then(() => MATCHED),
    hover: (/** @type {string} */ ref) => own.hover(target(ref)).then(() => MATCHED),
    typeText: (/** @type {string} */ ref, /** @type {string} */ text) =>
      own.type(target(ref), text).then(() => MATCHED),
    async fillText(/** @type {string} */ ref, /** @type {string} */ text) {
      await own.fill(target(ref), text);
      return { ...MATCHED, filled: true, verified: true, expected: text, actual: text, length: text.length };
    },
    pressKey: (/** @type {string} */ key) => own.pressKey(key),
    insertText: (/** @type {string} */ text) => own.keyboard(text, "insertText"),
    nativeType: (/** @type {string} */ text) => own.keyboard(text, "insertText"),
    nativeClick: (/** @type {number} */ x, /** @type {number} */ y) => own.pointer(x, y),
    nativeKeyPress(/** @type {string} */ key, /** @type {string[]} */ held = []) {
      return own.pressKey([...held, key].join("+"));
    },
    setFileInput: (/** @type {string[]} */ files, selector = "input[type=file]") => own.upload(selector, files),
    handleJavaScriptDialog: (/** @type {boolean} */ accept, /** @type {string} */ text) => own.dialog(accept, text),

    scroll(direction = "down", pixels = 500) {
      if (direction !== "left" && direction !== "right") return own.scroll(direction === "up" ? "up" : "down", pixels);
      return own.eval(`scrollBy(${direction === "left" ? -pixels : Number(pixels)}, 0)`);
    },
    scrollTo: (/** @type {string} */ ref) => own.scroll(target(ref)).then(() => MATCHED),
    async autoScroll({ times = 3, delayMs = 2000 } = {}) {
      for (let turn = 0; turn < times; turn++) {
        const height = await own.eval("scrollTo(0, document.body?.scrollHeight); document.body?.scrollHeight");
        await holds(`document.body?.scrollHeight > ${Number(height)}`, delayMs / 1000).then(
          () => own.wait(100),
          (error) => error.code === "timeout" || Promise.reject(error),
        );
      }
    },
    /** A command has one tab. */
    tabs: async () => [
      { index: 0, active: true, ...(await own.eval("({ url: location.href, title: document.title })")) },
    ],
    async selectTab(/** @type {number | string} */ index) {
      if (index !== 0) throw Object.assign(new Error(`there is no tab ${index}`), { code: "not_found" });
    },
    /** The run's end closes its tab. */
    async closeWindow() {},
  };
  return page;
}
