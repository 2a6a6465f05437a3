// What is peculiar to the http runtime. What every runtime does is in tests/conformance.
import assert from "node:assert/strict";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";

/** Opens a page, and gives the run whose one row holds, as `got`, what `act` gave. */
function onPage(box, reply, act) {
  const source = `export default {
    intent: "read",
    schema: { got: "any" },
    async run(page, args) {
      await page.nav(args.base);
      return { got: await (${act})(page, args) };
    },
  };`;
  return box.runOn({ "/": reply }, source);
}

const assertGot = (result, got, warnings) => assertRows(result, [{ got }], warnings);

suite("a page without scripts or layout", () => {
  test("the page's own scripts do not run", async (box) => {
    const html = '<title>Sent</title><script>document.title = "Changed"</script>';
    assertGot(await onPage(box, html, (page) => page.eval("document.title")), "Sent");
  });

  test("a question that takes a browser is a warning with rows, and unsupported with none", async (box) => {
    const routes = { "/": "<p>Quay</p><script>window.ships = [{ name: 'Ada' }]</script>" };
    const url = ({ base }) => base;
    const message = "the tap asked for window.ships, which takes a browser to answer";
    const some = await box.runOn(routes, { url, extract: () => window.ships ?? { name: "none" } });
    assertRows(some, [{ name: "none" }], [message]);
    assertError(await box.runOn(routes, { url, extract: () => window.ships ?? [] }), "unsupported", message);
  });

  test("a refusal that the tap catches is still reported", async (box) => {
    const act = (page) => page.eval(() => document.body.getBoundingClientRect()).catch(({ code }) => code);
    assertGot(await onPage(box, "<p>", act), "unsupported", [
      "the tap asked for element.getBoundingClientRect, which takes a browser to answer",
    ]);
  });

  test("waitFor is not_found for what is not there, and the hint names the cause", async (box) => {
    const result = await onPage(box, "<p>", (page) => page.waitFor(".chart"));
    assertError(result, "not_found", 'nothing on the page matches ".chart"', {
      hint: "The page's own scripts do not run here. If they add this, use a browser runtime.",
    });
  });

  test("nothing but the document is fetched", async (box) => {
    const result = await onPage(box, "<img src=/flag.png>", (page) => page.waitForNetwork().then(() => "idle"));
    assertGot(result, "idle");
    assert.deepEqual(result.site.log(), ["GET /"]);
  });

  test("find gives nulls for where an element is", async (box) => {
    const act = async (page) => (await page.find("Quay")).map((it) => [it.box, it.center, it.visible_in_viewport]);
    assertGot(await onPage(box, "<p>Quay", act), [[null, null, null]]);
  });

  test("a dialog with no answer waiting is dismissed", async (box) => {
    const act = (page) => page.dialog(true, "Ada").then(() => page.eval(() => [prompt("Name?"), prompt("Again?")]));
    assertGot(await onPage(box, "<p>", act), ["Ada", null]);
  });
});

suite("what http cannot do", () => {
  test("capabilities lists what it really has", async (box) => {
    assertRows(await box.run({ run: (page) => page.capabilities() }), [
      {
        protocol: "1.0",
        runtime: "http",
        kernel: ["eval", "nav", "wait", "tap", "capabilities"],
        stdlib: ["dialog", "fetch", "find", "cookies", "download", "waitFor", "waitForNetwork", "ssrState", "storage"],
      },
    ]);
  });

  const needs = {
    pointer: ["pointer", "click", "hover", "scroll", "select", "upload"],
    keyboard: ["keyboard", "type", "fill", "pressKey"],
    screenshot: ["screenshot"],
  };
  for (const [need, names] of Object.entries(needs)) {
    for (const name of names) {
      test(`${name} is unsupported, and the hint says what would serve`, async (box) => {
        const result = await box.run({ run: (page, { name }) => page[name]("a", "b") }, ["--name", name]);
        assertError(result, "unsupported", `the http runtime cannot do \`${name}\``, {
          hint: `It needs a runtime with \`${need}\`: a browser, such as --runtime chrome.`,
        });
      });
    }
  }
});
