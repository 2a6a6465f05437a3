// What is done to save time and memory changes no result. The times themselves are in benches/.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertError, assertRows, inTurn, lines, rowsOf, suite, test, until } from "../support/harness.mjs";
import { importLogin } from "../support/logins.mjs";

const listOf = (url, fields) => ({ url, needs: [], extract: () => [{ text: document.body.textContent }], ...fields });

suite("connecting early", () => {
  test("a tap's second run connects before its engine has loaded it, and sends its request on that connection", async (box) => {
    const site = await box.serve({ "/": "Tides" });
    const file = box.writeTap(listOf(site.url));
    for (const _ of Array(2)) assertRows(await box.tap(["run", file]), [{ text: "Tides" }]);
    assert.deepEqual([site.connections(), site.log()], [2, ["GET /", "GET /"]]);
    const { version, taps } = JSON.parse(fs.readFileSync(path.join(box.home, "origins.json")));
    assert.deepEqual([version, Object.values(taps)], [1, [`${site.url}/`]]);
    assertError(await box.tap(["run", file, "--limit", "many"]), "usage", /many/);
    await until("the early connection", () => site.connections() === 3);
    assert.equal(site.requests.length, 2);
  });

  test("nothing connects for a replay, a dry run, help, an edited tap or a host that an argument named", async (box) => {
    const [site, other] = [await box.serve({ "/": "Tides" }), await box.serve({ "/": "Other" })];
    const [file, tape] = [box.writeTap(listOf(site.url)), path.join(box.folder, "a.har")];
    const byArgument = box.install("other/any", {
      needs: [],
      run: async (page, { base }) => ({ text: await page.download(base) }),
    });
    rowsOf(await box.tap(["run", file, "--record", tape]));
    rowsOf(await box.tap(["run", byArgument, "--base", site.url]));
    for (const flags of [["--replay", tape], ["--dry-run"], ["--help"]])
      assert.equal((await box.tap(["run", file, ...flags])).status, 0);
    rowsOf(await box.tap(["run", byArgument, "--base", other.url]));
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(site.url, other.url));
    assertRows(await box.tap(["run", file]), [{ text: "Other" }]);
    assert.equal(site.connections(), site.requests.length);
  });
});

suite("parsing as a page arrives", () => {
  const slowly =
    (type, bytes, status = 200) =>
    async (_request, response) => {
      response.writeHead(status, { "content-type": type });
      for (let at = 0; at < bytes.length; at += 5)
        await new Promise((resolve) => response.write(bytes.subarray(at, at + 5), () => setTimeout(resolve, 5)));
      response.end();
    };
  const utf8 = slowly("text/html", Buffer.from("<meta charset=utf-8><p>潮汐 &amp; 🌊"));
  for (const [kind, route, text] of [
    ["whose characters are split", utf8, "潮汐 & 🌊"],
    [
      "in another charset",
      slowly("text/html; charset=windows-1252", Buffer.from("<p>Ã© is not é", "latin1")),
      "Ã© is not é",
    ],
    [
      "that comes on the second try",
      inTurn(slowly("text/html", Buffer.from("<p>Busy, come back"), 503), utf8),
      "潮汐 & 🌊",
    ],
  ]) {
    test(`a page ${kind} is read whole`, async (box) => {
      assertRows(await box.run(listOf((await box.serve({ "/": route })).url)), [{ text }]);
    });
  }
});

suite("a long list", () => {
  const long = (fields) => ({
    run: () =>
      Array.from({ length: 5000 }, (_, n) => (n === 4999 ? { late: 0.1, name: "", n } : { n, name: `Row ${n}` })),
    ...fields,
  });

  test("its last row counts for its columns, their order and its checks", async (box) => {
    const { stdout, stderr } = await box.run(long({ health: { non_empty: ["name"], ranges: { n: [2499, 2500] } } }), [
      "-f",
      "jsonl",
    ]);
    assert.deepEqual(
      [stdout.split("\n").at(-2), stderr],
      ['{"n":4999,"name":"","late":0.1}', "warning: `name` is blank in 1 of 5000 rows\n"],
    );
    assertError(await box.run(long({ schema: { late: "null" } })), "drift", /^row 5000 of 5000: `late` is 0.1/);
  });

  test("it is cut, narrowed and counted as a short one is", async (box) => {
    const { stdout } = await box.run(long(), ["-f", "csv", "--limit", "2", "--columns", "name,n"]);
    assert.equal(stdout, lines("name,n", "Row 0,0", "Row 1,1"));
    const { count, rows, columns } = JSON.parse((await box.run(long(), ["-f", "report"])).stdout);
    assert.deepEqual([count, rows.length, columns], [5000, 5000, ["n", "name", "late"]]);
  });
});

suite("Chrome", () => {
  test("a session's tab gets its animation frames, though a newer tab has been opened", async (box) => {
    const site = await box.serve({ "/": "<p>" });
    rowsOf(await box.page("nav", site.url));
    rowsOf(await box.page("nav", site.url, "--session", "newer"));
    // Chrome gives a tab at the back one frame a second.
    const frames = `new Promise((resolve) => { let n = 0; const next = () => { document.body.textContent = n;
      if (++n > 90) resolve(n); else requestAnimationFrame(next) }; next() })`;
    assert.match((await box.page("eval", frames, "--timeout", "45")).stdout, /91/);
  });

  test("the page's helpers are installed once, and again in a new document", async (box) => {
    const site = await box.serve({ "/": "<button onclick='this.append(1)'>Go</button>" });
    const installed = "Object.values(globalThis[Symbol.for('tap.bundles')])";
    const run = async (page, { base, installed }) => {
      await page.nav(base);
      await page.click("button");
      await page.eval(`void (window.before = ${installed})`);
      await page.click("button");
      const isSame = await page.eval(`before.length > 0 && ${installed}.every((it, n) => it === before[n])`);
      await page.nav(base);
      await page.click("button");
      return { isSame, text: await page.eval("document.body.textContent") };
    };
    box.runtime = "chrome";
    assertRows(await box.run({ run }, ["--base", site.url, "--installed", installed]), [{ isSame: true, text: "Go1" }]);
  });

  test("the headless shell serves a profile until it has a login, and the whole browser then has its storage", async (box) => {
    delete box.env.TAP_CHROME;
    const [site, other] = [await box.serve({ "/": "<p>" }), await box.serve({ "/": "<p>" }, "localhost")];
    const isShell = () => box.processes().some(({ command }) => command.includes("headless-shell"));
    const hasShell = fs.existsSync("/usr/bin/chromium-headless-shell");
    rowsOf(await box.page("nav", other.url));
    rowsOf(await box.page("eval", "(localStorage.kept = 'stored', document.cookie = 'kept=baked; Max-Age=999')"));
    await importLogin(box, site, "token-0123456789");
    assert.equal(isShell(), hasShell);
    rowsOf(await box.tap(["daemon", "stop"]));
    for (const [{ url }, pattern] of [
      [other, /stored kept=baked/],
      [site, /token-0123456789 sid=token-0123456789/],
    ]) {
      rowsOf(await box.page("nav", url));
      assert.match((await box.page("eval", "Object.values(localStorage) + ' ' + document.cookie")).stdout, pattern);
    }
    assert.equal(isShell(), false);
  });
});
