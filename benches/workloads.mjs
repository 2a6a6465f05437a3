// What is measured. A workload is one entry here.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { FED } from "../tests/support/fed-commands.mjs";
import frontPage from "./front-page.tap.js";

/**
 * @typedef {object} Leg
 * @property {string} label
 * @property {import("./programs.mjs").ProgramName} program
 * @property {string[][]} commands The arguments of each process, in order. The last one's output is the result.
 * @property {(output: string, reply: string) => void} check Throws unless the output is right for the saved reply.
 */

/**
 * @typedef {object} Workload
 * @property {string} title
 * @property {string} [route] The key in routes.json of the saved reply that its checks read.
 * @property {(peers: string) => string[]} [setup] The arguments of a `tap` command that runs first, untimed.
 * @property {"warm" | "cold"} [browser] Whether browsers stay open between runs, or are closed after each.
 * @property {Leg[]} legs A ratio is to the last leg of `tap` up to that one.
 */

/** @type {Leg["check"]} */
function sameRepositories(output, reply) {
  const links = reply.matchAll(/href="\/([^"]+)\/stargazers"[\s\S]*?([\d,]+)\s*<\/a>/g);
  const expected = [...links].map(([, repo, stars]) => [repo, Number(stars.replaceAll(",", ""))]);
  assert(expected.length > 0, "the saved page lists no repositories");
  /** @type {{repo: string, stars: number}[]} */
  const rows = JSON.parse(output);
  const found = rows.map((row) => [row.repo, row.stars]);
  assert.deepEqual(found, expected);
}

/** @param {string} markup */
function decode(markup) {
  /** @type {Record<string, string>} */
  const named = { amp: "&", lt: "<", gt: ">", quot: '"' };
  return markup.replace(/&(?:#x(\w+)|(\w+));/g, (all, hex, name) =>
    hex ? String.fromCodePoint(Number.parseInt(hex, 16)) : (named[name] ?? all),
  );
}

/**
 * @param {unknown} rows
 * @param {string} reply
 */
function assertStories(rows, reply) {
  const stories = reply.matchAll(
    /class="athing[^>]* id="(\d+)".*?class="titleline"><a href="([^"]*)"[^>]*>(.*?)<\/a>/gs,
  );
  const expected = [...stories].map(([, id, link, title]) => {
    const score = new RegExp(`id="score_${id}">(\\d+)`).exec(reply);
    return {
      id,
      title: decode(title),
      url: new URL(decode(link), frontPage.url).href,
      points: score && Number(score[1]),
    };
  });
  assert(expected.length > 0, "the saved page lists no stories");
  assert.deepEqual(rows, expected);
}

/** @type {Leg["check"]} */
const sameStories = (output, reply) => assertStories(JSON.parse(output), reply);

/** @type {Leg["check"]} */
function sameArticle(output, reply) {
  const paragraphs = [...reply.matchAll(/<p>([A-Za-z ,]{40})/g)].map(([, start]) => start);
  assert(paragraphs.length > 0, "the saved page has no paragraphs");
  assert.deepEqual(
    paragraphs.filter((it) => !output.includes(it.trim())),
    [],
  );
}

/**
 * One command line of OpenCLI, under both programs. They must print the same rows.
 * @param {string} line
 * @returns {Leg[]}
 */
function underBoth(line) {
  const [site, name, ...words] = [...line.split(" "), "-f", "json"];
  /** @type {unknown[] | undefined} */
  let first;
  /** @type {Leg["check"]} */
  function check(output) {
    first ??= JSON.parse(output);
    assert(first?.length, "there are no rows");
    assert.deepEqual(JSON.parse(output), first);
  }
  return [
    { label: `tap ${line}`, program: "tap", commands: [["run", `opencli:${site}/${name}`, ...words]], check },
    { label: `opencli ${line}`, program: "opencli", commands: [[site, name, ...words]], check },
  ];
}

const ARTICLE = "https://en.wikipedia.org/wiki/HTML";
const FRONT_PAGE_TAP = fileURLToPath(new URL("front-page.tap.js", import.meta.url));
const OPEN = ["open", frontPage.url];
const EVAL = ["eval", "--base64", btoa(`(${frontPage.extract})()`)];

/** @type {Record<string, Workload>} */
const WORKLOADS = {
  http: {
    title: "GitHub trending, with no browser",
    route: "github.com/trending",
    legs: [
      { label: "tap github trending", program: "tap", commands: [["github", "trending"]], check: sameRepositories },
      {
        label: "curl (download only)",
        program: "curl",
        commands: [["-fsS", "https://github.com/trending"]],
        check: (output, reply) => assert(output === reply, "the download differs from the saved page"),
      },
      {
        label: "opencli github-trending repos",
        program: "opencli",
        commands: [["github-trending", "repos", "-f", "json"]],
        check: sameRepositories,
      },
    ],
  },
  read: {
    title: "A Wikipedia article as Markdown",
    route: "en.wikipedia.org/wiki/HTML",
    legs: [
      { label: "tap read", program: "tap", commands: [["read", ARTICLE]], check: sameArticle },
      {
        label: "Readability and Turndown, on jsdom",
        program: "readability",
        commands: [[ARTICLE]],
        check: sameArticle,
      },
    ],
  },
  adapters: {
    title: "OpenCLI's own commands, installed in tap",
    setup: (peers) => ["install", `${peers}/node_modules/@jackwener/opencli`],
    legs: FED.flatMap(underBoth),
  },
  warm: {
    title: "Hacker News's front page, in a browser that is already open",
    route: "news.ycombinator.com/",
    browser: "warm",
    legs: [
      {
        label: "tap run front-page.tap.js --runtime chrome",
        program: "tap",
        commands: [["run", FRONT_PAGE_TAP, "--runtime", "chrome"]],
        check: sameStories,
      },
      { label: "agent-browser open, then eval", program: "agent-browser", commands: [OPEN, EVAL], check: sameStories },
      {
        label: "agent-browser open, then eval, by npm's launcher",
        program: "agent-browser through npm",
        commands: [OPEN, EVAL],
        check: sameStories,
      },
      {
        label: "agent-browser batch (both in one process)",
        program: "agent-browser",
        commands: [["batch", "--bail", "--json", OPEN.join(" "), EVAL.join(" ")]],
        check: (output, reply) => assertStories(JSON.parse(output).at(-1).result.result, reply),
      },
    ],
  },
  cold: {
    title: "GitHub trending, in a browser that has to start",
    route: "github.com/trending",
    browser: "cold",
    legs: [
      {
        label: "tap github trending --runtime chrome",
        program: "tap",
        commands: [["github", "trending", "--runtime", "chrome"]],
        check: sameRepositories,
      },
      { label: "a Playwright script", program: "playwright", commands: [[]], check: sameRepositories },
    ],
  },
};

/**
 * The workloads that are named, or all of them. An unknown name ends the process.
 * @param {string[]} names
 */
export function chooseWorkloads(names) {
  const known = Object.keys(WORKLOADS);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    console.error(`error: there is no workload '${unknown}'\nhint: choose from ${known.join(", ")}`);
    process.exit(2);
  }
  return [...new Set(names.length ? names : known)].map((name) => ({ name, ...WORKLOADS[name] }));
}

/** @param {Workload[]} workloads */
export const programsOf = (workloads) => [...new Set(workloads.flatMap(({ legs }) => legs.map((leg) => leg.program)))];
