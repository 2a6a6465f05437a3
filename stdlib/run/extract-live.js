// `extract` in a browser, where the page may render more, or navigate, long after it has loaded.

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

/** Milliseconds between tries. A function that calls an API on each try gets the longer delays. */
const RETRY_DELAYS = [50, 100, 200, 400];
const API_RETRY_DELAYS = [100, 400, 1000, 2000];
/**
 * Milliseconds that a page gets to complete rows that fail the health check, or to get past a sign-in page by itself.
 */
const GRACE_PERIOD = 3000;
/**
 * The least time that one try gets. A short `timeout` stops the retries, but must not fail a try just because the
 * browser is busy.
 */
const MIN_TRY_TIMEOUT = 10_000;
/** Milliseconds for which the page's API calls must be idle before the first try, and the longest wait for that. */
const INITIAL_CALLS = { idle: 25, timeout: 2000 };
/** Detects from its source that a function makes requests, on a runtime that cannot see them. */
const MAKES_REQUESTS = /\b(fetch|XMLHttpRequest)\b/;
const UNBLOCK_EVENT = "tap-try-ended";

/**
 * @param {Tap} tap
 * @param {Input} input
 * @returns {Promise<Extracted>}
 */
export async function extractLive(tap, { args, writes, minTimeout, awaitsLateChanges }) {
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
  // Wait for pending API calls, since the rows shown until they finish may be placeholders.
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
      // A retry would add to a rate limit, or submit a form again.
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

/** Whether the page is a sign-in form. Unlike a bot challenge, that does not go away with time. */
const isAtSignIn = async () => (await ops.op_wall())?.code === "login_required";

/**
 * Runs one try. If earlier tries navigated and the function mentions `location`, it is kept from navigating again.
 * @param {Tap} tap
 * @param {Input["args"]} args
 * @param {number} navigations The number of earlier tries during which the page navigated.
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
 * Whether the rows fail the tap's `health` in a way that a page that is still rendering could explain. This only
 * decides whether to retry; the host does the real check.
 * @param {Tap} tap
 * @param {any} value
 * @param {unknown} limit
 */
function failsHealthCheck({ health }, value, limit) {
  const rows = [value].flat();
  const isBlank = (/** @type {string} */ column) => rows.every((row) => String(row?.[column] ?? "").trim() === "");
  return rows.length < Math.min(health?.min_rows ?? 0, Number(limit)) || Boolean(health?.non_empty?.some(isBlank));
}
