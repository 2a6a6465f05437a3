// The library against saved replies of the real sites, which are not part of this repository.
//
//   TAP_BIN=target/debug/tap TAP_CAPTURES=DIR node --test tests/library-captures.test.mjs
//
// Expected rows are read from the replies with JSON.parse and patterns, so they owe nothing to tap's own parser.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { rowsOf, suite, test } from "./support/harness.mjs";
import { withLibrary } from "./support/library.mjs";

assert(process.env.TAP_CAPTURES, "set TAP_CAPTURES to the folder of saved replies");
const CAPTURES = path.resolve(process.env.TAP_CAPTURES);
const saved = (file) => fs.readFileSync(path.join(CAPTURES, file), "utf8");
const json = (file) => JSON.parse(saved(file));
const all = (source, pattern) => [...source.matchAll(pattern)].map((match) => match[1]);

function text(markup) {
  const named = { amp: "&", lt: "<", gt: ">", quot: '"' };
  return markup
    .replace(/<[^>]*>/g, "")
    .replace(/&(#?)(\w+);/g, (_, numeric, name) => (numeric ? String.fromCodePoint(Number(`0${name}`)) : named[name]))
    .replace(/\s+/g, " ")
    .trim();
}

const tag = (source, name) =>
  source.match(new RegExp(`<${name}\\b[^>]*>(?:<!\\[CDATA\\[)?(.*?)(?:\\]\\]>)?</${name}>`, "s"))[1];
const iso = (time) => new Date(time).toISOString().replace(".000", "");

async function run(box, words, mock = []) {
  return rowsOf(await withLibrary(box).tapOnMockWeb(words.split(" "), { mock: ["--captures", CAPTURES, ...mock] }));
}

/** There are as many rows as expected, and they agree in the columns that are given. */
function assertColumns(rows, expected) {
  assert(expected.length > 0);
  const columns = Object.keys(expected[0]);
  assert.deepEqual(
    rows.map((row) => Object.fromEntries(columns.map((name) => [name, row[name]]))),
    expected,
  );
}

const issue = (it) => ({ number: it.number, title: it.title, author: it.user.login, url: it.html_url });
const posts = (file) =>
  json(file).data.children.map(({ data: it }) => ({
    title: text(it.title),
    subreddit: `r/${it.subreddit}`,
    score: it.score,
    comments: it.num_comments,
    link: it.is_self ? null : text(it.url),
  }));
const papers = all(saved("arxiv/search-testing.xml"), /<entry>(.*?)<\/entry>/gs).map((it) => ({
  id: tag(it, "id").split("/abs/")[1],
  title: text(tag(it, "title")),
  authors: all(it, /<name>(.*?)</g)
    .map(text)
    .join(", "),
  abstract: text(tag(it, "summary")),
}));
const articles = json("devto/articles.json").map((it) => ({
  title: it.title,
  reactions: it.positive_reactions_count,
  tags: it.tags,
  url: it.url,
}));
const questions = json("stackoverflow/search-android.json").items.map((it) => ({
  title: text(it.title),
  score: it.score,
  answers: it.answer_count,
  author: text(it.owner.display_name),
}));
const stories = all(saved("bbc/news-rss.xml"), /<item>(.*?)<\/item>/gs).map((it) => ({
  title: text(tag(it, "title")),
  url: text(tag(it, "link")),
  published: iso(tag(it, "pubDate")),
}));
const headlines = stories
  .map((it) => ({ headline: it.title, link: it.url.split("?")[0] }))
  .filter((it, index, rows) => rows.findIndex(({ link }) => link === it.link) === index);
const wikipedia = saved("pages/wikipedia-html.html");
const lobsters = json("lobsters/hottest.json").map((it) => ({
  title: it.title,
  score: it.score,
  author: it.submitter_user,
  published: iso(it.created_at),
}));

suite("the real replies", () => {
  for (const [words, expected] of Object.entries({
    "github issues a/b": json("github/issues.json").map(issue),
    "github search-issues sesame": json("github/search-issues.json").items.map(issue),
    "github search-repos ai": json("github/search-repositories.json").items.map((it) => ({
      repo: it.full_name,
      stars: it.stargazers_count,
      forks: it.forks,
    })),
    "arxiv search testing": papers,
    "arxiv recent cs.SE": papers,
    "arxiv author Gotlieb": papers,
    [`arxiv paper ${papers[1].id}`]: [papers[1]],
    "bilibili hot": json("bilibili/ranking-v2.json").data.list.map((it) => ({
      title: it.title,
      author: it.owner.name,
      views: it.stat.view,
    })),
    "lobsters hot": lobsters,
    "reddit hot programming": posts("reddit/programming.json"),
    "reddit newest programming": posts("reddit/programming.json"),
    "reddit top programming": posts("reddit/programming.json"),
    "reddit search test": posts("reddit/search.json"),
    "devto top": articles,
    "devto tag security": articles,
    "devto user smartlegionlab": articles,
    "stackoverflow hot": questions,
    "stackoverflow search android": questions,
    "zhihu hot": json("zhihu/hot-2021-01.json").data.map((it) => ({
      title: it.target.title,
      id: String(it.target.id),
      heat: Number.parseInt(it.detail_text, 10) * 1e4,
    })),
    "bbc news": headlines,
    "feed read https://feeds.bbci.co.uk/news/rss.xml": stories,
    "feed read https://export.arxiv.org/api/query": papers.map((it) => ({
      title: it.title,
      author: it.authors,
      summary: it.abstract,
    })),
    "wikipedia sections HTML": all(wikipedia, /class="mw-heading mw-heading\d">(<h\d.*?<\/h\d>)/g).map((it) => ({
      level: it[2] - 1,
      heading: text(it),
    })),
    "wikipedia languages HTML": all(wikipedia, /<li class="interlanguage-link [^>]*><a href="([^"]*)"/g).map((url) => ({
      url: text(url),
    })),
  })) {
    test(`tap ${words} gives what the reply holds`, async (box) => assertColumns(await run(box, words), expected));
  }

  test("zhihu hot reads the cards of 2025, with their long ids whole", async (box) => {
    const file = "zhihu/hot-2025-05.json";
    const route = `www.zhihu.com/api/v3/feed/topstory/hot-lists/total=${path.join(CAPTURES, file)}`;
    assertColumns(
      await run(box, "zhihu hot", ["--route", route]),
      json(file).data.map(({ target, card_id }) => ({
        title: target.title_area.text,
        id: card_id.slice(2),
        heat: Number.parseInt(target.metrics_area.text, 10) * 1e4,
      })),
    );
  });

  test("wikipedia summary gives the paragraphs before the first heading, without footnote marks", async (box) => {
    const lead = wikipedia.slice(wikipedia.indexOf("<p><b>"), wikipedia.indexOf('class="mw-heading mw-heading2'));
    const paragraphs = all(lead, /<p>(.*?)<\/p>/gs).map((it) => text(it.replace(/<(sup|style)\b.*?<\/\1>/gs, "")));
    assertColumns(await run(box, "wikipedia summary HTML"), [{ title: "HTML", summary: paragraphs.join("\n\n") }]);
  });

  test("wikipedia infobox gives each label, with a value free of styles", async (box) => {
    const rows = await run(box, "wikipedia infobox HTML");
    assertColumns(
      rows,
      all(wikipedia, /class="infobox-label"[^>]*>(.*?)<\/th>/gs).map((it) => ({ label: text(it) })),
    );
    assert.equal(rows[0].value, ".html; .htm");
  });

  test("real rows pass through every transform", async (box) => {
    let rows = await run(box, "lobsters hot");
    for (const words of ["filter score --gt 10", "sort score", "dedupe author", "limit 5", "pick title,score"]) {
      rows = rowsOf(await box.tap(["tap", ...words.split(" ")], { input: JSON.stringify(rows) }));
    }
    const expected = lobsters
      .filter((it) => it.score > 10)
      .sort((a, b) => b.score - a.score)
      .filter((it, index, sorted) => sorted.findIndex(({ author }) => author === it.author) === index);
    assert.deepEqual(
      rows,
      expected.slice(0, 5).map(({ title, score }) => ({ title, score })),
    );
  });
});
