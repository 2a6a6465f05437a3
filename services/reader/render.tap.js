// Returns a page's HTML once its scripts have filled it, for `tap read` and `tap crawl`.

/** How long to wait for a page that still has little text to fill. */
const FILL_TIMEOUT_MS = 3000;
/** A page with less text than this may still be filling. */
const SPARSE_CHARS = 200;
const NETWORK_IDLE_MS = 300;
const POLL_INTERVAL_MS = 200;

/**
 * Runs in the page. Returns its HTML, with hidden elements marked `hidden` and shadow trees flattened into their hosts.
 */
function markup() {
  const inert = document.implementation.createHTMLDocument();
  /** @type {(node: Node, into: Node) => void} */
  function copy(node, into) {
    const isSlot = node instanceof HTMLSlotElement && node.getRootNode() !== document;
    const own = isSlot ? into : into.appendChild(inert.importNode(node, false));
    if (node instanceof HTMLScriptElement && /^math\/tex|ld\+json/.test(node.type)) own.textContent = node.text;
    if (!(node instanceof Element) || node.matches("script, style, noscript")) return;
    const isHidden = !isSlot && getComputedStyle(node).display === "none";
    if (isHidden && !node.closest("head")) /** @type {Element} */ (own).setAttribute("hidden", "");
    for (const child of isSlot ? node.assignedNodes({ flatten: true }) : (node.shadowRoot ?? node).childNodes)
      copy(child, own);
  }
  const holder = inert.createDocumentFragment();
  copy(document.documentElement, holder);
  return `<!doctype html>${holder.firstElementChild?.outerHTML}`;
}

/**
 * Runs in the page. Returns the length of the visible text, or -1 while the selector matches nothing.
 * @param {string} selector
 */
function textLength(selector) {
  const element = document.querySelector(selector || "body");
  // biome-ignore lint/performance/useDomNodeTextContent: Scripts and hidden text must not count.
  return element ? (element instanceof HTMLElement ? element.innerText : element.textContent).trim().length : -1;
}

/**
 * Whether an API call of the page's has no answer yet. `undefined` on a runtime that cannot see them.
 * @param {import("../../stdlib/tap.js").Page} page
 */
function hasOpenCall(page) {
  return page.network().then(
    (calls) => calls.some((call) => call.status === null && !call.finished),
    (error) => (error.code === "unsupported" ? undefined : Promise.reject(error)),
  );
}

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Give a page's markup, once its scripts have settled",
  intent: "read",
  hosts: ["*"],
  needs: ["scripts"],
  args: { url: { required: true }, selector: { default: "" }, settle: { type: "number", required: true } },

  async run(page, { url, selector, settle }) {
    await page.nav(url);
    const began = Date.now();
    for (let last = await page.eval(textLength, selector); ; ) {
      await page.waitForNetwork(FILL_TIMEOUT_MS, NETWORK_IDLE_MS);
      await page.wait(POLL_INTERVAL_MS);
      const now = await page.eval(textLength, selector);
      const waited = Date.now() - began;
      const isLoading = await hasOpenCall(page);
      const isFull = now >= (selector ? 1 : SPARSE_CHARS);
      // Where the runtime cannot tell whether a call is open, a sparse page gets all the time there is.
      const hasStopped = isLoading === undefined ? waited > 1000 * settle : waited > FILL_TIMEOUT_MS && !isLoading;
      if (now === last && (isFull || hasStopped)) return { html: await page.eval(markup) };
      if (waited > 1000 * settle) {
        return { html: await page.eval(markup), warning: `the page had not settled after ${settle} s` };
      }
      last = now;
    }
  },
};
