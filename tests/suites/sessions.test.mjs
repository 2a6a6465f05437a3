import assert from "node:assert/strict";
import { assertError, assertRows, BIN, gate, rowsOf, suite, test, until } from "../support/harness.mjs";

const BLANK = "no page is open, so this ran on a blank one";

const OPEN = {
  async run(page, { url }) {
    await page.nav(url);
    return page.eval(() => {
      window.opened = location.search;
      return { opened: window.opened };
    });
  },
};

const DETAIL = { run: (page) => page.eval(() => ({ opened: window.opened ?? "nothing" })) };

/** Installs `open` and `detail` for each site. */
async function shop(box, { sites = ["shop"], routes } = {}) {
  const server = await box.serve({ "/": "<title>Shop</title><h1>Shop</h1>", ...routes });
  for (const site of sites) {
    box.install(`${site}/open`, OPEN);
    box.install(`${site}/detail`, DETAIL);
  }
  return {
    ...server,
    async open(site, query, ...flags) {
      assertRows(await box.tap([site, "open", "--url", `${server.url}/${query}`, ...flags]), [{ opened: query }]);
    },
    detail: (site, ...flags) => box.tap([site, "detail", ...flags]),
  };
}

const tabs = async (box, ...flags) =>
  Object.fromEntries(rowsOf(await box.page("tabs", ...flags)).map((it) => [it.session, new URL(it.url).search]));

suite("sessions", () => {
  test("each session keeps its own page between commands, until it is closed", async (box) => {
    const { open, detail, url } = await shop(box);
    await open("shop", "?a", "--session", "a");
    await open("shop", "?b", "--session", "桌 b");
    assertRows(await detail("shop", "--session", "a"), [{ opened: "?a" }]);
    assertRows(await detail("shop", "--session", "桌 b"), [{ opened: "?b" }]);
    assert.deepEqual(await tabs(box), { a: "?a", "桌 b": "?b" });

    assertRows(await box.page("close", "--session", "桌 b"), [{ closed: true }]);
    assertRows(await box.page("close", "--session", "桌 b"), [{ closed: false }]);
    const [{ id, ...tab }, ...others] = rowsOf(await box.page("tabs"));
    assert.match(id, /^[0-9A-F]{32}$/);
    assert.deepEqual([tab, others], [{ session: "a", url: `${url}/?a`, title: "Shop" }, []]);
    assertRows(await detail("shop", "--session", "桌 b"), [{ opened: "nothing" }], [BLANK]);
  });

  test("with no session named, a `run` tap leaves its tab to its own site's next tap", async (box) => {
    const { open, detail } = await shop(box, { sites: ["shop", "news"] });
    await open("shop", "?first");
    assertRows(await detail("news"), [{ opened: "nothing" }], [BLANK]);
    await open("news", "?news");
    await open("shop", "?second");
    assertRows(await detail("shop"), [{ opened: "?second" }]);
    assertRows(await detail("shop"), [{ opened: "?second" }]);
    assertRows(await detail("news"), [{ opened: "?news" }]);
    assert.deepEqual(await tabs(box), { "site:shop": "?second", "site:news": "?news" });
  });

  test("a tap that opens no page acts on the one that `tap page` opened", async (box) => {
    const { detail, url } = await shop(box);
    rowsOf(await box.page("nav", url));
    rowsOf(await box.page("eval", "window.opened = 'by hand'"));
    assertRows(await detail("shop"), [{ opened: "by hand" }]);
    assertRows(await box.page("close"), [{ closed: true }]);
    assertRows(await box.page("tabs"), []);
  });

  test("an `extract` tap and a run that fails leave no tab, and do not disturb the site's", async (box) => {
    const { open, detail, url } = await shop(box);
    await open("shop", "?kept");
    box.install("shop/title", { url, needs: ["scripts"], extract: () => ({ title: document.title }) });
    box.install("shop/broken", {
      async run(page, { url }) {
        await page.nav(url);
        throw new Error("no luck");
      },
    });
    assertRows(await box.tap(["shop", "title"]), [{ title: "Shop" }]);
    assertError(await box.tap(["shop", "broken", "--url", url]), "script", /no luck/);
    assertRows(await detail("shop"), [{ opened: "?kept" }]);
    assert.deepEqual(await tabs(box), { "site:shop": "?kept" });
  });

  test("only the last eight sites keep a tab, and a named session is never one of those closed", async (box) => {
    const sites = Array.from({ length: 9 }, (_, index) => `site${index}`);
    const { open } = await shop(box, { sites });
    await open("site0", "?named", "--session", "desk");
    for (const site of sites) await open(site, `?${site}`);
    await until("the oldest has closed", async () => !("site:site0" in (await tabs(box))));
    const kept = Object.fromEntries(sites.slice(1).map((site) => [`site:${site}`, `?${site}`]));
    assert.deepEqual(await tabs(box), { desk: "?named", ...kept });
  });

  test("a session that is named as a site is not replaced by that site's runs with no session", async (box) => {
    const { open, detail } = await shop(box);
    await open("shop", "?named", "--session", "shop");
    await open("shop", "?other");
    assertRows(await detail("shop", "--session", "shop"), [{ opened: "?named" }]);
  });

  test("a session belongs to its profile, and listing another profile's tabs starts no browser", async (box) => {
    const { open } = await shop(box);
    await open("shop", "?a", "--session", "desk");
    assert.deepEqual(await tabs(box, "--profile", "work"), {});
    assert.deepEqual(
      (await box.daemon()).browsers.map((it) => it.browser),
      ["default"],
    );
  });

  test("runs on one session take turns", async (box) => {
    const { open, log, url } = await shop(box, { routes: { "/step": { json: {} } } });
    await open("shop", "?a", "--session", "desk");
    const file = box.writeTap({
      async run(page, { base }) {
        const turn = await page.eval(() => (window.turn ?? 0) + 1);
        await page.fetch(`${base}/step?${turn}`);
        await page.wait(200);
        return { turn: await page.eval(`window.turn = ${turn}`) };
      },
    });
    const turns = [1, 2, 3, 4, 5];
    const runs = await Promise.all(turns.map(() => box.tap(["run", file, "--base", url, "--session", "desk"])));
    assert.deepEqual(runs.map((it) => rowsOf(it)[0].turn).sort(), turns);
    assert.deepEqual(
      log().filter((it) => it.includes("/step")),
      turns.map((turn) => `GET /step?${turn}`),
    );
  });

  test("a run that waits for its turn may time out, and a busy session holds up no other", async (box) => {
    const held = gate();
    const { open, detail, url } = await shop(box, { routes: { "/held": held } });
    await open("shop", "?a", "--session", "desk");
    const file = box.writeTap({ run: (page) => page.eval(async () => (await fetch("/held")).json()) });
    const holder = box.start([BIN, "run", file, "--session", "desk"]);
    await held.reached;
    const late = await box.page("nav", `${url}/?late`, "--session", "desk", "--timeout", "1");
    assertError(late, "timeout", "the run passed its 1 s");
    await open("shop", "?b", "--session", "other");
    held.open({ json: { done: true } });
    assertRows(await holder.done, [{ done: true }]);
    assertRows(await detail("shop", "--session", "desk"), [{ opened: "?a" }]);
  });

  test("a tap cannot read a page outside its hosts that a session was left on", async (box) => {
    const { open, host } = await shop(box);
    await open("shop", "?a", "--session", "desk");
    box.install("other/detail", { ...DETAIL, hosts: ["other.test"] });
    const result = await box.tap(["other", "detail", "--session", "desk"]);
    assertError(result, "denied", `${host} is not among this tap's hosts`);
  });
});
