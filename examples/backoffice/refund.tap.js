/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Refund an order in full",
  intent: "write",
  args: {
    base: { default: "http://127.0.0.1:8080", description: "The back office's address" },
    order: { type: "int", required: true, positional: true, description: "Its number" },
    reason: { choices: ["damaged", "late", "duplicate"], default: "damaged", description: "Why" },
  },
  columns: ["order", "receipt"],
  async run(page, { base, order, reason }) {
    await page.nav(`${base}/orders/${order}/refund`);
    await page.select("[name=reason]", reason);
    await page.dialog(true);
    await page.click("Send refund");
    await page.waitFor("[role=status]");
    return { order, receipt: await page.eval(() => document.querySelector("[role=status]")?.textContent) };
  },
};
