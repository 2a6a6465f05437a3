// What is measured, and the targets. A workload is one entry here.
import fs from "node:fs";
import { FED } from "../tests/support/fed-commands.mjs";
import * as checks from "./checks.mjs";
import frontPage from "./front-page.tap.js";
import { beside, LOOP } from "./programs.mjs";

/** @import { Sandbox } from "./sandbox.mjs" */

/**
 * @typedef {object} Leg
 * @property {string} label
 * @property {import("./programs.mjs").ProgramName} program
 * @property {string[][]} [commands] The arguments of each process, in order. The last one's output is the result.
 * @property {string[][]} [prepare] The arguments of untimed processes that come before each run.
 * @property {number} [pause] The untimed milliseconds before each run.
 * @property {object} [call] In place of commands: a tool call to a `tap mcp` that stays up.
 * @property {checks.Check} check
 * @property {number} [runs] A slow leg's default count of timed runs. Only its weighing warms it up.
 * @property {number} [jobs] How many results one run gives. Its time is divided among them.
 * @property {"warm" | "cold"} [browser] Whether its browser stays open between runs, or is closed after each.
 * @property {boolean} [base] Ratios are to the first leg, or from here on to this one.
 * @property {boolean} [memoryOnly] It runs once, untimed, and only with no delay.
 */

/**
 * @typedef {object} Target
 * @property {string} what
 * @property {(legs: Record<string, {time: number, memory: number, bytes: number}>) => number} value
 * @property {["at most" | "at least" | "over", number]} must
 * @property {number} [delay] The delay at which it is judged, unless that is 0.
 * @property {string} [unit] Unless it is a ratio.
 */

/**
 * @typedef {object} Workload
 * @property {string} title
 * @property {(box: Sandbox) => void} [setup] Prepares a new home folder, untimed.
 * @property {string} [home] The name of a home folder that it shares, so that a slow setup runs once.
 * @property {boolean} [offline] It makes no requests, so only the first delay is tried.
 * @property {boolean} [minor] It is no headline of the chart.
 * @property {Record<string, Leg>} legs
 * @property {Target[]} [targets]
 */

/**
 * A leg of one process, labelled with its command line.
 * @param {Leg["program"]} program
 * @param {string} line
 * @param {checks.Check} check
 * @returns {Leg}
 */
const command = (program, line, check) => ({
  label: `${program} ${line}`,
  program,
  commands: [line.split(" ")],
  check,
});

/** @type {(line: string, check: checks.Check) => Leg} */
const opencli = (line, check) => ({
  ...command("opencli", `${line} -f json`, check),
  label: `opencli ${line}`,
  runs: 7,
});

/**
 * One command line of OpenCLI, under both programs. They must print the same rows.
 * @param {string} line
 * @returns {[string, Leg][]}
 */
function underBoth(line) {
  const check = checks.agreement();
  const ours = command("tap", `run opencli:${line.replace(" ", "/")} -f json`, check);
  return [
    [`tap ${line}`, { ...ours, label: `tap ${line}`, runs: 3, base: true }],
    [`opencli ${line}`, { ...opencli(line, check), runs: 1 }],
  ];
}

/** @type {(count: number) => Leg} */
const madeUpRows = (count) => ({
  label: `tap run rows.tap.js --count ${count}`,
  program: "tap",
  commands: [["run", beside("rows.tap.js"), "--count", String(count), "--json"]],
  check: checks.madeUpRows(count),
  runs: 7,
});

/** @type {(count: number) => Leg} */
const lookups = (count) => ({
  label: `lookups in ${count.toLocaleString("en-US")} rows, with no browser`,
  program: "tap",
  commands: [["run", beside("lookups.tap.js"), "--count", String(count)]],
  check: checks.exactly([{ found: count }]),
  runs: 3,
});

/** @type {(count: number) => Leg} */
const pageState = (count) => ({
  ...command("tap", "page state", checks.foldedRows(count)),
  label: `tap page state, ${count.toLocaleString("en-US")} rows`,
  prepare: [
    ["page", "nav", frontPage.url],
    [
      "page",
      "eval",
      "--yes",
      `(document.body.innerHTML = "<ul>" + "<li><a href=/>Row</a> <button>Add</button>".repeat(${count}), document.body.offsetHeight)`,
    ],
  ],
  browser: "warm",
  runs: 3,
});

/** Several clicks, since Chrome holds back a tab's frames only after the first few. @type {Leg} */
const CLICKS = {
  label: "tap page click, at once",
  program: "tap on the whole browser",
  prepare: [["page", "nav", frontPage.url]],
  commands: Array(5).fill(["page", "click", "--yes", ".rank"]),
  jobs: 5,
  check: checks.exactly([{ done: "click" }]),
  browser: "warm",
  runs: 3,
};

/** @type {(jobs: number) => Leg} */
const batch = (jobs) => ({
  ...command("tap", `batch ${jobs}.jsonl --rate 0 --restart`, checks.frontPageLines(jobs)),
  label: `tap batch, ${jobs.toLocaleString("en-US")} jobs`,
  jobs,
});

/** @type {Pick<Workload, "home" | "setup">} */
const WITH_OPENCLI = {
  home: "installed",
  setup(box) {
    box.run("tap", ["install", `${box.where.peers}/node_modules/@jackwener/opencli`], { minutes: 10 });
    // Completes the index, which the run that is weighed would otherwise do.
    box.run("tap", ["list"]);
  },
};

const TRENDING = command("tap", "github trending", checks.repositories);
/** @type {Leg} */
const PLAYWRIGHT = {
  label: "a Playwright script, cold",
  program: "playwright",
  commands: [[]],
  check: checks.repositories,
  browser: "cold",
  runs: 5,
};
/** @type {Leg} */
const CURL = { ...command("curl", "-fsS https://github.com/trending", checks.download), label: "curl (download only)" };
/** @type {Leg} */
const COLD = { ...command("tap", "github trending --runtime chrome", checks.repositories), browser: "cold", runs: 5 };
const STORY_IDS = "https://hacker-news.firebaseio.com/v0/topstories.json";
const ARTICLE = "https://en.wikipedia.org/wiki/HTML";
const RUN_FRONT_PAGE = ["run", beside("front-page.tap.js"), "--runtime", "chrome"];
const OPEN = ["open", frontPage.url];
const EVAL = ["eval", "--base64", btoa(`(${frontPage.extract})()`)];
const WARM = /** @type {const} */ ({ browser: "warm", check: checks.frontPage, runs: 9 });
const [FEW_JOBS, MANY_JOBS] = [2_000, 20_000];

/**
 * Those with large outputs come last: this process grows by them, and then starts others more slowly.
 * @type {Record<string, Workload>}
 */
const WORKLOADS = {
  http: {
    title: "GitHub trending",
    legs: {
      tap: TRENDING,
      curl: CURL,
      opencli: opencli("github-trending repos", checks.repositories),
      playwright: { ...PLAYWRIGHT, runs: 3 },
    },
    targets: [
      { what: "tap's time / curl's", value: (it) => it.tap.time / it.curl.time, must: ["at most", 1.5] },
      { what: "tap's time / curl's", value: (it) => it.tap.time / it.curl.time, must: ["at most", 1.15], delay: 50 },
      { what: "OpenCLI's time / tap's", value: (it) => it.opencli.time / it.tap.time, must: ["at least", 12] },
      { what: "Playwright's time / tap's", value: (it) => it.playwright.time / it.tap.time, must: ["at least", 30] },
      { what: "tap's peak memory", value: (it) => it.tap.memory, must: ["at most", 50], unit: " MB" },
    ],
  },
  top: {
    title: "Hacker News's top 20, from its API",
    legs: {
      tap: command("tap", "hackernews top --limit 20", checks.topStories),
      deno: { label: "a bare Deno script", program: "deno", commands: [[]], check: checks.topStories },
      opencli: opencli("hackernews top --limit 20", checks.topStories),
    },
    targets: [{ what: "Deno's time / tap's", value: (it) => it.deno.time / it.tap.time, must: ["at least", 3] }],
  },
  mcp: {
    title: "GitHub trending, through a live MCP server",
    legs: {
      mcp: {
        label: "tap_run on a live tap mcp",
        program: "tap",
        call: { name: "tap_run", arguments: { site: "github", name: "trending" } },
        check: checks.repositoriesOverMcp,
      },
      cli: TRENDING,
      curl: CURL,
    },
    targets: [
      {
        what: "the server's time / curl's",
        value: (it) => it.mcp.time / it.curl.time,
        must: ["at most", 1],
        delay: 50,
      },
      { what: "the CLI's time / the server's", value: (it) => it.cli.time / it.mcp.time, must: ["over", 1] },
    ],
  },
  login: {
    title: "A call to an API, signed in",
    minor: true,
    setup(box) {
      box.write("cookies.txt", `${new URL(STORY_IDS).host}\tFALSE\t/\tTRUE\t0\tsid\tmade-up\n`);
      box.run("tap", ["login", "import", "cookies.txt"]);
      box.run("tap", ["daemon", "stop"]);
    },
    legs: {
      // The pause keeps to the default pace of a run with a login.
      tap: {
        label: "tap run signed-in.tap.js",
        program: "tap",
        commands: [["run", beside("signed-in.tap.js"), "-f", "report"]],
        check: checks.storyIdsWithNoBrowser,
        pause: 500,
        runs: 11,
      },
      curl: {
        ...command("curl", `-fsS -b cookies.txt ${STORY_IDS}`, checks.storyIds),
        label: "curl -b",
        pause: 500,
        runs: 11,
      },
    },
    targets: [
      { what: "tap's time / curl's", value: (it) => it.tap.time / it.curl.time, must: ["at most", 1.15], delay: 50 },
    ],
  },
  read: {
    title: "A Wikipedia article as Markdown",
    legs: {
      tap: { label: "tap read", program: "tap", commands: [["read", ARTICLE]], check: checks.article, runs: 7 },
      readability: {
        label: "Readability and Turndown, on jsdom",
        program: "readability",
        commands: [[ARTICLE]],
        check: checks.article,
        runs: 3,
      },
    },
    targets: [
      { what: "Readability's time / tap's", value: (it) => it.readability.time / it.tap.time, must: ["at least", 20] },
    ],
  },
  list: {
    ...WITH_OPENCLI,
    title: "Listing OpenCLI's commands",
    offline: true,
    legs: { tap: command("tap", "list", checks.sameCommands), opencli: opencli("list", checks.sameCommands) },
    targets: [{ what: "OpenCLI's time / tap's", value: (it) => it.opencli.time / it.tap.time, must: ["at least", 15] }],
  },
  adapters: {
    ...WITH_OPENCLI,
    title: "OpenCLI's own commands, installed in tap",
    minor: true,
    legs: Object.fromEntries(FED.flatMap(underBoth)),
  },
  warm: {
    title: "Hacker News's front page, in a browser that is already open",
    legs: {
      tap: {
        ...WARM,
        label: "tap run front-page.tap.js --runtime chrome",
        program: "tap",
        commands: [RUN_FRONT_PAGE],
      },
      native: { ...WARM, label: "agent-browser open, then eval", program: "agent-browser", commands: [OPEN, EVAL] },
      npm: {
        ...WARM,
        label: "the same, by npm's launcher",
        program: "agent-browser through npm",
        commands: [OPEN, EVAL],
      },
      whole: {
        ...WARM,
        label: "tap on the whole browser",
        program: "tap on the whole browser",
        commands: [RUN_FRONT_PAGE],
      },
      batch: {
        ...WARM,
        label: "agent-browser batch (both in one process)",
        program: "agent-browser",
        commands: [["batch", "--bail", "--json", OPEN.join(" "), EVAL.join(" ")]],
        check: checks.frontPageOfLastStep,
      },
    },
    targets: [
      { what: "tap's time / agent-browser's", value: (it) => it.tap.time / it.native.time, must: ["at most", 0.8] },
      { what: "the same, by npm's launcher", value: (it) => it.tap.time / it.npm.time, must: ["at most", 0.5] },
    ],
  },
  cold: {
    title: "GitHub trending, in a browser that has to start",
    legs: {
      tap: COLD,
      playwright: PLAYWRIGHT,
      whole: { ...COLD, label: "tap on the whole browser", program: "tap on the whole browser" },
      same: { ...PLAYWRIGHT, label: "Playwright on tap's browser", program: "playwright on tap's browser" },
    },
    targets: [
      { what: "Playwright's time / tap's", value: (it) => it.playwright.time / it.tap.time, must: ["at least", 3] },
    ],
  },
  idle: {
    title: "A click in a tab that has been left alone",
    offline: true,
    minor: true,
    legs: { fresh: CLICKS, idle: { ...CLICKS, label: "the same, after a minute", pause: 60_000, runs: 1 } },
    targets: [
      { what: "after a minute / at once", value: (it) => it.idle.time / it.fresh.time, must: ["at most", 1.5] },
    ],
  },
  growth: {
    title: "The same work on ten times the rows",
    offline: true,
    minor: true,
    legs: {
      few: lookups(2000),
      many: lookups(20_000),
      small: { ...pageState(1000), base: true },
      large: pageState(10_000),
    },
    targets: [
      { what: "lookups, 20,000 rows / 2,000", value: (it) => it.many.time / it.few.time, must: ["at most", 15] },
      { what: "state, 10,000 rows / 1,000", value: (it) => it.large.time / it.small.time, must: ["at most", 15] },
    ],
  },
  rows: {
    title: "Made-up rows, through the whole pipeline to JSON",
    offline: true,
    minor: true,
    legs: { few: madeUpRows(10_000), many: madeUpRows(100_000), one: madeUpRows(1) },
    targets: [
      { what: "time, 100,000 rows / 10,000", value: (it) => it.many.time / it.few.time, must: ["at most", 12] },
      {
        what: "memory above one row's / output",
        value: (it) => ((it.many.memory - it.one.memory) * 2 ** 20) / it.many.bytes,
        must: ["at most", 8],
      },
    ],
  },
  batch: {
    title: "Hacker News's front page many times over, with no browser",
    setup(box) {
      box.write("tap/taps/bench/front-page.tap.js", fs.readFileSync(beside("front-page.tap.js")));
      box.write(".opencli/clis/bench/front-page.js", fs.readFileSync(beside("front-page.opencli.js")));
      for (const length of [FEW_JOBS, MANY_JOBS]) {
        const jobs = Array.from({ length }, (_, index) => ({ id: index + 1, tap: "bench/front-page", args: {} }));
        box.write(`${length}.jsonl`, jobs.map((job) => `${JSON.stringify(job)}\n`).join(""));
      }
    },
    legs: {
      few: { ...batch(FEW_JOBS), runs: 2 },
      loop: {
        label: `opencli in a loop, ${LOOP.jobs} jobs, ${LOOP.atOnce} at once`,
        program: "opencli in a loop",
        commands: [["bench", "front-page", "-f", "json"]],
        check: checks.frontPages(LOOP.jobs),
        jobs: LOOP.jobs,
        runs: 2,
      },
      many: { ...batch(MANY_JOBS), memoryOnly: true },
    },
    targets: [
      { what: "tap's jobs a second / OpenCLI's", value: (it) => it.loop.time / it.few.time, must: ["at least", 50] },
      { what: "memory, 20,000 jobs / 2,000", value: (it) => it.many.memory / it.few.memory, must: ["at most", 1.25] },
    ],
  },
};

/**
 * The workloads that are named, or all of them, in the order above. An unknown name ends the process.
 * @param {string[]} names
 */
export function chooseWorkloads(names) {
  const known = Object.keys(WORKLOADS);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    console.error(`error: there is no workload '${unknown}'\nhint: choose from ${known.join(", ")}`);
    process.exit(2);
  }
  return known.filter((name) => !names.length || names.includes(name)).map((name) => ({ name, ...WORKLOADS[name] }));
}

/** @param {Workload[]} workloads */
export const programsOf = (workloads) => [
  ...new Set(workloads.flatMap(({ legs }) => Object.values(legs).map((leg) => leg.program))),
];
