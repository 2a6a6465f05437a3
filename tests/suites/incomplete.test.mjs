// Part of an answer never passes for the whole.
import assert from "node:assert/strict";
import zlib from "node:zlib";
import { lastError, listOf, resultsIn } from "../support/batch.mjs";
import { assertError, assertRows, gate, redirect, rowsOf, suite, test, typed } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { signal } from "../support/processes.mjs";

const CHROME = ["--runtime", "chrome"];

function assertIncomplete(result, rows) {
  assert.deepEqual([result.status, JSON.parse(result.stdout)], [74, rows], result.stderr);
  assert.equal(lastError(result).code, "incomplete");
  return lastError(result);
}

/** Berth 2 fails. */
const BERTHS = {
  "/berths/1": { json: { berth: 1 } },
  "/berths/2": { status: 500 },
  "/berths/3": { json: { berth: 3 } },
};
const LEFT = [{ berth: 1 }, { berth: 3 }];
const EACH = {
  needs: [],
  async run(page, { base }) {
    const all = await Promise.allSettled([1, 2, 3, 4].map((n) => page.fetch(`${base}/berths/${n}`)));
    return all.map((it) => it.value);
  },
};

suite("a series with a request that failed", () => {
  test("gives its rows, then says what is missing, in each format and the log", async (box) => {
    const result = await box.runOn(BERTHS, EACH);
    const url = `${result.site.url}/berths/2`;
    const { message, steps, status } = assertIncomplete(result, LEFT);
    assert.equal(
      message,
      `rows are missing, since 1 request of a series failed: ${url} answered 500 Internal Server Error`,
    );
    assert.deepEqual([steps, status], [[`no answer to GET ${url}`], 500]);
    assert.equal(rowsOf(await box.tap(["logs"]))[0].outcome, "incomplete");
    const report = await box.runOn(BERTHS, EACH, ["-f", "report", "--strict"]);
    const { rows, health, error } = JSON.parse(report.stdout);
    assert.deepEqual([report.status, rows, health.status, error.code], [74, LEFT, "incomplete", "incomplete"]);
    const csv = await box.runOn(BERTHS, EACH, ["-f", "csv"]);
    assert.deepEqual([csv.status, csv.stdout], [74, "berth\n1\n3\n"]);
  });

  test("a batch and MCP carry both the rows and the error, and the forge learns nothing from them", async (box) => {
    const args = { base: (await box.serve(BERTHS)).url };
    const file = box.install("quay/berths", EACH);
    const batch = await box.tap(["batch", "-"], { input: listOf([{ tap: "quay/berths", args }]) });
    const [line] = resultsIn(batch.stdout);
    assert.deepEqual([batch.status, line.rows, line.error.code], [1, LEFT, "incomplete"]);
    await withAgent(box, {}, async ({ client }) => {
      const result = await client.callTool({ name: "tap_run", arguments: { site: "quay", name: "berths", args } });
      const { rows, error } = JSON.parse(result.content[0].text);
      assert.deepEqual([result.isError, rows, error.code], [true, [[1], [3]], "incomplete"]);
    });
    const verified = await box.tap(["forge", "verify", "--file", file, "--args", JSON.stringify(args)]);
    assertError(verified, "incomplete", /^rows are missing/);
  });

  for (const runtime of ["http", "chrome"]) {
    test(`on ${runtime}: a cursor in the body of a page's POST, and pages that are opened in turn`, async (box) => {
      const query = ({ body }) => (JSON.parse(body).after === "b" ? { status: 500 } : { json: JSON.parse(body) });
      const asks = {
        url: ({ base }) => base,
        async extract() {
          const rows = [];
          for (const after of ["a", "b", "c"]) {
            const reply = await fetch("/query", { method: "POST", body: JSON.stringify({ after }) });
            if (reply.ok) rows.push(await reply.json());
          }
          return rows;
        },
      };
      assertIncomplete(await box.runOn({ "/": "<p>", "/query": query }, asks, ["--runtime", runtime]), [
        { after: "a" },
        { after: "c" },
      ]);
      const opens = {
        async run(page, { base }) {
          const rows = [];
          for (const n of [1, 2, 3]) {
            await page.nav(`${base}/list?p=${n}`);
            rows.push(await page.eval(() => document.querySelector("li")?.textContent));
          }
          return rows;
        },
      };
      const list = ({ query }) => (query === "?p=2" ? { status: 500, body: "<h1>Sorry</h1>" } : `<li>${query}`);
      const result = await box.runOn({ "/list": list }, opens, ["--runtime", runtime]);
      assert.match(assertIncomplete(result, [{ value: "?p=1" }, { value: "?p=3" }]).steps[0], /\/list p=2$/);
    });
  }

  test("a caller inherits it from a tap that it runs, or makes one of such runs", async (box) => {
    box.install("quay/berths", EACH);
    box.install("quay/berth", { needs: [], run: (page, { base, id }) => page.fetch(`${base}/berths/${id}`) });
    assertIncomplete(await box.runOn(BERTHS, { run: (page, args) => page.tap("quay", "berths", args) }), LEFT);
    const run = async (page, { base }) =>
      (await Promise.all([1, 2, 3].map((id) => page.tap("quay", "berth", { base, id }).catch(() => [])))).flat();
    assertIncomplete(await box.runOn(BERTHS, { run }), LEFT);
  });

  test("paginate gives the pages before the one that failed, unless the tap writes", async (box) => {
    const run = (page, { base }) => page.paginate(async (_, n) => [await page.fetch(`${base}/berths/${n}`)]);
    assertIncomplete(await box.runOn(BERTHS, { run }), [{ berth: 1 }]);
    assertError(await box.runOn(BERTHS, { intent: "write", run }), "http_status", /answered 500/);
  });

  test("a 410, a second try that works and a fallback for one item are whole", async (box) => {
    assertRows(await box.runOn({ ...BERTHS, "/berths/2": { status: 410 } }, EACH), LEFT);
    const again = (page, { base }) =>
      Promise.all([1, 2].map((n) => page.fetch(`${base}/berths/${n}`).catch(() => page.fetch(`${base}/berths/${n}`))));
    const flaky = ({ nth }) => (nth === 1 ? { status: 500 } : { json: { berth: 2 } });
    assertRows(await box.runOn({ ...BERTHS, "/berths/2": flaky }, { run: again }), [{ berth: 1 }, { berth: 2 }]);
    const run = (page, { base }) =>
      Promise.all(
        [1, 2].map((n) => page.fetch(`${base}/berths/${n}`).catch(() => page.fetch(`${base}/archive?id=${n}`))),
      );
    const result = await box.runOn({ ...BERTHS, "/archive": { json: { berth: 2 } } }, { run });
    assert.deepEqual([result.status, JSON.parse(result.stdout)], [0, [{ berth: 1 }, { berth: 2 }]]);
  });
});

const LIST = `<!doctype html><ul>${"<li>A berth at the north quay".repeat(300)}</ul>`;
const COUNT = { url: ({ base }) => base, extract: () => document.querySelectorAll("li").length };
/** Sends the start of a text, and then ends the connection. */
const cut = (type, text, end = (response) => response.destroy(), headers = {}) =>
  function route(_, response) {
    response.writeHead(200, { "content-type": type, ...headers });
    response.write(text.slice(0, text.length / 3), () => setTimeout(() => end(response), 300));
  };

suite("a reply that breaks off", () => {
  test("fails in Chrome: a page that is opened, one that a click leads to, and one that is read", async (box) => {
    const routes = { "/": cut("text/html", LIST), "/start": "<a href=/>Berths</a>" };
    assertError(await box.runOn(routes, COUNT, CHROME), "network", /broke off: net::ERR_INCOMPLETE_CHUNKED_ENCODING$/);
    const tap = {
      async run(page, { base }) {
        await page.nav(`${base}/start`);
        await page.click("Berths");
        return page.eval("document.querySelectorAll('li').length").catch(() => 0);
      },
    };
    const clicked = await box.runOn(routes, tap, CHROME);
    assertError(clicked, "network", /broke off/);
    assertError(await box.tap(["read", clicked.site.url, "--render"]), "network", /broke off/);
  });

  test("a reset ends a page with no declared length as a failure, and a close as its end", async (box) => {
    const unframed = (end) =>
      function route(_, { socket }) {
        socket.write(`HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n${LIST}`, () =>
          setTimeout(() => socket[end](), 300),
        );
      };
    assertError(await box.runOn({ "/": unframed("resetAndDestroy") }, COUNT, CHROME), "network", /broke off/);
    assertRows(await box.runOn({ "/": unframed("end") }, COUNT, CHROME), [{ value: 300 }]);
  });

  test("waitForResponse and network do not give the start of one", async (box) => {
    const routes = {
      "/": "<script>fetch('/csv').then((it) => it.text())</script>",
      "/csv": cut("text/csv", "a,b\n".repeat(90)),
    };
    const run = (page, { base }) => page.nav(base).then(() => page.waitForResponse("/csv"));
    assertError(await box.runOn(routes, { run }, CHROME), "network", /^the reply from \S+\/csv broke off/);
  });

  test("every spelling and stack of codings is decoded whole, and one that is cut short fails", async (box) => {
    const [front, back] = [LIST.slice(0, 500), LIST.slice(500)];
    const coded = (coding, body) => ({ "/": { headers: { "content-encoding": coding }, body } });
    for (const [coding, body] of [
      ["gzip", Buffer.concat([front, "", back].map((it) => zlib.gzipSync(it)))],
      ["X-Gzip", zlib.gzipSync(LIST)],
      ["deflate, br", zlib.brotliCompressSync(zlib.deflateSync(LIST))],
      ["identity", LIST],
    ]) {
      assertRows(await box.runOn(coded(coding, body), COUNT), [{ value: 300 }]);
    }
    for (const [coding, body] of [
      ["gzip", zlib.gzipSync(LIST)],
      ["br", zlib.brotliCompressSync(LIST)],
      ["deflate", zlib.deflateSync(LIST)],
    ]) {
      assertError(await box.runOn(coded(coding, body.subarray(0, -9)), COUNT), "network", /broke off/);
    }
  });

  test("a browser that dies fails the run, though the tap has only asked for its cookies since", async (box) => {
    const second = gate();
    const site = await box.serve({ "/": "<p>", "/first": { json: [1] }, "/second": second, "/third": { json: [3] } });
    const tap = {
      async run(page, { base }) {
        await page.nav(base);
        const rows = [];
        for (const name of ["first", "second", "third"])
          rows.push(...(await page.fetch(`${base}/${name}`).catch(() => [])));
        return rows;
      },
    };
    const running = box.run(tap, ["--base", site.url, ...CHROME]);
    await second.reached;
    signal((await box.daemon()).pid, "SIGKILL");
    second.open({ json: [2] });
    assertError(await running, "no_browser", "the daemon ended during the run");
  });
});

suite("bytes that the charset cannot decode", () => {
  const TEXT = "Die Fähre läuft früh über die Förde, größere Böen verzögern sie.";
  const latin = (type) => typed(type, Buffer.from(`<title>T</title><p>${TEXT} ${TEXT}</p>`, "latin1"));
  const READS = { url: ({ base }) => base, extract: () => document.querySelector("p").textContent };

  test("fail on http with their cause, even inside a try", async (box) => {
    const undeclared = /has bytes that are not valid UTF-8, and declares no charset$/;
    assertError(await box.runOn({ "/": latin("text/html") }, READS), "unsupported", undeclared);
    const run = (page, { base }) => page.nav(base).then(() => page.eval("document.title").catch(() => "none"));
    assertError(
      await box.runOn({ "/": latin("text/html; charset=utf-8") }, { run }),
      "unsupported",
      /which it declares$/,
    );
    const fetches = { run: (page, { base }) => page.fetch(base, { responseType: "text" }) };
    assertError(await box.runOn({ "/": latin("text/csv") }, fetches), "unsupported", /not valid UTF-8$/);
  });

  test("send auto and tap read to the browser, and a file is refused", async (box) => {
    const site = await box.serve({ "/": latin("text/html") });
    assertRows(await box.tap(["run", box.writeTap(READS), "--base", site.url]), [{ value: `${TEXT} ${TEXT}` }]);
    const { markdown, runtime } = rowsOf(await box.tap(["read", site.url, "--json"]));
    assert.deepEqual([markdown.includes(TEXT), runtime], [true, "chrome"]);
    for (const words of [[site.url, "--runtime", "http"], [box.write("page.html", latin("").body)]]) {
      assertError(await box.tap(["read", ...words]), "unsupported", /not valid UTF-8/);
    }
  });

  test("are no matter in a page that is opened only for its cookies", async (box) => {
    const run = (page, { base }) => page.nav(base).then(() => page.fetch(`${base}/api`));
    assertRows(await box.runOn({ "/": latin("text/html"), "/api": { json: [1] } }, { run }), [{ value: 1 }]);
  });
});

suite("a refusal that looks like something else", () => {
  const ITEMS = {
    url: ({ base }) => `${base}/list`,
    timeout: 2000,
    extract: () => [...document.querySelectorAll(".item")],
  };
  const chrome = "<nav><ul><li><a href=/>Home</a><li><a href=/help>Help</a></ul></nav>";

  for (const runtime of ["http", "chrome"]) {
    test(`on ${runtime}, a captcha that a redirect leads to is blocked, in any language`, async (box) => {
      for (const [place, page] of [
        [
          "/check",
          `${chrome}<h1>One more step</h1><p>Please solve the CAPTCHA.<form><div class=g-recaptcha></div></form>`,
        ],
        [
          "/showcaptcha",
          `${chrome}<p>Подтвердите, что запросы отправляли вы<form><img src=/i.png><input name=rep></form>`,
        ],
      ]) {
        const result = await box.runOn({ "/list": redirect(place), [place]: page }, ITEMS, ["--runtime", runtime]);
        assertError(result, "blocked", /answered with a challenge for bots$/);
      }
    });
  }

  test("a redirect to a contact form with a captcha is not", async (box) => {
    const page =
      "<h1>Write to us</h1><form><input type=email><textarea></textarea><div class=g-recaptcha></div></form>";
    assertRows(await box.runOn({ "/list": redirect("/contact"), "/contact": page }, ITEMS), []);
  });

  test("a 403 with no request left is a rate limit until its reset, and any other 403 is not", async (box) => {
    const asks = { run: (page, { base }) => page.fetch(base) };
    const quota = (left) => ({
      "x-rate-limit-remaining": left,
      "x-rate-limit-reset": String(Math.ceil(Date.now() / 1000) + 900),
    });
    assertError(await box.runOn({ "/": { status: 403, headers: quota("7") } }, asks), "http_status", /403/);
    const limited = await box.runOn({ "/": { status: 403, headers: quota("0") } }, asks);
    assert.match(assertError(limited, "rate_limited", /403/).hint, /wait of (89|90)\d s/);
    assertError(await box.run(asks, ["--base", limited.site.url]), "rate_limited", /rests for [89]\d\d s more$/);
    assert.equal(limited.site.requests.length, 1);
  });
});
