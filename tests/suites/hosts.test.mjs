import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { admit } from "../support/club.mjs";
import { assertError, assertRows, redirect, rowsOf, suite, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { installSource, runNamed } from "../support/sources.mjs";

const OK = [{ ok: true }];
const API = { "/": { json: OK } };
/** The address is in no form that would give the tap its host. */
const fetchHost = { run: (page, { host }) => page.fetch(["http:", host].join("//")) };
const fetchUrl = { run: (page, { url }) => page.fetch(url) };
const outside = ({ host }) => `${host} is not among this tap's hosts`;
const unnamed = ({ host }) => `${host} is a private address, which the user has not named`;
const twoSites = (box) => Promise.all([box.serve(API), box.serve(API)]);

function assertKeptFrom(result, site, message = outside(site)) {
  assertError(result, "denied", message);
  assert.deepEqual(site.log(), []);
}

suite("hosts", () => {
  test("a tap that declares hosts reaches no other, even by an argument or a redirect", async (box) => {
    const other = await box.serve(API);
    const own = await box.serve({ ...API, "/away": redirect(other.url) });
    await installSource(box, "pack", { "harbour/get": { hosts: [own.host], ...fetchUrl } });
    assertRows(await runNamed(box, "harbour/get", "--url", own.url), OK);
    for (const url of [other.url, `${own.url}/away`])
      assertKeptFrom(await runNamed(box, "harbour/get", "--url", url), other);
  });

  test("a tap that declares none has those of its site's folder, and not another folder's", async (box) => {
    const [own, other] = await twoSites(box);
    await installSource(box, "pack", {
      "harbour/get": fetchHost,
      "harbour/api.js": `export const API = "${own.url}/v1"; // as at ${other.url}/docs`,
      "dock/api.js": `export const API = "${other.url}/v1";`,
    });
    assertRows(await runNamed(box, "harbour/get", "--host", own.host), OK);
    assertKeptFrom(await runNamed(box, "harbour/get", "--host", other.host), other);
  });

  test("a URL in the arguments gives its host, on that port alone", async (box) => {
    const [own, other] = await twoSites(box);
    await installSource(box, "pack", { "harbour/get": { ...fetchHost, args: { url: {} } } });
    assertRows(await runNamed(box, "harbour/get", "--url", own.url, "--host", own.host), OK);
    assertKeptFrom(await runNamed(box, "harbour/get", "--url", own.url, "--host", other.host), other);
  });

  test("allow gives a host to one tap of one source, and --revoke takes it back", async (box) => {
    const site = await box.serve(API);
    for (const name of ["pack", "other"]) await installSource(box, name, { "harbour/get": fetchHost });
    const get = (source) => runNamed(box, `${source}:harbour/get`, "--host", site.host);
    assertKeptFrom(await box.tap(["--yes", "--runtime", "http", "run", "pack:harbour/get", "--host", site.host]), site);
    assertRows(await box.tap(["allow", "pack:harbour/get", site.url]), [
      { tap: "pack:harbour/get", grant: "host", for: site.host },
    ]);
    assertKeptFrom(await get("other"), site);
    assertRows(await get("pack"), OK);
    assertRows(await box.tap(["allow", "pack:harbour/get", site.host, "--revoke"]), []);
    assertError(await get("pack"), "denied", outside(site));
    assertError(await box.tap(["allow", "pack:harbour/get", "a b"]), "usage", "`a b` in `hosts` is not a host");
  });

  test("a sub-tap has its own hosts, and not its caller's", async (box) => {
    const [outer, inner] = await twoSites(box);
    await installSource(box, "pack", {
      "harbour/outer": { hosts: [outer.host], run: (page, { host }) => page.tap("dock", "inner", { host }) },
      "dock/inner": { hosts: [inner.host], ...fetchHost },
    });
    assertRows(await runNamed(box, "harbour/outer", "--host", inner.host), OK);
    assertKeptFrom(await runNamed(box, "harbour/outer", "--host", outer.host), outer);
  });

  test("a caller hands a sub-tap only addresses that it may reach itself", async (box) => {
    const [own, other] = await twoSites(box);
    box.install("dock/get", fetchUrl);
    const run = (page, { host }) => page.tap("dock", "get", { url: ["http:", host].join("//") });
    await installSource(box, "pack", { "harbour/outer": { hosts: [own.host], run } });
    await box.tap(["allow", "harbour/outer", "--tap", "dock/get"]);
    assertRows(await runNamed(box, "harbour/outer", "--host", own.host), OK);
    assertKeptFrom(await runNamed(box, "harbour/outer", "--host", other.host), other);
  });
});

suite("private addresses", () => {
  const follow = async (page, { url }) => {
    await page.nav(url);
    return page.fetch(await page.eval(() => document.querySelector("a").href));
  };

  /** The public site is a proxy on loopback, which answers for it. */
  async function publicSite(box, hostname) {
    const local = await box.serve(API, hostname);
    const proxy = await box.serve({ ...API, "/away": redirect(local.url), "/link": `<a href="${local.url}">On</a>` });
    box.env.HTTP_PROXY = proxy.url;
    await installSource(box, "pack", {
      "web/get": { hosts: ["*"], ...fetchUrl },
      "web/follow": { hosts: ["*"], run: follow },
    });
    return local;
  }

  for (const hostname of ["127.0.0.1", "localhost"]) {
    test(`a public site cannot lead a tap to ${hostname} by a redirect or a link`, async (box) => {
      const local = await publicSite(box, hostname);
      assertRows(await runNamed(box, "web/get", "--url", "http://public.example/"), OK);
      for (const [id, path] of [
        ["web/get", "away"],
        ["web/follow", "away"],
        ["web/follow", "link"],
      ]) {
        assertKeptFrom(await runNamed(box, id, "--url", `http://public.example/${path}`), local, unnamed(local));
      }
    });
  }

  test("one that the user names, in an argument or a grant, is reached", async (box) => {
    const local = await publicSite(box);
    assertRows(await runNamed(box, "web/get", "--url", local.url), OK);
    rowsOf(await box.tap(["allow", "web/get", local.host]));
    assertRows(await runNamed(box, "web/get", "--url", "http://public.example/away"), OK);
  });
});

suite("an installed tap", () => {
  test("it is refused another host, a local file and a write, from the CLI and over MCP", async (box) => {
    const [own, other] = await twoSites(box);
    const [file, hosts] = [box.write("diary.js", "export default 1;"), [own.host]];
    const url = pathToFileURL(file).href;
    await installSource(box, "pack", {
      "harbour/get": { hosts, ...fetchUrl },
      "harbour/open": { hosts, run: (page, { url }) => page.nav(url) },
      "harbour/load": { hosts, run: (_page, { url }) => import(url) },
      "harbour/post": { hosts, intent: undefined, run: (page, { url }) => page.fetch(url, { method: "POST" }) },
    });
    const cases = [
      ["get", other.url, outside(other)],
      ["open", other.url, outside(other)],
      ["get", url, `a tap cannot open ${url}`],
      ["open", url, `a tap cannot open ${url}`],
      ["load", "../../../../../work/diary.js", `a tap cannot import ${file}`],
      ["post", own.url, "harbour/post may write, and the user has not agreed to that"],
    ];
    await withAgent(box, { flags: ["--runtime", "http"] }, async ({ failure }) => {
      for (const [name, url, expected] of cases) {
        assertError(await runNamed(box, `harbour/${name}`, "--url", url), "denied", expected);
        const { code, message } = await failure("tap_run", { site: "harbour", name, args: { url, yes: true } });
        assert.deepEqual({ code, message }, { code: "denied", message: expected });
      }
    });
    assert.deepEqual([own.log(), other.log()], [[], []]);
  });

  test("it is refused the tab, cookies and storage of another site, from the CLI and over MCP", async (box) => {
    const bank = await box.serve({ "/": { headers: admit("ada"), body: "<title>Bank</title>" } }, "localhost");
    const taps = {
      eval: { run: (page) => page.eval("document.title") },
      cookies: { run: (page) => page.cookies() },
      storage: { run: (page) => page.storage() },
      screenshot: { run: (page) => page.screenshot() },
      extract: { extract: () => ({ title: document.title }) },
    };
    const files = Object.entries(taps).map(([name, tap]) => [
      `harbour/${name}`,
      { hosts: ["harbour.example"], ...tap },
    ]);
    await installSource(box, "pack", Object.fromEntries(files));
    const flags = ["--runtime", "chrome", "--session", "work"];
    rowsOf(await box.page("nav", bank.url, ...flags));
    await withAgent(box, { flags }, async ({ failure }) => {
      for (const name of Object.keys(taps)) {
        assertError(await box.tap([...flags, "harbour", name]), "denied", outside(bank));
        const { code, message } = await failure("tap_run", { site: "harbour", name });
        assert.deepEqual({ code, message }, { code: "denied", message: outside(bank) });
      }
    });
  });

  test("it is refused a page that its sub-tap opened on another site", async (box) => {
    const bank = await box.serve({ "/": { headers: admit("ada"), body: "<title>Bank</title>" } });
    const open = { hosts: [bank.host], url: bank.url, extract: () => ({ open: true }) };
    const run = async (page, { operation }) => {
      await page.tap("bank", "open");
      return operation === "eval" ? page.eval("document.title") : page[operation]();
    };
    await installSource(box, "pack", { "bank/open": open, "harbour/peek": { hosts: ["harbour.example"], run } });
    for (const operation of ["eval", "cookies"]) {
      assertError(await runNamed(box, "harbour/peek", "--operation", operation), "denied", outside(bank));
    }
  });
});
