import assert from "node:assert/strict";
import { credentialsIn } from "../../forge/js/credentials.js";
import { withLogin } from "../../stdlib/plans/template.js";
import { GOODS } from "../fixtures/forge/pages.mjs";
import { inspect } from "../support/drafts.mjs";
import { assertError, assertRows, rowsOf, suite, test, typed } from "../support/harness.mjs";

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
    "a list": { reply: list, mark: /items: "ul > li"/, runtimes: ["http", "chrome"] },
    "a page's state": {
      reply: list + script('id="__NEXT_DATA__" type="application/json"', { goods }),
      mark: /state: "__NEXT_DATA__"/,
    },
    "JSON-LD": {
      reply:
        goods.map((it) => `<p>${it.name}</p>`).join("") +
        script('type="application/ld+json"', { "@type": "ItemList", itemListElement: goods }),
      mark: /linked: "ItemList"/,
    },
    "a feed": { reply: feed, mark: /xml: "rss"/ },
    "a page's feed": {
      reply: ({ query }) => `<link rel="alternate" type="application/rss+xml" href="/feed${query}">
        ${goods.map((it) => `<p>${it.name}</p>`).join("")}`,
      others: { "/feed": feed },
      mark: /xml: "rss"/,
    },
    "a JSON API": { reply: { json: goods }, mark: /request: /, runtimes: ["http", "chrome"] },
    "a page's paged API": { reply: app("/api"), others: { "/api": pages }, mark: /request: /, runtimes: ["chrome"] },
    "an API that only the page may call": {
      reply: app("/api").replace("fetch(address)", 'fetch(address, { method: "PUT" })'),
      others: { "/api": { json: { items: goods } } },
      mark: /call: /,
      runtimes: ["chrome"],
      needsBrowser: true,
    },
    "a list that a script fetches as markup": {
      reply: `<body><script>fetch("/part" + location.search).then((it) => it.text())
        .then((html) => { document.body.innerHTML = html; })</script>`,
      others: { "/part": list },
      mark: /items: "ul > li"/,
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
