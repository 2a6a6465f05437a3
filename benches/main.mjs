// Takes each workload through each delay, and prints the results. benches/run checks the options and starts this.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { chart } from "./chart.mjs";
import { measure } from "./measure.mjs";
import { findChrome, versionOf } from "./programs.mjs";
import { figuresTable, targetsTable } from "./report.mjs";
import { Sandbox } from "./sandbox.mjs";
import { startWeb } from "./web.mjs";
import { chooseWorkloads, programsOf } from "./workloads.mjs";

const text = /** @type {const} */ ({ type: "string", default: "" });
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { tap: text, peers: text, captures: text, runs: text, warmup: text, delay: text, chart: text },
});
if (!options.tap || !options.peers || !options.captures) {
  console.error("error: start the benchmark with benches/run");
  process.exit(2);
}
const workloads = chooseWorkloads(positionals);
const delays = options.delay ? [Number(options.delay)] : [0, 50];
const [runs, warmup] = [options.runs, options.warmup].map((it) => (it ? Number(it) : undefined));
const machine = `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}`;

// Daemons do not hear the terminal's signals, so this process must live to stop them.
const interruption = new AbortController();
const { signal } = interruption;
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort());

/** @param {unknown} error */
function fail(error) {
  console.error(`error: ${signal.aborted ? "interrupted" : /** @type {Error} */ (error).message}`);
  process.exitCode = 1;
}

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tap-bench-")));
/** @type {import("./web.mjs").Web[]} */
const webs = [];
/** @type {import("./measure.mjs").Result[]} */
const results = [];
try {
  for (const version of new Set(programsOf(workloads).map((name) => versionOf(name, options)))) console.log(version);
  if (workloads.some(({ legs }) => Object.values(legs).some((leg) => leg.browser))) {
    console.log(String(execFileSync(findChrome(), ["--version"], { stdio: "pipe" })).trim());
  }
  console.log(`node ${process.versions.node}; ${machine}`);

  for (const delay of delays) webs.push(await startWeb(options.captures, delay));
  for (const workload of workloads) {
    if (signal.aborted) break;
    const home = path.join(scratch, workload.home ?? workload.name);
    // A workload that fails does not cost the others their results.
    try {
      if (!fs.existsSync(home)) workload.setup?.(new Sandbox(home, options, webs[0].env));
      for (const web of workload.offline ? [webs[0]] : webs) {
        const result = await measure(workload, new Sandbox(home, options, web.env), web, { runs, warmup, signal });
        console.log(`\n${figuresTable(result)}`);
        results.push(result);
      }
    } catch (error) {
      fail(error);
    }
  }

  const targets = targetsTable(results);
  if (targets) console.log(`\n${targets}`);
  if (options.chart && !process.exitCode) fs.writeFileSync(options.chart, chart(results, machine));
} catch (error) {
  fail(error);
} finally {
  for (const web of webs) web.close();
  fs.rmSync(scratch, { recursive: true, force: true });
}
