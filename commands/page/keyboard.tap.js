/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Press a key, or type text, on the focused element",
  intent: "write",
  args: {
    key: { required: true, positional: true, description: "A key such as Enter or Control+A, or the text" },
    action: {
      choices: ["press", "down", "up", "type", "insertText"],
      default: "press",
      positional: true,
      description: "What to do with it",
    },
    modifiers: { type: "int", min: 0, max: 15, description: "Alt 1, Ctrl 2, Meta 4, Shift 8" },
  },
  async run(page, { key, action, modifiers }) {
    await page.keyboard(key, action, modifiers);
    return { done: "keyboard" };
  },
};
