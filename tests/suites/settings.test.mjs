// The settings file, and `tap mcp --print-config`: how a server that a host starts finds what the user's shell has.
import assert from "node:assert/strict";
import fs from "node:fs";
import { assertError, assertRows, BIN, rowsOf, suite, tapSource, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";

const FILE = ".config/tap/settings.json";
const SAMPLE = fs.readFileSync(new URL("../fixtures/stored/v1/settings.json", import.meta.url), "utf8");
const FETCH = { needs: [], run: (page) => page.fetch("http://shop.test/") };
const QUERY = { site: "shop", name: "ask" };
const serveProxy = (box, via) =>
  box.serve({
    "/": ({ headers }) => ({ json: { via, has_contact: headers["user-agent"].includes("ops@example.com") } }),
  });
/** What a host passes on. */
const bare = (box) => ({ HOME: box.folder, PATH: process.env.PATH });
const withFile = (box, env) => ({ env: { HOME: box.folder, TAP_SETTINGS: undefined, TAP_HOME: undefined, ...env } });

suite("the settings file", () => {
  test("gives a host's server its home and its proxy, however the file was saved", async (box) => {
    const proxy = await serveProxy(box, "file");
    box.write("tides/taps/shop/ask.tap.js", tapSource(FETCH));
    const text = SAMPLE.replace('"TAP_CONTACT"', `"Http_Proxy": " ${proxy.url} ",\n\n"tap_contact"`);
    for (const saved of [`\ufeff${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\ufeff${text}`, "utf16le")]) {
      box.write(FILE, saved);
      await withAgent(box, { server: { env: bare(box) } }, async ({ call }) =>
        assert.deepEqual((await call("tap_query", QUERY)).rows, [["file", true]]),
      );
    }
  });

  test("gives way to the environment in either letter case, and a path in it is relative to it", async (box) => {
    const [inFile, inShell] = [await serveProxy(box, "file"), await serveProxy(box, "shell")];
    box.write("team/store/taps/shop/ask.tap.js", tapSource(FETCH));
    const TAP_SETTINGS = box.write(
      "team/tap.json",
      JSON.stringify({ env: { TAP_HOME: "store", http_proxy: inFile.url } }),
    );
    const result = await box.tap(["shop", "ask"], withFile(box, { TAP_SETTINGS, HTTP_PROXY: inShell.url }));
    assertRows(result, [{ via: "shell", has_contact: false }]);
  });

  test("a mistake in it is named, and nothing runs without it", async (box) => {
    for (const [text, message, hint] of [
      ['{"env": {"TAP_HOEM": "x"}}', /`TAP_HOEM` is not a setting$/, /^Did you mean TAP_HOME\?$/],
      ['{"TAP_HOME": "x"}', /it has no field `TAP_HOME`$/, /"env"/],
      ['{"env": {"DISPLAY": null}}', /the value of DISPLAY is not text$/, /quotes/],
      ['{"env": {"DISPLAY": ":0",}}', /at line 1 column 26$/, /Mend/],
      ['{"version": 2}', /is in version 2 of its format$/, /Upgrade/],
    ]) {
      box.write(FILE, text);
      assert.match(assertError(await box.tap(["list"], withFile(box)), "config", message).hint, hint);
    }
    assertError(await box.tap(["list"], withFile(box, { TAP_SETTINGS: "gone.json" })), "config", /no such file$/);
  });
});

suite("tap mcp --print-config", () => {
  test("gives an entry that starts a server with this shell's settings, from any folder", async (box) => {
    const proxy = await serveProxy(box, "shell");
    box.write("store/taps/shop/ask.tap.js", tapSource(FETCH));
    const env = { TAP_HOME: "store", HTTP_PROXY: proxy.url, DISPLAY: ":7", EDITOR: "vi" };
    const { tap } = rowsOf(await box.tap(["mcp", "--allow", "shop", "--print-config"], { env })).mcpServers;
    assert.deepEqual(
      [tap.command, tap.args, tap.env.DISPLAY, tap.env.EDITOR],
      [fs.realpathSync(BIN), ["mcp", "--allow", "shop"], ":7", undefined],
    );
    await withAgent(box, { server: { ...tap, env: { ...bare(box), ...tap.env }, cwd: box.home } }, async ({ call }) =>
      assert.deepEqual((await call("tap_query", QUERY)).rows, [["shell", false]]),
    );
  });

  test("leaves credentials out, and says where they belong", async (box) => {
    const env = { HTTPS_PROXY: "ada:hush-hush@proxy.test:3128", TAP_SECRET_SHOP_KEY: "hush-hush" };
    const { stdout, stderr } = await box.tap(["mcp", "--print-config"], withFile(box, env));
    assert(!`${stdout}${stderr}`.includes("hush-hush"));
    assert.match(stderr, /HTTPS_PROXY holds a login.*settings\.json.*\n.*TAP_SECRET_SHOP_KEY is left out/);
  });
});
