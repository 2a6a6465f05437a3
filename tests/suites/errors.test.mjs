import assert from "node:assert/strict";
import { assertError, assertRows, EXIT, lines, suite, test } from "../support/harness.mjs";

/** The error lies on this line of this file, and its message ends by saying so. Engines differ on the column. */
function assertPlace(error, file, line, text) {
  const { column, ...place } = error.location ?? {};
  assert.deepEqual(place, { file, line, text });
  assert.equal(error.message.slice(error.message.lastIndexOf(" (at ")), ` (at ${file}:${line}:${column})`);
}

const runFile = (box, file, ...args) => box.tap(["run", file, "--runtime", "http", "--yes", ...args]);

suite("where an error lies", () => {
  const THROW = '    throw new Error("aground");';
  const HOST = ["export default {", "  async run(page) {", "    await page.wait(1);", THROW, "  },", "};"];

  test("an error on the host has its file and line", async (box) => {
    const file = box.writeTap(lines(...HOST));
    assertPlace(assertError(await runFile(box, file), "script", /^aground \(at /), file, 4, THROW);
  });

  for (const [ends, join] of [
    ["LF", (all) => all.join("\n")],
    ["a byte order mark and CRLF", (all) => `\ufeff${all.join("\r\n")}`],
  ]) {
    test(`an error in extract has its line in a file with ${ends}`, async (box) => {
      const file = box.writeTap(join(["// Tides", "export default {", "  extract() {", "", THROW, "  },", "};"]));
      assertPlace(assertError(await runFile(box, file), "script", /^aground \(at /), file, 5, THROW);
    });
  }

  test("an error in a function given to eval has its own line, not that of the call", async (box) => {
    const fault = '    return document.querySelector("h1").textContent;';
    const file = box.writeTap(lines("export default {", "  run: (page) => page.eval(() => {", fault, "  }),", "};"));
    assertPlace(assertError(await runFile(box, file), "script", /^TypeError: .*textContent/), file, 3, fault);
  });

  test("an error in an imported file names that file", async (box) => {
    const helper = box.write("site/helper.js", lines("export function fail() {", THROW, "}"));
    const file = box.writeTap('import { fail } from "./helper.js";\nexport default { run: () => fail() };');
    assertPlace(assertError(await runFile(box, file), "script", /^aground \(at /), helper, 2, THROW);
  });

  test("an error while the module loads has its line", async (box) => {
    const file = box.writeTap(lines("// Tides", THROW));
    assertPlace(assertError(await runFile(box, file), "script", /aground \(at /), file, 2, THROW);
  });

  test("a syntax error has its line", async (box) => {
    const file = box.writeTap(lines("export default {", "  run() {", "    return 1 +* 2;", "  },", "};"));
    assertPlace(assertError(await runFile(box, file), "script", /^SyntaxError: /), file, 3, "    return 1 +* 2;");
  });

  test("a syntax error in an imported file names that file", async (box) => {
    const helper = box.write("site/helper.js", lines("", "const = 1;"));
    const file = box.writeTap('import "./helper.js";\nexport default { run: () => [] };');
    assertPlace(assertError(await runFile(box, file), "script", /^SyntaxError: /), helper, 2, "const = 1;");
  });

  test("an error in a sub-tap names the sub-tap's file", async (box) => {
    const inner = box.install("harbour/inner", lines(...HOST));
    const result = await box.run({ intent: "write", run: (page) => page.tap("harbour", "inner") });
    assertPlace(assertError(result, "script", /^aground \(at [^(]*$/), inner, 4, THROW);
  });

  test("for a person, the error comes first, then its line of source, then the hint", async (box) => {
    const file = box.writeTap(lines(...HOST));
    const { status, stdout, stderr } = await runFile(box, file, "-f", "table");
    const expected = lines(
      `error[script]: aground (at ${file}:4)`,
      '  4 | throw new Error("aground");',
      "hint: The tap has a fault, or the site has changed. Run it with -v to see each request.",
    );
    assert.deepEqual([status, stdout, stderr.replace(/:\d+\)/, ")")], [1, "", expected]);
  });
});

suite("how a run fails", () => {
  test("each code has its exit status", async (box) => {
    const run = (_page, { code }) => Promise.reject({ code, message: "aground", hint: "Wait for the tide." });
    // Only a batch ends in `jobs_failed`.
    for (const code of Object.keys(EXIT).filter((it) => it !== "jobs_failed")) {
      assertError(await box.run({ run }, ["--code", code]), code, "aground", { hint: "Wait for the tide." });
    }
  });

  test("a code that is not ours is a script error", async (box) => {
    assertError(await box.run({ run: () => Promise.reject({ code: "ENOENT", message: "gone" }) }), "script", "gone");
  });

  test("a thrown value that is no error is shown", async (box) => {
    assertError(await box.run({ run: () => Promise.reject("aground") }), "script", "aground");
    assertError(await box.run({ run: () => Promise.reject({ depth: 2 }) }), "script", '{"depth":2}');
  });

  test("an error thrown in a timer fails the run", async (box) => {
    const run = (page) => {
      setTimeout(() => {
        throw new Error("late");
      });
      return page.wait(600_000);
    };
    assertError(await box.run({ run }), "script", /^late \(at /);
  });

  test("a rejection that nothing handles fails the run", async (box) => {
    const run = async (page) => {
      Promise.reject(new Error("lost"));
      await page.wait(10);
      return { done: true };
    };
    assertError(await box.run({ run }), "script", /^lost \(at /);
  });

  test("a rejection that is handled later does not", async (box) => {
    const run = async (page) => {
      const early = Promise.reject(new Error("found"));
      await page.wait(10);
      return early.catch(({ message }) => ({ message }));
    };
    assertRows(await box.run({ run }), [{ message: "found" }]);
  });

  test("a promise that nothing will settle is an error, not a hang", async (box) => {
    const result = await box.run({ run: () => new Promise(() => {}) });
    assertError(result, "script", "the tap waits for a promise that nothing will ever settle");
  });

  test("rows that hold a cycle are a script error", async (box) => {
    const run = () => {
      const row = {};
      row.self = row;
      return row;
    };
    assertError(await box.run({ run }), "script", /^TypeError: .*circular/i);
  });

  for (const flags of [[], ["--json"], ["-f", "jsonl"], ["-f", "report"]]) {
    test(`with ${flags.join(" ") || "a pipe"}, the error is the last line of standard error, as JSON`, async (box) => {
      const run = () => {
        console.log("before");
        return Promise.reject({ code: "empty", message: "two\nlines", hint: "Wait." });
      };
      const stderr = lines("before", '{"error":{"code":"empty","message":"two\\nlines","hint":"Wait."}}');
      assert.deepEqual(await box.run({ run }, flags), { status: 66, stdout: "", stderr });
    });
  }

  test("a tap that keeps logging cannot print after the error", async (box) => {
    const run = () => {
      for (;;) console.log("more");
    };
    assertError(await box.run({ run }, ["--timeout", "0.3"]), "timeout", /0\.3 s/);
  });

  test("an error that comes before the flags are read is in the format asked for", async (box) => {
    const stderr = lines("error[usage]: there is no tap named `nowhere nothing`", "hint: `tap list` shows every tap.");
    assert.deepEqual(await box.tap(["nowhere", "nothing", "-f", "csv"]), { status: 2, stdout: "", stderr });
  });
});
