/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Move the pointer over an element",
  intent: "write",
  args: {
    target: { required: true, positional: true, description: "A CSS selector, or visible text" },
    wait: { type: "int", min: 0, description: "Milliseconds to wait for the target" },
  },
  async run(page, { target, wait }) {
    await page.hover(target, { timeout: wait });
    return { done: "hover" };
  },
};
