import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { assertError, assertRows, rowsOf, suite, test, typed } from "../support/harness.mjs";

const fetchBase = { run: (page, { base }) => page.fetch(base) };

suite("page.fetch", () => {
  test("it parses JSON, with integers beyond 2^53 as strings", async (box) => {
    const body =
      '{"id":7318840052916473857,"safe":9007199254740991,"list":[-9007199254740993],"note":":7318840052916473857,"}';
    assertRows(await box.runOn({ "/": typed("application/json", body) }, fetchBase), [
      { id: "7318840052916473857", safe: 9007199254740991, list: ["-9007199254740993"], note: ":7318840052916473857," },
    ]);
  });

  test("it gives text when asked, and null for an empty reply", async (box) => {
    const run = async (page, { base }) => ({
      got: [await page.fetch(base, { responseType: "text" }), await page.fetch(`${base}/none`)],
    });
    assertRows(await box.runOn({ "/": { json: [1] }, "/none": { status: 204 } }, { run }), [{ got: ["[1]", null] }]);
  });

  test("a reply that is not JSON is an error that names its type", async (box) => {
    const result = await box.runOn({ "/": "<p>Moved house" }, fetchBase);
    assertError(result, "script", /^the reply from http:\S+ is not JSON \(text\/html; charset=utf-8\)/);
  });

  test("it sends the method and the headers, and an object as JSON", async (box) => {
    const run = (page, { base }) => page.fetch(base, { method: "PUT", headers: { "X-Key": "k" }, body: { rope: 2 } });
    const echo = ({ method, headers, body }) => ({
      json: { method, key: headers["x-key"], type: headers["content-type"], body },
    });
    assertRows(await box.runOn({ "/": echo }, { intent: "write", run }), [
      { method: "PUT", key: "k", type: "application/json", body: '{"rope":2}' },
    ]);
  });

  test("a relative address is read against the open page", async (box) => {
    const run = async (page, { base }) => {
      await page.nav(`${base}/port/`);
      return page.fetch("ships");
    };
    assertRows(await box.runOn({ "/port/": "<p>", "/port/ships": { json: { n: 2 } } }, { run }), [{ n: 2 }]);
  });

  test("an error status is http_status, and the query stays out of the message", async (box) => {
    const result = await box.runOn({}, { run: (page, { base }) => page.fetch(`${base}/ships?key=hunter2`) });
    assertError(result, "http_status", `${result.site.url}/ships answered 404 Not Found`, { status: 404 });
  });

  test("calls run concurrently", async (box) => {
    // No request is answered until all have come.
    const waiting = [];
    const gather = ({ query }) =>
      new Promise((answer) => {
        if (waiting.push(() => answer({ json: query })) === 20) for (const release of waiting) release();
      });
    const run = (page, { base }) => Promise.all(Array.from({ length: 20 }, (_, n) => page.fetch(`${base}/?${n}`)));
    const rows = Array.from({ length: 20 }, (_, n) => ({ value: `?${n}` }));
    assertRows(await box.runOn({ "/": gather }, { run }), rows);
  });

  test("more calls than can be under way at once all get their turn", async (box) => {
    const run = async (page, { base }) => {
      const all = await Promise.all(Array.from({ length: 150 }, () => page.fetch(base)));
      return { distinct: new Set(all).size };
    };
    assertRows(await box.runOn({ "/": ({ nth }) => ({ json: nth }) }, { run }), [{ distinct: 150 }]);
  });
});

suite("page.download", () => {
  const save = { run: (page, { base }) => page.download(`${base}/chart.bin`, { save: true }) };
  const downloads = (box, name = "") => path.join(box.home, "downloads", name);

  test("it gives JSON or text by the content type", async (box) => {
    const routes = { "/a": typed("application/ld+json", "[1]"), "/b": typed("text/csv", "[1]") };
    const run = async (page, { base }) => ({
      a: await page.download(`${base}/a`),
      b: await page.download(`${base}/b`),
    });
    assertRows(await box.runOn(routes, { run }), [{ a: [1], b: "[1]" }]);
  });

  test("it saves the bytes as they are, and never over an earlier file", async (box) => {
    const bytes = Buffer.from(Array.from({ length: 70_000 }, (_, index) => index % 256));
    const sha256 = createHash("sha256").update(bytes).digest("hex");
    for (const name of ["chart.bin", "chart-2.bin"]) {
      const result = await box.runOn({ "/chart.bin": typed("application/octet-stream", bytes) }, save);
      assertRows(result, [{ path: downloads(box, name), bytes: 70_000, sha256 }]);
      assert.deepEqual(fs.readFileSync(downloads(box, name)), bytes);
    }
  });

  test("the server's name for a file cannot lead out of the download folder", async (box) => {
    const headers = { "content-disposition": 'attachment; filename="../.tides.csv"' };
    const result = await box.runOn({ "/chart.bin": { headers, body: "a" } }, save);
    assert.equal(rowsOf(result)[0].path, downloads(box, "tides.csv"));
  });

  test("an error page is not saved", async (box) => {
    const result = await box.runOn({}, save);
    assertError(result, "http_status", `${result.site.url}/chart.bin answered 404 Not Found`);
    assert.deepEqual(fs.readdirSync(downloads(box)), []);
  });

  test("a download that breaks off leaves no file", async (box) => {
    const cut = (_request, response) => {
      response.writeHead(200, { "content-length": 100 }).write("half", () => response.destroy());
    };
    assertError(await box.runOn({ "/chart.bin": cut }, save), "network", /^the reply from \S+ broke off: /);
    assert.deepEqual(fs.readdirSync(downloads(box)), []);
  });
});

suite("page.fetch, from an open page", () => {
  for (const runtime of ["http", "chrome"]) {
    test(`on ${runtime}, it names that page as a browser would, unless the tap says otherwise`, async (box) => {
      const names = ({ headers: { origin = null, referer = null } }) => ({ json: { origin, referer } });
      const [site, other] = [
        await box.serve({ "/desk": "<p>", "/api": names }),
        await box.serve({ "/api": names }, "localhost"),
      ];
      async function run(page, { base, other }) {
        const before = await page.fetch(`${base}/api`, { method: "POST" });
        await page.nav(`${base}/desk?tab=2#top`);
        const own = { method: "POST", headers: { Referer: "https://example.com/" } };
        const asks = [[`${base}/api`], [`${base}/api`, { method: "POST" }], [`${other}/api`], ["/api", own]];
        return [before, ...(await Promise.all(asks.map((ask) => page.fetch(...ask))))];
      }
      assertRows(await box.run({ run }, ["--base", site.url, "--other", other.url, "--runtime", runtime]), [
        { origin: null, referer: null },
        { origin: null, referer: `${site.url}/desk?tab=2` },
        { origin: site.url, referer: `${site.url}/desk?tab=2` },
        { origin: site.url, referer: `${site.url}/` },
        { origin: site.url, referer: "https://example.com/" },
      ]);
    });
  }
});
