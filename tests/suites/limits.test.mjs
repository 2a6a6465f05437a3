// Endless and outsized work, against the limits as they usually stand.
import { gzipSync } from "node:zlib";
import { assertError, silence, suite, cappedTest as test } from "../support/harness.mjs";

const MEGABYTE = Buffer.alloc(1 << 20, " ");
/** Either of two clocks may be the first to see that the time is up. */
const ONE_SECOND = /^(the run passed its 1 s|the script ran for 1 s without a pause)$/;
const MEMORY = /^the script used more than 512 MB of memory$|^InternalError: out of memory/;

const spin = () => {
  for (;;);
};
const fetchBase = (page, { base }) => page.fetch(base);

suite("limits", () => {
  test("an endless loop in a module ends at the time allowed for loading", async (box) => {
    assertError(await box.run("for (;;);"), "limit", "the tap did not finish loading in 5 s");
  });

  test("a module that waits too long ends there too", async (box) => {
    assertError(
      await box.run("await new Promise((done) => setTimeout(done, 600000));"),
      "limit",
      "the tap did not finish loading in 5 s",
    );
  });

  const endless = {
    "loop on the host": { run: spin },
    "loop in the page": { extract: spin },
    "chain of promises": {
      run: async () => {
        for (;;) await null;
      },
    },
    "series of waits": {
      run: async (page) => {
        for (;;) await page.wait(10).catch(() => {});
      },
    },
    "regular expression": { run: () => /^(a+)+\1$/.test(`${"a".repeat(64)}b`) },
  };
  for (const [what, tap] of Object.entries(endless)) {
    test(`an endless ${what} ends at --timeout`, async (box) => {
      assertError(await box.run(tap, ["--timeout", "1"]), "timeout", ONE_SECOND);
    });
  }

  test("a server that never answers ends at --timeout", async (box) => {
    const result = await box.runOn({ "/": silence }, { run: fetchBase }, ["--timeout", "1"]);
    assertError(result, "timeout", /^the run passed its 1 s$| sent nothing for 1 s$/);
  });

  test("endless allocation ends at the limit on memory", async (box) => {
    const run = () => {
      for (const kept = []; ; ) kept.push(new Array(100_000).fill(kept.length));
    };
    assertError(await box.run({ run }, ["--timeout", "100"]), "limit", MEMORY);
  });

  test("buffers count towards the limit on memory", async (box) => {
    // Bounded, so that a broken limit fails this test and not the machine.
    const run = async (page) => {
      const kept = Array.from({ length: 48 }, () => new Uint8Array(16 << 20));
      for (let turn = 0; turn < 500; turn++) await page.wait(10);
      return { kept: kept.length };
    };
    assertError(await box.run({ run }), "limit", MEMORY);
  });

  for (const [entry, where] of [
    ["run", "on the host"],
    ["extract", "in the page"],
  ]) {
    test(`endless recursion ${where} is a limit`, async (box) => {
      const dive = () => {
        const down = (depth) => down(depth + 1) + 1;
        return down(0);
      };
      assertError(await box.run({ [entry]: dive }), "limit", /Maximum call stack size exceeded|stack overflow/, {
        hint: "Look for a recursion or a loop that never ends.",
      });
    });
  }

  test("an endless reply ends at the limit on replies", async (box) => {
    const pour = (_request, response) => {
      response.on("drain", () => response.write(MEGABYTE)).write(MEGABYTE);
    };
    const result = await box.runOn({ "/": pour }, { run: fetchBase });
    assertError(result, "limit", `the reply from ${result.site.url}/ is larger than 64 MB`);
  });

  test("a reply is measured after decompression", async (box) => {
    const body = gzipSync(Buffer.alloc(65 << 20, " "));
    const result = await box.runOn({ "/": { headers: { "content-encoding": "gzip" }, body } }, { run: fetchBase });
    assertError(result, "limit", `the reply from ${result.site.url}/ is larger than 64 MB`);
  });

  test("a page that is nested too deep is a limit, not a crash", async (box) => {
    const tap = { url: ({ base }) => base, extract: () => ({ html: document.body.innerHTML }) };
    assertError(
      await box.runOn({ "/": "<div>".repeat(3000) }, tap),
      "limit",
      /^a document nests elements more than 2048 deep/,
    );
  });

  test("more than a million rows are a limit", async (box) => {
    const result = await box.run({ run: () => new Array(1_000_001).fill(0) });
    assertError(result, "limit", "the tap gave more than 1000000 rows");
  });
});
