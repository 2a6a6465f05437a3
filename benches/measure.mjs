// Times whole processes, and prints a Markdown table for each workload. benches/run starts it under the mock web.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { PROGRAMS, WORKLOADS } from "./workloads.mjs";

/** @typedef {import("./workloads.mjs").Leg} Leg */

const required = /** @type {const} */ ({ type: "string", default: "" });
const { values: options } = parseArgs({
  options: { tap: required, peers: required, captures: required, runs: required, warmup: required },
});
if (Object.values(options).includes("") || !process.env.HTTPS_PROXY?.startsWith("http://127.0.0.1:")) {
  console.error("error: start the benchmark with benches/run");
  process.exit(2);
}

// No program reads the user's settings, or leaves anything among them.
const home = fs.mkdtempSync(path.join(os.tmpdir(), "tap-bench-"));
const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("XDG_"));
const env = { ...Object.fromEntries(inherited), HOME: home, TAP_HOME: path.join(home, "tap") };

/**
 * @param {Leg["program"]} name
 * @param {string[]} args
 */
function execute(name, args) {
  /** @type {import("./workloads.mjs").Program} */
  const program = PROGRAMS[name];
  const started = performance.now();
  const result = spawnSync(program.path(options), args, {
    cwd: home,
    env: { ...env, ...program.env },
    stdio: ["ignore", "pipe", "pipe"],
    maxBuffer: 2 ** 28,
    timeout: 60_000,
  });
  const milliseconds = performance.now() - started;
  if (result.status !== 0) {
    throw new Error(`${name} ${args.join(" ")} failed: ${result.error?.message ?? result.stderr}`);
  }
  return { milliseconds, output: String(result.stdout) };
}

/**
 * Every run is checked, so a fast failure never counts as a fast result.
 * @param {Leg} leg
 * @param {string} reply
 */
function timeOnce({ program, args, check }, reply) {
  const { milliseconds, output } = execute(program, args);
  try {
    check(output, reply);
  } catch (error) {
    throw new Error(`${program} gave the wrong result: ${/** @type {Error} */ (error).message}`);
  }
  return milliseconds;
}

/**
 * The times of each leg. Legs take turns, and the order rotates, so that drift in the machine falls on all alike.
 * @param {import("./workloads.mjs").Workload} workload
 */
function measure({ route, legs }) {
  /** @param {string} file */
  const saved = (file) => fs.readFileSync(path.join(options.captures, file), "utf8");
  const file = JSON.parse(saved("routes.json"))[route];
  if (!file) throw new Error(`routes.json has no reply for ${route}`);
  const reply = saved(file);

  const times = legs.map(() => /** @type {number[]} */ ([]));
  const warmup = Number(options.warmup);
  for (let round = 0; round < warmup + Number(options.runs); round++) {
    for (const turn of legs.keys()) {
      const index = (round + turn) % legs.length;
      const milliseconds = timeOnce(legs[index], reply);
      if (round >= warmup) times[index].push(milliseconds);
    }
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

try {
  for (const name of /** @type {Leg["program"][]} */ (Object.keys(PROGRAMS))) {
    const [firstLine] = execute(name, ["--version"]).output.split(/\n| libcurl/);
    console.log(firstLine.startsWith(name) ? firstLine : `${name} ${firstLine}`);
  }
  console.log(`node ${process.versions.node}; ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`);

  for (const workload of WORKLOADS) {
    const times = measure(workload);
    const rows = workload.legs.map(({ program, args, note }, index) => [
      `${program} ${args.join(" ")}${note ? ` (${note})` : ""}`,
      ...[median(times[index]), Math.min(...times[index]), Math.max(...times[index])].map((ms) => ms.toFixed(1)),
      `${(median(times[index]) / median(times[0])).toFixed(2)}x`,
    ]);
    console.log(`\n${workload.name}: ${options.runs} runs each after ${options.warmup} to warm up, all checked\n`);
    console.log(table([["command", "median ms", "min", "max", `time / ${workload.legs[0].program}`], ...rows]));
  }
} catch (error) {
  console.error(`error: ${/** @type {Error} */ (error).message}`);
  process.exitCode = 1;
} finally {
  fs.rmSync(home, { recursive: true, force: true });
}
