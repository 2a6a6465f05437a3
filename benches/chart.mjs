// Draws median times as an SVG of horizontal bars.
import { median, number, ratio } from "./report.mjs";

/** @import { Result } from "./measure.mjs" */

const WIDTH = 860;
const MARGIN = 16;
const ROW = 22;
const BAR = { left: 350, longest: 360, height: 14 };
// Middle tones, because an image cannot know whether the page behind it is light or dark.
const COLOUR = { text: "#727b86", ours: "#2f7fe8", peer: "#8f98a3" };

/**
 * @param {number} x
 * @param {number} row
 * @param {string} words
 */
function text(x, row, words, attributes = "") {
  const escaped = words.replace(/[&<>]/g, (it) => `&#${it.charCodeAt(0)};`);
  return `<text x="${Math.round(x)}" y="${row * ROW}"${attributes}>${escaped}</text>`;
}

/**
 * Each workload has a scale of its own, from zero.
 * @param {Result} result
 * @param {number} top The row of its heading.
 */
function group({ workload, figures }, top) {
  const timed = figures.filter((it) => it.times.length);
  const slowest = Math.max(...timed.map((it) => median(it.times)));
  const bars = timed.map(({ leg, times }, index) => {
    const row = top + 1 + index;
    const ms = median(times);
    const width = Math.max(1, (BAR.longest * ms) / slowest);
    const ours = leg.program === "tap";
    const fill = ` fill="${ours ? COLOUR.ours : COLOUR.peer}"`;
    const time = number(ms, ms < 10 ? 1 : 0, leg.jobs ? " ms a job" : " ms");
    const value = index === 0 || leg.base ? time : `${time} · ${number(ratio(timed, index), 1, "×")}`;
    return [
      text(BAR.left - 10, row, leg.label, ` text-anchor="end"${ours ? fill : ""}`),
      `<rect x="${BAR.left}" y="${row * ROW - 12}" width="${width.toFixed(1)}" height="${BAR.height}" rx="2"${fill}/>`,
      text(BAR.left + width + 8, row, value, ours ? fill : ""),
    ].join("");
  });
  return [text(MARGIN, top, workload.title, ' font-size="14" font-weight="600"'), ...bars];
}

/**
 * Draws the pass with the least delay. Minor workloads are left out, unless there are no others.
 * @param {Result[]} results At least one.
 * @param {string} machine
 */
export function chart(results, machine) {
  const delay = Math.min(...results.map((it) => it.delay));
  const pass = results.filter((it) => it.delay === delay);
  const headlines = pass.filter((it) => !it.workload.minor);
  const shapes = [];
  let row = 1;
  for (const result of headlines.length ? headlines : pass) {
    const lines = group(result, row);
    shapes.push(...lines);
    row += lines.length + 0.5;
  }
  const method = `Median times on saved replies with ${delay} ms of delay. Shorter is better; each group has its own scale.`;
  const height = (row + 2) * ROW;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}"`,
    `  role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="${COLOUR.text}">`,
    "<title>The time that tap and its peers take for the same work</title>",
    ...shapes,
    ...[method, machine].map((line, index) => text(MARGIN, row + index, line, ' font-size="12"')),
    "</svg>\n",
  ].join("\n");
}
