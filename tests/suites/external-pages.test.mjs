// What the host composes and checks for a browser that has only the primitives. Firefox is such a one.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { assertError, assertRows, redirect, rowsOf, suite, test, typed } from "../support/harness.mjs";

const FIREFOX = fileURLToPath(new URL("../../integrations/runtimes/firefox.mjs", import.meta.url));

function onFirefox(name, body) {
  test(name, async (box) => {
    rowsOf(await box.tap(["runtime", "add", "firefox", "--", process.execPath, FIREFOX]));
    await body(Object.assign(box, { runtime: "firefox" }));
  });
}

const SIGNS_IN = { headers: { "set-cookie": "key=1; HttpOnly" }, body: "<p>Welcome" };
const whoAsks = ({ headers }) => ({ json: { user: headers.cookie === "key=1" ? "ada" : "guest" } });

suite(
  "a browser with the primitives alone",
  () => {
    onFirefox("`fetch` carries the page's HttpOnly cookie, and says so where it cannot", async (box) => {
      const sibling = await box.serve({ "/me": whoAsks });
      const run = async (page, { base, sibling }) => {
        await page.nav(base);
        return [
          await page.fetch("/me"),
          await page.fetch("/me", { method: "POST", body: { n: 1 } }),
          await page.fetch(sibling),
        ];
      };
      const result = await box.runOn({ "/": SIGNS_IN, "/me": whoAsks }, { run }, ["--sibling", `${sibling.url}/me`]);
      const warning = `a request to ${sibling.host} went without the browser's cookies, which the firefox runtime cannot give`;
      assertRows(result, [{ user: "ada" }, { user: "ada" }, { user: "guest" }], [warning]);
    });

    onFirefox("a `fetch` through the page is not redirected out of the tap's hosts", async (box) => {
      const stranger = await box.serve({ "/": { json: 1 } }, "localhost");
      const run = (page, { base }) => page.nav(base).then(() => page.fetch("/away"));
      const result = await box.runOn({ "/": "<p>", "/away": redirect(stranger.url) }, { run });
      assertError(result, "denied", `${stranger.host} is not among this tap's hosts`);
      assert.deepEqual(stranger.log(), []);
    });

    onFirefox("a page outside the tap's hosts is neither read nor clicked", async (box) => {
      const page = `<button onclick="fetch('/clicked')" style="width: 100%; height: 100%">Secret</button>`;
      const stranger = await box.serve({ "/": page }, "localhost");
      const run = async (page, { base }) => {
        await page.nav(base);
        await page.click("Leave");
        const steps = [() => page.eval("document.body.innerText"), () => page.pointer(50, 50), () => page.screenshot()];
        for (const step of steps) console.error(await step().catch((error) => error.code));
        return { done: true };
      };
      const result = await box.runOn({ "/": `<a href="${stranger.url}">Leave</a>` }, { run });
      assertError(result, "denied", `${stranger.host} is not among this tap's hosts`);
      assert.equal(result.stderr.match(/^denied$/gm)?.length, 3, result.stderr);
      assert(!stranger.log().includes("GET /clicked"));
    });

    onFirefox("a sign-in form and an error page are named, and are no empty list", async (box) => {
      const form =
        '<title>Sign in</title><form><input name="user"><input type="password"><button>Sign in</button></form>';
      const routes = { "/orders": redirect("/login"), "/login": form, "/gone": { status: 404, body: "<p>Not found" } };
      const tap = { run: (page, { base, path }) => page.nav(base + path).then(() => page.eval("[]")) };
      assertError(await box.runOn(routes, tap, ["--path", "/orders"]), "login_required", /login/);
      assertError(await box.runOn(routes, tap, ["--path", "/gone"]), "http_status", /answered 404/);
    });

    onFirefox("a write that ends with its click is answered before the browser closes", async (box) => {
      let isAnswered = false;
      const routes = {
        "/": `<button onclick="setTimeout(() => fetch('/pay', { method: 'POST' }), 20)">Pay</button>`,
        "/pay": async () => {
          await new Promise((resolve) => setTimeout(resolve, 1500));
          isAnswered = true;
          return typed("text/plain", "paid");
        },
      };
      const run = (page, { base }) => page.nav(base).then(() => page.click("Pay"));
      const result = await box.runOn(routes, { intent: "write", run });
      assertRows(result, []);
      assert.deepEqual([isAnswered, result.site.log().filter((line) => line === "POST /pay").length], [true, 1]);
    });

    onFirefox("a write that times out after its click has an unknown outcome", async (box) => {
      const run = async (page, { base }) => {
        await page.nav(base);
        await page.click("Pay");
        await page.wait("false", 100);
      };
      const result = await box.runOn({ "/": "<button>Pay</button>" }, { intent: "write", run });
      assertError(result, "outcome_unknown", /^a write may or may not have taken effect/);
    });

    onFirefox("`tap page` keeps its page between commands, and `tap read` renders one", async (box) => {
      const script = "<script>document.body.append('Made by ' + navigator.userAgent.match(/Firefox/))</script>";
      const site = await box.serve({ "/": `<title>Quay</title><body><label>Name <input></label>${script}` });
      const page = (...words) => box.page(...words, "--runtime", "firefox");
      rowsOf(await page("nav", site.url));
      rowsOf(await page("type", "Name", "Tärna"));
      assertRows(await page("eval", "document.querySelector('input').value"), [{ value: "Tärna" }]);
      const [{ session, url, title }] = rowsOf(await page("tabs"));
      assert.deepEqual([session, url, title], ["default", `${site.url}/`, "Quay"]);
      assert.match(
        (await box.tap(["read", site.url, "--full", "--runtime", "firefox", "--bound", "settle=2"])).stdout,
        /Made by Firefox/,
      );
    });
  },
  { concurrency: 2 },
);
