// Reads that use a login with no browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertError, assertRows, gate, hangUp, redirect, rowsOf, suite, test } from "../support/harness.mjs";
import { importLogin } from "../support/logins.mjs";

const [FIRST, SECOND] = ["first-token-0123456789", "second-token-0123456789"];
const ORDERS = ["Rope", "Anchor", "Lantern", "Compass", "Sextant"].map((title, n) => ({ id: n + 1, title }));
const whoAmI = { run: (page, { base }) => page.fetch(`${base}/me`) };
const sidOf = ({ headers }) => headers.cookie?.match(/sid=([^;]*)/)?.[1] ?? null;
const isChrome = ({ headers }) => "sec-fetch-mode" in headers;
const stop = async (box) => rowsOf(await box.tap(["daemon", "stop"]));
const hasBrowser = (box) => box.processes().length > 0;

async function signedIn(box, routes) {
  const site = await box.serve(routes);
  box.runtime = "auto";
  await importLogin(box, site, FIRST);
  await stop(box);
  return site;
}

/** Runs a tap, and gives its rows and its runtime. */
async function report(box, ...words) {
  const { status, stdout, stderr } = await box.tap([...words, "-f", "report", "--rate", "0"]);
  assert.equal(status, 0, stderr);
  const { rows, runtime } = JSON.parse(stdout);
  return [rows, runtime];
}

/** An application whose page sends its API the token in its storage, and gets a new one when that is refused. */
function application(state) {
  const script = `const ask = () => fetch("/api/orders", { headers: { authorization: "Bearer " + localStorage.token } });
    ask().then(async (it) => it.ok ? it : (localStorage.token = await (await fetch("/renew")).text(), ask()))
      .then((it) => it.json()).then((all) => { list.innerHTML = all.map((it) => "<li><a href=/o/" + it.id + ">" + it.title + "</a>").join("") })`;
  return {
    "/": `<title>Orders</title><h1>Orders</h1><a href="/out">Sign out</a><ul id="list"></ul><script>${script}</script>`,
    "/renew": () => ({ body: state.token }),
    "/api/orders": ({ headers }) => {
      if (headers.authorization === `Bearer ${state.token}`) return { json: ORDERS };
      return state.servesGuests ? { json: ORDERS.slice(0, 2) } : { status: 401, json: {} };
    },
  };
}

const withStoredToken = (url) => ({
  url,
  extract: async () =>
    (await fetch("/api/orders", { headers: { authorization: `Bearer ${localStorage.token}` } })).json(),
});

suite(
  "a login with no browser",
  () => {
    test("a request has the login's cookies and Chrome's user agent, and no other site's", async (box) => {
      const site = await signedIn(box, { "/me": (request) => ({ json: { sid: sidOf(request) } }) });
      const other = await box.serve({ "/me": (request) => ({ json: { sid: sidOf(request) ?? "none" } }) }, "localhost");
      assertRows(await box.run(whoAmI, ["--base", site.url]), [{ sid: FIRST }]);
      assertRows(await box.run(whoAmI, ["--base", other.url]), [{ sid: "none" }]);
      assert.match(site.requests[0].headers["user-agent"], / Chrome\//);
      assert(!hasBrowser(box));
    });

    for (const when of ["stopped", "running"]) {
      test(`cookies that the site renews or removes reach the next run, and a Chrome that is ${when}`, async (box) => {
        const site = await signedIn(box, {
          "/": "<p>Home",
          "/me": (request) => ({ json: { sid: sidOf(request) ?? "none" } }),
          "/renew": { json: {}, headers: { "set-cookie": `sid=${SECOND}; Path=/` } },
          "/end": { json: {}, headers: { "set-cookie": "sid=; Path=/; Max-Age=0" } },
        });
        const visit = { run: (page, { base, to }) => page.fetch(base + to).then(() => ({ done: true })) };
        for (const [to, sid] of [
          ["/renew", SECOND],
          ["/end", "none"],
        ]) {
          await (when === "running" ? box.page("nav", site.url) : stop(box));
          rowsOf(await box.run(visit, ["--base", site.url, "--to", to]));
          assertRows(await box.run(whoAmI, ["--base", site.url]), [{ sid }]);
          if (when === "stopped") await box.page("nav", site.url);
          const { stdout } = await box.page("eval", "fetch('/me').then((it) => it.json())");
          assert.match(stdout, new RegExp(sid));
        }
      });
    }

    test("a cookie that a running Chrome has just been given is sent", async (box) => {
      const page = `<script>setTimeout(() => { document.cookie = "sid=${SECOND}"; fetch("/told") }, 300)</script>`;
      const told = gate();
      const site = await signedIn(box, {
        "/": page,
        "/told": told,
        "/me": (request) => ({ json: { sid: sidOf(request) } }),
      });
      await box.page("nav", site.url);
      await told.reached;
      assertRows(await box.run(whoAmI, ["--base", site.url]), [{ sid: SECOND }]);
    });

    test("runs at the same time lose none of each other's cookies", async (box) => {
      const site = await signedIn(box, {
        "/set": ({ query }) => ({ json: { done: true }, headers: { "set-cookie": `c${query.slice(1)}=1; Path=/` } }),
        "/me": ({ headers }) => ({ json: { count: headers.cookie.split(";").length } }),
      });
      const set = { run: (page, { base, n }) => page.fetch(`${base}/set?${n}`) };
      await Promise.all(
        [1, 2, 3, 4, 5, 6].map((n) => box.run(set, ["--base", site.url, "--n", String(n)]).then(rowsOf)),
      );
      assertRows(await box.run(whoAmI, ["--base", site.url]), [{ count: 7 }]);
    });

    test("a page with no scripts needs no browser, and one that refuses our client gets one", async (box) => {
      let refuses = false;
      const site = await signedIn(box, {
        "/": (request) => (refuses && !isChrome(request) ? { status: 403 } : `<li>${sidOf(request)}`),
      });
      const file = box.writeTap({ url: site.url, extract: () => [{ sid: document.querySelector("li").textContent }] });
      assert.deepEqual([await report(box, "run", file), hasBrowser(box)], [[[{ sid: FIRST }], "http"], false]);
      refuses = true;
      assert.deepEqual(await report(box, "run", file), [[{ sid: FIRST }], "chrome"]);
    });

    test("a site that hangs up on our client gets the browser", async (box) => {
      const site = await signedIn(box, {
        "/": (request, response) => (isChrome(request) ? "<li>member" : hangUp(request, response)),
      });
      assertRows(await box.run({ url: site.url, extract: () => [{ who: document.querySelector("li").textContent }] }), [
        { who: "member" },
      ]);
    });

    for (const [guests, guestPage, runtime] of [
      ["are sent to sign in", redirect("/login"), "http"],
      ["see other rows", "<li>guest<script></script>", "chrome"],
    ]) {
      test(`a page with scripts, where guests ${guests}, runs on ${runtime} after its first run`, async (box) => {
        const site = await signedIn(box, {
          "/": (request) => (sidOf(request) ? "<li>member</li><script>0</script>" : guestPage),
          "/login": "<h1>Sign in</h1><input type=password>",
        });
        const file = box.writeTap({
          url: site.url,
          extract: () => [...document.querySelectorAll("li")].map((it) => ({ who: it.textContent })),
        });
        assert.deepEqual(await report(box, "run", file), [[{ who: "member" }], "chrome"]);
        assert.deepEqual(await report(box, "run", file), [[{ who: "member" }], runtime]);
      });
    }

    test("a token in storage serves until it ends, when the browser renews it", async (box) => {
      const state = { token: FIRST };
      const site = await signedIn(box, application(state));
      const [file, runtimes] = [box.writeTap(withStoredToken(site.url)), []];
      for (const token of [FIRST, FIRST, FIRST, SECOND, SECOND]) {
        state.token = token;
        const [rows, runtime] = await report(box, "run", file);
        assert.deepEqual(rows, ORDERS);
        runtimes.push(runtime);
      }
      assert.deepEqual(runtimes, ["chrome", "chrome", "http", "chrome", "http"]);
    });

    test("a site that takes an ended token for a guest's keeps its browser", async (box) => {
      const site = await signedIn(box, application({ token: FIRST, servesGuests: true }));
      const file = box.writeTap(withStoredToken(site.url));
      for (const _ of Array(3)) assert.deepEqual(await report(box, "run", file), [ORDERS, "chrome"]);
    });

    test("a request that may write is sent once, by the browser", async (box) => {
      const site = await signedIn(box, { "/": "<p>Home", "/seen": { json: { seen: true } } });
      const extract = () =>
        fetch("/seen", { method: "PUT" })
          .then((it) => it.json())
          .catch(() => ({ seen: false }));
      assertRows(await box.run({ url: site.url, extract }), [{ seen: true }]);
      assert.deepEqual(site.requests.filter((it) => it.method === "PUT").map(isChrome), [true]);
    });

    test("the forge learns that a list needs only the token, and forgetting the login forgets that", async (box) => {
      const state = { token: FIRST };
      const site = await signedIn(box, application(state));
      const forged = await box.tap(["forge", site.url, "--as", "shop/orders", "--rate", "0"]);
      assert.deepEqual(JSON.parse(forged.stdout).learned.needs, ["credentials"], forged.stderr);
      await stop(box);
      const [rows, runtime] = await report(box, "shop", "orders");
      assert.deepEqual(
        [rows.map((it) => it.title), runtime, hasBrowser(box)],
        [ORDERS.map((it) => it.title), "http", false],
      );
      state.token = SECOND;
      assert.deepEqual(
        [await report(box, "shop", "orders"), await report(box, "shop", "orders")],
        [
          [rows, "chrome"],
          [rows, "http"],
        ],
      );
      rowsOf(await box.tap(["login", "forget", site.url]));
      assert.doesNotMatch(fs.readFileSync(path.join(box.home, "profiles/default/tokens.json"), "utf8"), /-token-/);
    });

    test("version 1 of the renewed cookies and of the tokens is read", async (box) => {
      const site = await signedIn(box, application({ token: SECOND }));
      const profile = (name, content) =>
        box.write(path.join(box.home, "profiles/default", name), JSON.stringify({ version: 1, ...content }));
      profile("renewed-cookies.json", { cookies: [{ name: "sid", value: SECOND, domain: "127.0.0.1", path: "/" }] });
      profile("tokens.json", {
        userAgent: "Sample/1",
        pages: { [site.url]: { storage: { token: SECOND }, headers: {} } },
      });
      assertRows(await box.run({ ...withStoredToken(site.url), needs: ["credentials"] }), ORDERS);
      const last = site.requests.at(-1);
      assert.deepEqual([sidOf(last), last.headers["user-agent"], hasBrowser(box)], [SECOND, "Sample/1", false]);
    });

    test("a challenge rests the site, though no browser met it", async (box) => {
      const site = await signedIn(box, { "/me": { status: 403, headers: { "cf-mitigated": "challenge" } } });
      assertError(await box.run(whoAmI, ["--base", site.url]), "blocked", /challenge/);
      assertError(await box.run(whoAmI, ["--base", site.url]), "blocked", /rests for/);
    });
  },
  { concurrency: 2 },
);
