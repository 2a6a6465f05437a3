// The README, the tutorial and the cookbook, run as they are printed. They name one port, so they take turns.
import assert from "node:assert/strict";
import { assertError, BIN, closedHost, EXIT, suite, test } from "../support/harness.mjs";
import { assertAsShown, errorShown, runExamples } from "../support/manual.mjs";

const PATIENCE = 600_000;
const GIT_CONFIG = "[user]\nname = Test\nemail = test@example.com\n";

suite(
  "on the demo's site",
  () => {
    for (const page of ["README.md", "docs/tutorial.md", "docs/cookbook.md"]) {
      test(`${page} runs as it is printed`, async (box) => {
        await box.startService([BIN, "demo", "serve"], /The shop is open/, { patience: PATIENCE });
        const env = { TMPDIR: box.folder, TAP_KEY_STORE: "off", GIT_CONFIG_GLOBAL: box.write("gitconfig", GIT_CONFIG) };
        for (const example of await runExamples(box, page, [], { env, patience: PATIENCE })) {
          assertAsShown(example);
          assert.equal(example.status, EXIT[errorShown(example)] ?? 0, example.command);
        }
      });
    }

    test("a user's text stays text, and a port that is taken or closed is a clear error", async (box) => {
      const { match } = await box.startService([BIN, "demo", "serve", "--port", "0"], /http:\S+:(\d+)\//);
      const [url, port] = match;
      const post = (path, fields, headers) =>
        fetch(url + path, { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });
      const [cookie] = (await post("login", { user: "ada", password: "harbour-lights" })).headers
        .get("set-cookie")
        .split(";");
      await post("admin/products/new", { name: "<b>{main}</b>", price: "1" }, { cookie });
      for (const path of ["products/113", "search?q=main"])
        assert.match(await (await fetch(url + path)).text(), />&lt;b&gt;\{main\}&lt;\/b&gt;<\/(h1|a)>/);
      assertError(await box.tap(["demo", "serve", "--port", port]), "config", /^cannot open the demo's site on port/);
      assertError(
        await box.tap(["demo", "sale", "--port", closedHost.split(":")[1]]),
        "network",
        /is not open on port/,
      );
    });
  },
  { concurrency: 1 },
);
