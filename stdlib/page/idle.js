// Counts the page's open requests from inside it, on a runtime that cannot see them.

/**
 * Returns the milliseconds since the page last had a request open. The first call hooks `fetch` and `XMLHttpRequest`; a
 * request that began before it is noticed only when it ends.
 */
export function networkIdleTime() {
  const page = /** @type {any} */ (globalThis);
  const key = Symbol.for("tap.requests");
  if (!page[key]) {
    const requests = { open: 0, last: performance.now() };
    Object.defineProperty(page, key, { value: requests });
    const count = (/** @type {number} */ change) => {
      Object.assign(requests, { open: requests.open + change, last: performance.now() });
    };
    new PerformanceObserver(() => count(0)).observe({ type: "resource" });
    const [fetch, send] = [page.fetch, XMLHttpRequest.prototype.send];
    page.fetch = (/** @type {unknown[]} */ ...args) => {
      count(1);
      return fetch(...args).finally(() => count(-1));
    };
    XMLHttpRequest.prototype.send = function (body) {
      count(1);
      this.addEventListener("loadend", () => count(-1), { once: true });
      send.call(this, body);
    };
  }
  return page[key].open > 0 || document.readyState !== "complete" ? 0 : performance.now() - page[key].last;
}
