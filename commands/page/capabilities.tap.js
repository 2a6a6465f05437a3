/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Show what the runtime can do",
  intent: "read",
  run: (page) => page.capabilities(),
};
