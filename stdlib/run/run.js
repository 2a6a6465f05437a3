// Runs a tap's entry point, whether that is `run`, `extract` or `transform`.
import { effects } from "../effects.js";
import { TapError } from "../error.js";
import { flagRefusal, requireFlagsRead, unwrapForPage, watchFlags } from "../flags.js";
import { writeJson } from "../json.js";
import { finishWrites } from "../operations/idle.js";
import { createPage } from "../operations/page.js";
import { takeGap } from "../operations/paginate.js";
import { isLive, nav } from "../operations/primitives.js";
import { originalTypes } from "../operations/serialize.js";
import { ops } from "../ops.js";
import { shiftClock } from "../page/clock.js";
import { unlessGuest } from "../plans/guests.js";
import { beginPlanRun, planRun } from "../plans/run-state.js";
import { browserRefusal, useStoredPages } from "../stored-login.js";
import { warnings } from "../warnings.js";
import { urlOf } from "./extract.js";
import { extractLive } from "./extract-live.js";
import { extractStatic } from "./extract-static.js";
import { entryOf } from "./manifest.js";
import { failOnUncaught } from "./uncaught.js";

/** @import { Tap } from "../tap.js" */
/** @import { Input } from "../host.js" */

const ROWS_IN_A_PART = 500;

/**
 * The `page` of the current run. It is revoked before `cleanup`, so that a run that timed out cannot race with that.
 */
let activePage = { revoke() {} };

/**
 * @param {Tap} tap
 * @param {Input} input
 */
export async function run(tap, input) {
  const entry = entryOf(tap);
  const { page, revoke } = createPage(input.dryRun);
  if (input.clockShift) shiftClock(input.clockShift);
  activePage = { revoke };
  warnings.clear();
  useStoredPages(input.storedPages);
  beginPlanRun(tap, input);
  Object.assign(effects, { writes: input.writes, postIsWrite: input.postIsWrite, isDryRun: input.dryRun });
  const args = watchFlags(input, [
    [tap[entry], entry === "extract" ? 0 : 1],
    [tap.url, 0],
  ]);
  /** @returns {Promise<import("./extract.js").Extracted>} */
  const enter = async () => {
    if (entry === "extract") return extract(tap, input, args);
    return {
      value: await (entry === "transform" ? tap.transform?.(input.rows ?? [], args) : tap[entry]?.(page, args)),
    };
  };
  // A write may well end on a guest's page, as signing out does.
  const { value, unmet, changedLate } = await failOnUncaught(input.writes ? enter : () => unlessGuest(enter)).catch(
    (error) => Promise.reject(flagRefusal() ?? browserRefusal() ?? error),
  );
  if (browserRefusal()) throw browserRefusal();
  if (input.writes && !input.dryRun) await finishWrites(effects.endsWithInput);
  // Serialize the rows before checking the flags: a tap may return its arguments, which are only read here.
  const rows = rowsOf(value);
  for (let at = 0; at < rows.length; at += ROWS_IN_A_PART)
    ops.op_add_rows(writeJson(rows.slice(at, at + ROWS_IN_A_PART)));
  requireFlagsRead();
  return writeJson({ unmet, changedLate, ...planRun.outcome, gap: takeGap(), warnings: [...warnings] });
}

/**
 * @param {Tap} tap
 * @param {Input} input
 * @param {Input["args"]} args The arguments that `watchFlags` returned.
 * @returns {Promise<import("./extract.js").Extracted>}
 */
async function extract(tap, input, args) {
  if (input.undeclared.length) {
    await urlOf(tap, args);
    unwrapForPage(args, tap.extract, 0);
    requireFlagsRead();
  }
  if (input.dryRun) return extractDry(tap, input);
  return isLive() ? extractLive(tap, input) : extractStatic(tap, input);
}

/**
 * @param {Tap} tap
 * @param {Input} input
 */
async function extractDry(tap, { args }) {
  const url = await urlOf(tap, args);
  if (url !== undefined) await nav(url);
  return ops.op_stop_before("eval of the tap's `extract`");
}

/** @param {Tap} tap */
export async function cleanUp(tap) {
  activePage.revoke();
  await tap.cleanup?.(createPage().page);
  return undefined;
}

/**
 * Converts a tap's result to rows. One object is one row, null and undefined are dropped, and any other value goes in a
 * column named `value`.
 * @param {unknown} result
 */
function rowsOf(result) {
  const items = (Array.isArray(result) ? result : [result]).filter((item) => item !== null && item !== undefined);
  const { maxRows } = ops.op_settings();
  if (items.length > maxRows)
    throw new TapError(
      "limit",
      `the tap gave more than ${maxRows} rows`,
      "Ask for fewer. `--bound rows=N` moves the limit.",
    );
  return items.map((item) => {
    const row = item.toJSON?.() ?? item;
    if (typeof row !== "object" || Array.isArray(row)) return { value: row };
    // JSON would turn each of these into an empty row.
    const opaque = [Promise, Map, Set, Error].find((kind) => row instanceof kind)?.name ?? originalTypes.get(row);
    if (!opaque) return row;
    const hint = opaque === "Promise" ? "Wait for them all with Promise.all." : "Return an array of plain objects.";
    throw new TapError("script", `the tap gave a ${opaque} where a row should be`, hint);
  });
}
