/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Orders since a date, newest first",
  intent: "read",
  args: {
    base: { default: "http://127.0.0.1:8080", description: "The back office's address" },
    since: { type: "date", required: true, description: "The first day to list" },
  },
  columns: ["id", "created_at", "customer", "total", "status"],
  schema: { id: "integer", customer: "string", total: "number" },
  health: { ranges: { total: [10, 1000] } },
  async run(page, { base, since }) {
    await page.nav(`${base}/orders`);
    await page.waitFor("tbody tr");
    const orders = await page.paginate(
      (cursor) => page.fetch(`${base}/api/orders?cursor=${cursor ?? ""}`, { auth: "page" }),
      { until: (order) => order.created_at < since },
    );
    return orders.map((order) => ({ ...order, total: order.total / 100 }));
  },
};
