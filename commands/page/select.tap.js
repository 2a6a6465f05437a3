/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Choose an option of a <select>",
  intent: "write",
  args: {
    target: { required: true, positional: true, description: "A CSS selector, or visible text" },
    value: { required: true, positional: true, description: "The option's value, or its label" },
    wait: { type: "int", min: 0, description: "Milliseconds to wait for the target" },
  },
  async run(page, { target, value, wait }) {
    await page.select(target, value, { timeout: wait });
    return { done: "select" };
  },
};
