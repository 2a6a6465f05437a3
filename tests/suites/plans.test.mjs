// The parts of `page.list` and `page.record` that parse or convert, on seeded random input.
import assert from "node:assert/strict";
import { selectorsDeclaring } from "../../stdlib/page/plans/view.js";
import { Collected } from "../../stdlib/plans/collected.js";
import { leavesOf, pathOf, valueAt, withValueAt } from "../../stdlib/plans/paths.js";
import { argumentsOf, fillAddress, fillData } from "../../stdlib/plans/template.js";
import { statedTotal } from "../../stdlib/plans/totals.js";
import { assertError, suite, test } from "../support/harness.mjs";
import { seeded } from "../support/seeded.mjs";

const ROUNDS = 1000;
const PIECES = [..."ab0./?#&=%+ \"'\\{}é密😀\n", "{{q}}", "%41", "$&"];
const textFrom = ({ below, pick }) => Array.from({ length: 1 + below(6) }, () => pick(PIECES)).join("");

suite("plans", () => {
  test("any value stays one value in an address, and comes back from it", () => {
    const random = seeded(1);
    const template = "https://example.com/a/{{id}}/b?q={{q}}&sort=new";
    for (let round = 0; round < ROUNDS; round += 1) {
      const args = { id: `x${textFrom(random)}`, q: textFrom(random) };
      const url = new URL(fillAddress(template, args));
      assert.deepEqual(Object.fromEntries(url.searchParams), { q: args.q, sort: "new" });
      assert.deepEqual([url.pathname.split("/").length, url.hash], [4, ""]);
      assert.deepEqual(argumentsOf(template, url.href), args);
    }
  });

  test("any value stays one string in a body", () => {
    const random = seeded(2);
    for (let round = 0; round < ROUNDS; round += 1) {
      const q = textFrom(random);
      const { whole, inner } = fillData({ whole: "{{q}}", inner: '{"text":"{{q|json}}"}' }, { q });
      assert.deepEqual([whole, JSON.parse(inner)], [q, { text: q }]);
    }
  });

  test("each value in some data is found and replaced by its path", () => {
    const { below, pick } = seeded(3);
    const KEYS = ["a", "a.b", "", "0", "-1", "length", "constructor", "é"];
    const dataOf = (depth) => {
      if (depth === 0 || below(4) === 0) return pick([1, "x", null, false]);
      const children = Array.from({ length: below(4) }, () => dataOf(depth - 1));
      return below(2) ? children : Object.fromEntries(children.map((child) => [pick(KEYS), child]));
    };
    for (let round = 0; round < ROUNDS; round += 1) {
      const data = dataOf(4);
      const before = JSON.stringify(data);
      for (const { path, value } of leavesOf(data)) {
        assert.equal(valueAt(data, pathOf(path)), value);
        assert.equal(valueAt(withValueAt(data, path, "new"), path), "new");
      }
      assert.equal(JSON.stringify(data), before);
    }
  });

  test("pages that overlap give each item once, with a key or without", () => {
    const { below } = seeded(4);
    for (let round = 0; round < ROUNDS; round += 1) {
      const rows = Array.from({ length: 1 + below(30) }, (_, id) => ({ id }));
      const collected = new Collected(below(2) ? ["id"] : undefined);
      for (let start = 0; start < rows.length; start += 5 - below(3)) collected.add(rows.slice(start, start + 5));
      assert.deepEqual(collected.rows, rows);
    }
  });

  test("a range gives its total only if it spans the rows that were read", () => {
    const { below, pick } = seeded(5);
    for (let round = 0; round < ROUNDS; round += 1) {
      const [from, size] = [1 + below(3000), 2 + below(50)];
      const total = from + size + below(10_000);
      const locale = pick(["en-US", "de-DE", "fr-FR"]);
      const [a, b, c] = [from, from + size - 1, total].map((number) => number.toLocaleString(locale));
      const text = pick([`Showing ${a}–${b} of ${c}`, `${a} bis ${b} von ${c}`, `${c}件中 ${a}〜${b}件`]);
      assert.deepEqual(statedTotal([text], { rows: [size] }), { total, from }, text);
      assert.equal(statedTotal([text], { rows: [size + 1] }), undefined, text);
    }
  });

  test("any style sheet gives only plain selectors, and none from under @media", () => {
    const { below, pick } = seeded(6);
    const parts = [".a", ".b", " > ", ",", "{", "}", ";", "display:none", "/*", "*/", ":hover", "[", '"', "@import x;"];
    for (let round = 0; round < ROUNDS; round += 1) {
      const noise = Array.from({ length: below(14) }, () => pick(parts)).join("");
      const found = selectorsDeclaring(`.x{display:none}@media print{.y{display:none}}${noise}`, "display", "none");
      assert(found.includes(".x") && !found.includes(".y"), noise);
      for (const selector of found) assert.match(selector, /^[.\w]+(\s*>?\s*[.\w]+)*$/, noise);
    }
  });

  test("a misspelt field is refused", async (box) => {
    const run = (page) => page.list({ url: "http://127.0.0.1/", item: "li", columns: { title: "a" } });
    assertError(await box.run({ run }), "script", /has no field `item`/);
  });
});
