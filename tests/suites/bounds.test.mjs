// Each limit that `--bound` moves: one piece of work, on either side of it.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { begin, kill, listOf, look, outcomes, range, startBroker, startWorker, stock } from "../support/batch.mjs";
import {
  assertError,
  assertRows,
  gate,
  inTurn,
  redirect,
  rowsOf,
  silence,
  suite,
  cappedTest as test,
  typed,
  until,
} from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { pdf, textPage } from "../support/pdf.mjs";
import { delivered, saying, writeSource } from "../support/sources.mjs";
import { CHROME, FLAGS } from "../support/user-browser.mjs";

const bound = (...settings) => settings.flatMap((it) => ["--bound", it]);
const OVER_A_MEGABYTE = "x".repeat(1_100_000);
const DONE = { json: [{ done: true }] };
const fetchBase = { run: (page, { base }) => page.fetch(base) };

/** `work` is given flags. It must fail with the first setting, as `code` and `message` say, and pass with the second. */
async function assertMoves(work, [tight, roomy], code, message) {
  const error = assertError(await work(bound(tight)), code, message);
  if (code === "limit" && !tight.startsWith("busy")) assert(error.hint.includes(`--bound ${tight.split("=")[0]}=N`));
  const { status, stderr } = await work(bound(roomy));
  assert.equal(status, 0, stderr);
}

/** A port that takes a connection, and then says nothing. */
async function withMutePort(body) {
  const server = net.createServer((socket) => socket.on("error", () => {}).unref());
  await once(server.listen(0, "127.0.0.1"), "listening");
  await body(server.address().port).finally(() => server.close());
}

suite("--bound", () => {
  test("a wrong name or amount is refused, with what would be right", async (box) => {
    for (const [setting, message] of [
      ["hep=600", /did you mean heap\?$/],
      ["colour=1", /the limits are run, busy, /],
      ["heap", /write NAME=AMOUNT/],
      ["heap=1", /give a whole number of megabytes from 32 to 65536$/],
      ["rows=1.5", /give a whole number from 1 to /],
      ["connect=NaN", /give a number of seconds from 0.001 to /],
    ]) {
      assertError(await box.tap(["list", ...bound(setting)]), "usage", message);
      assertError(await box.run({ run: () => 1 }, bound(setting)), "usage", message);
    }
  });

  test("it stands before or after a tap's name, in any letter case, and yields to the tap's own", async (box) => {
    box.install("sea/two", { needs: [], run: () => [1, 2] });
    for (const words of [
      ["--bound", "rows=1", "sea", "two"],
      ["sea", "two", "--bound=ROWS = 1"],
    ]) {
      assertError(await box.tap(words), "limit", "the tap gave more than 1 rows");
    }
    assertRows(await box.run({ args: { bound: {} }, run: (_page, args) => args }, bound("east")), [{ bound: "east" }]);
  });

  const onHost = [
    ["run", [0.2, 60], { run: (page) => page.wait(600) }, "timeout", "the run passed its 0.2 s"],
    [
      "busy",
      [0.2, 60],
      {
        run() {
          for (const end = Date.now() + 2000; Date.now() < end; );
        },
      },
      "limit",
      "the script ran for 0.2 s without a pause",
    ],
    [
      "load",
      [0.2, 60],
      `await new Promise((done) => setTimeout(done, 5500));\n${saying("late")}`,
      "limit",
      "the tap did not finish loading in 0.2 s",
    ],
    [
      "heap",
      [32, 400],
      { run: () => Array.from({ length: 80 }, (_, index) => new Array(100_000).fill(index + 0.5)).length },
      "limit",
      /^the script used more than 32 MB of memory$|out of memory/,
    ],
    ["rows", [2, 3], { run: () => [1, 2, 3] }, "limit", "the tap gave more than 2 rows"],
  ];
  for (const [name, amounts, tap, code, message] of onHost) {
    const settings = amounts.map((it) => `${name}=${it}`);
    test(name, (box) => assertMoves((flags) => box.run(tap, flags), settings, code, message));
  }

  const late = () => new Promise((done) => setTimeout(done, 1000, DONE));
  const busy = (wait) => () => ({ "/": inTurn({ status: 429, headers: { "retry-after": wait } }, DONE) });
  const large = () => ({ "/": typed("application/json", JSON.stringify([{ text: OVER_A_MEGABYTE }])) });
  const onSite = [
    ["silence", [0.2, 60], () => ({ "/": late }), fetchBase, "timeout", /sent nothing for 0.2 s$/],
    ["retry-after", [0.5, 1], busy("1"), fetchBase, "rate_limited", /answered 429/],
    [
      "tries",
      [3, 4],
      () => ({ "/": inTurn(...Array(3).fill({ status: 503 }), DONE) }),
      fetchBase,
      "http_status",
      /503/,
    ],
    ["reply", [1, 2], large, fetchBase, "limit", /is larger than 1 MB$/],
    [
      "download",
      [1, 2],
      large,
      { run: (page, { base }) => page.download(base, { save: true }) },
      "limit",
      /is larger than 1 MB$/,
    ],
    [
      "redirects",
      [20, 21],
      () => ({ "/": ({ query }) => (query.length > 21 ? DONE : redirect(`/${query || "?"}x`)) }),
      fetchBase,
      "network",
      /redirects more than 20 times$/,
    ],
    [
      "nesting",
      [2048, 4096],
      () => ({ "/": "<div>".repeat(4000) }),
      { url: ({ base }) => base, extract: () => document.body.innerHTML.length },
      "limit",
      /more than 2048 deep/,
    ],
    [
      "paging-wait",
      [1, 2],
      () => ({
        "/": inTurn(...Array(3).fill({ status: 429, headers: { "retry-after": "0" } }), {
          json: { rows: [1], next: null },
        }),
      }),
      { run: (page, { base }) => page.paginate(() => page.fetch(base)) },
      "rate_limited",
      /answered 429/,
    ],
  ];
  for (const [name, amounts, routes, tap, code, message] of onSite) {
    const settings = amounts.map((it) => `${name}=${it}`);
    test(name, (box) => assertMoves((flags) => box.runOn(routes(), tap, flags), settings, code, message));
  }

  test("--timeout leaves a limit that --bound has moved", async (box) => {
    const result = await box.runOn({ "/": silence }, fetchBase, ["--timeout", "60", ...bound("silence=0.2")]);
    assertError(result, "timeout", /sent nothing for 0.2 s$/);
  });

  test("connect", (box) =>
    withMutePort(async (port) => {
      const result = await box.run(fetchBase, [
        "--base",
        `https://127.0.0.1:${port}`,
        "--timeout",
        "5",
        "--bound=connect=0.2",
      ]);
      assertError(result, "network", /^cannot reach /);
    }));

  test("cleanup", async (box) => {
    const tap = {
      run: (page) => page.wait(60_000),
      cleanup: (page) => page.wait(3000).then(() => console.log("clean")),
    };
    const cleans = async (setting) => (await box.run(tap, bound("run=0.2", setting))).stderr.includes("clean\n");
    assert.deepEqual(await Promise.all(["cleanup=0.2", "cleanup=60"].map(cleans)), [false, true]);
  });

  test("requests", async (box) => {
    const held = gate(70);
    held.reached.then(() => held.open(DONE));
    const run = async (page, { base }) =>
      (await Promise.all(Array.from({ length: 70 }, () => page.fetch(base)))).length;
    assertRows(await box.runOn({ "/": held }, { run }, bound("requests=70")), [{ value: 70 }]);
  });

  test("tap-depth", (box) => {
    box.install("sea/floor", saying("sand", { needs: [] }));
    const work = (flags) => box.run({ run: (page) => page.tap("sea", "floor") }, flags);
    return assertMoves(work, ["tap-depth=0", "tap-depth=1"], "limit", /^taps run taps more than 0 deep/);
  });

  test("found", async (box) => {
    const run = async (page, { base }) => {
      await page.nav(base);
      return (await page.find("Berth")).length;
    };
    assertRows(await box.runOn({ "/": "<p>Berth".repeat(30) }, { run }, bound("found=25")), [{ value: 25 }]);
  });

  test("input", (box) => {
    const input = JSON.stringify([{ text: OVER_A_MEGABYTE }]);
    const work = (flags) => box.run({ transform: (rows) => rows.length }, flags, { input });
    return assertMoves(work, ["input=1", "input=2"], "limit", "standard input holds more than 1 MB");
  });

  test("page", (box) => {
    const file = box.write("long.html", `<p>Tides<!-- ${OVER_A_MEGABYTE} -->`);
    return assertMoves((flags) => box.tap(["read", file, ...flags]), ["page=1", "page=2"], "limit", /than 1 MB$/);
  });

  test("the deepest page that nesting can allow is converted", async (box) => {
    const { status, stdout } = await box.tap([
      "read",
      box.write("deep.html", `${"<div>".repeat(4000)}Tides`),
      ...bound("nesting=4096"),
    ]);
    assert.deepEqual([status, stdout], [0, "Tides\n"]);
  });

  for (const settings of [
    ["source=1", "source=2"],
    ["source-files=1", "source-files=2"],
  ]) {
    test(settings[0].split("=")[0], (box) => {
      const folder = writeSource(box, "pack", { "sea/one": saying("one"), "sea/two.js": `// ${OVER_A_MEGABYTE}` });
      return assertMoves((flags) => box.tap(["install", folder, ...flags]), settings, "limit", /more than/);
    });
  }

  test("a tap that was too large to list is listed once it fits", async (box) => {
    box.install("sea/large", `// ${OVER_A_MEGABYTE}\n${saying("large")}`);
    const names = async (setting) => delivered(await box.tap(["sea", ...bound(setting)])).map((it) => it.name);
    assert.deepEqual([await names("reply=1"), await names("reply=2")], [[], ["large"]]);
    box.install("sea/large", `// ${OVER_A_MEGABYTE}.\n${saying("large")}`);
    assert.deepEqual([await names("reply=1"), await names("reply=64")], [[], ["large"]]);
  });

  test("log", async (box) => {
    const log = box.write(path.join(box.home, "logs/reads.jsonl"), "\n".repeat(1_100_000));
    const isFreshAfter = async (setting) =>
      rowsOf(await box.run({ run: () => 1 }, bound(setting))) && fs.statSync(log).size < 1000;
    assert.deepEqual([await isFreshAfter("log=2"), await isFreshAfter("log=1")], [false, true]);
  });

  test("job-line", async (box) => {
    box.install("sea/floor", saying("sand", { needs: [], args: { text: {} } }));
    const list = box.write("jobs.jsonl", listOf([{ tap: "sea/floor", args: { text: OVER_A_MEGABYTE } }]));
    assert.deepEqual(outcomes(await box.tap(["batch", list])), ["limit"]);
    assert.deepEqual(outcomes(await box.tap(["batch", list, ...bound("job-line=2000000")])), [[{ word: "sand" }]]);
  });

  test("deliveries", async (box) => {
    const held = gate();
    const [site, broker] = await Promise.all([box.serve({ "/": held }), startBroker(box)]);
    const first = await startWorker(box, broker.url);
    const run = begin(stock(box), ["batch", box.write("jobs.jsonl", listOf([look(1, site)])), "--queue", broker.url]);
    await held.reached;
    await kill(first);
    await startWorker(box, broker.url, bound("deliveries=1"));
    assert.deepEqual([outcomes(await run.done), site.requests.length], [["limit"], 1]);
  });

  test("mcp-page and mcp-results", async (box) => {
    box.install("sea/many", { needs: [], run: () => Array.from({ length: 200 }, (_, n) => ({ n, text: "a wave" })) });
    await withAgent(box, { flags: bound("mcp-page=1000", "mcp-results=1") }, async ({ call, failure }) => {
      const run = () => call("tap_run", { site: "sea", name: "many" });
      const [older, newer] = [await run(), await run()];
      assert.equal((await call("next_page", { cursor: newer.cursor })).rows[0][0], newer.rows.length);
      assert.equal((await failure("next_page", { cursor: older.cursor })).code, "usage");
    });
  });

  const crawl = (box, url, ...more) =>
    box.tap(["crawl", url, "--max-pages=9", "--max-depth=1", "--rate=0", "--concurrency=1", ...more]);

  test("pdf", async (box) => {
    const file = box.write("a.pdf", pdf([textPage("Tides")]));
    await assertMoves((flags) => box.tap(["read", file, ...flags]), ["pdf=0.001", "pdf=30"], "limit", /took more than/);
  });

  test("sitemaps", async (box) => {
    const listing = (page) => (it) => typed("text/plain", `http://${it.headers.host}${page}`);
    const robots = ({ headers }) =>
      typed("text/plain", ["one", "two"].map((it) => `Sitemap: http://${headers.host}/${it}\n`).join(""));
    const site = await box.serve({
      "/robots.txt": robots,
      "/one": listing("/a"),
      "/two": listing("/b"),
      "/a": "A",
      "/b": "B",
    });
    const { stderr } = await crawl(box, site.url, "--sitemap", ...bound("sitemaps=1"));
    assert.match(stderr, /only the first 1 sitemaps were read/);
    assert.deepEqual(site.log(), ["GET /robots.txt", "GET /one", "GET /a"]);
  });

  test("refusals", async (box) => {
    const refusal = { status: 429, headers: { "retry-after": "600" } };
    const site = await box.serve({
      "/": range(8)
        .map((it) => `<a href="/full?${it}">Page</a>`)
        .join(""),
      "/full": refusal,
    });
    assert.match((await crawl(box, site.url, ...bound("refusals=5"))).stderr, /the crawl stopped after 5 refusals/);
  });

  test("browser-start", async (box) => {
    box.env.TAP_CHROME = box.write("mute-browser", "#!/bin/sh\nexec cat <&3 >/dev/null\n");
    fs.chmodSync(box.env.TAP_CHROME, 0o755);
    const result = await box.page("eval", "1", "--timeout", "50", ...bound("browser-start=0.2"));
    assertError(result, "no_browser", /mute-browser did not start$/);
  });

  test("cdp-connect", (box) =>
    withMutePort(async (port) => {
      const result = await box.page(
        "eval",
        "1",
        "--cdp",
        `ws://127.0.0.1:${port}`,
        ...bound("run=14", "cdp-connect=0.2"),
      );
      assertError(result, "no_browser", /it says nothing$/);
    }));

  test("extension-connect", async (box) => {
    await box.tap(["extension", "install", "--user-data-dir", "theirs"]);
    const result = await box.page("eval", "1", "--runtime=extension", ...bound("run=9", "extension-connect=0.2"));
    assertError(result, "no_browser", /connect/);
  });

  test("upload", async (box) => {
    const site = await box.serve({ "/": '<input type="file" id="files">' });
    const command = [CHROME, ...FLAGS, "--remote-debugging-port=0", `--user-data-dir=${box.folder}/theirs`];
    const [, port] = (await box.startService(command, /ws:\/\/127\.0\.0\.1:(\d+)\S+(?=\n)/)).match;
    rowsOf(await box.page("nav", site.url, "--cdp", port));
    const work = (flags) =>
      box.page("upload", "#files", box.write("long.txt", OVER_A_MEGABYTE), "--cdp", port, ...flags);
    await assertMoves(work, ["upload=1", "upload=2"], "limit", /is larger than 1 MB/);
  });

  test("frame-depth, frame-wait, settle, calls, tabs and browser-answer, and reply for a page's answer", async (box) => {
    box.runtime = "chrome";
    const stuck = await box.serve(
      {
        "/": "<p>Berth<script>onmessage = () => { for (const end = Date.now() + 3000; Date.now() < end; ); }</script>",
      },
      "localhost",
    );
    const site = await box.serve({
      "/": '<iframe src="/inner"></iframe>',
      "/inner": "<button>Deep</button>",
      "/with-ad": `<p>Berth</p><iframe src="${stuck.url}"></iframe>`,
      "/growing": "<body><script>setInterval(() => document.body.append('more '), 20)</script>",
      "/calling":
        "<script>(async () => { for (const n of [1, 2, 3]) await fetch('/api?' + n); document.title = 'done' })()</script>",
      "/api": DONE,
    });
    const on = (route, script, ...settings) =>
      box.run(
        `export default { intent: "read", args: { at: {}, ad: {} }, async run(page, { at }) { await page.nav(at); return (${script})(page); } };`,
        [...["--at", site.url + route, "--ad", stuck.url], ...bound(...settings)],
      );

    const deep = async (page) => {
      await page.wait(() => document.readyState === "complete", 60_000);
      return (await page.find("Deep")).length;
    };
    assertRows(await on("/", deep, "frame-depth=0"), [{ value: 0 }]);
    assertRows(await on("/", deep, "frame-depth=1"), [{ value: 1 }]);

    const berths = async (page) => {
      await page.waitForNetwork();
      await page.eval(() => frames[0].postMessage("", "*"));
      return (await page.find("Berth")).length;
    };
    assertRows(await on("/with-ad", berths, "frame-wait=60"), [{ value: 2 }]);

    const calls = async (page) => {
      await page.wait(() => document.title === "done");
      return (await page.network()).map((it) => new URL(it.url).search);
    };
    assertRows(await on("/calling", calls, "calls=2"), [{ value: "?2" }, { value: "?3" }]);

    const long = async (page) => (await page.eval(() => "x".repeat(1_100_000))).length;
    assertError(await on("/", long, "reply=1"), "limit", /^the page's answer is larger than 1 MB/);

    const { stderr } = await box.tap(["read", `${site.url}/growing`, "--render", ...bound("settle=0.5")]);
    assert.match(stderr, /the page had not settled after 0.5 s/);

    box.install("dock/open", { run: (page, { at }) => page.nav(at) });
    rowsOf(await box.tap(["dock", "open", "--at", site.url, ...bound("tabs=1")]));
    await until("one tab is left", async () => String((await box.daemon()).browsers[0].sessions) === "site:dock");

    const [chrome] = box
      .processes()
      .filter(({ command }) => /--remote-debugging-pipe/.test(command) && !/--type=/.test(command));
    process.kill(chrome.pid, "SIGSTOP");
    const { status } = await on("/", deep, "browser-answer=0.2");
    assert.deepEqual([status, box.processes().some(({ pid }) => pid === chrome.pid)], [0, false]);
  });
});
