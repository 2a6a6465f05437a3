#!/usr/bin/env node
// Fails if the forge's scores have fallen. It reads the scorer's output, whose lines of JSON hold the tallies by kind.
import fs from "node:fs";

const sumOf = (tally, pattern) =>
  Object.entries(tally).reduce((sum, [name, n]) => sum + (pattern.test(name) ? n : 0), 0);

/** Each measure, with the figure that the manual gives. Raise one when the forge gets better. */
const MEASURES = [
  { kind: "lists", name: "right", of: (tally) => tally.right, least: 53 },
  { kind: "lists", name: "wrong with exit 0", of: (tally) => sumOf(tally, /^SILENT/), most: 1 },
  { kind: "lists", name: "well named", of: (tally) => tally.named, least: 0.857 },
  {
    kind: "pagers",
    name: "followed or stopped",
    of: (tally) => sumOf(tally, /^(followed|stopped at the end)$/),
    least: 54,
  },
  { kind: "details", name: "F1", of: (tally) => tally.f1, least: 0.974 },
  {
    kind: "mutated",
    name: "handled",
    of: (tally) => sumOf(tally, /^(still right|repaired|rightly refused)$/),
    least: 39,
  },
  { kind: "mutated", name: "wrong with exit 0", of: (tally) => sumOf(tally, /SILENT|WRONG/i), most: 0 },
];

const lines = fs.readFileSync(0, "utf8").split("\n");
const tallies = Object.assign({}, ...lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line)));
for (const line of lines.filter((text) => text && !/ (right|followed|stopped at the end) {2}/.test(text)))
  console.log(line);
for (const { kind, name, of, least = 0, most = Infinity } of MEASURES) {
  const figure = of(tallies[kind] ?? {});
  const holds = figure >= least && figure <= most;
  console.log(`${kind}, ${name}: ${figure}${holds ? "" : `, which is worse than ${least || most}`}`);
  if (!holds) process.exitCode = 1;
}
