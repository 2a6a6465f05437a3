// Noticing that a site has changed, `tap repair`, and going back.
import assert from "node:assert/strict";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { assertTitles, books, card, layout, parameter, shelf } from "../support/catalogue.mjs";
import { FIELDS, filing, forgeSession, serveDesk, take } from "../support/desk.mjs";
import { assertError, assertRows, redirect, rowsOf, suite, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import {
  assertRefused,
  assertRepaired,
  dollars,
  fileOf,
  repair,
  savedFiles,
  tiles,
  working,
} from "../support/redesigns.mjs";
import { delivered, textsUnder } from "../support/sources.mjs";

const ALL = books(40);
const [TODAY, TOMORROW] = [ALL.slice(0, 12), ALL.slice(20, 32)];
const NEWS = `<aside><ul class=books>${ALL.slice(36).map(card).join("")}</ul></aside>`;
const table = (headers, cellsOf) =>
  layout(
    `<table><tr>${headers.map((it) => `<th>${it}`).join("")}${TODAY.map((it) => `<tr><td>${cellsOf(it).join("<td>")}`).join("")}</table>`,
  );
const edit = (file, change) => fs.writeFileSync(file, change(fs.readFileSync(file, "utf8")));

suite("a forged tap notices", () => {
  const CHANGES = {
    "columns that have changed places": shelf(TODAY).replace(
      /class=(author|price)/g,
      (_, name) => `class=${name === "price" ? "author" : "price"}`,
    ),
    "a sidebar in place of its list": layout("<h1>Books</h1><p>We are moving.</p>") + NEWS,
    "half of its items in other markup": shelf(TODAY).replace(
      /<li class=book>(?=<h2><a href="\/book\/\d*[02468]")/g,
      "<li class=offer>",
    ),
  };
  for (const [name, page] of Object.entries(CHANGES)) {
    test(name, async (box) => {
      const { routes, run } = await working(box, { "/": shelf(TODAY) });
      routes["/"] = page;
      const { status, stdout, stderr } = await run();
      assert.deepEqual({ status, stdout }, { status: 65, stdout: "" }, stderr);
      assert.match(JSON.parse(stderr).error.hint, /tap repair/);
    });
  }

  test("no change in a day's new items, be they fewer or more", async (box) => {
    const { routes, run } = await working(box, { "/": shelf(TODAY) });
    for (const shown of [TOMORROW, ALL.slice(13, 16), ALL]) {
      routes["/"] = shelf(shown);
      assertTitles(await run(), shown);
    }
  });

  test("a table's header that is gone, and reads moved columns by theirs", async (box) => {
    const page = table(["Title", "Author", "Price"], (it) => [it.title, it.author, dollars(it.price)]);
    const { routes, run, rows, id } = await working(box, { "/": page });
    routes["/"] = table(["Author", "Price", "Title"], (it) => [it.author, dollars(it.price), it.title]);
    assertRows(await run(), rows);
    routes["/"] = table(["Written by", "Cost", "Book"], (it) => [it.author, dollars(it.price), it.title]);
    assert.equal((await run()).status, 65);
    await assertRepaired(box, id);
    assertRows(await run(), rows);
  });
});

suite("tap repair", () => {
  test("finds the list in new markup, shows the change, and can be undone", async (box) => {
    const { routes, run, rows, id } = await working(box, { "/": shelf(TODAY) });
    const before = savedFiles(box);
    assert.equal(delivered(await repair(box, id)).repaired, false);
    routes["/"] = tiles(TODAY) + NEWS;
    const result = await assertRepaired(box, id);
    assert.deepEqual([result.before, result.after], [rows.slice(0, 2), rows.slice(0, 2)]);
    assert.match(JSON.stringify(result.changes), /li\.book.*tile/);
    assertRows(await run(), rows);
    delivered(await box.tap(["test", id]));
    delivered(await box.tap(["forge", "undo", id]));
    const after = savedFiles(box);
    for (const [name, text] of Object.entries(before)) assert.equal(after[name], text, name);
    assertError(await box.tap(["forge", "undo", id]), "usage", /has no earlier version/);
  });

  test("finds it by its looks when every item is new", async (box) => {
    const { site, routes, run, id } = await working(box, { "/": shelf(TODAY) });
    routes["/"] = tiles(TOMORROW);
    await assertRepaired(box, id);
    assertRows(
      await run(),
      TOMORROW.map(({ id: own, title, ...rest }) => ({ title, url: `${site.url}/book/${own}`, ...rest })),
    );
  });

  test("keeps the user's names, comments and code, and the arguments", async (box) => {
    const search = (show) => (request) => show(ALL.filter(({ title }) => title.includes(parameter(request, "q"))));
    const routes = { "/find": search(shelf) };
    const site = await box.serve(routes);
    delivered(await box.tap(["forge", `${site.url}/find?q=Harbour`, "--as", "books/find", "--runtime", "http"]));
    const file = fileOf(box, "books/find");
    edit(
      file,
      (code) =>
        `// Mine.\n${code.replace(/(["\s])author(["\s:])/g, "$1writer$2").replace(/description: ".*"/, 'description: "My search"')}`,
    );
    const run = () => box.tap(["books", "find", "--q", "Lantern", "--runtime", "http"]);
    const rows = rowsOf(await run());
    assert(rows[0].writer);
    routes["/find"] = search(tiles);
    await assertRepaired(box, "books/find");
    assertRows(await run(), rows);
    assert.match(fs.readFileSync(file, "utf8"), /^\/\/ Mine\.\n.*My search/s);
  });

  test("follows a new pager", async (box) => {
    const paged = (name, show, link) => (request) => {
      const at = Number(parameter(request, name) ?? 1);
      return show(ALL.slice(at * 10 - 10, at * 10), at < 4 ? link(at + 1) : "");
    };
    const { routes, run, rows, id } = await working(box, {
      "/": paged("page", shelf, (n) => `<a class=next href="?page=${n}">Next</a>`),
    });
    routes["/"] = paged("p", tiles, (n) => `<nav><a href="?p=${n}">Older books »</a></nav>`);
    await assertRepaired(box, id);
    assert.equal(rows.length, 40);
    assertRows(await run(), rows);
  });

  test("follows an API's new shape, and keeps each column's type and scale", async (box) => {
    const { routes, run, rows, id } = await working(box, { "/api": { json: { books: TODAY } } });
    const node = (it) => ({
      node: { ref: String(it.id), name: it.title, by: { name: it.author }, cents: it.price * 100 },
    });
    routes["/api"] = { json: { data: { edges: TODAY.map(node) } } };
    await assertRepaired(box, id);
    assertRows(await run(), rows);
  });

  test("follows a list from HTML into an API", async (box) => {
    const { routes, run, rows, id } = await working(box, { "/": shelf(TODAY) });
    box.runtime = "auto";
    routes["/api/books"] = { json: { items: TODAY } };
    routes["/"] =
      layout(`<div id=app></div><script>fetch("/api/books").then((reply) => reply.json()).then(({ items }) => {
      app.innerHTML = items.map((it) => '<div class=row><a href="/book/' + it.id + '">' + it.title + "</a> <i>" + it.author + "</i> <b>$" + it.price.toFixed(2) + "</b></div>").join("");
    })</script>`);
    await assertRepaired(box, id);
    assertRows(await run(), rows);
    assert.match(fs.readFileSync(fileOf(box, id), "utf8"), /\/api\/books/);
  });

  test("finds a record's fields under new labels, and refuses when one is gone", async (box) => {
    const pages = (facts) => Object.fromEntries(TODAY.map((it) => [`/book/${it.id}`, layout(facts(it))]));
    const old = (it) => `<h1>${it.title}</h1><dl><dt>Author<dd>${it.author}<dt>Price<dd>${dollars(it.price)}</dl>`;
    const examples = ["title", "author", "price"].flatMap((name) => ["--example", `${name}=${TODAY[0][name]}`]);
    const { routes, run, id } = await working(box, pages(old), "--arg", "id=101", ...examples);
    const fresh = (it) =>
      `<h2 class=name>${it.title}</h2><table><tr><th>Cost<td>${dollars(it.price)}<tr><th>Written by<td>${it.author}</table>`;
    Object.assign(
      routes,
      pages((it) => fresh({ ...it, author: "" })),
    );
    await assertRefused(box, id, /does not surely have all the record's fields/);
    Object.assign(routes, pages(fresh));
    await assertRepaired(box, id);
    const { id: _, ...third } = TODAY[2];
    assertRows(await run("--id", "103"), [third]);
  });

  test("finds a write's targets by dry runs, and sends nothing", async (box) => {
    const desk = await serveDesk(box);
    await take(box, ...filing(desk, "Lamp flickers"));
    await forgeSession(box, "--arg", "title=Lamp flickers");
    const form = (action, button) =>
      `<form method=post action=${action}><input type=hidden name=csrf value=t>${FIELDS.replace("Subject:", "Summary")}<button>${button}</button></form>`;
    box.runtime = "chrome";
    desk.routes["/new"] = form("/subscribe", "Send");
    await assertRefused(box, "desk/file", /would send .*subscribe/);
    desk.routes["/new"] = form("/tickets", "Send");
    await assertRepaired(box, "desk/file");
    assert.equal(desk.log().filter((line) => !line.startsWith("GET")).length, 1);
    assertError(await box.tap(["desk", "file", "--title", "x", "--repair", "--yes"]), "usage", /only read/);
    delivered(await box.tap(["desk", "file", "--title", "Door sticks", "--yes"]));
    assert.deepEqual(desk.tickets.at(-1), { subject: "Door sticks", queue: "it", urgent: "on" });
  });
});

suite("a repair is refused", () => {
  const WALLS = {
    "a list that is gone": [layout("<h1>Books</h1><p>We are moving.</p>") + NEWS, "drift", /was not repaired/],
    "prices that are gone": [tiles(TODAY).replace(/<span.*?span>/g, ""), "drift", /was not repaired/],
    "a sign-in page": [redirect("/login"), "login_required", /./],
    "a challenge": [
      { status: 403, headers: { "cf-mitigated": "challenge" }, body: "<title>Just a moment...</title>" },
      "blocked",
      /./,
    ],
    "an outage": [{ status: 500, body: tiles(TODAY) }, "http_status", /500/],
  };
  for (const [name, [page, code, message]] of Object.entries(WALLS)) {
    test(`at ${name}`, async (box) => {
      const { routes, id } = await working(box, {
        "/": shelf(TODAY),
        "/login": "<form><input name=user><input type=password></form>",
      });
      routes["/"] = page;
      await assertRefused(box, id, message, code);
    });
  }

  test("where two fields could be one column, and says which", async (box) => {
    const { routes, id } = await working(box, { "/": shelf(TODAY) });
    routes["/"] = tiles(TOMORROW).replace(
      /<span class=cost>\$(\d+)\.50<\/span>/g,
      (_, n) => `<span class=a>$${n}.50</span><span class=b>$${Number(n) + 3}.50</span>`,
    );
    const { steps, hint } = await assertRefused(box, id, /no list on the page surely has all the columns/);
    assert.match(steps.join("\n"), /price: it may be .* or /);
    assert.match(hint, /tap forge inspect/);
  });
});

suite("a tap of the first release", () => {
  const SAMPLES = textsUnder(fileURLToPath(new URL("../fixtures/stored/v1/taps/", import.meta.url)));
  async function restored(box, name) {
    const routes = { "/": shelf(books(6)), "/api": { json: { books: books(6) } } };
    const site = await box.serve(routes);
    for (const [file, text] of Object.entries(SAMPLES))
      box.write(fileOf(box, file, ""), text.replaceAll("127.0.0.1:8000", site.host));
    const run = () => box.tap(["books", name, "--runtime", "http"]);
    return { routes, run, rows: rowsOf(await run()) };
  }

  for (const name of ["shelf", "api"]) {
    test(`books/${name} is repaired from its recording`, async (box) => {
      const { routes, run, rows } = await restored(box, name);
      Object.assign(routes, {
        "/": tiles(books(6)),
        "/api": { json: { data: books(6).map(({ title, ...it }) => ({ ...it, name: title })) } },
      });
      await assertRepaired(box, `books/${name}`);
      assertRows(await run(), rows);
    });
  }

  test("is left alone if its code does more than a plan would", async (box) => {
    const { routes } = await restored(box, "shelf");
    edit(fileOf(box, "books/shelf"), (code) => code.replace("return items.map", "return items.slice(2).map"));
    routes["/"] = tiles(books(6));
    await assertRefused(box, "books/shelf", /its code/);
  });
});

suite("unattended repair", () => {
  test("--repair repairs once for runs at the same time, and says so", async (box) => {
    const { routes, run, rows, id } = await working(box, { "/": shelf(TODAY) });
    routes["/"] = tiles(TODAY);
    const results = await Promise.all([1, 2].map(() => run("--repair", "-f", "report")));
    const reports = results.map(delivered);
    for (const report of reports) assert.deepEqual(report.rows, rows);
    assert.equal(reports.filter((report) => report.repaired).length, 1);
    const log = rowsOf(await box.tap(["logs"]));
    assert.deepEqual(
      log.filter((it) => it.outcome === "repaired").map((it) => it.tap),
      [id],
    );
  });

  test("tap doctor --repair does a library, and fails for what it cannot repair", async (box) => {
    const [first, second] = [await working(box, { "/": shelf(TODAY) }), await working(box, { "/": shelf(TODAY) })];
    [first.routes["/"], second.routes["/"]] = [tiles(TODAY), layout("<h1>Closed</h1>")];
    const { status, stdout } = await box.tap(["doctor", "books", "--repair", "--runtime", "http"]);
    const statusOf = ({ id }) => JSON.parse(stdout).find((row) => Object.values(row).includes(id)).status;
    assert.deepEqual([status > 0, statusOf(first), statusOf(second)], [true, "repaired", "drifted"]);
    assertRows(await first.run(), first.rows);
  });

  test("an agent is told of forge_repair, and can undo", async (box) => {
    const { routes, id, rows } = await working(box, { "/": shelf(TODAY) });
    routes["/"] = tiles(TODAY);
    const [site, name] = id.split("/");
    await withAgent(box, { flags: ["--runtime", "http"] }, async ({ call, text, failure }) => {
      assert.match((await failure("tap_run", { site, name })).hint, /forge_repair/);
      assert.match(await text("tap_run", { site, name, repair: true }), new RegExp(rows[11].title));
      await call("forge_repair", { site, name, undo: true });
      assert.match((await failure("tap_run", { site, name, repair: true })).message, /the one that was undone/);
      assert.equal((await call("forge_repair", { site, name })).repaired, true);
    });
  });
});
