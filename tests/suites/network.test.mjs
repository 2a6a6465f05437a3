import assert from "node:assert/strict";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { assertError, assertRows, redirect, suite, test, typed } from "../support/harness.mjs";

const url = ({ base }) => base;
const get = { run: (page, { base }) => page.fetch(base) };
const echoCookie = ({ headers }) => ({ json: { cookie: headers.cookie ?? null } });

suite("redirects", () => {
  test("links and location follow the redirect and the base element", async (box) => {
    const routes = {
      "/": redirect("/v2/docs/index"),
      "/v2/docs/index": '<base href="../shelf/"><a href="one?x=1&amp;y=2">1</a><a href="/two">2</a>',
    };
    const extract = () => [location.href, ...[...document.links].map((link) => link.href)];
    const result = await box.runOn(routes, { url, extract });
    const paths = ["/v2/docs/index", "/v2/shelf/one?x=1&y=2", "/two"];
    assertRows(
      result,
      paths.map((path) => ({ value: result.site.url + path })),
    );
  });

  test("a POST becomes a GET on 301, 302 and 303, and stays a POST on 307 and 308", async (box) => {
    const routes = {
      "/": ({ query }) => redirect("/next", Number(query.slice(1))),
      "/next": ({ method, body }) => ({ json: `${method} ${body}` }),
    };
    const run = (page, { base }) =>
      Promise.all([301, 302, 303, 307, 308].map((it) => page.fetch(`${base}/?${it}`, { method: "POST", body: "a" })));
    const rows = ["GET ", "GET ", "GET ", "POST a", "POST a"].map((value) => ({ value }));
    assertRows(await box.runOn(routes, { run }), rows);
  });

  test("credentials are not carried to another origin", async (box) => {
    const echo = ({ headers }) => ({ json: { sent: [headers.authorization ?? null, headers.cookie ?? null] } });
    const other = await box.serve({ "/": echo }, "localhost");
    const run = (page, { base }) => {
      const headers = { authorization: "Bearer t", cookie: "a=1" };
      return Promise.all(["near", "far"].map((path) => page.fetch(`${base}/${path}`, { headers })));
    };
    const routes = { "/": echo, "/near": redirect("/"), "/far": redirect(other.url) };
    assertRows(await box.runOn(routes, { run, hosts: ["127.0.0.1", "localhost"] }), [
      { sent: ["Bearer t", "a=1"] },
      { sent: [null, null] },
    ]);
  });

  test("a redirect can be read in place of being followed", async (box) => {
    const run = async (_page, { base }) => {
      const { status, headers } = await fetch(base, { redirect: "manual" });
      return { status, to: headers.get("location") };
    };
    assertRows(await box.runOn({ "/": redirect("/next") }, { run }), [{ status: 302, to: "/next" }]);
  });

  test("a loop of redirects ends in network", async (box) => {
    const result = await box.runOn({ "/": redirect("/") }, get);
    assertError(result, "network", `${result.site.url}/ redirects more than 20 times`);
    assert.equal(result.site.requests.length, 21);
  });
});

suite("cookies", () => {
  const enter = redirect("/echo", 302, { "set-cookie": "ticket=1; Path=/; HttpOnly" });

  test("a cookie that a redirect sets is sent on the next hop, and afterwards", async (box) => {
    const run = async (page, { base }) => [await page.fetch(base), await page.fetch(`${base}/echo`)];
    assertRows(await box.runOn({ "/": enter, "/echo": echoCookie }, { run }), Array(2).fill({ cookie: "ticket=1" }));
  });

  test("a cookie goes to no other host, nor with credentials omitted, nor once it has expired", async (box) => {
    const other = await box.serve({ "/": echoCookie }, "localhost");
    const leave = redirect("/echo", 302, { "set-cookie": "ticket=; Path=/; Max-Age=0" });
    const run = async (page, { base, other }) => {
      await page.nav(base);
      const omitted = await page.fetch(`${base}/echo`, { credentials: "omit" });
      return { got: [await page.fetch(other), omitted, await page.fetch(`${base}/leave`)] };
    };
    const routes = { "/": enter, "/leave": leave, "/echo": echoCookie };
    assertRows(await box.runOn(routes, { run }, ["--other", other.url]), [{ got: Array(3).fill({ cookie: null }) }]);
  });

  test("no cookie outlasts the run", async (box) => {
    const site = await box.serve({ "/": enter, "/echo": echoCookie });
    assertRows(await box.run(get, ["--base", site.url]), [{ cookie: "ticket=1" }]);
    const run = async (page, { base }) => [await page.fetch(`${base}/echo`), await page.fetch(base)];
    assertRows(await box.run({ run }, ["--base", site.url]), [{ cookie: null }, { cookie: "ticket=1" }]);
  });
});

suite("bytes to text", () => {
  const bytes = (before, hex, after = "") =>
    Buffer.concat([Buffer.from(before), Buffer.from(hex, "hex"), Buffer.from(after)]);
  const pages = {
    "GBK by its header": [typed("text/html; charset=GBK", bytes("<p>", "b3b1cfab")), "潮汐"],
    // The last character is in GBK alone, which is what this label means on the web.
    "gb2312 by a meta tag": [typed("text/html", bytes("<meta charset=gb2312><p>", "b3b1e946")), "潮镕"],
    "Shift_JIS by http-equiv": [
      typed("text/html", bytes('<meta http-equiv=Content-Type content="text/html; charset=Shift_JIS"><p>', "8a43")),
      "海",
    ],
    "Latin-1 by a quoted header": [typed('text/html; charset="ISO-8859-1"', bytes("<p>", "d880")), "Ø€"],
    "UTF-8 by its header, against its meta tag": [typed("text/html; charset=utf-8", "<meta charset=gbk><p>潮"), "潮"],
    "UTF-16 by its byte order mark": [typed("text/html", Buffer.from("\ufeff<p>潮", "utf16le")), "潮"],
    nothing: [typed("text/html", "<p>潮"), "潮"],
  };
  for (const [what, [reply, text]] of Object.entries(pages)) {
    test(`a page that declares ${what} is read right`, async (box) => {
      const extract = () => ({ text: document.querySelector("p").textContent });
      assertRows(await box.runOn({ "/": reply }, { url, extract }), [{ text }]);
    });
  }

  test("JSON is read by its declared charset, and may open with a byte order mark", async (box) => {
    const routes = {
      "/gbk": typed("application/json; charset=gbk", bytes('"', "b3b1", '"')),
      "/bom": typed("application/json", '\ufeff"潮"'),
    };
    const run = async (page, { base }) => [await page.fetch(`${base}/gbk`), await page.fetch(`${base}/bom`)];
    assertRows(await box.runOn(routes, { run }), [{ value: "潮" }, { value: "潮" }]);
  });

  test("a feed is read by its XML declaration", async (box) => {
    const head = '<?xml version="1.0" encoding="GBK"?><a>';
    const run = (page, { base }) => page.fetch(base, { responseType: "text" });
    const result = await box.runOn({ "/": typed("text/xml", bytes(head, "b3b1", "</a>")) }, { run });
    assertRows(result, [{ value: `${head}潮</a>` }]);
  });

  for (const [name, pack] of Object.entries({ gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync })) {
    test(`${name} is offered, and decompressed`, async (box) => {
      const route = ({ headers }) => {
        const offered = headers["accept-encoding"].split(/, ?/).includes(name);
        return { headers: { "content-encoding": name }, body: pack(JSON.stringify({ offered, sea: "Østersø" })) };
      };
      assertRows(await box.runOn({ "/": route }, get), [{ offered: true, sea: "Østersø" }]);
    });
  }

  test("a compressed reply that is cut short is an error, not half a page", async (box) => {
    const body = gzipSync(Array.from({ length: 500 }, (_, index) => `<p>${index}`).join("")).subarray(0, 400);
    const extract = () => ({ count: document.querySelectorAll("p").length });
    const result = await box.runOn({ "/": { headers: { "content-encoding": "gzip" }, body } }, { url, extract });
    assertError(result, "network", /^the reply from \S+ broke off: /);
  });
});

suite("hosts", () => {
  const denial = (server) => `${server.host} is not among this tap's hosts`;

  test("no operation reaches a host outside the list", async (box) => {
    const other = await box.serve({ "/": { json: {} } }, "localhost");
    const ways = [
      { run: (_page, { base }) => fetch(base) },
      { run: (page, { base }) => page.fetch(base) },
      { run: (page, { base }) => page.nav(base) },
      { run: (page, { base }) => page.download(base, { save: true }) },
      { run: (page, { base }) => page.eval((to) => fetch(to), base) },
      { url, extract: () => document.title },
    ];
    for (const way of ways) {
      assertError(await box.run({ hosts: ["127.0.0.1"], ...way }, ["--base", other.url]), "denied", denial(other));
    }
    assert.deepEqual(other.log(), []);
  });

  test("a redirect does not lead outside the list", async (box) => {
    const other = await box.serve({ "/": { json: { reached: true } } }, "localhost");
    const routes = { "/": redirect(other.url) };
    assertError(await box.runOn(routes, { hosts: ["127.0.0.1"], ...get }), "denied", denial(other));
    assert.deepEqual(other.log(), []);
    assertRows(await box.runOn(routes, { hosts: ["127.0.0.1", "localhost"], ...get }), [{ reached: true }]);
  });

  test("a host with a port admits that port alone", async (box) => {
    const [listed, other] = [await box.serve({ "/": { json: { reached: true } } }), await box.serve()];
    const tap = { hosts: [listed.host], ...get };
    assertRows(await box.run(tap, ["--base", listed.url]), [{ reached: true }]);
    assertError(await box.run(tap, ["--base", other.url]), "denied", denial(other));
  });

  test("www is implied, and a wildcard admits subdomains but no look-alike", async (box) => {
    const proxy = await box.serve({ "/": ({ headers }) => ({ json: headers.host }) });
    const options = { env: { HTTP_PROXY: proxy.url } };
    const tap = { hosts: ["port.test", "*.sea.test"], ...get };
    for (const host of ["www.port.test", "deep.north.sea.test"]) {
      assertRows(await box.run(tap, ["--base", `http://${host}`], options), [{ value: host }]);
    }
    for (const host of ["api.port.test", "undersea.test"]) {
      assertError(await box.run(tap, ["--base", `http://${host}`], options), "denied", denial({ host }));
    }
  });

  test("a URL in the list of hosts is a fault in the tap", async (box) => {
    const result = await box.run({ hosts: ["https://port.test/"], run: () => [] });
    assertError(result, "script", "`https://port.test/` in `hosts` is not a host");
  });
});

suite("the page of an extract tap", () => {
  const readApi = { url, extract: async () => (await fetch("/api")).json() };
  const HOME = { headers: { "set-cookie": "visit=1" }, body: "<title>Quay</title>" };

  test("it is not downloaded for a tap that only calls an API, even with a waitFor", async (box) => {
    const result = await box.runOn({ "/": HOME, "/api": { json: [{ n: 1 }] } }, { ...readApi, waitFor: "main" });
    assertRows(result, [{ n: 1 }]);
    assert.deepEqual(result.site.log(), ["GET /api"]);
    assert.equal(result.site.requests[0].headers.referer, `${result.site.url}/`);
  });

  for (const [how, refusal] of Object.entries({ "a 403": { status: 403 }, "an empty list": { json: [] } })) {
    test(`it is downloaded for its cookie when the API refuses with ${how}`, async (box) => {
      const api = ({ headers }) => (headers.cookie === "visit=1" ? { json: [{ n: 1 }] } : refusal);
      const result = await box.runOn({ "/": HOME, "/api": api }, readApi);
      assertRows(result, [{ n: 1 }]);
      assert.deepEqual(result.site.log(), ["GET /api", "GET /", "GET /api"]);
    });
  }

  test("it is downloaded once, however often it is read", async (box) => {
    const extract = () => ({ title: document.title, path: location.pathname, cookie: document.cookie });
    const result = await box.runOn({ "/": HOME }, { url, waitFor: "title", extract });
    assertRows(result, [{ title: "Quay", path: "/", cookie: "visit=1" }]);
    assert.deepEqual(result.site.log(), ["GET /"]);
  });
});
