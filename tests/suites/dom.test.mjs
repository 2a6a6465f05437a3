import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { CHROME, DIFFERENCES, runDomCases } from "../support/dom-cases.mjs";
import { suite, test } from "../support/harness.mjs";

const names = (rows) => rows.map(({ name }) => name);
const isListed = ({ name }) => name in DIFFERENCES;

suite("the static DOM", () => {
  test("it answers as Chrome does, but for the listed differences", async (box) => {
    const unlisted = (rows) => rows.filter((row) => !isListed(row));
    assert.deepEqual(unlisted(await runDomCases(box, "http")), unlisted(CHROME));
  });

  test("each listed difference is real, and it is a refusal where the list says so", async (box) => {
    const rows = (await runDomCases(box, "http")).filter(isListed);
    const differing = rows.filter((row) => !CHROME.some((other) => isDeepStrictEqual(row, other)));
    assert.deepEqual(names(differing).toSorted(), Object.keys(DIFFERENCES).toSorted());
    assert.deepEqual(
      names(rows.filter(({ error }) => error === "unsupported")),
      names(rows.filter(({ name }) => DIFFERENCES[name].startsWith("Refused"))),
    );
  });
});

suite("the live DOM", () => {
  test("Chrome still gives the answers that the static DOM is held to", async (box) => {
    assert.deepEqual(await runDomCases(box, "chrome"), CHROME);
  });
});
