// A site whose pages a test replaces, and what is saved of a tap that reads it.
import assert from "node:assert/strict";
import path from "node:path";
import { forged, layout } from "./catalogue.mjs";
import { assertError, rowsOf } from "./harness.mjs";
import { delivered, textsUnder } from "./sources.mjs";

export const dollars = (price) => `$${price.toFixed(2)}`;

const tile = ({ id, title, author, price }) =>
  `<article class=tile><span class=cost>${dollars(price)}</span><a class=name href="/book/${id}">${title}</a><em>${author}</em></article>`;

/** The catalogue's `shelf`, with none of its markup. */
export const tiles = (shown, after = "") =>
  layout(`<h1>Books</h1><div class=grid>${shown.map(tile).join("")}</div>${after}`);

export const savedFiles = (box) => textsUnder(path.join(box.home, "taps"));

export const fileOf = (box, id, ending = ".tap.js") => path.join(box.home, "taps", id + ending);

export const repair = (box, id) => box.tap(["repair", id, "--runtime", box.runtime]);

/** Serves the routes, forges a tap of the first, and runs it once. */
export async function working(box, routes, ...flags) {
  const site = await box.serve(routes);
  const run = await forged(box, site, Object.keys(routes)[0], ...flags);
  return { site, routes, run, id: run.id, rows: rowsOf(await run()) };
}

/** Gives the repair's result. */
export async function assertRepaired(box, id) {
  const result = delivered(await repair(box, id));
  assert.equal(result.repaired, true);
  return result;
}

/** The repair fails with this code, and changes no file. Gives the error. */
export async function assertRefused(box, id, message, code = "drift") {
  const before = savedFiles(box);
  const error = assertError(await repair(box, id), code, message);
  assert.deepEqual(savedFiles(box), before);
  return error;
}
