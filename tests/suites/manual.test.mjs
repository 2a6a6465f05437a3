// The manual agrees with the binary. Rows here come from our own fixtures: manual-captures.test.mjs compares the real ones.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { EXIT, suite, test } from "../support/harness.mjs";
import { assertAsShown, blocksOf, errorShown, PAGES, ROOT, read, runExamples, WEB_PAGES } from "../support/manual.mjs";

const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const story = (n) => `<tr class="athing"><td><span class="titleline"><a href="/${n}">Story ${n}</a></span>
  <tr><td><span class="score">${n} points</span>`;
const FRONT_PAGE = `<title>News</title><a href="/">past</a><table>${Array.from({ length: 12 }, (_, n) => story(n + 1)).join("")}</table>`;

suite("the manual", () => {
  for (const page of WEB_PAGES) {
    test(`the examples of ${page} end as it shows`, async (box) => {
      const mock = ["--route", `news.ycombinator.com/=${box.write("front.html", FRONT_PAGE)}`];
      for (const example of await runExamples(box, page, mock)) {
        const code = errorShown(example);
        assert.equal(example.status, EXIT[code] ?? 0, `${example.command}\n${example.printed}`);
        if (code && code !== "jobs_failed") assertAsShown(example);
      }
    });
  }

  test("each tap in it loads", async (box) => {
    const taps = PAGES.flatMap(blocksOf).filter(({ text }) => text.startsWith("export default"));
    for (const [index, { text }] of taps.entries()) box.install(`manual/t${index}`, text);
    const { stdout, stderr } = await box.tap(["manual"]);
    assert.deepEqual([JSON.parse(stdout).length, stderr], [taps.length, ""]);
  });

  test("each command line in it is one that tap takes", async (box) => {
    const blocks = PAGES.flatMap(blocksOf).filter(({ language, file }) => language === "sh" && !file);
    const lines = new Set(blocks.flatMap(({ text }) => all(text, /^(tap [^#|>\n]*)/gm)));
    const commands = all((await box.tap(["--help"])).stdout.split("Shared flags")[0], /^ {2}([a-z]+) {2}/gm);
    for (const line of lines) {
      const words = line.match(/'[^']*'|"[^"]*"|\S+/g).slice(1);
      // The user is yet to make or install these.
      if (/^tap (hn front|github-trending|run .*(opencli|\.js))/.test(line)) continue;
      const { status, stdout, stderr } = await box.tap([...words, "--help"]);
      assert.equal(status, 0, `${line}\n${stderr}`);
      for (const flag of words.filter((word) => /^--(?!help)/.test(word)))
        assert(stdout.includes(flag), `${line}: ${flag}`);
    }
    for (const name of commands) {
      const { stderr } = await box.tap(["forge", "save", name, "x", "--file", "-"], { input: "export default {}" });
      assert.match(stderr, /"usage"/, `a site may be named ${name}`);
    }
    const reference = read("docs/commands.md");
    assert.deepEqual(
      commands.filter((name) => !reference.includes(`\`tap ${name}`)),
      ["help"],
    );
  });

  test("it lists every shared flag, error code and limit, and each limit has a test", async (box) => {
    const reference = read("docs/commands.md");
    const flags = all((await box.tap(["--help"])).stdout, /^ +(?:-\w, )?(--[a-z-]+)/gm);
    assert.deepEqual(
      flags.filter((flag) => !reference.includes(flag)),
      [],
    );
    assert.deepEqual(
      all(reference, /^\| (\d+ \| `\w+)`/gm).sort(),
      Object.entries(EXIT)
        .map(([code, exit]) => `${exit} | \`${code}`)
        .sort(),
    );

    const limits = (await box.tap(["list", "--bound", "colour=1"])).stderr
      .match(/the limits are ([^"]+)/)[1]
      .split(", ");
    assert.deepEqual(all(read("docs/limits.md"), /\| `--bound ([a-z-]+)=`/g).sort(), limits.sort());
    const tests = read("tests/suites/bounds.test.mjs") + read("tests/suites/mcp-hosts.test.mjs");
    assert.deepEqual(
      limits.filter((name) => !new RegExp(`["=]${name}["=]`).test(tests)),
      [],
    );
  });

  it("the Chinese README has the same examples and links", () => {
    const outline = (page) => [
      blocksOf(page).map(({ text }) => text.replace(/ +#.*/g, "")),
      all(read(page), /\]\(([^)]+)\)/g).filter((link) => !link.startsWith("README")),
    ];
    assert.deepEqual(outline("README.zh-CN.md"), outline("README.md"));
  });

  it("each link leads to a file, and to a heading there", () => {
    const anchorsOf = (file) =>
      all(fs.readFileSync(file, "utf8"), /^#+ (.*)/gm).map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = PAGES.flatMap((page) =>
      all(read(page), /\]\((?!https:)([^)]+)\)/g).flatMap((link) => {
        const [target, anchor] = link.split("#");
        const file = target ? path.join(ROOT, path.dirname(page), target) : ROOT + page;
        return fs.existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)) ? [] : `${page}: ${link}`;
      }),
    );
    assert.deepEqual(broken, []);
  });
});
