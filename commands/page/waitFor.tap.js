/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Wait until an element is there",
  intent: "read",
  args: {
    target: { required: true, positional: true, description: "A CSS selector, or visible text" },
    wait: { type: "int", min: 0, positional: true, description: "Milliseconds to wait for it" },
  },
  async run(page, { target, wait }) {
    await page.waitFor(target, wait);
    return { done: "waitFor" };
  },
};
