// Drafts give numbers at the scale that the page shows, whatever unit the data behind it has.
import assert from "node:assert/strict";
import { amountsIn, BREAK } from "../../forge/js/amounts.js";
import { scaled } from "../../stdlib/plans/values.js";
import { inspecting } from "../support/drafts.mjs";
import { assertRows, rowsOf, suite, test } from "../support/harness.mjs";

const NAMES = ["Copper kettle", "Birch stool", "Canvas tent", "Slate coaster", "Iron skillet", "Cedar chest"];
const CENTS = [1299, 4550, 129900, 435, 1999, 8705];
const PRICES = [12.99, 45.5, 1299, 4.35, 19.99, 87.05];
const WHOLE = [13, 45, 120, 4, 20, 87];

const money = (amount, locale = "en-US", currency = "USD") =>
  amount.toLocaleString(locale, { style: "currency", currency });
const dollars = (n) => money(PRICES[n]);
const each = (make) => NAMES.map((name, n) => ({ name, ...make(n) }));
const cards = (show, shown = [...NAMES.keys()]) =>
  `<ul>${shown.map((n) => `<li><h2>${NAMES[n]}</h2><p>${show(n)}</p></li>`).join("")}</ul>`;
const withState = (goods, content) => `<title>Shop</title><main>${content}</main>
  <script id="__NEXT_DATA__" type="application/json">${JSON.stringify({ props: { goods } })}</script>`;

/** The rows of the draft that reads this kind of source. */
async function draftedRows(box, routes, kind = "state") {
  const site = await box.serve(routes);
  const inspect = async (...flags) => rowsOf(await inspecting(box, site.url, ...flags))[0];
  const report = await inspect();
  const strategy = report.strategies.find((it) => it.kind === kind);
  const { draft } = strategy === report.strategies[0] && report.draft ? report : await inspect("--key", strategy.key);
  return box.run(draft);
}

const inCents = (n) => ({ price: CENTS[n] });
const asShown = (n) => ({ price: PRICES[n] });

/** For item `n`: its `data`, its `row` if that differs, and what its card does `show`, or else the whole `content`. */
const RESCALED = {
  cents: { data: inCents, show: dollars, row: asShown },
  thousandths: { data: (n) => ({ price: CENTS[n] * 10 }), show: dollars, row: asShown },
  "micros, as text, in a nested field": {
    data: (n) => ({ offer: { price: { value: `${CENTS[n]}0000` } } }),
    show: dollars,
    row: (n) => ({ value: PRICES[n] }),
  },
  "a fraction that is shown as a rounded percent": {
    data: (n) => ({ humidity: [0.07, 0.29, 0.575, 0.1234, 0.58, 1][n] }),
    show: (n) => `${[7, 29, 58, 12, 58, 100][n]}%`,
    row: (n) => ({ humidity: [7, 29, 57.5, 12.34, 58, 100][n] }),
  },
  "a price in German, under a German name": {
    data: (n) => ({ preis: CENTS[n] }),
    show: (n) => money(PRICES[n], "de-DE", "EUR"),
    row: (n) => ({ preis: PRICES[n] }),
  },
  "a price in French": { data: inCents, show: (n) => money(PRICES[n], "fr-FR", "EUR"), row: asShown },
  "a price in Arabic digits": { data: inCents, show: (n) => money(PRICES[n], "ar-EG", "EGP"), row: asShown },
  "dinars, which have three decimals": {
    data: (n) => ({ price: 1250 + n * 1005 }),
    show: (n) => `KWD ${((1250 + n * 1005) / 1000).toFixed(3)}`,
    row: (n) => ({ price: (1250 + n * 1005) / 1000 }),
  },
  "a price with raised cents": {
    data: inCents,
    show: (n) => `${dollars(n).replace(".", "<sup>")}</sup>`,
    row: asShown,
  },
  "a price that a size follows": { data: inCents, show: (n) => `${dollars(n)} <i>M</i>`, row: asShown },
  "a whole price": {
    data: (n) => ({ price: WHOLE[n] * 100 }),
    show: (n) => `$${WHOLE[n]}`,
    row: (n) => ({ price: WHOLE[n] }),
  },
  "a price that the page rounds": { data: inCents, show: (n) => `$${Math.round(PRICES[n])}`, row: asShown },
  "a list of which two items are shown": { data: inCents, content: cards(dollars, [4, 1]), row: asShown },
  "a list of which one item is shown": { data: inCents, content: cards(dollars, [3]), row: asShown },
  "a list that is mostly sold out": { data: inCents, show: (n) => (n ? "Sold out" : dollars(n)), row: asShown },
  "a list with no element for each item": {
    data: inCents,
    content: NAMES.map((name, n) => `<h2>${name}</h2><p>${dollars(n)}</p>`).join(""),
    row: asShown,
  },
  "a list whose prices come before the names": {
    data: inCents,
    content: NAMES.map((name, n) => `${dollars(n)} ${name}<br>`).join(""),
    row: asShown,
  },
  "a price beside its formatted text and as many loyalty points": {
    data: (n) => ({ price: CENTS[n], label: dollars(n) }),
    show: (n) => `${dollars(n)}, and ${CENTS[n]} points`,
    row: (n) => ({ price: PRICES[n], label: dollars(n) }),
  },
  "a list of prices for each item": {
    data: (n) => ({ prices: [CENTS[n], 200000] }),
    show: (n) => `from ${dollars(n)}`,
    row: (n) => ({ prices: [PRICES[n], 2000] }),
  },
  "a former price that one item shows": {
    data: (n) => ({ price: CENTS[n], before: n === 0 ? 2000 : CENTS[n] + 300, was: n === 3 ? 600 : null }),
    show: (n) => `${dollars(n)} <s>${{ 0: "$20", 3: "$6" }[n] ?? ""}</s>`,
    row: (n) => ({ price: PRICES[n], before: n === 0 ? 20 : (CENTS[n] + 300) / 100, was: n === 3 ? 6 : null }),
  },
  "money that is not shown, beside money that is": {
    data: (n) => ({ price: CENTS[n], shipping_fee: 310 + n, einkauf: CENTS[n] - 111, weight: CENTS[n] + 7 }),
    show: dollars,
    row: (n) => ({ price: PRICES[n], shipping_fee_raw: 310 + n, einkauf_raw: CENTS[n] - 111, weight: CENTS[n] + 7 }),
  },
  "a list in several currencies": {
    data: (n) => ({ price: CENTS[n], currency: n % 2 ? "JPY" : "USD" }),
    show: (n) => (n % 2 ? money(CENTS[n], "en-US", "JPY") : dollars(n)),
    row: (n) => ({ price: n % 2 ? CENTS[n] : PRICES[n], currency: n % 2 ? "JPY" : "USD" }),
  },
  "a list in several currencies that does not say which": {
    data: inCents,
    show: (n) => (n % 3 ? dollars(n) : money(CENTS[n], "en-US", "JPY")),
    row: (n) => ({ price_raw: CENTS[n] }),
  },
};

const KEPT = {
  "yen, with a point for each hundred": {
    data: (n) => ({ price: WHOLE[n] * 100 }),
    show: (n) => `${money(WHOLE[n] * 100, "ja-JP", "JPY")} <i>${WHOLE[n]} points</i>`,
  },
  "yen that are shown with tax, and with a point for each hundred": {
    data: (n) => ({ price: WHOLE[n] * 100 }),
    show: (n) => `${WHOLE[n] * 110}円 <i>${WHOLE[n]} points</i>`,
  },
  "a size whose unit differs from item to item": {
    data: (n) => ({ size: (n % 3 ? 1_100_000 : 1100) * (n + 1) }),
    show: (n) => `${(11 * (n + 1)) / 10} ${n % 3 ? "MB" : "kB"}`,
  },
  "thousands that are written with a dot": {
    data: (n) => ({ price: 12990 + n * 1001 }),
    show: (n) => `$${(12990 + n * 1001).toLocaleString("es-CL")}`,
  },
  "an id and an order that are a hundred times the rank": {
    data: (n) => ({ id: (n + 1) * 100, order: (n + 1) * 10, price: PRICES[n] }),
    show: (n) => `No. ${n + 1}, ${dollars(n)}`,
  },
  "a stock that is a hundred times the price": {
    data: (n) => ({ price: WHOLE[n], stock: WHOLE[n] * 100 }),
    show: (n) => `$${WHOLE[n]}`,
  },
  "reviews that are a hundred times the rating": {
    data: (n) => ({ rating: (41 + n) / 10, reviews: (41 + n) * 10 }),
    show: (n) => `${(41 + n) / 10} stars`,
  },
  "a number that matches the price of another item": {
    data: (n) => ({ serial: CENTS[(n + 1) % CENTS.length] }),
    show: dollars,
  },
  "a count that is abbreviated": {
    data: (n) => ({ views: 1200 + n * 1100, fans: 2_500_000 + n * 100_000 }),
    show: (n) => `${(12 + n * 11) / 10}k views, ${(25 + n) / 10} Mio. fans`,
  },
  "a field that names its unit": { data: (n) => ({ price_cents: CENTS[n] }), show: dollars },
};

suite("a draft gives the value that the page shows", () => {
  for (const [name, { data, show, content = cards(show), row = data }] of Object.entries({ ...RESCALED, ...KEPT })) {
    test(`for ${name}`, async (box) => {
      assertRows(await draftedRows(box, { "/": withState(each(data), content) }), each(row));
    });
  }

  test("for items that have no text to be found by", async (box) => {
    const days = (amounts) => amounts.map((total, n) => ({ date: `2026-03-0${n + 1}`, total }));
    const table = `<table>${PRICES.map((_, n) => `<tr><td>${n + 1} March<td>${dollars(n)}`).join("")}</table>`;
    assertRows(await draftedRows(box, { "/": withState(days(CENTS), table) }), days(PRICES));
  });

  test("for JSON-LD", async (box) => {
    const things = each((n) => ({ "@type": "Product", offers: { price: String(CENTS[n]) } }));
    const html = `${cards(dollars)}<script type="application/ld+json">${JSON.stringify(things)}</script>`;
    assertRows(
      await draftedRows(box, { "/": html }, "json_ld"),
      each((n) => ({ offers_price: PRICES[n] })),
    );
  });

  test("for the API behind a page", async (box) => {
    box.runtime = "chrome";
    const html = `<main></main><script>fetch("/goods").then((it) => it.json()).then((goods) => {
      document.querySelector("main").innerHTML = goods.map((it) => "<p>" + it.name + " $" + it.price / 100).join("");
    })</script>`;
    assertRows(await draftedRows(box, { "/": html, "/goods": { json: each(inCents) } }, "api"), each(asShown));
  });
});

suite("amounts", () => {
  /** Gives whole numbers under a bound, the same ones on every run. */
  function randomSource() {
    let seed = 1;
    return (bound) => {
      seed = (seed * 48271) % 2147483647;
      return seed % bound;
    };
  }

  test("a price is read in any locale's format, and never as its cents", () => {
    const below = randomSource();
    const locales = "en-US de-DE de-CH fr-FR en-IN pt-BR sv-SE ru-RU ja-JP ar-EG fa-IR bn-BD nl-NL he-IL".split(" ");
    const formats = locales.map((it) => new Intl.NumberFormat(it, { style: "currency", currency: "EUR" }));
    const noise = ["", "Now ", "3 left, ", `4.5${BREAK}`, "(", " | "];
    for (let round = 0; round < 3000; round += 1) {
      const cents = 50 + below(10 ** (2 + below(8)));
      const text = noise[below(noise.length)] + formats[below(formats.length)].format(cents / 100) + BREAK;
      const amounts = amountsIn(text);
      const isRead = amounts.some((it) => it.value === cents / 100 && it.sign === "currency");
      assert(isRead && !amounts.some((it) => it.value === cents), `${text} gave ${JSON.stringify(amounts)}`);
    }
  });

  test("any text gives only finite amounts", () => {
    const below = randomSource();
    const pieces = [..."0123456789.,' $€%k万٣𝟗\ud800", BREAK];
    for (let round = 0; round < 3000; round += 1) {
      const text = Array.from({ length: below(20) }, () => pieces[below(pieces.length)]).join("");
      for (const { value, step } of amountsIn(text)) assert(Number.isFinite(value) && step > 0, text);
    }
  });

  test("a rescaled number has no floating-point residue, and what is no number is null", () => {
    const below = randomSource();
    for (let round = 0; round < 5000; round += 1) {
      const [whole, places] = [1 + below(10 ** (1 + below(9))), 1 + below(9)];
      assert.equal(scaled(String(-whole), Number(`1e-${places}`)), Number(`-${whole}e-${places}`));
      assert.equal(scaled(Number(`${whole}e-${places}`), 100), Number(`${whole}e${2 - places}`));
    }
    for (const value of [null, undefined, "", "n/a", true, {}]) assert.equal(scaled(value, 0.01), null);
  });
});
