import assert from "node:assert/strict";
import { assertError, assertOutput, assertRows, inTurn, lines, silence, suite, test } from "../support/harness.mjs";

const SHIPS = { "/": "<title>Harbour</title><ul><li>Ada<li>Bea</ul>" };
const NAMES = [{ name: "Ada" }, { name: "Bea" }];
const url = ({ base }) => base;

suite("extract", () => {
  const body = 'return [...document.querySelectorAll("li")].map((li) => ({ name: li.textContent }));';
  const forms = {
    "an arrow": `extract: () => { ${body} }`,
    "an async arrow": `extract: async (args) => { ${body} }`,
    "a function": `extract: function (args) { ${body} }`,
    "a named async function": `extract: async function read() { ${body} }`,
    "a method": `extract(args) { ${body} }`,
    "an async method": `async extract() { ${body} }`,
    "a method with a quoted name": `"extract"() { ${body} }`,
    "an arrow that ends in a comment": `extract: () => { ${body} // done\n}`,
  };
  for (const [form, source] of Object.entries(forms)) {
    test(`extract may be ${form}`, async (box) => {
      assertRows(await box.runOn(SHIPS, `export default { url: (args) => args.base, ${source} };`), NAMES);
    });
  }

  test("a url that is text is opened as it stands", async (box) => {
    const site = await box.serve(SHIPS);
    const result = await box.run({ url: `${site.url}/?tide=low`, extract: () => ({ title: document.title }) });
    assertRows(result, [{ title: "Harbour" }]);
    assert.deepEqual(site.log(), ["GET /?tide=low"]);
  });

  test("extract has a limit of 20 unless the user or the tap sets one", async (box) => {
    const tap = { url, extract: ({ limit }) => ({ limit }) };
    assertRows(await box.runOn(SHIPS, tap), [{ limit: 20 }]);
    assertRows(await box.runOn(SHIPS, tap, ["--limit", "3"]), [{ limit: 3 }]);
    assertRows(await box.runOn(SHIPS, { ...tap, args: { limit: { type: "int", default: 7 } } }), [{ limit: 7 }]);
  });

  test("a closure fails in extract, and the hint says why", async (box) => {
    const source = "const port = 1;\nexport default { url: (args) => args.base, extract: () => ({ port }) };";
    assertError(await box.runOn(SHIPS, source), "script", /^ReferenceError: '?port'? is not defined \(at .*:2:\d+\)$/, {
      hint: "This function runs in the page, where the file's other names do not exist. Pass them as arguments.",
    });
  });

  test("a waitFor that is on the page lets extract run", async (box) => {
    const result = await box.runOn(SHIPS, { url, waitFor: "ul li", extract: () => ({ title: document.title }) });
    assertRows(result, [{ title: "Harbour" }]);
  });

  test("a waitFor that is missing is not_found with no rows, and a warning with some", async (box) => {
    const message = "nothing on the page matches the tap's `waitFor`, .chart";
    const tap = { url, waitFor: ".chart" };
    const none = await box.runOn(SHIPS, { ...tap, extract: () => [...document.querySelectorAll(".chart")] });
    assertError(none, "not_found", message);
    const some = await box.runOn(SHIPS, { ...tap, extract: () => ({ title: document.title }) });
    assertRows(some, [{ title: "Harbour" }], [message]);
  });

  test("extract is tried again while an API gives no rows", async (box) => {
    const routes = { ...SHIPS, "/api": inTurn({ json: [] }, { json: NAMES }) };
    assertRows(await box.runOn(routes, { url, extract: async () => (await fetch("/api")).json() }), NAMES);
  });

  test("extract is not tried again on a page that cannot change", async (box) => {
    const extract = () => {
      console.log("try");
      return [...document.querySelectorAll(".chart")];
    };
    assertOutput(await box.runOn(SHIPS, { url, extract }), "[]\n", "try\n");
  });

  test("an extract that has sent a POST is not tried again", async (box) => {
    const extract = async () => (await fetch("/api", { method: "POST" })).json();
    const result = await box.runOn({ ...SHIPS, "/api": { json: [] } }, { url, extract });
    assertRows(result, []);
    assert.deepEqual(result.site.log(), ["GET /", "POST /api"]);
  });

  test("extract ends at the tap's timeout", async (box) => {
    const result = await box.runOn({ "/api": silence }, { url, timeout: 300, extract: () => fetch("/api") });
    assertError(result, "timeout", "extract did not finish in 0.3 s");
  });
});

suite("taps that run on the host", () => {
  for (const entry of ["run", "tap"]) {
    test(`${entry} is given the page and the arguments, with the tap as this`, async (box) => {
      const source = `export default {
        intent: "read",
        port: "Oslo",
        greet(name) { return name + " in " + this.port; },
        async ${entry}(page, args) { return { text: this.greet(args.ship), nav: typeof page.nav }; },
      };`;
      assertRows(await box.run(source, ["--ship", "Ada"]), [{ text: "Ada in Oslo", nav: "function" }]);
    });
  }

  test("nothing is opened for run, even if the tap has a url", async (box) => {
    const result = await box.runOn(SHIPS, {
      url,
      args: { base: {} },
      run: (page) => page.eval(() => ({ at: location.href })),
    });
    assertRows(result, [{ at: "about:blank" }]);
    assert.deepEqual(result.site.log(), []);
  });

  test("run is never run twice", async (box) => {
    const run = async (page, { base }) => (await page.fetch(`${base}/api`)).ships.length;
    const result = await box.runOn({ "/api": { json: {} } }, { run });
    assertError(result, "script", /^TypeError: /);
    assert.deepEqual(result.site.log(), ["GET /api"]);
  });

  test("transform is given the rows and the arguments", async (box) => {
    const transform = (rows, { flag }) => rows.map(({ name }) => ({ name, flag }));
    assertRows(await box.run({ transform }, ["--flag", "NO"], { input: JSON.stringify(NAMES) }), [
      { name: "Ada", flag: "NO" },
      { name: "Bea", flag: "NO" },
    ]);
  });

  test("cleanup follows a success, on the page that was left open", async (box) => {
    const result = await box.runOn(SHIPS, {
      run: async (page, { base }) => ({ status: (await page.nav(base)).status }),
      cleanup: async (page) => console.log(await page.eval("document.title")),
    });
    assertOutput(result, '[{"status":200}]\n', "Harbour\n");
  });

  test("cleanup follows a failure, and the failure is what is reported", async (box) => {
    const result = await box.run({
      run: () => Promise.reject(Object.assign(new Error("aground"), { code: "not_found", hint: "Wait." })),
      cleanup: () => console.log("tidy"),
    });
    assertError(result, "not_found", "aground");
    assert.equal(result.stderr, lines("tidy", '{"error":{"code":"not_found","message":"aground","hint":"Wait."}}'));
  });

  test("cleanup follows a run that has timed out", async (box) => {
    const tap = { run: (page) => page.wait(600_000), cleanup: () => console.log("tidy") };
    const result = await box.run(tap, ["--timeout", "0.5"]);
    assertError(result, "timeout", "the run passed its 0.5 s");
    assert.equal(result.stderr.split("\n")[0], "tidy");
  });

  test("a cleanup that fails is a warning, and the rows stand", async (box) => {
    const cleanup = () => Promise.reject("no broom");
    assertRows(await box.run({ run: () => ({ a: 1 }), cleanup }), [{ a: 1 }], ["cleanup failed: no broom"]);
  });

  test("a tap that names a runtime we lack is unsupported", async (box) => {
    assertError(await box.run({ runtime: "macos", run: () => [] }), "unsupported", "the tap needs the macos runtime");
  });

  test("a tap that needs what http lacks is refused before it starts", async (box) => {
    const result = await box.runOn(SHIPS, { needs: ["pointer"], run: (page, { base }) => page.nav(base) });
    assertError(result, "unsupported", "the tap needs pointer, which the http runtime lacks");
    assert.deepEqual(result.site.log(), []);
  });
});

suite("what a tap returns", () => {
  test("one object is one row, and null or undefined is none", async (box) => {
    assertRows(await box.run({ run: () => ({ a: 1 }) }), [{ a: 1 }]);
    assertRows(await box.run({ run: () => null }), []);
    assertRows(await box.run({ run: () => {} }), []);
  });

  test("a row that is no object stands in a column named value", async (box) => {
    const rows = ["Ada", 0, false, [1, 2]].map((value) => ({ value }));
    assertRows(await box.run({ run: () => ["Ada", 0, null, false, [1, 2]] }), rows);
  });

  test("values keep their JSON types", async (box) => {
    const run = () => ({ text: "007", number: 1.5, yes: true, nested: { list: [null] }, day: new Date(0) });
    const row = { text: "007", number: 1.5, yes: true, nested: { list: [null] }, day: "1970-01-01T00:00:00.000Z" };
    assertRows(await box.run({ run }), [row]);
  });

  test("half an emoji becomes a replacement character", async (box) => {
    assertRows(await box.run({ run: () => ({ text: "a🚀".slice(0, 2) }) }), [{ text: "a\ufffd" }]);
  });

  test("promises in place of rows are an error, not empty rows", async (box) => {
    const result = await box.run({ run: () => [Promise.resolve({ a: 1 })] });
    assertError(await box.run({ extract: () => new Set(["a"]) }), "script", "the tap gave a Set where a row should be");
    assertError(result, "script", "the tap gave a Promise where a row should be", {
      hint: "Wait for them all with Promise.all.",
    });
  });

  test("keys follow the declared columns, and the others come after", async (box) => {
    const run = () => [
      { z: 1, a: 2, b: 3 },
      { y: 4, b: 5, a: 6 },
    ];
    assertOutput(await box.run({ columns: ["b", "a"], run }), '[{"b":3,"a":2,"z":1},{"b":5,"a":6,"y":4}]\n');
  });
});
