/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "List the page's storage",
  intent: "read",
  args: {
    type: { choices: ["local", "session"], default: "local", positional: true, description: "Which" },
  },
  columns: ["key", "value"],
  run: async (page, { type }) => Object.entries(await page.storage(type)).map(([key, value]) => ({ key, value })),
};
