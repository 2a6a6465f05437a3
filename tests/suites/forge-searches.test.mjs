// A forged search takes flags, and tells no matches from a broken page.
import assert from "node:assert/strict";
import { RESERVED_FLAGS } from "../../forge/js/arguments.js";
import { assertTitles, books, card, forged, layout, parameter, shelf } from "../support/catalogue.mjs";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";

const ALL = books(30);
const matching = (words) => ALL.filter((it) => it.title.toLowerCase().includes(words.toLowerCase()));
/** A search page, which shows `none` in place of an empty list. */
const results = (words, none = "<p>No results found.</p>") =>
  matching(words).length ? shelf(matching(words)) : layout(`<h1>Books</h1>${none}`);
const search = (none) => (request) => results(parameter(request, "q"), none);

suite("a forged search", () => {
  test("gives many rows, one row and none, and sends any text as one value", async (box) => {
    const site = await box.serve({ "/": search() });
    const run = await forged(box, site, "/?q=harbour");
    assertTitles(await run(), matching("harbour"));
    assertTitles(await run("--q", "meadow"), matching("meadow"));
    assertTitles(await run("--q", "jade lantern"), [ALL[19]]);
    const odd = "a&page=2#{{q}} 100% é";
    assertRows(await run("--q", odd), []);
    assert.deepEqual([...new URLSearchParams(site.requests.at(-1).query)], [["q", odd]]);
  });

  test("has a flag for each of the user's parameters, with a prefix where the name is taken", async (box) => {
    const site = await box.serve({ "/": search() });
    const run = await forged(box, site, "/?q=harbour&profile=used&page=1&utm_source=mail&format=html");
    const flags = (await run("--help")).stdout.split("Shared flags")[0].match(/(?<=^ +--)[\w-]+/gm);
    assert.deepEqual(flags.toSorted(), ["all", "pages", "q", "site_profile"]);
    await run("--site_profile", "new");
    assert.equal(parameter(site.requests.at(-1), "profile"), "new");
  });

  test("every shared flag is known to be taken", async (box) => {
    const flags = (await box.tap(["--help"])).stdout.match(/(?<=^ +(?:-\w, )?--)[a-z-]+/gm);
    assert.deepEqual(
      flags.filter((flag) => !RESERVED_FLAGS.includes(flag) && flag !== "version"),
      [],
    );
  });

  test("--arg marks a value in the path, and one that is nowhere is refused", async (box) => {
    const site = await box.serve({ "/find/harbour/all": results("harbour"), "/find/a%2Fb/all": results("meadow") });
    const run = await forged(box, site, "/find/harbour/all", "--arg", "word=harbour");
    assertTitles(await run("--word", "a/b"), matching("meadow"));
    assertError(await run("--word", ".."), "usage", '--word cannot be ".."');
    const words = ["forge", `${site.url}/find/harbour/all`, "--arg", "word=quay", "--as", "a/b", "--runtime", "http"];
    assertError(await box.tap(words), "usage", /^the value of --arg word is neither in the address/);
  });

  test("--arg marks a value in the fragment, and in the API call behind the page", async (box) => {
    box.runtime = "auto";
    const page = `${shelf([])}<script>
      fetch("/api", { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ text: location.hash.split("/")[2] }) })
        .then((it) => it.json()).then(({ hits }) => { document.querySelector("ul").innerHTML = hits.map(${card}).join("") })</script>`;
    const api = ({ body }) => ({ json: { hits: matching(JSON.parse(body).text) } });
    const run = await forged(
      box,
      await box.serve({ "/": page, "/api": api }),
      "/#/find/harbour",
      "--arg",
      "word=harbour",
    );
    assertTitles(await run("--word", "meadow"), matching("meadow"));
    assertRows(await run("--word", '"}'), []);
  });

  test("where the site says nothing of an empty list, the forged arguments are the control", async (box) => {
    const routes = { "/": search("") };
    const site = await box.serve(routes);
    const run = await forged(box, site, "/?q=harbour");
    assertRows(await run("--q", "zebra"), []);
    assert.deepEqual(site.log(), ["GET /?q=zebra", "GET /?q=harbour"]);
    routes["/"] = layout("<h1>Books</h1>");
    for (const flags of [[], ["--q", "zebra"]]) assertError(await run(...flags), "drift", /has no list/);
    routes["/"] = results("zebra");
    assertRows(await run(), []);
  });

  for (const [kind, page] of Object.entries({
    "shows an error": layout("<h1>Books</h1><p>No results. An error occurred, so try again later.</p>"),
    "is blank": "<title>Books</title>",
    "is another page": `<h1>Our story</h1><p>${"We have sold books for a long time. ".repeat(30)}</p>`,
  })) {
    test(`a page that ${kind} is no empty result`, async (box) => {
      const route = (request) => (parameter(request, "q") === "harbour" ? results("harbour") : page);
      const run = await forged(box, await box.serve({ "/": route }), "/?q=harbour");
      assertError(await run("--q", "meadow"), "drift", /no list/);
    });
  }

  test("over MCP it takes three calls, and a cut list says that there is more", async (box) => {
    const site = await box.serve({ "/find/harbour": results("harbour"), "/find/the": results("the") });
    await withAgent(box, { flags: ["--runtime", "http"] }, async ({ client, call, text }) => {
      assert(JSON.stringify(await client.listTools()).length <= 12 * 1024);
      const report = await text("forge_inspect", {
        url: `${site.url}/find/harbour`,
        args: { word: "harbour" },
        examples: { writer: ALL[0].author, name: ALL[0].title },
      });
      assert(Buffer.byteLength(report) <= 6 * 1024);
      const { draft: code } = JSON.parse(report);
      assert.equal((await call("forge_verify", { code })).count, 10);
      await call("forge_save", { site: "books", name: "find", code });
      const { columns, rows, more } = await call("tap_run", {
        site: "books",
        name: "find",
        args: { word: "the", limit: 2 },
      });
      assert.deepEqual([rows.map((it) => it[columns.indexOf("writer")]), more], [[ALL[0].author, ALL[1].author], true]);
    });
  });
});
