/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Replace a field's text, key by key",
  intent: "write",
  args: {
    target: { required: true, positional: true, description: "A CSS selector, or visible text" },
    text: { required: true, positional: true, description: "The new text" },
    wait: { type: "int", min: 0, description: "Milliseconds to wait for the target" },
  },
  async run(page, { target, text, wait }) {
    await page.type(target, text, { timeout: wait });
    return { done: "type" };
  },
};
