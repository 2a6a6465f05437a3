// When there is no data, the error names the cause.
import { assertError, assertRows, closedHost, redirect, suite, test } from "../support/harness.mjs";

const url = ({ base }) => base;
const listItems = { url, extract: () => [...document.querySelectorAll("li")].map((li) => li.textContent) };
const fetchBase = { run: (page, { base }) => page.fetch(base) };
const values = (...all) => all.map((value) => ({ value }));

const FORM = "<form method=post><input name=email><input name=password type=password><button>Sign in</button></form>";
const SIGN_IN = `<title>Sign in</title><h1>Sign in to continue</h1>${FORM}`;
const CHALLENGE = "<title>Just a moment...</title><h1>Verify you are human</h1><form id=challenge-form></form>";

suite("walls", () => {
  const blocked = ["blocked", () => "answered with a challenge for bots"];
  const walls = {
    "a 401": [{ status: 401 }, "login_required", () => "answered 401 Unauthorized"],
    "a redirect to a sign-in form": [
      redirect("/login?next=%2F"),
      "login_required",
      (site) => `leads to a sign-in form at ${site.url}/login`,
    ],
    "a challenge with status 200": [CHALLENGE, ...blocked],
    "a challenge with status 403": [{ status: 403, body: CHALLENGE }, ...blocked],
    "a challenge that a header announces": [{ status: 503, headers: { "cf-mitigated": "challenge" } }, ...blocked],
    "a challenge in Chinese": ["<title>安全验证</title><div class=geetest_holder></div>", ...blocked],
  };
  const readers = {
    "an extract that finds nothing": listItems,
    "an extract that makes a row of it": { url, extract: () => ({ title: document.title }) },
    "page.fetch": fetchBase,
  };
  for (const [wall, [reply, code, says]] of Object.entries(walls)) {
    for (const [reader, tap] of Object.entries(readers)) {
      test(`${wall} is ${code} for ${reader}`, async (box) => {
        const result = await box.runOn({ "/": reply, "/login": SIGN_IN }, tap);
        assertError(result, code, `${result.site.url}/ ${says(result.site)}`);
      });
    }
  }

  test("a wall is reported in place of the error that it causes", async (box) => {
    const result = await box.runOn({ "/": CHALLENGE }, { url, extract: () => document.querySelector("ul").children });
    assertError(result, "blocked", `${result.site.url}/ answered with a challenge for bots`);
  });

  test("a sign-in form in place of the data is login_required", async (box) => {
    const result = await box.runOn({ "/": SIGN_IN }, listItems);
    assertError(result, "login_required", `${result.site.url}/ shows a sign-in form`);
  });

  test("a page's error status is reported in place of no rows", async (box) => {
    const result = await box.runOn({ "/": { status: 403, body: "<h1>Forbidden</h1>" } }, listItems);
    assertError(result, "http_status", `${result.site.url}/ answered 403 Forbidden`);
  });

  test("rows that are read from an error page are not passed off as data", async (box) => {
    const result = await box.runOn({ "/": { status: 404, body: "<li>Home<li>Help" } }, listItems);
    assertError(result, "http_status", `${result.site.url}/ answered 404 Not Found`);
  });
});

suite("what is no wall", () => {
  test("headlines about challenges are data", async (box) => {
    const titles = ["Just a moment", "Verify you are human", "Why CAPTCHA fails", "Sign in with a passkey"];
    const html = `<title>News</title><ul>${titles.map((title) => `<li>${title}`).join("")}</ul>`;
    assertRows(await box.runOn({ "/": html }, listItems), values(...titles));
  });

  test("a short article about challenges is data", async (box) => {
    const html = "<title>Just a moment</title><article><h1>Are you a robot?</h1><p>On the CAPTCHA.</article>";
    assertRows(await box.runOn({ "/": html }, { url, extract: () => document.title }), values("Just a moment"));
  });

  test("JSON that holds a challenge's markup is data", async (box) => {
    assertRows(await box.runOn({ "/": { json: [CHALLENGE, SIGN_IN] } }, fetchBase), values(CHALLENGE, SIGN_IN));
  });

  test("a sign-in form beside the data is no wall", async (box) => {
    assertRows(await box.runOn({ "/": `${SIGN_IN}<ul><li>Ada</ul>` }, listItems), values("Ada"));
  });

  test("a link to the sign-in page leaves an empty page empty", async (box) => {
    const html = "<title>Charts</title><nav><a href=/login>Sign in</a></nav><p>Nothing this week.";
    const result = await box.runOn({ "/": html }, { ...listItems, health: { min_rows: 1 } });
    assertError(result, "empty", "the tap found no rows, and promises at least 1");
  });

  test("a tap may ask for the sign-in page itself", async (box) => {
    const tap = { url: ({ base }) => `${base}/login`, extract: () => document.title };
    assertRows(await box.runOn({ "/login": SIGN_IN }, tap), values("Sign in"));
  });
});

suite("failures that a tap swallows", () => {
  const gather = {
    run: (page, { base }) => Promise.all(["a", "b"].map((path) => page.fetch(`${base}/${path}`).catch(() => null))),
  };
  const ADA = { json: { name: "Ada" } };
  const failure = ({ site }) => `${site.url}/b answered 500 Internal Server Error`;

  test("with rows, a failed request is a warning, and drift under --strict", async (box) => {
    const routes = { "/a": ADA, "/b": { status: 500 } };
    const warning = (result) => `the tap went on after a failed request: ${failure(result)}`;
    const result = await box.runOn(routes, gather);
    assertRows(result, [ADA.json], [warning(result)]);
    const strict = await box.runOn(routes, gather, ["--strict"]);
    assertError(strict, "drift", warning(strict));
  });

  test("with no rows, it is the error", async (box) => {
    const result = await box.runOn({ "/a": { json: null }, "/b": { status: 500 } }, gather);
    assertError(result, "http_status", failure(result));
  });

  test("having no network does not pass for having no rows", async (box) => {
    assertError(await box.run(gather, ["--base", `http://${closedHost}`]), "network", /^cannot reach /);
  });

  test("a 404 or a 410 is an answer", async (box) => {
    assertRows(await box.runOn({ "/a": ADA, "/b": { status: 410 } }, gather), [ADA.json]);
    assertRows(await box.runOn({}, gather), []);
  });

  test("a failure is forgotten once the tap's own second try succeeds", async (box) => {
    const run = (page, { base }) => page.fetch(base).catch(() => page.fetch(base));
    assertRows(await box.runOn({ "/": ({ nth }) => (nth === 1 ? { status: 500 } : ADA) }, { run }), [ADA.json]);
  });

  test("a refusal that extract gives as its only row is still login_required", async (box) => {
    const extract = async () => [{ error: `HTTP ${(await fetch("/api")).status}` }];
    const result = await box.runOn({ "/": "<p>", "/api": { status: 401 } }, { url, extract });
    assertError(result, "login_required", `${result.site.url}/api answered 401 Unauthorized`);
  });

  test("a write in doubt is not passed off as nothing to do", async (box) => {
    const run = (page, { base }) => page.fetch(`${base}/b`, { method: "POST" }).catch(() => []);
    const result = await box.runOn({ "/b": { status: 500 } }, { intent: "write", run });
    assertError(result, "outcome_unknown", `a POST request may or may not have taken effect: ${failure(result)}`);
  });
});
