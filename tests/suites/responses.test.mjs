// The helpers for web apps: a page's own replies and credentials, and rows that come in pages.
import assert from "node:assert/strict";
import { it } from "node:test";
import { assertError, assertRows, hangUp, inTurn, redirect, suite, test, typed } from "../support/harness.mjs";
import { slowly } from "../support/markup.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

const values = (...all) => all.map((value) => ({ value }));
const calling = (script) =>
  `<script>const call = (...args) => fetch(...args).then((it) => it.text()); ${script}</script>`;
const echoQuery = ({ query }) => ({ json: query });

/** A tap that opens `args.base`, and then gives what `act` does. */
const opening = (act) => `export default {
  intent: "read",
  hosts: ["127.0.0.1"],
  run: (page, args) => page.nav(args.base).then(() => (${act})(page, args)),
};`;

suite("waitForResponse", () => {
  const box = sharedSandbox("chrome");
  const first = opening((page) => page.waitForResponse("/api"));

  it("gives a reply that came as the page loaded, with its long integers", async () => {
    const routes = {
      "/": calling("call('/other'); call('/api?a=1')"),
      "/api": typed("application/json", "[9007199254740993]"),
    };
    const result = await box.runOn(routes, first);
    assertRows(result, [{ url: `${result.site.url}/api?a=1`, status: 200, body: ["9007199254740993"] }]);
  });

  const replies = {
    "an error status": [{ status: 422, json: { field: "name" } }, 422, { field: "name" }],
    "text that is not JSON": [typed("text/plain; charset=utf-8", "[潮] tide"), 200, "[潮] tide"],
    "JSON in any script": [{ json: "潮 🌊" }, 200, "潮 🌊"],
    "a reply with no content": [{ status: 204 }, 204, ""],
    "the end of a redirect": [redirect("/moved"), 200, 7],
    "the whole of a reply that pauses": [
      (_request, response) => {
        response.writeHead(200, { "content-type": "application/json" }).write("[1,");
        setTimeout(() => response.end("2]"), 1500);
      },
      200,
      [1, 2],
    ],
  };
  for (const [what, [reply, status, body]] of Object.entries(replies)) {
    it(`gives ${what}`, async () => {
      const result = await box.runOn({ "/": calling("call('/api')"), "/api": reply, "/moved": { json: 7 } }, first);
      assertRows(result, [{ url: `${result.site.url}/api`, status, body }]);
    });
  }

  it("gives a reply that the page does not read", async () => {
    const result = await box.runOn({ "/": "<script>fetch('/api')</script>", "/api": { json: [7] } }, first);
    assertRows(result, [{ url: `${result.site.url}/api`, status: 200, body: [7] }]);
  });

  it("passes over a call that got no reply", async () => {
    const routes = {
      "/": calling("call('/api/lost').catch(() => call('/api'))"),
      "/api/lost": hangUp,
      "/api": { json: 7 },
    };
    const result = await box.runOn(routes, first);
    assertRows(result, [{ url: `${result.site.url}/api`, status: 200, body: 7 }]);
  });

  it("takes a wildcard or a regular expression, and gives each reply once, oldest first", async () => {
    const page = `<script>for (const query of ["a=1", "b=2", "a=3"]) {
      const request = new XMLHttpRequest();
      request.open("POST", "/api?" + query, false);
      request.send();
    }</script>`;
    const act = async (page) => {
      const bodies = [];
      for (const pattern of [/b=\d/g, "/api*a=", "/api*a="]) bodies.push((await page.waitForResponse(pattern)).body);
      return bodies;
    };
    assertRows(await box.runOn({ "/": page, "/api": echoQuery }, opening(act)), values("?b=2", "?a=1", "?a=3"));
  });

  it("after a click, gives the reply to that click and not an older one", async () => {
    const page = `${calling("call('/api?old')")}<button onclick="call('/api?new')">Go</button>`;
    const act = (page) => page.click("Go").then(async () => (await page.waitForResponse("/api")).body);
    assertRows(await box.runOn({ "/": page, "/api": echoQuery }, opening(act)), values("?new"));
  });

  it("may be started before the navigation that it waits on", async () => {
    const run = async (page, { base }) => (await Promise.all([page.waitForResponse("/api"), page.nav(base)]))[0].body;
    const routes = { "/": calling("call('/api?new')"), "/api": echoQuery };
    assertRows(await box.runOn(routes, { run }, ["--session", "early"]), values("?new"));
  });

  it("gives the new page's reply when it is started just before a navigation from another", async () => {
    const act = async (page) => {
      await page.wait(() => window.done);
      return (await Promise.all([page.waitForResponse("/api"), page.nav("/next")]))[0].body;
    };
    const old = calling("call('/api?old').then(() => done = true)");
    const routes = { "/": old, "/next": calling("call('/api?new')"), "/api": echoQuery };
    assertRows(await box.runOn(routes, opening(act)), values("?new"));
  });

  it("gives neither an earlier page's reply, nor one to the tap's own script", async () => {
    const act = async (page) => {
      await page.waitForNetwork();
      await page.nav("/next");
      await page.eval(() => fetch("/api?function").then((it) => it.text()));
      await page.eval("fetch('/api?text').then((it) => it.text())");
      await page.eval("setTimeout(load)");
      return (await page.waitForResponse("/api")).body;
    };
    const routes = {
      "/": calling("call('/api?old')"),
      "/next": calling("load = () => call('/api?new')"),
      "/api": echoQuery,
    };
    assertRows(await box.runOn(routes, opening(act)), values("?new"));
  });

  it("times out with the calls that the page did make, less their queries", async () => {
    const act = (page) => page.wait(() => window.done).then(() => page.waitForResponse("/ships", { timeout: 100 }));
    const result = await box.runOn(
      { "/": calling("call('/api?key=1').then(() => done = true)"), "/api": { json: 1 } },
      opening(act),
    );
    assertError(result, "timeout", "the page had no reply that matches /ships in 100 ms", {
      steps: [`the page called GET ${result.site.url}/api`],
    });
  });

  it("gives no reply from outside the tap's hosts", async () => {
    const other = await box.serve(
      { "/api": { headers: { "access-control-allow-origin": "*" }, json: 1 } },
      "localhost",
    );
    const act = (page) => page.wait(() => window.done).then(() => page.waitForResponse("/api", { timeout: 100 }));
    const result = await box.runOn({ "/": calling(`call('${other.url}/api').then(() => done = true)`) }, opening(act));
    assertError(result, "timeout", "the page had no reply that matches /api in 100 ms");
  });

  it("keeps 128 MB of a tab's replies, and then loses the oldest", async () => {
    const size = 20 * 2 ** 20;
    const act = async (page) => {
      await page.wait(() => window.done, 60_000);
      const length = async (n) => (await page.waitForResponse(`/api?${n}`, 60_000)).body.length;
      return [await length(7), await length(2), await length(1).catch((error) => error.code)];
    };
    const routes = {
      "/": calling("(async () => { for (let n = 1; n <= 7; n++) await call('/api?' + n); done = true; })()"),
      "/api": typed("text/plain", "x".repeat(size)),
    };
    assertRows(await box.runOn(routes, opening(act)), values(size, size, "not_found"));
  });

  test("is unsupported on http", async (box) => {
    const message = "waitForResponse needs the page's own scripts, which do not run here";
    assertError(await box.runOn({ "/": "<p>" }, first), "unsupported", message);
  });
});

suite('fetch with auth: "page"', () => {
  const box = sharedSandbox("chrome");
  const sent = ({ headers }) => ({ json: [headers.authorization, headers["x-csrf-token"], headers["x-trace"]].join() });
  const borrowing = opening((page) => page.fetch("/sent", { auth: "page" }));
  const SIGNED = calling(
    "call('/api', { headers: { Authorization: 'Bearer one', 'X-CSRF-Token': 'c', 'X-Trace': 't' } })",
  );

  it("adds the page's authorization and CSRF headers, and no others, and only when asked", async () => {
    const act = async (page) => [
      await page.fetch("/sent", { auth: "page" }),
      await page.fetch("/sent", { auth: "page", headers: { authorization: "own" } }),
      await page.fetch("/sent"),
    ];
    const result = await box.runOn({ "/": SIGNED, "/api": { json: 1 }, "/sent": sent }, opening(act));
    assertRows(result, values("Bearer one,c,", "own,c,", ",,"));
  });

  it("waits for a page that is still getting its token, or renewing one that was refused", async () => {
    const routes = {
      "/": calling(`const use = (token) => call("/api", { headers: { authorization: token } });
        use("stale").then(() => call("/token")).then(use)`),
      "/api": ({ headers }) => ({ status: headers.authorization === "stale" ? 401 : 200 }),
      "/token": slowly(typed("text/plain", "fresh"), 800),
      "/sent": sent,
    };
    assertRows(await box.runOn(routes, borrowing), values("fresh,,"));
  });

  it("sends the headers to no other origin, directly or by a redirect", async () => {
    const other = await box.serve({ "/sent": sent });
    const act = async (page, { other }) => [
      await page.fetch(`${other}/sent`, { auth: "page" }),
      await page.fetch("/away", { auth: "page" }),
    ];
    const routes = { "/": SIGNED, "/api": { json: 1 }, "/away": redirect(`${other.url}/sent`) };
    assertRows(await box.runOn(routes, opening(act), ["--other", other.url]), values(",,", ",,"));
  });

  it("adds nothing where the page has sent nothing", async () => {
    assertRows(await box.runOn({ "/": "<p>", "/sent": sent }, borrowing), values(",,"));
  });

  it("keeps the token out of the log and the error", async () => {
    const result = await box.runOn({ "/": SIGNED, "/api": { json: 1 }, "/sent": { status: 401 } }, borrowing, ["-v"]);
    assertError(result, "login_required", `${result.site.url}/sent answered 401 Unauthorized`);
    assert.doesNotMatch(result.stderr, /Bearer/);
  });
});

suite("paginate", () => {
  const PAGES = [[1, 2], [3, 4], [5]];
  const numberOf = ({ query }) => Number(query.slice(1));
  const numbered = (request) => ({ json: PAGES[numberOf(request) - 1] ?? [] });
  const cursored = (request) => {
    const number = numberOf(request);
    return { json: { rows: PAGES[number - 1], next: number < PAGES.length ? number + 1 : null } };
  };
  const byCursor = { run: (page, { base }) => page.paginate((cursor = 1) => page.fetch(`${base}/?${cursor}`)) };
  const byNumber = { run: (page, { base }) => page.paginate((_, number) => page.fetch(`${base}/?${number}`)) };
  const pagesAsked = ({ site }) => site.requests.map(numberOf);

  test("it follows a cursor to its end", async (box) => {
    const result = await box.runOn({ "/": cursored }, byCursor);
    assertRows(result, values(1, 2, 3, 4, 5));
    assert.deepEqual(pagesAsked(result), [1, 2, 3]);
  });

  test("an empty page with a cursor is not the end", async (box) => {
    const replies = inTurn({ json: { rows: [], next: "a" } }, { json: { rows: [1], next: null } });
    assertRows(await box.runOn({ "/": replies }, byCursor), values(1));
  });

  test("numbered pages end at an empty one, and none at all is no rows", async (box) => {
    assertRows(await box.runOn({ "/": numbered }, byNumber), values(1, 2, 3, 4, 5));
    assertRows(await box.runOn({ "/": { json: [] } }, byNumber), []);
  });

  test("until ends before the row that meets it, and asks for no more", async (box) => {
    const run = (page, { base }) =>
      page.paginate((at = 1) => page.fetch(`${base}/?${at}`), { until: (row) => row > 3 });
    const result = await box.runOn({ "/": cursored }, { run });
    assertRows(result, values(1, 2, 3));
    assert.deepEqual(pagesAsked(result), [1, 2]);
  });

  test("a cap that cuts the rows is a warning, and drift under --strict", async (box) => {
    const run = (page, { base, cap }) =>
      page.paginate((at = 1) => page.fetch(`${base}/?${at}`), { maxPages: Number(cap) });
    const capped = (...words) => box.runOn({ "/": cursored }, { run }, ["--cap", ...words]);
    const message = "paginate stopped at its cap of 2 pages, with 4 rows and more to come";
    assertRows(await capped("2"), values(1, 2, 3, 4), [message]);
    assertError(await capped("2", "--strict"), "drift", message);
    assertRows(await capped("3"), values(1, 2, 3, 4, 5));
  });

  test("pages that never end are a limit", async (box) => {
    const result = await box.run({ run: (page) => page.paginate((_, number) => [number]) });
    assertError(result, "limit", "paginate stopped at its cap of 1000 pages, with 1000 rows and more to come");
  });

  test("a repeated cursor, or a repeated numbered page, is drift", async (box) => {
    const message = "page 2 repeats an earlier one";
    assertError(await box.runOn({ "/": { json: { rows: [1], next: "a" } } }, byCursor), "drift", message);
    assertError(await box.runOn({ "/": { json: [1] } }, byNumber), "drift", message);
  });

  test("a reply of another shape is an error, and not the end", async (box) => {
    const result = await box.runOn({ "/": inTurn(cursored, { json: { error: "busy" } }) }, byCursor);
    assertError(result, "script", /^paginate's function gave neither an array nor \{rows, next\}/);
  });

  test("a 429 that outlasts fetch's own tries is waited out", async (box) => {
    const busy = { status: 429, headers: { "retry-after": "0" } };
    const result = await box.runOn({ "/": inTurn(cursored, busy, busy, busy, cursored) }, byCursor);
    assertRows(result, values(1, 2, 3, 4, 5));
    assert.deepEqual(pagesAsked(result), [1, 2, 2, 2, 2, 3]);
  });

  test("a 429 for an hour is rate_limited, with no rows", async (box) => {
    const result = await box.runOn(
      { "/": inTurn(cursored, { status: 429, headers: { "retry-after": "3600" } }) },
      byCursor,
    );
    assertError(result, "rate_limited", /answered 429 Too Many Requests/);
  });

  const SIGN_IN =
    "<title>Sign in</title><form method=post><input name=email><input name=password type=password></form>";
  const losses = {
    "a 401": [{ status: 401 }, /answered 401 Unauthorized$/],
    "a redirect to a sign-in form": [redirect("/login"), /leads to a sign-in form at /],
    "empty pages": [{ json: { rows: [], next: null } }, "the login was lost at page 3: the site now gives no rows"],
  };
  for (const [sign, [reply, message]] of Object.entries(losses)) {
    test(`a login that is lost on the way, as ${sign}, is login_required`, async (box) => {
      const result = await box.runOn({ "/": inTurn(cursored, cursored, reply), "/login": SIGN_IN }, byCursor);
      assertError(result, "login_required", message);
    });
  }

  test("a login that is lost on the way, as empty numbered pages, is login_required", async (box) => {
    const result = await box.runOn({ "/": inTurn(numbered, numbered, { json: [] }) }, byNumber);
    assertError(result, "login_required", "the login was lost at page 3: the site now gives no rows");
  });

  test("a function that keeps its own place is not taken for a lost login", async (box) => {
    const run = (page) => {
      const pages = [[1], [2]];
      return page.paginate(() => pages.shift() ?? []);
    };
    assertRows(await box.run({ run }), values(1, 2));
  });
});
