// A command that we suggest does what it should when a shell is given it as it stands.
import assert from "node:assert/strict";
import path from "node:path";
import { assertError, assertRows, BIN, rowsOf, suite, tapSource, test } from "../support/harness.mjs";
import { installSource, runNamed, saying } from "../support/sources.mjs";

const FOLDER = "我的 it's $HOME; #1";
const writing = (word) => saying(word, { intent: "write" });
const ADAPTER = `import { cli } from "@jackwener/opencli/registry";
for (const name of ["book", "cancel"]) {
  cli({ site: "harbour", name, access: "write", strategy: "public", browser: false, func: () => [{ word: name }] });
}`;

const inShell = (box, command, input) =>
  box.start(["sh", "-c", command], { input, env: { PATH: `${path.dirname(BIN)}:${process.env.PATH}` } }).done;
const suggested = ({ stderr }) => JSON.parse(stderr).error.hint.match(/`(tap [^`]+)`/)[1];

suite("suggested commands", () => {
  for (const [what, prepare] of Object.entries({
    "a file": (box) => box.write(`${FOLDER}/book.tap.js`, writing("book")),
    "a file with a plain name": (box) => box.write("book.js", writing("book")),
    "one command of an adapter's file": (box) => `${box.write("harbour/both.js", ADAPTER)}#book`,
    "a file that is named like one of the user's taps": (box) => box.write("harbour/book.tap.js", writing("book")),
    "an installed tap behind one of the user's": async (box) => {
      await installSource(box, "pack", { "harbour/book": writing("book") });
      return "pack:harbour/book";
    },
  })) {
    test(`the grant for ${what} lets it write, and no other tap`, async (box) => {
      box.install("harbour/book", writing("other"));
      const target = await prepare(box);
      rowsOf(await inShell(box, suggested(await runNamed(box, target))));
      assertRows(await runNamed(box, target), [{ word: "book" }]);
      assertError(await runNamed(box, "harbour/book"), "denied", /may write/);
    });
  }

  test("a missing secret is stored for its site, or asked for as a flag where the file has no site", async (box) => {
    const tap = tapSource({
      args: { key: { type: "secret", required: true } },
      run: (_, { key }) => ({ n: key.length }),
    });
    const file = box.write(`${FOLDER}/count.tap.js`, tap);
    box.env.TAP_KEY_STORE = "off";
    rowsOf(await inShell(box, suggested(await runNamed(box, file)), "anchor"));
    assertRows(await runNamed(box, file), [{ n: 6 }]);

    const { stderr } = await runNamed(box, box.write("count.js", tap));
    assert.match(JSON.parse(stderr).error.hint, /^Add --key with /);
  });

  test("an example in the help, and a name that was meant, run their tap", async (box) => {
    const tap = { args: { word: {} }, examples: [{ word: "a & b" }], needs: [], run: (_, { word }) => ({ word }) };
    const { stdout } = await box.tap(["run", box.write(`${FOLDER}/echo.tap.js`, tapSource(tap)), "--help"]);
    assertRows(await inShell(box, stdout.trim().split("\n").at(-1)), [{ word: "a & b" }]);

    box.install("old port/tide", saying("high", { needs: [] }));
    assertRows(await inShell(box, suggested(await box.tap(["old port", "tied"]))), [{ word: "high" }]);
  });

  test("the doctor's next step keeps the whole address", async (box) => {
    const site = await box.serve({ "/": "<p>Sold out</p>" });
    const url = `${site.url}/?a=1&b=2;c=$d`;
    const file = box.write(
      `${FOLDER}/gone.tap.js`,
      tapSource({ url, extract: () => [...document.querySelectorAll("li")] }),
    );
    const [{ repair }] = JSON.parse((await box.tap(["doctor", file, "--runtime", "http"])).stdout);
    const { stdout } = await inShell(box, `printf '%s\\n' ${repair.next.split("; mend")[0].replace("; or", " or")}`);
    assert.equal(stdout, `tap\nrepair\n${file}\nor\ntap\nforge\ninspect\n${url}\n`);
  });
});
