// `extract` in a browser, where the page may fill itself, or move, long after it has opened.

import { now } from "../clock.js";
import { TapError } from "../error.js";
import { callsAreIdle } from "../operations/idle.js";
import { evaluate, nav, overrides, sleep } from "../operations/primitives.js";
import { matchesSelector } from "../operations/reading.js";
import { ops } from "../ops.js";
import { blockNavigation, identifyDocument, unblockNavigation } from "../page/document.js";
import { isEmpty, timeoutOfTap, tryOnce, urlOf, withExtractTimeout } from "./extract.js";
import { awaitLateChanges } from "./late-changes.js";

/** @import { Tap } from "../tap.js" */
/** @import { Extracted, TryResult } from "./extract.js" */
/** @import { Input } from "../host.js" */

/** The waits between tries, and the longer ones for a function that calls an API each time. */
const RETRY_DELAYS = [50, 100, 200, 400];
const API_RETRY_DELAYS = [100, 400, 1000, 2000];
/** The time that a page has to fill out rows that fall short, or to get past a sign-in page by itself. */
const GRACE_PERIOD = 3000;
/** A short `timeout` ends the tries. It does not fail the one under way because the browser is busy. */
const MIN_TRY_TIMEOUT = 10_000;
/** Milliseconds for which the page's API calls must be idle before the first try, and the longest wait for that. */
const INITIAL_CALLS = { idle: 25, timeout: 2000 };
/** Shows that a function makes requests, on a runtime that cannot see them. */
const MAKES_REQUESTS = /\b(fetch|XMLHttpRequest)\b/;
const UNBLOCK_EVENT = "tap-try-ended";

/**
 * @param {Tap} tap
 * @param {Input} input
 * @returns {Promise<Extracted>}
 */
export async function extractLive(tap, { args, writes, patience: minTimeout, awaitsLateChanges }) {
  const url = await urlOf(tap, args);
  if (url !== undefined) await nav(url);
  let started = now();
  const isLate = () => now() - started >= timeoutOfTap(tap);
  const shouldGiveUp = async () => isLate() || (now() - started > GRACE_PERIOD && (await isAtSignIn()));
  let unmet = tap.waitFor;
  while (unmet) {
    if (await matchesSelector(unmet)) unmet = undefined;
    else if ((await inspectDocument()).isStatic || (await shouldGiveUp())) break;
    else await sleep(RETRY_DELAYS[0]);
  }
  // Rows that a call under way is about to replace are only placeholders.
  await callsAreIdle(INITIAL_CALLS.idle, INITIAL_CALLS.timeout);
  let changedLate;
  if (awaitsLateChanges && url !== undefined && !unmet) {
    const began = now();
    changedLate = !(await inspectDocument()).isStatic && (await awaitLateChanges());
    started += now() - began;
  }
  if (unmet && writes) throw new TapError("not_found", `nothing on the page matches the tap's \`waitFor\`, ${unmet}`);

  let { id } = await evaluate(identifyDocument).catch(() => ({}));
  for (let [tries, navigations] = [1, 0]; ; tries += 1) {
    const began = now();
    const { value, error } = await withExtractTimeout(
      tryWithoutReload(tap, args, navigations),
      Math.max(timeoutOfTap(tap), minTimeout, MIN_TRY_TIMEOUT),
    );
    if (error?.lost && writes) throw new TapError("outcome_unknown", "the page navigated before the tap had finished");
    if (error && error.code !== "script") throw error;
    const failed = error !== undefined || isEmpty(value);
    let shouldRetry =
      !writes && (failed || (now() - started < GRACE_PERIOD && failsHealthCheck(tap, value, args.limit)));
    const calls =
      shouldRetry && overrides("traffic")
        ? (await ops.op_requests()).filter((call) => call.byTap && call.began >= began)
        : [];
    if (shouldRetry) {
      const page = await inspectDocument();
      const navigated = error?.lost || page.id !== id;
      id = page.id;
      navigations += Number(navigated);
      const canChange =
        navigated || (page.isStatic ? calls.length > 0 && tries < 3 : tries < 3 || !calls.some((call) => call.fault));
      const mustNotRetry =
        calls.some((call) => call.status === 429) || Number((await ops.op_document_info())?.postedAt) >= began;
      shouldRetry = canChange && !mustNotRetry && !(await shouldGiveUp());
    }
    if (!shouldRetry && error && !unmet) throw error;
    if (!shouldRetry) return { value, unmet, changedLate };
    const mayCallApi = overrides("traffic") ? calls.length > 0 : MAKES_REQUESTS.test(String(tap.extract));
    const waits = mayCallApi ? API_RETRY_DELAYS : RETRY_DELAYS;
    await sleep(waits[Math.min(tries, waits.length) - 1]);
  }
}

/** @returns {Promise<{id?: string, isStatic: boolean}>} */
async function inspectDocument() {
  const page = await evaluate(identifyDocument).catch((error) =>
    error.lost ? { isStatic: false } : Promise.reject(error),
  );
  // A script may have removed its own element.
  return { ...page, isStatic: page.isStatic && ((await ops.op_document_info())?.scripts ?? Infinity) <= page.scripts };
}

/** A challenge may pass by itself, given time. A sign-in form does not. */
const isAtSignIn = async () => (await ops.op_wall())?.code === "login_required";

/**
 * @param {Tap} tap
 * @param {Input["args"]} args
 * @param {number} navigations How often the page has changed under earlier tries.
 * @returns {Promise<TryResult>}
 */
async function tryWithoutReload(tap, args, navigations) {
  if (navigations === 0 || !/\blocation\b/.test(String(tap.extract))) return tryOnce(tap, args);
  await evaluate(blockNavigation, UNBLOCK_EVENT, navigations > 1, (await ops.op_document_info())?.firstUrl ?? "").catch(
    () => {},
  );
  return tryOnce(tap, args).finally(() => evaluate(unblockNavigation, UNBLOCK_EVENT).catch(() => {}));
}

/**
 * Whether a page that is still drawing could explain a breach of the contract. The host judges the contract itself.
 * @param {Tap} tap
 * @param {any} value
 * @param {unknown} limit
 */
function failsHealthCheck({ health }, value, limit) {
  const rows = [value].flat();
  const isBlank = (/** @type {string} */ column) => rows.every((row) => String(row?.[column] ?? "").trim() === "");
  return rows.length < Math.min(health?.min_rows ?? 0, Number(limit)) || Boolean(health?.non_empty?.some(isBlank));
}
