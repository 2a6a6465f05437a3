/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "List the page's cookies",
  intent: "read",
  run: (page) => page.cookies(),
};
