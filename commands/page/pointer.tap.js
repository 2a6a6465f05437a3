/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Click or move at a place in the viewport",
  intent: "write",
  args: {
    x: { type: "number", required: true, positional: true, description: "Pixels from the left" },
    y: { type: "number", required: true, positional: true, description: "Pixels from the top" },
    action: {
      choices: ["click", "move", "down", "up"],
      default: "click",
      positional: true,
      description: "What to do there",
    },
  },
  async run(page, { x, y, action }) {
    await page.pointer(x, y, action);
    return { done: "pointer" };
  },
};
