// --cdp, against a browser that stands for the user's own.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertError, assertRows, BIN, closedHost, gate, rowsOf, suite, test, until } from "../support/harness.mjs";
import { isAlive } from "../support/processes.mjs";
import { installSource } from "../support/sources.mjs";
import { CHROME, FLAGS } from "../support/user-browser.mjs";

const VISIT = {
  async run(page, { url }) {
    await page.nav(url);
    return page.eval(() => ({ title: document.title, cookie: document.cookie }));
  },
};

/** A browser with one tab of the user's, on a page that has set a cookie. */
async function theirBrowser(box, routes = {}) {
  const site = await box.serve({
    "/inbox": `<script>document.cookie = "user=ada"; window.draft = "unsent"</script><title>Inbox</title>`,
    "/form": '<title>Form</title><input type="file" id="files">',
    ...routes,
  });
  const command = [
    CHROME,
    ...FLAGS,
    "--remote-debugging-port=0",
    `--user-data-dir=${path.join(box.folder, "theirs")}`,
    `${site.url}/inbox`,
  ];
  const { child, match } = await box.startService(command, /ws:\/\/127\.0\.0\.1:(\d+)\S+(?=\n)/);
  const [socket, port] = match;
  async function tabs() {
    const targets = await (await fetch(`http://127.0.0.1:${port}/json/list`)).json();
    return targets.filter((it) => it.type === "page").map(({ id, url, title }) => ({ id, url, title }));
  }
  const inbox = await until("the inbox is open", async () => (await tabs()).find((it) => it.title === "Inbox"));
  async function assertOnlyTheirs() {
    await until("our tabs have closed", async () => (await tabs()).length <= 1);
    assert.deepEqual(await tabs(), [inbox]);
    assert.equal(site.log().filter((it) => it === "GET /inbox").length, 1);
  }
  // Any use of a browser of our own would fail.
  box.env.TAP_CHROME = path.join(box.folder, "absent");
  const page = (...words) => box.page("--cdp", port, ...words);
  return { site, child, socket, port, tabs, inbox, assertOnlyTheirs, page };
}

suite("--cdp", () => {
  test("a run has the browser's cookies in a tab of its own, and leaves only the user's", async (box) => {
    const { site, child, port, socket, assertOnlyTheirs } = await theirBrowser(box);
    for (const endpoint of [port, `127.0.0.1:${port}`, `http://127.0.0.1:${port}/`, socket]) {
      const result = await box.tap(["run", box.writeTap(VISIT), "--url", `${site.url}/form`, "--cdp", endpoint]);
      assertRows(result, [{ title: "Form", cookie: "user=ada" }]);
      await assertOnlyTheirs();
    }
    await box.tap(["daemon", "stop"]);
    await assertOnlyTheirs();
    assert.deepEqual([isAlive(child.pid), fs.existsSync(path.join(box.home, "profiles"))], [true, false]);
  });

  test("an installed tap is a guest there until it has a grant, and borrows no tab", async (box) => {
    const { site, port, assertOnlyTheirs } = await theirBrowser(box);
    await installSource(box, "pack", { "mail/visit": { hosts: [site.host], ...VISIT } });
    const visit = (...flags) => box.tap(["mail", "visit", "--url", `${site.url}/form`, "--cdp", port, ...flags]);
    const notice = "it ran without your login. `tap allow mail/visit --login 127.0.0.1` grants that";
    assertRows(await visit(), [{ title: "Form", cookie: "" }], [notice]);
    assertError(await visit("--tab", "Inbox"), "denied", /wants your login for 127\.0\.0\.1/);
    rowsOf(await box.tap(["allow", "mail/visit", "--login", "127.0.0.1"]));
    assertRows(await visit(), [{ title: "Form", cookie: "user=ada" }]);
    assertError(await visit("--tab", "Inbox"), "denied", /would stay in the tab that --tab names/);
    await assertOnlyTheirs();
  });

  test("a tap that only fetches has the browser's cookies too", async (box) => {
    const routes = { "/api/me": ({ headers }) => ({ json: { cookie: headers.cookie ?? "none" } }) };
    const { site, port, assertOnlyTheirs } = await theirBrowser(box, routes);
    const file = box.writeTap({ run: (page, { base }) => page.fetch(`${base}/api/me`) });
    assertRows(await box.tap(["run", file, "--base", site.url, "--cdp", port]), [{ cookie: "user=ada" }]);
    await assertOnlyTheirs();
  });

  test("--tab borrows the one tab that it names, and never closes it", async (box) => {
    const { site, inbox, page, assertOnlyTheirs } = await theirBrowser(box);
    assertRows(await page("tabs"), [{ session: null, ...inbox }]);
    for (const name of [inbox.id, "/inbox", "Inbox"]) {
      assertRows(await page("eval", "draft", "--tab", name), [{ value: "unsent" }]);
    }
    assertError(await page("eval", "1", "--tab", "Outbox"), "usage", "0 tabs match --tab Outbox");
    rowsOf(await page("nav", `${site.url}/form`));
    assertError(await page("eval", "1", "--tab", site.host), "usage", `2 tabs match --tab ${site.host}`);
    assertRows(await page("close"), [{ closed: true }]);

    rowsOf(await page("eval", "1", "--tab", "Inbox", "--session", "mail"));
    assertRows(await page("eval", "draft", "--session", "mail"), [{ value: "unsent" }]);
    assertRows(await page("close", "--session", "mail"), [{ closed: true }]);
    await box.tap(["daemon", "stop"]);
    await assertOnlyTheirs();
  });

  test("a session's tab lasts between commands, takes an upload, and goes with the daemon", async (box) => {
    const { site, socket, page, assertOnlyTheirs } = await theirBrowser(box);
    box.write("报告.txt", "three ships");
    rowsOf(await page("nav", `${site.url}/form`, "--session", "desk"));
    assertRows(await page("upload", "#files", "报告.txt", "--session", "desk"), [{ done: "upload" }]);
    const script = "files.files[0].text().then((text) => ({ name: files.files[0].name, text }))";
    assertRows(await page("eval", script, "--session", "desk"), [{ name: "报告.txt", text: "three ships" }]);
    assert(!JSON.stringify(await box.daemon()).includes(socket.split("/").at(-1)));
    await box.tap(["daemon", "stop"]);
    await assertOnlyTheirs();
  });

  test("a killed client leaves no tab, and a browser that ends mid-run is no_browser", async (box) => {
    const { site, child, port, assertOnlyTheirs } = await theirBrowser(box, { "/a": gate(), "/b": gate() });
    async function underWay(route) {
      const run = box.start([BIN, "run", box.writeTap(VISIT), "--url", site.url + route, "--cdp", port]);
      await until("the run is under way", () => site.log().includes(`GET ${route}`));
      return run;
    }
    (await underWay("/a")).child.kill("SIGKILL");
    await assertOnlyTheirs();
    const run = await underWay("/b");
    child.kill("SIGKILL");
    assertError(await run.done, "no_browser", "the browser or its tab closed during the run");
  });

  test("a closed port, or a server that is no browser, is no_browser", async (box) => {
    const site = await box.serve({ "/json/version": "<h1>Hello</h1>" });
    const nav = (endpoint) => box.page("nav", "about:blank", "--cdp", endpoint);
    for (const endpoint of [closedHost, `ws://${closedHost}/devtools/browser/1`]) {
      assertError(await nav(endpoint), "no_browser", new RegExp(closedHost));
    }
    assertError(await nav(site.url), "no_browser", /it is not a DevTools endpoint$/);
  });

  test("flags that cannot go with it are usage errors", async (box) => {
    for (const [words, message] of [
      [["page", "tabs", "--cdp", "ftp://host"], /give a port, or an http:\/\/ or ws:\/\/ address$/],
      [["page", "tabs", "--cdp", closedHost, "--profile", "work"], /cannot be used with '--profile/],
      [["page", "tabs", "--cdp", closedHost, "--headed"], /cannot be used with '--headed'/],
      [["login", "export", "--cdp", closedHost], "logins are kept only in tap's own Chrome"],
    ]) {
      assertError(await box.tap(words), "usage", message);
    }
  });
});
