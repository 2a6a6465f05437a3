import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ACCOUNT, accountOf, serveClub, signIn } from "../support/club.mjs";
import { assertError, assertRows, redirect, rowsOf, suite, test } from "../support/harness.mjs";

const MAY = "runs on http: it may need no browser";
const TWICE = "runs on chrome: it is a `run` tap, and gets a browser when it first asks for a page";
const PORTS = [{ port: "Oslo" }, { port: "Bodø" }];
const LIST = "<ul><li>Oslo<li>Bodø</ul>";
const filled = (before) => `<body>${before}<script>document.body.innerHTML = "${LIST}"</script>`;

const isBrowser = ({ headers }) => "sec-fetch-dest" in headers;
const forBrowsers = (others) => (request) => (isBrowser(request) ? LIST : others);

const ROUTES = {
  "/static": LIST,
  "/shell": filled(""),
  "/part": filled("<ul><li>Oslo</ul>"),
  "/none": "<ul></ul>",
  "/401": forBrowsers({ status: 401, body: "No" }),
  "/403": forBrowsers({ status: 403, body: "No" }),
  "/wall": forBrowsers(redirect("/login")),
  "/login": '<title>Sign in</title><form method="post"><input name="user"><input type="password"></form>',
  "/429": { status: 429, headers: { "retry-after": "3600" }, body: "Slow down" },
  "/500": { status: 500, body: "Broken" },
  "/api": { json: PORTS },
};

const LISTS = {
  url: ({ url }) => url,
  extract: () => [...document.querySelectorAll("li")].map((it) => ({ port: it.textContent })),
};

/** The rows, the runtime that the report names, and each choice that -v explains. */
async function explained(box, file, ...words) {
  const { status, stdout, stderr } = await box.tap(["-v", "-f", "report", "--yes", "run", file, ...words]);
  assert.equal(status, 0, stderr);
  const { rows, runtime } = JSON.parse(stdout);
  const why = [...stderr.matchAll(/^tap: \S+ ((?:runs on|moves to) .*?)(?: \(at .*\))?$/gm)].map(
    ([, reason]) => reason,
  );
  return { rows, runtime, why };
}

async function assertChoice(box, tap, words, runtime, why, rows = PORTS) {
  const file = typeof tap === "string" ? tap : box.writeTap(tap);
  assert.deepEqual(await explained(box, file, ...words), { rows, runtime, why });
}

/** Gives the words that aim a tap at a route. */
async function serve(box, routes = {}) {
  const site = await box.serve({ ...ROUTES, ...routes });
  return Object.assign((route) => ["--url", site.url + route], site);
}

const assertNoDaemon = async (box) => assert.equal((await box.daemon()).running, false);

const withoutBrowser = (box) => Object.assign(box.env, { TAP_CHROME: path.join(box.folder, "absent") }).TAP_CHROME;

suite("auto, for an extract tap", () => {
  test("a page that the server renders is read on http, with one request and no daemon", async (box) => {
    const at = await serve(box);
    await assertChoice(box, LISTS, at("/static"), "http", [MAY]);
    assert.deepEqual(at.log(), ["GET /static"]);
    await assertNoDaemon(box);
  });

  test("it moves to a browser if it found nothing, threw, or fell short of its contract", async (box) => {
    const at = await serve(box);
    const moves = (fields, route, why) =>
      assertChoice(box, { ...LISTS, ...fields }, at(route), "chrome", [MAY, `moves to a browser: ${why}`]);
    await moves({}, "/shell", "it found nothing");
    await moves({ waitFor: "li" }, "/shell", "nothing on the page matches the tap's `waitFor`, li");
    await moves({ health: { min_rows: 2 } }, "/part", "the tap found 1 row, and promises at least 2");
    const extract = () => {
      if (!document.querySelector("ul")) throw new Error("no list");
      return [...document.querySelectorAll("li")].map((it) => ({ port: it.textContent }));
    };
    await moves({ extract }, "/shell", "no list");
  });

  test("it moves if it touched what the static DOM cannot answer, even inside a try", async (box) => {
    const at = await serve(box);
    const extract = () => {
      try {
        return { wide: document.body.getBoundingClientRect().width > 0 };
      } catch {
        return { wide: false };
      }
    };
    const why = "moves to a browser: the tap asked for element.getBoundingClientRect, which takes a browser to answer";
    await assertChoice(box, { ...LISTS, extract }, at("/static"), "chrome", [MAY, why], [{ wide: true }]);
  });

  test("it moves if it met a wall, a 401 or a 403", async (box) => {
    const at = await serve(box);
    for (const [route, why] of [
      ["/401", "answered 401 Unauthorized"],
      ["/403", "answered 403 Forbidden"],
      ["/wall", `leads to a sign-in form at ${at.url}/login`],
    ]) {
      const reasons = [MAY, `moves to a browser: ${at.url}${route} ${why}`];
      await assertChoice(box, { ...LISTS, description: route }, at(route), "chrome", reasons);
    }
  });

  test("a 429, a 500 and a 404 are no reason to move", async (box) => {
    const at = await serve(box);
    const run = (route) => box.tap(["run", box.writeTap(LISTS), ...at(route)]);
    assertError(await run("/500"), "http_status", `${at.url}/500 answered 500 Internal Server Error`);
    assertError(await run("/404"), "http_status", `${at.url}/404 answered 404 Not Found`);
    assertError(await run("/429"), "rate_limited", /answered 429/);
    await assertNoDaemon(box);
  });

  test("with no browser, the first finding stands, unless the page has scripts", async (box) => {
    const at = await serve(box);
    const unconfirmed = `no browser could confirm this: TAP_CHROME names no program: ${withoutBrowser(box)}`;
    const run = (fields, route) => box.tap(["run", box.writeTap({ ...LISTS, ...fields }), ...at(route)]);
    assertError(await run({}, "/401"), "login_required", `${at.url}/401 answered 401 Unauthorized`);
    assertError(await run({ health: { min_rows: 1 } }, "/none"), "empty", /no rows/);
    assertRows(await run({}, "/none"), [], [unconfirmed]);
    const short = "the tap found 2 rows, and promises at least 3";
    assertRows(await run({ health: { min_rows: 3 } }, "/static"), PORTS, [short, unconfirmed]);
    for (const route of ["/shell", "/part"]) {
      const { hint } = assertError(
        await run({}, route),
        "no_browser",
        /^the page has scripts, so only a browser's rows/,
      );
      assert.match(hint, /`needs: \[\]`/);
    }
    assertRows(await run({ needs: [] }, "/part"), [PORTS[0]]);
  });

  test("a browser's success is remembered for a day, by profile and by the tap's text", async (box) => {
    const at = await serve(box);
    const [file, words] = [box.writeTap(LISTS), at("/shell")];
    const moved = [MAY, "moves to a browser: it found nothing"];
    const remembered = ["runs on chrome: http failed it within the last day"];
    const memory = path.join(box.home, "profiles/default/moved.json");
    const digest = createHash("sha256").update(fs.readFileSync(file)).digest("hex");
    const age = (hours) =>
      box.write(
        memory,
        JSON.stringify({ version: 1, taps: { [digest]: Math.floor(Date.now() / 1000) - hours * 3600 } }),
      );

    await assertChoice(box, file, words, "chrome", moved);
    assert.deepEqual(Object.keys(JSON.parse(fs.readFileSync(memory)).taps), [digest]);
    await assertChoice(box, file, words, "chrome", remembered);
    await assertChoice(box, file, [...at("/static"), "--profile", "work"], "http", [MAY]);
    await assertChoice(box, { ...LISTS, description: "Edited" }, at("/static"), "http", [MAY]);
    age(23);
    await assertChoice(box, file, words, "chrome", remembered);
    age(25);
    await assertChoice(box, file, words, "chrome", moved);
    box.write(memory, "{ broken");
    await assertChoice(box, file, words, "chrome", moved);
    age(1);
    withoutBrowser(box);
    await assertChoice(box, file, at("/static"), "http", [MAY]);
  });

  test("a browser that does no better is not remembered", async (box) => {
    const at = await serve(box);
    const file = box.writeTap({ ...LISTS, timeout: 3000 });
    await assertChoice(box, file, at("/none"), "chrome", [MAY, "moves to a browser: it found nothing"], []);
    await assertChoice(box, file, at("/static"), "http", [MAY]);
  });

  test("a cookie that the site gave on http does not follow the tap into the browser", async (box) => {
    const at = await serve(box, {
      "/marks": (request) => (isBrowser(request) ? LIST : { headers: { "set-cookie": "bot=1" }, body: "<p>Empty" }),
    });
    await assertChoice(box, LISTS, at("/marks"), "chrome", [MAY, "moves to a browser: it found nothing"]);
    assert.deepEqual(
      at.requests.filter((it) => it.headers.cookie),
      [],
    );
  });

  test("github trending gives the same rows on http and in Chrome", async (box) => {
    const trending = async (runtime) => rowsOf(await box.tapOnMockWeb(["github", "trending", "--runtime", runtime]));
    const rows = await trending("http");
    assert.equal(rows.length, 5);
    assert.deepEqual(await trending("chrome"), rows);
  });
});

suite("auto, on a page with scripts", () => {
  const CHECKED = [MAY, "moves to a browser: the page has scripts"];
  const MOVED = ["runs on chrome: http failed it within the last day"];
  const idle = (script = "/app.js") => `${LIST}<script src=${script}></script>`;
  const checked = (box) => path.join(box.home, "profiles/default/checked.json");

  test("rows that a timer adds are in every run's answer", async (box) => {
    const add = `fetch("/api").then((it) => it.json()).then((it) => list.insertAdjacentHTML("beforeend", "<li>" + it[1].port))`;
    const at = await serve(box, {
      "/late": `<ul id=list><li>Oslo</li></ul><script>setTimeout(() => ${add}, 700)</script>`,
    });
    const file = box.writeTap({ ...LISTS, waitFor: "li" });
    await assertChoice(box, file, at("/late"), "chrome", CHECKED);
    await assertChoice(box, file, at("/late"), "chrome", MOVED);
    await assertChoice(box, { ...LISTS, needs: ["scripts"] }, at("/late"), "chrome", [
      "runs on chrome: it needs scripts",
    ]);
  });

  test("http serves once it has agreed with the browser, until a day has passed or the scripts change", async (box) => {
    let page = idle();
    const at = await serve(box, { "/idle": () => page });
    const [file, words] = [box.writeTap(LISTS), at("/idle")];
    await assertChoice(box, file, words, "chrome", CHECKED);
    page = idle("/app.js?fresh");
    await assertChoice(box, file, words, "http", [MAY]);
    page = idle("/redesign.js");
    await assertChoice(box, file, words, "chrome", CHECKED);
    await assertChoice(box, file, words, "http", [MAY]);
    box.write(
      checked(box),
      fs.readFileSync(checked(box), "utf8").replace(/: (\d{10})/g, (_, time) => `: ${time - 25 * 3600}`),
    );
    await assertChoice(box, file, words, "chrome", CHECKED);
  });

  test("an agreement holds for other arguments only after three, and on that origin alone", async (box) => {
    const [at, other] = [await serve(box, { "/idle": idle() }), await serve(box, { "/idle": idle() })];
    const file = box.writeTap(LISTS);
    for (const n of [1, 2, 3]) await assertChoice(box, file, at(`/idle?${n}`), "chrome", CHECKED);
    await assertChoice(box, file, at("/idle?4"), "http", [MAY]);
    await assertChoice(box, file, other("/idle?4"), "chrome", CHECKED);
  });

  test("a page whose own request failed shows no agreement", async (box) => {
    const at = await serve(box, { "/down": `${LIST}<script>fetch("/500")</script>` });
    const file = box.writeTap(LISTS);
    for (const _ of [1, 2]) await assertChoice(box, file, at("/down"), "chrome", CHECKED);
  });

  test("a page with none needs a browser only for innerText that its styles bear on", async (box) => {
    const hidden = "<ul><li>Oslo<b>!</b><li>Bodø</ul>";
    const at = await serve(box, {
      "/linked": `<link rel=stylesheet href=/site.css><script type=application/ld+json>{}</script>${hidden}`,
      "/site.css": () =>
        new Promise((resolve) =>
          setTimeout(resolve, 300, { headers: { "content-type": "text/css" }, body: "b { display: none }" }),
        ),
      "/block": `<style>b { display: block }</style>${hidden}`,
      "/plain": `<style>body { display: flex } b { color: red }</style>${hidden}`,
    });
    const shown = (description) => ({
      ...LISTS,
      description,
      // biome-ignore lint/performance/useDomNodeTextContent: innerText is under test
      extract: () => [...document.querySelectorAll("li")].map((it) => ({ port: it.innerText })),
    });
    const [loud, moves] = [[{ port: "Oslo!" }, PORTS[1]], "moves to a browser: innerText depends on the page's"];
    await assertChoice(box, LISTS, at("/linked"), "http", [MAY], loud);
    await assertChoice(box, shown("a"), at("/plain"), "http", [MAY], loud);
    await assertChoice(box, shown("b"), at("/linked"), "chrome", [MAY, `${moves} linked stylesheet`]);
    await assertChoice(
      box,
      shown("c"),
      at("/block"),
      "chrome",
      [MAY, `${moves} styles`],
      [{ port: "Oslo\n!" }, PORTS[1]],
    );
  });

  test("findings in version 1 are read, and kept beside new ones", async (box) => {
    const sample = fs.readFileSync(new URL("../fixtures/stored/v1/checked.json", import.meta.url), "utf8");
    const fresh = sample.replaceAll("1769938200", Math.floor(Date.now() / 1000));
    box.write(checked(box), fresh);
    await assertChoice(box, LISTS, (await serve(box, { "/idle": idle() }))("/idle"), "chrome", CHECKED);
    const kept = Object.entries(JSON.parse(fs.readFileSync(checked(box))).findings);
    for (const [key, made] of Object.entries(JSON.parse(fresh).findings))
      assert.deepEqual(new Map(kept).get(key), made);
    assert.equal(kept.length, 4);
  });
});

suite("auto, by what is declared", () => {
  test("`needs`, `runtime`, writing and the user's flags each lead straight to a browser", async (box) => {
    const at = await serve(box);
    for (const [fields, flags, why] of [
      [{ needs: ["scripts"] }, [], "it needs scripts"],
      [{ needs: ["nav", "screenshot"] }, [], "it needs screenshot"],
      [{ needs: ["login"] }, [], "it needs login"],
      [{ runtime: "playwright" }, [], "it needs a browser"],
      [{ intent: "write" }, [], "a tap that writes is never started twice"],
      [{}, ["--session", "desk"], "--session was given"],
      [{ needs: [] }, ["--runtime", "playwright"], "--runtime says so"],
    ]) {
      await assertChoice(box, { ...LISTS, ...fields }, [...at("/static"), ...flags], "chrome", [
        `runs on chrome: ${why}`,
      ]);
    }
    assert.deepEqual(
      at.requests.filter((it) => !isBrowser(it)),
      [],
    );
  });

  test("a tap that needs no browser, or is kept to http, never moves", async (box) => {
    const at = await serve(box);
    const none = ["runs on http: it needs no browser"];
    await assertChoice(box, { ...LISTS, needs: [] }, at("/shell"), "http", none, []);
    await assertChoice(box, { ...LISTS, needs: ["nav", "eval"] }, at("/shell"), "http", none, []);
    await assertChoice(
      box,
      LISTS,
      [...at("/shell"), "--runtime", "http"],
      "http",
      ["runs on http: --runtime says so"],
      [],
    );
    const rows = ["--rows", JSON.stringify(PORTS)];
    await assertChoice(box, { transform: (rows) => rows }, rows, "http", ["runs on http: it opens no page"]);
    const needy = box.writeTap({ ...LISTS, needs: ["scripts"] });
    const refused = await box.tap(["run", needy, ...at("/shell"), "--runtime", "http"]);
    assertError(refused, "unsupported", "the tap needs scripts, which the http runtime lacks");
    await assertNoDaemon(box);
  });

  test("a tap gets its site's login, unless it needs nothing; other sites start no browser", async (box) => {
    const [member, at] = [await serveClub(box), await serve(box)];
    await signIn(box, member, "ada");
    const [base, login] = [["--base", member.url], ["runs on chrome: its site has a login"]];
    await assertChoice(box, { ...ACCOUNT, intent: "write" }, [...base, "--yes"], "chrome", login, accountOf("ada"));
    const asks = { run: (page, { base }) => page.fetch(`${base}/api/me`) };
    await assertChoice(box, asks, base, "http", login, [{ member: "ada" }]);
    await assertChoice(
      box,
      { ...asks, needs: [] },
      base,
      "http",
      ["runs on http: it needs no browser"],
      [{ member: "no one" }],
    );

    await box.tap(["daemon", "stop"]);
    await assertChoice(box, LISTS, at("/static"), "http", [MAY]);
    await assertChoice(
      box,
      { run: (page, { url }) => page.fetch(url), hosts: ["localhost"] },
      ["--url", `${at.url.replace("127.0.0.1", "localhost")}/api`],
      "http",
      [TWICE],
    );
    await assertNoDaemon(box);
  });
});

suite("auto, for a run tap", () => {
  test("one that only fetches, sleeps and runs static taps starts no browser", async (box) => {
    const at = await serve(box);
    box.install("ports/list", LISTS);
    const tap = {
      async run(page, { url }) {
        await page.wait(1);
        return [...(await page.fetch(`${url}/api`)), ...(await page.tap("ports", "list", { url: `${url}/static` }))];
      },
    };
    await assertChoice(box, tap, at(""), "http", [TWICE, MAY], [...PORTS, ...PORTS]);
    await assertNoDaemon(box);
  });

  test("it is started once, and its cookies from before the first page go with it", async (box) => {
    const at = await serve(box, { "/start": { headers: { "set-cookie": "ticket=7" }, json: {} } });
    const tap = {
      async run(page, { url }) {
        await page.fetch(`${url}/start`);
        await page.nav(`${url}/shell`);
        return page.eval(() => ({ cookie: document.cookie, ports: document.querySelectorAll("li").length }));
      },
    };
    await assertChoice(box, tap, at(""), "chrome", [TWICE], [{ cookie: "ticket=7", ports: 2 }]);
    assert.deepEqual(at.log().slice(0, 2), ["GET /start", "GET /shell"]);
    assert.equal(at.log().filter((it) => it === "GET /start").length, 1);
  });

  test("a sub-tap chooses for itself until its caller has a page, and leaves the caller on its own", async (box) => {
    const at = await serve(box);
    box.install("ports/list", LISTS);
    const list = {
      async run(page, { url }) {
        const rows = await page.tap("ports", "list", { url });
        return {
          first: rows.length,
          at: await page.eval(() => location.pathname),
          again: (await page.tap("ports", "list", { url })).length,
        };
      },
    };
    const inPage = "runs on chrome: its caller has a page";
    const rows = (route) => [{ first: 2, at: route, again: 2 }];
    await assertChoice(box, list, at("/static"), "chrome", [TWICE, MAY, inPage], rows("/static"));
    const moved = [TWICE, MAY, "moves to a browser: it found nothing", inPage];
    await assertChoice(box, list, at("/shell"), "chrome", moved, rows("/shell"));
  });

  test("one that opens a page where there is no browser is no_browser", async (box) => {
    const at = await serve(box);
    const message = `TAP_CHROME names no program: ${withoutBrowser(box)}`;
    const file = box.writeTap({ run: (page, { url }) => page.nav(url) });
    assertError(await box.tap(["run", file, ...at("/static")]), "no_browser", message);
  });
});
