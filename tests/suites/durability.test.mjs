// A cap on the size of files stops a write part-way: the system kills the writer, or tells it that there is no room.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { assertError, assertRows, rowsOf, suite, test, under } from "../support/harness.mjs";
import { delivered, installSource, runNamed, saying, textsUnder, writeSource } from "../support/sources.mjs";

const SAMPLES = fileURLToPath(new URL("../fixtures/stored/v1/", import.meta.url));
const LONG = "x".repeat(2000);
const MISHAPS = { "a kill": ["ulimit -c 0; ulimit -f 1", "SIGXFSZ"], "a full disk": ["trap '' XFSZ; ulimit -f 1", 78] };
const sample = (box, name, place = name) => box.write(path.join(box.home, place), fs.readFileSync(SAMPLES + name));

/** Each stores something, and gives a command that then stores more than the cap, and the files that must outlast it. */
const WRITES = {
  grants(box) {
    box.install("sea/tide", saying("low"));
    const hosts = Array.from({ length: 100 }, (_, index) => `host${index}.example.com`);
    return { files: [sample(box, "grants.json")], words: ["allow", "sea/tide", ...hosts] };
  },
  secrets: (box) => ({ files: [sample(box, "secrets.json")], words: ["secret", "set", "sea", "key"], input: LONG }),
  async "a saved tap"(box) {
    const save = (word) => ["forge", "save", "sea", "tide", "--runtime=http", "--file", box.writeTap(saying(word))];
    delivered(await box.tap(save("low")));
    return { files: ["tide.tap.js", "tide.har"].map((it) => path.join(box.home, "taps/sea", it)), words: save(LONG) };
  },
  async "an installed source"(box) {
    await installSource(box, "pack", { "sea/tide": saying("low") });
    const shelf = path.join(box.home, "skills/pack");
    const files = Object.keys(textsUnder(shelf)).map((it) => path.join(shelf, it));
    writeSource(box, "pack", { "sea/tide": saying(LONG) });
    return { files, words: ["update", "pack"] };
  },
  "an export of logins"(box) {
    const cookies = JSON.parse(fs.readFileSync(`${SAMPLES}cookies.json`, "utf8"));
    cookies.cookies.push({ ...cookies.cookies[0], name: "long", value: LONG });
    box.write(path.join(box.home, "profiles/default/cookies.json"), JSON.stringify(cookies));
    sample(box, "logins.json", "profiles/default/logins.json");
    return { files: [box.write("out.json", "earlier")], words: ["login", "export", "-o", "out.json"], warm: true };
  },
  "a screenshot": (box) => ({
    files: [box.write("out.png", "earlier")],
    words: ["page", "screenshot", "out.png"],
    warm: true,
  }),
};

suite("what is stored", () => {
  for (const [what, prepare] of Object.entries(WRITES)) {
    test(`${what}: a kill or a full disk during a write loses nothing, and the next try works`, async (box) => {
      box.env.TAP_KEY_STORE = "off";
      const { files, words, input, warm } = await prepare(box);
      // The daemon must not inherit the cap.
      if (warm) rowsOf(await box.page("nav", "about:blank"));
      const contents = () => files.map((it) => fs.readFileSync(it, "utf8"));
      const before = contents();
      for (const [mishap, [setup, status]] of Object.entries(MISHAPS)) {
        fs.rmSync(path.join(box.home, "logs"), { recursive: true, force: true });
        box.before = under(setup);
        const result = await box.tap(words, { input });
        box.before = [];
        assert.equal(result.status, status, `${mishap}: ${result.stderr}`);
        assert.deepEqual(contents(), before, mishap);
      }
      const { status, stderr } = await box.tap(words, { input });
      assert.equal(status, 0, stderr);
      assert.notDeepEqual(
        files.map((it) => fs.existsSync(it) && fs.readFileSync(it, "utf8")),
        before,
      );
    });
  }

  test("with a full disk, a read still gives its rows, and keeps the earlier recording", async (box) => {
    const site = await box.serve({ "/": { json: [{ text: LONG }] } });
    box.install("sea/tide", { run: async (page, { at }) => (await page.fetch(at)).length });
    const recording = box.write("tide.har", "earlier");
    box.before = under("trap '' XFSZ; ulimit -f 0");
    const { status, stdout, stderr } = await runNamed(box, "sea/tide", "--at", site.url, "--record", recording);
    assert.deepEqual([status, stdout, fs.readFileSync(recording, "utf8")], [0, '[{"value":1}]\n', "earlier"]);
    assert.match(stderr, /^warning: cannot write \S+tide\.har: /);
  });

  test("flags that leave no picture, or promise no change, replace and close nothing", async (box) => {
    const file = box.write("out.png", "earlier");
    assertError(await box.page("screenshot", file, "--limit", "0"), "usage", "there is no picture to save");
    assertError(await box.page("close", "--dry-run"), "usage", "this command has no --dry-run");
    assert.deepEqual([fs.readFileSync(file, "utf8"), rowsOf(await box.page("tabs")).length], ["earlier", 1]);
  });

  test("a file that is a link stays one, and a pipe is written to", async (box) => {
    const [real, link] = [box.write("elsewhere/real.har", ""), path.join(box.folder, "link.har")];
    fs.symlinkSync(real, link);
    assertRows(await box.run(saying("low"), ["--record", link]), [{ word: "low" }]);
    assert.deepEqual([fs.readlinkSync(link), JSON.parse(fs.readFileSync(real)).log.version], [real, "1.2"]);

    await box.start(["mkfifo", "pipe"]).done;
    const reader = box.start(["cat", "pipe"]);
    assertRows(await box.run(saying("low"), ["--record", "pipe"]), [{ word: "low" }]);
    assert(fs.statSync(path.join(box.folder, "pipe")).isFIFO());
    assert.equal(JSON.parse((await reader.done).stdout).log.version, "1.2");
  });
});
