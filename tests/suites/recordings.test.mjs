// --record, --replay, `tap test` and --dry-run.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { fileURLToPath } from "node:url";
import { assertError, assertRows, inTurn, redirect, rowsOf, suite, test } from "../support/harness.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";
import { GOODS, read, save, serveShop, shopPage } from "../support/shop.mjs";

const SAMPLE = fileURLToPath(new URL("../fixtures/stored/v1/recording.har", import.meta.url));
const DATED = {
  url: "http://shop.test/goods",
  extract: () => ({ title: document.querySelector("h1").textContent, day: new Date().toISOString().slice(0, 10) }),
};
const harOf = (site) => `${new URL(site.url).port}.har`;

for (const runtime of ["http", "chrome"]) {
  suite(
    `recordings on ${runtime}`,
    () => {
      const box = sharedSandbox(runtime);
      const record = (site, tap, options) => box.run(tap, ["--base", site.url, "--record", harOf(site)], options);
      const replay = (site, tap, options) => box.run(tap, ["--base", site.url, "--replay", harOf(site)], options);
      const leaks = (site, secrets) =>
        secrets.filter((secret) => read(path.join(box.folder, harOf(site))).includes(secret));

      it("a replay gives the same rows through a redirect and repeated calls, sends nothing, and needs no server", async () => {
        const site = await box.serve({
          "/": redirect("/shop"),
          "/shop": shopPage(),
          "/n": inTurn({ json: { n: 1 } }, { json: { n: 2 } }),
        });
        const tap = {
          async run(page, { base }) {
            await page.nav(base);
            return [
              await page.fetch(`${base}/n`),
              await page.fetch(`${base}/n`),
              { n: await page.eval("document.links.length + document.querySelectorAll('li').length") },
            ];
          },
        };
        const rows = [{ n: 1 }, { n: 2 }, { n: 6 }];
        assertRows(await record(site, tap), rows);
        const asked = () => site.log().filter((line) => line !== "GET /favicon.ico");
        const before = asked();
        assertRows(await replay(site, tap), rows);
        assert.deepEqual(asked(), before);
        site.close();
        assertRows(await replay(site, tap), rows);
      });

      it("no cookie, token or secret argument is recorded, and the replay still works", async () => {
        const [cookie, token, key] = ["c00kie-1234567890abcdef", "t0ken-1234567890abcdef", "plain-words"];
        const site = await box.serve({
          "/own/": {
            headers: { "set-cookie": `sid=${cookie}; Path=/own; HttpOnly` },
            body: `<meta name=csrf-token content=${token}>`,
          },
          "/own/api": ({ headers }) => ({
            json: { ok: headers.cookie.includes(cookie) && headers.authorization.endsWith(token) },
          }),
        });
        const tap = {
          args: { base: {}, key: { type: "secret" } },
          async run(page, { base, key }) {
            await page.nav(`${base}/own/`);
            const token = await page.eval("document.querySelector('meta').getAttribute('content')");
            return page.fetch(`${base}/own/api?k=${key}`, { headers: { authorization: `Bearer ${token}` } });
          },
        };
        const env = { TAP_SECRET_SITE_KEY: key };
        assertRows(await record(site, tap, { env }), [{ ok: true }]);
        assert.equal(site.log().filter((line) => line.includes(key)).length, 1);
        assert.deepEqual(leaks(site, [cookie, token, key]), []);
        assertRows(await replay(site, tap, { env }), [{ ok: true }]);
      });

      it("a request that was not recorded fails, and is not sent", async () => {
        const site = await box.serve({ "/": shopPage() });
        const result = await box.run({ url: `${site.url}/`, extract: () => document.title }, ["--replay", SAMPLE]);
        assertError(result, "network", `the recording holds no GET ${site.url}/`);
        assert.deepEqual(site.log(), []);
      });

      it("a replay's clock is the recording's", async () => {
        assertRows(await box.run(DATED, ["--replay", SAMPLE]), [{ title: "Bell", day: "2026-02-01" }]);
      });

      it("a browser's export opens, with its byte order mark, decoded bodies and failed requests", async () => {
        const headers = [
          { name: "Content-Encoding", value: "br" },
          { name: "Content-Type", value: "text/html; charset=gbk" },
        ];
        const entries = [
          { status: 0, headers: [], content: { size: 0 } },
          { status: 200, headers, content: { size: 15, mimeType: "text/html", text: "<h1>铃铛</h1>" } },
        ].map((response) => ({
          startedDateTime: "2025-03-04T12:00:00.123+01:00",
          request: { method: "GET", url: DATED.url, headers: [{ name: ":authority", value: "shop.test" }] },
          response,
        }));
        const file = box.write(
          "export.har",
          `\ufeff${JSON.stringify({ log: { version: "1.2", pages: [], entries } })}`,
        );
        assertRows(await box.run(DATED, ["--replay", file]), [{ title: "铃铛", day: "2025-03-04" }]);
      });

      it("a dry run needs no consent, reads, and stops before the first POST", async () => {
        const site = await box.serve({ "/cart": { json: {} } });
        const tap = box.writeTap({
          intent: "write",
          async run(page, { base }) {
            await page.fetch(`${base}/cart`);
            await page.fetch(`${base}/order`, { method: "POST" }).catch(() => page.fetch(`${base}/after`));
          },
        });
        const result = await box.tap(["run", tap, "--base", site.url, "--dry-run", "--runtime", runtime]);
        assertRows(result, [{ dry_run: true, stopped_before: `POST ${site.url}/order` }]);
        assert.deepEqual(site.log(), ["GET /cart"]);
      });

      if (runtime !== "chrome") return;

      it("a typed password is not recorded, whatever its field is called", async () => {
        const site = await box.serve({
          "/": ({ method }) =>
            method === "POST"
              ? "<h1>In</h1>"
              : "<form method=post><input name=p type=password><button>Go</button></form>",
        });
        const tap = {
          intent: "write",
          async run(page, { base }) {
            await page.nav(base);
            await page.type("input", "open sesame!");
            await page.click("button");
            await page.waitFor("h1");
            return { done: true };
          },
        };
        assertRows(await record(site, tap), [{ done: true }]);
        assert.deepEqual(leaks(site, ["sesame"]), []);
        assertRows(await replay(site, tap), [{ done: true }]);
        assert.deepEqual(site.requests.map(({ body }) => body).filter(Boolean), ["p=open+sesame%21"]);
      });
    },
    { concurrency: 2 },
  );
}

suite("recordings' files", () => {
  test("what is not a recording is refused", async (box) => {
    for (const [text, why] of [
      ["<html>", "expected value at line 1 column 1"],
      ["[]", "it has no log.entries"],
      ['{"log":{"entries":[],"_tap":{"version":2}}}', "a newer tap wrote it"],
    ]) {
      box.write("bad.har", text);
      assertError(await box.run(DATED, ["--replay", "bad.har"]), "usage", `bad.har is not a recording: ${why}`);
    }
  });

  test("a command that is given --replay sends nothing, whether it replays or refuses the flag", async (box) => {
    const shop = await serveShop(box);
    const file = box.install("shop/goods", shop.tap);
    const senders = [];
    for (const words of [
      ["forge", "inspect", shop.url],
      ["forge", "verify", "--file", file],
      ["doctor", "shop"],
    ]) {
      await box.tap([...words, "--replay", SAMPLE, "--runtime", "http"]);
      if (shop.requests.splice(0).length > 0) senders.push(words.slice(0, 2).join(" "));
    }
    assert.deepEqual(senders, []);
  });

  test("a run that fails is recorded, and fails in the same way on replay", async (box) => {
    const site = await box.serve();
    for (const flag of ["--record", "--replay"]) {
      const result = await box.run({ run: (page, { base }) => page.fetch(base) }, [
        "--base",
        site.url,
        flag,
        "run.har",
      ]);
      assertError(result, "http_status", `${site.url}/ answered 404 Not Found`);
    }
    assert.deepEqual(site.log(), ["GET /"]);
  });
});

suite("tap test", () => {
  test("it tells passed, failed and untested apart, and sends nothing", async (box) => {
    const shop = await serveShop(box);
    await save(box, "shop/a", shop.tap);
    const { path: file } = await save(box, "shop/b", shop.tap);
    box.write(file, read(file).replace(".slice(1))", ".slice(1)) + 1"));
    box.install("shop/c", shop.tap);
    const before = shop.log();
    const { stdout, ...result } = await box.tap(["test"]);
    const detail = "in row 1, `price` is 85, and was 84";
    assert.deepEqual(JSON.parse(stdout), [
      { tap: "shop/a", status: "passed", detail: `${GOODS.length} rows` },
      { tap: "shop/b", status: "failed", detail },
      {
        tap: "shop/c",
        status: "untested",
        detail: "it has no recording: `tap forge save` makes one for a tap that reads",
      },
    ]);
    assertError({ ...result, stdout: "" }, "drift", `shop/b: ${detail}`);
    assert.equal(rowsOf(await box.tap(["test", "shop/c"]), ["nothing was tested"]).length, 1);
    assert.deepEqual(shop.log(), before);
  });

  test("a recording of the first version still passes", async (box) => {
    fs.copyFileSync(SAMPLE, box.install("shop/goods", DATED).replace(".tap.js", ".har"));
    assertRows(await box.tap(["test", "shop"]), [{ tap: "shop/goods", status: "passed", detail: "1 row" }]);
  });
});
