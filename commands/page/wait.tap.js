/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Sleep, or wait until a script is truthy in the page",
  intent: "write",
  args: {
    condition: { default: "1000", positional: true, description: "Milliseconds, or JavaScript" },
    wait: { type: "int", min: 0, description: "Milliseconds to wait for the script" },
  },
  run: async (page, { condition, wait }) => ({ value: (await page.wait(condition, { timeout: wait })) ?? null }),
};
