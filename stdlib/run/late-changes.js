// A page may look finished, and then fill in more on a timer. Only waiting shows whether it does.
import { now } from "../clock.js";
import { callsAreIdle } from "../operations/idle.js";
import { evaluate, sleep } from "../operations/primitives.js";
import { digestContent, longestPause } from "../page/document.js";

/** In milliseconds: the stillness after which a page is finished, and the longest wait for that. */
const STILL = 1200;
const LONGEST = 6000;
const POLL = 100;
/** A clock or a counter changes only its digits, and never stops. */
const MOST_TICKS = 2;

/** A first look that comes later than this may have missed a timer, which the next run's look could come before. */
const PROMPT = 300;

/**
 * Waits until the page's content and its calls have been still for a while. Gives whether the content changed, or nothing
 * if that cannot be told.
 */
export async function awaitLateChanges() {
  /** @returns {Promise<{all: number, words: number}>} */
  const look = () =>
    evaluate(digestContent).catch((error) => (error.lost ? { all: NaN, words: NaN } : Promise.reject(error)));
  const began = now();
  let [last, changedAt, ticks] = [await look(), began, 0];
  const wasPrompt = (await evaluate(longestPause).catch(() => Infinity)) < PROMPT;
  while (now() - began < LONGEST && (now() - changedAt < STILL || !(await callsAreIdle(3 * POLL, 1)))) {
    await sleep(POLL);
    const next = await look();
    if (next.words !== last.words || (next.all !== last.all && ticks++ < MOST_TICKS)) changedAt = now();
    last = next;
  }
  return changedAt !== began || (wasPrompt ? false : undefined);
}
