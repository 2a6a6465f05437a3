// A folder of taps, kept in git and used on another machine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { books, shelf } from "../support/catalogue.mjs";
import { redirect, rowsOf, suite, test } from "../support/harness.mjs";
import { fileOf, tiles, working } from "../support/redesigns.mjs";
import { commitSource, delivered } from "../support/sources.mjs";

const tracked = (cwd) => execFileSync("git", ["ls-files"], { cwd, encoding: "utf8" }).trim().split("\n");

suite("taps in git", () => {
  test("install with their recordings, which tap test replays offline", async (box) => {
    const { site, id } = await working(box, { "/": shelf(books(6)) });
    const folder = path.join(box.home, "taps");
    commitSource(box, folder, {});
    assert.deepEqual(tracked(folder), ["books/.gitignore", `${id}.har`, `${id}.plan.json`, `${id}.tap.js`]);
    site.close();
    const other = box.another();
    delivered(await other.tap(["install", folder, "--name", "pack"]));
    assert.match(JSON.stringify(rowsOf(await other.tap(["test"]))), new RegExp(`${id}.*passed`));
    assert.match((await other.tap(["repair", id])).stderr, /not a tap of your own/);
  });

  test("a job's tap doctor --repair leaves a diff to review", async (box) => {
    const { routes, id } = await working(box, { "/": shelf(books(6)) });
    const [folder, job] = [path.join(box.home, "taps"), box.another()];
    commitSource(box, folder, {});
    execFileSync("git", ["clone", "--quiet", folder, job.folder]);
    fs.symlinkSync(job.folder, path.join(job.home, "taps"));
    routes["/"] = tiles(books(6));
    delivered(await job.tap(["doctor", "books", "--repair", "--runtime", "http"]));
    const status = execFileSync("git", ["status", "--porcelain"], { cwd: job.folder, encoding: "utf8" });
    assert.equal(status, ["har", "plan.json", "tap.js"].map((ending) => ` M ${id}.${ending}\n`).join(""));
  });

  test("what was recorded with a login stays out", async (box) => {
    const site = await box.serve({
      "/login":
        "<form method=post action=/in><input name=user><input name=word type=password><button>Sign in</button></form>",
      "/in": redirect("/", 303, { "set-cookie": "member=ada-1815-lovelace; Max-Age=3600" }),
      "/": ({ headers }) => (headers.cookie ? shelf(books(6), "<a href=/out>Sign out</a>") : redirect("/login")),
    });
    delivered(
      await box.tap(["login", `${site.url}/login`, "--user", "ada", "--password-stdin"], { input: "open sesame" }),
    );
    delivered(await box.tap(["forge", site.url, "--as", "books/mine"]));
    assert(fs.existsSync(fileOf(box, "books/mine", ".private.har")));
    delivered(await box.tap(["test", "books/mine"]));
    const folder = path.join(box.home, "taps");
    commitSource(box, folder, {});
    assert.deepEqual(tracked(folder), ["books/.gitignore", "books/mine.tap.js"]);
  });
});
