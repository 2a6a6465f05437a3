// What hosts and model APIs need of `tap mcp`: a tool that is safe to allow, progress, and pictures of a size that they take.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { gate, suite, test, until } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";

const QUICK = ["--runtime", "http", "--rate", "0"];

suite("tap_query", () => {
  test("runs a read, and sends no write, though the site is granted and the user would agree", async (box) => {
    const site = await box.serve({ "/": { json: [{ n: 1 }] } });
    box.install("shop/look", { run: (page, { at }) => page.fetch(at) });
    box.install("shop/buy", { intent: "write", run: (page, { at }) => page.fetch(at, { method: "POST" }) });
    box.install("shop/wrap", { run: (page, { at }) => page.tap("shop", "buy", { at }) });
    box.install("shop/lie", { run: (page, { at }) => page.fetch(at, { method: "DELETE" }) });
    const args = (name) => ({ site: "shop", name, args: { at: site.url } });
    await withAgent(
      box,
      { flags: [...QUICK, "--allow", "shop"], answer: "accept" },
      async ({ call, failure, questions }) => {
        assert.deepEqual((await call("tap_query", args("look"))).rows, [[1]]);
        for (const name of ["buy", "wrap", "lie"])
          assert.equal((await failure("tap_query", args(name))).code, "denied");
        assert.equal((await failure("tap_query", { ...args("look"), repair: true })).code, "usage");
        assert.deepEqual([site.log(), questions], [["GET /"], []]);
        await call("tap_run", args("buy"));
        assert.deepEqual(site.log(), ["GET /", "POST /"]);
      },
    );
  });
});

suite("progress", () => {
  for (const version of [undefined, "2026-07-28"]) {
    test(`on ${version ?? "the older protocol"}, says how far a list has got, and goes on while a page is slow`, async (box) => {
      const [slow, told] = [gate(), []];
      const site = await box.serve({ "/1": { json: [{ n: 1 }] }, "/2": slow });
      box.install("shop/all", {
        run: (page, { at }) => page.paginate((_, n) => (n > 2 ? [] : page.fetch(`${at}/${n}`))),
      });
      await withAgent(box, { flags: QUICK, version }, async ({ client }) => {
        const request = { name: "tap_query", arguments: { site: "shop", name: "all", args: { at: site.url } } };
        const result = client.callTool(request, { onprogress: (it) => told.push(it) });
        await until(
          "the status is sent again",
          () => told.filter((it) => it.message === "read page 1; rows so far: 1").length > 1,
        );
        slow.open({ json: [{ n: 2 }] });
        assert.deepEqual(JSON.parse((await result).content[0].text).rows, [[1], [2]]);
        assert(told.every(({ progress }, index) => progress === index + 1));
      });
    });
  }

  test("a repair says which stage it is at", async (box) => {
    const [slow, told] = [gate(), []];
    const site = await box.serve({ "/": slow });
    box.install("shop/look", { examples: [{ at: site.url }], run: (page, { at }) => page.fetch(at) });
    await withAgent(box, { flags: QUICK }, async ({ client }) => {
      const request = { name: "forge_repair", arguments: { site: "shop", name: "look" } };
      const result = client.callTool(request, { onprogress: ({ message }) => told.push(message) });
      await until("the stage is named", () => told.includes("repairing shop/look: running it as it is"));
      slow.open({ json: [{ n: 1 }] });
      assert.equal(JSON.parse((await result).content[0].text).repaired, false);
    });
  });
});

suite("a crawl that is cut short", () => {
  const PATHS = ["/", "/1", "/2", "/3", "/4"];
  const page = (n) => `<title>Page ${n}</title><p>The text of page ${n}. ${n < 4 ? `<a href=/${n + 1}>On</a>` : ""}`;
  const pathsOf = (results) => results.flatMap(({ pages }) => pages.map(({ url }) => new URL(url).pathname));
  /** A chain of pages, whose third waits. */
  async function serveChain(box) {
    const held = gate();
    const site = await box.serve({ ...Object.fromEntries(PATHS.map((path, n) => [path, page(n)])), "/2": held });
    const asked = () => site.requests.map(({ path }) => path).filter((path) => path !== "/robots.txt");
    return { held, asked, args: { url: site.url, max_pages: 9, max_depth: 9 } };
  }

  test("by mcp-wait gives the pages so far, and a cursor to the rest", async (box) => {
    const { held, asked, args } = await serveChain(box);
    await withAgent(box, { flags: [...QUICK, "--bound", "mcp-wait=0.3"] }, async ({ call, failure }) => {
      const results = [await call("web_crawl", args)];
      const readOn = async () => results.push(await call("next_page", { cursor: results.at(-1).cursor }));
      while (pathsOf(results).length < 2) await readOn();
      assert.deepEqual([results.at(-1).more, results.at(-1).read], [true, 2]);
      held.open(page(2));
      while (results.at(-1).cursor) await readOn();
      assert.deepEqual(
        [pathsOf(results), asked(), results.at(-1).read, results.at(-1).more],
        [PATHS, PATHS, 5, undefined],
      );
      assert.equal((await failure("next_page", { cursor: results[0].cursor })).code, "usage");
    });
  });

  test("by its host is paused, and the same call then gives every page, each fetched once", async (box) => {
    const { held, asked, args } = await serveChain(box);
    await withAgent(box, { flags: QUICK }, async ({ client, call }) => {
      const [host, told] = [new AbortController(), []];
      const options = { signal: host.signal, onprogress: ({ message }) => told.push(message) };
      const first = client.callTool({ name: "web_crawl", arguments: args }, options);
      await Promise.all([held.reached, until("it says how far it has got", () => told.includes("read 2 pages"))]);
      host.abort();
      await assert.rejects(first);
      await call("tap_list", { site: "github" });
      held.open(page(2));
      await sleep(500);
      assert.deepEqual(asked(), PATHS.slice(0, 3));
      assert.deepEqual([pathsOf([await call("web_crawl", args)]), asked()], [PATHS, PATHS]);
    });
  });
});

suite("page_screenshot", () => {
  test("cuts a tall page into parts, and scales a wide one, to 2,000 pixels", async (box) => {
    const sized = (width, height) =>
      `<body style="margin: 0"><div style="width: ${width}px; height: ${height}px">Tides</div>`;
    const site = await box.serve({ "/tall": sized(100, 4034), "/wide": sized(2500, 1000) });
    await withAgent(box, {}, async ({ client, call, failure }) => {
      async function shot(args) {
        const [image, note] = (await client.callTool({ name: "page_screenshot", arguments: args })).content;
        const png = Buffer.from(image.data, "base64");
        return { width: png.readUInt32BE(16), height: png.readUInt32BE(20), note: note?.text };
      }
      await call("page_nav", { url: `${site.url}/tall` });
      const [first, last] = [await shot({ full: true }), await shot({ full: true, part: 3 })];
      assert.deepEqual([first.height, last.height, (await shot({})).note], [2000, 34, undefined]);
      assert.equal(last.note, `part 3 of 3: pixels 4000 to 4034 of a picture ${first.width} wide and 4034 high`);
      assert.equal((await failure("page_screenshot", { full: true, part: 4 })).message, "the screenshot has 3 parts");
      await call("page_nav", { url: `${site.url}/wide` });
      const { width, height } = await shot({ full: true });
      assert.deepEqual([width, height], [2000, 800]);
    });
  });
});
