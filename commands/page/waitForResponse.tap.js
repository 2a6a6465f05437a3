/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Print a reply of the page's own API",
  intent: "read",
  args: {
    pattern: { required: true, positional: true, description: "Part of its URL, where * is anything" },
    wait: { type: "int", min: 0, positional: true, description: "Milliseconds to wait for it" },
  },
  run: (page, { pattern, wait }) => page.waitForResponse(pattern, { timeout: wait }),
};
