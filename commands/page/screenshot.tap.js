/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Save a picture of the page as PNG",
  intent: "read",
  args: {
    path: { positional: true, description: "The file to write; without one, a data URL is printed" },
    full: { type: "boolean", description: "The whole page, not only the viewport" },
  },
  run: async (page, { full }) => ({ image: await page.screenshot({ fullPage: full }) }),
};
