// How `tap sort` and `tap filter` read numbers as sites print them.
import assert from "node:assert/strict";
import { it } from "node:test";
import filter from "../../taps/tap/filter.tap.js";
import sort from "../../taps/tap/sort.tap.js";
import { assertError, rowsOf, suite, test } from "../support/harness.mjs";
import { seeded } from "../support/seeded.mjs";

const asRows = (values) => values.map((v) => ({ v }));
const valuesOf = (rows) => rows.map(({ v }) => v);
const piped = (box, words, values) => box.tap(["tap", ...words.split(" ")], { input: JSON.stringify(asRows(values)) });

suite("sort", () => {
  const ascending = {
    "signs before and after": ["£7", "£ 45.10", "120 £", "GBP 1,050", "2000GBP"],
    "negatives in each form": ["($1,200.00)", "$(70)", "-$8", "$-6", "−$4", "3-", "$0", "+$2"],
    "German prices": ["9,99 €", "25,- €", "899 €", "1.299 €", "12.000,50 €"],
    "groups by space and apostrophe": ["950", "1 200", "13\u00a0000", "14\u202f000", "150'000", "1’600’000"],
    "Indian groups": ["₹999", "₹45,000", "₹1,20,000", "₹2 lakh", "₹1,00,00,000", "₹1.5 crore"],
    multipliers: ["870", "1.1k", "10K+", "2万", "3M", "4m", "1.5亿", "2B"],
    "labelled counts": ["1 reply", "8 replies", "1,100 replies", "2.5k replies", "1.2m replies"],
    exponents: ["2e-3", "0.5", 7, "1.5E3", "1e+21"],
    percentages: ["-2.5%", ".5%", "9 %", "80%"],
    "sizes in several units": ["0", "700 B", "80 KB", "1 MiB", "2.5 MB", "1GB"],
    "ages in several units": ["50 seconds ago", "7m ago", "1h 30m ago", "6 hours ago", "2 days ago", "1 year ago"],
    "ages with an article": ["5 minutes ago", "an hour ago", "3 hours ago", "a day ago"],
    "running times": ["4:05", "12:00", "1:02:03"],
    ordinals: ["1st", "2nd", "4th", "5th", "11th"],
    streets: ["5 Quay Road", "7 Mill Lane", "9 Mill Lane", "12 Quay Road"],
    "Chinese ages": ["45分钟前", "6小时前", "2天前"],
    "full-width digits": ["￥９８", "¥１，２００"],
    ratings: ["3 out of 5 stars", "4.25 out of 5 stars", "4.5/5"],
    "values that each show their own decimal mark": ["2,5", "3.75", "10,25"],
    "three decimals after a comma": ["0,125", "1,375", "2,5"],
    "a lone dot as a decimal point": ["1.234", "2", "900"],
    "long ids": ["99", "7318840052916473856", "7318840052916473857"],
    "titles that start with digits": ["7 Samurai", "12 Angry Men", "28 Days Later", "48 Hours", "Brazil", "Zodiac"],
    "one title that is a length of time": ["48 Hours", "Brazil", "Zodiac"],
    "numbers inside text": ["Part 2", "part 11", "Part 1,000"],
    versions: ["1.2", "1.9", "1.9.3", "v1.10", "1.10.1", "10.0.0"],
    addresses: ["10.0.0.9", "10.0.0.10", "192.168.100.200"],
    "ISO times": ["2025-12-31", "2026-01-02T03:04:05.25Z", "2026-01-02T03:04:05.5Z", "2026-10-01"],
    months: ["2025/10", "2026/01", "2026/10"],
    hashes: ["0f3a9c1", "12e4567", "9a00b12", "a000001"],
  };
  for (const [kind, values] of Object.entries(ascending)) {
    test(`it orders ${kind}, in both directions`, async (box) => {
      assert.deepEqual(valuesOf(rowsOf(await piped(box, "sort v --order asc", values.toReversed()))), values);
      assert.deepEqual(valuesOf(rowsOf(await piped(box, "sort v", values))), values.toReversed());
    });
  }

  for (const [behaviour, words, values, expected] of [
    ["words follow amounts, and blanks come last", "", ["", "Free", "£8", " ", "£70"], ["£70", "£8", "Free", "", " "]],
    ["codes among plain numbers follow them", "", ["A7", "9", "10"], ["10", "9", "A7"]],
    ["a doubt that does not change the order is no error", "", ["1.299 €", "2.499 €"], ["2.499 €", "1.299 €"]],
    ["--decimal settles a doubt", " --decimal comma", ["899 €", "1.299 €"], ["1.299 €", "899 €"]],
    ["--text sorts what cannot be compared", " --text", ["£8", "¥5", "£70"], ["¥5", "£70", "£8"]],
  ]) {
    test(behaviour, async (box) => {
      assert.deepEqual(valuesOf(rowsOf(await piped(box, `sort v${words}`, values))), expected);
    });
  }
});

suite("filter", () => {
  for (const [behaviour, words, values, expected] of [
    ["reads prices, and passes over words and blanks", "--gt 20", ["£25.00", "£7", "n/a", "", null], ["£25.00"]],
    ["reads a negative", "--lt 0", ["(4.50)", "4.50", "−1"], ["(4.50)", "−1"]],
    ["multiplies exactly", "--gt 1100", ["1.1k", "1.2k"], ["1.2k"]],
    ["takes the bounds in the column's one unit", "--lt 10", ["8 kg", "12 kg"], ["8 kg"]],
    ["converts to --unit", "--gt 1 --unit MB", ["800 KB", "2 GB", "1000 KB"], ["2 GB"]],
    ["applies --contains first", "--contains £ --gt 20", ["£25", "¥900", "£7", "2 for 1"], ["£25"]],
    ["learns the decimal mark from rows that it drops", "--contains 00 --gt 100", ["1.500", "2,5"], ["1.500"]],
    ["passes no rows on", "--gt 1", [], []],
  ]) {
    test(`it ${behaviour}`, async (box) => {
      assert.deepEqual(valuesOf(rowsOf(await piped(box, `filter v ${words}`, values))), expected);
    });
  }
});

suite("what cannot be compared is a usage error that names the value, its row and a fix", () => {
  for (const [words, values, problem, fix] of [
    ["sort v", ["£8", "¥900"], '"¥900" in row 2 cannot be compared with "£8" in row 1', "--contains"],
    ["sort v", ["£8/mo", "£70/yr"], '"£70/yr" in row 2 cannot be compared with "£8/mo" in row 1', "--text"],
    ["sort v", ["2 GB", "5M"], '"5M" in row 2 cannot be compared with "2 GB" in row 1', "--text"],
    ["sort v", ["2 kg", "3 km"], '"3 km" in row 2 cannot be compared with "2 kg" in row 1', "--text"],
    ["sort v", ["2 kg", "900 g", "15"], '"15" in row 3 cannot be compared with "2 kg" in row 1', "--text"],
    ["sort v", ["2 Tage", "3 Tage", "9 Stunden", "8 Stunden"], /"9 Stunden" in row 3 cannot be compared/, "--text"],
    ["sort v", ["£8", "£10 - £20"], '"£10 - £20" in row 2 cannot be read as one number', "--text"],
    ["sort v", ["7,5", "2,400"], '"2,400" in row 2 may be 2400 or 2.4', "--decimal comma for 2.4"],
    ["sort v", ["899 €", "1.299 €"], '"1.299 €" in row 2 may be 1.299 or 1299', "--decimal comma for 1299"],
    ["sort v", ["(12)", "(1,300)"], '"(12)" in row 1 may be a negative or a count', "--text"],
    ["filter v --gt 1", ["", "4", "4 to 6"], '"4 to 6" in row 3 cannot be read as one number', "--contains"],
    ["filter v --gt 1", ["4", "½"], '"½" in row 2 cannot be read as one number', "--contains"],
    ["filter v --gt 1", ["950", "1,2 mil"], /"950" in row 1 cannot be compared/, "--contains"],
    ["filter v --gt 1", ["2 GB", "80 KB"], '"80 KB" in row 2 is in another unit than "2 GB" in row 1', "--unit GB"],
    ["filter v --gt 1", ["2m", "3m"], '"2m" in row 1 may end in a unit or a multiplier', "--unit m"],
    ["filter v --gt 1 --unit kg", ["2 GB"], '"2 GB" in row 1 cannot be given in "kg"', "--unit GB"],
    ["filter v --lt 1", ["", "calm"], '"calm" in row 2 is not a number, nor is any other value', "another column"],
  ]) {
    test(`${words} of ${values.join(" | ")}`, async (box) => {
      const message = typeof problem === "string" ? `column "v": ${problem}` : problem;
      const { hint } = assertError(await piped(box, words, values), "usage", message);
      assert(hint.includes(fix), hint);
    });
  }
});

suite("properties", () => {
  it("amounts that a locale prints are sorted and filtered by their value", () => {
    const { below, pick } = seeded(1);
    const locales = "en-US en-IN de-DE de-CH fr-FR pt-BR sv-SE pl-PL nl-NL ja-JP ru-RU tr-TR".split(" ");
    for (let round = 0; round < 600; round++) {
      const decimals = pick([0, 1, 2]);
      const money = { style: "currency", currency: pick(["USD", "EUR", "INR", "BRL", "CHF", "SEK", "PLN"]) };
      const style = pick([{}, money, { ...money, currencyDisplay: "code" }, { ...money, currencySign: "accounting" }]);
      const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
      const { format } = new Intl.NumberFormat(pick(locales), { ...style, ...digits });
      const numbers = Array.from(
        { length: 6 },
        () => (pick([1, 1, -1]) * (1 + below(10 ** (1 + below(9))))) / 10 ** decimals,
      );
      // Whole numbers with one dot each are the plain decimals that they look like.
      if (decimals === 0) numbers.push(7_654_321);
      const rows = numbers.map((n) => ({ n, v: format(n) }));
      const gt = pick(numbers);
      const sorted = rows.toSorted((a, b) => a.n - b.n);
      assert.deepEqual(sort.transform(rows, { field: "v", order: "asc" }), sorted);
      assert.deepEqual(
        filter.transform(rows, { field: "v", gt }),
        rows.filter(({ n }) => n > gt),
      );
    }
  });

  it("on any text, sort keeps every row and filter every value with a digit, or they end in a usage error", () => {
    const { below, pick } = seeded(2);
    const pieces = [..."0159.,' -+()$€%ekmMB万/:", "000", "12", "USD", " days", "v", "1e999"];
    const orUsage = (check) => {
      try {
        check();
      } catch (error) {
        if (error.code !== "usage") throw error;
      }
    };
    for (let round = 0; round < 5000; round++) {
      const text = () => Array.from({ length: below(5) }, () => pick(pieces)).join("");
      const rows = asRows(Array.from({ length: 1 + below(3) }, text));
      orUsage(() => assert.deepEqual(new Set(sort.transform(rows, { field: "v" })), new Set(rows)));
      const withDigits = rows.filter(({ v }) => /\d/.test(v));
      orUsage(() => assert.deepEqual(filter.transform(rows, { field: "v", gt: -Infinity }), withDigits));
    }
  });
});
