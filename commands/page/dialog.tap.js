/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Answer the open dialog, or else the next",
  intent: "write",
  args: {
    answer: { choices: ["accept", "dismiss"], default: "accept", positional: true, description: "What to do with it" },
    text: { positional: true, description: "For a prompt" },
  },
  async run(page, { answer, text }) {
    await page.dialog(answer === "accept", text);
    return { done: "dialog" };
  },
};
