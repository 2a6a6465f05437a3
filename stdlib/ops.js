// The stdlib's only way out of the engine. No tap can import this module, and `main.js` removes `Deno`.
import { TapError } from "./error.js";

/** @type {import("./host.js").Core} */
export const core = /** @type {any} */ (globalThis).Deno.core;

/** Our ops are bound when an isolate starts, after the snapshot is taken, so always call them as `ops.name()`. */
export const ops = core.ops;

core.registerErrorBuilder("TapError", (json) => TapError.from(JSON.parse(json)));
