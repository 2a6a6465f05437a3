/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Wait until the page's requests have ended",
  intent: "read",
  args: {
    wait: { type: "int", min: 0, positional: true, description: "The most milliseconds to wait" },
    idle: { type: "int", min: 0, positional: true, description: "The milliseconds of quiet that count" },
  },
  async run(page, { wait, idle }) {
    await page.waitForNetwork(wait, idle);
    return { done: "waitForNetwork" };
  },
};
