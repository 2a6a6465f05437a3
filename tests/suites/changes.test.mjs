// `--new` and `--diff`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertIncomplete, assertTitles, books, parameter, shelf, titlesOf } from "../support/catalogue.mjs";
import { assertError, assertRows, BIN, gate, rowsOf, suite, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { tiles, working } from "../support/redesigns.mjs";

const ALL = books(30);
const TODAY = ALL.slice(2, 10);
const dearer = (book) => ({ ...book, price: book.price + 1 });
const paged = (all) => (request) => {
  const at = Number(parameter(request, "page") ?? 1);
  return shelf(
    all.slice(at * 10 - 10, at * 10),
    at * 10 < all.length ? `<a rel=next href="?page=${at + 1}">Next</a>` : "",
  );
};
const summary = (rows) => rows.map(({ change, title, old }) => [change, title, old]);

/** Installs `sea/tides`, which gives the rows that it is sent. */
async function tides(box, rows) {
  const routes = { "/": { json: rows } };
  const site = await box.serve(routes);
  box.install("sea/tides", {
    args: { base: { default: site.url }, port: { default: "Bodø" } },
    run: (page, { base }) => page.fetch(base),
  });
  return { routes, run: (...flags) => box.tap(["sea", "tides", "--runtime", "http", ...flags]) };
}

suite("--new", () => {
  test("gives each row once, whatever ticks or comes back, and through a repair", async (box) => {
    const { routes, run } = await working(box, { "/": shelf(TODAY) });
    assertTitles(await run("--new"), TODAY);
    assertRows(await run("--new"), []);
    routes["/"] = shelf(ALL.slice(1, 8).map(dearer));
    assertTitles(await run("--new"), [ALL[1]]);
    routes["/"] = tiles(ALL.slice(0, 10));
    assert.deepEqual(titlesOf(JSON.parse((await run("--new", "--repair")).stdout)), [ALL[0].title]);
  });

  test("keeps a state for each set of arguments, and takes --by", async (box) => {
    const { routes, run } = await tides(box, [{ port: "Bodø", state: "low" }]);
    assert.equal(rowsOf(await run("--new", "--by", "port")).length, 1);
    routes["/"].json = [{ port: "Bodø", state: "high" }];
    assertRows(await run("--new", "--by", "port", "--port", "Bodø"), []);
    assert.equal(rowsOf(await run("--new", "--by", "port", "--port", "Oslo")).length, 1);
    assertError(await run("--new", "--by", "prot"), "usage", /prot/);
    assertError(await run("--by", "port"), "usage", /--by/);
    assertError(await run("--new", "--diff"), "usage", /--new/);
  });

  test("loses no row to a failure, a kill or a full disk", async (box) => {
    const { routes, run, id } = await working(box, { "/": paged(ALL) });
    const words = [BIN, ...id.split("/"), "--new", "--runtime", "http"];
    routes["/"] = (request) => (request.query ? { status: 404, body: "" } : paged(ALL)(request));
    assertIncomplete(await run("--new"), ALL.slice(0, 10), /404/);
    const held = gate();
    routes["/"] = () => held({ nth: 1 });
    const { child, done } = box.start(words);
    await held.reached;
    child.kill("SIGKILL");
    await done;
    routes["/"] = paged(ALL);
    assert.notEqual((await box.start(["sh", "-c", '"$@" > /dev/full', "sh", ...words]).done).status, 0);
    assertTitles(await run("--new"), ALL);
  });

  test("gives each row to one of the runs at the same time", async (box) => {
    const { run } = await working(box, { "/": shelf(TODAY) });
    const results = await Promise.all([1, 2, 3].map(() => run("--new")));
    assert.deepEqual(titlesOf(results.flatMap((it) => rowsOf(it))), titlesOf(TODAY));
  });

  test("is an option of tap_run", async (box) => {
    await tides(box, [{ id: 1, port: "Bodø" }]);
    await withAgent(box, { flags: ["--runtime", "http"] }, async ({ text }) => {
      const ask = () => text("tap_run", { site: "sea", name: "tides", new: true });
      assert.match(await ask(), /Bodø/);
      assert.doesNotMatch(await ask(), /Bodø/);
    });
  });
});

suite("--diff", () => {
  test("gives what was added, changed and removed, with the old values", async (box) => {
    const { routes, run } = await working(box, { "/": shelf(TODAY) });
    assert.equal(rowsOf(await run("--diff")).length, TODAY.length);
    routes["/"] = shelf([ALL[0], dearer(TODAY[0]), ...TODAY.slice(1, -1)]);
    assert.deepEqual(summary(rowsOf(await run("--diff"))), [
      ["added", ALL[0].title, null],
      ["changed", TODAY[0].title, { price: TODAY[0].price }],
      ["removed", TODAY.at(-1).title, null],
    ]);
    assertRows(await run("--diff"), []);
  });

  test("removes nothing from a list that is cut or incomplete", async (box) => {
    const { routes, run } = await working(box, { "/": paged(ALL) });
    await run("--diff");
    for (const cut of [
      ["--pages", "1"],
      ["--limit", "3"],
    ])
      assert.deepEqual(JSON.parse((await run("--diff", ...cut)).stdout), []);
    routes["/"] = (request) => (request.query ? { status: 404, body: "" } : paged(ALL)(request));
    assertIncomplete(await run("--diff"), [], /404/);
    routes["/"] = paged(ALL.slice(1));
    assert.deepEqual(summary(rowsOf(await run("--diff"))), [["removed", ALL[0].title, null]]);
  });

  test("opens the states of version 1", async (box) => {
    const samples = new URL("../fixtures/stored/v1/seen/", import.meta.url);
    box.install("sea/tides", {
      run: () => [
        { id: 1, height: 4 },
        { id: 2, height: 6 },
      ],
    });
    fs.cpSync(samples, path.join(box.home, "seen"), { recursive: true });
    const run = (flag) => box.tap(["sea", "tides", flag, "--runtime", "http"]);
    assertRows(await run("--new"), [{ id: 2, height: 6 }]);
    assertRows(await run("--diff"), [
      { change: "changed", id: 1, height: 4, old: { height: 3 } },
      { change: "added", id: 2, height: 6, old: null },
    ]);
  });
});
