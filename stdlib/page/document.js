// What `extract` and `paginate` need to know of a page between their tries.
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

/** Which document this is, and whether anything in it could change it. */
export function identifyDocument() {
  const code = "script:not([type*=json i], [type*=template i])";
  const dynamic = `${code}, iframe, frame, meta[http-equiv=refresh i], [onload], [onerror]`;
  return {
    id: `${performance.timeOrigin} ${location.href}`,
    isStatic: !document.querySelector(dynamic),
    scripts: document.scripts.length,
  };
}

export function readLoginState() {
  return { address: location.href, asksForPassword: document.querySelector("input[type=password i]") !== null };
}

/** Hashes of what the page holds, with and without its digits. A script, a frame or a picture that is added is no content. */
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
 * Some taps set `location` on every try, and expect a later one to find the page there. Until `signal` is sent,
 * this keeps them from loading it anew.
 * @param {string} signal
 * @param {boolean} everywhere Whether to stop a navigation to any address, and not only to this one.
 * @param {string} firstUrl The address that redirected to this one.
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
