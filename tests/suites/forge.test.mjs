// From a URL to a saved tap: inspect, verify and save, one by one and together.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { FORM } from "../support/club.mjs";
import { assertError, assertRows, redirect, rowsOf, suite, tapSource, test, typed } from "../support/harness.mjs";
import { openOffice } from "../support/office.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";
import {
  CHALLENGE,
  GOODS,
  HTTP,
  items,
  read,
  save,
  scriptedPage,
  serveShop,
  shopPage,
  trySave,
  withoutBrowser,
} from "../support/shop.mjs";

const forge = (box, ...words) => box.tap(["forge", ...words, ...HTTP]);
const runSaved = (box) => box.tap(["shop", "goods", ...HTTP]);
const savedNothing = (box) => assert(!fs.existsSync(path.join(box.home, "taps")));
const UNCOMPARED = /^it was forged with no browser, so it declares `needs: \[\]`.*$/;
const CONTRACT = {
  schema: { title: "string|null", price: "number|null" },
  health: {
    min_rows: 1,
    non_empty: ["title", "price"],
    ranges: { price: [3, 800] },
    shapes: { title: "text 6", price: "number" },
    unique: ["title"],
  },
};
const ORDER = {
  intent: "write",
  run: (page, { base }) => page.fetch(`${base}/order`, { method: "POST", body: "one" }),
};

suite("tap forge URL", () => {
  test("with no browser, a list page becomes a tap that runs and passes its test", async (box) => {
    withoutBrowser(box);
    const shop = await serveShop(box);
    const { saved, count, sample, warnings } = rowsOf(await box.tap(["forge", shop.url, "--as", "shop/goods"]));
    assert.deepEqual([saved, count, sample], ["shop/goods", 6, GOODS.slice(0, 3)]);
    assert.match(warnings.join("\n"), UNCOMPARED);
    shop.page = shopPage(items(), "<script>window.seen = 1</script>");
    assertRows(await box.tap(["shop", "goods"]), GOODS);
    shop.close();
    assertRows(await box.tap(["test"]), [{ tap: "shop/goods", status: "passed", detail: "6 rows" }]);
  });

  test("a key or a password in the address becomes a secret, and replaces no other tap's", async (box) => {
    box.env.TAP_KEY_STORE = "off";
    const [first, second, password] = ["k3y0123456789first", "k3y0123456789second", "p@ss:wörd-0123"];
    const guarded = (isLet) => (request) => (isLet(request) ? shopPage() : { status: 401, body: "No" });
    const site = await box.serve({
      "/a": guarded(({ query }) => query === `?token=${first}`),
      "/b": guarded(({ query }) => query === `?token=${second}`),
      "/old": ({ headers }) => redirect(`http://${headers.host}/c`),
      "/c": guarded(
        ({ headers }) => headers.authorization === `Basic ${Buffer.from(`ada:${password}`).toString("base64")}`,
      ),
    });
    const addresses = {
      a: [`${site.url}/a?token=${first}`, "token"],
      b: [`${site.url}/b?token=${second}`, "b_token"],
      c: [`http://ada:${encodeURIComponent(password)}@${site.host}/old`, "basic_auth"],
    };
    for (const [name, [url, secret]] of Object.entries(addresses)) {
      const result = await forge(box, url, "--as", `shop/${name}`);
      const { secrets, path: file, recording } = rowsOf(result);
      assert.deepEqual(secrets, [secret]);
      assert.doesNotMatch(result.stdout + read(file) + read(recording), /k3y0123|rd-0123/);
    }
    for (const name of Object.keys(addresses)) assertRows(await box.tap(["shop", name]), GOODS);
    assert.deepEqual(
      rowsOf(await box.tap(["test"])).map((it) => it.status),
      ["passed", "passed", "passed"],
    );
    const { hint } = assertError(await box.tap(["shop", "a", "--token", "stale"]), "login_required", /401/);
    assert.match(hint, /`tap secret set shop token`/);
  });

  test("a feed with a bare ampersand is forged, and its tap outlasts another", async (box) => {
    const feed = (titles) =>
      `<rss><channel>${titles.map((it, n) => `<item><title>${it}</title><link>/${n}</link></item>`).join("")}</channel></rss>`;
    const shop = await serveShop(box, typed("application/rss+xml", feed(["Rope & tar", "Bells"])));
    rowsOf(await forge(box, shop.url, "--as", "shop/goods"));
    shop.page = typed("application/rss+xml", feed(["Oars&hellip;", "Q&A"]));
    assert.deepEqual(
      rowsOf(await runSaved(box)).map((it) => it.title),
      ["Oars…", "Q&A"],
    );
  });

  test("a sign-in form, a challenge and a page with no list each save nothing", async (box) => {
    const site = await box.serve({
      "/in": redirect("/login"),
      "/login": FORM,
      "/wall": CHALLENGE,
      "/bare": "<p>Hello",
    });
    const from = (page) => forge(box, site.url + page, "--as", "shop/goods");
    assertError(await from("/in"), "login_required", `${site.url}/in asks for a sign-in`);
    assertError(await from("/wall"), "blocked", `${site.url}/wall answered with a challenge for bots`);
    assertError(await from("/bare"), "empty", /^the page holds no list/);
    savedNothing(box);
  });

  test("a name that cannot be used is refused before any request", async (box) => {
    const shop = await serveShop(box);
    assertError(await forge(box, shop.url, "--as", "shop"), "usage", "`shop` is not a site and a name");
    assertError(await forge(box, shop.url, "--as", "a/b/c"), "usage", "`b/c` cannot name a site or a tap");
    assertError(await forge(box, shop.url, "--as", "list/all"), "usage", /^`list` is a command of tap/);
    assert.deepEqual(shop.log(), []);
  });

  test("the demo needs no network and no browser, and leaves nothing", async (box) => {
    withoutBrowser(box);
    const { status, stdout, stderr } = await box.tap(["demo"], { env: { TMPDIR: box.folder, NO_PROXY: "" } });
    assert.equal(status, 0, stderr);
    assert.deepEqual(
      JSON.parse(stdout).map((row) => row.price),
      [84, 46.5, 29.95, 58, 9.9, 129, 72, 96, 14.5, 33, 112, 24],
    );
    assert.match(stderr, /^export default \{$/m);
    assert.deepEqual([fs.readdirSync(box.home), fs.readdirSync(box.folder), box.processes()], [[], [], []]);
  });
});

suite("forge inspect", () => {
  test("with no browser it gives a draft that runs, and the site's taps", async (box) => {
    withoutBrowser(box);
    const shop = await serveShop(box);
    box.install("shop/goods", shop.tap);
    const result = await box.tap(["forge", "inspect", shop.url]);
    const { runtime, taps, draft } = rowsOf(result);
    assert.deepEqual({ runtime, taps }, { runtime: "http", taps: ["shop/goods"] });
    assert(Buffer.byteLength(result.stdout) <= 6144);
    assertRows(await box.run(draft), GOODS);
  });

  test("a sign-in form is a finding with no draft, and a challenge or an error page is a failure", async (box) => {
    const site = await box.serve({ "/in": redirect("/login"), "/login": FORM, "/wall": CHALLENGE });
    const { login, draft, forms } = rowsOf(await forge(box, "inspect", `${site.url}/in`));
    assert.deepEqual([login, draft, forms[0].fields], ["required", undefined, ["name", "password"]]);
    assertError(await forge(box, "inspect", `${site.url}/wall`), "blocked", /challenge for bots$/);
    assertError(
      await forge(box, "inspect", `${site.url}/gone`),
      "http_status",
      `${site.url}/gone answered 404 Not Found`,
    );
  });
});

suite("forge verify", () => {
  const box = sharedSandbox("http");
  const verify = async (expression) => forge(box, "verify", (await serveShop(box)).url, expression);

  for (const [form, expression] of Object.entries({
    "a bare object": "{ title: document.title }",
    "a function": "() => [{ title: document.title }];",
    "statements that end in a value": "const { title } = document; [{ title }] // the rows",
    "statements that await": "const title = await document.title; return { title }",
    "statements that return an object": "const { title } = document; return [{ title }];",
  })) {
    it(`an expression may be ${form}`, async () => {
      assert.deepEqual(rowsOf(await verify(expression)).sample, [{ title: "Shop" }]);
    });
  }

  it("a tap from a file or standard input gives each column's type, and how much of it is on the page", async () => {
    const { tap } = await serveShop(box);
    const columns = { title: { type: "string", on_page: "6/6" }, price: { type: "number", on_page: "6/6" } };
    const verdict = { count: 6, runtime: "http", columns, sample: GOODS.slice(0, 3) };
    assertRows(await forge(box, "verify", "--file", box.writeTap(tap)), verdict);
    assertRows(await box.tap(["forge", "verify", "--file", "-", ...HTTP], { input: tapSource(tap) }), verdict);
  });

  it("a wrong unit and a wrong field show against the page, for a tap that opens none", async () => {
    const json = GOODS.map(({ title, price }) => ({ sku: `sku-${title}`, price: Math.round(price * 100) }));
    const shop = await serveShop(box, shopPage(), { "/api": { json } });
    const tap = box.writeTap({ run: (page, { base }) => page.fetch(`${base}/api`) });
    const result = await forge(box, "verify", shop.url, "--file", tap, "--args", JSON.stringify({ base: shop.url }));
    assert.deepEqual(rowsOf(result).warnings, [
      "`sku` is mostly not in the page's text: check that it is the field you mean",
      "`price` is on the page only when divided by 100: check its unit",
    ]);
  });

  it("a selector that finds nothing is told what was there", async () => {
    const { steps } = assertError(
      await verify('[...document.querySelectorAll(".products")]'),
      "empty",
      "it gave no rows",
    );
    assert.match(steps[0], /\(200\), titled "Shop", and begins "Bell \$84 Rope/);
    assert.deepEqual(steps.slice(1), [
      "`.products` matches 0; there is a class .product",
      "what repeats there: `li.product` 6 times",
    ]);
  });

  it("a fault in an expression is not placed in a file of tap's own", async () => {
    const { message } = assertError(
      await verify('document.querySelector(".prices").textContent'),
      "script",
      /^TypeError/,
    );
    assert.doesNotMatch(message, /verify\.tap\.js/);
  });

  it("a tap that writes gets only a dry run, even with --yes", async () => {
    const site = await box.serve();
    const args = ["--args", JSON.stringify({ base: site.url })];
    const { sample } = rowsOf(await forge(box, "verify", "--yes", "--file", box.writeTap(ORDER), ...args));
    assert.deepEqual([sample, site.log()], [[{ dry_run: true, stopped_before: `POST ${site.url}/order` }], []]);
  });
});

suite("forge save", () => {
  test("no site can take the name of any command", async (box) => {
    const commands = (await box.tap(["--help"])).stdout
      .split(/^Commands:$/m)[1]
      .split("\n\n")[0]
      .match(/(?<=^ {2})[a-z]+/gm);
    assert(commands.includes("runtime"));
    for (const name of commands) {
      assertError(await trySave(box, `${name}/a`, { run: () => [1] }), "usage", /is a command of tap/);
    }
  });

  test("bad names, commands' names and a tap that does not load are refused", async (box) => {
    const tap = { run: () => [1] };
    for (const name of ["..", "a b", "a.b", "x".repeat(65)]) {
      assertError(await trySave(box, `shop/${name}`, tap), "usage", `\`${name}\` cannot name a site or a tap`);
    }
    assertError(
      await trySave(box, "Doctor/a", tap),
      "usage",
      "`Doctor` is a command of tap, so no site can have that name",
    );
    assertError(await trySave(box, "shop/goods", "export default {"), "script", /^SyntaxError/);
    savedNothing(box);
  });

  test("the previous version is kept, and one that does not load replaces nothing", async (box) => {
    const { tap } = await serveShop(box);
    const first = await save(box, "shop/goods", tap);
    const text = read(first.path);
    assertError(await trySave(box, "shop/goods", "export default {"), "script", /^SyntaxError/);
    const second = await save(box, "shop/goods", { description: "New", ...tap });
    assert.deepEqual([first.previous, read(second.previous)], [undefined, text]);
    assert.deepEqual(
      rowsOf(await box.tap(["list", "shop"])).map((row) => row.description),
      ["New"],
    );
  });

  test("the learned contract passes new data of the same kind, and fails a new unit or a blank column", async (box) => {
    const shop = await serveShop(box);
    assert.deepEqual((await save(box, "shop/goods", shop.tap)).learned, { needs: [], ...CONTRACT });
    const restock = (change) => {
      const goods = GOODS.map((good) => ({ ...good, ...change(good) }));
      shop.page = shopPage(items(goods));
      return goods;
    };
    const newer = restock(({ title, price }) => ({ title: `New ${title}`, price: price * 3 }));
    assertRows(await runSaved(box), newer);
    restock(({ price }) => ({ price: price * 100 }));
    assertError(await runSaved(box), "drift", /`price`/);
    restock(() => ({ title: "" }));
    assertError(await runSaved(box), "drift", /`title`/);
  });

  test("ids and times are given no range", async (box) => {
    const run = () => [3, 9, 20, 41, 70].map((n) => ({ userId: n, seen: 1.7e9 + n, score: n }));
    assert.deepEqual((await save(box, "shop/goods", { run })).learned.health.ranges, { score: [1, 300] });
  });

  test("a field that the tap declares is kept", async (box) => {
    const { tap } = await serveShop(box);
    const { learned, path: file } = await save(box, "shop/goods", { health: { min_rows: 2 }, ...tap });
    assert.deepEqual(learned, { needs: [], schema: CONTRACT.schema });
    assert.deepEqual(read(file).match(/health.*/g), ['health: {"min_rows":2},']);
  });

  for (const [kind, rewrite] of Object.entries({
    "with a byte order mark and CRLF": (code) => `\ufeff${code.replaceAll("\n", "\r\n")}`,
    "whose default export is a name": (code) => `${code.replace("export default", "const tap =")}export default tap;\n`,
    "that exports a name as default": (code) =>
      `${code.replace("export default", "const tap =")}export { tap as default };\n`,
    "that ends in a comment about its export": (code) => `${code}// The export default above is the tap.\n`,
  })) {
    test(`a file ${kind} gets its contract`, async (box) => {
      const shop = await serveShop(box);
      const code = rewrite(tapSource(shop.tap));
      const saved = await save(box, "shop/goods", code);
      assert.match(saved.warnings.join("\n"), UNCOMPARED);
      assert.equal(/(?<!\r)\n/.test(read(saved.path)), !code.includes("\r"));
      shop.page = shopPage(items([{ title: "Bell", price: 8400 }, ...GOODS.map((good) => ({ ...good, price: 5000 }))]));
      assertError(await runSaved(box), "drift", /`price`/);
    });
  }

  test("what looks like a field, in a constant, a template or a comment, stays as the user wrote it", async (box) => {
    const shop = await serveShop(box);
    const own =
      'const WORDS = {\n  needs: ["rope"],\n  schema: ["plan"],\n};\nconst NOTE = `\n  health: [],\nexport default {`;\n';
    const code = `${own}${tapSource(shop.tap)}/*\n  needs: ["scripts"],\n*/\n`;
    const saved = read((await save(box, "shop/goods", code)).path);
    assert.equal(saved.replace(/^ {2}(needs: \[\]|schema: \{.*|health: \{\n( {4}.*\n)+ {2}\}),\n/gm, ""), code);
  });

  test("a version that fails leaves the tap as it was, and each that works keeps those before it", async (box) => {
    const shop = await serveShop(box);
    const version = (description, url = shop.tap.url) => ({ ...shop.tap, description, url });
    const { path: file } = await save(box, "shop/goods", version("first"));
    for (const description of ["second", "third"]) await save(box, "shop/goods", version(description));
    const har = file.replace(".tap.js", ".har");
    const before = [file, har].map(read);
    const { steps } = assertError(
      await trySave(box, "shop/goods", version("broken", `${shop.url}/gone`)),
      "http_status",
      /^shop\/goods stays as it was, since the new version failed: /,
    );
    assert.deepEqual([[file, har].map(read), steps.at(-1)], [before, `the new version is in ${file}.candidate`]);
    const described = (end) => /description: "(\w+)"/.exec(read(file + end))[1];
    assert.deepEqual([".candidate", ".previous", ".previous.2"].map(described), ["broken", "second", "first"]);
    assert(fs.existsSync(`${har}.previous.2`));
    assertError(
      await trySave(box, "github/trending", version("none", `${shop.url}/gone`)),
      "http_status",
      /stays as it was/,
    );
    assertRows(await runSaved(box), GOODS);
  });

  test("ranges hold for the arguments that they were learned with, however those are typed", async (box) => {
    let unit = 1;
    const priced = ({ query }) => ({
      json: GOODS.map((it) => ({ ...it, price: it.price * unit * Number(query.slice(1)) })),
    });
    const site = await box.serve({ "/": priced });
    const args = { at: { default: site.url }, packs: { type: "int", default: 1 } };
    const { learned } = await save(box, "shop/goods", {
      args,
      run: (page, { at, packs }) => page.fetch(`${at}/?${packs}`),
    });
    assert.deepEqual(learned.health.ranges_for, { at: site.url, packs: 1 });
    assert.equal(rowsOf(await box.tap(["shop", "goods", "--packs", "1000"])).length, GOODS.length);
    unit = 100;
    for (const flags of [[], ["--packs", "1", "--limit", "3"]]) {
      assertError(await box.tap(["shop", "goods", ...flags]), "drift", /^the median of `price`/);
    }
  });

  test("a dry run teaches no contract of its own row", async (box) => {
    const site = await box.serve({ "/": { json: GOODS } });
    const tap = {
      args: { base: { default: site.url } },
      run: (page, { base }) => page.fetch(base, { method: "POST" }),
    };
    const { stdout } = await trySave(box, "shop/goods", tap, [...HTTP, "--dry-run"]);
    assert.doesNotMatch(stdout, /"stopped_before":"string/);
  });

  test("a tap that writes is saved without being run", async (box) => {
    const site = await box.serve();
    const { warnings, recording } = await save(box, "shop/order", { examples: [{ base: site.url }], ...ORDER }, [
      "--yes",
    ]);
    assert.match(warnings.join(), /^the tap has no learned contract and no recording: it may write/);
    assert.deepEqual([recording, site.log()], [undefined, []]);
  });
});

suite(
  "forge save, with a browser",
  () => {
    const box = sharedSandbox("auto");

    for (const [kind, page, needs] of [
      ["static", shopPage(), []],
      ["scripted", scriptedPage(), ["scripts"]],
      ["half-rendered", scriptedPage(3), ["scripts"]],
    ]) {
      it(`a ${kind} page needs ${needs[0] ?? "nothing"}, and then gives every row`, async () => {
        const { learned, warnings } = await save(box, `shop/${kind}`, (await serveShop(box, page)).tap, []);
        assert.deepEqual([learned, warnings], [{ needs, ...CONTRACT }, undefined]);
        assertRows(await box.tap(["shop", kind]), GOODS);
      });
    }

    it("a back-office tap that passes on raw totals ends in drift on a renamed field, and on a new unit", async () => {
      const office = await openOffice(box);
      const { count, warnings } = await save(
        box,
        "office/orders",
        {
          args: { base: { default: office.url } },
          async run(page, { base }) {
            await page.nav(`${base}/orders`);
            await page.waitFor("tbody tr");
            return (await page.fetch(`${base}/api/orders`, { auth: "page" })).data;
          },
        },
        [],
      );
      assert.deepEqual([count, warnings], [25, undefined]);
      await office.control("set?drift=rename");
      assertError(await box.tap(["office", "orders"]), "drift", /`customer`/);
      await office.control("set?drift=units");
      assertError(await box.tap(["office", "orders"]), "drift", /`total`/);
    });
  },
  { concurrency: 2 },
);
