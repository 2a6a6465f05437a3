/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Centre an element, or scroll down or up",
  intent: "read",
  args: {
    target: { default: "down", positional: true, description: "down, up, a CSS selector, or visible text" },
    pixels: { type: "int", positional: true, description: "How far, for down and up" },
  },
  async run(page, { target, pixels }) {
    await page.scroll(target, target === "down" || target === "up" ? pixels : undefined);
    return { done: "scroll" };
  },
};
