import assert from "node:assert/strict";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";

const trending = (box, ...flags) => box.tapOnMockWeb(["github", "trending", "--runtime", "http", ...flags]);

function repository([repo, description, language, stars, forks, period_stars]) {
  return { repo, description, language, stars, forks, period_stars, url: `https://github.com/${repo}` };
}

suite("github trending", () => {
  test("it gives each repository, with counts as numbers, from one request", async (box) => {
    const result = await trending(box);
    const rows = [
      ["acme/rocket", 'Fast & small: a Vec<T> for "everyone"', "Rust", 12345, 678, 1024],
      ["lantern/docs-zh", "中文文档，开箱即用 🚀", "Jupyter Notebook", 1234567, 8900, 56],
      ["solo/bare", null, null, 7, 0, 1],
      ["tricky/stargazers", "=SUM(A1) | got 999 stars today", "C++", 300, 20, 10],
      ["dot.net/sharp_tools.js", "Tools, tools, tools", "C#", 1000, 1, 0],
    ];
    assertRows(result, rows.map(repository));
    assert.deepEqual(result.requests, ["GET github.com/trending?since=daily HTTP/2.0"]);
  });

  for (const [language, path, repos] of [
    ["rust", "rust", ["acme/rocket", "ferris/claw"]],
    ["c++", "c++", ["plus/plus"]],
    ["c#", "c%23", ["sharp/note"]],
    ["Jupyter Notebook", "jupyter-notebook", ["lab/cells"]],
    ["cobol", "cobol", []],
  ]) {
    test(`--language ${language} gives what is on /trending/${path}`, async (box) => {
      const result = await trending(box, "--language", language, "--since", "weekly", "--columns", "repo");
      assertRows(
        result,
        repos.map((repo) => ({ repo })),
      );
      assert.deepEqual(result.requests, [`GET github.com/trending/${path}?since=weekly HTTP/2.0`]);
    });
  }

  test("changed markup is drift, not an empty list", async (box) => {
    const message = "the page has neither repositories nor GitHub's notice that there are none";
    assertError(await trending(box, "--language", "go"), "drift", message);
  });

  test("a count that cannot be read fails the schema", async (box) => {
    const message = "row 1 of 1: `stars` is null, where the schema says integer";
    assertError(await trending(box, "--language", "zig"), "drift", message);
  });

  test("a language that GitHub ignores is a usage error, not the list for all languages", async (box) => {
    const message = 'GitHub has no trending list for the language "klingon"';
    assertError(await trending(box, "--language", "klingon"), "usage", message);
  });

  test("a period that does not exist is refused before any request", async (box) => {
    const result = await trending(box, "--since", "yearly");
    assertError(result, "usage", '--since cannot be "yearly"', { hint: "It takes one of daily, weekly, monthly." });
    assert.deepEqual(result.requests, []);
  });
});
