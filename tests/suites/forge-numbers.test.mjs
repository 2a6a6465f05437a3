import assert from "node:assert/strict";
import { readerFor } from "../../forge/js/numbers.js";
import { commaNumber, number } from "../../stdlib/plans/values.js";
import { suite, test } from "../support/harness.mjs";

suite("numbers", () => {
  const read = (texts, lang = "en") => {
    const reader = readerFor(texts, lang);
    return reader && texts.map(reader);
  };

  test("a column is read as it was meant, or left as text", () => {
    let seed = 1;
    const below = (bound) => {
      seed = (seed * 48271) % 2147483647;
      return seed % bound;
    };
    const pick = (list) => list[below(list.length)];
    let columnsRead = 0;
    for (let round = 0; round < 2000; round += 1) {
      const [lang, group, point] = pick([
        ["en", ",", "."],
        ["en", "", "."],
        ["de", ".", ","],
        ["fr", "\u202f", ","],
        ["", ".", ","],
      ]);
      const [before, after] = pick([
        ["", ""],
        ["$", ""],
        ["", " €"],
        ["", " points"],
        ["Price: ", ""],
        ["¥", "元"],
      ]);
      // A page that names no language, and writes only thousands with dots, cannot be told from one with decimals.
      const places = lang ? below(3) : 1 + below(2);
      const column = Array.from({ length: 1 + below(5) }, () => {
        const [unit, power] =
          places === 1
            ? pick([
                ["", 0],
                ["k", 3],
                ["万", 4],
                ["M", 6],
                ["亿", 8],
              ])
            : ["", 0];
        const [sign, whole, fraction] = [
          pick(["", "", "-"]),
          String(1 + below(10 ** (1 + below(7)))),
          String(100 + below(100)).slice(3 - places),
        ];
        const digits = whole.replace(/\B(?=(\d{3})+$)/g, group) + (fraction && point + fraction);
        return { text: before + sign + digits + unit + after, value: Number(`${sign}${whole}.${fraction}e${power}`) };
      });
      const texts = column.map((it) => it.text);
      const values = read(texts, lang);
      if (values)
        assert.deepEqual(
          values,
          column.map((it) => it.value),
          `${lang}: ${texts.join(" | ")}`,
        );
      columnsRead += Number(Boolean(values));
    }
    assert(columnsRead > 1800, `only ${columnsRead} columns were read`);
  });

  test("what is not one amount stays text", () => {
    const columns = [
      ["007", "12"],
      ["3 million"],
      ["1.2m"],
      ["5 MB", "3 GB"],
      ["2 hours ago"],
      ["$10 – $20"],
      ["2026-01-05"],
      ["March 3"],
      ["v2", "v3"],
      ["1.2.3"],
      ["12:30"],
      ["($1,200)"],
      ["€1.234"],
      ["3 cats", "4 dogs"],
      [".5"],
      ["1902702974792364470"],
      ["1,2 Mio."],
      ["3千"],
    ];
    for (const texts of columns) assert.equal(read(texts), undefined, texts.join(" | "));
  });

  test("a draft's reader gives null for a form that it does not know", () => {
    for (const text of [null, "", "1,5", "1.2m", "3 of 5", "12,34,567", "3 million", "1.2 k", "2千", "1.5万亿"])
      assert.equal(number(text), null, text);
    assert.equal(commaNumber("12.50"), null);
  });
});
