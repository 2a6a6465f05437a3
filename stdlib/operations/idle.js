// Waits for a page's requests to end, through the runtime where it can see them, and else by a script in the page.
import { now } from "../clock.js";
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import { networkIdleTime } from "../page/idle.js";
import { evaluateIn, isLive, lastInputTime, overrides, poll, timeoutOf } from "./primitives.js";

/**
 * Milliseconds of idle network after which a page's writes count as sent, and the timeouts for that wait: one for a tap
 * that ended with an input, and one for a tap that went on to check the result.
 */
const AFTER_WRITE = { idle: 150, afterInput: 10_000, afterCheck: 2000 };
const DEFAULT_TIMEOUT = 10_000;
const DEFAULT_IDLE = 500;

/**
 * Waits until the page has had no request open for `idle` milliseconds. Returns false if `timeout` passes first.
 * @param {{idle: number, timeout: number, callsOnly: boolean}} wait With `callsOnly`, images and fonts need not count,
 *   and the idle time may have passed already.
 * @param {boolean} [yields] Whether an open dialog ends the wait, and stays open.
 */
async function waitUntilIdle(wait, yields = false) {
  if (overrides("waitForNetwork") && !yields) return ops.op_wait_until_idle(wait);
  const since = wait.callsOnly ? 0 : now();
  const isIdle = async () =>
    Math.min((await evaluateIn({ yields }, networkIdleTime)) ?? Infinity, now() - since) >= wait.idle;
  return Boolean(await poll(isIdle, wait.timeout));
}

/**
 * Waits until the page's API calls have been idle for `idle` milliseconds. Returns false if `timeout` passes first.
 * @param {number} idle
 * @param {number} timeout
 */
export const callsAreIdle = (idle, timeout) => waitUntilIdle({ idle, timeout, callsOnly: true });

/**
 * @param {number} [timeout]
 * @param {number} [idle]
 */
export async function waitForNetwork(timeout = DEFAULT_TIMEOUT, idle = DEFAULT_IDLE) {
  // A page without scripts makes no requests of its own.
  if (!isLive()) return;
  const toMilliseconds = (/** @type {unknown} */ given, /** @type {number} */ fallback) =>
    Number(given) >= 0 ? Math.min(Math.ceil(Number(given)), 2 ** 31) : fallback;
  const wait = {
    timeout: toMilliseconds(timeoutOf(timeout, DEFAULT_TIMEOUT), DEFAULT_TIMEOUT),
    idle: toMilliseconds(idle, DEFAULT_IDLE),
    callsOnly: false,
  };
  await waitUntilIdle(wait).catch(() => {});
}

/**
 * Waits for the page's requests at the end of a write tap, on a runtime that does not track writes. Closing the browser
 * at once could lose one.
 * @param {boolean} endedWithInput Whether the tap did nothing after its last input, and so has not seen the outcome.
 */
export async function finishWrites(endedWithInput) {
  const { tracksWrites, kernel } = ops.op_capabilities();
  if (tracksWrites || !kernel.includes("eval") || !lastInputTime()) return;
  const timeout = endedWithInput ? AFTER_WRITE.afterInput : AFTER_WRITE.afterCheck;
  const isIdle = await waitUntilIdle({ idle: AFTER_WRITE.idle, timeout, callsOnly: false }, true);
  if (isIdle || !endedWithInput) return;
  throw new TapError("outcome_unknown", `the page still had a request open ${timeout / 1000} s after the last input`);
}

/**
 * Starts to count the page's requests with a script, unless the runtime sees them. Earlier requests are not counted.
 */
export async function watchRequests(/** @type {boolean} */ isWrite) {
  const isSeenByRuntime = overrides("waitForNetwork") && (!isWrite || ops.op_capabilities().tracksWrites);
  if (!isSeenByRuntime) await evaluateIn({}, networkIdleTime);
}
