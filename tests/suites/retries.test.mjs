import assert from "node:assert/strict";
import { assertError, assertRows, closedHost, hangUp, inTurn, silence, suite, test } from "../support/harness.mjs";

const TIDE = { json: { tide: "high" } };
const get = { run: (page, { base }) => page.fetch(base) };
const send = { intent: "write", run: (page, { base, method = "POST" }) => page.fetch(base, { method, body: "rope" }) };
const tries = (count, method = "GET") => Array(count).fill(`${method} /`);

suite("reads", () => {
  const passing = { "a lost connection": hangUp };
  for (const status of [429, 502, 503, 504]) passing[`a ${status}`] = { status };
  for (const [what, reply] of Object.entries(passing)) {
    test(`a GET is tried again after ${what}, with no warning`, async (box) => {
      const result = await box.runOn({ "/": inTurn(reply, reply, TIDE) }, get);
      assertRows(result, [TIDE.json]);
      assert.deepEqual(result.site.log(), tries(3));
    });
  }

  test("a HEAD and a page are tried again too", async (box) => {
    const run = async (page, { base }) => ({
      head: (await fetch(`${base}/head`, { method: "HEAD" })).status,
      page: (await page.nav(base)).status,
    });
    const route = inTurn({ status: 503 }, "<p>");
    assertRows(await box.runOn({ "/head": route, "/": route }, { run }), [{ head: 200, page: 200 }]);
  });

  for (const [status, text] of Object.entries({ 403: "Forbidden", 404: "Not Found", 500: "Internal Server Error" })) {
    test(`a ${status} is final`, async (box) => {
      const result = await box.runOn({ "/": inTurn({ status: Number(status) }, TIDE) }, get);
      assertError(result, "http_status", `${result.site.url}/ answered ${status} ${text}`);
      assert.deepEqual(result.site.log(), tries(1));
    });
  }

  test("a 503 that lasts is http_status after three tries", async (box) => {
    const result = await box.runOn({ "/": { status: 503 } }, get);
    assertError(result, "http_status", `${result.site.url}/ answered 503 Service Unavailable`, { status: 503 });
    assert.deepEqual(result.site.log(), tries(3));
  });

  test("a 429 that lasts is rate_limited after three tries", async (box) => {
    const result = await box.runOn({ "/": { status: 429 } }, get);
    assertError(result, "rate_limited", `${result.site.url}/ answered 429 Too Many Requests`);
    assert.deepEqual(result.site.log(), tries(3));
  });

  test("extract adds no tries of its own to those of a failed request", async (box) => {
    const extract = async () => (await fetch("/api")).json();
    const result = await box.runOn({ "/api": { status: 429 } }, { url: ({ base }) => base, extract });
    assertError(result, "rate_limited", `${result.site.url}/api answered 429 Too Many Requests`);
    assert.deepEqual(result.site.log(), Array(3).fill("GET /api"));
  });

  const waits = {
    "in seconds": { "retry-after": "1" },
    "as a date on the server's clock": {
      date: "Sat, 01 Jan 2000 00:00:00 GMT",
      "retry-after": "Sat, 01 Jan 2000 00:00:01 GMT",
    },
  };
  for (const [how, headers] of Object.entries(waits)) {
    test(`Retry-After ${how} is waited out`, async (box) => {
      const strict = ({ nth, at }) => (nth > 1 && at - site.requests[0].at > 990 ? TIDE : { status: 429, headers });
      const site = await box.serve({ "/": strict });
      assertRows(await box.run(get, ["--base", site.url]), [TIDE.json]);
      assert.deepEqual(site.log(), tries(2));
    });
  }

  test("a Retry-After of an hour is reported, not waited for", async (box) => {
    const result = await box.runOn({ "/": { status: 429, headers: { "retry-after": "3600" } } }, get);
    assertError(result, "rate_limited", `${result.site.url}/ answered 429 Too Many Requests`, {
      hint: "The site asks for a wait of 3600 s.",
    });
    assert.deepEqual(result.site.log(), tries(1));
  });

  test("a Retry-After that makes no sense is ignored", async (box) => {
    const refusal = (wait) => ({ status: 503, headers: { "retry-after": wait } });
    assertRows(await box.runOn({ "/": inTurn(refusal("soon"), refusal("-1"), TIDE) }, get), [TIDE.json]);
  });
});

suite("writes", () => {
  for (const method of ["POST", "PUT", "PATCH", "DELETE"]) {
    test(`a ${method} that meets a 503 is sent once, and its outcome is unknown`, async (box) => {
      const result = await box.runOn({ "/": inTurn({ status: 503 }, TIDE) }, send, ["--method", method]);
      const cause = `${result.site.url}/ answered 503 Service Unavailable`;
      assertError(result, "outcome_unknown", `a ${method} request may or may not have taken effect: ${cause}`);
      assert.deepEqual(result.site.log(), tries(1, method));
    });
  }

  test("a write whose reply is lost is sent once, and its outcome is unknown", async (box) => {
    const result = await box.runOn({ "/": inTurn(hangUp, TIDE) }, send);
    assertError(result, "outcome_unknown", /^a POST request may or may not have taken effect: the reply .* broke off/);
    assert.deepEqual(result.site.log(), tries(1, "POST"));
  });

  test("a write that has no answer by --timeout has an unknown outcome", async (box) => {
    const result = await box.runOn({ "/": silence }, send, ["--timeout", "2"]);
    assertError(result, "outcome_unknown", /^a write had no answer when|sent nothing for 2 s$/);
  });

  test("a write that is refused, or never sent, has a known outcome", async (box) => {
    const refused = await box.runOn({ "/": { status: 429 } }, send);
    assertError(refused, "rate_limited", `${refused.site.url}/ answered 429 Too Many Requests`);
    assert.deepEqual(refused.site.log(), tries(1, "POST"));
    assertError(await box.run(send, ["--base", `http://${closedHost}`]), "network", /^cannot reach /);
  });

  test("a read tap's POST is sent once, and fails as a read does", async (box) => {
    const result = await box.runOn({ "/": inTurn({ status: 503 }, TIDE) }, { ...send, intent: "read" });
    assertError(result, "http_status", `${result.site.url}/ answered 503 Service Unavailable`);
    assert.deepEqual(result.site.log(), tries(1, "POST"));
  });

  test("a write tap's extract is not tried again", async (box) => {
    const tap = { intent: "write", url: ({ base }) => base, extract: async () => (await fetch("/vote")).json() };
    const result = await box.runOn({ "/": "<p>", "/vote": { json: [] } }, tap);
    assertRows(result, []);
    assert.equal(result.site.requests.filter(({ path }) => path === "/vote").length, 1);
  });
});
