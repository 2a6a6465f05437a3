/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Press a key on the focused element",
  intent: "write",
  args: {
    key: { required: true, positional: true, description: "Such as Enter or Control+A" },
    modifiers: { type: "int", min: 0, max: 15, description: "Alt 1, Ctrl 2, Meta 4, Shift 8" },
  },
  async run(page, { key, modifiers }) {
    await page.pressKey(key, modifiers);
    return { done: "pressKey" };
  },
};
