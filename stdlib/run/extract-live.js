// `extract` in a browser, where the page may fill itself, or move, long after it has opened.

import { now } from "../clock.js";
import { TapError } from "../error.js";
import { callsAreIdle } from "../operations/idle.js";
import { evaluate, nav, overrides, sleep } from "../operations/primitives.js";
import { matchesSelector } from "../operations/reading.js";
import { ops } from "../ops.js";
import { holdStill, identify, letGo } from "../page/document.js";
import { addressOf, inTime, isEmpty, timeoutOfTap, tryOnce } from "./extract.js";
import { awaitLateChanges } from "./late-changes.js";

/** @import { Tap } from "../tap.js" */
/** @import { Extracted, Try } from "./extract.js" */
/** @import { Input } from "../host.js" */

/** The waits between tries, and the longer ones for a function that calls an API each time. */
const WAITS = [50, 100, 200, 400];
const API_WAITS = [100, 400, 1000, 2000];
/** The time that a page has to fill out rows that fall short, or to get past a sign-in page by itself. */
const GRACE = 3000;
/** A short `timeout` ends the tries. It does not fail the one under way because the browser is busy. */
const LEAST_TRY = 10_000;
/** Shows that a function makes requests, on a runtime that cannot see them. */
const SENDS = /\b(fetch|XMLHttpRequest)\b/;
const SIGNAL = "tap-try-ended";

/**
 * @param {Tap} tap
 * @param {Input} input
 * @returns {Promise<Extracted>}
 */
export async function extractLive(tap, { args, writes, patience, awaitsLateChanges }) {
  const url = await addressOf(tap, args);
  if (url !== undefined) await nav(url);
  let started = now();
  const isLate = () => now() - started >= timeoutOfTap(tap);
  const isHopeless = async () => isLate() || (now() - started > GRACE && (await isAtSignIn()));
  let unmet = tap.waitFor;
  while (unmet) {
    if (await matchesSelector(unmet)) unmet = undefined;
    else if ((await look()).fixed || (await isHopeless())) break;
    else await sleep(WAITS[0]);
  }
  // Rows that a call under way is about to replace are only placeholders.
  await callsAreIdle(25, 2000);
  let changedLate;
  if (awaitsLateChanges && url !== undefined && !unmet) {
    const began = now();
    changedLate = !(await look()).fixed && (await awaitLateChanges());
    started += now() - began;
  }
  if (unmet && writes) throw new TapError("not_found", `nothing on the page matches the tap's \`waitFor\`, ${unmet}`);

  let { id } = await evaluate(identify).catch(() => ({}));
  for (let [tries, moves] = [1, 0]; ; tries += 1) {
    const began = now();
    const { value, error } = await inTime(tryHeld(tap, args, moves), Math.max(timeoutOfTap(tap), patience, LEAST_TRY));
    if (error?.lost && writes) throw new TapError("outcome_unknown", "the page navigated before the tap had finished");
    if (error && error.code !== "script") throw error;
    const failed = error !== undefined || isEmpty(value);
    let again = !writes && (failed || (now() - started < GRACE && fallsShort(tap, value, args.limit)));
    const calls =
      again && overrides("traffic") ? (await ops.op_requests()).filter((it) => it.byTap && it.began >= began) : [];
    if (again) {
      const page = await look();
      const moved = error?.lost || page.id !== id;
      id = page.id;
      moves += Number(moved);
      const canChange =
        moved || (page.fixed ? calls.length > 0 && tries < 3 : tries < 3 || !calls.some((it) => it.fault));
      const isSettled =
        calls.some((it) => it.status === 429) || Number((await ops.op_document_info())?.postedAt) >= began;
      again = canChange && !isSettled && !(await isHopeless());
    }
    if (!again && error && !unmet) throw error;
    if (!again) return { value, unmet, changedLate };
    const mayCallApi = overrides("traffic") ? calls.length > 0 : SENDS.test(String(tap.extract));
    const waits = mayCallApi ? API_WAITS : WAITS;
    await sleep(waits[Math.min(tries, waits.length) - 1]);
  }
}

/** @returns {Promise<{id?: string, fixed: boolean}>} */
async function look() {
  const page = await evaluate(identify).catch((error) => (error.lost ? { fixed: false } : Promise.reject(error)));
  // A script may have removed its own element.
  return { ...page, fixed: page.fixed && ((await ops.op_document_info())?.scripts ?? Infinity) <= page.scripts };
}

/** A challenge may pass by itself, given time. A sign-in form does not. */
const isAtSignIn = async () => (await ops.op_wall())?.code === "login_required";

/**
 * @param {Tap} tap
 * @param {Input["args"]} args
 * @param {number} moves How often the page has changed under earlier tries.
 * @returns {Promise<Try>}
 */
async function tryHeld(tap, args, moves) {
  if (moves === 0 || !/\blocation\b/.test(String(tap.extract))) return tryOnce(tap, args);
  await evaluate(holdStill, SIGNAL, moves > 1, (await ops.op_document_info())?.firstUrl ?? "").catch(() => {});
  return tryOnce(tap, args).finally(() => evaluate(letGo, SIGNAL).catch(() => {}));
}

/**
 * Whether a page that is still drawing could explain a breach of the contract. The host judges the contract itself.
 * @param {Tap} tap
 * @param {any} value
 * @param {unknown} limit
 */
function fallsShort({ health }, value, limit) {
  const rows = [value].flat();
  const isBlank = (/** @type {string} */ column) => rows.every((row) => String(row?.[column] ?? "").trim() === "");
  return rows.length < Math.min(health?.min_rows ?? 0, Number(limit)) || Boolean(health?.non_empty?.some(isBlank));
}
