import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertError, assertRows, test as plainTest, rowsOf, suite } from "../support/harness.mjs";
import { runNamed, textsUnder } from "../support/sources.mjs";

const [SECRET, COOKIE] = ["s3cret-7f41c9d2", "c00kie-55e0b1aa"];
const args = { apiKey: { type: "secret", required: true } };
const ECHO = { args, run: (_page, { apiKey }) => ({ apiKey }) };
const KEPT = [{ site: "harbour", name: "apikey", kept_in: "file" }];
const keep = (box, input = SECRET) => box.tap(["secret", "set", "harbour", "api-key"], { input });

/** No test touches the key store of whoever runs it. */
const test = (name, body) =>
  plainTest(name, (box) => {
    box.env.TAP_KEY_STORE = "off";
    return body(box);
  });

/** Gives the names of the places that hold one of the values. */
async function leaks(box, places, values = [SECRET]) {
  const all = { ...places, ...textsUnder(path.join(box.home, "logs")), "tap logs": (await box.tap(["logs"])).stdout };
  return Object.keys(all).filter((name) => values.some((it) => all[name].includes(it)));
}

suite("secrets", () => {
  test("an empty variable does not hide the stored secret", async (box) => {
    box.install("harbour/echo", ECHO);
    await keep(box);
    box.env.TAP_SECRET_HARBOUR_APIKEY = box.env.TAP_SECRET_HARBOUR_API_KEY = "";
    assertRows(await runNamed(box, "harbour/echo"), [{ apiKey: SECRET }]);
  });

  test("a secret is kept for the user alone, reaches its site's taps, and is removed", async (box) => {
    for (const site of ["harbour", "dock"]) box.install(`${site}/echo`, ECHO);
    assertRows(await keep(box, `${SECRET}\r\n`), KEPT);
    assertRows(await box.tap(["secret", "list"]), KEPT);
    assert.equal(fs.statSync(path.join(box.home, "secrets.json")).mode & 0o777, 0o600);
    assertRows(await runNamed(box, "harbour/echo"), [{ apiKey: SECRET }]);
    assertError(await runNamed(box, "dock/echo"), "usage", /apiKey/, {
      hint: "Run `tap secret set dock apiKey`, or set TAP_SECRET_DOCK_APIKEY.",
    });
    assertRows(await box.tap(["secret", "remove", "harbour/API_KEY"]), []);
    assert.deepEqual(await leaks(box, textsUnder(box.home)), []);
    assertError(await box.tap(["secret", "remove", "harbour", "apiKey"]), "usage", "harbour has no secret `apiKey`");
  });

  test("the environment's secret comes before the one that is kept", async (box) => {
    box.install("harbour/echo", ECHO);
    await keep(box);
    box.env.TAP_SECRET_HARBOUR_APIKEY = "007";
    assertRows(await runNamed(box, "harbour/echo"), [{ apiKey: "007" }]);
  });

  test("a secret with no value or no name is refused", async (box) => {
    assertError(await keep(box, " \n"), "usage", "the secret is empty");
    assertError(await box.tap(["secret", "set", "harbour"]), "usage", "a secret is named by a site and an argument");
  });

  test("secrets in version 1 of their format open", async (box) => {
    fs.copyFileSync(
      new URL("../fixtures/stored/v1/secrets.json", import.meta.url),
      path.join(box.home, "secrets.json"),
    );
    box.install("harbour/echo", ECHO);
    assertRows(await box.tap(["secret", "list"]), [{ site: "dock", name: "token", kept_in: "key store" }, ...KEPT]);
    assertRows(await runNamed(box, "harbour/echo"), [{ apiKey: "sample" }]);
  });

  const senders = {
    "a header": (page, { base, apiKey }) => page.fetch(`${base}/api`, { headers: { "x-berth": apiKey } }),
    "a query": (page, { base, apiKey }) => page.fetch(`${base}/api?berth=${apiKey}`),
    "a path": (page, { base, apiKey }) => page.fetch(`${base}/bot${apiKey}/api`),
    "a body": (page, { base, apiKey }) =>
      page.fetch(`${base}/api`, { method: "POST", body: JSON.stringify({ berth: apiKey }) }),
  };
  for (const [where, run] of Object.entries(senders)) {
    test(`a secret that is sent in ${where} is in no log, trace or recording`, async (box) => {
      const site = await box.serve({ "/api": { json: { ok: true } }, [`/bot${SECRET}/api`]: { json: { ok: true } } });
      box.install("harbour/send", { args, run });
      await keep(box);
      const { status, stderr } = await runNamed(box, "harbour/send", "--base", site.url, "-v", "--record", "run.har");
      assert.equal(status, 0, stderr);
      assert(JSON.stringify(site.requests).includes(SECRET));
      assert.deepEqual(await leaks(box, { "-v": stderr, ...textsUnder(box.folder) }), []);
    });
  }

  test("a secret in the address of a request that fails is not in the error", async (box) => {
    const site = await box.serve({});
    box.install("harbour/send", { args, run: senders["a path"] });
    await keep(box);
    const result = await runNamed(box, "harbour/send", "--base", site.url);
    assertError(result, "http_status", /answered 404 Not Found$/);
    assert.deepEqual(await leaks(box, { error: result.stderr }), []);
  });

  test("after a sign-in with a secret, neither it nor the cookie is in a log, trace or recording", async (box) => {
    const site = await box.serve({
      "/": "<form method=post action=/enter><input name=word type=password><button>Enter</button></form>",
      "/enter": { headers: { "set-cookie": `member=${COOKIE}; HttpOnly` }, body: "<h1>Welcome</h1>" },
      "/me": ({ headers }) => ({ json: { known: headers.cookie === `member=${COOKIE}` } }),
    });
    const enter = async (page, { base, apiKey }) => {
      await page.nav(base);
      await page.type("input", apiKey);
      await page.click("button");
      await page.waitFor("h1");
      return page.fetch(`${base}/me`);
    };
    const me = async (page, { base }) => {
      await page.nav(base);
      return page.fetch(`${base}/me`);
    };
    box.install("harbour/enter", { intent: "write", args, run: enter });
    box.install("harbour/me", { run: me });
    rowsOf(await keep(box));
    const traces = {};
    for (const name of ["enter", "me"]) {
      const result = await box.tap([
        "-vy",
        "--runtime",
        "chrome",
        "--record",
        `${name}.har`,
        "harbour",
        name,
        "--base",
        site.url,
      ]);
      assert.equal(result.stdout, '[{"known":true}]\n', result.stderr);
      traces[`-v ${name}`] = result.stderr;
    }
    assert.equal(site.requests.find((it) => it.method === "POST").body, `word=${SECRET}`);
    assert.deepEqual(Object.keys(textsUnder(box.folder)), ["enter.har", "me.har"]);
    assert.deepEqual(await leaks(box, { ...traces, ...textsUnder(box.folder) }, [SECRET, COOKIE]), []);
  });
});
