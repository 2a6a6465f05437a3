// What a page does beside its own document: windows, workers, event streams and slow replies.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertRows, redirect, rowsOf, suite, test, typed } from "../support/harness.mjs";

const OPENER = `<button onclick="window.open('/grant')">Connect</button><p id=said></p>
  <script>onmessage = ({ data }) => { said.textContent = "Connected as " + data; }</script>`;
const GRANT = `<title>Grant</title><input aria-label=Name><button onclick="opener.postMessage(document.querySelector('input').value); window.close()">Allow</button>`;

suite("a window that a click opens", () => {
  test("is listed, and is acted in until it closes", async (box) => {
    const site = await box.serve({ "/": OPENER, "/grant": GRANT });
    rowsOf(await box.page("nav", site.url));
    assert.equal((await box.page("click", "Connect")).status, 0);
    assertRows(await box.page("window"), [{ url: `${site.url}/grant`, title: "Grant" }]);
    assert.deepEqual(
      rowsOf(await box.page("tabs")).map(({ session }) => session),
      ["default", "default"],
    );
    rowsOf(await box.page("type", "label=Name", "Ada"));
    rowsOf(await box.page("click", "Allow"));
    rowsOf(await box.page("wait-for", "Connected as Ada"));
    assertError(
      await box.page("window", "Grant", "--wait", "0"),
      "not_found",
      'the page has opened no window that matches "Grant"',
    );
  });

  test("is no way out of a tap's hosts", async (box) => {
    box.runtime = "chrome";
    const stranger = await box.serve({ "/": "<title>Private</title>" }, "localhost");
    const { status, stdout, stderr } = await box.runOn(
      { "/": `<a href="${stranger.url}" target=_blank>Go</a>` },
      {
        hosts: ["127.0.0.1"],
        async run(page, { base }) {
          await page.nav(base);
          await page.click("Go");
          return page.window(undefined, { timeout: 1000 });
        },
      },
    );
    assert(status > 0 && !`${stdout}${stderr}`.includes("Private"), stdout + stderr);
  });
});

suite("a page's traffic", () => {
  test("a worker's call is seen", async (box) => {
    box.runtime = "chrome";
    const routes = {
      "/": '<script>new Worker("/worker.js")</script>',
      "/worker.js": typed("text/javascript", 'fetch("/api/stock")'),
      "/api/stock": { json: { left: 3 } },
    };
    const run = (page, { base }) => page.nav(base).then(async () => (await page.waitForResponse("/api/stock")).body);
    assertRows(await box.runOn(routes, { run }), [{ left: 3 }]);
  });

  test("an event stream that keeps talking does not hold waitForNetwork", async (box) => {
    box.runtime = "chrome";
    const stream = (_request, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      const timer = setInterval(() => response.write("data: tick\n\n"), 50);
      response.on("close", () => clearInterval(timer));
    };
    const run = (page, { base }) =>
      page
        .nav(base)
        .then(() => page.waitForNetwork(600_000))
        .then(() => ({ idle: true }));
    assertRows(await box.runOn({ "/": '<script>new EventSource("/events")</script>', "/events": stream }, { run }), [
      { idle: true },
    ]);
  });

  for (const [kind, markup] of Object.entries({
    form: "<form method=post action=/order><button>Order</button></form>",
    call: `<button onclick="fetch('/order', { method: 'POST' })">Order</button>`,
  })) {
    test(`tap page click waits for the slow reply to a ${kind}`, async (box) => {
      const site = await box.serve({
        "/": markup,
        "/order": () => sleep(6000, redirect("/thanks", 303)),
        "/thanks": "Thanks",
      });
      rowsOf(await box.page("nav", site.url));
      assertRows(await box.page("click", "Order"), [{ done: "click" }]);
      assert(site.log().includes("GET /thanks"));
    });
  }
});
