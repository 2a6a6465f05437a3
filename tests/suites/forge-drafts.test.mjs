import assert from "node:assert/strict";
import { framed, GOODS, PAGES, POSTS } from "../fixtures/forge/pages.mjs";
import { absolute, blank, forge, inspect, inspecting } from "../support/drafts.mjs";
import { assertError, assertRows, rowsOf, suite, test, typed } from "../support/harness.mjs";

suite("drafts of pages", () => {
  for (const [name, { html, rows, kind = "dom" }] of Object.entries(PAGES)) {
    test(`${name} gives its items`, async (box) => {
      const { site, report } = await forge(box, html);
      const expected = absolute(rows, site.url);
      assertRows(await box.run(report.draft), expected);
      assert.deepEqual([report.strategies[0].kind, report.sample], [kind, expected.slice(0, 2)]);
      assert.doesNotMatch(report.draft, /css-|sc-|a1B2c|x7Yq1|\.(flex|grid|group|relative|mt-)\b/);
    });
  }

  test("an article has no draft", async (box) => {
    const prose = POSTS.map(
      (it, n) => `<h2>${it.title}</h2>${`<p>${it.description} See <a href="/${n}">more</a>.</p>`.repeat(n + 1)}`,
    );
    assert.equal((await forge(box, framed(prose.join("")))).report.draft, undefined);
  });

  test("a sign-in form is reported, with its fields and without its token", async (box) => {
    const form = `<title>Sign in</title><form method="post"><input type="hidden" name="csrf" value="c5rf0123456789ab">
      <label>Name <input name="user" required></label><input name="password" type="password"></form>`;
    const { site, report } = await forge(box, form);
    assert.deepEqual(
      [report.login, report.draft, report.forms[0].fields],
      ["required", undefined, ["csrf", "user", "password"]],
    );
    const { fields } = await inspect(box, `${site.url}/list`, "--key", report.forms[0].key);
    assert.deepEqual(fields.slice(0, 2), [
      { name: "csrf", type: "hidden" },
      { name: "user", type: "text", label: "Name", required: true },
    ]);
  });

  test("a table's draft follows a column that moves, and fails on one that goes", async (box) => {
    const table = (...keys) =>
      `<table><tr><th>${keys.join("<th>")}${GOODS.map((it) => `<tr><td>${keys.map((key) => it[key]).join("<td>")}`).join("")}</table>`;
    const { routes, report } = await forge(box, table("name", "price", "reviews"));
    routes["/list"] = table("reviews", "name", "price");
    assertRows(
      await box.run(report.draft),
      GOODS.map(({ name, price, reviews }) => ({ name, price, reviews })),
    );
    routes["/list"] = table("reviews", "name");
    assertError(await box.run(report.draft), "drift", /^the table has no column "price"$/);
  });

  test("a key gives that strategy's draft, and an unknown one lists the keys", async (box) => {
    const { site, report } = await forge(box, PAGES["a Next.js page, whose state also holds its translations"].html);
    const { key } = report.strategies.find((it) => it.kind === "dom");
    const { draft } = await inspect(box, `${site.url}/list`, "--key", key, "--site", "shop", "--name", "goods");
    assert(draft.startsWith('export default {\n  site: "shop",\n  name: "goods",\n'), draft);
    assertRows(
      await box.run(draft),
      GOODS.map(({ name, price }) => ({ title: name, price })),
    );
    assertError(
      await inspecting(box, `${site.url}/list`, "--key", "none"),
      "usage",
      new RegExp(report.keys.join(", ")),
    );
  });
});

suite("drafts of data", () => {
  const listing = (item) => ({
    json: { kind: "Listing", data: { children: POSTS.map((it, n) => ({ kind: "post", data: item(it, n) })) } },
  });
  const post = ({ title, author, count }, n) => ({
    title,
    author,
    ups: count,
    score: count,
    hidden: false,
    permalink: `/r/${n}`,
  });

  test("JSON loses its wrappers, its constant flags and its repeated fields, and its draft notices a change", async (box) => {
    const { site, routes, report } = await forge(box, listing(post));
    const rows = POSTS.map(({ title, author, count }, n) => ({
      title,
      url: `${site.url}/r/${n}`,
      author,
      score: count,
    }));
    assertRows(await box.run(report.draft), rows);
    assert.doesNotMatch(report.draft, /^ {6}url:/m);
    routes["/list"] = listing((it, n) => ({ ...post(it, n), title: undefined, heading: { text: it.title } }));
    assertRows(
      await box.run(report.draft),
      rows.map((it) => ({ ...it, title: null })),
      blank("title"),
    );
    routes["/list"] = { json: { data: { posts: [] } } };
    assertError(await box.run(report.draft), "drift", "the data has no list at data.children");
  });

  test("long ids keep their digits, and are all text", async (box) => {
    const { report } = await forge(box, typed("application/json", '[{"id":1902702974792364471,"n":2},{"id":7,"n":3}]'));
    assertRows(await box.run(report.draft), [
      { id: "1902702974792364471", n: 2 },
      { id: "7", n: 3 },
    ]);
  });

  test("a credential in the address becomes an argument", async (box) => {
    const site = await box.serve({ "/list": listing(post) });
    const report = await inspect(box, `${site.url}/list?q=a&api_key=k3y0123456789`);
    assert.doesNotMatch(JSON.stringify(report), /k3y0/);
    rowsOf(await box.run(report.draft, ["--api_key", "other"]));
    assert.equal(site.log().at(-1), "GET /list?q=a&api_key=other");
  });

  test("a feed's dates keep their own text, whatever the machine's zone", async (box) => {
    box.env.TZ = "Asia/Tokyo";
    const dates = ["Tue, 03 Mar 2026 23:30:00 EST", "Wed, 01 Jul 2026 00:15:00 CEST", "2026-03-05T01:00:00"];
    const rows = dates.map((date, n) => ({ title: POSTS[n].title, date }));
    const items = rows.map((it) => `<item><title>${it.title}</title><pubDate>${it.date}</pubDate></item>`);
    const { report } = await forge(box, typed("text/xml", `<rss><channel>${items.join("")}</channel></rss>`));
    assertRows(await box.run(report.draft), rows);
  });

  const rss = `<rss><channel><title>Notes</title>${POSTS.map(
    (it, n) => `<item><title>${it.title}</title><link>https://example.com/${n}</link>
    <guid>https://example.com/${n}</guid><description><![CDATA[<p>${it.description}</p>]]></description></item>`,
  ).join("")}</channel></rss>`;
  const atom = `<feed xmlns="http://www.w3.org/2005/Atom">${POSTS.map(
    (it, n) => `<entry><title>${it.title}</title><link rel="edit" href="/edit/${n}"/>
    <link href="https://example.com/${n}"/><summary>${it.description}</summary></entry>`,
  ).join("")}</feed>`;
  const entries = POSTS.map(({ title, description }, n) => ({ title, url: `https://example.com/${n}`, description }));

  for (const runtime of ["http", "chrome"]) {
    test(`feeds and JSON are read on ${runtime}, whatever their content type`, async (box) => {
      box.runtime = runtime;
      const saved = {
        headers: { "content-type": "application/json", "content-disposition": "attachment" },
        json: entries,
      };
      for (const reply of [typed("application/rss+xml", rss), typed("text/xml", atom), { json: entries }, saved]) {
        assertRows(await box.run((await forge(box, reply)).report.draft), entries);
      }
    });
  }
});

suite("drafts of a page's own API", () => {
  const TOKEN = "t0ken0123456789abcdef";
  const orders = POSTS.flatMap((it, n) =>
    GOODS.map((good, m) => ({ id: 100 + n * 6 + m, item: good.name, buyer: it.author, total: 1001 + n * 70 + m })),
  );
  const slice = (start) => ({
    items: orders.slice(start, start + 10),
    next: start < 20 ? `after-${start + 10}` : null,
  });
  const startOf = (cursor) => Number(cursor?.split("-")[1] ?? 0);
  const expected = orders.map(({ id, total, item, buyer }) => ({ id, total: total / 100, item, buyer }));
  /** A page that shows what `ask(cursor)` gives, and asks for more when it is scrolled. */
  const app = (ask) => `<title>Orders</title><ul></ul><script>
    localStorage.session = JSON.stringify({ accessToken: ${JSON.stringify(TOKEN)} });
    let next;
    async function load() {
      const data = await (await (${ask})(next)).json();
      for (const it of data.items) document.querySelector("ul").innerHTML +=
        \`<li style="height: 200px"><b>\${it.item}</b> <i>\${it.buyer}</i> <u>$\${it.total / 100}</u></li>\`;
      next = data.next;
      if (next) addEventListener("scroll", load, { once: true });
    }
    load();</script>`;

  test("a token and a cursor are traced, and the draft reads every page", async (box) => {
    box.runtime = "chrome";
    const ask = (cursor) =>
      fetch(`/api/orders${cursor ? `?after=${cursor}` : ""}`, {
        headers: { authorization: `Bearer ${JSON.parse(localStorage.session).accessToken}` },
      });
    const api = ({ headers, query }) =>
      headers.authorization === `Bearer ${TOKEN}`
        ? { json: slice(startOf(query || undefined)) }
        : { status: 401, json: {} };
    const { site, report } = await forge(box, app(ask), { "/api/orders": api });
    const [{ credentials, cursor }] = report.calls;
    assert.deepEqual(
      [report.login, credentials, cursor],
      ["used", ["authorization from localStorage session.accessToken"], "query.after is next of the reply before"],
    );
    assert(!JSON.stringify(report).includes(TOKEN));
    assertRows(await box.run(report.draft), expected);

    const network = (...words) => box.page("network", ...words);
    rowsOf(await box.page("nav", `${site.url}/list`));
    rowsOf(await box.page("waitForNetwork"));
    const [call] = rowsOf(await network());
    assert.equal(call.shape, "{items: [10 × {id: number, item: string, buyer: string, total: number}], next: string}");
    assertRows(await network(String(call.key)), [slice(0)]);
  });

  test("a query by POST is drafted, and not sent again by the forge", async (box) => {
    box.runtime = "chrome";
    const ask = (after) =>
      fetch("/graphql", {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ query: "query { orders }", variables: { after } }),
      });
    const api = ({ body }) => ({ json: slice(startOf(JSON.parse(body).variables.after)) });
    const { site, report } = await forge(box, app(ask), { "/graphql": api });
    const bodies = site.requests.filter((it) => it.method === "POST").map((it) => it.body);
    assert.deepEqual([report.login, bodies], [undefined, [...new Set(bodies)]]);
    box.runtime = "http";
    assertRows(await box.run(report.draft), expected);
  });

  test("a call that holds a token is left for the page to make", async (box) => {
    box.runtime = "chrome";
    const ask = () => fetch(`/api/orders?access_token=${JSON.parse(localStorage.session).accessToken}`);
    const { report } = await forge(box, app(ask), { "/api/orders": { json: { items: orders } } });
    assert(!JSON.stringify(report).includes(TOKEN));
    assertRows(await box.run(report.draft), expected);
  });

  test("a call that needs a cookie is made from the page", async (box) => {
    box.runtime = "chrome";
    const page = { headers: { "set-cookie": `sid=${TOKEN}; HttpOnly` }, body: app(() => fetch("/api/orders")) };
    const api = ({ headers }) => (headers.cookie ? { json: { items: orders } } : { status: 401, json: {} });
    const { report } = await forge(box, page, { "/api/orders": api });
    assert.deepEqual([report.login, report.calls[0].credentials], ["used", ["cookie sid"]]);
    assertRows(await box.another().run(report.draft), expected);
  });
});

suite("hostile and huge pages", () => {
  const ATTACKS = [
    '"); throw 1; ("',
    "'); throw 1; ('",
    "`$" + "{(() => { throw 1; })()}`",
    "*/ throw 1; /*\\",
    "\u2028throw 1;//",
    "__proto__",
  ];
  const escaped = (text) => text.replace(/[&<"]/g, (it) => `&#${it.charCodeAt(0)};`);

  test("a title, headers and class names stay text", async (box) => {
    const cells = (tag, text) =>
      ATTACKS.map((it, x) => `<${tag} class="${escaped(it)}">${escaped(text(it, x))}`).join("");
    const lines = POSTS.map(({ title }) => `<tr>${cells("td", (_, x) => `${title} ${"abcdef"[x]}`)}`);
    const { report } = await forge(
      box,
      `<title>${escaped(ATTACKS.join(""))}</title><table id="${escaped(ATTACKS[0])}"><tr>${cells("th", (it) => it)}${lines.join("")}</table>`,
    );
    const values = rowsOf(await box.run(report.draft)).map(Object.values);
    assert.deepEqual(
      values,
      POSTS.map(({ title }) => [..."abcdef"].map((it) => `${title} ${it}`)),
    );
  });

  test("the names of JSON fields stay text", async (box) => {
    const names = ATTACKS.slice(0, -1);
    const items = POSTS.map(({ title }) => Object.fromEntries(names.map((name, x) => [name, `${title} ${x}`])));
    const { report } = await forge(box, { json: { [ATTACKS[0]]: { [ATTACKS[3]]: items } } });
    assert.deepEqual(rowsOf(await box.run(report.draft)).map(Object.values), items.map(Object.values));
  });

  test("the report keeps to its size, says what it left out, and holds a whole draft", async (box) => {
    const many = (count, markup) => [...Array(count).keys()].map(markup).join("");
    const long = "很长的文字".repeat(10);
    const table = `<table><tr>${many(40, (x) => `<th>${x}${long}`)}${many(30, (y) => `<tr>${many(40, (x) => `<td>${long.repeat(3)}甲${x}乙${y}`)}`)}</table>`;
    const forms = many(
      30,
      (n) => `<form action="/${long}">${many(30, (m) => `<input name="${long}${n}-${m}">`)}</form>`,
    );
    const { site, report } = await forge(box, `<title>${long.repeat(50)}</title>${table}${forms}`);
    assert.match(report.more, /\d+ forms/);
    assert.equal(rowsOf(await box.run(report.draft)).length, 30);
    await inspect(box, `${site.url}/list`, "--key", report.keys[0]);
    await inspect(box, `${site.url}/list`, "--key", report.keys[1]);
  });
});
