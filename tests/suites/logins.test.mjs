import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { account, admit, assertMember, FORM, memberOf, serveClub, signIn, turnedAway } from "../support/club.mjs";
import { withDisplay } from "../support/display.mjs";
import {
  assertError,
  assertOutput,
  assertRows,
  BIN,
  gate,
  inTurn,
  redirect,
  rowsOf,
  suite,
  test,
  until,
} from "../support/harness.mjs";

const stored = (name) => fs.readFileSync(new URL(`../fixtures/stored/v1/${name}`, import.meta.url), "utf8");
const EXPORT = stored("export.json");
const STORED_LOGIN = { site: "club.test", profile: "default", since: "2026-02-01T09:30:00Z", cookies: 2 };
const PROMPT = "Sign in at the window that has opened, then close it.\n";

const login = (box, ...words) => box.tap(["login", ...words]);
const importText = (box, input, ...flags) => box.tap(["login", "import", ...flags], { input });
const sites = async (box) => rowsOf(await login(box, "status")).map((it) => it.site);

/** The club at http://club.test, which its server reaches by being the proxy. */
async function namedClub(box, routes) {
  const club = await serveClub(box, routes);
  box.env.HTTP_PROXY = club.url;
  return { ...club, url: "http://club.test" };
}

/** Runs `tap login`, until a page has requested `/seen`. `close` closes its window, and gives the result. */
async function attend(box, club) {
  const { env } = await withDisplay(box);
  // A page may not close its own window, so this Chrome alone is given a port to be told through.
  env.TAP_CHROME_ARGS = `${box.env.TAP_CHROME_ARGS ?? ""} --remote-debugging-port=0`;
  const { child, done } = box.start([BIN, "login", `${club.url}/account`], { env });
  assert.equal(String(await once(child.stderr, "data")), PROMPT);
  await until("the user has seen the page", () => club.log().includes("GET /seen"));
  const [port] = fs.readFileSync(path.join(box.home, "profiles/default/chrome/DevToolsActivePort"), "utf8").split("\n");
  const ask = (route) => fetch(`http://127.0.0.1:${port}/json/${route}`);
  const close = async () => {
    const tabs = (await (await ask("list")).json()).filter((it) => it.type === "page");
    await Promise.all(tabs.map((tab) => ask(`close/${tab.id}`)));
    return done;
  };
  return { close };
}

const SEEN = '<script>fetch("/seen")</script>';
const FILL_IN = `<script>
  document.forms[0].elements.name.value = "ada";
  document.forms[0].elements.password.value = "open sesame";
  document.forms[0].submit();
</script>`;

/** A club where someone at the window signs in, the first time that the form is shown. */
function attendedClub(box) {
  return serveClub(box, {
    "/login": inTurn(FORM + FILL_IN, redirect("/welcome", 303, admit("ada")), FORM),
    "/welcome": `<script>localStorage.token = "令牌 of ada"</script><h1>Welcome</h1>${SEEN}`,
  });
}

suite("tap login", () => {
  test("a sign-in at a window outlives restarts, with its session cookie and its local storage", async (box) => {
    const club = await attendedClub(box);
    const window = await attend(box, club);
    const saved = path.join(box.home, "profiles/default/cookies.json");
    await until("the cookie is saved", () => fs.existsSync(saved) && fs.readFileSync(saved, "utf8").includes("ada"));
    const { status, stdout, stderr } = await window.close();
    assert.deepEqual({ status, stderr }, { status: 0, stderr: PROMPT });
    const [{ since, ...row }] = JSON.parse(stdout);
    assert.match(since, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    assert.deepEqual(row, { site: club.host, profile: "default", cookies: 1 });
    assertOutput(await login(box, "status"), stdout);

    await assertMember(box, club, "ada");
    assert.equal((await box.daemon()).browsers[0].headed, false);
    await box.tap(["daemon", "stop"]);
    await assertMember(box, club, "ada");
    assert.equal(club.log().filter((it) => it === "POST /login").length, 1);
    const agents = new Set(club.requests.filter((it) => it.path === "/account").map((it) => it.headers["user-agent"]));
    assert.equal(agents.size, 1, "a site may tie its session to the user agent");
  });

  test("a window that is closed as soon as the site has let the user in keeps the login", async (box) => {
    const club = await attendedClub(box);
    const { status, stderr } = await (await attend(box, club)).close();
    assert.deepEqual({ status, stderr }, { status: 0, stderr: PROMPT });
    await assertMember(box, club, "ada");
  });

  test("a window that is closed at the form makes no login, and loses none of another site", async (box) => {
    const club = await serveClub(box, { "/login": FORM + SEEN });
    const other = await serveClub(box, {}, "localhost");
    await signIn(box, other, "bob");
    const result = await (await attend(box, club)).close();
    const hint = "The sign-in was not finished. Run `tap login` again.";
    assertError(result, "login_required", turnedAway(club), { hint });
    assert.deepEqual(await sites(box), [other.host]);
    await assertMember(box, other, "bob");
  });

  test("a sign-in that is interrupted makes no login, and its window gives way to the next run", async (box) => {
    const held = gate();
    const club = await serveClub(box, { "/slow": `${FORM}<img src="/held">`, "/held": held });
    const run = box.start([BIN, "login", `${club.url}/slow`], await withDisplay(box));
    await held.reached;
    run.child.kill("SIGINT");
    assert.equal((await run.done).status, 130);
    assert.deepEqual(await sites(box), []);
    await signIn(box, club, "ada");
    await assertMember(box, club, "ada");
  });

  test("a session cookie outlives the closing of the browser's last tab", async (box) => {
    const club = await serveClub(box);
    await signIn(box, club, "ada");
    await box.tap(["daemon", "stop"]);
    for (let run = 0; run < 3; run += 1) await assertMember(box, club, "ada");
  });

  test("with no display it says so, names `import`, and starts nothing", async (box) => {
    const result = await login(box, "club.test");
    const { hint } = assertError(result, "no_browser", "there is no display to open a browser's window on");
    assert.match(hint, /`tap login import`/);
    assert.deepEqual(box.processes(), []);
  });

  test("a place that is neither a site nor an address is a usage error", async (box) => {
    assertError(await login(box, "ftp://club.test"), "usage", "`ftp://club.test` is not a web address");
    assertError(await login(box, "githib"), "usage", /githib/);
    box.install("vague/list", { run: () => [] });
    assertError(await login(box, "vague"), "usage", "no tap of `vague` names its address");
  });

  test("a password that a tap types makes a login only if the site takes it", async (box) => {
    const club = await serveClub(box);
    rowsOf(await box.page("nav", `${club.url}/login`));
    rowsOf(await box.page("type", "[name=password]", "wrong horse"));
    rowsOf(await box.page("click", "button"));
    assert.deepEqual(await sites(box), []);
    rowsOf(await box.page("nav", `${club.url}/api/me`));
    assert.deepEqual(await sites(box), []);
  });
});

suite("moving logins", () => {
  test("an export, for the user alone, signs another machine in without a request to the site", async (box) => {
    const [club, other] = [await serveClub(box), await serveClub(box, {}, "localhost")];
    await signIn(box, club, "ada");
    await signIn(box, other, "bob");
    const before = club.log().filter((it) => !it.includes("favicon"));
    const file = path.join(box.folder, "logins.json");
    assertOutput(await login(box, "export", club.url, "-o", file), "");
    assert.equal(fs.statSync(file).mode & 0o777, 0o600);
    assert.doesNotMatch(fs.readFileSync(file, "utf8"), /bob|sesame/);

    const server = box.another();
    const [row] = rowsOf(await login(box, "status")).filter((it) => it.site === club.host);
    assertRows(await login(server, "import", file), [row]);
    assert.deepEqual(
      club.log().filter((it) => !it.includes("favicon")),
      before,
    );
    await server.tap(["daemon", "stop"]);
    await assertMember(server, club, "ada");

    rowsOf(await importText(server, (await login(box, "export")).stdout));
    await assertMember(server, other, "bob");
  });

  test("an export is read as Windows saves it, and comes out again as it went in", async (box) => {
    const club = await namedClub(box);
    const windows = `\uFEFF${EXPORT.replaceAll("\n", "\r\n")}`;
    assertRows(await login(box, "import", box.write("utf8.json", windows)), [STORED_LOGIN]);
    assertRows(await login(box, "import", box.write("utf16.json", Buffer.from(windows, "utf16le"))), [STORED_LOGIN]);
    await assertMember(box, club, "ada");
    // Chrome shortens a cookie's life to 400 days.
    const gist = (text) => {
      const { cookies, ...rest } = JSON.parse(text);
      return {
        ...rest,
        cookies: Object.fromEntries(cookies.map((it) => [it.name, { ...it, expires: it.expires > 0 }])),
      };
    };
    assert.deepEqual(gist((await login(box, "export")).stdout), { ...gist(EXPORT), version: 2 });
  });

  test("Playwright's storage state is a login for each site in it", async (box) => {
    const club = await namedClub(box);
    const { cookies, origins } = JSON.parse(EXPORT);
    const refused = { ...cookies[0], name: "__Host-bad", domain: ".club.test", path: "/deep" };
    const state = JSON.stringify({ cookies: [refused, ...cookies], origins });
    const result = await importText(box, state, "--columns", "site,cookies");
    assertRows(result, [{ site: "club.test", cookies: 2 }], ["the browser refused 1 cookie"]);
    await assertMember(box, club, "ada");
  });

  test("what is not an export, or is a newer tap's, is refused before a browser starts", async (box) => {
    for (const text of ["{}", '{"cookies": [{"name": "a"}]}', EXPORT.slice(0, 200), '[{"name": "a"}]']) {
      assertError(await importText(box, text), "usage", /^cannot read the (file of logins|list of cookies): /);
    }
    for (const text of ["", "[]", "# Netscape HTTP Cookie File\n"]) {
      assertError(await importText(box, text), "usage", "the file of logins holds no cookie");
    }
    for (const text of ["member=ada", "null"]) {
      assertError(await importText(box, text), "usage", /its cookie 1 lacks the 7 fields of a cookies\.txt$/);
    }
    const newer = EXPORT.replace('"version": 1', '"version": 3');
    assertError(await importText(box, newer), "usage", "the file of logins is in version 3 of its format");
    assertError(await login(box, "import", "absent.json"), "usage", /^cannot read absent\.json: /);
    assert.deepEqual([box.processes(), await sites(box)], [[], []]);
  });

  test("a cookies.txt and Cookie-Editor's JSON each make a login that the site takes", async (box) => {
    const site = await box.serve({ "/": ({ headers }) => ({ json: { cookie: headers.cookie } }) });
    const cookie = { domain: "127.0.0.1", hostOnly: true, name: "sid", path: "/", sameSite: null, session: true };
    for (const [text, sent] of [
      ["\ufeff# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tab=c\r\n", "sid=ab=c"],
      [JSON.stringify([{ ...cookie, value: "def" }], null, 4), "sid=def"],
    ]) {
      assert.equal(rowsOf(await importText(box, text))[0].cookies, 1);
      const asks = box.writeTap({ run: (page, { at }) => page.fetch(at) });
      assertRows(await box.tap(["run", asks, "--at", site.url]), [{ cookie: sent }]);
    }
    assertError(
      await importText(box, "127.0.0.1\tFALSE\t/\tFALSE\tNaN\tsid\tx"),
      "usage",
      /cookie 1 lacks the 7 fields/,
    );
  });

  test("a login that is forgotten is gone for good, and the others stay", async (box) => {
    const [club, other] = [await serveClub(box, { "/open": "<p>Open" }), await serveClub(box, {}, "localhost")];
    await signIn(box, club, "ada");
    await signIn(box, other, "bob");
    assertRows(await login(box, "forget", club.host), [{ forgotten: club.host }]);
    for (const action of ["forget", "export"]) {
      assertError(await login(box, action, club.url), "usage", `the profile default has no login for ${club.host}`);
    }
    await box.tap(["daemon", "stop"]);
    assert.deepEqual(await sites(box), [other.host]);
    assertError(await account(box, club), "login_required", turnedAway(club));
    rowsOf(await box.page("nav", `${club.url}/open`));
    assertRows(await box.page("storage"), []);
    await assertMember(box, other, "bob");
  });

  test("a site that signs the user out is not signed in again by a restart", async (box) => {
    const club = await serveClub(box, { "/logout": { headers: { "set-cookie": "member=; Max-Age=0" }, body: "Bye" } });
    await signIn(box, club, "ada");
    rowsOf(await box.page("nav", `${club.url}/logout`));
    await box.tap(["daemon", "stop"]);
    assertError(await account(box, club), "login_required", turnedAway(club));
  });
});

suite("stored formats", () => {
  const profileFile = (box, name, text) => box.write(path.join(box.home, "profiles/default", name), text);

  test("version 1 of logins.json and cookies.json is a login", async (box) => {
    const club = await namedClub(box);
    for (const name of ["logins.json", "cookies.json"]) profileFile(box, name, stored(name));
    assertRows(await login(box, "status"), [STORED_LOGIN]);
    assertRows(await account(box, club), [{ member: "ada", token: "none" }]);
    assert.deepEqual(club.requests.filter((it) => it.path === "/account").map(memberOf), ["ada"]);
  });

  test("version 1 of moved.json sends its tap to a browser", async (box) => {
    const site = await box.serve({ "/": "<title>Plain</title>" });
    const file = box.writeTap({ url: site.url, extract: () => ({ title: document.title }) });
    const digest = createHash("sha256").update(fs.readFileSync(file)).digest("hex");
    const entry = `"${digest}": ${Math.floor(Date.now() / 1000)}`;
    profileFile(box, "moved.json", stored("moved.json").replace(/"\w{64}": \d+/, entry));
    assert.equal(rowsOf(await box.tap(["run", file, "-f", "report"])).runtime, "chrome");
  });

  test("a file that is broken, or a newer tap's, is named and left as it is", async (box) => {
    for (const name of ["cookies.json", "logins.json"]) {
      for (const [text, message] of [
        ["{ broken", (file) => `cannot read ${file}: key must be a string at line 1 column 3`],
        ['{"version": 2}', (file) => `${file} is in version 2 of its format`],
      ]) {
        const file = profileFile(box, name, text);
        assertError(await box.page("nav", "about:blank"), "config", message(file));
        assert.equal(fs.readFileSync(file, "utf8"), text);
        fs.rmSync(file);
      }
    }
  });
});
