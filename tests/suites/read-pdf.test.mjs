// PDFs in `tap read` and `tap crawl`.
import assert from "node:assert/strict";
import { assertError, assertOutput, lines, suite, test, typed } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { PICTURE_PAGE, pdf, textPage } from "../support/pdf.mjs";

const TIDES = pdf([textPage("High at noon", "# <b>café</b>"), textPage("Low at six")], { title: "Tides" });
const MARKDOWN = lines(
  "# Tides",
  "",
  "## Page 1",
  "",
  "High at noon  ",
  "\\# \\<b>café\\</b>",
  "",
  "## Page 2",
  "",
  "Low at six",
);

suite("reading PDFs", () => {
  test("the text comes with its pages marked, by address, by file and over MCP", async (box) => {
    const site = await box.serve({
      "/a": typed("application/pdf", TIDES),
      "/b": typed("application/octet-stream", TIDES),
    });
    for (const target of [`${site.url}/a`, `${site.url}/b`, box.write("TIDES.PDF", TIDES)]) {
      assertOutput(await box.tap(["read", target]), MARKDOWN);
    }
    await withAgent(box, {}, async ({ call }) => {
      const { title, markdown } = await call("web_read", { url: `${site.url}/a` });
      assert.deepEqual([title, `${markdown}\n`], ["Tides", MARKDOWN]);
    });
  });

  test("a page with no text is named", async (box) => {
    const { status, stderr } = await box.tap(["read", box.write("a.pdf", pdf([textPage("Cover"), PICTURE_PAGE]))]);
    assert.deepEqual([status, stderr], [0, "warning: 1 page had no text, as a scan has none: 2\n"]);
  });

  for (const [kind, bytes, message] of [
    ["scanned", pdf([PICTURE_PAGE]), /with no text, as a scan is$/],
    ["locked", pdf([textPage("Secret")], { isLocked: true }), /locked with a password$/],
    ["cut", TIDES.subarray(0, 200), /is a damaged PDF$/],
  ]) {
    test(`a ${kind} file says so`, async (box) => {
      assertError(await box.tap(["read", box.write("a.pdf", bytes)]), "unsupported", message);
    });
  }

  test("a small file that unpacks to a great deal is stopped", async (box) => {
    const bomb = box.write("a.pdf", pdf([" ".repeat(200e6)]));
    assertError(await box.tap(["read", bomb, "--bound", "heap=128"]), "limit", /needs more than 128 MB/);
  });

  test("a crawl follows a link to one only on request", async (box) => {
    const site = await box.serve({ "/": '<a href="/a.pdf">Tides</a>', "/a.pdf": typed("application/pdf", TIDES) });
    const titles = async (...flags) => {
      const { stdout } = await box.tap(["crawl", site.url, "--max-pages", "5", "--max-depth", "1", ...flags]);
      return stdout
        .trim()
        .split("\n")
        .map((it) => JSON.parse(it).title);
    };
    assert.deepEqual([await titles(), await titles("--pdf")], [[""], ["", "Tides"]]);
  });
});
