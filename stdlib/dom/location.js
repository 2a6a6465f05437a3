// `window.location`.

import { sealed } from "./page.js";
import { URL_PARTS } from "./urls.js";

/** @typedef {import("./page.js").Page} Page */

/** @type {WeakMap<Page, object>} */
const locations = new WeakMap();

/**
 * Returns the page's `location`, which has the URL after redirects. Navigating through it is refused.
 * @param {Page} page
 */
export function locationOf(page) {
  let location = locations.get(page);
  if (!location) {
    const url = new URL(page.load().url);
    const parts = Object.fromEntries(URL_PARTS.map((part) => [part, url[part]]));
    const members = { href: url.href, ...parts, toString: () => url.href, [Symbol.toStringTag]: "Location" };
    location = sealed(page, "location", members);
    locations.set(page, location);
  }
  return location;
}
