// Times whole processes, and prints a Markdown table for each workload. benches/run starts it under the mock web.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { findChrome, PROGRAMS } from "./programs.mjs";
import { chooseWorkloads, programsOf } from "./workloads.mjs";

/** @import { Program, ProgramName } from "./programs.mjs" */
/** @import { Leg, Workload } from "./workloads.mjs" */

/** The untimed pause before a run in a browser, so that what the last one left to do does not fall on it. */
const REST_MS = 500;
/** The time that a stopped daemon and its browser have to exit. */
const EXIT_MS = 15_000;

const required = /** @type {const} */ ({ type: "string", default: "" });
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { tap: required, peers: required, captures: required, runs: required, warmup: required },
});
if (Object.values(options).includes("") || !process.env.HTTPS_PROXY?.startsWith("http://127.0.0.1:")) {
  console.error("error: start the benchmark with benches/run");
  process.exit(2);
}
const workloads = chooseWorkloads(positionals);

// No program reads the user's settings, or leaves anything among them.
const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tap-bench-")));
const inherited = Object.entries(process.env).filter(([name]) => !/^(XDG|AGENT_BROWSER)_/.test(name));
/** @type {NodeJS.ProcessEnv} */
const env = { ...Object.fromEntries(inherited), HOME: home, TMPDIR: home, TAP_HOME: path.join(home, "tap") };

// Daemons do not hear the terminal's signals, so this process must live to stop them.
const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());

/**
 * @param {string[]} command
 * @param {Record<string, string>} [ownEnv]
 */
function spawn([file, ...args], ownEnv) {
  const started = performance.now();
  const result = spawnSync(file, args, {
    cwd: home,
    env: { ...env, ...ownEnv },
    stdio: ["ignore", "pipe", "pipe"],
    maxBuffer: 2 ** 28,
    timeout: 60_000,
  });
  const milliseconds = performance.now() - started;
  if (result.status !== 0) {
    const why = result.error?.message ?? result.signal ?? `${result.stderr}${result.stdout}`;
    throw new Error(`${[path.basename(file), ...args].join(" ")} failed: ${why}`);
  }
  return { milliseconds, output: String(result.stdout) };
}

/**
 * @param {ProgramName} name
 * @param {string[]} args
 */
function execute(name, args) {
  /** @type {Program} */
  const program = PROGRAMS[name];
  return spawn([...program.command(options), ...args], program.env?.());
}

/**
 * Every run is checked, so a fast failure never counts as a fast result.
 * @param {Leg} leg
 * @param {string} reply
 */
function timeOnce({ label, program, commands, check }, reply) {
  const results = commands.map((args) => execute(program, args));
  try {
    check(results[results.length - 1].output, reply);
  } catch (error) {
    throw new Error(`${label} gave the wrong result: ${/** @type {Error} */ (error).message}`);
  }
  return results.reduce((sum, it) => sum + it.milliseconds, 0);
}

/** The ids of the processes that contestants have left: they all work in `home`. Only Linux can tell. */
function leftovers() {
  return (process.platform === "linux" ? fs.readdirSync("/proc") : []).filter((id) => {
    try {
      return /^\d+$/.test(id) && `${fs.readlinkSync(`/proc/${id}/cwd`)}/`.startsWith(`${home}/`);
    } catch {
      return false;
    }
  });
}

/**
 * Stops the programs' daemons, and waits until no process is left.
 * @param {ProgramName[]} names
 */
async function stop(names) {
  for (const name of names) {
    /** @type {Program} */
    const program = PROGRAMS[name];
    try {
      if (program.stop) execute(name, program.stop);
    } catch (error) {
      // The others must still be stopped.
      report(error);
    }
  }
  const deadline = Date.now() + EXIT_MS;
  while (leftovers().length) {
    if (Date.now() > deadline) throw new Error(`these processes outlived their workload: ${leftovers().join(", ")}`);
    await sleep(20);
  }
}

/** @param {string} route */
function savedReply(route) {
  /** @param {string} file */
  const saved = (file) => fs.readFileSync(path.join(options.captures, file), "utf8");
  const file = JSON.parse(saved("routes.json"))[route];
  if (!file) throw new Error(`routes.json has no reply for ${route}`);
  return saved(file);
}

/**
 * The times of each leg. Legs take turns, and the order rotates, so that drift in the machine falls on all alike.
 * @param {Workload} workload
 */
async function measure(workload) {
  const { route, setup, legs, browser } = workload;
  const reply = route ? savedReply(route) : "";
  fs.rmSync(String(env.TAP_HOME), { recursive: true, force: true });
  if (setup) execute("tap", setup(options.peers));

  const times = legs.map(() => /** @type {number[]} */ ([]));
  const warmup = Number(options.warmup);
  try {
    // Browsers are warm even with --warmup 0.
    if (browser === "warm") for (const leg of legs) timeOnce(leg, reply);
    for (let round = 0; round < warmup + Number(options.runs); round++) {
      for (const turn of legs.keys()) {
        const index = (round + turn) % legs.length;
        await sleep(browser ? REST_MS : 0, undefined, { signal: interruption.signal });
        const milliseconds = timeOnce(legs[index], reply);
        if (round >= warmup) times[index].push(milliseconds);
        if (browser === "cold") await stop([legs[index].program]);
      }
    }
  } finally {
    await stop(programsOf([workload]));
  }
  return times;
}

/** @param {number[]} values */
function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** @param {string[][]} rows The first is the header. */
function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  /** @param {string[]} row */
  const line = (row) =>
    `| ${row.map((cell, i) => (i ? cell.padStart(widths[i]) : cell.padEnd(widths[i]))).join(" | ")} |`;
  const rule = widths.map((width, column) => (column ? ":" : "").padStart(width, "-"));
  return [rows[0], rule, ...rows.slice(1)].map(line).join("\n");
}

/** @param {ProgramName} name */
function versionOf(name) {
  /** @type {Program} */
  const { npm } = PROGRAMS[name];
  return npm?.replaceAll(" ", ", ").replace(/\b@/g, " ") ?? execute(name, ["--version"]).output.split(/\n| libcurl/)[0];
}

/** @param {unknown} error */
function report(error) {
  console.error(`error: ${interruption.signal.aborted ? "interrupted" : /** @type {Error} */ (error).message}`);
  process.exitCode = 1;
}

try {
  for (const name of programsOf(workloads)) console.log(versionOf(name));
  if (workloads.some((it) => it.browser)) {
    env.TAP_CHROME = findChrome();
    console.log(spawn([env.TAP_CHROME, "--version"]).output.trim());
  }
  console.log(`node ${process.versions.node}; ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`);

  for (const workload of workloads) {
    const { name, title, legs } = workload;
    const times = await measure(workload);
    /** @param {number} index */
    const ours = (index) => legs.findLastIndex((leg, at) => at <= index && leg.program === "tap");
    const rows = legs.map(({ label }, index) => [
      label,
      ...[median(times[index]), Math.min(...times[index]), Math.max(...times[index])].map((ms) => ms.toFixed(1)),
      `${(median(times[index]) / median(times[ours(index)])).toFixed(2)}x`,
    ]);
    console.log(`\n${name}: ${title}. ${options.runs} runs each after ${options.warmup} to warm up, all checked\n`);
    console.log(table([["command", "median ms", "min", "max", "time / tap"], ...rows]));
  }
} catch (error) {
  report(error);
} finally {
  fs.rmSync(home, { recursive: true, force: true });
}
