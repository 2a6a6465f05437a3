// The whole of OpenCLI's package, installed.
import assert from "node:assert/strict";
import { assertError, suite, test } from "../support/harness.mjs";
import { MANIFEST, OPENCLI } from "../support/opencli.mjs";
import { delivered } from "../support/sources.mjs";

suite("OpenCLI's package", () => {
  test("every command is listed with its intent, and most can run", async (box) => {
    const [{ taps, failed, unsupported }] = delivered(await box.tap(["install", OPENCLI], { patience: 600_000 }));
    const rows = delivered(await box.tap(["list"])).filter((it) => it.source === "opencli");
    const listed = new Map(rows.map((it) => [`${it.site}/${it.name}`, it]));
    const rowOf = ({ site, name }) => listed.get(`${site}/${name}`);
    assert.deepEqual([taps, failed, MANIFEST.filter((it) => rowOf(it)?.intent !== it.access)], [1332, 0, []]);
    const able = MANIFEST.filter((it) => !rowOf(it).description.startsWith("[unsupported"));
    const inBrowser = able.filter((it) => it.browser).length;
    assert.deepEqual([able.length - inBrowser, inBrowser, unsupported], [266, 724, 342]);
    assert.match((await box.tap(["dianping", "detail", "--help"])).stdout, /shop_id/);
    assertError(await box.tap(["tieba", "hot"]), "unsupported", "tieba/hot cannot run here: it needs node:crypto");
  });
});
