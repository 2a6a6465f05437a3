import assert from "node:assert/strict";
import { assertError, assertRows, suite, test } from "../support/harness.mjs";

const hn = (box, ...words) => box.tapOnMockWeb(["hn", ...words]);

/** Every fixture was posted in the same minute of November 2023. */
const AGE = `${Math.floor((Date.now() / 1000 - 1_700_000_000) / (365 * 86_400))} years ago`;
const link = (id) => `https://news.ycombinator.com/item?id=${id}`;

const STORIES = {
  1: ["Vec<T> & you", "https://example.com/vec?a=1&copy=2", 120, "ada", 45],
  3: [`Ask HN: What's "done"?`, null, 30, "grace", 0],
  7: ["Acme (YC W99) is hiring", "https://example.com/jobs", 1, "acme", null],
  8: ["Show HN: 终端里的表格 – R&D, cut&copy, &nothing; and &lt;", "https://example.com/tables", 64, "lin", 8],
  9: ["Poll: Tabs or spaces?", null, 9, "pat", 2],
  11: ["An old story", null, 2, "old", null],
};

function stories(ids) {
  return ids.map((id, index) => {
    const [title, url, points, author, comments] = STORIES[id];
    return { rank: index + 1, title, url, hn_url: link(id), points, author, comments, age: AGE };
  });
}

suite("lists of stories", () => {
  for (const [name, ids] of Object.entries({
    top: [1, 3, 7, 8, 9],
    newest: [9, 8, 7],
    ask: [3],
    show: [8],
    jobs: [7],
  })) {
    test(`${name} gives the stories that are neither dead, deleted nor missing, in order`, async (box) => {
      assertRows(await hn(box, name), stories(ids));
    });
  }

  test("gaps are made up for, and no spare item is fetched", async (box) => {
    const result = await hn(box, "top", "--limit", "3");
    assertRows(result, stories([1, 3, 7]));
    const fetched = result.requests.map((line) => line.match(/(\w+)\.json/)[1]);
    assert.deepEqual(fetched.toSorted(), ["1", "2", "3", "4", "5", "6", "7", "topstories"]);
  });

  test("an item that is broken JSON fails the run, and is not skipped", async (box) => {
    assertError(
      await hn(box, "best"),
      "script",
      /^the reply from \S+\/item\/10.json is not JSON \(application\/json\)/,
    );
  });

  test("a limit of 0 is a usage error", async (box) => {
    assertError(await hn(box, "top", "--limit", "0"), "usage", '--limit cannot be "0"', {
      hint: "It takes a whole number, at least 1, at most 500.",
    });
  });
});

suite("item", () => {
  test("a comment's HTML becomes text, with whole links and its code's indentation", async (box) => {
    const text =
      "It's fine if a < b.\n\nSee https://example.com/a/very/long/path\n\n  let v: Vec<u8>;\n  drop(v);\n\nDone.";
    const lacking = { title: null, url: null, points: null, comments: null };
    assertRows(await hn(box, "item", "20"), [
      { id: 20, type: "comment", hn_url: link(20), author: "linus", age: AGE, parent: 1, text, ...lacking },
    ]);
  });

  for (const [id, message] of Object.entries({
    2: "Hacker News item 2 is dead",
    4: "Hacker News item 4 is deleted",
    5: "Hacker News has no item 5",
    6: "Hacker News has no item 6",
  })) {
    test(`it is not_found when ${message}`, async (box) => {
      assertError(await hn(box, "item", id), "not_found", message);
    });
  }
});

suite("search", () => {
  test("hits become stories, and the query is encoded", async (box) => {
    const result = await hn(box, "search", "c++ & 海");
    assertRows(result, stories([1, 3, 11]));
    assert.deepEqual(result.requests, [
      "GET hn.algolia.com/api/v1/search?query=c%2B%2B+%26+%E6%B5%B7&tags=story&hitsPerPage=20 HTTP/2.0",
    ]);
  });

  test("--sort date asks the other endpoint, and no hits are a success", async (box) => {
    const result = await hn(box, "search", "tide", "--sort", "date", "--limit", "5");
    assertRows(result, []);
    assert.deepEqual(result.requests, [
      "GET hn.algolia.com/api/v1/search_by_date?query=tide&tags=story&hitsPerPage=5 HTTP/2.0",
    ]);
  });
});
