// Runtimes that are programs: registering one, the protocol, and programs that misbehave.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { begin, kill, listOf, outcomes } from "../support/batch.mjs";
import { assertError, assertRows, rowsOf, suite, test, until } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { installSource } from "../support/sources.mjs";

const DEVICE = fileURLToPath(new URL("../fixtures/device.mjs", import.meta.url));
const OPEN = { run: (page) => page.nav("http://localhost:9/menu") };

/** Registers the device as `phone`. `log()` gives what it has been asked, and `starts()` each of its processes. */
async function addDevice(box, ...fault) {
  const file = box.write("device.log", "");
  Object.assign(box, { runtime: "phone" }).env.DEVICE_LOG = file;
  rowsOf(await box.tap(["runtime", "add", "phone", "--", process.execPath, DEVICE, ...fault]));
  const entries = () => fs.readFileSync(file, "utf8").split("\n").filter(Boolean).map(JSON.parse);
  return { log: () => entries().filter((entry) => entry.method), starts: () => entries().filter((entry) => entry.pid) };
}

/** A killed process takes a moment to go. */
const assertAllGone = (box) => until("no process is left", () => box.processes().length === 0, 5000);

suite("registering", () => {
  test("add, list and remove, in any letter case, and the words after -- stay the program's", async (box) => {
    const row = { name: "phone", command: "sh -c 'echo $HOME' --json '--bound=x'", folder: box.folder };
    assertRows(await box.tap(["runtime", "add", "Phone", "--", "sh", "-c", "echo $HOME", "--json", "--bound=x"]), [
      row,
    ]);
    assertRows(await box.tap(["runtime", "list"]), [row]);
    assert.match((await box.tap(["completions", "--after", "--", "--runtime", "p"])).stdout, /^phone$/m);
    assertRows(await box.tap(["runtime", "remove", "PHONE"]), []);
    assertError(await box.tap(["runtime", "remove", "phone"]), "usage", "no runtime named `phone` is registered");
    assertError(await box.tap(["--runtime", "phone", "list"]), "usage", /invalid value 'phone'/);
  });

  test("a reserved or unsafe name, and a program that is not there, are refused", async (box) => {
    for (const name of ["chrome", "Auto", "../x", "a b"]) {
      assertError(await box.tap(["runtime", "add", name, "--", "sh"]), "usage", /cannot name a runtime/);
    }
    const quoted = await box.tap(["runtime", "add", "phone", "--", "node phone.mjs"]);
    assertError(quoted, "usage", "there is no program `node phone.mjs`");
    assertError(await box.tap(["runtime", "add", "phone"]), "usage", /required arguments/);
    assertRows(await box.tap(["runtime", "list"]), []);
  });

  test("a relative path keeps its meaning in another folder, and a program that has gone is named", async (box) => {
    const device = await addDevice(box);
    const script = box.write("lab/start.sh", `#!/bin/sh\nexec "${process.execPath}" "${DEVICE}"\n`);
    fs.chmodSync(script, 0o755);
    box.before = ["sh", "-c", 'cd lab && exec "$@"', "sh"];
    rowsOf(await box.tap(["runtime", "add", "phone", "--", "./start.sh"]));
    box.before = [];
    rowsOf(await box.run(OPEN));
    assert.equal(device.starts()[0].folder, path.join(box.folder, "lab"));
    fs.rmSync(script);
    assertError(await box.run(OPEN), "no_browser", /^cannot start the phone runtime, `.\/start.sh`/);
  });

  test("version 1 of the registry opens, and a broken one stops only what needs it", async (box) => {
    const file = path.join(box.home, "runtimes.json");
    fs.copyFileSync(new URL("../fixtures/stored/v1/runtimes.json", import.meta.url), file);
    const row = { name: "phone", command: "node 'drivers/my phone.mjs'", folder: "/srv/lab" };
    assertRows(await box.tap(["runtime", "list"]), [row]);
    fs.writeFileSync(file, "{");
    assertRows(await box.run({ run: () => ({ ok: true }) }), [{ ok: true }]);
    assertError(await box.run(OPEN, ["--runtime", "phone"]), "config", /cannot read .*runtimes.json/);
  });

  test("a registered `playwright` wins over the alias of chrome", async (box) => {
    await addDevice(box);
    rowsOf(await box.tap(["runtime", "add", "playwright", "--", process.execPath, DEVICE]));
    const named = { runtime: "playwright", run: async (page) => (await page.capabilities()).runtime };
    assertRows(await box.run(named, ["--runtime", "playwright"]), [{ value: "playwright" }]);
    assertRows(await box.run(named, ["--runtime", "auto"]), [{ value: "chrome" }]);
  });
});

suite("a device with some of the primitives", () => {
  test("gets each call with its keys normalised, and lacks what needs the others", async (box) => {
    const device = await addDevice(box, "windows");
    const run = async (page) => {
      await page.nav("http://localhost:9/menu");
      await page.pointer(10, 20);
      await page.pressKey("ctrl+return");
      await page.keyboard("Tärna", "type");
      const { kernel } = await page.capabilities();
      return { kernel, image: await page.screenshot(), eval: await page.eval("1").catch((error) => error.code) };
    };
    const kernel = ["pointer", "keyboard", "nav", "wait", "screenshot", "tap", "capabilities"];
    assertRows(await box.run({ run }), [{ kernel, image: "data:image/png;base64,AAAA", eval: "unsupported" }]);
    assert.deepEqual(device.log(), [
      { method: "nav", url: "http://localhost:9/menu" },
      { method: "pointer", x: 10, y: 20, action: "click" },
      { method: "keyboard", key: "Enter", action: "press", modifiers: 2 },
      { method: "keyboard", key: "Tärna", action: "type", modifiers: 0 },
      { method: "screenshot", fullPage: false },
    ]);
  });

  test("a tap that declares a need which it lacks is refused before its first step", async (box) => {
    const device = await addDevice(box);
    for (const need of ["eval", "scripts"]) {
      const message = `the tap needs ${need}, which the phone runtime lacks`;
      assertError(await box.run({ ...OPEN, needs: [need] }), "unsupported", message);
    }
    assert.deepEqual(device.log(), []);
  });

  test("a tap's `runtime` field selects it", async (box) => {
    await addDevice(box);
    const tap = { runtime: "phone", run: async (page) => (await page.capabilities()).runtime };
    assertRows(await box.run(tap, ["--runtime", "auto"]), [{ value: "phone" }]);
  });

  test("its own error keeps its code and its hint", async (box) => {
    await addDevice(box, "refuses");
    assertError(await box.run(OPEN), "blocked", "locked", { hint: "Unlock it." });
  });

  test("batches and MCP use it", async (box) => {
    const device = await addDevice(box);
    box.install("shop/open", OPEN);
    const rows = [{ url: "http://localhost:9/menu", status: 200 }];
    const list = box.write("jobs.jsonl", listOf([1, 2, 3].map((id) => ({ id, tap: "shop/open" }))));
    assert.deepEqual(outcomes(await box.tap(["batch", list, "--runtime", "phone"])), [rows, rows, rows]);
    await withAgent(box, { flags: ["--runtime", "phone"] }, async ({ call }) => {
      assert.deepEqual((await call("tap_run", { site: "shop", name: "open" })).rows, [Object.values(rows[0])]);
    });
    assert.equal(device.starts().length, 4);
    await assertAllGone(box);
  });

  test("a session keeps one process between commands, until it is closed or its server ends", async (box) => {
    const device = await addDevice(box);
    const page = (...words) => box.page(...words, "--runtime", "phone");
    assertRows(await page("tabs"), []);
    rowsOf(await page("nav", "localhost:9"));
    rowsOf(await page("pointer", "1", "2"));
    assert.equal(device.starts().length, 1);
    assert.deepEqual((await box.daemon()).browsers[0].sessions, ["default"]);
    assertRows(await page("close"), [{ closed: true }]);
    assertRows(await page("close"), [{ closed: false }]);
    await withAgent(box, { flags: ["--runtime", "phone"] }, async ({ call, client }) => {
      await call("page_nav", { url: "localhost:9" });
      assert.equal((await client.callTool({ name: "page_screenshot", arguments: {} })).content[0].data, "AAAA");
    });
    assert.equal(device.starts().length, 2);
    await until("only the daemon is left", () => box.processes().length === 1);
  });
});

suite("policy stays with the host", () => {
  test("an installed tap is unsupported, called directly or by another, and the program hears nothing", async (box) => {
    const device = await addDevice(box);
    await installSource(box, "pack", { "hub/open": OPEN });
    const message = "hub/open is an installed tap, and the phone runtime cannot keep one to its hosts";
    assertError(await box.tap(["hub", "open", "--runtime", "phone"]), "unsupported", message);
    assert.deepEqual(device.starts(), []);
    assertError(await box.run({ run: (page) => page.tap("hub", "open") }), "unsupported", message);
    assert.deepEqual(device.log(), []);
  });

  test("a host that is not the tap's, a write with no consent and a dry run's step never reach it", async (box) => {
    const device = await addDevice(box);
    assertError(await box.run({ ...OPEN, hosts: ["shop.example"] }), "denied", /is not among this tap's hosts/);
    box.install("shop/press", { intent: "write", run: (page) => page.pointer(1, 2) });
    assertError(await box.tap(["shop", "press", "--runtime", "phone"]), "denied", /may write/);
    const dry = await box.tap(["shop", "press", "--runtime", "phone", "--dry-run"]);
    assertRows(dry, [{ dry_run: true, stopped_before: "pointer" }]);
    assert.deepEqual(device.log(), []);
  });

  test("flags that it cannot honour are refused", async (box) => {
    await addDevice(box);
    assertError(
      await box.run(OPEN, ["--profile", "work"]),
      "usage",
      "--profile names another browser than --runtime phone",
    );
    const message = "the phone runtime cannot record or replay a run";
    assertError(await box.run(OPEN, ["--record", "run.har"]), "unsupported", message);
  });

  test("it gets no secret, and a private temporary folder that is then removed", async (box) => {
    const device = await addDevice(box);
    rowsOf(await box.run(OPEN, [], { env: { TAP_SECRET_SHOP_KEY: "hunter22" } }));
    const [{ secret, temp }] = device.starts();
    assert.deepEqual([secret, /tap-\w+\/tmp$/.test(temp), fs.existsSync(temp)], [null, true, false]);
  });
});

suite("a program that misbehaves gives a clear error, even to a tap that catches it, and leaves no process", () => {
  const CATCHES = { run: (page) => page.nav("http://localhost:9/").catch(() => ({ fine: true })) };
  const SHORT = ["browser-start=1", "silence=1", "browser-answer=5", "reply=1"].flatMap((limit) => ["--bound", limit]);
  for (const [fault, code, message, fields] of [
    ["dies", "no_browser", "ended during the run, with exit status 3", { steps: ["it logged: the cable came out"] }],
    ["mute", "timeout", "did not answer `capabilities` in 5 s"],
    ["freezes", "timeout", "did not answer `nav` in 1 s"],
    ["chatters", "no_browser", 'printed "Connecting to the device...", which is not a JSON-RPC response'],
    ["binary", "no_browser", "printed bytes that are not UTF-8"],
    ["floods", "no_browser", "printed a line of over 3 MB"],
    ["misnumbers", "no_browser", "printed a response to no request, with the id 102"],
  ]) {
    test(`it ${fault}`, async (box) => {
      await addDevice(box, fault);
      assertError(await box.run(CATCHES, SHORT), code, `the phone runtime ${message}`, fields);
      await assertAllGone(box);
    });
  }

  test("its result has the wrong shape", async (box) => {
    await addDevice(box, "misshapes");
    assertError(
      await box.run(CATCHES),
      "no_browser",
      /^the phone runtime's answer to `nav` is not valid: invalid type/,
    );
    await assertAllGone(box);
  });

  test("it is alive, and leaves one call unanswered", async (box) => {
    await addDevice(box, "ignores");
    assertError(await box.run(OPEN, SHORT), "timeout", "the phone runtime did not answer `nav` in 1 s");
    await assertAllGone(box);
  });

  test("it does not exit when it is told to", async (box) => {
    await addDevice(box, "deaf");
    rowsOf(await box.run(OPEN));
    await assertAllGone(box);
  });

  test("it dies under a write's click, whose outcome is then unknown", async (box) => {
    await addDevice(box, "dies");
    const result = await box.run({ intent: "write", run: (page) => page.pointer(1, 2) });
    assertError(
      result,
      "outcome_unknown",
      /^a write may or may not have taken effect, and then: the phone runtime ended/,
    );
  });

  test("it hangs, and the user interrupts the run", async (box) => {
    const device = await addDevice(box, "freezes");
    const { child } = begin(box, ["run", box.writeTap(OPEN), "--runtime", "phone"]);
    await until("it has been asked", () => device.log().length);
    assert.equal(await kill(child, "SIGINT"), 130);
    await assertAllGone(box);
    assert(!fs.existsSync(device.starts()[0].temp));
  });

  test("in a session, the next command gets a new one", async (box) => {
    const device = await addDevice(box, "dies");
    for (const _ of [1, 2]) {
      assertError(await box.page("nav", "localhost:9", "--runtime", "phone"), "no_browser", /exit status 3/);
    }
    assert.equal(device.starts().length, 2);
  });
});
