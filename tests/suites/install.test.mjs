import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { assertError, assertRows, BIN, suite, test } from "../support/harness.mjs";
import {
  commitSource,
  delivered,
  installedFile,
  installSource,
  listed,
  lockOf,
  runNamed,
  saying,
  writeSource,
} from "../support/sources.mjs";

const TIDE = { "harbour/tide": saying("low") };
const counts = (source, fields = {}) => [
  { source, commit: null, taps: 1, read: 1, write: 0, failed: 0, unsupported: 0, ...fields },
];
const change = (tap, kind, fields = {}) => ({
  source: "pack",
  tap,
  change: kind,
  new_write: false,
  new_hosts: [],
  ...fields,
});
const warningsOf = ({ stderr }) =>
  stderr
    .split("\n")
    .filter((it) => it.startsWith("warning: "))
    .map((it) => it.slice(9));
const assertSays = async (box, id, word) => assertRows(await runNamed(box, id), [{ word }]);
const shelf = (box) => fs.readdirSync(path.join(box.home, "skills/pack")).sort();
const importing = (file) =>
  `import { word } from "${file}";\nexport default { intent: "read", run: () => ({ word }) };`;

suite("install", () => {
  test("taps of each dialect are counted as reads or writes, and run", async (box) => {
    const site = await box.serve({ "/": "<title>Quay</title>" });
    const folder = writeSource(box, "pack", {
      "harbour/extract": `export default { url: "${site.url}", extract: () => ({ word: document.title }) };`,
      "harbour/transform": "export default { transform: (rows) => rows.toReversed() };",
      "harbour/run": 'export default { run: () => ({ word: "run" }) };',
      "harbour/tap": 'export default { async tap() { return { word: "tap" }; } };',
      "harbour/access": 'export default { access: "read", tap: () => ({ word: "access" }) };',
    });
    const result = await box.tap(["install", "pack"]);
    assert.equal(result.stderr, `Fetching ${folder}\nLoading 5 taps\n`);
    assert.deepEqual(delivered(result), counts("pack", { taps: 5, read: 3, write: 2 }));
    await assertSays(box, "harbour/extract", "Quay");
    await assertSays(box, "harbour/access", "access");
    for (const word of ["run", "tap"]) assertRows(await runNamed(box, `harbour/${word}`, "--yes"), [{ word }]);
    assertRows(await box.tap(["harbour", "transform"], { input: '[{"n":1},{"n":2}]' }), [{ n: 2 }, { n: 1 }]);
  });

  test("the lock holds the SHA-256 of each module, and nothing else is copied", async (box) => {
    await installSource(box, "pack", { ...TIDE, "notes.txt": "x", "node_modules/a/b.js": "", ".hidden/c.js": "" });
    const digest = createHash("sha256").update(TIDE["harbour/tide"]).digest("hex");
    assert.deepEqual(lockOf(box, "pack").files, { "harbour/tide.tap.js": digest });
    assert.deepEqual(fs.readdirSync(installedFile(box, "pack", "")), ["harbour"]);
  });

  test("a repository is taken at --ref, under --name, and stays there until update moves it", async (box) => {
    const commit = commitSource(box, "repo", TIDE);
    commitSource(box, "repo", { "harbour/tide": saying("high") });
    const result = await box.tap(["install", "repo", "--ref", commit.slice(0, 8), "--name", "pack"]);
    assert.deepEqual(delivered(result), counts("pack", { commit }));
    assert.deepEqual(delivered(await box.tap(["update"])), []);
    await assertSays(box, "pack:harbour/tide", "low");
    assert.deepEqual(delivered(await box.tap(["update", "pack", "--ref", "main"])), [
      change("harbour/tide", "changed"),
    ]);
    await assertSays(box, "pack:harbour/tide", "high");
  });

  test("a git URL gives what was committed, and an unknown --ref leaves that whole", async (box) => {
    const commit = commitSource(box, "pack", TIDE);
    const url = pathToFileURL(writeSource(box, "pack", { "harbour/draft": saying("draft") })).href;
    assert.deepEqual(delivered(await box.tap(["install", url])), counts("pack", { commit }));
    assertError(await box.tap(["install", url, "--ref", "v9"]), "usage", `${url} has no branch, tag or commit \`v9\``);
    assert.deepEqual(await listed(box), ["pack:harbour/tide"]);
  });

  test("with no argument, the community's repository becomes the source community", async (box) => {
    const commit = commitSource(box, "mirror", {
      "community/harbour/tide": saying("low"),
      "showcase/dock/crane": saying("up"),
    });
    const origin = "https://github.com/LeonTing1010/tap-skills";
    const env = {
      GIT_ALLOW_PROTOCOL: "file",
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: `url.${path.join(box.folder, "mirror")}.insteadOf`,
      GIT_CONFIG_VALUE_0: origin,
    };
    const pinned = `${origin} has no branch, tag or commit \`31c188e34f3d30dc2c2d97ba152a742f91746484\``;
    assertError(await box.tap(["install"], { env }), "usage", pinned);
    const result = await box.tap(["install", "--ref", "main"], { env });
    assert.deepEqual(delivered(result), counts("community", { commit, taps: 2, read: 2 }));
    assert.deepEqual(await listed(box), ["community:dock/crane", "community:harbour/tide"]);
  });

  test("a folder of one site's taps gives the site its name", async (box) => {
    await installSource(box, "harbour", { tide: importing("./words.js"), "words.js": 'export const word = "low";' });
    await assertSays(box, "harbour:harbour/tide", "low");
  });

  test("files that do not load are each named, and hide no other", async (box) => {
    const bad = {
      "a/syntax": "export default {",
      "a/throws": 'throw new Error("aground");',
      "z/harbour/tide": saying("twin"),
    };
    const result = await box.tap(["install", writeSource(box, "pack", { ...TIDE, ...bad })]);
    assert.deepEqual(delivered(result), counts("pack", { failed: 3 }));
    const [syntax, throws, twin] = warningsOf(result);
    assert.match(syntax, /^a\/syntax\.tap\.js does not load: .*SyntaxError/);
    assert.match(throws, /^a\/throws\.tap\.js does not load: .*aground/);
    assert.equal(twin, "z/harbour/tide.tap.js does not load: another file is harbour/tide already");
    assert.deepEqual(await listed(box), ["pack:harbour/tide"]);
    await assertSays(box, "harbour/tide", "low");
  });

  for (const [why, files] of [
    ["it holds no file named <site>/<name>.tap.js", { "harbour/tide.tap.json": "{}" }],
    ["none of its taps loads", { "harbour/tide": "export default {" }],
  ]) {
    test(`a source is refused, and leaves nothing, where ${why}`, async (box) => {
      const folder = writeSource(box, "pack", files);
      assertError(await box.tap(["install", folder]), "usage", `nothing was installed from ${folder}: ${why}`);
      assert(!fs.existsSync(path.join(box.home, "skills/pack")));
    });
  }

  test("links to files and folders are left out", async (box) => {
    const outside = writeSource(box, "outside", { "dock/crane": saying("up") });
    const folder = writeSource(box, "pack", TIDE);
    fs.symlinkSync(`${outside}/dock`, `${folder}/dock`);
    fs.symlinkSync(`${outside}/dock/crane.tap.js`, `${folder}/harbour/crane.tap.js`);
    commitSource(box, "pack", {});
    for (const words of [[], ["--ref", "main"]]) {
      const warnings = warningsOf(await box.tap(["install", folder, ...words]));
      assert.deepEqual(
        warnings,
        ["dock", "harbour/crane.tap.js"].map((it) => `${it} does not load: it is a link`),
      );
      assert.deepEqual(Object.keys(lockOf(box, "pack").files), ["harbour/tide.tap.js"]);
    }
  });

  test("a tap imports from its source, and from nowhere else", async (box) => {
    const outside = box.write("outside.js", 'export const word = "outside";');
    const folder = writeSource(box, "pack", {
      "lib/words.js": 'export const word = "inside";',
      "harbour/inside": importing("../lib/words.js"),
      "harbour/absolute": importing(outside),
      "harbour/relative": importing("../../../../../work/outside.js"),
    });
    const result = await box.tap(["install", folder]);
    const absolute = installedFile(box, "pack", "harbour/absolute.tap.js");
    assert.deepEqual(warningsOf(result), [
      `harbour/absolute.tap.js does not load: ${absolute} cannot import \`${outside}\``,
      `harbour/relative.tap.js does not load: a tap cannot import ${outside}`,
    ]);
    assertError(await runNamed(box, "harbour/relative"), "denied", `a tap cannot import ${outside}`);
    await assertSays(box, "harbour/inside", "inside");
  });

  test("a name that is reserved, or that is a path, names no source", async (box) => {
    writeSource(box, "pack", TIDE);
    for (const name of ["../up", "a/b", "..", "", "a:b", "user", "Builtin"]) {
      const message = `\`${name.toLowerCase()}\` cannot name a source`;
      assertError(await box.tap(["install", "pack", "--name", name]), "usage", message);
    }
    assertError(await box.tap(["remove", ".."]), "usage", "`..` cannot name a source");
    assertError(await box.tap(["install", "absent"]), "usage", "`absent` is neither a folder nor a git URL");
    assert.deepEqual(fs.readdirSync(box.home), []);
  });

  test("another origin takes a source's name only by --name", async (box) => {
    await installSource(box, "pack", TIDE);
    const other = writeSource(box, "other/pack", { "dock/crane": saying("up") });
    assertError(await box.tap(["install", other]), "usage", `the source \`pack\` came from ${box.folder}/pack`);
    delivered(await box.tap(["install", other, "--name", "pack"]));
    assert.deepEqual(await listed(box), ["pack:dock/crane"]);
  });

  test("the user's taps win over ours and ours over installed ones, unless a source is named", async (box) => {
    const caller = { run: (page) => page.tap("harbour", "tide") };
    await installSource(box, "pack", {
      ...TIDE,
      "harbour/caller": caller,
      "hn/top": saying("theirs", { description: "Theirs" }),
    });
    box.install("harbour/tide", saying("mine"));
    await assertSays(box, "harbour/tide", "mine");
    await assertSays(box, "pack:harbour/tide", "low");
    await assertSays(box, "harbour/caller", "low");
    await assertSays(box, "pack:hn/top", "theirs");
    const help = async (id) => (await box.tap(["run", id, "--help"])).stdout.split("\n")[0];
    assert.equal(await help("hn/top"), await help("builtin:hn/top"));
    assert.equal(await help("pack:hn/top"), "Theirs");
    assert.deepEqual(await listed(box), [
      "pack:harbour/caller",
      "pack:harbour/tide",
      "pack:hn/top",
      "user:harbour/tide",
    ]);
  });

  test("a byte order mark, CRLF, and paths with spaces and CJK all install", async (box) => {
    box.moveHome("我的 home");
    const commit = commitSource(box, "港口 taps", { "港口/潮汐": `\uFEFF${saying("低").replaceAll("\n", "\r\n")}` });
    const result = await box.tap(["install", "港口 taps", "--ref", "main"]);
    assert.deepEqual(delivered(result), counts("港口-taps", { commit }));
    assertRows(await box.tap(["--runtime", "http", "港口", "潮汐"]), [{ word: "低" }]);
  });

  test("--dry-run counts the taps and installs none", async (box) => {
    assert.deepEqual(
      delivered(await box.tap(["install", writeSource(box, "pack", TIDE), "--dry-run"])),
      counts("pack"),
    );
    assert.deepEqual(await listed(box), []);
  });

  test("installs at the same time leave one of them whole", async (box) => {
    const words = ["a", "b", "c"];
    const folders = words.map((it) => writeSource(box, it, { [`${it}/one`]: saying(it), [`${it}/two`]: saying(it) }));
    (await Promise.all(folders.map((it) => box.tap(["install", it, "--name", "pack"])))).forEach(delivered);
    const { origin, folder } = lockOf(box, "pack");
    const last = path.basename(origin);
    assert.deepEqual(await listed(box), [`pack:${last}/one`, `pack:${last}/two`]);
    assert.deepEqual(shelf(box), [folder, "lock.json"]);
  });

  test("an install that is killed leaves the old taps, and the next clears up after it", async (box) => {
    await installSource(box, "pack", TIDE);
    const folder = writeSource(box, "pack", { "harbour/tide": saying("high"), "harbour/slow": "for (;;);" });
    const { child, done } = box.start([BIN, "install", folder]);
    child.stderr.on("data", (text) => text.includes("Loading") && child.kill("SIGKILL"));
    assert.equal((await done).status, "SIGKILL");
    await assertSays(box, "harbour/tide", "low");
    fs.rmSync(`${folder}/harbour/slow.tap.js`);
    delivered(await box.tap(["install", folder]));
    await assertSays(box, "harbour/tide", "high");
    assert.deepEqual(shelf(box), [lockOf(box, "pack").folder, "lock.json"]);
  });
});

suite("update and remove", () => {
  test("a changed tap is refused until it is accepted, and update restores it", async (box) => {
    await installSource(box, "pack", TIDE);
    const file = installedFile(box, "pack", "harbour/tide.tap.js");
    fs.writeFileSync(file, saying("edited"));
    for (const target of ["harbour/tide", file]) {
      assertError(await runNamed(box, target), "denied", "harbour/tide.tap.js has changed since pack was installed");
    }
    delivered(await box.tap(["update", "pack", "--accept"]));
    await assertSays(box, "harbour/tide", "edited");
    delivered(await box.tap(["update", "pack"]));
    await assertSays(box, "harbour/tide", "low");
  });

  test("a changed import is refused too, until update restores it", async (box) => {
    await installSource(box, "pack", {
      "harbour/tide": importing("./words.js"),
      "harbour/words.js": 'export const word = "low";',
    });
    fs.writeFileSync(installedFile(box, "pack", "harbour/words.js"), 'export const word = "edited";');
    assertError(await runNamed(box, "harbour/tide"), "denied", "harbour/words.js has changed since pack was installed");
    delivered(await box.tap(["update"]));
    await assertSays(box, "harbour/tide", "low");
  });

  test("update shows new writes, then new hosts, then the rest", async (box) => {
    const hosts = ["a.example"];
    await installSource(box, "pack", {
      "a/gone": saying(""),
      "a/same": saying(""),
      "b/reach": saying("", { hosts }),
      "c/act": saying(""),
    });
    fs.rmSync(path.join(box.folder, "pack/a/gone.tap.js"));
    writeSource(box, "pack", {
      "a/new": saying(""),
      "b/reach": saying("", { hosts: [...hosts, "b.example"] }),
      "c/act": saying("", { intent: "write" }),
    });
    for (const words of [["--dry-run"], []]) {
      assert.deepEqual(delivered(await box.tap(["update", ...words])), [
        change("c/act", "changed", { new_write: true }),
        change("b/reach", "changed", { new_hosts: ["b.example"] }),
        change("a/gone", "removed"),
        change("a/new", "added"),
      ]);
    }
    assert.deepEqual(delivered(await box.tap(["update"])), []);
  });

  test("update shows a tap whose import from another folder has changed", async (box) => {
    await installSource(box, "pack", {
      "harbour/tide": importing("../lib/words.js"),
      "lib/words.js": 'export const word = "low";',
    });
    writeSource(box, "pack", { "lib/words.js": 'export const word = "high";' });
    assert.deepEqual(delivered(await box.tap(["update"])), [change("harbour/tide", "changed")]);
  });

  test("remove takes one source, with its files and its grants of hosts", async (box) => {
    await installSource(box, "pack", TIDE);
    await installSource(box, "other", TIDE);
    delivered(await box.tap(["allow", "pack:harbour/tide", "a.example"]));
    assertRows(await box.tap(["remove", "pack"]), [{ removed: "pack" }]);
    assert.deepEqual(await listed(box), ["other:harbour/tide"]);
    assert(!fs.existsSync(path.join(box.home, "skills/pack")));
    assertRows(await box.tap(["allow"]), []);
    for (const command of ["remove", "update"]) {
      assertError(await box.tap([command, "pack"]), "usage", "no source named `pack` is installed");
    }
  });

  test("a lock in version 1 of its format opens", async (box) => {
    fs.cpSync(new URL("../fixtures/stored/v1/skills", import.meta.url), path.join(box.home, "skills"), {
      recursive: true,
    });
    assert.deepEqual(await listed(box), ["pack:harbour/tide"]);
    await assertSays(box, "pack:harbour/tide", "low");
  });
});
