// Turns measurements into ratios, verdicts and Markdown tables.

/** @import { Figures, Result } from "./measure.mjs" */
/** @import { Target } from "./workloads.mjs" */

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * A leg's median time over that of the leg that it is compared with.
 * @param {Figures[]} figures
 * @param {number} index
 */
export function ratio(figures, index) {
  const base = figures.slice(0, index + 1).findLast((it) => it.leg.base) ?? figures[0];
  return median(figures[index].times) / median(base.times);
}

/**
 * @param {number} value NaN, for what was not measured, gives nothing.
 * @param {number} digits
 */
export function number(value, digits, unit = "") {
  if (Number.isNaN(value)) return "";
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }) + unit;
}

/**
 * @param {string[][]} rows The first is the header.
 * @param {number} words How many columns, from the left, are not numbers.
 */
function table(rows, words) {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  /** @param {string[]} row */
  const line = (row) =>
    `| ${row.map((cell, i) => (i < words ? cell.padEnd(widths[i]) : cell.padStart(widths[i]))).join(" | ")} |`;
  const rule = widths.map((width, column) => (column < words ? "" : ":").padStart(width, "-"));
  return [rows[0], rule, ...rows.slice(1)].map(line).join("\n");
}

/** @param {Result} result */
export function figuresTable({ workload, delay, figures }) {
  const perJob = figures.some((it) => it.leg.jobs);
  const header = ["command", "runs", perJob ? "median ms a job" : "median ms", "min", "max"];
  const rows = figures.map(({ leg, times, memory, bytes }, index) => [
    leg.label,
    String(times.length),
    ...[median(times), Math.min(...times), Math.max(...times)].map((ms) => (times.length ? number(ms, 1) : "")),
    ...(perJob ? [number(1000 / median(times), 1)] : []),
    number(ratio(figures, index), 2, "x"),
    number(memory, 1),
    number(bytes, 0),
  ]);
  header.push(...(perJob ? ["jobs a second"] : []), "ratio", "peak MB", "output bytes");
  const pass = workload.offline ? "no requests" : `${delay} ms of delay`;
  return `${workload.name}, ${pass}: ${workload.title}. Every run was checked.\n\n${table([header, ...rows], 1)}`;
}

/** @type {Record<Target["must"][0], (value: number, bound: number) => boolean>} */
const MEETS = {
  "at most": (value, bound) => value <= bound,
  "at least": (value, bound) => value >= bound,
  over: (value, bound) => value > bound,
};

/**
 * Each target beside its measured value, in the results with its delay.
 * @param {Result[]} results
 */
export function targetsTable(results) {
  const rows = results.flatMap(({ workload, figures, delay }) => {
    const legs = Object.fromEntries(
      figures.map(({ key, times, memory, bytes }) => [key, { time: median(times), memory, bytes }]),
    );
    const targets = (workload.targets ?? []).filter((target) => (target.delay ?? 0) === delay);
    return targets.map(({ what, value, must: [relation, bound], unit = "x" }) => {
      const verdict = MEETS[relation](value(legs), bound) ? "met" : "missed";
      const label = delay ? `${what}, with ${delay} ms of delay` : what;
      return [workload.name, label, `${relation} ${bound}${unit}`, number(value(legs), 2, unit), verdict];
    });
  });
  const header = ["workload", "what", "target", "measured", "result"];
  return rows.length ? `Targets\n\n${table([header, ...rows], 3)}` : "";
}
