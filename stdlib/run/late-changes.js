// A page may look finished, and then fill in more on a timer. Only waiting shows whether it does.
import { now } from "../clock.js";
import { callsAreIdle } from "../operations/idle.js";
import { evaluate, sleep } from "../operations/primitives.js";
import { hashContent, longestNetworkGap } from "../page/document.js";

/** In milliseconds: the stillness after which a page is finished, and the longest wait for that. */
const QUIET_PERIOD = 1200;
const MAX_WAIT = 6000;
const POLL_INTERVAL = 100;
/** A clock or a counter changes only its digits, and never stops. */
const MAX_DIGIT_CHANGES = 2;

/** A first look that comes later than this may have missed a timer, which the next run's look could come before. */
const MAX_UNWATCHED_GAP = 300;

/**
 * Waits until the page's content and its calls have been still for a while. Gives whether the content changed, or nothing
 * if that cannot be told.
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
