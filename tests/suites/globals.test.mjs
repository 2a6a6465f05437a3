import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { assertError, assertOutput, assertRows, IS_QUICKJS, lines, silence, suite, test } from "../support/harness.mjs";

suite("web globals", () => {
  test("URL and URLSearchParams parse and encode", async (box) => {
    const run = () => ({
      href: new URL("../b c?x=1#top", "https://bücher.example/a/z/").href,
      query: String(new URLSearchParams({ q: "a&b 海" })),
    });
    assertRows(await box.run({ run }), [
      { href: "https://xn--bcher-kva.example/a/b%20c?x=1#top", query: "q=a%26b+%E6%B5%B7" },
    ]);
  });

  test("text is encoded as UTF-8 and base64, and decoded from GBK", async (box) => {
    const run = () => ({
      bytes: [...new TextEncoder().encode("é")],
      gbk: new TextDecoder("gbk").decode(new Uint8Array([0xb3, 0xb1])),
      base64: [btoa("tide"), atob("dGlkZQ==")],
    });
    assertRows(await box.run({ run }), [{ bytes: [195, 169], gbk: "潮", base64: ["dGlkZQ==", "tide"] }]);
  });

  test("timers fire after microtasks, and can be cleared", async (box) => {
    const run = async () => {
      const order = [];
      clearTimeout(setTimeout(() => order.push("cleared")));
      queueMicrotask(() => order.push("microtask"));
      await new Promise((done) => {
        const timer = setInterval(() => order.push("tick") === 3 && done(clearInterval(timer)), 1);
      });
      return { order };
    };
    assertRows(await box.run({ run }), [{ order: ["microtask", "tick", "tick"] }]);
  });

  test("a timer that is left running does not hold the run open", async (box) => {
    assertRows(await box.run({ run: () => ({ set: Boolean(setInterval(() => {}, 10)) }) }), [{ set: true }]);
  });

  test("structuredClone copies maps and dates", async (box) => {
    const run = () => {
      const copy = structuredClone({ map: new Map([["a", 1]]), day: new Date(5) });
      return { a: copy.map.get("a"), time: copy.day.getTime() };
    };
    assertRows(await box.run({ run }), [{ a: 1, time: 5 }]);
  });

  test("a blob goes through compression streams and back", async (box) => {
    const run = async () => {
      const packed = new Blob(["low ", "tide"]).stream().pipeThrough(new CompressionStream("gzip"));
      let text = "";
      for await (const chunk of packed.pipeThrough(new DecompressionStream("gzip"))) {
        text += new TextDecoder().decode(chunk);
      }
      return { text };
    };
    assertRows(await box.run({ run }), [{ text: "low tide" }]);
  });

  test("DOMParser reads HTML and XML on the host", async (box) => {
    const run = () => ({
      html: new DOMParser().parseFromString("<p>a &amp; <b>b", "text/html").querySelector("p").innerHTML,
      xml: new DOMParser().parseFromString("<a><pubDate>May</pubDate></a>", "text/xml").querySelector("pubDate")
        .textContent,
    });
    assertRows(await box.run({ run }), [{ html: "a &amp; <b>b</b>", xml: "May" }]);
  });

  test("fetch gives a Response, even for an error status", async (box) => {
    const routes = { "/gone": { status: 404, headers: { "set-cookie": ["a=1", "b=2"] }, json: { why: "sunk" } } };
    const run = async (_page, { base }) => {
      const response = await fetch(new Request(`${base}/gone`));
      const { ok, status, statusText, headers } = response;
      return { ok, status, statusText, cookies: headers.getSetCookie(), ...(await response.json()) };
    };
    assertRows(await box.runOn(routes, { run }), [
      { ok: false, status: 404, statusText: "Not Found", cookies: ["a=1", "b=2"], why: "sunk" },
    ]);
  });

  test("fetch sends URLSearchParams and FormData as forms", async (box) => {
    const run = async (_page, { base }) => {
      const form = new FormData();
      form.append("ship", "Ada");
      await fetch(base, { method: "POST", body: new URLSearchParams({ ship: "A & B" }) });
      await fetch(base, { method: "POST", body: form });
    };
    const result = await box.runOn({ "/": { json: {} } }, { run });
    assertRows(result, []);
    const [plain, parts] = result.site.requests;
    assert.equal(plain.headers["content-type"], "application/x-www-form-urlencoded;charset=UTF-8");
    assert.equal(plain.body, "ship=A+%26+B");
    assert.deepEqual([...(await new Response(parts.body, { headers: parts.headers }).formData())], [["ship", "Ada"]]);
  });

  test("an abort signal ends a fetch", async (box) => {
    const run = (_page, { base }) => {
      const controller = new AbortController();
      setTimeout(() => controller.abort(), 20);
      const signals = [controller.signal, AbortSignal.timeout(20)];
      return Promise.all(signals.map((signal) => fetch(base, { signal }).catch(({ name }) => ({ name }))));
    };
    assertRows(await box.runOn({ "/": silence }, { run }), [{ name: "AbortError" }, { name: "TimeoutError" }]);
  });

  test("locale methods work on V8, and give a warning on QuickJS", async (box) => {
    const run = () => ({
      count: (1234567).toLocaleString("en-US"),
      order: ["B", "a"].sort((a, b) => a.localeCompare(b)),
    });
    const result = await box.run({ run });
    if (!IS_QUICKJS) return assertRows(result, [{ count: "1,234,567", order: ["a", "B"] }]);
    const warning = (name) => `the tap used ${name}, for which QuickJS has no locale data`;
    assertRows(result, [{ count: "1234567", order: ["a", "B"] }], ["toLocaleString", "localeCompare"].map(warning));
  });
});

suite("what a tap is not given", () => {
  const look = () => {
    const names = ["Deno", "process", "require", "Buffer", "Worker", "WebSocket", "__bootstrap", "start", "std", "os"];
    return { found: names.filter((name) => globalThis[name] !== undefined) };
  };

  test("there is no Deno, process or require on the host", async (box) => {
    assertRows(await box.run({ run: look }), [{ found: [] }]);
  });

  test("there is none while the module loads either", async (box) => {
    assertRows(await box.run(`const row = (${look})();\nexport default { run: () => row };`), [{ found: [] }]);
  });

  test("a file cannot be fetched, opened or downloaded", async (box) => {
    const file = pathToFileURL(box.write("notes.txt", "mine")).href;
    const run = async (page, { file }) => {
      const ways = [fetch(file), page.fetch(file), page.nav(file), page.download(file, { save: true })];
      const codes = (await Promise.allSettled(ways)).map(({ reason }) => reason?.code);
      throw Object.assign(new Error(codes.join()), { code: "usage" });
    };
    assertError(await box.run({ run }, ["--file", file]), "usage", "denied,denied,denied,denied");
  });

  test("a module has no network while it loads", async (box) => {
    const site = await box.serve({ "/": { json: {} } });
    const result = await box.run(`await fetch("${site.url}");\nexport default { run: () => [] };`, ["--help"]);
    assertError(result, "script", /a tap cannot use the network while it loads \(at /);
    assert.deepEqual(site.log(), []);
  });
});

suite("console", () => {
  test("every level goes to standard error, from the host and from the page", async (box) => {
    const run = async (page) => {
      for (const level of ["log", "info", "debug", "warn", "error"]) console[level](level, { n: 1 }, [2]);
      await page.eval(() => console.log("%s of %d", "page", 3));
      return { done: true };
    };
    const logged = ["log", "info", "debug", "warn", "error"].map((level) => `${level} { n: 1 } [ 2 ]`);
    assertOutput(await box.run({ run }), '[{"done":true}]\n', lines(...logged, "page of 3"));
  });

  test("what a tap logs cannot steer the terminal", async (box) => {
    assertOutput(await box.run({ run: () => console.log("\x1b[2Jgone") }), "[]\n", "\ufffd[2Jgone\n");
  });
});
