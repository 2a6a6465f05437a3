import assert from "node:assert/strict";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";

/** Runs a tap with these declared arguments, whose row holds what it was given. */
const echo = (box, args, words, options) => box.run({ args, run: (_page, args) => ({ args }) }, words, options);
const assertArgs = (result, args, warnings) => assertRows(result, [{ args }], warnings);

suite("typed flags", () => {
  const accepted = {
    string: { "007": "007", "7318840052916473857": "7318840052916473857", true: "true", "": "", "- a 海": "- a 海" },
    int: { 42: 42, "-5": -5, "007": 7, "5.0": 5 },
    float: { 1.5: 1.5, "-2e3": -2000 },
    number: { 3: 3 },
    boolean: { true: true, No: false, 0: false },
    array: { "a, 007": ["a", "007"], '["a,b",2]': ["a,b", 2] },
    object: { '{"id":7318840052916473857}': { id: "7318840052916473857" } },
    date: { "2024-02-29": "2024-02-29" },
  };
  for (const [type, cases] of Object.entries(accepted)) {
    test(`text is converted to ${type} by the declared type alone`, async (box) => {
      const names = Object.keys(cases).map((text, index) => [`a${index}`, text]);
      const specs = Object.fromEntries(names.map(([name]) => [name, { type }]));
      const result = await echo(
        box,
        specs,
        names.flatMap(([name, text]) => [`--${name}`, text]),
      );
      assertArgs(result, Object.fromEntries(names.map(([name, text]) => [name, cases[text]])));
    });
  }

  const refused = {
    int: ["a whole number below 2^53", "1.5", "1,000", "1.000", "9007199254740993"],
    number: ["a number", "1,5", "NaN"],
    boolean: ["true or false", "maybe"],
    object: ["a JSON object", "[1]"],
    date: ["a date, as 2026-02-01", "01/02/2024", "2023-02-29"],
    file: ["the path of a file that exists", "gone.txt"],
  };
  for (const [type, [takes, ...texts]] of Object.entries(refused)) {
    test(`a value that is no ${type} is a usage error that says what is`, async (box) => {
      for (const text of texts) {
        const result = await echo(box, { a: { type } }, [`--a=${text}`]);
        assertError(result, "usage", `--a cannot be "${text}"`, { hint: `It takes ${takes}.` });
      }
    });
  }

  test("a switch needs no value, and --no- turns it off", async (box) => {
    const specs = { all: { type: "boolean" }, old: { type: "boolean", default: true }, ship: { positional: true } };
    assertArgs(await echo(box, specs, ["--all", "Ada", "--no-old"]), { all: true, old: false, ship: "Ada" });
  });

  test("a flag given twice adds to a list, and replaces anything else", async (box) => {
    const words = ["--tag", "a", "--tag", "b", "--port", "Oslo", "--port=Kiel=Nord"];
    assertArgs(await echo(box, { tag: { type: "array" }, port: {} }, words), { tag: ["a", "b"], port: "Kiel=Nord" });
  });

  test("a flag may be spelled with dashes, whatever its declared name", async (box) => {
    const result = await echo(box, { note_id: {}, maxPages: { type: "int" } }, ["--note-id", "a", "--max-pages", "2"]);
    assertArgs(result, { note_id: "a", maxPages: 2 });
  });

  test("arguments may be declared as an array, and defaults fill the gaps", async (box) => {
    const specs = [{ name: "tons", type: "int", default: 0 }, { name: "port", default: "Oslo" }, { name: "flag" }];
    assertArgs(await echo(box, specs, ["--port", "Kiel"]), { tons: 0, port: "Kiel" });
  });

  test("choices take any letter case, and nothing else", async (box) => {
    const specs = { tide: { choices: ["high", "low"] } };
    assertArgs(await echo(box, specs, ["--tide", "LOW"]), { tide: "low" });
    assertError(await echo(box, specs, ["--tide", "neap"]), "usage", '--tide cannot be "neap"', {
      hint: "It takes one of high, low.",
    });
  });

  test("a required argument must be given, and with a value", async (box) => {
    const specs = { port: { required: true } };
    assertError(await echo(box, specs, []), "usage", "--port is required", { hint: "Add --port with a text." });
    assertError(await echo(box, specs, ["--port", "--json"]), "usage", "--port needs a value");
  });

  test("a secret comes from the environment", async (box) => {
    const specs = { "api-key": { type: "secret", required: true } };
    assertArgs(await echo(box, specs, [], { env: { TAP_SECRET_SITE_API_KEY: "k" } }), { "api-key": "k" });
    assertError(await echo(box, specs, []), "usage", "--api-key is required", {
      hint: "Run `tap secret set site api-key`, or set TAP_SECRET_SITE_API_KEY.",
    });
  });

  test("an undeclared flag passes through as text", async (box) => {
    assertArgs(await echo(box, {}, ["--tons", "12", "--deep"]), { tons: "12", deep: "true" });
  });

  test("a near miss of the tap's flag, or of ours, is a warning", async (box) => {
    assertArgs(await echo(box, { language: {} }, ["--langauge", "c"]), { langauge: "c" }, [
      "this tap has no --langauge. Did you mean --language?",
    ]);
    assertArgs(await echo(box, { language: {} }, ["--lang", "c"]), { lang: "c" }, [
      "this tap has no --lang. Did you mean --language?",
    ]);
    assertArgs(await echo(box, {}, ["--fromat", "csv"]), { fromat: "csv" }, [
      "--fromat is passed to the tap. Did you mean --format?",
    ]);
  });

  test("a built-in tap refuses a flag that it lacks, and sends nothing", async (box) => {
    const result = await box.tapOnMockWeb(["github", "trending", "--sort", "stars", "--limit", "1"]);
    assertError(result, "usage", "this tap has no --sort, and does not read it", {
      hint: "It takes --language, --since.",
    });
    assert.deepEqual(result.requests, []);
  });

  test("after the tap's name its own flag wins over ours, and before it ours does", async (box) => {
    box.install("harbour/echo", { args: { format: {} }, run: (_page, args) => args });
    const result = await box.tap(["--format", "csv", "harbour", "echo", "--format", "pdf"]);
    assert.deepEqual(result, { status: 0, stdout: "format\npdf\n", stderr: "" });
  });

  test("--timeout takes a positive number of seconds", async (box) => {
    for (const text of ["0", "5s"]) {
      assertError(await echo(box, {}, ["--timeout", text]), "usage", /: give a number of seconds above 0/);
    }
  });
});

suite("positional arguments", () => {
  const specs = { from: { positional: true }, tons: { type: "int", positional: true } };

  test("bare words fill them in order, around those given as flags", async (box) => {
    assertArgs(await echo(box, specs, ["Oslo", "-5"]), { from: "Oslo", tons: -5 });
    assertArgs(await echo(box, specs, ["12", "--from", "Kiel"]), { from: "Kiel", tons: 12 });
  });

  test("after --, a word that looks like a flag is a value", async (box) => {
    assertArgs(await echo(box, specs, ["--", "--help"]), { from: "--help" });
  });

  test("a list takes all the words that are left", async (box) => {
    assertArgs(await echo(box, { ids: { type: "array", positional: true } }, ["1", "2"]), { ids: ["1", "2"] });
  });

  test("a word too many is a usage error", async (box) => {
    assertError(await echo(box, specs, ["Oslo", "1", "more"]), "usage", "`more` belongs to no argument", {
      hint: "Put quotes around a value that has spaces.",
    });
    assertError(await echo(box, { port: {} }, ["Oslo"]), "usage", "`Oslo` belongs to no argument", {
      hint: "Name the argument, as in --port VALUE. --help lists them.",
    });
  });
});
