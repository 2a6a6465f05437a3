/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Click an element",
  intent: "write",
  args: {
    target: { required: true, positional: true, description: "A CSS selector, or visible text" },
    wait: { type: "int", min: 0, description: "Milliseconds to wait for the target" },
  },
  async run(page, { target, wait }) {
    await page.click(target, { timeout: wait });
    return { done: "click" };
  },
};
