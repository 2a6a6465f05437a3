// The stdlib's entry point. It is evaluated at compile time; each isolate then calls `start` once.
import { describeError } from "./error.js";
import { DEFINITIONS, describeCommands } from "./operations/definitions/index.js";
import { keepSteps } from "./operations/step-log.js";
import { ops } from "./ops.js";
import { urlOf } from "./run/extract.js";
import { manifestOf } from "./run/manifest.js";
import { cleanUp, run } from "./run/run.js";
import { evaluate } from "./run/static-page.js";
import { watchUncaughtErrors } from "./run/uncaught.js";
import "./web/globals.js";
import { flagLocaleMethods } from "./web/locale.js";

/** @type {import("./tap.js").Tap} */
let tap;

/**
 * The functions that the host can call through `dispatch`.
 * @type {Record<string, (input: any) => string | Promise<string | undefined>>}
 */
const calls = {
  load(module) {
    // The module of a `tap page` command exports only the command's name.
    tap = module.default ?? DEFINITIONS[/** @type {"click"} */ (module.pageCommand)]?.command;
    if (!module.default) keepSteps();
    return manifestOf(tap);
  },
  address: (args) => urlOf(tap, JSON.parse(args)),
  run: (input) => run(tap, JSON.parse(input)),
  cleanUp: () => cleanUp(tap),
  evaluate: ([id, url, source]) => evaluate(id, url, source),
};

/**
 * @param {string} name
 * @param {unknown} input
 */
async function dispatch(name, input) {
  try {
    return { value: await calls[name](input) };
  } catch (thrown) {
    return describeError(thrown);
  }
}

/** The globals that taps must not see. WebAssembly is one because its memory would not count against the heap limit. */
const REMOVED = ["Deno", "__bootstrap", "WebAssembly", "start", "describeCommands"];

Object.assign(globalThis, {
  describeCommands,
  start() {
    for (const name of REMOVED) Reflect.deleteProperty(globalThis, name);
    Object.assign(Error, { stackTraceLimit: 30 });
    watchUncaughtErrors();
    if (!ops.op_settings().hasLocales) flagLocaleMethods();
    return dispatch;
  },
});
