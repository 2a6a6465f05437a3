// Facts about the document as a whole, chiefly those that `extract` and `paginate` check between tries.
import { selectAll } from "./targets.js";

export function baseUrl() {
  return document.baseURI;
}

/**
 * @param {string} selector
 * @param {boolean} live
 */
export function matchesSelector(selector, live) {
  return document.querySelector(selector) !== null || selectAll(selector, live).length > 0;
}

/** Returns an id for this document, whether it lacks anything that could change it, and its number of scripts. */
export function identifyDocument() {
  const code = "script:not([type*=json i], [type*=template i])";
  const dynamic = `${code}, iframe, frame, meta[http-equiv=refresh i], [onload], [onerror]`;
  return {
    id: `${performance.timeOrigin} ${location.href}`,
    isStatic: !document.querySelector(dynamic),
    scripts: document.scripts.length,
  };
}

/** Returns the page's URL, and whether it has a password field. */
export function readLoginState() {
  return { address: location.href, asksForPassword: document.querySelector("input[type=password i]") !== null };
}

/**
 * Hashes the page's text and its number of links: `all` with digits, `words` without. Adding a script, a frame or an
 * image changes neither.
 */
export function hashContent() {
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  let [all, words] = [document.links.length, document.links.length];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.matches("script, style, title")) continue;
    for (const character of node.nodeValue?.trim() ?? "") {
      all = (Math.imul(all, 31) + character.charCodeAt(0)) | 0;
      if (character < "0" || character > "9") words = (Math.imul(words, 31) + character.charCodeAt(0)) | 0;
    }
  }
  return { all, words };
}

/**
 * Blocks reloads until the event named `signal` is dispatched. Some taps set `location` on every try and expect a later
 * try to find the page loaded, which a reload would prevent.
 * @param {string} signal
 * @param {boolean} everywhere Whether to block navigation to any URL, and not only to the current one.
 * @param {string} firstUrl The URL that redirected to the current one.
 */
export function blockNavigation(signal, everywhere, firstUrl) {
  const { navigation } = /** @type {any} */ (globalThis);
  const here = [location.href, performance.getEntriesByType("navigation")[0]?.name, firstUrl];
  const stop = (/** @type {any} */ event) => {
    if (!event.destination.sameDocument && (everywhere || here.includes(event.destination.url))) event.preventDefault();
  };
  navigation?.addEventListener("navigate", stop);
  addEventListener(signal, () => navigation?.removeEventListener("navigate", stop), { once: true });
}

/** @param {string} signal */
export function unblockNavigation(signal) {
  dispatchEvent(new Event(signal));
}

/** The longest time since the page was parsed in which it was loading nothing, in milliseconds. */
export function longestNetworkGap() {
  const [page] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  let [busyUntil, longest] = [page?.domContentLoadedEventEnd ?? 0, 0];
  for (const { startTime, duration } of performance.getEntriesByType("resource")) {
    longest = Math.max(longest, startTime - busyUntil);
    busyUntil = Math.max(busyUntil, startTime + duration);
  }
  return Math.max(longest, performance.now() - busyUntil);
}

export function pageOrigin() {
  return location.origin;
}
