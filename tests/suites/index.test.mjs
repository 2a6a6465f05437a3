// A tap that prints at its top level shows each time that it is evaluated.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertOutput, assertRows, BIN, lines, suite, test } from "../support/harness.mjs";
import { delivered, installedFile, installSource, saying, writeSource } from "../support/sources.mjs";

const FIELDS = { description: "Tides of a port", args: { port: { choices: ["Oslo", "New York"] } } };
const loud = (name, fields = FIELDS) => `console.log("evaluated ${name}");\n${saying(name, fields)}`;
const row = (name, description = FIELDS.description) => ({
  site: "harbour",
  name,
  source: "user",
  intent: "read",
  description,
});

suite("the index", () => {
  for (const source of ["user", "pack"]) {
    test(`list, help and completion evaluate no unchanged tap of the source ${source}`, async (box) => {
      if (source === "user") box.install("harbour/tide", loud("tide"));
      else await installSource(box, source, { "harbour/tide": loud("tide") });
      assert.equal((await box.tap(["harbour"])).stderr, source === "user" ? "evaluated tide\n" : "");
      assertRows(await box.tap(["harbour"]), [{ ...row("tide"), source }]);
      assertRows(await box.tap(["list", "harbour", "TIDES"]), [{ ...row("tide"), source }]);
      assertOutput(await box.tap(["completions", "--after", "--", "harbour", "tide", "--po"]), "--port\n");
      for (const words of [
        ["harbour", "tide"],
        ["run", `${source}:harbour/tide`],
      ]) {
        const help = await box.tap([...words, "--help"]);
        assert.deepEqual([help.status, help.stderr], [0, ""]);
        assert.match(help.stdout, /Tides of a port.*--port/s);
      }
    });
  }

  test("only the tap that has changed is evaluated again, though its size and time are the same", async (box) => {
    box.install("harbour/depth", loud("depth"));
    const file = box.install("harbour/tide", loud("tide", { description: "Old" }));
    fs.utimesSync(file, 1000, 1000);
    delivered(await box.tap(["harbour"]));
    fs.utimesSync(box.install("harbour/tide", loud("tide", { description: "New" })), 1000, 1000);
    const result = await box.tap(["harbour"]);
    assert.deepEqual([delivered(result), result.stderr], [[row("depth"), row("tide", "New")], "evaluated tide\n"]);
  });

  test("an import that appears, and then changes, is seen each time", async (box) => {
    box.install(
      "harbour/tide",
      'import { description } from "../lib/text.js";\nexport default { intent: "read", description, run() {} };',
    );
    assert.deepEqual(delivered(await box.tap(["harbour"])), []);
    for (const text of ["Old", "New"]) {
      writeSource(box, path.join(box.home, "taps"), { "lib/text.js": `export const description = "${text}";` });
      assertRows(await box.tap(["harbour"]), [row("tide", text)]);
    }
  });

  test("an installed file that has gone does not keep other taps from being listed", async (box) => {
    await installSource(box, "pack", { "harbour/tide": saying("low") });
    fs.rmSync(installedFile(box, "pack", "harbour/tide.tap.js"));
    box.install("harbour/depth", saying("deep"));
    assert(delivered(await box.tap(["harbour"])).some((it) => it.name === "depth"));
  });

  test("an index that is broken is made again", async (box) => {
    box.install("harbour/tide", loud("tide"));
    box.write(path.join(box.home, "index.json"), "{");
    assert.equal((await box.tap(["harbour"])).stderr, "evaluated tide\n");
    assertRows(await box.tap(["harbour"]), [row("tide")]);
  });

  test("bash completes commands, sites, names, flags and choices", async (box) => {
    await installSource(box, "pack", { "harbour/tide": saying("low", FIELDS) });
    fs.symlinkSync(BIN, path.join(box.folder, "tap"));
    const script = `PATH=$PWD:$PATH; source <(tap completions bash)
      try() { COMP_WORDS=(tap "$@"); COMP_CWORD=$#; _tap; echo "\${COMPREPLY[*]}"; }
      complete -p tap; try inst; try harb; try harbour ""; try run harbour/; try harbour tide --po
      try harbour tide --port ""; try remove ""; try harbour tide --runtime h`;
    assertOutput(
      await box.start(["bash", "-c", script]).done,
      lines(
        "complete -o default -F _tap tap",
        "install",
        "harbour",
        "tide",
        "harbour/tide",
        "--port",
        "New\\ York Oslo",
        "pack",
        "http",
      ),
    );
  });
});
