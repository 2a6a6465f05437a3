// Runs one workload's legs side by side, and checks every run.
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "./mcp.mjs";
import { programsOf } from "./workloads.mjs";

/** @import { Leg, Workload } from "./workloads.mjs" */

/**
 * @typedef {object} Figures
 * @property {string} key The leg's, in its workload.
 * @property {Leg} leg
 * @property {number[]} times The milliseconds of each timed run; for a leg of many jobs, of each job in that run.
 * @property {number} memory Peak megabytes.
 * @property {number} bytes Of one run's standard output.
 */

/** @typedef {{workload: Workload & {name: string}, delay: number, figures: Figures[]}} Result */

const RUNS = 20;
const WARMUP = 2;
/** The untimed pause after a run in a browser, so that what it left to do does not fall on the next. */
const REST_MS = 500;

/**
 * @param {Result["workload"]} workload
 * @param {import("./sandbox.mjs").Sandbox} box
 * @param {import("./web.mjs").Web} web
 * @param {{runs?: number, warmup?: number, signal: AbortSignal}} options Counts that are given hold for every leg.
 * @returns {Promise<Result>}
 */
export async function measure(workload, box, { delay, saved }, { runs, warmup, signal }) {
  /** @type {Figures[]} */
  const figures = Object.entries(workload.legs)
    .filter(([, leg]) => !(leg.memoryOnly && delay))
    .map(([key, leg]) => ({ key, leg, times: [], memory: 0, bytes: 0 }));
  /** @type {Awaited<ReturnType<typeof connect>> | undefined} */
  let server;

  /**
   * Gives a run's time only if its result is right, so a fast failure never counts as a fast result.
   * @param {Figures} its
   */
  async function runOnce(its, weigh = false) {
    const { label, program, commands = [], call, check, jobs = 1, browser, prepare = [], pause = 0 } = its.leg;
    for (const args of prepare) box.run(program, args);
    await sleep(pause, undefined, { signal });
    const results = commands.map((args) => {
      const result = box.run(program, args, { weigh, minutes: jobs > 1 ? 30 : 1 });
      if (weigh) its.memory = Math.max(its.memory, box.peak());
      return result;
    });
    if (call) {
      server ??= await connect(box);
      results.push(await server.call(call));
    }
    try {
      check(results[results.length - 1].output, saved);
    } catch (error) {
      throw new Error(`${label} gave the wrong result: ${/** @type {Error} */ (error).message}`);
    }
    its.bytes = results.reduce((sum, it) => sum + it.bytes, 0);
    if (browser === "cold") await box.stop([program]);
    await sleep(browser ? REST_MS : 0, undefined, { signal });
    return results.reduce((sum, it) => sum + it.milliseconds, 0) / jobs;
  }

  /** @param {Figures} its */
  const runsOf = ({ leg }) => (leg.memoryOnly ? 0 : (runs ?? leg.runs ?? RUNS));
  /** @param {Figures} its */
  const warmupOf = ({ leg }) => (leg.memoryOnly ? 0 : (warmup ?? (leg.runs ? 0 : WARMUP)));

  try {
    // The run that is weighed is untimed, so caches, connections and browsers are warm even with --warmup 0.
    for (const its of figures) {
      for (let run = 0; run < warmupOf(its); run++) await runOnce(its);
      await runOnce(its, true);
    }
    // The order rotates, and a leg with few runs spreads them over all rounds, so that drift falls on all alike.
    const rounds = Math.max(...figures.map(runsOf));
    for (let round = 0; round < rounds; round++) {
      for (const turn of figures.keys()) {
        const its = figures[(round + turn) % figures.length];
        if (its.times.length < Math.round(((round + 1) * runsOf(its)) / rounds)) its.times.push(await runOnce(its));
      }
    }
  } finally {
    const memory = await server?.close();
    for (const its of figures) if (its.leg.call && memory) its.memory = memory;
    await box.stop(programsOf([workload]));
  }
  return { workload, delay, figures };
}
