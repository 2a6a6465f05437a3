// scripts/release and install.sh, on the binary under test. Installing by a build is too slow to be among them.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, it } from "node:test";
import { fileURLToPath } from "node:url";
import { BIN, suite } from "../support/harness.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const filesUnder = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => fs.statSync(path.join(folder, name)).isFile())
    .sort();

suite(
  "a release",
  () => {
    const box = sharedSandbox("http");
    const [out, routes] = [path.join(box.folder, "发布 files"), {}];
    let [site, archive, name] = [];

    /** Pipes the published script to `sh`, in a folder that is no checkout. */
    function install(prefix, ...words) {
      const env = { TAP_INSTALL_DIR: path.join(box.folder, prefix, "bin"), HOME: box.folder, TMPDIR: box.folder };
      return box.start(["sh", "-s", "--", ...words], { input: fs.readFileSync(path.join(out, "install.sh")), env })
        .done;
    }

    before(async () => {
      site = await box.serve(routes);
      const command = [`${ROOT}scripts/release`, "--tap", BIN, "--out", out, "--url", `${site.url}/v1`];
      const { status, stdout, stderr } = await box.start(command, { env: { GZIP: "-1" } }).done;
      assert.equal(status, 0, stderr);
      [archive, name] = [stdout.trim(), path.basename(stdout.trim())];
      for (const file of fs.readdirSync(out)) routes[`/v1/${file}`] = { body: fs.readFileSync(path.join(out, file)) };
    });

    it("piped to sh, it installs from where it is published, upgrades in place, and uninstalls", async () => {
      const prefix = path.join(box.folder, "my 工具");
      const first = await install("my 工具");
      assert.equal(first.status, 0, first.stderr);
      assert.match(first.stderr, /^The archive matches its SHA-256\.\nInstalled tap \S+ \(.*\) as .*\nTo run it as/);
      assert(first.stderr.includes(`export PATH="${prefix}/bin:$PATH"`));
      assert.match(first.stdout, /Brass ship's bell/);
      const files = [
        "bin/tap",
        "share/bash-completion/completions/tap",
        "share/fish/vendor_completions.d/tap.fish",
        "share/man/man1/tap.1",
        "share/zsh/site-functions/_tap",
      ];
      assert.deepEqual(filesUnder(prefix), files);
      assert.match(
        fs.readFileSync(`${prefix}/share/man/man1/tap.1`, "utf8"),
        /\.TH tap 1.*\.SS "tap batch".*\\-\\-restart/s,
      );

      const [tap, own] = [`${prefix}/bin/tap`, box.install("sea/tide", { needs: [], run: () => 1 })];
      const [{ ino }, running] = [fs.statSync(tap), box.start([tap, "batch", "-"], { input: null })];
      const second = await install("my 工具", "--no-run", "--from", archive);
      assert.deepEqual([second.status, filesUnder(prefix)], [0, files]);
      assert.notEqual(fs.statSync(tap).ino, ino);
      running.child.stdin.end('{"tap": "sea/tide"}');
      assert.equal((await running.done).stdout, '{"id":1,"rows":[{"value":1}]}\n');

      assert.equal((await install("my 工具", "--uninstall")).status, 0);
      assert.deepEqual([filesUnder(prefix), fs.existsSync(own)], [[], true]);
    });

    it("the archive has the man page, completions, manual, skill and licences", async () => {
      const held = (await box.start(["tar", "-tzf", archive]).done).stdout
        .split("\n")
        .map((it) => it.replace(/^.*?\//, ""));
      const wanted = ["tap", "tap.1", "completions/_tap", "docs/limits.md", "skills/tap/SKILL.md", "LICENSE-MIT"];
      assert.deepEqual(
        wanted.filter((file) => !held.includes(file)),
        [],
      );
    });

    it("nothing is installed from an archive that is altered, cut short, missing or out of reach", async () => {
      const [cut, sum] = [{ body: routes[`/v1/${name}`].body.subarray(0, 100_000) }, routes[`/v1/${name}.sha256`]];
      const places = {
        altered: [cut, sum, /does not match its SHA-256/],
        cut: [cut, undefined, /so the archive is not checked\n.* is not a whole release/],
        sumless: [cut, { body: "<h1>Sign in</h1>" }, /holds no SHA-256/],
        ailing: [cut, { status: 503 }, /cannot download \S+\.sha256 \(503\)/],
        missing: [undefined, undefined, /so tap will be built\nerror: there is no release to take, and no source/],
      };
      for (const [place, [file, checksum, message]] of Object.entries(places)) {
        Object.assign(routes, { [`/${place}/${name}`]: file, [`/${place}/${name}.sha256`]: checksum });
        const { status, stderr } = await install(place, "--from", `${site.url}/${place}/`);
        assert.deepEqual([status, filesUnder(path.join(box.folder, place))], [1, []]);
        assert.match(stderr, message);
      }
    });

    it("a binary that needs a later C library than the stated floor is not packed", async () => {
      const { status, stderr } = await box.start([
        `${ROOT}scripts/release`,
        "--tap",
        BIN,
        "--out",
        "old",
        "--glibc",
        "2.3",
      ]).done;
      assert.deepEqual([status, filesUnder(path.join(box.folder, "old"))], [1, []]);
      assert.match(stderr, /needs glibc 2\.\d+, which is later than 2\.3\n/);
    });

    it("a build looks for V8's archive under the name that it has on each system", async () => {
      const [, version] = fs.readFileSync(`${ROOT}Cargo.lock`, "utf8").match(/^name = "v8"\nversion = "(.*)"/m);
      for (const [host, archive] of [
        ["x86_64-pc-windows-msvc", "rusty_v8_simdutf_release_x86_64-pc-windows-msvc.lib.gz"],
        ["aarch64-apple-darwin", "librusty_v8_simdutf_release_aarch64-apple-darwin.a.gz"],
      ]) {
        box.write(`mirror/v${version}/${archive}`, "");
        const script = `root=$0; . "$root/scripts/engine.sh"; rust_host() { echo ${host}; }; v8_download_answers`;
        assert.equal(
          (await box.start(["sh", "-c", script, ROOT], { env: { RUSTY_V8_MIRROR: "mirror" } }).done).status,
          0,
          host,
        );
      }
    });

    it("another program that is named tap is neither replaced nor removed", async () => {
      const other = box.write("taken/bin/tap", "#!/bin/sh\necho ok 1\n");
      for (const words of [[], ["--uninstall"]]) {
        assert.match((await install("taken", ...words)).stderr, /^error: \S+ is another program/);
      }
      assert.equal(fs.readFileSync(other, "utf8"), "#!/bin/sh\necho ok 1\n");
    });
  },
  { concurrency: 1 },
);
