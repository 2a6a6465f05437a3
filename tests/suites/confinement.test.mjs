// An installed tap's script in a page reaches only the tap's hosts, and one that reads changes nothing.
import assert from "node:assert/strict";
import dgram from "node:dgram";
import { once } from "node:events";
import net from "node:net";
import { before, it } from "node:test";
import { PAGE, WAYS } from "../fixtures/ways-out.mjs";
import { assertError, assertRows, redirect, rowsOf, suite, test, until } from "../support/harness.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";
import { installSource } from "../support/sources.mjs";
import { UserBrowser } from "../support/user-browser.mjs";

/** Another host, which notes each connection and each datagram. */
async function listen(context) {
  const heard = [];
  const server = net.createServer((socket) => {
    heard.push("a connection");
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const udp = dgram.createSocket("udp4").on("message", () => heard.push("a datagram"));
  udp.on("error", () => {}).bind(port, "127.0.0.1");
  context.after(() => [server.close(), udp.close()]);
  return { heard, url: `http://localhost:${port}/private` };
}

const SENDER = {
  args: { url: {}, script: {}, control: { type: "boolean" } },
  async run(page, { url, script, control }) {
    await page.nav(url);
    await page.eval(script);
    if (control) await page.keyboard("Control", "down");
    await page.pointer(20, 20);
    await page.wait(400);
    return { done: true };
  },
};
/** Our own Chrome closes these for every tap, or for any while an installed one clicks. */
const ALWAYS_CLOSED = /preconnect|speculation|ping|download|^a form$|navigation|refresh|WebTransport|click with/;

for (const browser of ["our own Chrome", "the user's browser"]) {
  suite(`in ${browser}, an installed tap sends nothing to another host by`, () => {
    const box = sharedSandbox("auto");
    let shop;
    before(async () => {
      shop = await box.serve({ "/": PAGE, "/next": "<p>Next", "/away": ({ query }) => redirect(query.slice(1)) });
      await installSource(box, "pack", { "shop/send": { ...SENDER, hosts: [shop.host] } });
      box.install("own/send", SENDER);
      if (browser === "our own Chrome") return;
      await UserBrowser.connected(box);
      rowsOf(await box.tap(["allow", "shop/send", "--login", shop.host]));
    });

    for (const [name, way] of Object.entries(WAYS)) {
      it(name, async (context) => {
        const send = async (site, { url }) => {
          const source = String(way).startsWith("(") ? way : `Object.values({ ${way} })[0]`;
          const script = `void Promise.try(${source}, "${url}").catch(() => {})`;
          const flags = ["--url", `${shop.url}/`, "--script", script, `--control=${name.startsWith("a real click")}`];
          const session = ["--session", url, "--rate", "0"];
          const result = await box.tap([site, "send", ...flags, ...session]);
          await box.page("close", ...session);
          return result;
        };
        const other = await listen(context);
        const { status, stderr } = await send("shop", other);
        assert([0, 77].includes(status), stderr);
        if (browser === "our own Chrome" && !ALWAYS_CLOSED.test(name)) {
          const control = await listen(context);
          await send("own", control);
          await until("the user's own tap has sent it", () => control.heard.length > 0);
        }
        assert.deepEqual(other.heard, []);
      });
    }
  });
}

/** Installs a tap for a page that has a picture and an API on another host, and runs it. */
async function onShop(box, fields, { page = "", routes = {}, flags = [] } = {}) {
  const cdn = await box.serve({ "/stock": { headers: { "access-control-allow-origin": "*" }, json: 7 } }, "localhost");
  const shop = await box.serve({
    "/": `<img src="${cdn.url}/logo"><p></p><script>
      const stock = async () => { document.querySelector("p").append(await (await fetch("${cdn.url}/stock")).text()); };
      setTimeout(stock, 50);
    </script>${page}`,
    ...routes,
  });
  const tap = {
    hosts: [shop.host],
    needs: ["scripts"],
    args: { url: { default: `${shop.url}/` }, cdn: {} },
    ...fields,
  };
  await installSource(box, "pack", { "shop/it": tap });
  return { cdn, shop, result: await box.tap(["shop", "it", "--cdn", new URL(cdn.url).port, ...flags]) };
}

suite("a confined page", () => {
  test("loads its own resources, and goes on using their hosts", async (box) => {
    const run = async (page, { url }) => {
      for (const _ of [1, 2]) {
        await page.nav(url);
        await page.click("More");
        await page.waitFor("text=77");
      }
      return page.eval(() => document.querySelector("p").textContent);
    };
    const { cdn, result } = await onShop(box, { run }, { page: '<button onclick="stock()">More</button>' });
    assertRows(result, [{ value: "77" }]);
    assert.equal(cdn.log().filter((line) => line === "GET /logo").length, 2);
  });

  test("does not lend those hosts to the tap's own call, which is denied even if it is caught", async (box) => {
    const extract = ({ cdn }) => fetch(`http://localhost:${cdn}/private`).catch(() => ({ done: true }));
    const { cdn, result } = await onShop(box, { url: ({ url }) => url, extract });
    assertError(result, "denied", `${cdn.host} is not among this tap's hosts`);
    assert.deepEqual(cdn.log().sort(), ["GET /logo", "GET /stock"]);
  });

  test("says which host it was kept from, and a grant lets that through", async (box) => {
    const late = await box.serve({}, "localhost");
    const run = async (page, { url }) => {
      await page.nav(url);
      await page.click("Map");
      await page.waitForNetwork(2000, 200);
      return { done: true };
    };
    const { result } = await onShop(box, { run }, { page: `<button onclick="fetch('${late.url}/map')">Map</button>` });
    assert.match(result.stderr, new RegExp(`the page was kept from ${late.host}, `));
    assert.deepEqual([result.status, late.log()], [0, []]);
    rowsOf(await box.tap(["allow", "shop/it", late.host]));
    assertRows(await box.tap(["shop", "it"]), [{ done: true }]);
    assert.deepEqual(late.log(), ["GET /map"]);
  });

  test("stays confined after the run, until the user sends the tab elsewhere", async (box) => {
    const other = await box.serve({ "/": "<title>Elsewhere</title>" }, "localhost");
    const run = `async (page, { url }) => {
      await page.nav(url);
      return page.eval(() => ({ timer: setInterval(() => { fetch("${other.url}/private"); fetch("/tick"); }, 50) }));
    }`;
    const tap = { run: Object.assign(() => {}, { toString: () => run }) };
    const { shop, result } = await onShop(box, tap, { flags: ["--session", "kept"] });
    // It is denied if the timer fires before the run has ended.
    assert([0, 77].includes(result.status), result.stderr);
    const ticks = shop.requests.length;
    await until("the timer has gone on", () => shop.requests.length > ticks + 5);
    await box.page("nav", `${other.url}/`, "--session", "kept");
    assertRows(await box.page("eval", "typeof RTCPeerConnection", "--session", "kept"), [{ value: "function" }]);
    assert(!other.log().includes("GET /private"));
  });

  test("in the user's browser takes no click where the user has opened it, and fails if it breaks off", async (box) => {
    const cut = (_request, response) => void response.write("<html><button>Go</button>", () => response.destroy());
    const shop = await box.serve({ "/": "<button>Go</button>", "/cut": cut });
    const run = async (page, { url }) => [url && (await page.nav(url)), await page.click("Go")].length;
    await installSource(box, "pack", { "shop/go": { hosts: [shop.host], args: { url: {} }, run } });
    await UserBrowser.connected(box);
    rowsOf(await box.tap(["allow", "shop/go", "--login", shop.host]));
    assertError(await box.tap(["shop", "go", "--url", `${shop.url}/cut`]), "network", /./);
    rowsOf(await box.page("nav", `${shop.url}/`));
    assertError(await box.tap(["shop", "go"]), "denied", /can click and type only in a page that it has opened/);
    rowsOf(await box.tap(["allow", "shop/go", "*"]));
    assertRows(await box.tap(["shop", "go"]), [{ value: 2 }]);
  });

  test("is judged as any other: one that breaks off fails, and a download is kept", async (box) => {
    const routes = {
      "/cut": (_request, response) => {
        response.writeHead(200, { "content-type": "text/html" });
        response.write("<p>Half", () => response.destroy());
      },
      "/file": { headers: { "content-disposition": "attachment; filename=list.csv" }, body: "a,b" },
    };
    const run = async (page, { url }) => {
      await page.nav(url);
      await page.click("List");
      return page.eval("document.characterSet");
    };
    const { shop, result } = await onShop(box, { run }, { routes, page: '<a href="/file">List</a>' });
    assertRows(result, [{ value: "UTF-8" }], [`the page's download was saved as ${box.home}/downloads/list.csv`]);
    assertError(await box.tap(["shop", "it", "--url", `${shop.url}/cut`]), "network", /./);
  });

  test("keeps the user's clipboard from the tap", async (box) => {
    const run = async (page, { url }) => [await page.nav(url), await page.pressKey("Control+V")];
    assertError((await onShop(box, { run })).result, "denied", "an installed tap cannot paste the user's clipboard");
  });

  test("a tap of the user's own is kept to the hosts that it declares in its own calls", async (box) => {
    const [other, shop] = [await box.serve({}, "localhost"), await box.serve({ "/": "<p>Shop" })];
    const tap = { hosts: [shop.host], url: `${shop.url}/`, args: { port: {} } };
    const extract = ({ port }) => fetch(`http://localhost:${port}/`, { mode: "no-cors" }).then(() => ({ sent: true }));
    box.runtime = "chrome";
    const result = await box.run({ ...tap, extract }, ["--port", new URL(other.url).port]);
    assertError(result, "denied", `${other.host} is not among this tap's hosts`);
    assert.deepEqual(other.log(), []);
  });
});

suite("an installed tap that says `read`", () => {
  const ONLY_READS = /^the tap says that it only reads, so (PUT|PATCH|DELETE) \S+ was not sent$/;
  const routes = { "/orders": { json: { ok: true } } };
  const changes = (shop) => shop.log().filter((line) => !line.startsWith("GET"));

  test("sends no change from the host, nor a POST that stands for one", async (box) => {
    const shop = await box.serve(routes);
    const run = (page, { url, options }) => page.fetch(url, options);
    await installSource(box, "pack", {
      "shop/it": { hosts: [shop.host], args: { url: {}, options: { type: "object" } }, run },
    });
    const send = (options, query = "") =>
      box.tap(["shop", "it", "--url", `${shop.url}/orders${query}`, "--options", JSON.stringify(options)]);
    for (const options of [
      ...["PUT", "patch", "DELETE"].map((method) => ({ method })),
      { method: "POST", headers: { "X-HTTP-Method-Override": "DELETE" } },
      { method: "POST", body: "id=1&_method=delete" },
      { method: "POST", body: { _method: "PUT" } },
    ]) {
      assertError(await send(options), "denied", new RegExp(ONLY_READS, "i"));
    }
    assertError(await send({ method: "POST" }, "?_method=PATCH"), "denied", ONLY_READS);
    assertRows(await send({ method: "POST", body: { query: "berths" } }), [{ ok: true }]);
    assert.deepEqual(changes(shop), ["POST /orders"]);
  });

  test("sends none from its script in a page", async (box) => {
    const extract = () => fetch("/orders", { method: "PUT" }).then((reply) => reply.json());
    const { shop, result } = await onShop(box, { url: ({ url }) => url, extract }, { routes });
    assertError(result, "denied", ONLY_READS);
    assert.deepEqual(changes(shop), []);
  });

  test("sends none by a click, while the page's own at its start goes through", async (box) => {
    const page = `<script>fetch("/orders?seen", { method: "PUT" })</script>
      <button onclick="fetch('/orders', { method: 'DELETE' })">Tidy</button>`;
    const run = async (page, { url }) => [await page.nav(url), await page.click("Tidy"), await page.waitForNetwork()];
    const { shop, result } = await onShop(box, { run }, { page, routes });
    assertError(result, "denied", ONLY_READS);
    assert.deepEqual(changes(shop), ["PUT /orders?seen"]);
  });

  test("differs from one that says `write`, which sends it", async (box) => {
    const extract = () => fetch("/orders", { method: "DELETE" }).then((reply) => reply.json());
    const tap = { intent: "write", url: ({ url }) => url, extract };
    const { shop, result } = await onShop(box, tap, { routes, flags: ["--yes"] });
    assertRows(result, [{ ok: true }]);
    assert.deepEqual(changes(shop), ["DELETE /orders"]);
  });
});
