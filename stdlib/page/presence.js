// What `extract` needs to know of a page between its tries.
import { selectAll } from "./targets.js";

/**
 * @param {string} selector
 * @param {boolean} live
 */
export function matchesSelector(selector, live) {
  return document.querySelector(selector) !== null || selectAll(selector, live).length > 0;
}

/** Which document this is, and whether anything in it could change it. */
export function identify() {
  const code = "script:not([type*=json i], [type*=template i])";
  const movers = `${code}, iframe, frame, meta[http-equiv=refresh i], [onload], [onerror]`;
  return {
    id: `${performance.timeOrigin} ${location.href}`,
    fixed: !document.querySelector(movers),
    scripts: document.scripts.length,
  };
}

/**
 * Some taps set `location` on every try, and expect a later one to find the page there. Until `signal` is sent,
 * this keeps them from loading it anew.
 * @param {string} signal
 * @param {boolean} everywhere Whether to stop a navigation to any address, and not only to this one.
 * @param {string} first The address that redirected to this one.
 */
export function holdStill(signal, everywhere, first) {
  const { navigation } = /** @type {any} */ (globalThis);
  const here = [location.href, performance.getEntriesByType("navigation")[0]?.name, first];
  const stop = (/** @type {any} */ event) => {
    if (!event.destination.sameDocument && (everywhere || here.includes(event.destination.url))) event.preventDefault();
  };
  navigation?.addEventListener("navigate", stop);
  addEventListener(signal, () => navigation?.removeEventListener("navigate", stop), { once: true });
}

/** @param {string} signal */
export function letGo(signal) {
  dispatchEvent(new Event(signal));
}
