// What a user or a tap spells in a way that nothing reads must not be passed over.
import assert from "node:assert/strict";
import { listOf, outcomes } from "../support/batch.mjs";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";

const unread = (name) => `this tap has no --${name}, and does not read it`;
const ROUTES = {
  "/": "<title>Quay</title><button onclick=\"fetch('/book', {method: 'POST'})\">Book</button>",
  "/book": { json: {} },
};
const writesIn = ({ site }) => site.log().filter((line) => !line.startsWith("GET"));

suite("a flag that the tap does not declare", () => {
  test("is refused unless the tap reads it, in every dialect", async (box) => {
    const at = ({ base }) => base;
    for (const [ignores, reads] of [
      [{ run: (_, { base }) => base.length }, { run: (_, args) => args.base && args.quay }],
      [
        { url: at, extract: () => document.title },
        { url: at, extract: ({ quay }) => quay },
      ],
      [
        { url: at, extract: (args) => args.limit },
        { url: (args) => `${args.base}/?${args.quay}`, extract: () => location.search.slice(1) },
      ],
      [
        { run: (page, args) => page.nav(args.base).then(() => page.eval((given) => given.base, args)) },
        { run: (page, args) => page.nav(args.base).then(() => page.eval((given) => given.quay, args)) },
      ],
      [{ transform: (_, { base }) => base }, { transform: (_, args) => Object.values(args).at(-2) }],
    ]) {
      const flags = ["--quay", "north", "--rows", "[]"].slice(0, ignores.transform ? 4 : 2);
      assertError(await box.runOn(ROUTES, ignores, flags), "usage", unread("quay"));
      assertRows(await box.runOn(ROUTES, reads, flags), [{ value: "north" }]);
    }
  });

  test("is refused before a write, even by a tap that catches errors", async (box) => {
    const book = { method: "POST" };
    for (const [tap, runtime] of [
      [{ run: (page, { base }) => page.fetch(`${base}/book`, { method: "POST" }).catch(() => "failed") }, "http"],
      [{ run: (_, { base }) => fetch(`${base}/book`, { method: "DELETE" }).then(() => "done") }, "http"],
      [{ run: (page, { base }) => page.nav(base).then(() => page.click("Book")) }, "chrome"],
      [{ url: ({ base }) => base, extract: () => fetch("/book", book) }, "chrome"],
    ]) {
      const result = await box.runOn(ROUTES, { intent: "write", ...tap }, ["--only", "mine", "--runtime", runtime]);
      assertError(result, "usage", unread("only"));
      assert.deepEqual(writesIn(result), []);
    }
  });

  test("reaches a tap that reads it only after its first step", async (box) => {
    async function run(page, args) {
      await page.fetch(`${args.base}/book`, { method: "POST" });
      return args.note;
    }
    assertRows(await box.runOn(ROUTES, { intent: "write", run }, ["--note", "late"]), [{ value: "late" }]);
  });

  test("that looks like --dry-run sends nothing, even where the tap sends all its arguments on", async (box) => {
    const tap = {
      intent: "write",
      needs: [],
      run: (page, args) => page.fetch(`${args.base}/book`, { method: "POST", body: { ...args } }),
    };
    for (const flag of ["DRY-RUN", "dryrun", "dry_mode", "dyr-run"]) {
      const result = await box.runOn(ROUTES, tap, [`--${flag}`]);
      assert.match(assertError(result, "usage", unread(flag)).hint, /^Did you mean --dry-run\?/);
      assert.deepEqual(writesIn(result), []);
    }
    const site = await box.serve(ROUTES);
    const args = { base: site.url, dry_run: true };
    box.install("quay/book", tap);
    assert.deepEqual(
      outcomes(await box.tap(["batch", "-", "--yes"], { input: listOf([{ tap: "quay/book", args }]) })),
      ["usage"],
    );
    await withAgent(box, { flags: ["--allow", "quay"] }, async ({ failure }) => {
      assert.equal((await failure("tap_run", { site: "quay", name: "book", args })).code, "usage");
    });
    assert.deepEqual(site.log(), []);
    assertRows(await box.run({ run: (_, args) => args.dry }, ["--dry"]), [{ value: "true" }]);
  });
});

suite("a field that a tap misspells", () => {
  test("is refused, and the hint has the right one", async (box) => {
    for (const [fields, path, meant] of [
      [{ health: { nonEmpty: ["a"] } }, "health.nonEmpty", "`non_empty`"],
      [{ health: { max_age: 3 } }, "health.max_age", "min_rows, non_empty"],
      [{ heatlh: { min_rows: 1 } }, "heatlh", "`health`"],
      [{ min_rows: 1 }, "min_rows", "health: { min_rows"],
      [{ Schema: { a: "string" } }, "Schema", "`schema`"],
      [{ host: ["example.com"] }, "host", "`hosts`"],
      [{ wait_for: "li" }, "wait_for", "`waitFor`"],
      [{ args: { a: { requierd: true } } }, "args.a.requierd", "`required`"],
      [{ args: [{ name: "a", enum: ["b"] }] }, "args.a.enum", "`choices`"],
      [{ schema: { type: "object", properties: { a: { minimun: 1 } } } }, "schema.properties.a.minimun", "`minimum`"],
    ]) {
      const { hint } = assertError(
        await box.run({ ...fields, run: () => 1 }),
        "script",
        `a tap has no field \`${path}\``,
      );
      assert(hint.includes(meant), hint);
    }
  });

  test("one that is like none of ours is the tap's own", async (box) => {
    const own = {
      tags: ["sea"],
      author: "ada",
      urls: [],
      url: "",
      content: 1,
      args: { a: { desc: "A", optional: true } },
    };
    assertRows(await box.run({ ...own, run: () => 1 }), [{ value: 1 }]);
  });
});
