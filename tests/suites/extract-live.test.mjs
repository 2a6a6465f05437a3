// `extract` in a browser: when it is tried again, and when it must not be.
import assert from "node:assert/strict";
import { it } from "node:test";
import { assertError, assertRows, closedHost, inTurn, redirect, silence, suite } from "../support/harness.mjs";
import { later, shadow, slowly } from "../support/markup.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

const url = ({ base }) => base;
const items = () => [...document.querySelectorAll("li")].map((li) => li.textContent);
/** A time that is never reached: a run that waited it out would be taken to hang. */
const NEVER = 600_000;
const listItems = { url, timeout: NEVER, extract: items };
const values = (...all) => all.map((value) => ({ value }));
const draw = (html) => `document.body.innerHTML = '${html}'`;
const asked = ({ site }) => site.log().filter((it) => it !== "GET /favicon.ico");

const LIVE = "<body><script>0</script>";
const SIGN_IN = `<title>Sign in</title><h1>Sign in to continue</h1>
  <form method=post><input name=email><input name=password type=password><button>Sign in</button></form>`;
const CHALLENGE = "<title>Just a moment...</title><h1>Verify you are human</h1><form id=challenge-form></form>";
/** Shows a placeholder, and then what its API gives. */
const APP = `<script>addEventListener("DOMContentLoaded", () => fetch("/api").then((it) => it.json())
  .then((all) => { document.body.innerHTML = all.map((it) => "<li>" + it).join("") }, () => { ${draw("")} }))</script>
  <ul><li>Loading</ul>`;

suite("extract in a browser", () => {
  const box = sharedSandbox("chrome");

  it("is tried again until the page has drawn its rows, and the page is loaded once", async () => {
    const result = await box.runOn({ "/": later(draw("<li>Ada<li>Bea"), 700) }, listItems);
    assertRows(result, values("Ada", "Bea"));
    assert.deepEqual(asked(result), ["GET /"]);
  });

  it("is tried again on a page whose script has removed its own element", async () => {
    const page = `<script>document.currentScript.remove(); setTimeout(() => { ${draw("<li>Ada")} }, 1500)</script>`;
    assertRows(await box.runOn({ "/": page }, listItems), values("Ada"));
  });

  it("is tried again after an error", async () => {
    const extract = () => document.querySelector("h1").textContent;
    assertRows(await box.runOn({ "/": later(draw("<h1>Ada</h1>")) }, { ...listItems, extract }), values("Ada"));
  });

  it("is tried again when the page moves on beneath it", async () => {
    const extract = () => (location.search ? "arrived" : new Promise(() => dispatchEvent(new Event("go"))));
    const page = "<script>addEventListener('go', () => location.assign('/?next'))</script>";
    assertRows(await box.runOn({ "/": page }, { ...listItems, extract }), values("arrived"));
  });

  it("is tried again while its rows fall short of the contract", async () => {
    const extract = () => {
      dispatchEvent(new Event("tried"));
      return [...document.querySelectorAll("li")].map((li) => li.textContent);
    };
    const page = `<script>addEventListener("tried", () => setTimeout(() => { ${draw("<li>Ada<li>Bea")} }))</script><li>Ada`;
    const result = await box.runOn({ "/": page }, { ...listItems, extract, health: { min_rows: 2 } });
    assertRows(result, values("Ada", "Bea"));
  });

  it("does not run before its waitFor is met, in a shadow root too", async () => {
    const ready = `document.querySelector("div").shadowRoot.innerHTML = "<b></b>"; ship.textContent = "Ada"`;
    const page = `<li id=ship>Loading</li>${shadow("")}${later(ready, 700)}`;
    assertRows(await box.runOn({ "/": page }, { ...listItems, waitFor: "b" }), values("Ada"));
  });

  it("is not_found with no rows, and warns with some, when its waitFor is never met", async () => {
    const tap = { ...listItems, waitFor: ".chart", timeout: 300 };
    const message = "nothing on the page matches the tap's `waitFor`, .chart";
    assertError(await box.runOn({ "/": LIVE }, tap), "not_found", message);
    assertRows(await box.runOn({ "/": `${LIVE}<li>Ada` }, tap), values("Ada"), [message]);
  });

  it("does not give placeholders that a call under way is about to replace", async () => {
    assertRows(await box.runOn({ "/": APP, "/api": slowly({ json: ["Ada"] }, 300) }, listItems), values("Ada"));
  });

  it("is not held by a call that never ends", async () => {
    const routes = { "/": "<li>Ada</li><script>fetch('/poll')</script>", "/poll": silence };
    assertRows(await box.runOn(routes, listItems), values("Ada"));
  });

  it("is tried once on a page that cannot change", async () => {
    const extract = () => {
      window.tries = (window.tries ?? 0) + 1;
      return window.tries > 1 ? "tried again" : [];
    };
    assertRows(await box.runOn({ "/": "<p>Calm" }, { ...listItems, extract }), []);
  });

  it("gives no rows at its timeout, which is empty where the contract promises some", async () => {
    const tap = { ...listItems, timeout: 300 };
    assertRows(await box.runOn({ "/": LIVE }, tap), []);
    assertError(await box.runOn({ "/": LIVE }, { ...tap, health: { min_rows: 1 } }), "empty", /no rows/);
  });

  it("lets a try finish that a busy page has kept past its timeout", async () => {
    const extract = () => {
      for (const end = Date.now() + 600; Date.now() < end; );
      return "Ada";
    };
    assertRows(await box.runOn({ "/": LIVE }, { url, extract, timeout: 300 }), values("Ada"));
  });

  it("finds the page that it assigns to location on every try, which is loaded once", async () => {
    const extract = ({ base }) => {
      location.href = `${base}/search?q=a b`;
      return [...document.querySelectorAll("li")].map((li) => li.textContent);
    };
    const result = await box.runOn({ "/": LIVE, "/search": later(draw("<li>Ada"), 700) }, { ...listItems, extract });
    assertRows(result, values("Ada"));
    assert.deepEqual(asked(result), ["GET /", "GET /search?q=a%20b"]);
  });

  it("finds the page that it assigns to location, though that redirects", async () => {
    const extract = async () => {
      location.href = "/search";
      await new Promise((resolve) => setTimeout(resolve, 300));
      return [...document.querySelectorAll("li")].map((li) => li.textContent);
    };
    const routes = { "/": LIVE, "/search": redirect("/found"), "/found": later(draw("<li>Ada"), 700) };
    const result = await box.runOn(routes, { ...listItems, extract, timeout: 30_000 });
    assertRows(result, values("Ada"));
    assert.deepEqual(asked(result), ["GET /", "GET /search", "GET /found"]);
  });

  it("is tried once if it writes", async () => {
    const extract = () => fetch("/vote").then(() => []);
    const result = await box.runOn({ "/": LIVE, "/vote": { json: 1 } }, { ...listItems, extract, intent: "write" });
    assertRows(result, []);
    assert.deepEqual(asked(result), ["GET /", "GET /vote"]);
  });

  it("does not write if its waitFor is never met", async () => {
    const tap = { url, extract: () => fetch("/vote").then(() => 1), intent: "write", waitFor: ".vote", timeout: 300 };
    const result = await box.runOn({ "/": LIVE }, tap);
    assertError(result, "not_found", "nothing on the page matches the tap's `waitFor`, .vote");
    assert.deepEqual(asked(result), ["GET /"]);
  });

  it("ends in outcome_unknown if it writes and the page moves on", async () => {
    const extract = () => new Promise(() => document.forms[0].submit());
    const routes = { "/": "<form method=post action=/vote></form>", "/vote": "<p>Thanks" };
    const result = await box.runOn(routes, { ...listItems, extract, intent: "write" });
    assertError(result, "outcome_unknown", "the page navigated before the tap had finished");
    assert.deepEqual(asked(result), ["GET /", "POST /vote"]);
  });

  it("is not tried again once it has sent a POST, by fetch, by a beacon or by a form", async () => {
    const senders = [
      () => fetch("/vote", { method: "POST" }).then(() => []),
      () => (navigator.sendBeacon("/vote") ? new Promise((resolve) => setTimeout(resolve, 100, [])) : "not sent"),
      () => document.forms[0].submit(),
    ];
    const form = `${LIVE}<form method=post action=/vote></form>`;
    const posts = [];
    for (const extract of senders) {
      const { site } = await box.runOn({ "/": form, "/vote": form }, { url, extract, timeout: 2000 });
      posts.push(site.requests.filter(({ method }) => method === "POST").length);
    }
    assert.deepEqual(posts, [1, 1, 1]);
  });

  it("is tried again while its API gives no rows", async () => {
    const extract = () => fetch("/api").then((it) => it.json());
    const result = await box.runOn(
      { "/": "<p>", "/api": inTurn({ json: [] }, { json: ["Ada"] }) },
      { ...listItems, extract },
    );
    assertRows(result, values("Ada"));
  });

  it("names the file and the line of an error", async () => {
    const source = `export default {
  url: ({ base }) => base,
  extract() {
    const list = document.querySelector("ul");
    return list.children;
  },
};`;
    const error = assertError(await box.runOn({ "/": "<p>" }, source), "script", /^TypeError: Cannot read prop/);
    const { file, ...place } = error.location;
    assert.match(file, /tap\d+\.tap\.js$/);
    assert.deepEqual(place, { line: 5, column: 17, text: "    return list.children;" });
  });

  it("dismisses a dialog of the page, and says so", async () => {
    const result = await box.runOn({ "/": later(`alert("Hello"); ${draw("<li>Ada")}`) }, listItems);
    assertRows(result, values("Ada"), ['dismissed the page\'s alert("Hello")']);
  });

  const signIn = "{base}/ leads to a sign-in form at {base}/login";
  const challenge = "{base}/ answered with a challenge for bots";
  const walls = {
    "a 401": [{ "/": { status: 401, body: "<p>No" } }, "login_required", "{base}/ answered 401 Unauthorized"],
    "a 401 with no body": [{ "/": { status: 401 } }, "login_required", "{base}/ answered 401 Unauthorized"],
    "a 401 that asks for a password": [
      { "/": { status: 401, headers: { "www-authenticate": 'Basic realm="quay"' } } },
      "login_required",
      "{base}/ answered 401 Unauthorized",
    ],
    "a redirect to a sign-in form": [{ "/": redirect("/login") }, "login_required", signIn],
    "a script that leads to a sign-in form": [{ "/": later("location = '/login'") }, "login_required", signIn],
    "a router that draws a sign-in form": [
      { "/": later(`history.replaceState(0, "", "/login"); document.body.innerHTML = \`${SIGN_IN}\``) },
      "login_required",
      signIn,
    ],
    "a challenge with status 200": [{ "/": CHALLENGE }, "blocked", challenge],
    "a challenge with status 403": [{ "/": { status: 403, body: CHALLENGE } }, "blocked", challenge],
    "an error page": [
      { "/": { status: 500, body: "<p>Oops" } },
      "http_status",
      "{base}/ answered 500 Internal Server Error",
    ],
  };
  for (const [wall, [routes, code, message]] of Object.entries(walls)) {
    it(`reports ${wall} as ${code}`, async () => {
      const result = await box.runOn({ "/login": SIGN_IN, ...routes }, listItems);
      assertError(result, code, message.replaceAll("{base}", result.site.url));
    });
  }

  it("reports a 401 from the page's own API as login_required where rows are promised, and else warns", async () => {
    const site = await box.serve({ "/": APP, "/api": { status: 401 } });
    const run = (health) => box.run({ ...listItems, timeout: 2000, health }, ["--base", site.url]);
    const message = `${site.url}/api answered 401 Unauthorized`;
    assertError(await run({ min_rows: 1 }), "login_required", message);
    assertRows(await run(), [], [`the page's own request failed: ${message}`]);
  });

  it("waits for a challenge that passes by itself", async () => {
    const routes = { "/": inTurn({ status: 403, body: CHALLENGE + later("location.reload()", 700) }, "<li>Ada") };
    assertRows(await box.runOn(routes, listItems), values("Ada"));
  });

  const swallowing = ({ api }) =>
    fetch(api)
      .then((it) => (it.ok ? it.json() : []))
      .catch(() => []);
  const swallowed = { 401: "login_required", 429: "rate_limited", 500: "http_status" };
  for (const [status, code] of Object.entries(swallowed)) {
    it(`reports a ${status} that it swallows as ${code}, and does not hammer the API`, async () => {
      const routes = { "/": LIVE, "/api": { status: Number(status) } };
      const result = await box.runOn(routes, { ...listItems, extract: swallowing }, ["--api", "/api"]);
      assertError(result, code, new RegExp(`^${result.site.url}/api answered ${status} `));
      assert.equal(asked(result).length - 1, status === "429" ? 1 : 3);
    });
  }

  it("reports a lost connection that it swallows", async () => {
    const result = await box.runOn({ "/": LIVE }, { ...listItems, extract: swallowing }, [
      "--api",
      `http://${closedHost}/`,
    ]);
    assertError(result, "network", `cannot load http://${closedHost}/: net::ERR_CONNECTION_REFUSED`);
  });

  it("warns of a failure that it swallows beside rows, and of none of the page's", async () => {
    const routes = { "/": "<script>fetch('/ads')</script>", "/ads": { status: 500 }, "/api": { status: 500 } };
    const result = await box.runOn(routes, { url, extract: () => fetch("/api").then(() => "Ada") });
    assertRows(result, values("Ada"), [
      `the tap went on after a failed request: ${result.site.url}/api answered 500 Internal Server Error`,
    ]);
  });
});
