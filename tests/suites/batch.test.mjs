import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import {
  begin,
  buy,
  byId,
  echo,
  kill,
  lastError,
  listOf,
  look,
  outcomes,
  range,
  resultsIn,
  stock,
} from "../support/batch.mjs";
import { assertError, gate, inTurn, rowsOf, silence, suite, test } from "../support/harness.mjs";

const batch = (box, jobs, ...words) => box.tap(["batch", box.write("jobs.jsonl", listOf(jobs)), ...words]);
const rows = (...ids) => ids.map((n) => [{ n }]);
const journals = (box) => fs.readdirSync(path.join(box.home, "batches"));

suite("tap batch", () => {
  test("each job has one line, over a few shared connections", async (box) => {
    const sockets = new Set();
    const site = await box.serve({ "/": (request, { socket }) => sockets.add(socket) && echo(request) });
    const result = await batch(
      stock(box),
      range(60).map((id) => look(id, site)),
      "--rate",
      "0",
      "--jobs",
      "4",
    );
    assert.deepEqual(
      byId(resultsIn(result.stdout)),
      range(60).map((id) => ({ id, rows: [{ n: id }] })),
    );
    assert.match(result.stderr, /^60 jobs done in [\d.]+ s$/m);
    assert.deepEqual([result.status, site.requests.length, journals(box)], [0, 60, []]);
    assert(sockets.size <= 12, `${sockets.size} connections`);
    assert.equal(rowsOf(await box.tap(["logs", "--limit", "1"]))[0].by, "batch");
  });

  test("jobs run side by side, and a result does not wait for the ones before it", async (box) => {
    const held = gate(3);
    const site = await box.serve({ "/": echo, "/held": held });
    const run = begin(stock(box), ["batch", "-", "--rate", "0"], { input: null });
    run.child.stdin.write(listOf([...range(3).map((id) => look(id, site, "/held")), look(4, site)]));
    await Promise.all([held.reached, run.printed(1)]);
    assert.deepEqual(outcomes(run.seen), rows(4));
    held.open({ json: [{ n: 0 }] });
    run.child.stdin.end();
    assert.deepEqual(outcomes(await run.done), rows(0, 0, 0, 4));
  });

  test("a bad line or a failed job stops nothing else, and shows in the exit status", async (box) => {
    const site = await box.serve({ "/": echo });
    stock(box).install("shop/spin", {
      needs: [],
      run() {
        for (;;);
      },
    });
    const file = box.writeTap({ run: () => [{ ran: true }] });
    const bad = [
      ['{"id": 1, "tap"', null, "usage", /^the line is not JSON: .* at column 15$/],
      ["[1]", null, "usage", /not a JSON object/],
      [{ id: { a: 1 }, tap: "shop/look" }, null, "usage", /string or a number/],
      [{ id: 4 }, 4, "usage", /`tap` must name a tap/],
      [{ id: 5, tap: "shop/look", args: [] }, 5, "usage", /must be an object/],
      [{ id: 6, tap: "shop/look", arg: {} }, 6, "usage", /no field `arg`/],
      [{ ...buy(7, site), yes: true }, 7, "usage", /no field `yes`/],
      [{ id: 8, tap: "shop/look", sha256: "abc" }, 8, "usage", /64 hexadecimal/],
      [{ id: 9, tap: "shop/look", args: { a: "x".repeat(3 << 20) } }, null, "limit", /longer than 524288 bytes/],
    ];
    const failing = [
      [{ id: 10, tap: "shop/lok" }, "usage"],
      [{ id: 11, tap: file }, "usage"],
      [look(12, site, "/gone"), "http_status"],
      [buy(13, site), "denied"],
      [{ id: 14, tap: "shop/spin" }, "timeout"],
    ];
    const jobs = [...bad, ...failing].map(([job]) => job);
    const result = await batch(box, [...jobs, look(15, site)], "--rate", "0", "--timeout", "8");
    const results = resultsIn(result.stdout);
    for (const [index, [, id, code, message]] of bad.entries()) {
      const found = results.find((it) => it.line === index + 1);
      assert.deepEqual([found.id, found.error.code], [id, code]);
      assert.match(found.error.message, message);
    }
    const others = byId(results.filter((it) => !it.line)).map((it) => it.rows ?? it.error.code);
    assert.deepEqual(others, [...failing.map(([, code]) => code), ...rows(15)]);
    assertError({ ...result, stdout: "" }, "jobs_failed", "14 of 15 jobs failed");
    assert.deepEqual(site.log().sort(), ["GET /?15", "GET /gone?12"]);
  });

  test("a list gives the same results however it was saved", async (box) => {
    box.install("say/it", { needs: [], run: (_, { text }) => [{ text }] });
    const text =
      '\r\n{"ID": "甲", "Tap": "say/it", "args": {"text": "é\\n"}}  \r\n \t\r\n{"tap": "say/it", "args": {"text": 1}}';
    const expected = ['{"id":"甲","rows":[{"text":"é\\n"}]}', '{"id":4,"rows":[{"text":1}]}', ""].join("\n");
    for (const bytes of [text, `\ufeff${text}`, Buffer.from(`\ufeff${text}`, "utf16le")]) {
      const { status, stdout } = await box.tap(["batch", box.write("我的 jobs.jsonl", bytes), "--jobs", "1"]);
      assert.deepEqual([status, stdout], [0, expected]);
    }
    const latin = await box.tap(["batch", "-"], { input: Buffer.from('{"id": "é", "tap": "say/it"}', "latin1") });
    assert.equal(resultsIn(latin.stdout)[0].error.message, "the line is not UTF-8 text");
  });

  test("ids and arguments keep every digit", async (box) => {
    box.install("say/it", { needs: [], run: (_, { text }) => [{ text }] });
    const { stdout } = await batch(box, [
      '{"id": 123456789012345678901, "tap": "say/it", "args": {"text": 9007199254740993}}',
    ]);
    assert.equal(stdout, '{"id":123456789012345678901,"rows":[{"text":"9007199254740993"}]}\n');
  });

  test("a job's limit, the shared flags and a tap's warnings apply as in a single run", async (box) => {
    box.install("count/up", { needs: [], health: { min_rows: 4 }, run: () => [1, 2, 3].map((n) => ({ n, m: 0 })) });
    const jobs = [
      { id: 1, tap: "count/up", args: { limit: 1 } },
      { id: 2, tap: "user:count/up" },
    ];
    assert.deepEqual(outcomes(await batch(box, jobs, "--limit", "2", "--columns", "n")), [
      [{ n: 1 }],
      [{ n: 1 }, { n: 2 }],
    ]);
    assert.equal(resultsIn((await batch(box, [jobs[1]])).stdout)[0].warnings.length, 1);
    assert.deepEqual(outcomes(await batch(box, [jobs[1]], "--strict")), ["drift"]);
  });

  test("a job's limit holds however a program wrote it, or the job fails", async (box) => {
    box.install("count/up", { needs: [], run: (_, { limit }) => [1, 2, 3].map(() => ({ limit })) });
    const written = ['"limit":1.0', '"Limit":" 1"', '"limit":1.5', '"limit":"n/a"', '"limit":-1'];
    const jobs = written.map((limit) => `{"tap":"count/up","args":{${limit}}}`);
    assert.deepEqual(outcomes(await batch(box, jobs)), [[{ limit: 1 }], [{ limit: 1 }], "usage", "usage", "usage"]);
  });

  test("no job sees another's cookies or globals", async (box) => {
    const site = await box.serve({
      "/": ({ headers }) => ({ headers: { "set-cookie": "a=1" }, json: headers.cookie ?? "none" }),
    });
    box.install("shop/mark", {
      needs: [],
      async run(page, { at }) {
        globalThis.marks = (globalThis.marks ?? 0) + 1;
        return [{ marks: globalThis.marks, cookie: await page.fetch(at) }];
      },
    });
    const result = await batch(
      box,
      [1, 2].map((id) => ({ ...look(id, site), tap: "shop/mark" })),
      "--jobs",
      "1",
    );
    assert.deepEqual(outcomes(result), Array(2).fill([{ marks: 1, cookie: "none" }]));
  });

  test("jobs that need a browser run in one", async (box) => {
    const site = await box.serve({ "/": "<script>document.title = location.search.slice(1)</script>" });
    box.install("shop/title", {
      needs: ["scripts"],
      url: ({ at }) => at,
      extract: () => [{ n: Number(document.title) }],
    });
    const jobs = range(6).map((id) => ({ ...look(id, site), tap: "shop/title" }));
    assert.deepEqual(outcomes(await batch(box, jobs, "--jobs", "3")), rows(...range(6)));
  });

  test("a pin holds a job to the code that it means", async (box) => {
    const site = await box.serve({ "/": echo });
    const code = fs.readFileSync(path.join(stock(box).home, "taps/shop/look.tap.js"));
    const sha256 = createHash("sha256").update(code).digest("hex");
    const result = await batch(box, [
      { ...look(1, site), sha256: sha256.toUpperCase() },
      { ...look(2, site), sha256: "0".repeat(64) },
    ]);
    assert.deepEqual([outcomes(result), site.log()], [[...rows(1), "denied"], ["GET /?1"]]);
    assert(result.stdout.includes(sha256));
  });

  test("writes need --yes, and --dry-run sends none", async (box) => {
    const site = await box.serve({ "/": echo });
    const stopped = { dry_run: true, stopped_before: `POST ${site.url}/` };
    const [[shown]] = outcomes(await batch(stock(box), [buy(1, site)], "--dry-run"));
    assert.deepEqual({ ...shown, stopped_before: shown.stopped_before.replace(/\?.*/, "") }, stopped);
    assert.deepEqual([outcomes(await batch(box, [buy(1, site)], "--yes")), site.log()], [rows(1), ["POST /?1"]]);
  });

  test("what a batch cannot do is refused before any job", async (box) => {
    assertError(await box.tap(["batch", "none.jsonl"]), "usage", /^cannot read none.jsonl: /);
    assertError(await box.tap(["batch", box.folder]), "usage", /^cannot read /);
    assertError(await batch(box, [], "--jobs", "0"), "usage", /--jobs/);
    assertError(await batch(box, [], "--record", "a.har"), "usage", "this command has no --record");
    assert.match((await batch(box, [], "-f", "csv")).stderr, /a batch prints only JSON Lines/);
  });
});

suite("the pace of a batch", () => {
  test("an origin gets 10 requests at once, and then 2 a second", async (box) => {
    const site = await box.serve({ "/": echo });
    const began = performance.now();
    assert.deepEqual(
      outcomes(
        await batch(
          stock(box),
          range(16).map((id) => look(id, site)),
        ),
      ),
      rows(...range(16)),
    );
    assert.deepEqual(
      site.requests.filter(({ at }, index) => at - began < (index - 9) * 500),
      [],
    );
  });

  test("waiting for its turn costs a job none of its time", async (box) => {
    const site = await box.serve({ "/": "<p>7</p>" });
    box.install("shop/page", {
      timeout: 500,
      url: ({ at }) => at,
      extract: () => [{ n: Number(document.body.textContent) }],
    });
    const jobs = range(3).map((id) => ({ ...look(id, site), tap: "shop/page" }));
    assert.deepEqual(
      outcomes(await batch(box, jobs, "--rate", "0.2", "--timeout", "6", "--runtime", "http")),
      rows(7, 7, 7),
    );
  });

  test("jobs sit out the rest after a 429, and fail at once after a block", async (box) => {
    const busy = { status: 429, headers: { "retry-after": "10" } };
    const site = await box.serve({ "/": inTurn(busy, echo) });
    const wall = await box.serve({ "/": { status: 403, headers: { "cf-mitigated": "challenge" } } });
    const jobs = [look(1, site), look(2, site), look(3, wall), look(4, wall)];
    const result = await batch(stock(box), jobs, "--jobs", "1", "--timeout", "8");
    assert.deepEqual([outcomes(result), wall.requests.length], [["rate_limited", ...rows(2), "blocked", "blocked"], 1]);
    assert(site.requests[1].at - site.requests[0].at > 9_900);
  });
});

suite("an interrupted batch", () => {
  /** Job 1 has read, 2 has written and 3 has failed. Job 4 is reading and 5 is writing. */
  async function interrupted(box, signal) {
    const [read, write] = [gate(), gate()];
    const routes = { "/": echo, "/flaky": inTurn({ status: 404 }, echo), "/read": inTurn(read, echo), "/write": write };
    const site = await box.serve(routes);
    const jobs = [look(1, site), buy(2, site), look(3, site, "/flaky"), look(4, site, "/read"), buy(5, site, "/write")];
    const run = begin(stock(box), ["batch", box.write("jobs.jsonl", listOf(jobs)), "--yes"]);
    await Promise.all([read.reached, write.reached, run.printed(3)]);
    assertError(await batch(box, jobs, "--restart"), "usage", /^another `tap batch` is running /);
    assert.equal(await kill(run.child, signal), signal === "SIGINT" ? 130 : null);
    for (const request of site.requests) request.method = "old";
    return {
      site,
      jobs,
      write,
      sent: () =>
        site
          .log()
          .filter((it) => !it.startsWith("old"))
          .sort(),
    };
  }

  for (const signal of ["SIGINT", "SIGKILL"]) {
    test(`goes on after ${signal}: reads that have no rows run again, and no write does`, async (box) => {
      const { jobs, sent } = await interrupted(box, signal);
      const result = await batch(box, jobs, "--yes");
      assert.deepEqual(outcomes(result), [...rows(1, 2, 3, 4), "outcome_unknown"]);
      assert.match(result.stderr, /^resuming the batch begun at 20/);
      assert.deepEqual(
        [sent(), lastError(result).code, journals(box)],
        [["GET /flaky?3", "GET /read?4"], "jobs_failed", []],
      );
    });
  }

  test("follows its list's edits, and passes over a note that was cut short", async (box) => {
    const { site, jobs, sent } = await interrupted(box, "SIGKILL");
    fs.appendFileSync(path.join(box.home, "batches", journals(box)[0]), '{"ticket":4,"job":"');
    const result = await batch(box, [look(6, site), jobs[1], jobs[1], { ...look(7, site), id: 1 }], "--yes");
    assert.deepEqual([outcomes(result), sent()], [rows(7, 2, 2, 6), ["GET /?6", "GET /?7", "POST /?2"]]);
  });

  test("refuses flags that would change its rows, until --restart", async (box) => {
    const { jobs, write, sent } = await interrupted(box, "SIGKILL");
    assertError(await batch(box, jobs, "--limit", "1"), "usage", /was begun at .* with a different --limit$/);
    write.open({ json: [{ n: 5 }] });
    assert.deepEqual(outcomes(await batch(box, jobs, "--limit", "1", "--yes", "--restart")), rows(...range(5)));
    assert.equal(sent().length, 5);
  });

  test("ends quietly when its reader has gone, and can go on", async (box) => {
    const held = gate();
    const site = await box.serve({ "/": echo, "/held": held, "/never": inTurn(silence, echo) });
    const jobs = [look(1, site, "/held"), look(2, site, "/never")];
    const run = begin(stock(box), ["batch", box.write("jobs.jsonl", listOf(jobs)), "--jobs", "1"]);
    await held.reached;
    run.child.stdout.destroy();
    held.open({ json: [{ n: 1 }] });
    assert.equal((await run.done).status, 0);
    const again = await batch(box, [jobs[0], look(3, site)]);
    assert.deepEqual([outcomes(again), site.log()], [rows(1, 3), ["GET /held?1", "GET /?3"]]);
  });

  test("a journal in version 1 opens whole", async (box) => {
    const site = await box.serve({ "/": echo });
    const list = box.write("jobs.jsonl", "");
    const name = createHash("sha256").update(list).digest("hex").slice(0, 24);
    const sample = fs.readFileSync(new URL("../fixtures/stored/v1/batch.jsonl", import.meta.url), "utf8");
    const jobs = [
      ...["a", "b", "c"].map((text, index) => ({ id: index + 1, tap: "say/it", args: { text } })),
      look(4, site),
    ];
    stock(box).install("say/it", { needs: [], args: { text: {} }, run: () => [{ text: "again" }] });
    box.write(path.join(box.home, "batches", `${name}.jsonl`), sample.replace('"version":1', '"version":2'));
    assertError(await batch(box, jobs), "config", /is in version 2 of its format$/);
    box.write(path.join(box.home, "batches", `${name}.jsonl`), sample);
    assert.deepEqual(outcomes(await batch(box, jobs)), [
      [{ text: "a" }],
      "outcome_unknown",
      [{ text: "again" }],
      ...rows(4),
    ]);
  });
});
