// Adapters in the style of OpenCLI and WebCMD, written here.
import assert from "node:assert/strict";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { assertError, assertOutput, assertRows, inTurn, rowsOf, silence, suite, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { openOffice } from "../support/office.mjs";
import { delivered, installedFile, installSource, listed, writeSource } from "../support/sources.mjs";

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));

/** The text of an adapter of the site `shop`. A function is copied as source. */
function adapter(fields, top = "") {
  const all = { site: "shop", name: "it", access: "read", strategy: "public", args: [{ name: "base" }], ...fields };
  const lines = Object.entries(all).map(([key, it]) => `${key}: ${typeof it === "function" ? it : JSON.stringify(it)}`);
  return `import { cli } from "@jackwener/opencli/registry";\n${top}\ncli({${lines.join(",\n")}});\n`;
}

const run = (box, source, ...words) => box.tap(["run", box.write("shop/it.js", source), ...words]);
const slot = (expression) => `$\{{ ${expression} }}`;

suite("adapters", () => {
  test("a WebCMD adapter runs with its utils.js, which tries again after an abort", async (box) => {
    const item = (id) => ({ json: { id, title: `Story ${id}`, score: id } });
    const site = await box.serve({
      "/topstories.json": inTurn(silence, { json: [1, 2, 3] }),
      "/item/1.json": item(1),
      "/item/2.json": item(2),
      "/item/3.json": { json: { id: 3 } },
    });
    await box.tap(["install", example("adapters/hackernews"), "--name", "news"]);
    const top = (limit) =>
      box.tap(["run", "news:hackernews/top", "--limit", limit, "--api", site.url, "--patience", "3"]);
    assertRows(
      await top("2"),
      [1, 2].map((id) => ({ rank: id, title: `Story ${id}`, score: id })),
    );
    assertError(await top("3"), "script", /^item 3 has no title \(at \S+utils\.js:\d+/);
  });

  test("a browser adapter gives the same rows from the back office as our own tap", async (box) => {
    const { url, control } = await openOffice(box);
    const orders = (file, ...words) => box.tap(["run", example(file), "--base", url, ...words]);
    const ours = rowsOf(await orders("backoffice/orders.tap.js", "--since", "2026-02-01"));
    assert.equal(ours.length, 75);
    assertRows(await orders("adapters/backoffice/orders.js", "2026-02-01"), ours);
    await control("expire?what=session");
    assertError(await orders("adapters/backoffice/orders.js", "2026-02-01"), "login_required", /./);
  });

  test("an install finds each command, and says which cannot run and why", async (box) => {
    const two = (name) =>
      `cli({ site: "shop", name: "${name}", aliases: ["${name}2"], access: "write", browser: false, func: () => ({ name: "${name}" }) });`;
    const folder = writeSource(box, "pack", {
      "shop/auth.js": 'import "../_shared/both.js";',
      "_shared/both.js": `\ufeffimport {\r\n  cli, // registers\r\n} from '@agentrhq/webcmd/registry';\r\n${two("in")}${two("out")}`,
      "shop/save.js": adapter(
        { name: "save", func: () => [] },
        'import * as path from "node:path"; import fs from "fs"; const dir = path.join(fs.x, "a");',
      ),
      "shop/late.js": adapter({ name: "late", func: () => import("node:os") }),
      "shop/drag.js": adapter({
        name: "drag",
        browser: true,
        func: (page) => page.goto("/").then(() => page.drag("a", "b")),
      }),
      "shop/step.js": adapter({ name: "step", pipeline: [{ download: {} }] }),
      "shop/save.test.js": 'import "vitest"; import "./save.js";',
      "shop/broken.js": `${adapter({})} {`,
      "shop/typed.ts": adapter({}),
    });
    const result = await box.tap(["install", folder]);
    assert.deepEqual(delivered(result), [
      { source: "pack", commit: null, taps: 6, read: 4, write: 2, failed: 2, unsupported: 4 },
    ]);
    const reasons = [
      "fs, node:path: shop/save",
      "node:os: shop/late",
      "page.drag: shop/drag",
      "the pipeline step download: shop/step",
    ];
    assert.deepEqual(result.stderr.match(/(?<=unsupported, as it needs ).*/g), reasons);
    assert.deepEqual(
      await listed(box),
      ["drag", "in", "late", "out", "save", "step"].map((it) => `pack:shop/${it}`),
    );
    assertError(await box.tap(["shop", "drag"]), "unsupported", "shop/drag cannot run here: it needs page.drag");
    assertError(await box.tap(["shop", "in"]), "denied", /^shop\/in may write/);
    assertRows(await box.tap(["shop", "out2", "--yes"]), [{ name: "out" }]);
    assertError(await box.tap(["run", "pack/_shared/both.js"]), "usage", "the file registers in, out");
    assertRows(await box.tap(["run", "pack/shop/auth.js#in", "--yes"]), [{ name: "in" }]);
    fs.appendFileSync(installedFile(box, "pack", "_shared/both.js"), "\n");
    assertError(await box.tap(["shop", "out", "--yes"]), "denied", /both\.js has changed/);
  });

  test("arguments, their format, completion and MCP are as any tap's", async (box) => {
    const args = [
      { name: "query", positional: true, required: true, help: "Words" },
      { name: "sort", default: "new", choices: ["new", "top"] },
      { name: "max-pages", type: "int", default: "2" },
      { name: "id", default: 7 },
      { name: "all", type: "bool", default: false },
    ];
    const func = (it) => ({ query: it.query, sort: it.sort, pages: it["max-pages"], id: it.id, all: it.all });
    await installSource(box, "pack", { "find.js": adapter({ name: "find", args, func, defaultFormat: "plain" }) });
    assertOutput(await box.tap(["shop", "find", "007"]), "query: 007\nsort: new\npages: 2\nid: 7\nall: false\n");
    const found = await box.tap(["shop", "find", "--all", "tea", "--sort", "top", "--max-pages", "5", "--json"]);
    assertRows(found, [{ query: "tea", sort: "top", pages: 5, id: "7", all: true }]);
    assertError(await box.tap(["shop", "find", "tea", "--sort", "old", "--json"]), "usage", '--sort cannot be "old"');
    assert.match((await box.tap(["completions", "--after", "--", "shop", "find", "--sort", "t"])).stdout, /^top/);
    await withAgent(box, {}, async ({ call }) => {
      assert.deepEqual((await call("tap_run", { site: "shop", name: "find", args: { query: "a" } })).rows, [
        ["a", "new", 2, "7", false],
      ]);
    });
  });

  test("their errors are our codes, with the same exit statuses", async (box) => {
    const kinds = {
      'ArgumentError("bad")': "usage",
      'EmptyResultError("shop it")': "empty",
      'AuthRequiredError("example.com")': "login_required",
      'LoginWallError("wall", 200)': "login_required",
      'TimeoutError("it", 5)': "timeout",
      'ConfigError("key")': "config",
      'BrowserConnectError("gone")': "no_browser",
      'CommandExecutionError("no")': "script",
      'CliError("NO_DATA", "none", "Look", errors.EXIT_CODES.EMPTY_RESULT)': "empty",
    };
    for (const [error, code] of Object.entries(kinds)) {
      const top = `import * as errors from "@agentrhq/webcmd/errors"; const fail = () => { throw new errors.${error}; };`;
      assertError(await run(box, adapter({ func: () => fail() }, top)), code, /./);
    }
  });

  test("it has only its hosts, and only the variables that the user grants", async (box) => {
    const site = await box.serve({ "/": { json: {} } });
    const func = () => ({ key: KEY ?? 0, names: Object.keys(process.env) });
    await installSource(box, "pack", {
      "shop/key.js": "export const KEY = process.env.SHOP_KEY?.length;",
      "shop/it.js": adapter({ func }, 'import { KEY } from "./key.js";'),
      "shop/out.js": adapter({
        name: "out",
        domain: "www.example.com",
        func: ({ host }) => fetch(`http:/${""}/${host}`),
      }),
    });
    assertRows(await box.tap(["shop", "it"], { env: { SHOP_KEY: "ambient" } }), [{ key: 0, names: [] }]);
    await box.tap(["secret", "set", "shop", "SHOP_KEY"], { input: "granted-key", env: { TAP_KEY_STORE: "off" } });
    assertError(await box.tap(["shop", "it"]), "denied", /wants your secret shop\/SHOP_KEY/);
    await box.tap(["allow", "shop/it", "--secret", "SHOP_KEY"]);
    assertRows(await box.tap(["shop", "it"]), [{ key: 11, names: ["SHOP_KEY"] }]);
    assertError(await box.tap(["shop", "out", "--host", site.host]), "denied", /is not among this tap's hosts/);
    assertError(await box.tap(["shop", "out", "--host", "api.example.com"]), "network", /./);
  });

  test("a pipeline fetches, selects, filters, sorts, maps and limits, and a value is never a template", async (box) => {
    const items = [9, 100, 20, 5].map((id) => ({ id, open: id > 5 }));
    const detail = { json: { name: slot("1 + 1"), tags: ["a", "b"], "x-y": { z: 0 } } };
    const site = await box.serve({ "/list": { json: { page: { items } } }, "/100": detail, "/20": detail });
    const map = {
      rank: slot("index + 1"),
      name: slot("item.name"),
      label: `${slot("tags | join(' | ') | upper")}-${slot("item.none || ({ a: 1 }).a")}`,
      zero: slot("item.x-y.z | default(3)"),
      other: slot("item.none.deep | default(3)"),
    };
    const pipeline = [
      { fetch: { url: `${slot("args.base")}/list`, params: { q: slot("args.q") } } },
      { select: "page.items" },
      { filter: "item.open" },
      { sort: { by: "id", order: "desc" } },
      { limit: slot("2") },
      { fetch: `${slot("args.base")}/${slot("item.id")}` },
      { map },
    ];
    const result = await run(box, adapter({ pipeline }), "--base", site.url, "--q", "a&b");
    assertRows(
      result,
      [1, 2].map((rank) => ({ rank, name: slot("1 + 1"), label: "A | B-1", zero: 0, other: 3 })),
    );
    assert.equal(site.log()[0], "GET /list?q=a%26b");
  });

  test("their page acts, waits in seconds, and hears the page's calls", async (box) => {
    const body = `<input><button onclick="fetch('/api/find?q=' + document.querySelector('input').value).then(() => setTimeout(() => document.body.append('Found'), 200))">Go</button>`;
    const site = await box.serve({
      "/": { headers: { "set-cookie": "sid=1; HttpOnly" }, body },
      "/api/find": ({ query }) => ({ json: { query } }),
    });
    const func = async (page, { base }) => {
      await page.goto(base);
      await Promise.all([page.installInterceptor("/api/"), page.startNetworkCapture("find")]);
      await page.typeText("input", "tea");
      await page.click("button");
      await page.waitForCapture(30);
      await page.wait({ text: "Found" });
      const began = Date.now();
      await page.wait(0.3);
      return {
        waited: Date.now() - began >= 290,
        heard: [
          await page.getInterceptedRequests(),
          await page.getInterceptedRequests(),
          (await page.readNetworkCapture())[0].responsePreview,
        ],
        values: [
          await page.evaluate("async () => 1"),
          await page.evaluate("(async () => 2)();"),
          await page.evaluate((it) => it, 3),
          await page.evaluateWithArgs("a + 1", { a: 3 }),
        ],
        cookie: formatCookieHeader(await page.getCookies({ url: base })),
        denied: await page.getCookies({ domain: "example.org" }).catch((it) => it.code),
      };
    };
    const source = adapter(
      { strategy: "cookie", func },
      'import { formatCookieHeader } from "@jackwener/opencli/download";',
    );
    const heard = [[{ query: "?q=tea" }], [], '{"query":"?q=tea"}'];
    assertRows(await run(box, source, "--base", site.url), [
      { waited: true, heard, values: [1, 2, 3, 4], cookie: "sid=1", denied: "denied" },
    ]);
    const pipeline = [
      { navigate: slot("args.base") },
      { fill: { ref: "input", text: "jam" } },
      { intercept: { trigger: "click:button", capture: "/api/" } },
    ];
    assertRows(await run(box, adapter({ strategy: "ui", pipeline }), "--base", site.url), [{ query: "?q=jam" }]);
  });
});
