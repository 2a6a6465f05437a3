/**
 * Returns the page's markup if it may be a wall, and otherwise "". A challenge page never has many links.
 * @param {boolean} whole Whether to return the markup however many links it has.
 */
function _markup(whole) {
  return whole || document.links.length <= 60 ? document.documentElement.outerHTML.slice(0, 4_000_000) : "";
}
