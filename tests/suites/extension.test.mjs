// The extension, in a browser that stands for the user's own.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { account, assertMember, serveClub, turnedAway } from "../support/club.mjs";
import { assertError, assertRows, BIN, gate, rowsOf, suite, tapSource, test, until } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { listeningPorts, signal } from "../support/processes.mjs";
import { extensionStatus, UserBrowser } from "../support/user-browser.mjs";

const file = (name) => fileURLToPath(new URL(name, import.meta.url));

const VISIT = {
  async run(page, { url }) {
    await page.nav(url);
    return page.eval(() => ({ title: document.title }));
  },
};

/** A connected browser, and a site. */
async function setUp(box, routes = {}, others = []) {
  const site = await box.serve({ "/": "<title>Harbour</title>", ...routes });
  const browser = await UserBrowser.connected(box, others);
  box.install("harbour/visit", VISIT);
  const visit = (...flags) => box.tap(["harbour", "visit", "--url", site.url, ...flags]);
  async function underWay(route) {
    const { done } = box.start([BIN, "harbour", "visit", "--url", site.url + route]);
    await until("the run is under way", () => site.log().includes(`GET ${route}`));
    return { done };
  }
  box.runtime = "extension";
  return {
    site,
    browser,
    visit,
    underWay,
    assertWorks: async (...flags) => assertRows(await visit(...flags), [{ title: "Harbour" }]),
  };
}

async function signIn(browser, url, fields) {
  const tab = await browser.open(url);
  await tab.eval((values) => {
    for (const [name, value] of Object.entries(values)) document.querySelector(`[name=${name}]`).value = value;
    document.querySelector("button").click();
  }, fields);
  const isIn = () => !location.pathname.includes("login") && document.readyState === "complete";
  await until("the user is signed in", () => tab.eval(isIn).catch(() => false));
}

const shown = (popup, id) => popup.eval((it) => document.getElementById(it).textContent, id);
const untilShown = (popup, id, text) => until(`the popup shows ${text}`, async () => (await shown(popup, id)) === text);
const flip = (popup) => popup.eval(() => document.getElementById("pause").click());

suite("tap extension install", () => {
  test("it registers the host with four browsers, says what is left, and uninstall takes it all away", async (box) => {
    box.moveHome("it's a 家");
    const settings = path.join(box.folder, "settings");
    box.env.XDG_CONFIG_HOME = settings;
    assert.equal((await extensionStatus(box)).problem, "the extension is not installed");
    assertError(await box.page("nav", "about:blank", "--runtime", "extension"), "no_browser", /not installed$/);

    const { stdout, stderr } = await box.tap(["extension", "install", "-f", "json"]);
    const { path: folder, id } = JSON.parse(stdout);
    assert.match(stderr, /Load unpacked/);
    const manifest = JSON.parse(fs.readFileSync(path.join(folder, "manifest.json")));
    const digest = createHash("sha256").update(Buffer.from(manifest.key, "base64")).digest("hex");
    assert.equal(id, [...digest.slice(0, 32)].map((it) => "abcdefghijklmnop"[Number.parseInt(it, 16)]).join(""));
    assert.deepEqual([manifest.host_permissions, manifest.content_scripts], [undefined, undefined]);
    const hosts = ["google-chrome", "chromium", "microsoft-edge", "BraveSoftware/Brave-Browser"].map((name) =>
      path.join(settings, name, "NativeMessagingHosts/tap.relay.json"),
    );
    for (const host of hosts) {
      assert.deepEqual(JSON.parse(fs.readFileSync(host)).allowed_origins, [`chrome-extension://${id}/`]);
    }
    assert.equal((await extensionStatus(box)).problem, "no browser with the extension is connected");

    for (const host of hosts) fs.rmSync(host);
    assert.match((await extensionStatus(box)).problem, /^no browser is told of the native host/);
    await box.tap(["extension", "install"]);
    assert.deepEqual(JSON.parse((await box.tap(["extension", "uninstall"])).stdout), { removed: true });
    assert.deepEqual([...hosts, folder].filter(fs.existsSync), []);
  });

  test("an installation of version 1 is read", async (box) => {
    box.write(
      path.join(box.home, "relay/installation.json"),
      fs.readFileSync(file("../fixtures/stored/v1/installation.json")),
    );
    assert.match((await extensionStatus(box)).problem, /^no browser is told of the native host/);
  });

  test("another version is explained, and installing again mends it", async (box) => {
    const browser = new UserBrowser(box);
    const manifest = path.join((await browser.install()).path, "manifest.json");
    fs.writeFileSync(manifest, JSON.stringify({ ...JSON.parse(fs.readFileSync(manifest)), version: "0.0.1" }));
    await browser.start();
    const message = /^the browser runs version 0\.0\.1 of the extension, and this tap needs /;
    assert.match((await extensionStatus(box)).problem, message);
    assertError(await box.page("nav", "about:blank"), "config", message, { hint: "Run `tap extension install`." });
    assert.equal((await browser.install()).connected, true);
    rowsOf(await box.page("nav", "about:blank"));
  });
});

suite(
  "the extension",
  () => {
    test("the user signs in to the back office, and a tap reads the orders with no tap login", async (box) => {
      box.moveHome("it's a 家");
      const { browser } = await setUp(box);
      const [url] = (await box.startService([process.execPath, file("../tools/backoffice.mjs")], /http:\S+(?=\n)/))
        .match;
      const words = ["run", file("../../examples/backoffice/orders.tap.js"), "--base", url, "--since", "2026-02-01"];
      assert.match(assertError(await box.tap(words), "login_required", /./).hint, /^Sign in at your browser/);
      await signIn(browser, `${url}/login`, { username: "ops", password: "correct-horse" });
      const { rows, runtime } = JSON.parse((await box.tap([...words, "-f", "report"])).stdout);
      const total = rows.reduce((sum, it) => sum + it.total, 0).toFixed(2);
      assert.deepEqual([runtime, rows.length, total], ["extension", 75, "10157.85"]);
      assert.equal(fs.existsSync(path.join(box.home, "profiles/default/cookies.json")), false);
      assert.deepEqual(
        listeningPorts(box.processes().flatMap((it) => (it.command.includes("backoffice") ? [] : it.pid))),
        [],
      );
    });

    test("auto stays on http for a site with no cookies, and fetch has the login with no tab", async (box) => {
      const { browser, site } = await setUp(box);
      const club = await serveClub(box, {}, "localhost");
      assertError(await account(box, club), "login_required", turnedAway(club));
      await signIn(browser, `${club.url}/login`, { name: "ada", password: "open sesame" });
      await assertMember(box, club, "ada");
      const title = box.writeTap({ url: site.url, extract: () => ({ title: document.title }) });
      assert.equal(JSON.parse((await box.tap(["run", title, "-f", "report"])).stdout).runtime, "http");
      const me = box.writeTap({ run: (page, { base }) => page.fetch(`${base}/api/me`) });
      assertRows(await box.tap(["run", me, "--base", club.url]), [{ member: "ada" }]);
      assertError(await box.tap(["run", title, "--runtime", "chrome"]), "no_browser", /absent/);
      assertError(
        await box.tap(["run", title, "--runtime", "extension", "--headed"]),
        "usage",
        /^--headed names another/,
      );
    });

    test("tabs are grouped behind the user's, with the windows that they open, and go with the daemon", async (box) => {
      const { browser, site } = await setUp(box, {
        "/link": '<a href="/" target="_blank">Out</a>',
        "/inbox": "<title>Inbox</title>",
      });
      const popup = await browser.popup();
      const inbox = await browser.open(`${site.url}/inbox`);
      const tabs = () =>
        popup.eval(async () => {
          const group = async (id) => (id < 0 ? "" : (await chrome.tabGroups.get(id)).title);
          const all = await chrome.tabs.query({});
          return Promise.all(all.map(async ({ id, active, groupId }) => ({ id, active, group: await group(groupId) })));
        });
      const theirs = await tabs();
      const ours = async () => (await tabs()).filter((it) => it.group === "tap");
      rowsOf(await box.page("nav", `${site.url}/link`));
      assert.deepEqual(
        (await tabs()).filter((it) => it.active),
        theirs.filter((it) => it.active),
      );
      assert.deepEqual(
        rowsOf(await box.page("tabs")).map((it) => it.url),
        [`${site.url}/link`],
      );
      rowsOf(await box.page("click", "a"), [
        `the page opened ${site.url}/ in another tab; this one stays where it is, until \`window\` goes there`,
      ]);
      await until("both tabs are behind", async () => (await ours()).filter((it) => !it.active).length === 2);
      assert.deepEqual(
        (await tabs()).filter((it) => !it.group),
        theirs,
      );
      await box.tap(["daemon", "stop"]);
      await until("our tabs have closed", async () => (await tabs()).length === theirs.length);
      assert.deepEqual([await tabs(), await inbox.eval(() => document.title)], [theirs, "Inbox"]);
    });

    test("a script, a result, an upload and a screenshot each pass a megabyte", async (box) => {
      const noise = `<input type="file"><canvas width="900" height="900"></canvas><script>
      const context = document.querySelector("canvas").getContext("2d"), image = context.createImageData(900, 900);
      image.data.forEach((_, at) => { image.data[at] = Math.random() * 256 }); context.putImageData(image, 0, 0)</script>`;
      const { site } = await setUp(box, { "/noise": noise });
      const bytes = randomBytes(3 << 20);
      const tap = {
        async run(page, { url, upload }) {
          await page.nav(url);
          const text = '"\u0001界🌊'.repeat(600_000);
          await page.upload("input", upload);
          const digest = await page.eval(async () => {
            const sum = await crypto.subtle.digest(
              "SHA-256",
              await document.querySelector("input").files[0].arrayBuffer(),
            );
            return btoa(String.fromCharCode(...new Uint8Array(sum)));
          });
          const picture = await page.screenshot({ fullPage: true });
          return { echo: (await page.eval((it) => it, text)) === text, digest, isLarge: picture.length > 2 ** 21 };
        },
      };
      const result = await box.run(tap, ["--url", `${site.url}/noise`, "--upload", box.write("large.bin", bytes)]);
      assertRows(result, [{ echo: true, digest: createHash("sha256").update(bytes).digest("base64"), isLarge: true }]);
    });

    test("hosts and consent hold, and an agent's script needs a grant for any site", async (box) => {
      const { site } = await setUp(box);
      const stray = { hosts: ["example.com"], ...VISIT };
      assertError(await box.run(stray, ["--url", site.url]), "denied", /127\.0\.0\.1/);
      assertError(
        await box.tap(["run", box.writeTap({ ...VISIT, intent: "write" }), "--url", site.url]),
        "denied",
        /write/,
      );
      const code = tapSource({ url: site.url, needs: ["scripts"], extract: () => ({ title: document.title }) });
      await withAgent(box, {}, async ({ failure }) =>
        assert.equal((await failure("forge_verify", { code })).code, "denied"),
      );
      assert.deepEqual(site.log(), []);
      await withAgent(box, { flags: ["--allow", site.host] }, async ({ call }) => {
        assert.deepEqual((await call("forge_verify", { code })).sample, [{ title: "Harbour" }]);
      });
    });

    test("the popup shows the run, and its switch ends it and refuses the next, through a restart", async (box) => {
      const { browser, visit, underWay, assertWorks } = await setUp(box, { "/held": gate() });
      let popup = await browser.popup();
      await untilShown(popup, "link", "Connected");
      const run = await underWay("/held");
      await untilShown(popup, "runs", "harbour visit");
      await flip(popup);
      assertError(await run.done, "no_browser", "tap was paused in the browser during the run");
      await untilShown(popup, "runs", "");
      await browser.quit();
      await browser.start();
      assertError(await visit(), "denied", "tap is paused in your browser");
      assert.equal((await extensionStatus(box)).problem, "tap is paused in your browser");
      popup = await browser.popup();
      await untilShown(popup, "link", "Paused");
      await flip(popup);
      await untilShown(popup, "link", "Connected");
      await assertWorks();
    });

    test("a run works after 40 idle seconds, a killed daemon, a killed host and a stopped worker", async (box) => {
      const { browser, assertWorks } = await setUp(box);
      await assertWorks();
      await sleep(40_000);
      await assertWorks();
      const isClean = async () => (await browser.targets()).every((it) => it.title !== "Harbour");
      signal((await box.daemon()).pid, "SIGKILL");
      await until("the daemon's tabs have closed", isClean);
      await assertWorks();
      const host = () => box.processes().find((it) => it.command.includes("extension host"));
      for (const fault of [
        () => signal(host().pid, "SIGKILL"),
        async () => browser.send("Target.closeTarget", { targetId: (await browser.worker()).targetId }),
      ]) {
        const { pid } = host();
        await fault();
        await until("the host has gone", () => host()?.pid !== pid);
        await assertWorks("--runtime", "extension");
        assert.equal((await browser.targets()).filter((it) => it.title === "Harbour").length, 1);
      }
    });

    test("a tab that the user closes ends its run, and the next run gets a new one", async (box) => {
      const { browser, site, underWay, assertWorks } = await setUp(box, { "/held": gate() });
      const theirs = (await browser.targets()).map((it) => it.targetId);
      async function closeOurs() {
        const ours = (await browser.targets()).filter((it) => !theirs.includes(it.targetId));
        assert.equal(ours.length, 1);
        await browser.send("Target.closeTarget", { targetId: ours[0].targetId });
        await until("it has closed", async () => (await browser.targets()).length === theirs.length);
      }
      const run = await underWay("/held");
      await closeOurs();
      assertError(await run.done, "no_browser", "the tab was closed during the run");
      rowsOf(await box.page("nav", site.url));
      await closeOurs();
      rowsOf(await box.page("nav", site.url));
      await assertWorks();
    });

    test("another extension's frame, which costs us the debugger, is explained", async (box) => {
      const manifest = {
        manifest_version: 3,
        name: "filler",
        version: "1",
        content_scripts: [{ matches: ["http://*/filled"], js: ["fill.js"] }],
        web_accessible_resources: [{ matches: ["<all_urls>"], resources: ["menu.html"] }],
      };
      box.write("filler/menu.html", "<p>Fill in</p>");
      box.write(
        "filler/fill.js",
        'document.body.append(Object.assign(document.createElement("iframe"), { src: chrome.runtime.getURL("menu.html") }))',
      );
      const folder = path.dirname(box.write("filler/manifest.json", JSON.stringify(manifest)));
      const { site, assertWorks } = await setUp(box, { "/filled": "<title>Form</title><input>" }, [folder]);
      const tap = { run: (page, { url }) => page.nav(url).then(() => page.waitFor("#never", 60_000)) };
      assertError(await box.run(tap, ["--url", `${site.url}/filled`]), "no_browser", /another extension put a frame/);
      await assertWorks();
    });
  },
  { concurrency: 3 },
);
