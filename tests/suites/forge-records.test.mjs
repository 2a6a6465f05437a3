// Forged records, examples that choose a list, and `--follow`.
import assert from "node:assert/strict";
import fs from "node:fs";
import { assertIncomplete, assertTitles, books, forged, layout, shelf } from "../support/catalogue.mjs";
import { assertError, assertRows, rowsOf, suite, test } from "../support/harness.mjs";

const ALL = books(8).map((it, n) => ({
  ...it,
  isbn: `00${41_200 + n}`,
  binding: n === 3 ? null : ["Cloth", "Paper"][n % 2],
}));
const factsOf = ({ author, binding, price, isbn }) =>
  Object.entries({ Author: author, Binding: binding, Price: `$${price.toFixed(2)}`, ISBN: isbn }).filter(
    ([, it]) => it,
  );
const each = (book, markup) => factsOf(book).map(markup).join("");

/** The ways in which a page labels its values. */
const STYLES = {
  "a definition list": (book) => `<dl>${each(book, ([label, value]) => `<dt>${label}<dd>${value}`)}</dl>`,
  "a table": (book) => `<table>${each(book, ([label, value]) => `<tr><th>${label}<td>${value}`)}</table>`,
  "lines of text": (book) => `<p>${each(book, ([label, value]) => `<b>${label}:</b> ${value}<br>`)}</p>`,
  "a form": (book) =>
    `<form>${each(book, ([label, value]) => `<div><label for=${label}>${label}:</label><input id=${label} value="${value}"></div>`)}</form>`,
};
const recordRoutes = (style = STYLES["a table"]) =>
  Object.fromEntries(ALL.map((book) => [`/book/${book.id}`, layout(`<h1>${book.title}</h1>${style(book)}`)]));
const examples = (values) => Object.entries(values).flatMap(([name, value]) => ["--example", `${name}=${value}`]);
const [FIRST] = ALL;
const EXAMPLES = examples({ title: FIRST.title, binding: "cloth", price: FIRST.price, isbn: FIRST.isbn });
const rowOf = ({ title, binding, price, isbn }) => ({ title, binding, price, isbn });
const tryForge = (box, url, ...flags) => box.tap(["forge", url, ...flags, "--as", "a/b", "--runtime", "http"]);

suite("a forged record", () => {
  for (const [kind, style] of Object.entries(STYLES)) {
    test(`in ${kind}, a value is found by its label, and one that is absent is null`, async (box) => {
      const site = await box.serve(recordRoutes(style));
      const run = await forged(box, site, "/book/101", ...EXAMPLES);
      for (const book of [ALL[1], ALL[3]]) assertRows(await run("--url", `${site.url}/book/${book.id}`), [rowOf(book)]);
    });
  }

  test("--arg makes --id, and a record that does not exist is no row", async (box) => {
    const site = await box.serve({ ...recordRoutes(), "/book/999": layout("<h1>Books</h1><p>Try our search.</p>") });
    const run = await forged(box, site, "/book/101", "--arg", "id=101", ...EXAMPLES);
    assertRows(await run("--id", "103"), [rowOf(ALL[2])]);
    assertError(await run("--id", "999"), "not_found", /is not a record like the one/);
    assertError(await run("--id", "998"), "http_status", /404/);
    assertError(await run("--id", "103", "--url", `${site.url}/book/102`), "usage", /each name a record/);
  });

  test("with no example, more addresses give --id and what the page labels", async (box) => {
    const site = await box.serve(recordRoutes());
    const run = await forged(box, site, "/book/101", `${site.url}/book/102`);
    assertRows(await run("--id", "105"), [{ ...rowOf(ALL[4]), author: ALL[4].author }]);
  });

  test("an address that is JSON gives its fields", async (box) => {
    const site = await box.serve(Object.fromEntries(ALL.map((json) => [`/api/${json.id}`, { json }])));
    const run = await forged(box, site, "/api/101", "--arg", "id=101");
    assertRows(await run("--id", "102"), [ALL[1]]);
  });

  test("its plan is stored beside it, as the sample of version 1 has it", async (box) => {
    const site = await box.serve(recordRoutes());
    const { saved } = await forged(box, site, "/book/101", "--arg", "id=101", ...EXAMPLES);
    const stored = fs.readFileSync(saved.path.replace(".tap.js", ".plan.json"), "utf8");
    const sample = new URL("../fixtures/stored/v1/book.plan.json", import.meta.url);
    assert.deepEqual(JSON.parse(stored.replace(site.url, "https://example.com")), JSON.parse(fs.readFileSync(sample)));
  });
});

suite("examples on a list", () => {
  const EVENTS = ["Poetry evening", "Binding workshop", "Author's breakfast", "Winter sale", "Map fair", "Quiz night"];
  const calendar = `<h2>Events</h2><ol class=events>${EVENTS.map(
    (name, n) =>
      `<li><a href="/event/${n}">${name}</a> <time>2026-03-0${n + 1}</time> <i>Room ${"ABCDEF"[n]}, upstairs</i></li>`,
  ).join("")}</ol>`;
  const serve = (box) => box.serve({ "/": shelf(ALL.slice(0, 6), calendar) });

  test("they choose the list and name its columns, in any letter case", async (box) => {
    const run = await forged(box, await serve(box), "/", ...examples({ what: "WINTER SALE", day: "2026-03-04" }));
    assert.deepEqual(
      rowsOf(await run()).map(({ what, day }) => [what, day]),
      EVENTS.map((name, n) => [name, `2026-03-0${n + 1}`]),
    );
  });

  test("one that is not on the page is an error that shows the nearest values", async (box) => {
    const result = await tryForge(box, (await serve(box)).url, "--example", "what=Winter sail");
    assert.match(JSON.stringify(assertError(result, "not_found", /Winter sail/)), /Winter sale/);
  });

  test("without them, the forge says that it is in doubt, and --key takes the other list", async (box) => {
    const site = await serve(box);
    const { saved } = await forged(box, site, "/");
    assert.match(JSON.stringify(saved), /the page has other lists/);
    const other = await forged(box, site, "/", "--key", saved.alternatives[0].key);
    assert.deepEqual([saved, other.saved].map(({ sample }) => sample[0].title).sort(), [EVENTS[0], FIRST.title]);
  });
});

suite("--follow", () => {
  async function forgeBoth(box) {
    const routes = { "/": shelf(ALL), ...recordRoutes() };
    const site = await box.serve(routes);
    const record = await forged(box, site, "/book/101", ...EXAMPLES);
    return { routes, site, record, list: await forged(box, site, "/") };
  }

  test("adds each record's columns to its row, and reads only the rows that are asked for", async (box) => {
    const { site, list, record } = await forgeBoth(box);
    const rows = ALL.map(({ id, ...book }) => ({ ...book, url: `${site.url}/book/${id}` }));
    assertRows(await list("--follow", record.id), rows);
    site.requests.length = 0;
    assertTitles(await list("--follow", record.id, "--limit", "2"), ALL.slice(0, 2));
    assert.equal(site.requests.length, 3);
  });

  test("a record that fails leaves its cells null, and the run incomplete", async (box) => {
    const { routes, list, record } = await forgeBoth(box);
    delete routes["/book/102"];
    const result = await list("--follow", record.id);
    assertIncomplete(result, ALL, /failed on 1 row/);
    assert.equal(JSON.parse(result.stdout)[1].isbn, null);
  });

  test("a row's address on another host is not opened, and a tap that takes no --url is refused", async (box) => {
    const { routes, list, record } = await forgeBoth(box);
    const stranger = await box.serve(recordRoutes(), "localhost");
    routes["/"] = shelf(ALL).replace("/book/102", `${stranger.url}/book/102`);
    assertIncomplete(await list("--follow", record.id), ALL, /denied/);
    assert.deepEqual(stranger.log(), []);
    assertError(await list("--follow", list.id), "usage", /takes no --url/);
  });
});

suite("a cell is what a person reads, on later runs too", () => {
  const CELLS = {
    "a sale": ["<del>$40.00</del> <ins>$19.00</ins>", 19],
    "a price that a style sheet strikes out": ["<span class=before>$40.00</span> $19.00", 19],
    "hidden text": ["<span hidden>0004</span>$19.00", 19],
    "words for screen readers": ["<span class=sr-only>Now only</span>$19.00", 19],
    "raised cents": ["$19<sup>95</sup>", 19.95],
    "another currency": ["€19.00", "€19.00"],
    "words in place of a price": ["Sold out", "Sold out"],
  };
  for (const [kind, [markup, price]] of Object.entries(CELLS)) {
    test(kind, async (box) => {
      const routes = { "/": shelf(ALL) };
      const run = await forged(box, await box.serve(routes), "/");
      routes["/"] =
        `<style>.before { text-decoration: line-through }</style>${shelf(ALL).replace("$5.50", () => markup)}`;
      assert.equal(rowsOf(await run())[0].price, price);
    });
  }
});
