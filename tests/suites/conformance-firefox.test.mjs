// integrations/runtimes/firefox.mjs supplies the primitives alone, so all that works here is composed on them.
import { describe } from "node:test";
import { assertNoBackgroundTraffic, conform, differencesOf } from "../support/conformance.mjs";
import { assertError, assertRows, suite, test, typed } from "../support/harness.mjs";
import { gap, slowly } from "../support/markup.mjs";
import { addShippedRuntime, sharedSandboxWith } from "../support/shared-sandbox.mjs";

const WORKBENCH = {
  "/": {
    headers: { "set-cookie": "berth=7" },
    body: `<!doctype html><script id=__NEXT_DATA__ type=application/json>{"tide":4}</script>
      <script>localStorage.ship = "Ada"; var seen = {}</script>
      <button onclick="seen.click = event.isTrusted">Go</button>
      <b onmouseover="seen.hover = event.isTrusted">Menu</b>
      <input id=field onkeydown="seen.key = event.isTrusted && event.key">
      <select id=port><option>A<option>B</select><input id=file type=file>
      <button onclick="seen.answer = prompt('Name?')">Ask</button>
      <button onclick="fetch('/slow').then(() => { seen.loaded = true })">Load</button>
      <button onclick="setTimeout(() => { late.textContent = 'Arrived' }, 300)">Call</button><p id=late></p>${gap(3000)}`,
  },
  "/slow": slowly({ json: 1 }, 800),
  "/data": ({ headers }) => ({ json: headers.cookie }),
  "/note": typed("text/plain", "潮"),
};

/** Tries each of the 16 operations, and gives a row for each that says whether it had its effect. */
async function tryOperations(page, { base, file }) {
  const after = (work, check) => work.then(() => page.eval(check));
  const trials = {
    click: () => after(page.click("Go"), "seen.click"),
    hover: () => after(page.hover("Menu"), "seen.hover"),
    type: () => after(page.type("#field", "Ada"), "field.value === 'Ada'"),
    scroll: () => after(page.scroll("down", 400), "scrollY === 400"),
    pressKey: () => after(page.pressKey("Escape"), "seen.key === 'Escape'"),
    select: () => after(page.select("#port", "B"), "port.value === 'B'"),
    upload: () => after(page.upload("#file", file), "file.files[0].text().then((text) => text === 'cargo')"),
    dialog: () => page.dialog(true, "Ada").then(() => after(page.click("Ask"), "seen.answer === 'Ada'")),
    fetch: async () => (await page.fetch("/data")) === "berth=7",
    find: async () => (await page.find("menu"))[0].tag === "b",
    cookies: async () => (await page.cookies()).some(({ name, value }) => name === "berth" && value === "7"),
    download: async () => (await page.download("/note")) === "潮",
    waitFor: () => page.click("Call").then(() => after(page.waitFor("Arrived"), "late.textContent === 'Arrived'")),
    waitForNetwork: () => page.click("Load").then(() => after(page.waitForNetwork(60_000), "seen.loaded")),
    ssrState: async () => (await page.ssrState("__NEXT_DATA__")).tide === 4,
    storage: async () => (await page.storage()).ship === "Ada",
  };
  await page.nav(base);
  const rows = [];
  for (const operation of (await page.capabilities()).stdlib) {
    rows.push({ operation, works: await trials[operation]().catch(({ code, message }) => `${code}: ${message}`) });
  }
  return rows;
}

describe("conformance of firefox", () => {
  conform(sharedSandboxWith("firefox"), { differences: differencesOf("firefox"), sessions: 2 });
});

suite(
  "firefox, started for one run",
  () => {
    test("each of the 16 operations works", async (box) => {
      await addShippedRuntime(box, "firefox");
      const result = await box.runOn(WORKBENCH, { run: tryOperations }, ["--file", box.write("a.txt", "cargo")]);
      const operations = `click hover type scroll pressKey select upload dialog fetch find cookies download waitFor
        waitForNetwork ssrState storage`.split(/\s+/);
      assertRows(
        result,
        operations.map((operation) => ({ operation, works: true })),
      );
    });

    test("a tap fills in a form, sends it and reads the result", async (box) => {
      await addShippedRuntime(box, "firefox");
      const routes = {
        "/": `<form method=post action=/book><label>Ship's name <input name=ship></label>
          <label>Port <select name=port><option>Oslo<option>Bodø</select></label><button>Book</button></form>`,
        "/book": ({ body }) => `<h1>${[...new URLSearchParams(body).values()].join(" sails to ")}</h1>`,
      };
      const run = async (page, { base }) => {
        await page.nav(base);
        await page.type("Ship's name", "Tärna");
        await page.select("Port", "Bodø");
        await page.click("Book");
        return page.eval(() => ({
          result: document.querySelector("h1").textContent,
          isFirefox: navigator.userAgent.includes("Firefox/"),
        }));
      };
      assertRows(await box.runOn(routes, { intent: "write", run }), [
        { result: "Tärna sails to Bodø", isFirefox: true },
      ]);
    });

    test("keys still press buttons after Tab has left the page, and a demand for a password is a 401", async (box) => {
      await addShippedRuntime(box, "firefox");
      const routes = {
        "/": "<button>Only</button>",
        "/locked": {
          status: 401,
          headers: { "www-authenticate": "Basic realm=quay" },
          body: "<input type=checkbox><script>document.querySelector('input').focus()</script>",
        },
      };
      const run = async (page, { base }) => {
        await page.nav(base);
        for (const key of ["Tab", "Tab", "Tab"]) await page.pressKey(key);
        const { status } = await page.nav("/locked");
        await page.pressKey("Space");
        const isChecked = await page.eval("document.querySelector('input').checked");
        await page.nav(base);
        return { status, isChecked };
      };
      assertRows(await box.runOn(routes, { run }), [{ status: 401, isChecked: true }]);
    });

    test("it sends nothing but the page's requests", async (box) => {
      await addShippedRuntime(box, "firefox");
      await assertNoBackgroundTraffic(box);
    });

    test("a browser that is not there is named", async (box) => {
      await addShippedRuntime(box, "firefox");
      box.env.FIREFOX = "no-such-firefox";
      const result = await box.runOn({ "/": "<p>" }, { run: (page, { base }) => page.nav(base) });
      assertError(result, "no_browser", /cannot start no-such-firefox/);
    });
  },
  { concurrency: 2 },
);
