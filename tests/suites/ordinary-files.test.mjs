// Each kind of file that users hand us, as editors and shells really save it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { resultsIn } from "../support/batch.mjs";
import { assertError, assertOutput, assertRows, suite, tapSource, test, under } from "../support/harness.mjs";

const FOLDER = "我的 files #1 (100%)";
const loose = (text) => `\n${text.replaceAll("\n", " \n\n")}\n`.replaceAll("\n", "\r\n");
const WAYS = {
  "with a BOM, CRLF and blank lines": (text) => `\ufeff${loose(text)}`,
  "in UTF-16, as PowerShell writes it": (text) => Buffer.from(`\ufeff${loose(text)}`, "utf16le"),
  "with no last line end": (text) => text.trimEnd(),
};
const ROWS = [{ word: "潮汐" }, { word: "marée" }];
const ECHO = { needs: [], run: (_page, { word }) => ({ word }) };

suite("ordinary files", () => {
  for (const [way, save] of Object.entries(WAYS)) {
    test(`a tap, a job list, rows, a recording and a page, saved ${way}`, async (box) => {
      const saved = (name, text) => box.write(`${FOLDER}/${name}`, save(text));
      box.moveHome(FOLDER);

      saved("词 list.js", `export const rows = ${JSON.stringify(ROWS, null, 2)};\n`);
      const tap = `import { rows } from "./词 list.js";\n${tapSource({ needs: [], run: () => rows })}`;
      assertRows(await box.tap(["run", saved("潮 汐.tap.js", tap)]), ROWS);

      box.install("海/echo", save(tapSource(ECHO)));
      const jobs = ROWS.map((args, id) => `${JSON.stringify({ id, tap: "海/echo", args })}\n`).join("");
      const { stdout } = await box.tap(["batch", saved("任务 1.jsonl", jobs), "--jobs", "1"]);
      assert.deepEqual(
        resultsIn(stdout),
        ROWS.map((row, id) => ({ id, rows: [row] })),
      );

      for (const text of [JSON.stringify(ROWS, null, 2), ROWS.map((it) => JSON.stringify(it)).join("\n")]) {
        assertRows(await box.run({ transform: (rows) => rows }, [], { input: save(text) }), ROWS);
      }

      const site = await box.serve({ "/": { json: ROWS } });
      const fetching = (...flags) => box.run({ run: (page, { at }) => page.fetch(at) }, ["--at", site.url, ...flags]);
      const recording = box.write(`${FOLDER}/录 制.har`, "");
      assertRows(await fetching("--record", recording), ROWS);
      assertRows(await fetching("--replay", saved("录 制.har", fs.readFileSync(recording, "utf8"))), ROWS);
      assert.equal(site.requests.length, 1);

      const page = saved("网 页.HTML", "<!doctype html>\n<title>潮汐</title>\n<p>La marée\nmonte.</p>\n");
      assertOutput(await box.tap(["read", page]), "# 潮汐\n\nLa marée monte.\n");
    });
  }

  test("a variable that is not UTF-8 does no harm", async (box) => {
    box.before = under(`export LEGACY="$(printf 'caf\\351')"`);
    assertRows(await box.run(ECHO, ["--word", "tide"]), [{ word: "tide" }]);
  });

  for (const locale of [undefined, "C"]) {
    test(`a file with a name in CJK is uploaded, with ${locale ? "the C" : "no"} locale`, async (box) => {
      Object.assign(box.env, { LANG: undefined, LC_CTYPE: undefined, LC_ALL: locale });
      const site = await box.serve({ "/": '<input type="file" id="files">' });
      await box.page("nav", site.url);
      await box.page("upload", "#files", box.write("报告.txt", "three ships"));
      assertRows(await box.page("eval", "files.files[0].text()"), [{ value: "three ships" }]);
    });
  }

  test("a page that Chrome saved as a single file is named, and a mail about one is text", async (box) => {
    const kind = 'Content-Type: multipart/related;\r\n\ttype="text/html";\r\n\tboundary="b"';
    const input = `From: <Saved by Blink>\r\n${kind}\r\n\r\n--b\r\nContent-Type: text/html\r\n\r\n<p>=E6=BD=AE</p>\r\n--b--`;
    for (const file of [box.write("潮.mhtml", input), box.write("潮.MHT", input), "-"]) {
      assertError(await box.tap(["read", file], { input }), "unsupported", /is an MHTML archive$/);
    }
    const mail = "Subject: Tides\n\nContent-Type: multipart/related is what it said.\n";
    assertOutput(await box.tap(["read", box.write("mail.eml", mail)]), mail);
  });

  test("a list of jobs in another form says which", async (box) => {
    const job = '{"tap": "sea/echo"}';
    for (const [text, message] of [
      [`[${job}]`, "the line is not a JSON object, but an array or a part of one"],
      ["# Jobs", "the line is not JSON, but a comment or a fence"],
      [`${job}\r${job}\r`, "the lines end in CR alone"],
    ]) {
      assert.equal(resultsIn((await box.tap(["batch", "-"], { input: text })).stdout)[0].error.message, message);
    }
  });
});
