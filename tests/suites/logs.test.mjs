import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertError, assertRows, BIN, gate, rowsOf, suite, test } from "../support/harness.mjs";
import { delivered, runNamed, saying, textsUnder } from "../support/sources.mjs";

const SAMPLES = new URL("../fixtures/stored/v1/logs/", import.meta.url);
const BOOK = { intent: "write", run: (page, { base }) => page.fetch(base, { method: "POST" }) };
const folderOf = (box) => path.join(box.home, "logs");
const outcomes = async (box, ...words) =>
  delivered(await box.tap(["logs", ...words])).map((it) => `${it.tap} ${it.outcome}`);

suite("logs", () => {
  test("a run is logged for the user alone, with its arguments' names and no value", async (box) => {
    box.install("harbour/tide", { run: (_page, { key }) => ({ key }) });
    box.install("harbour/fail", { run: (_page, { key }) => Promise.reject(new Error(key)) });
    rowsOf(await runNamed(box, "harbour/tide", "--key", "k3y-value"));
    const [{ time, ms, ...row }] = rowsOf(await box.tap(["logs"]));
    assert.deepEqual(row, {
      tap: "harbour/tide",
      source: "user",
      intent: "read",
      by: null,
      args: ["key"],
      outcome: "ok",
      runtime: "http",
      rows: 1,
    });
    assert(Date.parse(time) <= Date.now() && Number.isInteger(ms));
    await runNamed(box, "harbour/fail", "--key", "k3y-value");
    assert.deepEqual(await outcomes(box), ["harbour/fail script", "harbour/tide ok"]);
    assert(!JSON.stringify(textsUnder(folderOf(box))).includes("k3y-value"));
    assert.equal(fs.statSync(path.join(folderOf(box), "reads.jsonl")).mode & 0o777, 0o600);
  });

  test("each write has one row that says how it ended, and the rows can be narrowed", async (box) => {
    const site = await box.serve({ "/": { json: { ok: true } }, "/bad": { status: 502 } });
    box.install("harbour/book", BOOK);
    box.install("dock/outer", { run: (page, { base }) => page.tap("harbour", "book", { base }) });
    await runNamed(box, "harbour/book", "--base", site.url);
    await runNamed(box, "harbour/book", "--base", site.url, "--dry-run");
    await runNamed(box, "harbour/book", "--base", `${site.url}/bad`, "--yes");
    await runNamed(box, "dock/outer", "--base", site.url, "--yes");
    const writes = ["ok", "outcome_unknown", "dry_run", "denied"].map((it) => `harbour/book ${it}`);
    assert.deepEqual(await outcomes(box, "--writes"), writes);
    assert.deepEqual(await outcomes(box, "dock"), ["dock/outer ok"]);
    assertRows(await box.tap(["logs", "harbour/book", "--limit", "1", "--columns", "by"]), [{ by: "dock/outer" }]);
  });

  test("a write that is killed shows as started", async (box) => {
    const held = gate();
    const site = await box.serve({ "/": held });
    box.install("harbour/book", BOOK);
    const { child, done } = box.start([BIN, "--yes", "--runtime", "http", "harbour", "book", "--base", site.url]);
    await Promise.race([held.reached, done]);
    child.kill("SIGKILL");
    await done;
    assert.deepEqual(await outcomes(box), ["harbour/book started"]);
  });

  test("a write that cannot be logged is not sent, and a read still runs", async (box) => {
    const site = await box.serve({});
    box.install("harbour/book", BOOK);
    box.install("harbour/tide", saying("low"));
    box.write(folderOf(box), "");
    assertError(await runNamed(box, "harbour/book", "--base", site.url, "--yes"), "config", /^cannot write .*logs/);
    assert.deepEqual(site.log(), []);
    assertRows(await runNamed(box, "harbour/tide"), [{ word: "low" }]);
  });

  test("the log is bounded, and reads push out no write", async (box) => {
    fs.cpSync(SAMPLES, folderOf(box), { recursive: true });
    box.install("harbour/tide", saying("low"));
    const before = textsUnder(folderOf(box));
    const line = before["reads.jsonl"];
    const full = line.repeat(Math.ceil((2 ** 21 + 1) / line.length));
    for (let round = 0; round < 2; round++) {
      box.write(path.join(folderOf(box), "reads.jsonl"), full);
      rowsOf(await runNamed(box, "harbour/tide"));
    }
    const { "reads.jsonl": newer, "reads.1.jsonl": older, ...rest } = textsUnder(folderOf(box));
    assert.deepEqual([newer.split("\n").length, older.length], [2, full.length]);
    assert.deepEqual(rest, { "reads.lock": "", "writes.jsonl": before["writes.jsonl"] });
  });

  test("a line that was cut short does not cost the next run its own", async (box) => {
    box.write(path.join(folderOf(box), "reads.jsonl"), '{"version":1,"ti');
    box.install("harbour/tide", saying("low"));
    rowsOf(await runNamed(box, "harbour/tide"));
    assert.deepEqual(await outcomes(box), ["harbour/tide ok"]);
  });

  test("a log in version 1 of its format opens", async (box) => {
    fs.cpSync(SAMPLES, folderOf(box), { recursive: true });
    assert.deepEqual(await outcomes(box), ["harbour/book started", "harbour/book ok", "harbour/tide ok"]);
  });
});
