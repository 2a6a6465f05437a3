// integrations/runtimes/playwright.mjs supplies every override. The guide's own small runtime is on Playwright too.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe } from "node:test";
import { assertNoBackgroundTraffic, conform, differencesOf } from "../support/conformance.mjs";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";
import { blocksOf, ROOT } from "../support/manual.mjs";
import { addRuntime, addShippedRuntime, sharedSandboxWith } from "../support/shared-sandbox.mjs";

const installPlaywright = (box) => fs.symlinkSync(`${ROOT}node_modules`, path.join(box.folder, "node_modules"));

describe("conformance of playwright", () => {
  const box = sharedSandboxWith("playwright");
  installPlaywright(box);
  conform(box, { differences: differencesOf("playwright"), sessions: 2 });
});

suite(
  "playwright, started for one run",
  () => {
    test("the page's own calls and their replies can be read", async (box) => {
      installPlaywright(box);
      await addShippedRuntime(box, "playwright");
      const routes = {
        "/": `<button onclick="fetch('/tides', { method: 'PUT', body: 'Bodø', headers: { authorization: 'Bearer k' } })
          .then((reply) => reply.json())">Load</button>`,
        "/tides": ({ headers }) => ({ json: { height: 4, isSigned: headers.authorization === "Bearer k" } }),
      };
      const run = async (page, { base }) => {
        await page.nav(base);
        await page.click("Load");
        const { body } = await page.waitForResponse("/tides");
        const [{ method, status, type, sent, auth }] = await page.network();
        return { method, status, type, sent, auth, body, again: await page.fetch("/tides", { auth: "page" }) };
      };
      const body = { height: 4, isSigned: true };
      assertRows(await box.runOn(routes, { intent: "write", run }), [
        {
          method: "PUT",
          status: 200,
          type: "application/json",
          sent: "Bodø",
          auth: ["authorization"],
          body,
          again: body,
        },
      ]);
    });

    test("it sends nothing but the page's requests", async (box) => {
      installPlaywright(box);
      await addShippedRuntime(box, "playwright");
      await assertNoBackgroundTraffic(box);
    });

    test("a missing package is named, with how to install it", async (box) => {
      await addShippedRuntime(box, "playwright");
      const result = await box.runOn({ "/": "<p>" }, { run: (page, { base }) => page.nav(base) });
      const hint = "Run `npm install playwright-core` in the folder that holds playwright.mjs.";
      assertError(result, "no_browser", /cannot find the package playwright-core/, { hint });
    });

    test("the runtime of docs/own-runtime.md runs the guide's tap", async (box) => {
      installPlaywright(box);
      const saved = blocksOf("docs/own-runtime.md").filter(({ file }) => file);
      const [runtime, tap] = saved.map(({ file, text }) => box.write(file, text));
      const find = 'command -v "$TAP_CHROME" || command -v chromium || command -v google-chrome';
      await addRuntime(box, "tiny", process.execPath, runtime, execFileSync("sh", ["-c", find]).toString().trim());
      const site = await box.serve({
        "/": `<button onclick="document.title = event.isTrusted ? 'Clicked' : 'Forged'">More</button>`,
      });
      const result = await box.tap(["--runtime", "tiny", "--yes", "run", tap, "--url", site.url, "--text", "More"]);
      assertRows(result, [{ title: "Clicked" }]);
    });
  },
  { concurrency: 2 },
);
