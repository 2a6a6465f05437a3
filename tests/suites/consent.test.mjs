import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { assertError, assertRows, rowsOf, suite, tapSource, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { openOffice } from "../support/office.mjs";
import { delivered, installSource, runNamed, writeSource } from "../support/sources.mjs";

const BOOKED = [{ booked: true }];
const BOOK = { intent: "write", run: (page, { base }) => page.fetch(`${base}/book`, { method: "POST" }) };
const callBook = (page, { base }) => page.tap("harbour", "book", { base });
const assertUnagreed = (result, id = "harbour/book") =>
  assertError(result, "denied", `${id} may write, and the user has not agreed to that`);
const stopped = (step) => [{ dry_run: true, stopped_before: step }];

async function harbour(box, files = {}) {
  const site = await box.serve({ "/": "<button>Book</button><input>", "/book": { json: BOOKED } });
  await installSource(box, "pack", { "harbour/book": BOOK, ...files });
  return { site, run: (name, ...words) => runNamed(box, `harbour/${name}`, "--base", site.url, ...words) };
}

suite("consent", () => {
  test("with no terminal a write is denied, whatever is piped in, and --yes agrees for one run", async (box) => {
    const { site, run } = await harbour(box);
    assertUnagreed(await box.tap(["harbour", "book", "--base", site.url], { input: "y\n" }));
    assertRows(await run("book", "--yes"), BOOKED);
    assertUnagreed(await run("book"));
    assert.deepEqual(site.log(), ["POST /book"]);
  });

  test("a grant lasts until it is revoked", async (box) => {
    const { run } = await harbour(box);
    const [{ for: digest, ...grant }] = rowsOf(await box.tap(["allow", "harbour/book"]));
    assert.deepEqual(grant, { tap: "harbour/book", grant: "write" });
    assert.match(digest, /^[0-9a-f]{64}$/);
    assertRows(await run("book"), BOOKED);
    assertRows(await box.tap(["allow", "harbour/book", "--revoke"]), []);
    assertUnagreed(await run("book"));
  });

  const importing = `import "../lib/text.js";\n${tapSource(BOOK)}`;
  for (const [what, changed] of [
    ["the tap", { "harbour/book": `${importing}// Changed.\n` }],
    ["a file that the tap imports", { "lib/text.js": "// Changed.\n" }],
  ]) {
    test(`a grant outlives an update, until one changes ${what}`, async (box) => {
      const { run } = await harbour(box, { "harbour/book": importing, "lib/text.js": "" });
      rowsOf(await box.tap(["allow", "harbour/book"]));
      delivered(await box.tap(["update"]));
      assertRows(await run("book"), BOOKED);
      writeSource(box, "pack", changed);
      delivered(await box.tap(["update"]));
      assertUnagreed(await run("book"));
    });
  }

  test("a tap that reads cannot run one that writes unasked", async (box) => {
    const { site, run } = await harbour(box, { "harbour/outer": { run: callBook } });
    assertUnagreed(await run("outer"));
    rowsOf(await box.tap(["allow", "harbour/outer"]));
    assertUnagreed(await run("outer"));
    assertRows(await run("outer", "--yes"), BOOKED);
    assert.deepEqual(site.log(), ["POST /book"]);
  });

  test("a grant to a write covers the writes that it runs, and only there", async (box) => {
    const { run } = await harbour(box, { "harbour/outer": { intent: "write", run: callBook } });
    rowsOf(await box.tap(["allow", "harbour/outer"]));
    assertRows(await run("outer"), BOOKED);
    assertUnagreed(await run("book"));
  });

  test("over MCP, an installed write runs once the user accepts, and not if they decline", async (box) => {
    const { site } = await harbour(box);
    const [order, flags] = [{ site: "harbour", name: "book", args: { base: site.url } }, ["--runtime", "http"]];
    await withAgent(box, { flags, answer: "decline" }, async ({ failure }) => {
      assert.equal((await failure("tap_run", order)).message, "the user did not agree to harbour/book");
    });
    assert.deepEqual(site.log(), []);
    await withAgent(box, { flags, answer: "accept" }, async ({ call, questions }) => {
      assert.deepEqual((await call("tap_run", order)).rows, [[true]]);
      assert.deepEqual(questions, [`\`harbour/book --base "${site.url}"\` may change things on its site. Run it?`]);
    });
    assert.deepEqual(site.log(), ["POST /book"]);
  });
});

suite("--dry-run", () => {
  const writes = {
    "page.fetch": BOOK,
    "the global fetch": { run: (_page, { base }) => fetch(`${base}/book`, { method: "POST" }) },
    "a sub-tap": { run: callBook },
    "a tap with a cleanup": {
      run(page, { base }) {
        this.post = () => page.fetch(`${base}/book`, { method: "POST" });
        return this.post().catch(this.post);
      },
      cleanup() {
        return this.post();
      },
    },
  };
  for (const [how, tap] of Object.entries(writes)) {
    test(`it needs no consent, and stops before a POST by ${how}`, async (box) => {
      const { site, run } = await harbour(box, { "harbour/try": { ...tap, intent: "write" } });
      assertRows(await run("try", "--dry-run"), stopped(`POST ${site.url}/book`));
      assert.deepEqual(site.log(), []);
    });
  }

  test("it opens a page, and stops before an eval there", async (box) => {
    const script = async (page, { base }) => {
      await page.nav(base);
      return page.eval(() => fetch("/book", { method: "POST" }));
    };
    const { site, run } = await harbour(box, { "harbour/try": { intent: "write", run: script } });
    assertRows(await run("try", "--dry-run"), stopped("eval"));
    assert.deepEqual(site.log(), ["GET /"]);
  });

  test("it leaves the back office's ledger empty, even with --yes", async (box) => {
    const office = await openOffice(box);
    const refund = fileURLToPath(new URL("../../examples/backoffice/refund.tap.js", import.meta.url));
    const result = await box.tap(["--yes", "--dry-run", "run", refund, "1137", "--base", office.url]);
    assertRows(result, stopped('select "[name=reason]"'));
    const { refunds, requests } = await office.control("state");
    assert.deepEqual(
      [refunds, requests["GET /orders/1137/refund"], requests["POST /orders/1137/refund"]],
      [[], 1, undefined],
    );
  });
});
