import { AuthRequiredError, CommandExecutionError } from "@jackwener/opencli/errors";
import { cli, Strategy } from "@jackwener/opencli/registry";

cli({
  site: "backoffice",
  name: "orders",
  description: "Orders since a date, as an OpenCLI adapter",
  access: "read",
  strategy: Strategy.COOKIE,
  args: [
    { name: "since", positional: true, required: true, help: "The first day to list" },
    { name: "base", default: "http://127.0.0.1:8080", help: "The back office's address" },
  ],
  columns: ["id", "created_at", "customer", "total", "status"],
  async func(page, { since, base }) {
    await page.goto(`${base}/orders`);
    if ((await page.getCurrentUrl()).includes("/login")) throw new AuthRequiredError(new URL(base).host);
    await page.wait({ selector: "tbody tr" });
    const orders = [];
    for (let cursor = ""; cursor !== null && !(orders.at(-1)?.created_at < since); ) {
      const reply = await page.evaluate(`async () => {
        const headers = { authorization: "Bearer " + JSON.parse(localStorage["acme.auth"]).access_token };
        return (await fetch("/api/orders?cursor=" + ${JSON.stringify(cursor)}, { headers })).json();
      }`);
      if (!Array.isArray(reply.data)) throw new CommandExecutionError("the API gave no orders");
      orders.push(...reply.data);
      cursor = reply.next_cursor;
    }
    return orders.filter((it) => it.created_at >= since).map((it) => ({ ...it, total: it.total / 100 }));
  },
});
