import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { assertError, assertRows, inTurn, rowsOf, suite, test, typed } from "../support/harness.mjs";
import { FILES, standIn, TAPS, withLibrary } from "../support/library.mjs";

const TIME = "2026-02-01T09:30:00Z";
const ranked = (...rows) => rows.map((row, index) => ({ rank: index + 1, ...row }));

const ISSUE = {
  number: 7,
  title: "Tides are <late>",
  author: "ada",
  labels: "bug, help wanted",
  comments: 2,
  updated: "2026-02-01",
  url: "https://github.com/port/tides/issues/7",
  state: "open",
};
const PAPER = {
  title: "Tides & currents",
  authors: "Ada Marsh, Lin Bodø",
  published: "2026-02-01",
  categories: "physics.ao-ph, cs.SE",
  abstract: "We show that a < b.",
  url: "https://arxiv.org/abs/2602.00010v2",
  id: "2602.00010v2",
  pdf: "https://arxiv.org/pdf/2602.00010v2",
};
const POST = {
  title: "Vec<T> & &lt;",
  subreddit: "r/tides",
  score: 5,
  comments: 1,
  author: "ada",
  published: TIME,
  url: "https://www.reddit.com/r/tides/comments/a1/vec/",
  link: "https://example.com/?a=1&b=2",
};
const POSTS = ranked(POST, { ...POST, title: "A question", link: null });
const ARTICLES = ranked({
  title: "Tide tables",
  reactions: 14,
  comments: 0,
  author: "Ada Marsh",
  tags: "rust, cli",
  published: TIME,
  url: "https://dev.to/ada/tide-tables",
});
const QUESTIONS = ranked({
  title: `Why isn't Vec<T> "Copy"?`,
  score: -1,
  answers: 2,
  tags: "rust, c++",
  views: 11,
  answered: true,
  author: "Bodø",
  published: TIME,
  url: "https://stackoverflow.com/q/1",
});
const ARXIV = "export.arxiv.org/api/query?";
const ZHIHU = "www.zhihu.com/api/v3/feed/topstory/hot-lists/total";
const TIDE = "https://en.wikipedia.org/wiki/Tide";

suite("each tap's request and rows", () => {
  for (const [words, request, rows] of [
    [
      ["github", "issues", "port/tides", "--labels", "bug,help wanted"],
      "api.github.com/repos/port/tides/issues?state=open&labels=bug%2Chelp+wanted&sort=updated&per_page=100&page=1",
      ranked(ISSUE),
    ],
    [
      ["github", "search-issues", "a&b"],
      "api.github.com/search/issues?q=a%26b+is%3Aissue&per_page=30",
      ranked({ ...ISSUE, author: null, labels: "", repo: "port/tides" }),
    ],
    [
      ["github", "search-repos", "c++", "--sort", "stars"],
      "api.github.com/search/repositories?q=c%2B%2B&sort=stars&per_page=30",
      ranked({
        repo: "port/tides",
        description: null,
        language: "C++",
        stars: 1200,
        forks: 3,
        pushed: "2026-02-01",
        url: "https://github.com/port/tides",
      }),
    ],
    [
      ["arxiv", "search", "--keyword", 'tide "sea level" OR ebb'],
      `${ARXIV}search_query=all%3Atide+AND+all%3A%22sea+level%22+OR+all%3Aebb&sortBy=relevance&sortOrder=descending&max_results=20`,
      ranked(PAPER),
    ],
    [
      ["arxiv", "recent", "cs.SE"],
      `${ARXIV}search_query=cat%3Acs.SE&sortBy=submittedDate&sortOrder=descending&max_results=20`,
      ranked(PAPER),
    ],
    [
      ["arxiv", "author", "Ada Marsh"],
      `${ARXIV}search_query=au%3A%22Ada+Marsh%22&sortBy=submittedDate&sortOrder=descending&max_results=20`,
      ranked(PAPER),
    ],
    [["arxiv", "paper", "https://arxiv.org/pdf/2602.00010.pdf"], `${ARXIV}id_list=2602.00010`, [PAPER]],
    [
      ["bilibili", "hot"],
      "api.bilibili.com/x/web-interface/ranking/v2?rid=0&type=all",
      ranked({
        title: "潮汐",
        author: "港口",
        views: 1200,
        likes: 30,
        seconds: 95,
        published: TIME,
        url: "https://www.bilibili.com/video/BV1aa",
      }),
    ],
    [
      ["lobsters", "hot"],
      "lobste.rs/hottest.json",
      ranked({
        title: "Ask: Vec<T>?",
        score: 14,
        tags: "ask, rust",
        comments: 0,
        author: "ada",
        published: TIME,
        url: null,
        comments_url: "https://lobste.rs/s/abc",
      }),
    ],
    [["reddit", "hot"], "www.reddit.com/r/popular/hot.json?limit=50", POSTS],
    [["reddit", "newest", "r/tides", "--limit", "1"], "www.reddit.com/r/tides/new.json?limit=1", ranked(POST)],
    [["reddit", "top", "tides", "--time", "week"], "www.reddit.com/r/tides/top.json?t=week&limit=50", POSTS],
    [
      ["reddit", "search", "--keyword", "a&b"],
      "www.reddit.com/search.json?q=a%26b&sort=relevance&t=all&limit=30",
      POSTS,
    ],
    [
      ["reddit", "search", "ebb", "--subreddit", "tides"],
      "www.reddit.com/r/tides/search.json?q=ebb&restrict_sr=on&sort=relevance&t=all&limit=30",
      POSTS,
    ],
    [["devto", "top"], "dev.to/api/articles?top=7&per_page=50", ARTICLES],
    [["devto", "tag", "#Rust"], "dev.to/api/articles?tag=rust&per_page=30", ARTICLES],
    [["devto", "user", "@ada"], "dev.to/api/articles?username=ada&per_page=30", ARTICLES],
    [
      ["stackoverflow", "hot", "--tags", "rust,c++"],
      "api.stackexchange.com/2.3/questions?tagged=rust%3Bc%2B%2B&sort=hot&order=desc&site=stackoverflow&pagesize=50",
      QUESTIONS,
    ],
    [
      ["stackoverflow", "search", "c#"],
      "api.stackexchange.com/2.3/search?intitle=c%23&sort=relevance&order=desc&site=stackoverflow&pagesize=30",
      QUESTIONS,
    ],
    [
      ["zhihu", "hot"],
      `${ZHIHU}?limit=50`,
      ranked({
        title: "潮汐是什么？",
        heat: 120_000_000,
        answers: 9,
        id: "42",
        url: "https://www.zhihu.com/question/42",
      }),
    ],
    [
      ["bbc", "news", "world"],
      "feeds.bbci.co.uk/news/world/rss.xml",
      [
        {
          headline: "Port & town flood",
          summary: "The tide was high.",
          section: "world",
          link: "https://www.bbc.com/news/articles/a1",
          published: TIME,
        },
      ],
    ],
    [
      ["wikipedia", "summary", "Tide or not?"],
      "en.wikipedia.org/wiki/Tide_or_not%3F",
      [
        {
          title: "Tide",
          description: "Rise of the sea",
          summary: "A tide rises & falls.\n\nIt does so twice a day.",
          url: TIDE,
        },
      ],
    ],
    [
      ["wikipedia", "sections", "Tide"],
      "en.wikipedia.org/wiki/Tide",
      [
        { level: 1, heading: "Ebb & flow", url: `${TIDE}#Ebb_%26_flow` },
        { level: 2, heading: "Neaps", url: `${TIDE}#Neaps` },
      ],
    ],
    [["wikipedia", "infobox", "Tide"], "en.wikipedia.org/wiki/Tide", [{ label: "Caused by", value: "Moon; Sun" }]],
    [
      ["wikipedia", "languages", "Tide"],
      "en.wikipedia.org/wiki/Tide",
      [{ lang: "no", language: "Norwegian", title: "Tidevann", url: "https://no.wikipedia.org/wiki/Tidevann" }],
    ],
  ]) {
    test(`tap ${words.join(" ")} makes one request and gives its rows`, async (box) => {
      const result = await withLibrary(box).tapOnMockWeb(words);
      assertRows(result, rows);
      assert.deepEqual(result.requests, [`GET ${request} HTTP/2.0`]);
    });
  }

  test("zhihu hot reads the list of cards too, and keeps a long id whole", async (box) => {
    const cards = fileURLToPath(new URL("../fixtures/web/zhihu/cards.json", import.meta.url));
    const id = "1900000000000000001";
    assertRows(
      await withLibrary(box).tapOnMockWeb(["zhihu", "hot"], { mock: ["--route", `${ZHIHU}=${cards}`] }),
      ranked({ title: "港口在哪里？", heat: 850_000, answers: 7, id, url: `https://www.zhihu.com/question/${id}` }),
    );
  });
});

async function answered(box, words, reply) {
  await standIn(box, reply);
  return box.tap([...words.split(" "), "--runtime", "http"]);
}

suite("an API's refusal", () => {
  const arxivError = `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>http://arxiv.org/api/errors#x</id>
    <summary>bad query</summary></entry></feed>`;
  const noPapers = typed("text/xml", '<feed xmlns="http://www.w3.org/2005/Atom"/>');
  for (const [words, reply, code, message] of [
    [
      "github issues a/b",
      { status: 403, json: { message: "API rate limit exceeded" } },
      "rate_limited",
      "GitHub's rate limit is used up",
    ],
    [
      "github issues a/b",
      { status: 404, json: { message: "Not Found" } },
      "not_found",
      "GitHub has nothing at /repos/a/b/issues",
    ],
    ["github issues a/..", { json: [] }, "usage", `"a/.." is not a repository's name`],
    [
      "github search-repos x",
      { status: 422, json: { errors: [{ message: "Too long" }] } },
      "usage",
      "GitHub refused the request: Too long",
    ],
    [
      "arxiv search x",
      { status: 400, ...typed("text/xml", arxivError) },
      "usage",
      "arXiv refused the query: bad query",
    ],
    ["arxiv paper 2602.00010", noPapers, "not_found", "arXiv has no paper 2602.00010"],
    ["bilibili hot", { json: { code: -352, message: "risk" } }, "blocked", "Bilibili answered with code -352: risk"],
    ["lobsters hot", { json: {} }, "drift", "the reply from Lobsters has no list of results"],
    [
      "reddit hot x",
      { status: 403, json: { error: 403, reason: "private" } },
      "blocked",
      "Reddit refused /r/x/hot: private",
    ],
    ["reddit hot x", { json: { data: { children: [{ kind: "t5" }] } } }, "not_found", "Reddit has nothing at /r/x/hot"],
    ["devto top", { json: { error: "busy" } }, "http_status", "DEV answered: busy"],
    [
      "stackoverflow hot",
      { status: 400, json: { error_id: 502, error_name: "throttle_violation", error_message: "wait" } },
      "rate_limited",
      "Stack Exchange answered throttle_violation: wait",
    ],
    [
      "zhihu hot",
      { json: { error: { name: "AuthenticationError", message: "请登录" } } },
      "login_required",
      "Zhihu answered: 请登录",
    ],
  ]) {
    test(`tap ${words} ends in ${code} when ${message}`, async (box) => {
      assertError(await answered(box, words, reply), code, message);
    });
  }

  test("a blank subject is a usage error, and is not sent", async (box) => {
    assertError(await withLibrary(box).tap(["devto", "user", ""]), "usage", "--username is blank");
  });

  test("an article that Wikipedia lacks is not_found", async (box) => {
    const result = await withLibrary(box).tapOnMockWeb(["wikipedia", "summary", "Ebbe", "--lang", "de"]);
    assertError(result, "not_found", 'Wikipedia (de) has no article "Ebbe"');
  });

  test("github issues reads on past a page of pull requests", async (box) => {
    const json = JSON.parse(fs.readFileSync(new URL("../fixtures/web/github/issues.json", import.meta.url)));
    const pages = inTurn({ json: [json[0]], headers: { link: '<?page=2>; rel="next"' } }, { json });
    assertRows(await answered(box, "github issues a/b", pages), ranked(ISSUE));
  });
});

suite("feed read", () => {
  const BLANK = { title: null, url: null, published: null, author: null, summary: null, id: null };
  async function read(box, body, type = "application/xml") {
    const site = await box.serve({ "/blog/feed": typed(type, body) });
    const words = ["feed", "read", "--url", `${site.url}/blog/feed`, "--runtime", "http"];
    return { ...(await withLibrary(box).tap(words)), site };
  }

  test("RSS gives text for HTML, times in UTC, and a guid for a missing link", async (box) => {
    const feed = `<rss xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:media="urn:media"><channel><item>
      <media:title>A picture</media:title><title>Vec&lt;T&gt; isn&amp;#39;t R&amp;D</title><dc:creator>Ada</dc:creator>
      <description><![CDATA[<p>One &amp; two</p><p>three</p><script>x</script>]]></description>
      <guid>https://example.com/1</guid><pubDate>Sun, 01 Feb 2026 10:30:00 +0100</pubDate></item>
      <item><title>Bare</title><pubDate>soon</pubDate></item></channel></rss>`;
    const url = "https://example.com/1";
    assertRows(await read(box, feed), [
      { title: "Vec<T> isn't R&D", url, published: TIME, author: "Ada", summary: "One & two three", id: url },
      { ...BLANK, title: "Bare" },
    ]);
  });

  test("Atom gives the alternate link made whole, and the feed's author", async (box) => {
    const result = await read(
      box,
      `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="posts/"><author><name>Lin</name></author><entry>
      <id>urn:1</id><title type="html">&lt;b>Ebb&lt;/b></title><link rel="edit" href="/edit"/><link href="1"/>
      <updated>${TIME}</updated><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>a</p><p>b</p></div>
      </content></entry></feed>`,
    );
    const url = `${result.site.url}/blog/posts/1`;
    assertRows(result, [{ title: "Ebb", url, published: TIME, author: "Lin", summary: "a b", id: "urn:1" }]);
  });

  test("RSS 1.0 is read in the encoding that it declares", async (box) => {
    const feed = `<?xml version="1.0" encoding="ISO-8859-1"?><r:RDF xmlns="http://purl.org/rss/1.0/"
      xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><channel/><item><title>Bodø</title></item></r:RDF>`;
    assertRows(await read(box, Buffer.from(feed, "latin1")), [{ ...BLANK, title: "Bodø" }]);
  });

  test("a web page is not taken for an empty feed", async (box) => {
    assertError(await read(box, "<!doctype html><p>Hello", "text/html"), "drift", /is not an RSS or Atom feed$/);
  });
});

suite("transforms", () => {
  const ROWS = [
    { name: "b", tons: 9, id: "1900000000000000001" },
    { name: "C", tons: "1,200", id: "1900000000000000002" },
    { name: "a", tons: null },
    { name: "b", tons: 10 },
  ];
  const at = (...indexes) => indexes.map((index) => ROWS[index]);
  const piped = (box, words, rows = ROWS) =>
    withLibrary(box).tap(["tap", ...words.split(" ")], { input: JSON.stringify(rows) });

  for (const [words, behaviour, rows, input] of [
    ["filter --field tons --gt 9 --lt 2000", "applies both bounds, to numbers in text too", at(1, 3)],
    ["filter tons --lt 10", "does not take a blank for zero", at(0)],
    ["filter tons --eq 10", "compares as text", at(3)],
    ["filter name --contains b", "finds text", at(0, 3)],
    ["sort --field tons", "puts the largest first and blanks last", at(1, 3, 0, 2)],
    ["sort name --order asc", "ignores letter case and keeps ties in order", at(2, 0, 3, 1)],
    ["sort id", "tells long ids apart", at(1, 0, 2, 3)],
    ["sort tons", "passes no rows on", [], []],
    ["dedupe --field name", "keeps the first of each", at(0, 1, 2)],
    ["dedupe id", "keeps different rows that lack the column", ROWS],
    [
      "dedupe",
      "compares whole rows, in any order of keys",
      [{ a: 1, b: 2 }],
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ],
    ],
    ["limit --n 2 --offset 1", "skips and then cuts", at(1, 2)],
    ["pick --fields id,name", "fills a gap with null", ROWS.map(({ id = null, name }) => ({ id, name }))],
  ]) {
    test(`${words} ${behaviour}`, async (box) => assertRows(await piped(box, words, input), rows));
  }

  test("a column that no row has is a usage error that names the columns", async (box) => {
    assertError(await piped(box, "sort tonnes"), "usage", 'no row has a column "tonnes"', {
      hint: "the columns are: name, tons, id",
    });
  });
});

suite("the whole library", () => {
  const ids = FILES.filter((name) => name.endsWith(".tap.js")).map((name) => name.replace(".tap.js", ""));

  test("every tap loads", async (box) => {
    const listed = rowsOf(await withLibrary(box).tap(["list"])).filter(({ source }) => source === "user");
    assert.deepEqual(listed.map(({ site, name }) => path.join(site, name)).sort(), ids.toSorted());
  });

  test("every tap reads, has a contract and examples, and is in the docs", async () => {
    const docs = fs.readFileSync(new URL("../../docs/library.md", import.meta.url), "utf8");
    for (const id of ids) {
      const tap = (await import(pathToFileURL(path.join(TAPS, `${id}.tap.js`)))).default;
      assert.deepEqual([path.join(tap.site, tap.name), tap.intent, tap.needs ?? []], [id, "read", []]);
      assert(tap.description && tap.schema && tap.health && tap.examples.length > 0, id);
      assert.match(docs, new RegExp(`^\\| \`${tap.site} ([^|]*\`)?${tap.name}[\` ]`, "m"));
    }
  });
});
