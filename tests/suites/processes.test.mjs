// `tap` as one process among others: under cron, a shell's limits, signals and odd streams.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { begin, kill } from "../support/batch.mjs";
import {
  assertError,
  assertRows,
  BIN,
  gate,
  IS_QUICKJS,
  rowsOf,
  suite,
  test,
  under,
  until,
} from "../support/harness.mjs";

/** Runs a command with its standard input and output non-blocking, as Node and some editors leave them. */
const NON_BLOCKING = [
  "python3",
  "-c",
  "import os, sys; os.set_blocking(0, False); os.set_blocking(1, False); os.execv(sys.argv[1], sys.argv[1:])",
];
const downloads = (box) =>
  fs.existsSync(`${box.home}/downloads`) ? fs.readdirSync(`${box.home}/downloads`).sort() : [];

/** A `tap mcp`, spoken to line by line. */
async function startServer(box) {
  const server = begin(box, ["mcp"], { input: null });
  let count = 0;
  async function ask(method, params) {
    server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++count, method, params })}\n`);
    await server.printed(count);
    return JSON.parse(server.seen.stdout.split("\n")[count - 1]).result;
  }
  await ask("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  });
  return { ...server, call: (name, args) => ask("tools/call", { name, arguments: args }) };
}

suite("other processes", () => {
  test("neither the daemon nor Chrome holds a descriptor of the command that started them", async (box) => {
    box.before = under("exec 9>held.txt");
    rowsOf(await box.page("nav", "about:blank"));
    const open = box.processes().flatMap(({ pid }) => {
      const target = (name) => fs.realpathSync(`/proc/${pid}/fd/${name}`, { throwIfNoEntry: false });
      return fs.existsSync(`/proc/${pid}/fd/9`) && fs.statSync(`/proc/${pid}/fd/9`).isFile() ? target(9) : [];
    });
    assert(box.processes().length > 1);
    assert(!open.includes(path.join(box.folder, "held.txt")));
  });

  test("the tab of an MCP server closes when it is killed, and another's stays", async (box) => {
    const site = await box.serve({ "/": "<title>Quay</title>" });
    const [first, second] = [await startServer(box), await startServer(box)];
    for (const server of [first, second]) await server.call("page_nav", { url: site.url });
    const sessions = async () => rowsOf(await box.page("tabs")).map((tab) => tab.session);
    assert.equal((await sessions()).length, 2);
    await kill(first.child);
    await until("one tab is left", async () => (await sessions()).length === 1);
    assert.deepEqual(await sessions(), [`mcp-${second.child.pid}`]);
  });

  test("half an emoji in an MCP call arrives as U+FFFD", async (box) => {
    box.install("sea/echo", { args: { word: {} }, run: (_, { word }) => word });
    const server = await startServer(box);
    const { content } = await server.call("tap_run", {
      site: "sea",
      name: "echo",
      args: { word: `${"🌊".slice(1)} \\ud83c 🌊` },
    });
    assert.deepEqual(JSON.parse(content[0].text).rows, [["\ufffd \\ud83c 🌊"]]);
  });

  test("non-blocking streams lose no row on the way in or out", async (box) => {
    const { child, done } = box.start([...NON_BLOCKING, BIN, "tap", "limit", "30000", "-f", "csv"], { input: null });
    child.stdout.pause();
    await sleep(500);
    child.stdin.end(JSON.stringify(Array.from({ length: 30_000 }, (_, berth) => ({ berth, quay: "the north quay" }))));
    await sleep(3000);
    child.stdout.resume();
    const { status, stdout, stderr } = await done;
    assert.deepEqual([status, stderr, stdout.split("\n").length], [0, "", 30_002]);
  });

  test("a cap on virtual memory that the engine cannot start under is an error of ours, in a batch too", async (box) => {
    box.install("sea/one", { run: () => 1 });
    box.before = under("ulimit -v 4000000");
    const [run, batch] = [
      await box.tap(["sea", "one"]),
      await box.tap(["batch", "-"], { input: '{"tap": "sea/one"}' }),
    ];
    if (IS_QUICKJS) return assertRows(run, [{ value: 1 }]);
    for (const result of [run, batch]) assertError(result, "config", /`ulimit -v` allows 3906 MB$/);
    box.before = [];
    assert.equal(rowsOf(await box.tap(["sea"])).length, 1);
  });

  test("time spent suspended counts towards no limit on a script", async (box) => {
    const started = gate();
    const site = await box.serve({ "/": started });
    async function run(page, { base }) {
      await page.fetch(base);
      // It ends soon after it has seen the clock jump.
      let [last, resumed] = [Date.now(), Infinity];
      for (let now = last; now < resumed + 300; [last, now] = [now, Date.now()]) if (now - last > 3000) resumed = now;
      return "woke";
    }
    const { child, done } = box.start([BIN, "run", box.writeTap({ run }), "--base", site.url, "--bound", "busy=3"]);
    await started.reached;
    started.open({ json: {} });
    await sleep(1000);
    child.kill("SIGSTOP");
    await sleep(4000);
    child.kill("SIGCONT");
    assertRows(await done, [{ value: "woke" }]);
  });
});

suite("downloads", () => {
  const endless = (_, response) => void response.writeHead(200, { "content-length": 1e7 }).write("x".repeat(1e5));

  test("a request to terminate, or the end of the run's time, leaves no part of a file", async (box) => {
    const site = await box.serve({ "/": endless });
    const words = ["run", box.writeTap({ run: (page, { at }) => page.download(at, { save: true }) }), "--at", site.url];
    const { child } = box.start([BIN, ...words]);
    await until("the download has begun", () => downloads(box).length);
    assert.deepEqual([await kill(child, "SIGTERM"), downloads(box)], [143, []]);
    assertError(await box.tap([...words, "--bound", "run=1"]), "timeout", "the run passed its 1 s");
    assert.deepEqual(downloads(box), []);
  });

  test("a tap's clicks keep each file of one name, and say where it went or that it broke off", async (box) => {
    const attached = { "content-disposition": "attachment; filename=tides.csv" };
    const site = await box.serve({
      "/": `<a href=/tides>Tides</a> <a href=/cut>Cut</a> <a download=tides.csv href="data:,made here">Made</a>`,
      "/tides": ({ nth }) => ({ headers: attached, body: `week ${nth}` }),
      "/cut": (_, response) =>
        void response
          .writeHead(200, { ...attached, "content-length": 9e5 })
          .write("x".repeat(5e3), () => setTimeout(() => response.destroy(), 200)),
    });
    const run = (page, { base, link }) =>
      page
        .nav(base)
        .then(() => page.click(link))
        .then(() => "clicked");
    const click = (link) => box.run({ run }, ["--base", site.url, "--link", link, "--runtime", "chrome"]);
    const kept = {
      "tides.csv": ["Tides", "week 1"],
      "tides-2.csv": ["Tides", "week 2"],
      "tides-3.csv": ["Made", "made here"],
    };
    for (const [name, [link, text]] of Object.entries(kept)) {
      const file = path.join(box.home, "downloads", name);
      assertRows(await click(link), [{ value: "clicked" }], [`the page's download was saved as ${file}`]);
      assert.equal(fs.readFileSync(file, "utf8"), text);
    }
    assertRows(
      await click("Cut"),
      [{ value: "clicked" }],
      ["the download of tides.csv broke off, and nothing was saved"],
    );
    assert.deepEqual(downloads(box), Object.keys(kept).sort());
  });
});
