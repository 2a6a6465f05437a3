import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";

const PORT = 'export const port = "Oslo";';
const importing = (from) =>
  `import { port } from "${from}";\nexport default { intent: "read", run: () => ({ port }) };`;

suite("imports", () => {
  test("a tap imports a file beside it, which imports another", async (box) => {
    box.write("site/lib/port.mjs", PORT);
    box.write("site/utils.js", 'export { port } from "./lib/port.mjs";');
    assertRows(await box.run(importing("./utils.js")), [{ port: "Oslo" }]);
  });

  test("a tap imports a file while it runs", async (box) => {
    box.write("site/utils.js", PORT);
    assertRows(await box.run({ run: async () => ({ port: (await import("./utils.js")).port }) }), [{ port: "Oslo" }]);
  });

  test("the user's taps share files across sites", async (box) => {
    box.write(path.join(box.home, "taps/shared/port.js"), PORT);
    box.install("harbour/where", importing("../shared/port.js"));
    assertRows(await box.tap(["harbour", "where"]), [{ port: "Oslo" }]);
  });

  test("a loose tap imports nothing from above its folder", async (box) => {
    const outside = box.write("outside.js", PORT);
    assertError(await box.run(importing("../outside.js")), "denied", `a tap cannot import ${outside}`);
  });

  test("the user's tap imports nothing from above the folder of taps", async (box) => {
    const outside = box.write(path.join(box.home, "outside.js"), PORT);
    box.install("harbour/where", importing("../../outside.js"));
    assertError(await box.tap(["harbour", "where"]), "denied", `a tap cannot import ${outside}`);
  });

  test("a link does not carry an import out of the folder", async (box) => {
    const link = path.join(path.dirname(box.write("site/keep", "")), "link.js");
    fs.symlinkSync(box.write("outside.js", PORT), link);
    assertError(await box.run(importing("./link.js")), "denied", `a tap cannot import ${link}`);
  });

  test("an import at run time meets the same fence", async (box) => {
    const outside = box.write("outside.js", PORT);
    const result = await box.run({ run: async () => ({ port: (await import("../outside.js")).port }) });
    assertError(result, "denied", `a tap cannot import ${outside}`);
  });

  test("a file that is not JavaScript cannot be imported", async (box) => {
    const notes = box.write("site/notes.txt", PORT);
    assertError(await box.run(importing("./notes.txt")), "denied", `a tap cannot import ${notes}`);
  });

  test("packages, Node's modules and URLs cannot be imported", async (box) => {
    const site = await box.serve();
    const beside = box.write("site/port.js", PORT);
    for (const name of ["left-pad", "node:path", `${site.url}/port.js`, pathToFileURL(beside).href, beside]) {
      const file = box.writeTap(importing(name));
      assertError(await box.tap(["run", file]), "script", `${file} cannot import \`${name}\``);
    }
  });

  test("a missing import is named", async (box) => {
    assertError(await box.run(importing("./gone.js")), "script", /^cannot read .*\/site\/gone\.js: No such file/);
  });
});

suite("tap files", () => {
  const source = 'export default {\n  intent: "read",\n  run: () => ({ sea: `Østersø\n海 🚀` }),\n};\n';
  const windows = source.replaceAll("\n", "\r\n");
  const saved = {
    "a byte order mark": `\ufeff${source}`,
    "CRLF line ends": windows,
    "UTF-16, low byte first": Buffer.from(`\ufeff${windows}`, "utf16le"),
    "UTF-16, high byte first": Buffer.from(`\ufeff${windows}`, "utf16le").swap16(),
    "a #! line": `#!/usr/bin/env tap\n${source}`,
  };
  for (const [how, bytes] of Object.entries(saved)) {
    test(`a tap saved with ${how} gives the same rows`, async (box) => {
      assertRows(await box.run(bytes), [{ sea: "Østersø\n海 🚀" }]);
    });
  }

  test("a tap in an encoding that it does not declare is refused, not misread", async (box) => {
    const file = box.writeTap(Buffer.from('export default { run: () => ({ sea: "Østersø" }) };', "latin1"));
    assertError(await box.tap(["run", file]), "usage", `${file} is not UTF-8 text`, { hint: "Save it as UTF-8." });
  });

  test("a tap's path may hold spaces, # and any script", async (box) => {
    box.write("my taps #1/海/utils.js", PORT);
    box.write("my taps #1/海/100% tide.tap.js", importing("./utils.js"));
    assertRows(await box.tap(["run", "my taps #1/海/100% tide.tap.js"]), [{ port: "Oslo" }]);
  });

  test("a manifest may be built from constants and top-level await", async (box) => {
    const built = `const port = await Promise.resolve("Oslo");
      export default { intent: "read", args: { port: { default: port } }, run: (page, args) => args };`;
    assertRows(await box.run(built), [{ port: "Oslo" }]);
  });

  test("a file that is no tap says what it lacks", async (box) => {
    assertError(await box.run("export const a = 1;"), "script", "the file's default export is not an object");
    assertError(await box.run(""), "script", "the file's default export is not an object");
    assertError(await box.run({ description: "Idle" }), "script", "the tap has nothing to run");
  });

  test("a field of the wrong kind is named", async (box) => {
    const run = () => [];
    assertError(await box.run({ columns: "a,b", run }), "script", /^the tap's `columns` is not valid: /);
    assertError(await box.run({ args: { n: { type: "huge" } }, run }), "script", /^the tap's `args.n` is not valid: /);
  });
});
