// `tap login --user`, and what happens when such a login ends.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertTitles, books, card } from "../support/catalogue.mjs";
import { assertError, assertRows, BIN, redirect, rowsOf, suite, test } from "../support/harness.mjs";

const PASSWORD = " op€n sesame&1";
const WRONG = "Wrong name or password.";
const ALL = books(12);
const NAME = "<label>Email <input name=user></label>";
const WORD = "<label>Password <input name=word type=password></label><button type=button>Show</button>";
const posting = (action, fields, button = "Sign in") =>
  `<form method=post action=${action}>${fields}<button>${button}</button></form>`;
const sample = (name) => fs.readFileSync(new URL(`../fixtures/stored/${name}`, import.meta.url), "utf8");

/** The page at /login, for each kind of form. */
const FORMS = {
  "a plain form beside one for a new account":
    posting("/join", `${NAME}${WORD}${WORD}`, "Register") + posting("/session", NAME + WORD),
  "a form behind a button": `<button onclick="own.showModal()">Log in</button><dialog id=own>${posting("/session", NAME + WORD)}</dialog>`,
  "a form in two steps": posting("/name", NAME, "Next"),
  "a single-page app": `<div id=app></div><script>setTimeout(() => {
    app.innerHTML = '${NAME}${WORD}<div role=button id=go>Sign in</div><p id=said role=alert></p>';
    go.onclick = async () => {
      const body = new URLSearchParams([...document.querySelectorAll("input")].map(({ name, value }) => [name, value]));
      const reply = await fetch("/session", { method: "POST", body });
      reply.ok ? (app.textContent = "Hello") : (said.textContent = "${WRONG}");
    };
  }, 400)</script>`,
};

/** A shop that shows a guest a third of its books, and no form. */
async function serveShop(box, { form = posting("/session", NAME + WORD), header, routes } = {}) {
  const shop = { password: PASSWORD, sessions: new Set() };
  const isMember = ({ headers }) => shop.sessions.has(headers.cookie?.match(/sid=(\w+)/)?.[1]);
  const admit = () => {
    const id = `s${shop.requests.length}`;
    shop.sessions.add(id);
    return redirect("/", 303, { "set-cookie": `sid=${id}; HttpOnly` });
  };
  const own = {
    "/": (request) => {
      const nav = header ?? (isMember(request) ? "<a href=/logout>Log out</a>" : "<a href=/login>Log in</a>");
      return `<title>Books</title><nav>${nav}</nav><main><ul>${ALL.slice(0, isMember(request) ? 12 : 4)
        .map(card)
        .join("")}</ul></main>`;
    },
    "/login": (request) => (isMember(request) ? redirect("/") : form),
    "/name": ({ body }) =>
      posting("/session", `<input type=hidden name=user value=${new URLSearchParams(body).get("user")}>${WORD}`),
    "/session": ({ body }) => {
      const { user, word } = Object.fromEntries(new URLSearchParams(body));
      if (user === "ada" && word === shop.password) return routes?.["/code"] ? redirect("/code", 303) : admit();
      return { status: 401, body: `<p class=error>${WRONG}</p>${posting("/session", NAME + WORD)}` };
    },
  };
  const tries = () => shop.log().filter((line) => line === "POST /session").length;
  return Object.assign(shop, await box.serve({ ...own, ...routes }), { tries, admit });
}

const signIn = (box, url, password = PASSWORD, ...flags) =>
  box.tap(["login", url, "--user", "ada", "--password-stdin", ...flags], { input: `${password}\r\n` });
const list = (box) => box.tap(["shop", "books", "--rate", "0"]);
const forge = async (box, shop) => assert.equal((await box.tap(["forge", shop.url, "--as", "shop/books"])).status, 0);
const filesOf = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((it) => it.isFile())
    .map((it) => path.join(it.parentPath, it.name));

suite("tap login --user", () => {
  for (const [kind, form] of Object.entries(FORMS)) {
    test(`signs in at ${kind}, and tries a wrong password once`, async (box) => {
      const shop = await serveShop(box, { form });
      assertError(await signIn(box, shop.url, "guess"), "login_required", `the site refused the sign-in: ${WRONG}`);
      assertRows(await box.tap(["login", "status"]), []);
      assert.equal(rowsOf(await signIn(box, shop.url))[0].cookies, 1);
      assert.deepEqual([shop.tries(), shop.sessions.size], [2, 1]);
    });
  }

  test("keeps no password unasked, and a wrong one leaves the login that there was", async (box) => {
    const shop = await serveShop(box);
    rowsOf(await signIn(box, shop.url));
    await forge(box, shop);
    assertError(await signIn(box, shop.url, "guess"), "login_required", /Wrong name/);
    assertTitles(await list(box), ALL);
    assert.deepEqual(
      filesOf(box.home).filter((file) => fs.existsSync(file) && fs.readFileSync(file).includes("sesame")),
      [],
    );
  });

  test("refuses what is no password, and a page with no form", async (box) => {
    const site = await box.serve({ "/": "<h1>Welcome</h1>" });
    assertError(await signIn(box, site.url, ""), "usage", "the password is empty");
    assertError(
      await box.tap(["login", site.url, "--user", "ada"]),
      "usage",
      "there is no terminal to ask for the password at",
    );
    assertError(await signIn(box, site.url), "not_found", `${site.url}/ has no sign-in form, and no button for one`);
  });

  test("asks for a one-time code at a terminal, and says so where there is none", async (box) => {
    const code = ({ body }) =>
      body === "otp=481516" ? shop.admit() : posting("/code", "<input name=otp autocomplete=one-time-code>", "Verify");
    const shop = await serveShop(box, { routes: { "/code": code } });
    assertError(await signIn(box, shop.url), "login_required", /asks for a one-time code/);
    const command = `${BIN} login ${shop.url} --user ada --password-stdin < ${box.write("password", PASSWORD)}`;
    const child = box.spawnService(["script", "-qec", command, "/dev/null"], { stdio: "pipe" });
    let shown = "";
    for await (const text of child.stdout) {
      shown += text;
      if (shown.endsWith("One-time code: ")) child.stdin.write("481516\n");
    }
    assert.equal(shop.sessions.size, 1, shown);
    assert.equal(rowsOf(await box.tap(["login", "status"])).length, 1);
  });
});

suite("a login that has ended", () => {
  test("is login_required where a guest gets a shorter list, for a forged tap and for any other", async (box) => {
    const shop = await serveShop(box);
    rowsOf(await signIn(box, shop.url));
    await forge(box, shop);
    shop.sessions.clear();
    const message = `${shop.url} shows what a guest sees: it offers to sign in`;
    assertError(await list(box), "login_required", message);
    const byHand = {
      url: ({ base }) => base,
      extract: () => [...document.querySelectorAll("h2")].map((it) => ({ title: it.textContent })),
    };
    assertError(await box.tap(["run", box.writeTap(byHand), "--base", shop.url]), "login_required", message);
    assertError(await box.tap(["forge", shop.url, "--as", "shop/again"]), "login_required", /asks for a sign-in/);
    assert.equal(shop.tries(), 1);
  });

  test("is noticed where nothing but the list's length shows it", async (box) => {
    const shop = await serveShop(box, { header: "<a href=/>Home</a>" });
    rowsOf(await signIn(box, `${shop.url}/login`));
    await forge(box, shop);
    assertTitles(await list(box), ALL);
    shop.sessions.clear();
    assertError(await list(box), "login_required", /no more with the login than without/);
  });

  test("is not suspected where a guest would be refused, though the page has no control to sign out", async (box) => {
    const refusals = { "/away": redirect("/login"), "/closed": { status: 401, body: "No entry" } };
    const listOr = (refusal) => (request) =>
      request.headers.cookie ? `<main><ul>${ALL.map(card).join("")}</ul></main>` : refusal;
    const routes = Object.fromEntries(Object.entries(refusals).map(([path, refusal]) => [path, listOr(refusal)]));
    const shop = await serveShop(box, { header: "<a href=/>Home</a>", routes });
    rowsOf(await signIn(box, `${shop.url}/login`));
    for (const path of Object.keys(refusals)) {
      assert.equal(
        JSON.parse((await box.tap(["forge", shop.url + path, "--as", "shop/books"])).stdout).warnings,
        undefined,
      );
      assert.equal(rowsOf(await list(box)).length, ALL.length);
    }
  });

  test("is told from an application that is slow to send its token", async (box) => {
    let [delay, headers] = [0, { authorization: "Bearer 4f9a8c7e6d5b4a3f" }];
    const site = await box.serve({
      "/": () => `<ul id=shelf></ul><script>setTimeout(async () => {
        const all = await (await fetch("/api/books", { headers: ${JSON.stringify(headers)} })).json();
        shelf.innerHTML = all.map((it) => "<li>" + it.title + " by " + it.author).join("");
      }, ${delay})</script>`,
      "/api/books": (request) => ({ json: ALL.slice(0, request.headers.authorization ? 12 : 4) }),
    });
    await forge(box, site);
    delay = 2000;
    assertTitles(await list(box), ALL);
    headers = {};
    assertError(await list(box), "login_required", `the page has sent ${site.url} no credentials`);
  });

  test("is made again once for runs at the same time, if it is remembered, until it is forgotten", async (box) => {
    const shop = await serveShop(box);
    rowsOf(await signIn(box, shop.url, PASSWORD, "--remember"));
    await forge(box, shop);
    shop.sessions.clear();
    for (const result of await Promise.all([list(box), list(box), list(box)])) assertTitles(result, ALL);
    assert.equal(shop.tries(), 2);
    assert(!(await box.tap(["login", "export"])).stdout.includes("sesame"));
    rowsOf(await box.tap(["login", "forget", shop.url]));
    assertRows(await box.tap(["secret", "list"]), []);
    assertError(await list(box), "login_required", /a guest sees/);
  });

  test("does not go on trying a remembered password that has been changed", async (box) => {
    const shop = await serveShop(box);
    rowsOf(await signIn(box, shop.url, PASSWORD, "--remember"));
    await forge(box, shop);
    shop.sessions.clear();
    shop.password = "new";
    for (const _ of [1, 2])
      assertError(await list(box), "login_required", /was not made again: the site refused the sign-in: Wrong name/);
    assert.equal(shop.tries(), 2);
  });

  test("is known from a sign-in of version 1", async (box) => {
    box.env.HTTP_PROXY = (await serveShop(box)).url;
    box.write(path.join(box.home, "profiles/default/sign-ins.json"), sample("v1/sign-ins.json"));
    const tap = { url: "http://club.test/", needs: ["scripts"], extract: () => ({ title: document.title }) };
    assertError(
      await box.tap(["run", box.writeTap(tap)]),
      "login_required",
      /^the login to club.test has ended, and was not made again: .*Wrong name/,
    );
  });
});

suite("a login in IndexedDB", () => {
  test("is imported from version 2, exported as it was, and forgotten", async (box) => {
    box.env.HTTP_PROXY = (await box.serve({ "/": "<h1>Club</h1>" })).url;
    rowsOf(await box.tap(["login", "import"], { input: sample("v2/export.json") }));
    assert.deepEqual(JSON.parse((await box.tap(["login", "export"])).stdout), JSON.parse(sample("v2/export.json")));
    const names = {
      url: "http://club.test/",
      needs: ["scripts"],
      extract: async () => ({ count: (await indexedDB.databases()).length }),
    };
    assertRows(await box.tap(["run", box.writeTap(names)]), [{ count: 1 }]);
    rowsOf(await box.tap(["login", "forget", "club.test"]));
    assertRows(await box.tap(["run", box.writeTap(names)]), [{ count: 0 }]);
  });
});
