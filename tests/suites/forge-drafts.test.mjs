import assert from "node:assert/strict";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { credentialsIn } from "../../commands/forge/credentials.js";
import { commaNumber, number, withLogin } from "../../commands/forge/draft/helpers.js";
import { readerFor } from "../../commands/forge/numbers.js";
import { framed, GOODS, PAGES, POSTS } from "../fixtures/forge/pages.mjs";
import { assertError, assertRows, rowsOf, suite, test, typed } from "../support/harness.mjs";

const COMMANDS = fileURLToPath(new URL("../../commands", import.meta.url));
const INSPECT = path.join(COMMANDS, "forge/inspect.tap.js");

const inspecting = (box, url, ...flags) => box.tap(["--runtime", box.runtime, "run", INSPECT, "--url", url, ...flags]);

async function inspect(box, url, ...flags) {
  const result = await inspecting(box, url, ...flags);
  // A browser saves an attachment that it is sent to, and says where.
  const stderr = result.stderr.replace(/^.*the page's download was saved as .*\n/, "");
  const [report, ...others] = rowsOf({ ...result, stderr });
  assert.deepEqual(others, []);
  const bytes = Buffer.byteLength(JSON.stringify(report));
  assert(bytes <= (flags.includes("--key") ? 12_000 : 5600), `the report has ${bytes} bytes`);
  return report;
}

/** Serves a reply at /list and inspects it. `routes` can be changed afterwards. */
async function forge(box, reply, others = {}) {
  const routes = { "/list": reply, ...others };
  const site = await box.serve(routes);
  return { site, routes, report: await inspect(box, `${site.url}/list`) };
}

const absolute = (rows, base) => JSON.parse(JSON.stringify(rows).replaceAll('":"/', `":"${base}/`));
const blank = (...columns) => columns.map((it) => `\`${it}\` is missing or null in every row`);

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

  test("a table's draft follows a column that moves, and leaves blank one that goes", async (box) => {
    const table = (...keys) =>
      `<table><tr><th>${keys.join("<th>")}${GOODS.map((it) => `<tr><td>${keys.map((key) => it[key]).join("<td>")}`).join("")}</table>`;
    const { routes, report } = await forge(box, table("name", "price", "reviews"));
    routes["/list"] = table("reviews", "name");
    const rows = GOODS.map(({ name, reviews }) => ({ name, price: null, reviews }));
    assertRows(await box.run(report.draft), rows, blank("price"));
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

  test("JSON loses its wrappers and its constant and repeated fields, and its draft notices a change", async (box) => {
    const { site, routes, report } = await forge(box, listing(post));
    const rows = POSTS.map(({ title, author, count }, n) => ({
      title,
      permalink: `${site.url}/r/${n}`,
      author,
      score: count,
    }));
    assertRows(await box.run(report.draft), rows);
    assert.doesNotMatch(report.draft, /page\.nav/);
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
    assert.deepEqual([report.login, site.log().filter((it) => it.startsWith("POST")).length], [undefined, 2]);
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

suite("credentials in an address", () => {
  const [USER, PASSWORD, KEY] = ["marguerite", "h0rse:b@ttery%41é 100%", "k3y0123456789abcdef"];
  const LOGIN = `${USER}:${PASSWORD}`;
  const basic = (login) => `Basic ${Buffer.from(login).toString("base64")}`;
  const CHALLENGE = { status: 401, headers: { "www-authenticate": 'Basic realm="shop"' }, body: "Who is there?" };

  const goods = GOODS.map(({ name, price }, n) => ({ name, url: `/goods/${n}`, price }));
  const card = (it) => `<li style="height: 400px"><a href="${it.url}">${it.name}</a> <b>$${it.price}</b></li>`;
  const list = `<title>Goods</title><ul>${goods.map(card).join("")}</ul>`;
  const script = (attributes, data) => `<script ${attributes}>${JSON.stringify(data)}</script>`;
  const feed = typed(
    "application/rss+xml",
    `<rss><channel>${goods.map((it) => `<item><title>${it.name}</title><link>${it.url}</link></item>`).join("")}</channel></rss>`,
  );
  /** A page that passes its own query on to its API, and follows `next` when it is scrolled. */
  const app = (first) => `<title>Goods</title><ul></ul><script>
    async function load(address) {
      const { items, next } = await (await fetch(address)).json();
      document.querySelector("ul").innerHTML += items.map(${card}).join("");
      if (next) addEventListener("scroll", () => load(next), { once: true });
    }
    load(${JSON.stringify(first)} + location.search);</script>`;
  const pages = ({ query }) => {
    const isFirst = !query.includes("page=2");
    const next = isFirst ? `/api${query}${query ? "&" : "?"}page=2` : null;
    return { json: { items: isFirst ? goods.slice(0, 3) : goods.slice(3), next } };
  };

  /** Each kind of draft: what is at /list and beside it, a part of its source, and the runtimes to inspect it on. */
  const KINDS = {
    "a list": { reply: list, mark: /querySelectorAll/, runtimes: ["http", "chrome"] },
    "a page's state": {
      reply: list + script('id="__NEXT_DATA__" type="application/json"', { goods }),
      mark: /ssrState/,
    },
    "JSON-LD": {
      reply: list + script('type="application/ld+json"', { "@type": "ItemList", itemListElement: goods }),
      mark: /ld\+json/,
    },
    "a feed": { reply: feed, mark: /page\.xml/ },
    "a page's feed": {
      reply: ({ query }) => `<link rel="alternate" type="application/rss+xml" href="/feed${query}">
        ${goods.map((it) => `<p>${it.name}</p>`).join("")}`,
      others: { "/feed": feed },
      mark: /page\.xml/,
    },
    "a JSON API": { reply: { json: goods }, mark: /page\.fetch/, runtimes: ["http", "chrome"] },
    "a page's paged API": { reply: app("/api"), others: { "/api": pages }, mark: /paginate/, runtimes: ["chrome"] },
    "an API that only the page may call": {
      reply: app("/api").replace("fetch(address)", 'fetch(address, { method: "PUT" })'),
      others: { "/api": { json: { items: goods } } },
      mark: /waitForResponse/,
      runtimes: ["chrome"],
      needsBrowser: true,
    },
    "a list that a script fetches as markup": {
      reply: `<body><script>fetch("/part" + location.search).then((it) => it.text())
        .then((html) => { document.body.innerHTML = html; })</script>`,
      others: { "/part": list },
      mark: /querySelectorAll/,
      runtimes: ["chrome"],
      needsBrowser: true,
    },
  };

  const GUARDS = {
    "a user and password": {
      admits: ({ headers }) => headers.authorization === basic(LOGIN),
      address: (site) => withLogin(`${site.url}/list`, LOGIN),
      flags: ["--shop_basic_auth", LOGIN],
    },
    "a key": {
      admits: ({ query }) => new URLSearchParams(query).get("appid") === KEY,
      address: (site) => `${site.url}/list?appid=${KEY}`,
      flags: ["--shop_appid", KEY],
    },
  };

  /** Serves some routes to the requests that pass a test. */
  function serveGuarded(box, admits, routes) {
    const guarded = (route) => (request) => {
      if (!admits(request)) return CHALLENGE;
      return typeof route === "function" ? route(request) : route;
    };
    return box.serve(Object.fromEntries(Object.entries(routes).map(([path, route]) => [path, guarded(route)])));
  }

  for (const [kind, { reply, others, mark, runtimes = ["http"], needsBrowser }] of Object.entries(KINDS)) {
    for (const [guard, { admits, address, flags }] of Object.entries(GUARDS)) {
      test(`the draft of ${kind} takes ${guard} as a secret`, async (box) => {
        const site = await serveGuarded(box, admits, { "/list": reply, ...others });
        for (box.runtime of runtimes) {
          const report = await inspect(box, address(site), "--secret_prefix", "shop_");
          assert.doesNotMatch(JSON.stringify(report), /marguerite|h0rse|k3y0/);
          assert.match(report.draft, mark);
          assert(report.draft.includes(`${flags[0].slice(2)}: { type: "secret", required: true }`), report.draft);
          // A browser that has inspected the page remembers the login.
          const fresh = box.another();
          for (fresh.runtime of needsBrowser ? [box.runtime] : new Set([box.runtime, "http"])) {
            assert.deepEqual(
              rowsOf(await fresh.run(report.draft, flags)).map((it) => [it.name ?? it.title, it.url]),
              goods.map((it) => [it.name, site.url + it.url]),
            );
          }
        }
      });
    }
  }

  test("a password may be absent or a plain word, and a wrong one asks for a login", async (box) => {
    for (const login of ["t0ken-as-the-user", "ann:password"]) {
      const admits = ({ headers }) => headers.authorization === basic(login.includes(":") ? login : `${login}:`);
      const site = await serveGuarded(box, admits, { "/list": { json: goods } });
      const { draft } = await inspect(box, `http://${login}@${site.host}/list`);
      assert.equal(rowsOf(await box.run(draft, ["--basic_auth", login])).length, goods.length);
      assertError(await box.run(draft, ["--basic_auth", "ann:wrong"]), "login_required", /./);
    }
  });

  test("links that repeat the login lose it", async (box) => {
    const rows = (base) => goods.map((it) => ({ ...it, url: base + it.url }));
    const site = await box.serve({ "/list": { json: rows(withLogin("https://example.com", LOGIN).slice(0, -1)) } });
    const { draft } = await inspect(box, withLogin(`${site.url}/list`, LOGIN));
    assertRows(await box.run(draft, ["--basic_auth", LOGIN]), rows("https://example.com"));
  });

  test("the login goes to no other origin that the page calls", async (box) => {
    box.runtime = "chrome";
    const api = await box.serve({
      "/api": { headers: { "access-control-allow-origin": "*" }, json: { items: goods } },
    });
    const { admits, address } = GUARDS["a user and password"];
    const site = await serveGuarded(box, admits, { "/list": app(`${api.url}/api`) });
    const { draft } = await inspect(box, address(site));
    assert.doesNotMatch(draft, /basic_auth/);
    assert.equal(rowsOf(await box.run(draft)).length, goods.length);
    assert(api.requests.every((it) => !it.headers.authorization));
  });

  test("keys are known by their common names, and plain values are left alone", () => {
    const keysIn = (query) => credentialsIn(`https://example.com/?${query}`, "").keys.map((it) => it.argument);
    for (const name of ["key", "apikey", "apiKey", "access_token", "appid", "APPID", "client_id", "subscription-key"]) {
      assert.deepEqual(keysIn(`q=tea&${name}=4f9a0c77e1b2`), [name]);
    }
    assert.deepEqual(keysIn("key=price&appid=440&sort_key=created2026&page_token=4f9a0c77e1b2&q=4f9a0c77e1b2"), []);
  });

  test("any login comes back from the address that it is put in", () => {
    let seed = 1;
    const pieces = [..."ab1:@%/?#&+= é密😀\\", "%41"];
    const piece = () => {
      seed = (seed * 48271) % 2147483647;
      return pieces[seed % pieces.length];
    };
    for (let round = 0; round < 1000; round += 1) {
      const login = `u${piece().replace(":", "")}:${Array.from({ length: 1 + (round % 8) }, piece).join("")}`;
      const { origin, login: found } = credentialsIn(withLogin("https://example.com/", login), "");
      assert.deepEqual([origin, found.value], ["https://example.com", login]);
    }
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
