// What a right result is. A check reads the saved replies by its own means, and throws unless the output agrees.
import assert from "node:assert/strict";

/** @typedef {import("./web.mjs").Web["saved"]} Saved */
/** @typedef {(output: string, saved: Saved) => void} Check */

/**
 * @param {{repo: string, stars: number}[]} rows
 * @param {Saved} saved
 */
function assertRepositories(rows, saved) {
  const links = saved("github.com/trending").matchAll(/href="\/([^"]+)\/stargazers"[\s\S]*?([\d,]+)\s*<\/a>/g);
  const expected = [...links].map(([, repo, stars]) => [repo, Number(stars.replaceAll(",", ""))]);
  assert(expected.length > 0, "the saved page lists no repositories");
  const found = rows.map((row) => [row.repo, row.stars]);
  assert.deepEqual(found, expected);
}

/** @type {Check} */
export const repositories = (output, saved) => assertRepositories(JSON.parse(output), saved);

/** @type {Check} */
export function repositoriesOverMcp(output, saved) {
  const { result } = JSON.parse(output);
  assert(result && !result.isError, output);
  /** @type {{columns: string[], rows: any[][]}} */
  const { columns, rows } = JSON.parse(result.content[0].text);
  const found = rows.map((row) => ({ repo: row[columns.indexOf("repo")], stars: row[columns.indexOf("stars")] }));
  assertRepositories(found, saved);
}

/** @type {Check} */
export const download = (output, saved) =>
  assert(output === saved("github.com/trending"), "the download differs from the saved page");

/** @type {Check} */
export function topStories(output, saved) {
  /** @param {string} path */
  const api = (path) => JSON.parse(saved(`hacker-news.firebaseio.com/v0/${path}.json`));
  /** @param {Record<string, unknown>} it Each program has its own names for the columns. */
  const story = (it) => [it.title, it.url ?? null, it.score ?? it.points, it.by ?? it.author];
  /** @type {number[]} */
  const ids = api("topstories").slice(0, 20);
  const expected = ids.map((id) => story(api(`item/${id}`)));
  assert.deepEqual(JSON.parse(output).map(story), expected);
}

/** @param {string} markup */
function decode(markup) {
  /** @type {Record<string, string>} */
  const named = { amp: "&", lt: "<", gt: ">", quot: '"' };
  return markup.replace(/&(?:#x(\w+)|(\w+));/g, (all, hex, name) =>
    hex ? String.fromCodePoint(Number.parseInt(hex, 16)) : (named[name] ?? all),
  );
}

/** @param {Saved} saved */
function savedStories(saved) {
  const page = saved("news.ycombinator.com/");
  const found = page.matchAll(/class="athing[^>]* id="(\d+)".*?class="titleline"><a href="([^"]*)"[^>]*>(.*?)<\/a>/gs);
  const stories = [...found].map(([, id, link, title]) => {
    const score = new RegExp(`id="score_${id}">(\\d+)`).exec(page);
    const url = new URL(decode(link), "https://news.ycombinator.com/").href;
    return { id, title: decode(title), url, points: score && Number(score[1]) };
  });
  assert(stories.length > 0, "the saved page lists no stories");
  return stories;
}

/** @type {Check} */
export const frontPage = (output, saved) => assert.deepEqual(JSON.parse(output), savedStories(saved));

/** @type {Check} */
export const frontPageOfLastStep = (output, saved) =>
  assert.deepEqual(JSON.parse(output).at(-1).result.result, savedStories(saved));

/**
 * The lines of `tap batch`, in any order: one for each id from 1 to `jobs`.
 * @param {number} jobs
 * @returns {Check}
 */
export const frontPageLines = (jobs) => (output, saved) => {
  const stories = savedStories(saved);
  const waiting = new Set(Array.from({ length: jobs }, (_, index) => index + 1));
  for (const line of output.trimEnd().split("\n")) {
    const { id, rows } = JSON.parse(line);
    assert(waiting.delete(id), `job ${id} is unknown, or was answered twice`);
    assert(rows, line);
    assert.deepEqual(rows, stories);
  }
  assert(waiting.size === 0, `${waiting.size} jobs have no result`);
};

/**
 * The outputs of `jobs` processes, one after another.
 * @param {number} jobs
 * @returns {Check}
 */
export const frontPages = (jobs) => (output, saved) => {
  const outputs = output.split(/^(?=\[)/m).map((it) => JSON.parse(it));
  assert.deepEqual(outputs, Array(jobs).fill(savedStories(saved)));
};

/** @type {Check} */
export function article(output, saved) {
  const paragraphs = [...saved("en.wikipedia.org/wiki/HTML").matchAll(/<p>([A-Za-z ,]{40})/g)].map(([, it]) => it);
  assert(paragraphs.length > 0, "the saved page has no paragraphs");
  const missing = paragraphs.filter((it) => !output.includes(it.trim()));
  assert.deepEqual(missing, []);
}

/**
 * @param {number} count
 * @returns {Check}
 */
export const madeUpRows = (count) => (output) => {
  const rows = JSON.parse(output);
  assert.equal(rows.length, count);
  for (let id = 0; id < count; id++) {
    const url = `https://example.com/rows/${id}`;
    assert.deepEqual(rows[id], { id, title: `Row number ${id}`, url, score: id / 4, open: id % 2 === 0 });
  }
};

/**
 * For legs with no saved answer: all that share this check must agree with the first, in what `essence` keeps.
 * @param {(rows: Record<string, unknown>[]) => unknown[]} essence
 * @returns {Check}
 */
export function agreement(essence = (rows) => rows) {
  /** @type {unknown[] | undefined} */
  let first;
  return (output) => {
    const rows = essence(JSON.parse(output));
    assert(rows.length, "there are no rows");
    first ??= rows;
    assert.deepEqual(rows, first);
  };
}

/** tap lists its own commands too, and names a source for each. */
export const sameCommands = agreement((rows) =>
  rows
    .filter(({ source = "opencli" }) => source === "opencli")
    .map(({ site, name }) => `${site}/${name}`)
    .sort(),
);

/** @type {Check} */
export const storyIds = (output, saved) =>
  assert.deepEqual(JSON.parse(output), JSON.parse(saved("hacker-news.firebaseio.com/v0/topstories.json")));

/** @type {Check} */
export function storyIdsWithNoBrowser(output, saved) {
  const { rows, runtime } = JSON.parse(output);
  assert.equal(runtime, "http");
  storyIds(JSON.stringify(rows[0].ids), saved);
}

/** @type {(rows: object[]) => Check} */
export const exactly = (rows) => (output) => assert.deepEqual(JSON.parse(output), rows);

/** The state of a page with this many rows shows the first, and counts the others. @type {(count: number) => Check} */
export const foldedRows = (count) => (output) => {
  const folded = Number(output.match(/(\d+) more like these/)?.[1]);
  assert.equal((output.match(/button: Add/g)?.length ?? 0) + folded, count);
};
