// Serializes a tap's default export as its manifest. The host validates the fields.
import { TapError } from "../error.js";
import { writeJson } from "../json.js";

const ENTRY_POINTS = /** @type {const} */ (["run", "tap", "extract", "transform"]);
const FIELDS = /** @type {const} */ ([
  ...["site", "name", "description", "args", "columns", "health", "examples", "intent", "access", "runtime"],
  ...["schema", "needs", "hosts", "rateLimit", "waitFor", "timeout", "domain", "defaultFormat", "unsupported", "taps"],
]);

/**
 * Returns the name of the tap's entry point.
 * @param {import("../tap.js").Tap} tap
 */
export function entryOf(tap) {
  const entry = ENTRY_POINTS.find((name) => typeof tap[name] === "function");
  if (entry) return entry;
  throw new TapError("script", "the tap has nothing to run", "Give it an `extract`, `run` or `transform` function.");
}

/** @param {any} tap */
export function manifestOf(tap) {
  // A module may export an error instead of a tap, because one thrown while it loads would lose its code.
  if (tap instanceof Error) throw tap;
  if (typeof tap !== "object" || tap === null) {
    const hint = "A tap begins `export default { site, name, ... }`.";
    throw new TapError("script", "the file's default export is not an object", hint);
  }
  const fields = Object.fromEntries(FIELDS.map((name) => [name, tap[name] ?? undefined]));
  return writeJson({
    ...fields,
    url: typeof tap.url === "string" ? tap.url : undefined,
    entry: entryOf(tap),
    keys: Object.keys(tap),
    cleanup: typeof tap.cleanup === "function",
  });
}
