// `tap doctor` tells why a tap has stopped working, and what a repair needs.
import assert from "node:assert/strict";
import { it } from "node:test";
import { FORM } from "../support/club.mjs";
import { assertRows, EXIT, redirect, suite, test } from "../support/harness.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";
import {
  CHALLENGE,
  GOODS,
  HTTP,
  items,
  read,
  save,
  scriptedPage,
  serveShop,
  shopPage,
  withoutBrowser,
} from "../support/shop.mjs";

suite("tap doctor", () => {
  const box = sharedSandbox("http");

  /** Saves a tap, changes its page, and gives what the doctor says. */
  async function examine(name, page) {
    const shop = await serveShop(box, shopPage(), { "/login": FORM });
    const saved = await save(box, `shop/${name}`, { timeout: 3000, ...shop.tap });
    shop.page = page;
    const { status, stdout } = await box.tap(["doctor", `shop/${name}`, ...HTTP]);
    return { shop, saved, exit: status, ...JSON.parse(stdout)[0] };
  }

  it("a tap whose site has new data is working", async () => {
    const { exit, status, detail, repair } = await examine("working", shopPage(items(GOODS.slice(1))));
    assert.deepEqual([exit, status, detail, repair], [0, "working", "5 rows", null]);
  });

  for (const [name, page, expected, code] of [
    ["empty", shopPage(""), "empty", "empty"],
    ["challenged", CHALLENGE, "blocked", "blocked"],
    ["forbidden", { status: 403 }, "blocked", "http_status"],
    ["gone", { status: 404 }, "drifted", "http_status"],
    ["repriced", shopPage(items(GOODS.map((good) => ({ ...good, price: 9900 })))), "drifted", "drift"],
  ]) {
    it(`a page that is ${name} makes its tap ${expected}`, async () => {
      const { exit, status, repair } = await examine(name, page);
      assert.deepEqual([exit, status, repair.error.code], [EXIT[code], expected, code]);
    });
  }

  it("a sign-in form is logged_out, and the next step is a login", async () => {
    const { shop, exit, status, repair } = await examine("private", redirect("/login"));
    assert.deepEqual([exit, status, repair.next, repair.code], [77, "logged_out", `tap login ${shop.url}/`, undefined]);
  });

  it("a renamed class is drifted, and the repair holds the code, the old rows and what is there now", async () => {
    const { shop, saved, status, repair } = await examine("renamed", shopPage().replaceAll("=price", "=prices"));
    const { url, file, code, rows_when_saved, error } = repair;
    assert.deepEqual(
      [status, url, file, code, rows_when_saved],
      ["drifted", `${shop.url}/`, saved.path, read(saved.path), GOODS.slice(0, 2)],
    );
    assert(error.steps.includes("`.price` matches 0; there is a class .prices"), error.steps.join("\n"));
  });

  it("a tap that writes is not run, even with --yes", async () => {
    const shop = await serveShop(box);
    box.install("till/order", { ...shop.tap, intent: "write" });
    assertRows(await box.tap(["doctor", "till", "--yes"]), [
      { check: "till/order", status: "skipped", detail: "it may write", repair: null },
    ]);
    assert.deepEqual(shop.log(), []);
  });

  test("with no name it checks the installation, and names a damaged file and a tap that does not load", async (own) => {
    withoutBrowser(own);
    own.write(`${own.home}/grants.json`, "{");
    own.install("shop/goods", "export default {");
    const { status, stdout } = await own.tapOnMockWeb(["doctor"]);
    const found = Object.fromEntries(JSON.parse(stdout).map((row) => [row.check, row.status]));
    const checks = ["engine", "home", "stored files", "browser", "shop/goods", "github/trending"];
    assert.deepEqual(
      [status, ...checks.map((name) => found[name])],
      [EXIT.config, "ok", "ok", "broken", "missing", "broken", "working"],
    );
  });

  it("a page that has come to be rendered in part by a script gets its needs rewritten", async () => {
    const shop = await serveShop(box, scriptedPage(3));
    const file = box.install("half/goods", { needs: [], ...shop.tap });
    const row = { check: "half/goods", status: "working", detail: '6 rows; wrote needs: ["scripts"]', repair: null };
    assertRows(await box.tap(["doctor", "half/goods"]), [row]);
    assert.deepEqual(read(file).match(/needs.*/g), ['needs: ["scripts"],']);
    assertRows(await box.tap(["half", "goods"]), GOODS);
  });
});
