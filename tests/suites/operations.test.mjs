import assert from "node:assert/strict";
import { assertError, assertRows, redirect, rowsOf, suite, test } from "../support/harness.mjs";

/** Opens a page, and gives the run whose one row holds, as `got`, what `act` gave. */
function onPage(box, reply, act) {
  const source = `export default {
    intent: "read",
    schema: { got: "any" },
    async run(page, args) {
      await page.nav(args.base);
      return { got: await (${act})(page, args) };
    },
  };`;
  return box.runOn({ "/": reply }, source);
}

const assertGot = (result, got, warnings) => assertRows(result, [{ got }], warnings);

suite("eval", () => {
  test("a function is given its arguments, and its promise is awaited", async (box) => {
    const act = (page) => page.eval(async (a, { b }) => `${document.title} ${a} ${b}`, "one", { b: [2] });
    assertGot(await onPage(box, "<title>Quay</title>", act), "Quay one 2");
  });

  test("text is a script: it gives its last value, and its declarations do not last", async (box) => {
    const act = async (page) => [
      await page.eval("const a = 2; var b = 3; if (a) { a * b } // six"),
      await page.eval("const a = 5; [a, typeof b]"),
    ];
    assertGot(await onPage(box, "<p>", act), [6, [5, "undefined"]]);
  });

  test("falsy values and lone surrogates survive", async (box) => {
    const act = async (page) => {
      const kept = [];
      const values = { 0: 0, '""': "", false: false, null: null, undefined, NaN: Number.NaN, '"\\ud83d"': "\ud83d" };
      for (const [text, value] of Object.entries(values)) kept.push(Object.is(await page.eval(text), value));
      return kept;
    };
    assertGot(await onPage(box, "<p>", act), Array(7).fill(true));
  });

  test("a page's error is thrown as script, with its message", async (box) => {
    const act = (page) => page.eval('throw new RangeError("too deep")').catch(({ code, message }) => [code, message]);
    assertGot(await onPage(box, "<p>", act), ["script", "RangeError: too deep"]);
  });

  test("the page's own scripts do not run", async (box) => {
    const html = '<title>Sent</title><script>document.title = "Changed"</script>';
    assertGot(await onPage(box, html, (page) => page.eval("document.title")), "Sent");
  });

  test("the page's globals and the host's are apart, and a navigation clears the page's", async (box) => {
    const act = async (page, { base }) => {
      await page.eval("window.tide = 4");
      const seen = [typeof tide, typeof document, await page.eval("tide")];
      await page.nav(base);
      return [...seen, await page.eval("typeof tide")];
    };
    assertGot(await onPage(box, "<p>", act), ["undefined", "undefined", 4, "undefined"]);
  });

  test("a question that takes a browser is a warning with rows, and unsupported with none", async (box) => {
    const routes = { "/": "<p>Quay</p><script>window.ships = [{ name: 'Ada' }]</script>" };
    const url = ({ base }) => base;
    const message = "the tap asked for window.ships, which takes a browser to answer";
    const some = await box.runOn(routes, { url, extract: () => window.ships ?? { name: "none" } });
    assertRows(some, [{ name: "none" }], [message]);
    assertError(await box.runOn(routes, { url, extract: () => window.ships ?? [] }), "unsupported", message);
  });

  test("a refusal that the tap catches is still reported", async (box) => {
    const act = (page) => page.eval(() => document.body.getBoundingClientRect()).catch(({ code }) => code);
    assertGot(await onPage(box, "<p>", act), "unsupported", [
      "the tap asked for element.getBoundingClientRect, which takes a browser to answer",
    ]);
  });
});

suite("nav and the waits", () => {
  test("nav gives the last address and its status, and an error status is not thrown", async (box) => {
    const run = async (page, { base }) => [await page.nav(`${base}/old`), await page.nav("gone")];
    const result = await box.runOn({ "/old": redirect("/new/"), "/new/": "<p>" }, { run });
    assertRows(result, [
      { url: `${result.site.url}/new/`, status: 200 },
      { url: `${result.site.url}/new/gone`, status: 404 },
    ]);
  });

  test("nav refuses what is no address", async (box) => {
    assertError(await box.run({ run: (page) => page.nav("harbour") }), "script", /^`harbour` is not a URL: /);
  });

  test("wait and waitFor sleep when given a number, and wait sleeps a second when given nothing", async (box) => {
    const run = async (page) => {
      const order = [];
      const sleeps = { usual: page.wait(), waitFor: page.waitFor(500), wait: page.wait(1) };
      await Promise.all(Object.entries(sleeps).map(([name, sleep]) => sleep.then(() => order.push(name))));
      return { order };
    };
    assertRows(await box.run({ run }), [{ order: ["wait", "waitFor", "usual"] }]);
  });

  test("wait passes a predicate that holds, and times out on one that never will", async (box) => {
    assertGot(await onPage(box, "<title>Quay</title>", (page) => page.wait(() => document.title)), "Quay");
    const never = await onPage(box, "<p>", (page) => page.wait(() => document.title));
    assertError(never, "timeout", "the page never met () => document.title");
  });

  test("waitFor finds a selector, visible text, or text=", async (box) => {
    const act = async (page) => {
      for (const target of ["p.tide", "High water", "text=High water"]) await page.waitFor(target);
      return "all";
    };
    assertGot(await onPage(box, "<p class=tide>High water at six", act), "all");
  });

  test("waitFor is not_found for what is not there, and the hint names the cause", async (box) => {
    const result = await onPage(box, "<p>", (page) => page.waitFor(".chart"));
    assertError(result, "not_found", 'nothing on the page matches ".chart"', {
      hint: "The page's own scripts do not run here. If they add this, use a browser runtime.",
    });
  });

  test("waitForNetwork returns on a page that loads nothing more", async (box) => {
    const act = (page) => page.waitForNetwork(600_000).then(() => "idle");
    const result = await onPage(box, "<img src=/flag.png>", act);
    assertGot(result, "idle");
    assert.deepEqual(result.site.log(), ["GET /"]);
  });
});

suite("reading a page", () => {
  const NO_LAYOUT = { box: null, center: null, visible_in_viewport: null };
  const MENU = `<nav><a id=all href=/tides><b>All tides</b></a></nav>
    <main><button>TIDES</button><p hidden>tides</p><p>Ships</p></main>`;
  const BUTTON = { tag: "button", role: "button", text: "TIDES", selector: "button", region: "main", ...NO_LAYOUT };
  const LINK = { tag: "a", role: "link", text: "All tides", selector: "#all", region: "nav", ...NO_LAYOUT };

  test("find searches shown text in any letter case, shortest first", async (box) => {
    assertGot(await onPage(box, MENU, (page) => page.find("Tides")), [BUTTON, LINK]);
  });

  test("find keeps to a role, and takes no selectors", async (box) => {
    const act = async (page) => [await page.find("tides", "link"), await page.find("#all")];
    assertGot(await onPage(box, MENU, act), [[LINK], []]);
  });

  test("find gives at most 20, each with a selector of its own", async (box) => {
    const html = Array.from({ length: 30 }, (_, index) => `<p>Ship ${10 + index}`).join("");
    const act = async (page) => {
      const selectors = (await page.find("ship")).map(({ selector }) => selector);
      return page.eval((all) => all.map((one) => document.querySelector(one).textContent), selectors);
    };
    assertGot(
      await onPage(box, html, act),
      Array.from({ length: 20 }, (_, index) => `Ship ${10 + index}`),
    );
  });

  test("cookies lists those of the open page, HttpOnly ones too, which its script cannot see", async (box) => {
    const set = ["seen=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "key=a=b; HttpOnly", "far=1; Path=/elsewhere"];
    const act = async (page) => [await page.cookies(), await page.eval("document.cookie")];
    const [cookies, visible] = rowsOf(await onPage(box, { headers: { "set-cookie": set }, body: "<p>" }, act))[0].got;
    const common = { domain: "127.0.0.1", path: "/", secure: false };
    assert.deepEqual(
      cookies.toSorted((a, b) => a.name.localeCompare(b.name)),
      [
        { name: "key", value: "a=b", expires: -1, httpOnly: true, ...common },
        { name: "seen", value: "1", expires: 4102444800, httpOnly: false, ...common },
      ],
    );
    assert.equal(visible, "seen=1");
  });

  const STATE = `<script id=__NEXT_DATA__ type=application/json>{"id":7318840052916473857}</script>
    <script id=settings type=application/json>{"dark":true}</script>`;

  test("ssrState reads a JSON script by name, with its long integers, or gives null", async (box) => {
    const act = (page) => Promise.all(["__NEXT_DATA__", "settings", "__NUXT__"].map((name) => page.ssrState(name)));
    assertGot(await onPage(box, STATE, act), [{ id: "7318840052916473857" }, { dark: true }, null]);
  });

  test("ssrState with no name gives a map of the usual ones", async (box) => {
    assertGot(await onPage(box, STATE, (page) => page.ssrState()), { __NEXT_DATA__: { id: "7318840052916473857" } });
  });

  test("ssrState reads a script that only assigns JSON", async (box) => {
    const html = '<script>window.__INITIAL_STATE__ = {"ships":["Ada"]};</script>';
    assertGot(await onPage(box, html, (page) => page.ssrState("__INITIAL_STATE__")), { ships: ["Ada"] });
  });

  test("storage gives local or session strings, which outlast a navigation", async (box) => {
    const act = async (page, { base }) => {
      await page.eval('localStorage.setItem("tide", 4); sessionStorage.setItem("berth", "B")');
      await page.nav(base);
      return [await page.storage(), await page.storage("session")];
    };
    assertGot(await onPage(box, "<p>", act), [{ tide: "4" }, { berth: "B" }]);
  });

  test("dialog answers the next dialog, and no more", async (box) => {
    const act = async (page) => {
      await page.dialog(true, "Ada");
      return page.eval(() => [prompt("Name?"), prompt("Again?")]);
    };
    assertGot(await onPage(box, "<p>", act), ["Ada", null]);
  });
});

suite("what http cannot do", () => {
  test("capabilities lists what it really has", async (box) => {
    assertRows(await box.run({ run: (page) => page.capabilities() }), [
      {
        protocol: "1.0",
        runtime: "http",
        kernel: ["eval", "nav", "wait", "tap", "capabilities"],
        stdlib: ["dialog", "fetch", "find", "cookies", "download", "waitFor", "waitForNetwork", "ssrState", "storage"],
      },
    ]);
  });

  const needs = {
    pointer: ["pointer", "click", "hover", "scroll", "select", "upload"],
    keyboard: ["keyboard", "type", "fill", "pressKey"],
    screenshot: ["screenshot"],
  };
  for (const [need, names] of Object.entries(needs)) {
    for (const name of names) {
      test(`${name} is unsupported, and the hint says what would serve`, async (box) => {
        const result = await box.run({ run: (page, { name }) => page[name]("a", "b") }, ["--name", name]);
        assertError(result, "unsupported", `the http runtime cannot do \`${name}\``, {
          hint: `It needs a runtime with \`${need}\`: a browser, such as --runtime chrome.`,
        });
      });
    }
  }
});
