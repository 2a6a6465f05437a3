// What the built-in taps' sites ask of a client: logins, tokens, rates and a contact.
import assert from "node:assert/strict";
import fs from "node:fs";
import { listOf, outcomes } from "../support/batch.mjs";
import { assertError, assertRows, inTurn, rowsOf, suite, test, typed } from "../support/harness.mjs";
import { standIn } from "../support/library.mjs";

const fixture = (name) => fs.readFileSync(new URL(`../fixtures/web/${name}`, import.meta.url), "utf8");
const ROUTES = JSON.parse(fixture("routes.json"));
/** The saved reply of the first route that begins so. */
const saved = (start, type = "application/json") =>
  typed(type, fixture(Object.entries(ROUTES).find(([route]) => route.startsWith(start))[1]));
const run = (box, line, options) => box.tap(line.split(" "), options);

suite("a site that refuses guests", () => {
  const blockPage = "<title>Blocked</title><p>You've been blocked by network security. To continue, log in.";
  for (const [line, start, refusal] of [
    ["reddit hot", "www.reddit.com", { status: 403, body: blockPage }],
    ["reddit search ebb", "www.reddit.com", { status: 403, json: { message: "Forbidden", error: 403 } }],
    ["zhihu hot", "www.zhihu.com", { status: 401, json: { error: { code: 101, message: "身份未经过验证" } } }],
  ]) {
    test(`tap ${line} asks for a login, and then sends it with no browser`, async (box) => {
      const site = await standIn(box, ({ headers }) => (headers.cookie === "sid=member" ? saved(start) : refusal));
      const noBrowser = { env: { TAP_CHROME: "no-such-browser" } };
      assert.match(assertError(await run(box, line, noBrowser), "login_required", /./).hint, /`tap login /);
      const cookies = [{ name: "sid", value: "member", domain: "127.0.0.1", path: "/", expires: -1 }];
      const state = { cookies, origins: [{ origin: site.url, localStorage: [] }] };
      rowsOf(await run(box, "login import", { input: JSON.stringify(state) }));
      await run(box, "daemon stop");
      assert(rowsOf(await run(box, line, noBrowser))[0].title);
    });
  }
});

suite("bilibili hot", () => {
  test("a name and a former id ask for the current id, and an id with no current ranking is refused", async (box) => {
    const site = await standIn(box, saved("api.bilibili.com"));
    for (const words of ["--rid 1", "--rid 3", "--rid 4", "Music", "动画", "--rid 1030"])
      rowsOf(await run(box, `bilibili hot ${words}`));
    assertError(await run(box, "bilibili hot 160"), "usage", 'Bilibili has no current ranking for the category "160"');
    assert.deepEqual(
      site.requests.map(({ query }) => Number(new URLSearchParams(query).get("rid"))),
      [1005, 1003, 1008, 1003, 1005, 1030],
    );
  });
});

suite("GitHub's API", () => {
  const TOKEN = { env: { TAP_SECRET_GITHUB_TOKEN: "ghp_0123456789abcdef" } };
  const usedUp = (seconds) => () => ({
    status: 403,
    headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.floor(Date.now() / 1000) + seconds },
    json: { message: "API rate limit exceeded" },
  });

  test("each tap sends a token where there is one, and names one that is refused", async (box) => {
    const site = await standIn(box, { status: 401, json: { message: "Bad credentials" } });
    for (const line of ["github issues a/b", "github search-issues x", "github search-repos x"])
      assertError(await run(box, line, TOKEN), "login_required", "GitHub refused the token");
    await run(box, "github issues a/b");
    assert.deepEqual(
      site.requests.map(({ headers }) => headers.authorization),
      [...Array(3).fill("Bearer ghp_0123456789abcdef"), undefined],
    );
  });

  test("a quota that is soon renewed is waited for, beyond what a retry would wait", async (box) => {
    await standIn(box, inTurn(usedUp(3), { json: { items: [] } }));
    const { status, stdout, stderr } = await run(box, "github search-repos x --bound retry-after=0");
    assert.deepEqual([status, stdout], [0, "[]\n"]);
    assert.match(stderr, /^GitHub's rate limit is used up: waiting \d s\n$/);
  });

  test("a guest's quota that is used up stops guests until it is renewed, and no run with a token", async (box) => {
    const site = await standIn(box, ({ headers }) => (headers.authorization ? { json: [] } : usedUp(1790)()));
    const { hint } = assertError(await run(box, "github issues a/b"), "rate_limited", "GitHub's rate limit is used up");
    assert.match(hint, /^try again in 30 min, .*`tap secret set github token`$/);
    assertError(await run(box, "github issues a/b"), "rate_limited", /rests for 1[67]\d\d s more$/);
    assertRows(await run(box, "github issues a/b", TOKEN), []);
    assert.equal(site.requests.length, 2);
  });
});

suite("a site's rate", () => {
  test("arXiv gets a request in 3 seconds, from a batch and another process together", async (box) => {
    const site = await standIn(box, saved("export.arxiv.org", "application/atom+xml"));
    const jobs = listOf([1, 2].map((id) => ({ id, tap: "arxiv/recent", args: { category: "cs.SE" } })));
    const began = performance.now();
    const [batch, single] = await Promise.all([
      run(box, "batch - --rate 100", { input: jobs }),
      run(box, "arxiv search x"),
    ]);
    assert([...outcomes(batch), rowsOf(single)].every(Array.isArray));
    assert.deepEqual(
      site.requests.map(({ at }, index) => at - began >= index * 3000),
      [true, true, true],
    );
  });

  test("Stack Exchange's backoff holds the next run back, and a long one fails it with nothing sent", async (box) => {
    const site = await standIn(box, inTurn({ json: { items: [], backoff: 2 } }, { json: { items: [], backoff: 600 } }));
    for (const line of ["stackoverflow hot", "stackoverflow hot --limit 5"]) assertRows(await run(box, line), []);
    assertError(
      await run(box, "stackoverflow hot"),
      "rate_limited",
      /has asked for a pause, which lasts \d{3} s more$/,
    );
    const [first, second, ...others] = site.requests;
    assert.deepEqual([second.at - first.at >= 1990, others], [true, []]);
  });

  test("a tap's own rate does not lift the default of a batch", async (box) => {
    const site = await box.serve({ "/": { json: [{ n: 1 }] } });
    box.install("shop/look", {
      rateLimit: { requests: 1000, seconds: 1 },
      needs: [],
      run: (page, { at }) => page.fetch(at),
    });
    const [began, job] = [performance.now(), { tap: "shop/look", args: { at: site.url } }];
    await run(box, "batch -", { input: listOf([job, job, job]) });
    assert.deepEqual(
      site.requests.map(({ at }, index) => at - began >= index * 500),
      [true, true, true],
    );
  });

  test("a rate that makes no sense is refused, and a tap pauses only its own hosts", async (box) => {
    for (const rateLimit of [3, { requests: 0, seconds: 1 }, { requests: 1, second: 3 }, { requests: -1, seconds: -1 }])
      assertError(await box.run({ rateLimit, run: () => 1 }), "script", /^the tap's `rateLimit` is not valid/);
    const pausing = { hosts: ["own.test"], run: (page) => page.backOff("https://other.test/", 60) };
    assertError(await box.run(pausing), "denied", /other\.test/);
  });
});

suite("the user agent", () => {
  test("has a contact only where the user gives one, and nothing that is no header's text", async (box) => {
    const routes = { "/": ({ headers }) => ({ json: { agent: headers["user-agent"] } }) };
    const tap = { run: (page, { at }) => page.fetch(at) };
    const site = await box.serve(routes);
    const withContact = (TAP_CONTACT) => box.run(tap, ["--at", site.url], { env: { TAP_CONTACT } });
    assert.match(rowsOf(await withContact(""))[0].agent, /tap\/[\d.]+\)$/);
    assert.match(rowsOf(await withContact(" ops@example.com "))[0].agent, /tap\/[\d.]+; ops@example\.com\)$/);
    assertError(await withContact("a\r\nCookie: b"), "config", "TAP_CONTACT holds a character that a header cannot");
  });
});
