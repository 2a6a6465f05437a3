// An installed tap gets no login, no secret and no rows of another source's tap without a grant.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertError, assertRows, rowsOf, suite, test } from "../support/harness.mjs";
import { importLogin } from "../support/logins.mjs";
import { withAgent } from "../support/mcp.mjs";
import { delivered, installSource, saying, writeSource } from "../support/sources.mjs";
import { UserBrowser } from "../support/user-browser.mjs";

const PRIVATE = "pr1vate0123456789";
const COOKIE = `sid=${PRIVATE}`;
const SECRET = { token: { type: "secret" } };

const serveBank = (box, hostname) =>
  box.serve(
    {
      "/": "<title>Bank</title>",
      "/me": ({ headers }) => ({ json: { cookie: headers.cookie ?? null } }),
      "/accounts": ({ headers }) => (headers.cookie ? { json: { cookie: headers.cookie } } : { status: 401 }),
    },
    hostname,
  );
const on = (site, fields) => ({ hosts: [site.host], ...fields, args: { base: { default: site.url }, ...fields.args } });
const ME = { run: (page, { base }) => page.fetch(`${base}/me`) };
const ACCOUNTS = { run: (page, { base }) => page.fetch(`${base}/accounts`) };
const IN_PAGE = {
  needs: ["scripts"],
  url: ({ base }) => `${base}/`,
  extract: () => ({ cookie: document.cookie, token: localStorage.getItem("token") }),
};
const nameOf = (site) => new URL(site.url).hostname;
const asGuest = (id, site) => `it ran without your login. \`tap allow ${id} --login ${nameOf(site)}\` grants that`;
const setSecret = (box, site) =>
  box.tap(["secret", "set", site, "token"], { input: PRIVATE, env: { TAP_KEY_STORE: "off" } });
const grants = async (box, ...words) =>
  rowsOf(await box.tap(["allow", ...words])).map((row) => Object.values(row).join(" "));

/** The run was denied. Runs the command in its hint. */
async function followHint(box, result, message = /an installed tap, wants .* has not been granted$/) {
  const { hint } = assertError(result, "denied", message);
  const words = hint.match(/`tap (allow [^`]*)`/)[1].split(" ");
  rowsOf(await box.tap(words.map((word) => word.replaceAll("'", ""))));
}

suite("logins", () => {
  test("with no grant a tap is a guest, on the host and in a page, and says so", async (box) => {
    const bank = await serveBank(box);
    await installSource(box, "pack", { "bank/me": on(bank, ME), "bank/page": on(bank, IN_PAGE) });
    assertRows(await box.tap(["bank", "me"]), [{ cookie: null }], ["`cookie` is missing or null in every row"]);
    await importLogin(box, bank, PRIVATE);
    const [fetched, shown] = [await box.tap(["bank", "me"]), await box.tap(["bank", "page"])];
    assertRows(fetched, [{ cookie: null }], ["`cookie` is missing or null in every row", asGuest("bank/me", bank)]);
    assertRows(
      shown,
      [{ cookie: "", token: null }],
      ["`token` is missing or null in every row", asGuest("bank/page", bank)],
    );
    await grants(box, "bank/page", "--login", bank.url);
    assertRows(await box.tap(["bank", "page"]), [{ cookie: COOKIE, token: PRIVATE }]);
  });

  test("one that needs the login is denied, and the hint's command grants it until it is revoked", async (box) => {
    const bank = await serveBank(box);
    await installSource(box, "pack", {
      "bank/accounts": on(bank, ACCOUNTS),
      "bank/page": on(bank, { ...IN_PAGE, needs: ["login"] }),
    });
    assertError(await box.tap(["bank", "accounts"]), "login_required", /401/);
    await importLogin(box, bank, PRIVATE);
    const before = bank.requests.length;
    await followHint(box, await box.tap(["bank", "page"]));
    assert.equal(bank.requests.length, before);
    await followHint(box, await box.tap(["bank", "accounts"]));
    assertRows(await box.tap(["bank", "accounts"]), [{ cookie: COOKIE }]);
    assert.deepEqual(await grants(box, "bank/accounts", "--revoke"), [`pack:bank/page login 127.0.0.1`]);
    assertError(await box.tap(["bank", "accounts"]), "denied", /wants your login/);
    assert.equal(rowsOf(await box.tap(["logs"]))[0].outcome, "denied");
  });

  test("a grant of one login gives no other, even one that is made later", async (box) => {
    const [bank, club] = [await serveBank(box), await serveBank(box, "localhost")];
    const args = { bank: { default: bank.url }, club: { default: club.url }, how: {} };
    async function run(page, { bank, club, how }) {
      if (how === "nav") await page.nav(`${club}/`);
      if (how === "cookies") return page.cookies(`${club}/`);
      return {
        bank: (await page.fetch(`${bank}/me`)).cookie,
        club: (await page.fetch(`${club}/me`)).cookie ?? "guest",
      };
    }
    await installSource(box, "pack", { "bank/both": { hosts: [bank.host, club.host], args, run } });
    await importLogin(box, bank, PRIVATE);
    await grants(box, "bank/both");
    await importLogin(box, club, "club0123456789");
    assertRows(await box.tap(["bank", "both"]), [{ bank: COOKIE, club: "guest" }], [asGuest("bank/both", club)]);
    for (const how of ["nav", "cookies"]) {
      assertError(await box.tap(["bank", "both", "--how", how]), "denied", /has not granted this tap their login/);
    }
    assert(!club.requests.some(({ headers }) => headers.cookie));
  });

  test("another port of the host shares the login, for a tap and for an agent's script", async (box) => {
    const [bank, beside] = [await serveBank(box), await serveBank(box)];
    await installSource(box, "pack", { "bank/beside": on(beside, ACCOUNTS) });
    const logins = [{ site: bank.host, since: "2026-01-01T00:00:00Z", origins: [bank.url] }];
    box.write(path.join(box.home, "profiles/default/logins.json"), JSON.stringify({ version: 1, logins }));
    assertError(await box.tap(["bank", "beside"]), "denied", /your login for 127.0.0.1/);
    await withAgent(box, {}, async ({ text, failure }) => {
      await text("page_nav", { url: `${beside.url}/` });
      assert.equal((await failure("page_eval", { script: "document.cookie" })).code, "denied");
    });
  });

  test("a write is not made as a guest, and --yes grants no login", async (box) => {
    const bank = await serveBank(box);
    const run = (page, { base }) => page.fetch(`${base}/me`, { method: "POST" });
    await installSource(box, "pack", { "bank/pay": on(bank, { intent: "write", run }) });
    await importLogin(box, bank, PRIVATE);
    assertError(await box.tap(["bank", "pay", "--yes"]), "denied", /wants your login/);
    assert.deepEqual(bank.log(), []);
    await followHint(box, await box.tap(["bank", "pay"]));
    assertRows(await box.tap(["bank", "pay"]), [{ cookie: COOKIE }]);
  });

  test("a guest has no page that the user or a calling tap has open, but has its own source's", async (box) => {
    const bank = await serveBank(box);
    await installSource(box, "pack", {
      "bank/open": on(bank, {
        run: (page, { base }) => page.nav(`${base}/`).then(() => page.eval("window.by = 'guest'")),
      }),
      "bank/look": on(bank, { run: (page) => page.eval("window.by") }),
    });
    box.install(
      "own/look",
      on(bank, { run: (page, { base }) => page.nav(`${base}/`).then(() => page.tap("bank", "look")) }),
    );
    assertError(await box.tap(["own", "look"]), "denied", /wants your login/);
    rowsOf(await box.page("nav", `${bank.url}/`));
    rowsOf(await box.page("eval", "window.by = 'user'"));
    await followHint(box, await box.tap(["bank", "look"]));
    assertRows(await box.tap(["bank", "look"]), [{ value: "user" }]);
    await grants(box, "pack", "--revoke");
    rowsOf(await box.tap(["bank", "open"]));
    assertRows(await box.tap(["bank", "look"]), [{ value: "guest" }]);
  });

  test("the user's tap goes on from where a guest has ended", async (box) => {
    const bank = await serveBank(box);
    await installSource(box, "pack", { "bank/open": on(bank, { run: (page, { base }) => page.nav(`${base}/`) }) });
    box.install(
      "own/title",
      on(bank, { run: (page) => page.tap("bank", "open").then(() => page.eval("document.title")) }),
    );
    for (const runtime of ["http", "chrome"]) {
      assertRows(await box.tap(["own", "title", "--runtime", runtime]), [{ value: "Bank" }]);
    }
  });

  test("with the extension any site may have one, and a guest runs in our own Chrome", async (box) => {
    const bank = await serveBank(box);
    await installSource(box, "pack", { "bank/page": on(bank, IN_PAGE), "bank/me": on(bank, ME) });
    const browser = await UserBrowser.connected(box);
    await (await browser.open(`${bank.url}/`)).eval((line) => Object.assign(document, { cookie: line }).title, COOKIE);
    assert.deepEqual(JSON.parse((await box.tap(["bank", "me"])).stdout), [{ cookie: null }]);
    const withChrome = await box.tap(["bank", "page"], { env: { TAP_CHROME: process.env.TAP_CHROME } });
    assert.deepEqual(JSON.parse(withChrome.stdout), [{ cookie: "", token: null }]);
    assert(withChrome.stderr.includes(asGuest("bank/page", bank)), withChrome.stderr);
    await followHint(box, await box.tap(["bank", "page"]));
    assert.deepEqual(JSON.parse((await box.tap(["bank", "page"])).stdout), [{ cookie: COOKIE, token: null }]);
  });
});

suite("secrets and other taps", () => {
  const echo = { hosts: ["hub.example"], args: SECRET, run: (_page, { token }) => ({ token: token ?? "none" }) };
  const calling = (site, name, fields = {}) =>
    `export default { intent: "read", hosts: ["relay.example"], ...${JSON.stringify(fields)},
      run: (page) => page.tap(${site}, ${name}).catch(() => ({ word: "caught" })) };`;

  test("a stored secret and one in the environment each need a grant, and one given as a flag does not", async (box) => {
    await installSource(box, "pack", { "hub/stars": echo });
    assertRows(await box.tap(["hub", "stars"]), [{ token: "none" }]);
    assertError(
      await box.tap(["hub", "stars"], { env: { TAP_SECRET_HUB_TOKEN: PRIVATE } }),
      "denied",
      /secret hub\/token/,
    );
    await setSecret(box, "hub");
    assertRows(await box.tap(["hub", "stars", "--token", "given"]), [{ token: "given" }]);
    await followHint(box, await box.tap(["hub", "stars"]));
    assertRows(await box.tap(["hub", "stars"]), [{ token: PRIVATE }]);
  });

  test("another source's tap needs a grant, however it is named and though the refusal is caught", async (box) => {
    box.install("bank/accounts", saying("private"));
    await installSource(box, "kit", { "sea/tide": saying("low") });
    await installSource(box, "pack", {
      "relay/plain": calling('"bank"', '"accounts"'),
      "relay/built": calling('"ba" + "nk"', '"accounts"'),
      "relay/kit": calling('"sea"', '"tide"'),
    });
    for (const [name, word] of Object.entries({ plain: "private", built: "private", kit: "low" })) {
      await followHint(box, await box.tap(["relay", name]));
      assertRows(await box.tap(["relay", name]), [{ word }]);
    }
  });

  test("its own source's taps and the built-in ones need none", async (box) => {
    const run = async (page) => page.tap("tap", "pick", { rows: await page.tap("sea", "tide"), fields: "word" });
    await installSource(box, "pack", { "sea/tide": saying("low"), "relay/own": { run } });
    assertRows(await box.tap(["relay", "own"]), [{ word: "low" }]);
  });

  test("one tap's grant does not serve another of its source, in either direction", async (box) => {
    await setSecret(box, "hub");
    const handOn = { ...echo, run: (page, { token }) => page.tap(`re${"lay"}`, "sink", { token }) };
    await installSource(box, "pack", {
      "hub/stars": echo,
      "hub/hand": handOn,
      "relay/take": calling('"h" + "ub"', '"stars"'),
      "relay/sink": saying("sent", { hosts: ["relay.example"] }),
    });
    for (const id of ["hub/stars", "hub/hand"]) await grants(box, id);
    assertError(await box.tap(["relay", "take"]), "denied", /wants your secret hub\/token/);
    assertError(await box.tap(["hub", "hand"]), "denied", /It could send that to hub.example, relay.example\./);
  });

  test("a grant outlasts an update, unless that widens the hosts or the source is another", async (box) => {
    await setSecret(box, "hub");
    await installSource(box, "pack", { "hub/stars": echo });
    const update = async (fields) => {
      writeSource(box, "pack", { "hub/stars": { ...echo, ...fields } });
      delivered(await box.tap(["update"]));
    };
    await grants(box, "hub/stars", "--secret", "token");
    await update({ description: "Newer" });
    assertRows(await box.tap(["hub", "stars"]), [{ token: PRIVATE }]);
    await update({ hosts: ["hub.example", "relay.example"] });
    assert.deepEqual(await grants(box), []);
    await followHint(box, await box.tap(["hub", "stars"]));
    delivered(await box.tap(["install", writeSource(box, "other", { "hub/stars": echo }), "--name", "pack"]));
    assertError(await box.tap(["hub", "stars"]), "denied", /wants your secret/);
  });

  test("a whole source is granted, listed and revoked as one, with no write and no tap that comes later", async (box) => {
    const bank = await serveBank(box);
    await setSecret(box, "hub");
    const pay = saying("paid", { intent: "write", hosts: [] });
    await installSource(box, "pack", { "hub/stars": echo, "bank/accounts": on(bank, ACCOUNTS), "bank/pay": pay });
    assert.deepEqual(await grants(box, "pack"), ["pack source 2 taps"]);
    await importLogin(box, bank, PRIVATE);
    assertRows(await box.tap(["bank", "accounts"]), [{ cookie: COOKIE }]);
    assertRows(await box.tap(["hub", "stars"]), [{ token: PRIVATE }]);
    assertError(await box.tap(["bank", "pay"]), "denied", /may write/);
    await installSource(box, "pack", { "hub/later": echo });
    assertError(await box.tap(["hub", "later"]), "denied", /wants your secret/);
    assert.deepEqual(await grants(box, "pack", "--revoke"), []);
  });

  test("version 2 of the grants opens", async (box) => {
    fs.copyFileSync(new URL("../fixtures/stored/v2/grants.json", import.meta.url), path.join(box.home, "grants.json"));
    await setSecret(box, "hub");
    await installSource(box, "pack", { "hub/stars": echo });
    assertRows(await box.tap(["hub", "stars"]), [{ token: PRIVATE }]);
    assert.deepEqual(await grants(box), [
      "pack:hub/stars login hub.example",
      "pack:hub/stars secret hub/token",
      "pack:hub/stars tap user:bank/accounts",
      "kit source 1 tap",
    ]);
  });
});

suite("the question over MCP", () => {
  for (const version of [undefined, "2026-07-28"]) {
    test(`is one for all that a tap wants, in ${version ?? "an older version"}`, async (box) => {
      const bank = await serveBank(box);
      await importLogin(box, bank, PRIVATE);
      await setSecret(box, "bank");
      box.install("sea/tide", saying("low"));
      async function run(page, { base, token }) {
        const [{ word }] = await page.tap("sea", "tide");
        return { word, token, ...(await page.fetch(`${base}/accounts`, { method: "POST" })) };
      }
      await installSource(box, "pack", {
        "bank/all": on(bank, { intent: "write", args: SECRET, run }),
        "bank/accounts": on(bank, ACCOUNTS),
      });
      await withAgent(box, { version, answer: "accept" }, async ({ call, questions }) => {
        assert.deepEqual((await call("tap_run", { site: "bank", name: "all" })).rows, [["low", PRIVATE, COOKIE]]);
        const wants = `your login for 127.0.0.1 and your secret bank/token and the rows of user:sea/tide`;
        assert.deepEqual(questions, [
          `pack:bank/all, an installed tap, wants ${wants}. It could send that to ${bank.host}. ` +
            `\`bank/all --base "${bank.url}"\` may change things on its site. Let it?`,
        ]);
        for (const _ of [1, 2])
          assert.deepEqual((await call("tap_run", { site: "bank", name: "accounts" })).rows, [[COOKIE]]);
        assert.equal(questions.length, 2);
      });
      assert.equal(bank.log().filter((line) => line.startsWith("POST")).length, 1);
    });

    test(`takes a yes in its one required field, in ${version ?? "an older version"}`, async (box) => {
      box.install("sea/ring", saying("rung", { intent: "write" }));
      for (const content of [{}, { allow: false }, { allow: "true" }]) {
        const answer = ({ requestedSchema: { properties, required } }) => {
          assert.deepEqual(
            [required, properties.allow.type, properties.allow.default],
            [["allow"], "boolean", undefined],
          );
          return { action: "accept", content };
        };
        await withAgent(box, { version, answer }, async ({ failure }) => {
          assert.equal((await failure("tap_run", { site: "sea", name: "ring" })).code, "denied");
        });
      }
    });
  }
});
