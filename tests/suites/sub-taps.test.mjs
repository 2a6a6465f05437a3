import assert from "node:assert/strict";
import { assertError, assertRows, suite, tapSource, test } from "../support/harness.mjs";

const callInner = { run: (page, { base }) => page.tap("harbour", "inner", { base }) };

suite("sub-taps", () => {
  test("tap and run give another tap's rows, with its arguments converted and filled in", async (box) => {
    const args = { tons: { type: "int" }, port: { default: "Oslo" } };
    box.install("harbour/inner", { args, run: (_page, args) => args });
    const run = async (page) => [
      ...(await page.tap("harbour", "inner", { tons: "12" })),
      ...(await page.run("harbour", "inner", { tons: 3, port: "Kiel" })),
    ];
    assertRows(await box.run({ run }), [
      { tons: 12, port: "Oslo" },
      { tons: 3, port: "Kiel" },
    ]);
  });

  test("a sub-tap shares the open page and its cookies", async (box) => {
    box.install("harbour/inner", { extract: () => ({ title: document.title, cookie: document.cookie }) });
    const run = async (page, { base }) => {
      await page.nav(base);
      return page.tap("harbour", "inner");
    };
    const routes = { "/": { headers: { "set-cookie": "berth=4" }, body: "<title>Quay</title>" } };
    assertRows(await box.runOn(routes, { run }), [{ title: "Quay", cookie: "berth=4" }]);
  });

  test("a transform takes its rows from its arguments", async (box) => {
    box.install("harbour/inner", { transform: (rows) => rows.toReversed() });
    const run = (page) => page.tap("harbour", "inner", { rows: [{ n: 1 }, { n: 2 }] });
    assertRows(await box.run({ run }), [{ n: 2 }, { n: 1 }]);
  });

  test("no global passes between taps", async (box) => {
    const bump = () => {
      globalThis.count = (globalThis.count ?? 0) + 1;
      return { count: globalThis.count };
    };
    box.install("harbour/inner", { run: bump });
    const run = async (page) => {
      globalThis.count = 10;
      return [...(await page.tap("harbour", "inner")), ...(await page.tap("harbour", "inner"))];
    };
    assertRows(await box.run({ run }), [{ count: 1 }, { count: 1 }]);
  });

  test("a sub-tap is looked for beside its caller first", async (box) => {
    box.install("harbour/inner", { run: () => ({ from: "home" }) });
    box.write("harbour/inner.tap.js", tapSource({ run: () => ({ from: "beside" }) }));
    assertRows(await box.run(callInner), [{ from: "beside" }]);
  });

  test("a sub-tap is held to its own contract, and the caller can catch the code", async (box) => {
    box.install("harbour/inner", { health: { min_rows: 1 }, run: () => [] });
    const run = (page) => page.tap("harbour", "inner").catch(({ code }) => ({ code }));
    assertRows(await box.run({ run }), [{ code: "empty" }]);
  });

  test("a sub-tap's warnings reach the user under its name", async (box) => {
    box.install("harbour/inner", { health: { min_rows: 2 }, run: () => ({ n: 1 }) });
    assertRows(await box.run(callInner), [{ n: 1 }], ["harbour/inner: the tap found 1 row, and promises at least 2"]);
  });

  test("a sub-tap has its own hosts", async (box) => {
    box.install("harbour/inner", { hosts: ["localhost"], run: (page, { base }) => page.fetch(base) });
    const result = await box.runOn({ "/": { json: {} } }, { hosts: ["127.0.0.1"], ...callInner });
    assertError(result, "denied", `${result.site.host} is not among this tap's hosts`);
    assert.deepEqual(result.site.log(), []);
  });

  test("a tap cannot read a page that a sub-tap left open outside its hosts", async (box) => {
    box.install("harbour/inner", { hosts: ["127.0.0.1"], run: (page, { base }) => page.nav(base) });
    const run = async (page, { base }) => {
      await page.tap("harbour", "inner", { base });
      return page.eval("document.title");
    };
    const result = await box.runOn({ "/": "<title>Quay</title>" }, { hosts: ["localhost"], run });
    assertError(result, "denied", `${result.site.host} is not among this tap's hosts`);
  });

  test("a sub-tap that does not exist is named", async (box) => {
    assertError(await box.run(callInner), "usage", "there is no tap named `harbour inner`");
  });

  test("a cycle is named", async (box) => {
    box.install("rally/serve", { run: (page) => page.tap("rally", "volley") });
    box.install("rally/volley", { run: (page) => page.tap("rally", "serve") });
    const message = /^taps run each other in a cycle: rally\/serve → rally\/volley → rally\/serve( \(at |$)/;
    assertError(await box.tap(["rally", "serve"]), "limit", message);
  });

  test("a tap may run itself with other arguments, 8 deep", async (box) => {
    const run = (page, { left }) => (left ? page.tap("sea", "dive", { left: left - 1 }) : { bottom: true });
    box.install("sea/dive", { args: { left: { type: "int" } }, run });
    assertRows(await box.tap(["sea", "dive", "--left", "8"]), [{ bottom: true }]);
    assertError(await box.tap(["sea", "dive", "--left", "9"]), "limit", /^taps run taps more than 8 deep: sea\/dive →/);
  });
});
