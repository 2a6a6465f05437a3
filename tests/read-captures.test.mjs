// `tap read` on saved pages of real sites, which are not part of this repository. See captures.test.mjs.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { suite, test } from "./support/harness.mjs";

const { TAP_CAPTURES } = process.env;
assert(TAP_CAPTURES, "set TAP_CAPTURES to the folder of saved replies");
const saved = (file) => fs.readFileSync(path.join(TAP_CAPTURES, file), "utf8");
const routes = JSON.parse(saved("routes.json"));

async function read(box, route, ...flags) {
  const words = ["read", `https://${route}`, "--runtime", "http", ...flags];
  const { status, stdout, stderr } = await box.tapOnMockWeb(words, { mock: ["--captures", TAP_CAPTURES] });
  assert.equal(status, 0, stderr);
  return stdout;
}

const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu);

function f1(found, expected) {
  const left = new Map();
  for (const word of expected) left.set(word, (left.get(word) ?? 0) + 1);
  const shared = found.filter((word) => left.set(word, (left.get(word) ?? 0) - 1).get(word) >= 0);
  return (2 * shared.length) / (found.length + expected.length);
}

suite("reading real pages", () => {
  for (const [route, file] of Object.entries(routes).filter(([, it]) => it.startsWith("readability/"))) {
    test(`${route} has Readability's words, tables and code`, async (box) => {
      const [markdown, expected] = [await read(box, route), saved(file.replace("source", "expected"))];
      const score = f1(words(markdown.replace(/\]\(\S+\)/g, "]")), words(expected.replace(/<[^>]*>|&\w+;/g, " ")));
      console.log(`F1 ${score.toFixed(3)} ${route}`);
      assert(score >= 0.9, `F1 is ${score}`);
      const count = (text, pattern) => text.match(pattern)?.length ?? 0;
      assert.equal(count(markdown, /^[ >]*```/gm), 2 * count(expected, /<pre[ >]/g));
      assert.equal(count(markdown, /^ *\| --- /gm), count(expected, /<table[ >]/g));
    });
  }

  test("the GBK page reads as Chinese", async (box) => {
    assert.match(await read(box, "www.baidu.com/"), /^# 百度一下，你就知道/);
  });

  test("Wikipedia keeps its sections, its infobox and its code", async (box) => {
    const markdown = await read(box, "en.wikipedia.org/wiki/HTML");
    for (const pattern of [
      /^# HTML\n/,
      /^## History$/m,
      /^### Elements$/m,
      /^\| \[Filename extension\]/m,
      /^```html\n<!DOCTYPE html>/m,
    ]) {
      assert.match(markdown, pattern);
    }
    assert.doesNotMatch(markdown, /Random article|\[edit\]/);
  });

  test("a list keeps every entry", async (box) => {
    const [trending, news] = [await read(box, "github.com/trending"), await read(box, "news.ycombinator.com/")];
    for (const [, repo] of saved(routes["github.com/trending"]).matchAll(/href="\/([^"]+)\/stargazers"/g)) {
      assert(trending.includes(`(https://github.com/${repo}/stargazers)`), repo);
    }
    assert.equal(new Set(news.match(/item\?id=\d+/g)).size, 30);
  });
});
