/**
 * The page's markup, where it may be a wall: no challenge has many links.
 * @param {boolean} whole
 */
function _markup(whole) {
  return whole || document.links.length <= 60 ? document.documentElement.outerHTML.slice(0, 4_000_000) : "";
}
