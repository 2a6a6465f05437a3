import assert from "node:assert/strict";
import { assertError, assertOutput, assertRows, lines, suite, test } from "../support/harness.mjs";

const SHIPS = [
  { name: "Ada", tons: 120, tags: ["old"], note: null },
  { name: 'Bea, "the bold"', tons: 7.5, tags: [], note: true },
];

const print = (box, rows, flags, fields) =>
  box.run({ schema: {}, ...fields, transform: (rows) => rows }, flags, { input: JSON.stringify(rows) });
const cells = (...all) => all.map((cell) => ({ cell }));

suite("formats", () => {
  const JSON_LINES = [
    '{"name":"Ada","tons":120,"tags":["old"],"note":null}',
    '{"name":"Bea, \\"the bold\\"","tons":7.5,"tags":[],"note":true}',
  ];
  const printed = {
    json: [lines(`[${JSON_LINES}]`), "[]\n"],
    jsonl: [lines(...JSON_LINES), ""],
    csv: [lines("name,tons,tags,note", 'Ada,120,"[""old""]",', '"Bea, ""the bold""",7.5,[],true'), "name\n"],
    md: [
      lines(
        "| name | tons | tags | note |",
        "| --- | --- | --- | --- |",
        '| Ada | 120 | \\["old"\\] |  |',
        '| Bea, "the bold" | 7.5 | \\[\\] | true |',
      ),
      lines("| name |", "| --- |"),
    ],
    yaml: [
      lines(
        ...["- name: Ada", "  tons: 120", "  tags:", "  - old", "  note: null"],
        ...['- name: Bea, "the bold"', "  tons: 7.5", "  tags: []", "  note: true"],
      ),
      "[]\n",
    ],
    table: [
      lines(
        "┌─────────────────┬──────┬─────────┬──────┐",
        "│ name            ┆ tons ┆ tags    ┆ note │",
        "╞═════════════════╪══════╪═════════╪══════╡",
        '│ Ada             ┆  120 ┆ ["old"] ┆      │',
        '│ Bea, "the bold" ┆  7.5 ┆ []      ┆ true │',
        "└─────────────────┴──────┴─────────┴──────┘",
      ),
      "No rows.\n",
    ],
  };
  for (const [format, [some, none]] of Object.entries(printed)) {
    test(`-f ${format} prints rows, and the lack of them`, async (box) => {
      assertOutput(await print(box, SHIPS, ["-f", format]), some);
      assertOutput(await print(box, [], ["-f", format], { columns: ["name"] }), none);
    });
  }

  test("a pipe gets compact JSON", async (box) => {
    assertOutput(await print(box, SHIPS, []), printed.json[0]);
  });

  test("the last format named wins, however it is spelled", async (box) => {
    assertOutput(await print(box, SHIPS, ["-f", "csv", "--json"]), printed.json[0]);
    assertOutput(await print(box, SHIPS, ["--json", "--format=CSV"]), printed.csv[0]);
    assertOutput(await print(box, SHIPS, ["-f", "csv", "-fmd"]), printed.md[0]);
  });

  test("the last format named wins across a command's name too", async (box) => {
    const list = ["list", "lobsters", "--columns", "site", "--limit", "1"];
    assertOutput(await box.tap(["-f", "csv", ...list, "--json"]), lines('[{"site":"lobsters"}]'));
    assertOutput(await box.tap(["--json", ...list, "-f", "csv"]), lines("site", "lobsters"));
  });

  test("-f report gives the rows with their count, health, timing and runtime", async (box) => {
    const warning = "the tap found 2 rows, and promises at least 3";
    const result = await print(box, SHIPS, ["-f", "report"], { health: { min_rows: 3 } });
    const report = {
      columns: ["name", "tons", "tags", "note"],
      rows: SHIPS,
      count: 2,
      timing: { total_ms: 0 },
      health: { status: "warning", warnings: [warning] },
      runtime: "http",
    };
    const stdout = result.stdout.replace(/"total_ms":\d+/, '"total_ms":0');
    assertOutput({ ...result, stdout }, lines(JSON.stringify(report)), `warning: ${warning}\n`);
  });

  test("a format that does not exist is a usage error that lists those that do", async (box) => {
    const result = await print(box, SHIPS, ["-f", "cvs"]);
    assertError(result, "usage", /^invalid value 'cvs' for '--format <FORMAT>' \[possible values: table, json, /);
  });
});

suite("page text stays text", () => {
  test("CSV guards what a spreadsheet would run, and leaves numbers alone", async (box) => {
    const rows = cells("=1+1", "+1", "-a", "@sum", " =1", "\tx", -5, "-5.5", "a=b");
    const expected = lines("cell", "'=1+1", "'+1", "'-a", "'@sum", "' =1", "'\tx", "-5", "-5.5", "a=b");
    assertOutput(await print(box, rows, ["-f", "csv"]), expected);
  });

  test("CSV guards a column's name, and quotes a line break", async (box) => {
    assertOutput(await print(box, [{ "=a": "one\ntwo" }], ["-f", "csv"]), lines("'=a", '"one\ntwo"'));
  });

  test("a Markdown cell holds bars, line breaks and markup, and leaves a URL usable", async (box) => {
    const rows = cells("a|b\\|c", "one\r\ntwo", "<b>*x*</b> [a](b) `c` &amp;", "https://port.test/a_b?x=1&y=2");
    const expected = lines(
      "| cell |",
      "| --- |",
      "| a\\|b\\\\\\|c |",
      "| one<br>two |",
      "| \\<b>\\*x\\*\\</b> \\[a\\](b) \\`c\\` \\&amp; |",
      "| https://port.test/a_b?x=1&y=2 |",
    );
    assertOutput(await print(box, rows, ["-f", "md"]), expected);
  });

  test("YAML quotes text that would read as another type", async (box) => {
    const texts = ["007", "null", "true", "no", "1e3", "a: b", "#x", ""];
    const expected = lines(...texts.map((text) => `- cell: "${text}"`));
    assertOutput(await print(box, cells(...texts), ["-f", "yaml"]), expected);
  });

  test("a table shows no terminal escapes, and JSON keeps them as data", async (box) => {
    const rows = [{ "\x07": "\x1b[2J\u009b\u202e\ra" }];
    const expected = lines("┌──────────┐", "│ �        │", "╞══════════╡", "│ �[2J���a │", "└──────────┘");
    assertOutput(await print(box, rows, ["-f", "table"]), expected);
    assertRows(await print(box, rows, []), rows);
  });

  test("an error's message shows no terminal escapes", async (box) => {
    const run = () => Promise.reject({ code: "empty", message: "\x1b[2Jgone", hint: "\x1b[1mWait." });
    const { stderr } = await box.run({ run }, ["-f", "table"]);
    assert.equal(stderr, lines("error[empty]: �[2Jgone", "hint: �[1mWait."));
  });

  test("a table lines up with CJK text, emoji and combining marks", async (box) => {
    const rows = ["潮汐表", "ｱｲ한", "a🚀", "e\u0301"].map((名前, n) => ({ 名前, n }));
    const expected = lines(
      "┌────────┬───┐",
      "│ 名前   ┆ n │",
      "╞════════╪═══╡",
      "│ 潮汐表 ┆ 0 │",
      "│ ｱｲ한   ┆ 1 │",
      "│ a🚀    ┆ 2 │",
      "│ e\u0301      ┆ 3 │",
      "└────────┴───┘",
    );
    assertOutput(await print(box, rows, ["-f", "table"]), expected);
  });
});

suite("--columns and --limit", () => {
  test("--columns picks and orders, whatever the spaces and letter case", async (box) => {
    const result = await print(box, SHIPS, ["--columns", "Tons, note"]);
    assertOutput(result, '[{"tons":120,"note":null},{"tons":7.5,"note":true}]\n');
    assertOutput(
      await print(box, SHIPS, ["--columns", "note,tons", "-f", "csv"]),
      lines("note,tons", ",120", "true,7.5"),
    );
  });

  test("a mistyped column gets a suggestion, or else the list", async (box) => {
    assertError(await print(box, SHIPS, ["--columns", "nmae"]), "usage", "there is no column `nmae`", {
      hint: "Did you mean `name`?",
    });
    assertError(await print(box, SHIPS, ["--columns", "flag"]), "usage", "there is no column `flag`", {
      hint: "The columns are name, tons, tags, note.",
    });
  });

  test("a write's receipt is not lost to a mistyped column", async (box) => {
    const result = await print(box, SHIPS, ["--columns", "nmae"], { intent: "write" });
    assertRows(result, SHIPS, ["there is no column `nmae`"]);
  });

  test("rows are cut by --limit, and by nothing else", async (box) => {
    const extract = () => Array.from({ length: 30 }, (_, n) => ({ n }));
    assertRows(await box.run({ extract }), extract());
    assertRows(await box.run({ extract }, ["--limit", "2"]), [{ n: 0 }, { n: 1 }]);
    assertRows(await box.run({ extract }, ["--limit", "0"]), []);
  });

  test("rows are not cut where the tap declares its own limit", async (box) => {
    assertRows(await print(box, SHIPS, ["--limit", "1"], { args: { limit: { type: "int" } } }), SHIPS);
  });

  test("a --limit that is no count is a usage error", async (box) => {
    assertError(await print(box, SHIPS, ["--limit", "few"]), "usage", /^invalid value 'few' for '--limit <ROWS>'/);
  });
});
