// Our taps against saved replies of the real sites, which are not part of this repository.
//
//   TAP_BIN=target/debug/tap TAP_CAPTURES=DIR [TAP_ENGINE=v8|quickjs] node --test tests/captures.test.mjs
//
// Expected rows are read from the replies with patterns, so they owe nothing to tap's own parser.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { assertError, rowsOf, test as testInSandbox } from "./support/harness.mjs";

const { TAP_BIN, TAP_CAPTURES, TAP_ENGINE } = process.env;
assert(TAP_BIN && TAP_CAPTURES, "set TAP_BIN to the binary and TAP_CAPTURES to the folder of saved replies");
const bin = path.resolve(TAP_BIN);
const mockWeb = fileURLToPath(new URL("tools/mock-web.mjs", import.meta.url));
const routes = JSON.parse(fs.readFileSync(path.join(TAP_CAPTURES, "routes.json"), "utf8"));

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "tap-captures-"));
after(() => fs.rmSync(scratch, { recursive: true, force: true }));

function saved(route, inside = "") {
  const file = path.join(TAP_CAPTURES, routes[route], inside);
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : null;
}

const firebase = (name) => JSON.parse(saved("hacker-news.firebaseio.com/v0/", `${name}.json`));

/** Runs tap under the mock web, and fails if it starts Chrome. */
function tap(...args) {
  const folder = fs.mkdtempSync(path.join(scratch, "run-"));
  const [log, chrome] = ["requests.log", "chrome"].map((name) => path.join(folder, name));
  fs.writeFileSync(log, "");
  fs.writeFileSync(chrome, '#!/bin/sh\n: >"$0.started"\nexit 1\n', { mode: 0o755 });
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [mockWeb, "--captures", TAP_CAPTURES, "--log", log, "--", bin, ...args],
    {
      env: { ...process.env, TAP_HOME: path.join(folder, "home"), TAP_CHROME: chrome },
      encoding: "utf8",
      timeout: 60_000,
    },
  );
  assert(!fs.existsSync(`${chrome}.started`), "Chrome was started");
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  return { rows: JSON.parse(stdout), requests: fs.readFileSync(log, "utf8").trimEnd().split("\n") };
}

function text(html) {
  const named = { amp: "&", lt: "<", gt: ">", quot: '"' };
  return html
    .replace(/<[^>]*>/g, "")
    .replace(/&(#?)(\w+);/g, (_, numeric, name) => (numeric ? String.fromCodePoint(Number(`0${name}`)) : named[name]))
    .replace(/\s+/g, " ")
    .trim();
}

function repositories(route) {
  return [...saved(route).matchAll(/<article class="Box-row">(.*?)<\/article>/gs)].map(([, article]) => {
    const find = (pattern) => text(article.match(pattern)?.[1] ?? "") || null;
    const count = (pattern) => Number(find(pattern).replaceAll(",", ""));
    const repo = find(/<h2[^>]*>(.*?)<\/h2>/s).replaceAll(" ", "");
    return {
      repo,
      description: find(/<p [^>]*>(.*?)<\/p>/s),
      language: find(/"programmingLanguage">(.*?)</s),
      stars: count(/\/stargazers"[^>]*>(.*?)<\/a>/s),
      forks: count(/\/forks"[^>]*>(.*?)<\/a>/s),
      period_stars: count(/([\d,]+) stars? (?:today|this)/),
      url: `https://github.com/${repo}`,
    };
  });
}

const topItems = () =>
  firebase("topstories")
    .map((id) => firebase(`item/${id}`))
    .filter(Boolean);

const story = (item, index) => ({
  rank: index + 1,
  title: item.title,
  url: item.url ?? null,
  hn_url: `https://news.ycombinator.com/item?id=${item.id}`,
  points: item.score,
  author: item.by,
  comments: item.descendants ?? null,
});

function withoutAge({ age, ...rest }) {
  assert.match(age, /^\d+ (year|month|day)s? ago$/);
  return rest;
}

test("the binary names the engine under test", () => {
  assert.match(execFileSync(bin, ["--version"], { encoding: "utf8" }), new RegExp(TAP_ENGINE || "v8|quickjs", "i"));
});

test("github trending gives the page's 10 repositories in one HTTP/2 request", () => {
  const { rows, requests } = tap("github", "trending");
  assert.equal(rows.length, 10);
  assert.deepEqual(rows, repositories("github.com/trending"));
  assert.deepEqual(requests, ["GET github.com/trending?since=daily HTTP/2.0"]);
});

test("github trending --language rust gives that language's page", () => {
  const { rows } = tap("github", "trending", "--language", "rust");
  assert.equal(rows.length, 16);
  assert.deepEqual(rows, repositories("github.com/trending/rust"));
});

testInSandbox("github trending gives the same rows on http and in Chrome", async (box) => {
  for (const runtime of ["http", "chrome"]) {
    const result = await box.tapOnMockWeb(["github", "trending", "--runtime", runtime], {
      mock: ["--captures", path.resolve(TAP_CAPTURES)],
    });
    assert.deepEqual(rowsOf(result), repositories("github.com/trending"), runtime);
  }
});

test("hn top --limit 20 gives the first 20 stories and fetches no others", () => {
  const { rows, requests } = tap("hn", "top", "--limit", "20");
  assert.equal(rows.length, 20);
  assert.deepEqual(rows.map(withoutAge), topItems().slice(0, 20).map(story));
  assert.equal(requests.length, 21);
});

test("hn top looks past missing items to the end of the list", () => {
  assert.deepEqual(tap("hn", "top", "--limit", "100").rows.map(withoutAge), topItems().map(story));
});

test("hn item gives a post's HTML as text", () => {
  const item = topItems().find((one) => one.text?.includes("<p>") && one.text.includes("&#x27;"));
  const [row, ...others] = tap("hn", "item", String(item.id)).rows;
  assert.deepEqual([row.id, row.title, others], [item.id, item.title, []]);
  assert(row.text.startsWith(`${text(item.text.split("<p>")[0])}\n\n`), row.text);
  assert.doesNotMatch(row.text, /<p>|<a |&#x/);
});

test("hn search gives Algolia's hits as stories", () => {
  const items = JSON.parse(saved("hn.algolia.com/api/v1/search*")).hits.map((hit) => ({
    ...hit,
    id: hit.objectID,
    score: hit.points,
    by: hit.author,
    descendants: hit.num_comments,
  }));
  assert.deepEqual(tap("hn", "search", "github.com").rows.map(withoutAge), items.map(story));
});

const onCaptures = (box, words, mock = []) =>
  box.tapOnMockWeb(words, { mock: ["--captures", path.resolve(TAP_CAPTURES), ...mock] });

const matches = (route, pattern) => [...saved(route).matchAll(pattern)].map(([, found]) => text(found));

/** Each address, and a text of each of its items. */
const LISTS = {
  "github.com/trending": (route) => repositories(route).map((it) => it.repo),
  "news.ycombinator.com/": (route) => matches(route, /class="titleline"><a [^>]*>(.*?)<\/a>/gs),
  "lobste.rs/hottest.json": (route) => JSON.parse(saved(route)).map((it) => it.title),
  "www.reddit.com/r/programming.json": () =>
    JSON.parse(saved("www.reddit.com/r/*")).data.children.map((it) => text(it.data.title)),
  "export.arxiv.org/api/query": (route) => matches(route, /<entry>.*?<title>(.*?)<\/title>/gs),
  "feeds.bbci.co.uk/news/rss.xml": (route) => matches(route, /<item>.*?<title><!\[CDATA\[(.*?)\]\]>/gs),
};

for (const [route, itemsAt] of Object.entries(LISTS)) {
  testInSandbox(`tap forge alone gives a tap with nine in ten of the items of ${route}`, async (box) => {
    // Only each list's first page has been saved.
    const forged = rowsOf(
      await onCaptures(box, ["forge", `https://${route}`, "--as", "forged/list", "--runtime", "http", "--pages", "1"]),
    );
    const isPage = route.endsWith("/") || route.endsWith("trending");
    const goesOn = /ycombinator|reddit/.test(route);
    assert.deepEqual(
      (forged.warnings ?? []).map((it) => it.split(",")[0]),
      [isPage && "it was forged with no browser", goesOn && "the list goes on: this is its first page"].filter(Boolean),
    );
    const rows = rowsOf(await onCaptures(box, ["forged", "list", "--pages", "1"]));
    const letters = (value) => text(String(value)).replaceAll(" ", "");
    const [items, cells] = [itemsAt(route), new Set(rows.flatMap(Object.values).map(letters))];
    const missing = items.filter((it) => !cells.has(letters(it)));
    assert(items.length >= 10 && missing.length * 10 <= items.length, `of ${items.length}, it lacks ${missing}`);
    assert(rows.length <= items.length, `${rows.length} rows for ${items.length} items`);
  });
}

testInSandbox("a tap forged on Zhihu's list of 2021 ends in drift on that of 2025", async (box) => {
  const route = "www.zhihu.com/api/v3/feed/topstory/hot-lists/total";
  rowsOf(await onCaptures(box, ["forge", `https://${route}`, "--as", "forged/hot", "--runtime", "http"]));
  assert.notDeepEqual(rowsOf(await onCaptures(box, ["forged", "hot"])), []);
  const later = ["--route", `${route}=${path.resolve(TAP_CAPTURES, "zhihu/hot-2025-05.json")}`];
  assertError(await onCaptures(box, ["forged", "hot"], later), "drift", /`\w+`/);
});

testInSandbox(
  "the state of GitHub trending is at most 8 KB, with each repository's name and stars today",
  async (box) => {
    const script = '"$0" page nav https://github.com/trending >/dev/null && "$0" page state';
    const mock = ["--captures", path.resolve(TAP_CAPTURES)];
    const { status, stdout, stderr } = await box.tapOnMockWeb([], { mock, before: ["sh", "-c", script] });
    assert.equal(status, 0, stderr);
    assert(Buffer.byteLength(stdout) <= 8192, `${Buffer.byteLength(stdout)} bytes`);
    const lines = stdout.replace(/[ ,]/g, "").split("\n");
    const lacks = (it) =>
      !lines.some((line) => line.includes(it.repo) && line.includes(`${it.period_stars}starstoday`));
    assert.deepEqual(repositories("github.com/trending").filter(lacks), []);
  },
);
