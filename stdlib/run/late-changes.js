// Detects a page that looks finished and then adds content on a timer. Only waiting can show whether it does.
import { now } from "../clock.js";
import { callsAreIdle } from "../operations/idle.js";
import { evaluate, sleep } from "../operations/primitives.js";
import { hashContent, longestNetworkGap } from "../page/document.js";

/** Milliseconds without a change after which a page counts as finished. */
const QUIET_PERIOD = 1200;
const MAX_WAIT = 6000;
const POLL_INTERVAL = 100;
/** How many changes of digits alone count. A clock or a counter makes such changes forever. */
const MAX_DIGIT_CHANGES = 2;

/**
 * If the page was already idle for this many milliseconds before the first check, a timer may have fired unseen, and a
 * faster run could read the page before it fires.
 */
const MAX_UNWATCHED_GAP = 300;

/**
 * Waits until the page's content and API calls have been quiet for a while. Returns whether the content changed, or
 * undefined if the check started too late to tell.
 */
export async function awaitLateChanges() {
  /** @returns {Promise<{all: number, words: number}>} */
  const readHashes = () =>
    evaluate(hashContent).catch((error) => (error.lost ? { all: NaN, words: NaN } : Promise.reject(error)));
  const began = now();
  let [last, changedAt, digitChanges] = [await readHashes(), began, 0];
  const startedInTime = (await evaluate(longestNetworkGap).catch(() => Infinity)) < MAX_UNWATCHED_GAP;
  while (
    now() - began < MAX_WAIT &&
    (now() - changedAt < QUIET_PERIOD || !(await callsAreIdle(3 * POLL_INTERVAL, 1)))
  ) {
    await sleep(POLL_INTERVAL);
    const next = await readHashes();
    if (next.words !== last.words || (next.all !== last.all && digitChanges++ < MAX_DIGIT_CHANGES)) changedAt = now();
    last = next;
  }
  return changedAt !== began || (startedInTime ? false : undefined);
}
