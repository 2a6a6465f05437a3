import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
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
  startBroker,
  startWorker,
} from "../support/batch.mjs";
import { assertError, closedHost, gate, inTurn, suite, test, until } from "../support/harness.mjs";
import { operator } from "../support/nkeys.mjs";

const words = (box, url, jobs, more) => ["batch", box.write("jobs.jsonl", listOf(jobs)), "--queue", url, ...more];
const batch = (box, url, jobs, ...more) => box.tap(words(box, url, jobs, more));
const start = (box, url, jobs, ...more) => begin(box, words(box, url, jobs, more), { patience: 600_000 });
const rows = (...ids) => ids.map((n) => [{ n }]);

suite("workers on NATS", () => {
  test("with a worker killed and the broker restarted, each of 1,000 jobs has one result", async (box) => {
    const [site, broker] = await Promise.all([box.serve({ "/": echo }), startBroker(box)]);
    const workers = await Promise.all(range(3).map(() => startWorker(box, broker.url, ["--yes", "--jobs", "4"])));
    const writes = (id) => id % 5 === 0;
    const run = start(
      box,
      broker.url,
      range(1000).map((id) => (writes(id) ? buy : look)(id, site)),
      "--rate",
      "0",
    );
    await run.printed(150);
    await kill(workers[0]);
    await run.printed(400);
    await kill(broker.child);
    assert(run.seen.stdout.split("\n").length < 1000, "the batch ended before the broker did");
    await broker.start();

    const results = byId(resultsIn((await run.done).stdout));
    assert.deepEqual(
      results.map((it) => it.id),
      range(1000),
    );
    const [failed, sound] = [results.filter((it) => it.error), results.filter((it) => !it.error)];
    assert.deepEqual(
      sound,
      sound.map(({ id }) => ({ id, rows: [{ n: id }] })),
    );
    assert.deepEqual(
      failed.filter(({ id, error }) => !writes(id) || error.code !== "outcome_unknown"),
      [],
    );
    assert(failed.length <= 4, `the killed worker had 4 jobs, but ${failed.length} failed`);
    const posts = site.log().filter((it) => it.startsWith("POST"));
    assert.equal(new Set(posts).size, posts.length, "a write was sent twice");
  });

  test("a killed worker's read is run again, and its write is not", async (box) => {
    const [read, write, broker] = [gate(), gate(), await startBroker(box)];
    const site = await box.serve({ "/read": inTurn(read, echo), "/write": inTurn(write, echo) });
    const worker = await startWorker(box, broker.url, ["--yes"]);
    const run = start(box, broker.url, [look(1, site, "/read"), buy(2, site, "/write")]);
    await Promise.all([read.reached, write.reached]);
    await kill(worker);
    // It may not write, yet must not call the write denied.
    await startWorker(box, broker.url);
    const result = await run.done;
    assert.deepEqual([outcomes(result), result.status], [[...rows(1), "outcome_unknown"], 1]);
    assert.deepEqual(site.log().sort(), ["GET /read?1", "GET /read?1", "POST /write?2"]);
  });

  test("a long write outlasts a restart of the broker, and a worker that is told to end", async (box) => {
    const [write, broker] = [gate(), await startBroker(box)];
    const site = await box.serve({ "/": echo, "/write": write });
    const worker = await startWorker(box, broker.url, ["--yes"]);
    const run = start(box, broker.url, [buy(1, site, "/write")]);
    await write.reached;
    await kill(broker.child);
    await broker.start();
    await startWorker(box, broker.url, ["--yes"]);
    const ended = kill(worker, "SIGTERM");
    // Longer than the broker waits for a silent worker.
    await new Promise((resolve) => setTimeout(resolve, 13_000));
    write.open({ json: [{ n: 1 }] });
    assert.deepEqual([outcomes(await run.done), await ended, site.log()], [rows(1), 0, ["POST /write?1"]]);
  });

  test("a job brings no code, no consent and no file", async (box) => {
    const [site, broker] = await Promise.all([box.serve({ "/": echo }), startBroker(box)]);
    const form = await box.serve({ "/": "<input type=file>" });
    const upload = { run: (page, { at, file }) => page.nav(at).then(() => page.upload("input", file)) };
    await startWorker(box, broker.url, [], { prepare: (machine) => machine.install("shop/send", upload) });
    box.install("mine/only", { run: () => [{ n: 1 }] });
    const jobs = [
      { id: 1, tap: "mine/only" },
      buy(2, site),
      { ...look(3, site), sha256: "0".repeat(64) },
      { id: 4, tap: box.writeTap({ run: () => [{ n: 1 }] }) },
      { id: 5, tap: "shop/send", args: { at: form.url, file: box.write("private.txt", "words") } },
      look(6, site),
    ];
    const result = await batch(box, broker.url, jobs, "--yes");
    assert.deepEqual(
      [outcomes(result), site.log()],
      [["usage", "denied", "denied", "usage", "denied", ...rows(6)], ["GET /?6"]],
    );
    assert.match(result.stderr, /^warning: --yes does not travel with a job/);
    assertError(
      await batch(box, broker.url, jobs, "--profile", "work"),
      "usage",
      "--profile would have no effect here",
    );
  });

  test("a dry run is one at a worker that may write", async (box) => {
    const [site, broker] = await Promise.all([box.serve({ "/": echo }), startBroker(box)]);
    await startWorker(box, broker.url, ["--yes"]);
    const [[row]] = outcomes(await batch(box, broker.url, [buy(1, site)], "--dry-run"));
    assert.deepEqual([row.dry_run, site.log()], [true, []]);
  });

  test("workers share each origin's pace, and the slower rate holds", async (box) => {
    const [site, broker] = await Promise.all([box.serve({ "/": echo }), startBroker(box)]);
    await Promise.all(range(3).map(() => startWorker(box, broker.url, ["--jobs", "2", "--rate", "4"])));
    const began = performance.now();
    const result = await batch(
      box,
      broker.url,
      range(18).map((id) => look(id, site)),
      "--rate",
      "100",
    );
    assert.deepEqual(outcomes(result), rows(...range(18)));
    // The workers go by the broker's clock, which each knows only to within a moment.
    assert.deepEqual(
      site.requests.filter(({ at }, index) => at - began < (index - 1) * 250),
      [],
    );
  });

  test("a result may be larger than a message", async (box) => {
    const broker = await startBroker(box);
    const large = { needs: [], run: () => [1, 2, 3].map((n) => ({ text: `${n}語`.repeat(300_000) })) };
    await startWorker(box, broker.url, [], { prepare: (machine) => machine.install("shop/large", large) });
    assert.deepEqual(outcomes(await batch(box, broker.url, [{ id: 1, tap: "shop/large" }])), [large.run()]);
  });

  test("a batch that was killed collects what was done meanwhile, and sends nothing twice", async (box) => {
    const [held, broker] = [gate(), await startBroker(box)];
    const site = await box.serve({ "/": echo, "/held": held });
    const jobs = [buy(1, site), buy(2, site, "/held"), buy(3, site), look(4, site)];
    const run = start(box, broker.url, jobs, "--jobs", "2");
    await until("it says that no worker is there", () => run.seen.stderr.includes("no worker is taking jobs"));
    await startWorker(box, broker.url, ["--yes", "--jobs", "1"]);
    await held.reached;
    await kill(run.child);
    held.open({ json: [{ n: 2 }] });
    assertError(await box.tap(["batch", "jobs.jsonl"]), "usage", /with a different --queue$/);
    assert.deepEqual(outcomes(await batch(box, broker.url, jobs)), rows(1, 2, 3, 4));
    assert.deepEqual(site.log().sort(), ["GET /?4", "POST /?1", "POST /?3", "POST /held?2"]);
  });

  for (const isBatchCut of [false, true]) {
    test(`a power cut that takes a claim${isBatchCut ? " and the batch" : ""} repeats no write, and loses no other`, async (box) => {
      const [held, broker] = [gate(), await startBroker(box)];
      const site = await box.serve({ "/": echo, "/held": inTurn(held, echo) });
      const jobs = [buy(1, site, "/held"), buy(2, site, "/held")];
      const run = start(box, broker.url, jobs);
      await until("it says that no worker is there", () => run.seen.stderr.includes("no worker is taking jobs"));
      // This is all that has reached the disk.
      const synced = `${broker.store}-synced`;
      fs.cpSync(broker.store, synced, { recursive: true });
      const worker = await startWorker(box, broker.url, ["--yes", "--jobs", "1"]);
      await held.reached;
      await Promise.all([worker, broker.child, ...(isBatchCut ? [run.child] : [])].map((child) => kill(child)));
      fs.rmSync(broker.store, { recursive: true });
      fs.renameSync(synced, broker.store);
      await broker.start();
      await startWorker(box, broker.url, ["--yes"]);

      const results = outcomes(await (isBatchCut ? batch(box, broker.url, jobs) : run.done));
      const begun = Number(site.requests[0].query.slice(1));
      assert.deepEqual(
        results,
        [1, 2].map((n) => (n === begun ? "outcome_unknown" : [{ n }])),
      );
      assert.deepEqual(site.log().sort(), ["POST /held?1", "POST /held?2"]);
    });
  }

  test("while a batch is away, its reads go on and its writes wait for it", async (box) => {
    const [site, broker] = await Promise.all([box.serve({ "/": echo }), startBroker(box)]);
    const jobs = [buy(1, site), look(2, site)];
    const run = start(box, broker.url, jobs);
    await until("it says that no worker is there", () => run.seen.stderr.includes("no worker is taking jobs"));
    await kill(run.child);
    const worker = await startWorker(box, broker.url, ["--yes"]);
    await until("the read is done", () => site.requests.length > 0);
    await kill(worker, "SIGTERM");
    assert.deepEqual(site.log(), ["GET /?2"]);
    await startWorker(box, broker.url, ["--yes"]);
    assert.deepEqual([outcomes(await batch(box, broker.url, jobs)), site.log()], [rows(1, 2), ["GET /?2", "POST /?1"]]);
  });

  test("a broker that has lost its store ends the batch, and its workers go on", async (box) => {
    const [held, broker] = [gate(), await startBroker(box)];
    const site = await box.serve({ "/": echo, "/held": held });
    await startWorker(box, broker.url);
    const run = start(box, broker.url, [look(1, site, "/held")]);
    await held.reached;
    await kill(broker.child);
    fs.rmSync(broker.store, { recursive: true });
    await broker.start();
    assert.match(lastError(await run.done).message, /has lost this batch$/);
    held.open({ json: [{ n: 1 }] });
    assert.deepEqual(outcomes(await batch(box, broker.url, [look(2, site)], "--restart")), rows(2));
  });
});

suite("reaching a broker", () => {
  /** A worker and a batch both get through. */
  async function assertWorks(box, url, flags, env) {
    const site = await box.serve({ "/": echo });
    await startWorker(box, url, flags, { env });
    assert.deepEqual(outcomes(await box.tap(words(box, url, [look(1, site)], flags), { env })), rows(1));
  }

  test("one that is not there, or has no JetStream, is a clear error", async (box) => {
    const unreached = new RegExp(`^cannot reach the broker at ${closedHost}: `);
    assertError(await batch(box, `nats://ann:hush@${closedHost}`, []), "network", unreached);
    assertError(await box.tap(["worker", "--queue", `nats://${closedHost}`]), "network", unreached);
    assertError(await batch(box, "https://127.0.0.1", []), "usage", "--queue is not the address of a NATS server");
    const { hint } = assertError(await batch(box, (await startBroker(box, [])).url, []), "config", /TAP_JOBS/);
    assert.match(hint, /nats-server -js/);
  });

  test("a password comes from the address or the environment, and is never shown", async (box) => {
    const { url } = await startBroker(box, ["-js", "--user", "ann", "--pass", "p@ss/é"]);
    const refused = await batch(box, url.replace("//", "//ann:wrong-one@"), []);
    assertError(refused, "denied", /refused our credentials/);
    assert(!refused.stderr.includes("wrong-one"));
    await assertWorks(box, url.replace("//", `//ann:${encodeURIComponent("p@ss/é")}@`), []);
    await assertWorks(box, url, [], { NATS_USER: "ann", NATS_PASSWORD: "p@ss/é" });
  });

  test("so does a token", async (box) => {
    const { url } = await startBroker(box, ["-js", "--auth", "open-sesame"]);
    assertError(await batch(box, url, []), "denied", /refused our credentials/);
    await assertWorks(box, url.replace("//", "//open-sesame@"), []);
    await assertWorks(box, url, [], { NATS_TOKEN: "open-sesame" });
  });

  test("a credentials file is taken, as Windows saves it too", async (box) => {
    const { config, creds } = operator();
    const { url } = await startBroker(box, ["-js", "-c", box.write("broker.conf", config)]);
    assertError(await batch(box, url, []), "denied", /refused our credentials/);
    assertError(await batch(box, url, [], "--creds", box.write("bad.creds", "none")), "config", /^cannot use --creds/);
    await assertWorks(box, url, ["--creds", box.write("user.creds", `\ufeff${creds.replaceAll("\n", "\r\n")}`)]);
  });

  test("TLS checks the broker, and shows our certificate", async (box) => {
    const openssl = (line) => execFileSync("openssl", line.split(" "), { cwd: box.folder, stdio: "pipe" });
    const certify = (name, more) =>
      openssl(
        `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${more}`,
      );
    const signed = " -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    certify("ca", "");
    for (const name of ["broker", "user"]) certify(name, signed);
    const { url } = await startBroker(
      box,
      "-js --tlsverify --tlscert broker.pem --tlskey broker.key --tlscacert ca.pem".split(" "),
    );
    const [ca, cert, key] = ["ca.pem", "user.pem", "user.key"].map((name) => `${box.folder}/${name}`);
    assertError(await batch(box, url, [], "--tls-cert", cert, "--tls-key", key), "network", /UnknownIssuer/);
    assertError(await batch(box, url, [], "--tls-ca", ca), "network", /^cannot reach the broker/);
    await assertWorks(box, url.replace("nats:", "tls:"), ["--tls-ca", ca, "--tls-cert", cert, "--tls-key", key]);
    assertError(
      await batch(box, (await startBroker(box.another())).url, [], "--tls-ca", ca),
      "network",
      /^cannot reach/,
    );
  });
});
