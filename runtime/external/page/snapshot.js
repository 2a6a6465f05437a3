/**
 * What the runner needs to tell a sign-in form, a challenge or an error page from the page that was meant.
 * @param {boolean} always Whether to give the markup even of a page with too many links to be one of those.
 */
function _snapshot(always) {
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const html = always || document.links.length <= 60 ? document.documentElement.outerHTML.slice(0, 4_000_000) : "";
  const status = timing?.responseStatus || null;
  return JSON.stringify({ url: location.href, status, contentType: document.contentType, html: html.toWellFormed() });
}
