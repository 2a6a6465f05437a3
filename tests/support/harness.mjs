// What a suite imports: tests that each have a sandbox, and assertions on how a run ended.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Sandbox } from "./sandbox.mjs";

export { until } from "./processes.mjs";
export { BIN, IS_QUICKJS, tapSource } from "./sandbox.mjs";
export { closedHost, gate, hangUp, inTurn, redirect, silence, typed } from "./server.mjs";

/** Each error code, and the exit status that it gives. */
export const EXIT = {
  script: 1,
  not_found: 1,
  not_actionable: 1,
  stale_ref: 1,
  limit: 1,
  outcome_unknown: 1,
  refused: 1,
  jobs_failed: 1,
  usage: 2,
  drift: 65,
  empty: 66,
  network: 69,
  http_status: 69,
  no_browser: 69,
  unsupported: 69,
  incomplete: 74,
  timeout: 75,
  rate_limited: 75,
  login_required: 77,
  blocked: 77,
  denied: 77,
  config: 78,
};

/** A group of tests. They share nothing and many wait, so they run side by side. */
export function suite(name, body, { concurrency = 4 } = {}) {
  describe(name, { concurrency }, body);
}

/** A test, whose body is given a sandbox of its own. */
export function test(name, body) {
  it(name, async () => {
    const sandbox = new Sandbox();
    try {
      await body(sandbox);
    } finally {
      await sandbox.close();
    }
  });
}

/** A command that runs the one after it, once the shell has run these lines. */
export const under = (setup) => ["sh", "-c", `${setup}; exec "$@"`, "sh"];

/** A test in which each process has 2 GB of memory and 90 s of a processor, so a limit that does not hold fails it. */
export function cappedTest(name, body) {
  test(name, (box) => {
    box.before = under("ulimit -d 2097152; ulimit -t 90");
    return body(box);
  });
}

export const lines = (...all) => all.map((line) => `${line}\n`).join("");

/** The run succeeded, and printed exactly this. */
export function assertOutput({ status, stdout, stderr }, expected, expectedStderr = "") {
  assert.deepEqual({ status, stderr, stdout }, { status: 0, stderr: expectedStderr, stdout: expected });
}

/** The rows of a run that succeeded with exactly these warnings. */
export function rowsOf({ status, stdout, stderr }, warnings = []) {
  assert.deepEqual({ status, stderr }, { status: 0, stderr: lines(...warnings.map((it) => `warning: ${it}`)) });
  return JSON.parse(stdout);
}

export function assertRows(result, rows, warnings = []) {
  assert.deepEqual(rowsOf(result, warnings), rows);
}

/**
 * The run printed no data, and failed with this code, its exit status and a hint. `message` is text, or a pattern
 * where the engine or the system words a part of it. `fields` are more of the error's. Gives the error.
 */
export function assertError({ status, stdout, stderr }, code, message, fields = {}) {
  const last = stderr.trimEnd().split("\n").at(-1);
  assert(last.startsWith('{"error":'), `expected ${code}, but got exit ${status}\n${stdout.slice(0, 500)}${stderr}`);
  const { error } = JSON.parse(last);
  const matched = message instanceof RegExp && message.test(error.message);
  const expected = { code, message: matched ? error.message : message, ...fields };
  const actual = Object.fromEntries(Object.keys(expected).map((key) => [key, error[key]]));
  assert.deepEqual({ exit: status, stdout, ...actual }, { exit: EXIT[code], stdout: "", ...expected });
  assert(error.hint, "the error has no hint");
  return error;
}
