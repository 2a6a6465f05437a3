// Standard input, closed pipes and Ctrl-C.
import assert from "node:assert/strict";
import { once } from "node:events";
import { assertError, assertRows, BIN, suite, test } from "../support/harness.mjs";

const same = { transform: (rows) => rows };

suite("rows on standard input", () => {
  const ROWS = [
    { name: "Åse", tons: 1 },
    { name: "海", tons: 2.5 },
  ];
  const [first, second] = ROWS.map((row) => JSON.stringify(row));
  const inputs = {
    "a JSON array": JSON.stringify(ROWS),
    "indented JSON": JSON.stringify(ROWS, null, 2),
    "JSON Lines": `${first}\n${second}\n`,
    "JSON Lines with CRLF and blank lines": `\r\n${first}\r\n\r\n  \r\n${second}`,
    "two arrays, as two taps print them": `[${first}]\n[${second}]\n`,
    "JSON after a byte order mark": `\ufeff${JSON.stringify(ROWS)}`,
    "UTF-16, as PowerShell writes it": Buffer.from(`\ufeff${first}\r\n${second}\r\n`, "utf16le"),
  };
  for (const [form, input] of Object.entries(inputs)) {
    test(`rows may come as ${form}`, async (box) => {
      assertRows(await box.run(same, [], { input }), ROWS);
    });
  }

  test("a long integer keeps its digits, as text", async (box) => {
    assertRows(await box.run(same, [], { input: '{"id":7318840052916473857}' }), [{ id: "7318840052916473857" }]);
  });

  test("empty input is no rows, and a warning", async (box) => {
    assertRows(await box.run(same), [], ["standard input was empty"]);
  });

  test("input that is not JSON is a usage error that names the line", async (box) => {
    const result = await box.run(same, [], { input: `${first}\nname,tons\n` });
    assertError(result, "usage", "the rows given are not JSON: expected ident at line 2 column 2");
  });

  test("input in an encoding that it does not declare is refused, not misread", async (box) => {
    const result = await box.run(same, [], { input: Buffer.from(first, "latin1") });
    assertError(result, "usage", "standard input is not UTF-8 text");
  });

  test("--rows takes the place of standard input, which is then not waited for", async (box) => {
    assertRows(await box.run(same, ["--rows", JSON.stringify(ROWS)], { input: null }), ROWS);
  });

  test("a tap that is no transform does not wait for standard input", async (box) => {
    assertRows(await box.run({ run: () => ({ n: 1 }) }, [], { input: null }), [{ n: 1 }]);
  });
});

suite("ending early", () => {
  const start = (box, tap, ...flags) => box.start([BIN, "run", box.writeTap(tap), "--runtime", "http", ...flags]);
  const many = () => Array.from({ length: 2000 }, (_, n) => ({ n, text: "tide ".repeat(100) }));

  for (const format of ["json", "jsonl", "csv", "table"]) {
    test(`a reader that closes the pipe on ${format} is no failure`, async (box) => {
      const { child, done } = start(box, { run: many }, "-f", format);
      child.stdout.once("data", () => child.stdout.destroy());
      const { status, stderr } = await done;
      assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
    });
  }

  test("a closed standard error does not cost the rows", async (box) => {
    const run = () => {
      console.log("unheard");
      return { n: 1 };
    };
    const { child, done } = start(box, { run });
    child.stderr.destroy();
    assertRows(await done, [{ n: 1 }]);
  });

  const busy = {
    waits: (page) => {
      console.log("begun");
      return page.wait(600_000);
    },
    loops: () => {
      console.log("begun");
      for (;;);
    },
  };
  for (const [does, run] of Object.entries(busy)) {
    test(`Ctrl-C ends a tap that ${does} with status 130`, async (box) => {
      const { child, done } = start(box, { run });
      await once(child.stderr, "data");
      child.kill("SIGINT");
      assert.deepEqual(await done, { status: 130, stdout: "", stderr: "begun\n" });
    });
  }

  test("Ctrl-C ends a wait for standard input with status 130", async (box) => {
    const file = box.writeTap('console.log("loaded");\nexport default { transform: (rows) => rows };');
    const { child, done } = box.start([BIN, "run", file], { input: null });
    await once(child.stderr, "data");
    child.kill("SIGINT");
    assert.deepEqual(await done, { status: 130, stdout: "", stderr: "loaded\n" });
  });
});

suite("rows as CSV", () => {
  const given = (box, input) => box.tap(["tap", "limit", "9"], { input });

  test("a spreadsheet's file gives the same rows however it was saved", async (box) => {
    const rows = [
      { boat: "Tern; the elder", berth: 4, code: "007" },
      { boat: 'The "Skua"', berth: null, code: "12" },
    ];
    for (const input of [
      'boat,berth,code\nTern; the elder,4,007\n"The ""Skua""",,12\n',
      '\ufeffboat;berth;code;\r\n\r\n"Tern; the elder";4;007;\r\n;;;\r\n"The ""Skua""";;12;',
      'sep=|\nboat | berth | code\nTern; the elder|4|007\nThe "Skua"||12',
      'boat, berth, code\nTern; the elder, 4, 007\nThe "Skua", , 12',
      Buffer.from('\ufeffboat\tberth\tcode\r\nTern; the elder\t4\t007\r\nThe "Skua"\t\t12\r\n', "utf16le"),
    ]) {
      assertRows(await given(box, input), rows);
    }
  });

  test("a column is found in any letter case", async (box) => {
    const input = "BOAT,Berth\nTern,4\nSkua,12\n";
    assertRows(await box.tap(["tap", "filter", "berth", "--gt", "5"], { input }), [{ BOAT: "Skua", Berth: 12 }]);
    assertRows(await box.tap(["tap", "pick", "boat"], { input }), [{ BOAT: "Tern" }, { BOAT: "Skua" }]);
  });

  test("a title above the header, a name that comes twice and an open quote are each named", async (box) => {
    assertError(
      await given(box, "Berths\nboat,berth\nTern,4\n"),
      "usage",
      /line 2 has 2 cells, and the header in line 1 names 1 column$/,
    );
    assertError(await given(box, "boat,boat\nTern,Skua\n"), "usage", /names `boat` twice$/);
    assertError(await given(box, 'berth,boat\n4,"Tern\n5,Skua\n'), "usage", /a quote in line 2 is never closed$/);
  });
});
