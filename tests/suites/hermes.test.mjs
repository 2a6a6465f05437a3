// Our plugin, in Hermes Agent's own loader and registry, with no model.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { BIN, silence, suite, test } from "../support/harness.mjs";

const PYTHON = process.env.TAP_TEST_PYTHON;
assert(PYTHON, "set TAP_TEST_PYTHON to a Python that has hermes-agent, as scripts/test does");

const AGENT = `import json, sys
from hermes_cli.plugins import discover_plugins, get_plugin_manager
from tools.registry import registry
discover_plugins()
[plugin] = [it for it in get_plugin_manager().list_plugins() if it["name"] == "tap"]
assert plugin["enabled"] and plugin["tools"] == 5, plugin
print(json.dumps([registry.dispatch(name, args, task_id="t") for name, args in json.load(sys.stdin)]))`;

async function dispatch(box, calls, env = {}) {
  const home = path.dirname(box.write("hermes/config.yaml", "plugins:\n  enabled: [tap]\n"));
  fs.cpSync(new URL("../../integrations/hermes/tap", import.meta.url), path.join(home, "plugins/tap"), {
    recursive: true,
  });
  const all = { HERMES_HOME: home, HERMES_BUNDLED_PLUGINS: path.join(home, "none"), TAP_BIN: BIN, ...env };
  const { status, stdout, stderr } = await box.start([PYTHON, "-c", AGENT], { input: JSON.stringify(calls), env: all })
    .done;
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout).map((it) => JSON.parse(it));
}

suite("the Hermes plugin", () => {
  test("it reads, crawls, pages, lists and runs, and its arguments can agree to nothing", async (box) => {
    const site = await box.serve({
      "/": '<h1>潮汐</h1><a href="/long">Long</a>',
      "/long": "<p>tide tables</p>".repeat(3000),
    });
    box.install("shop/sum", { run: (_, { a }) => ({ a }) });
    box.install("shop/refund", { intent: "write", run: () => ({ done: true }) });
    const [page, long, more, crawl, list, sum, refund, file] = await dispatch(box, [
      ["tap_read", { url: site.url }],
      ["tap_read", { url: `${site.url}/long` }],
      ["tap_next_page", { cursor: "2.1" }],
      ["tap_crawl", { url: site.url, max_pages: 5, max_depth: 0 }],
      ["tap_list", { site: "shop" }],
      ["tap_run", { site: "shop", name: "sum", args: { a: "$(id) --yes" } }],
      ["tap_run", { site: "shop", name: "refund", args: { yes: true } }],
      ["tap_read", { url: `file://${box.write("notes.txt", "private")}` }],
    ]);
    assert.equal(page.markdown, `# 潮汐\n\n[Long](${site.url}/long)`);
    assert.deepEqual([long.cursor, more.part, crawl.read, list.count, sum.rows], ["2.1", 2, 1, 2, [["$(id) --yes"]]]);
    assert.deepEqual([refund.error.code, file.error.code], ["denied", "usage"]);
  });

  test("a time-out and a missing tap are JSON too, and the next call works", async (box) => {
    const site = await box.serve({ "/": silence });
    const calls = [
      ["tap_read", { url: site.url }],
      ["tap_next_page", { cursor: "1.1" }],
    ];
    const [late, next] = await dispatch(box, calls, { TAP_PLUGIN_TIMEOUT: "5" });
    assert.deepEqual([late.error.message, next.error.code], ["web_read took more than 5 s", "usage"]);
    const [missing] = await dispatch(box, calls.slice(1), { TAP_BIN: path.join(box.folder, "absent") });
    assert.equal(missing.error.code, "config");
  });
});
