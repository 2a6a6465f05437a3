// Every method of `page`, by name. The type of `DEFINITIONS` makes `tsc` fail unless these are exactly the methods that
// `tap.d.ts` declares.
import { ops } from "../../ops.js";
import { HELPERS } from "./helpers.js";
import { OPERATIONS } from "./operations.js";
import { PRIMITIVES } from "./primitives.js";

/** @import { Definition } from "./definition.js" */
/** @import { Page } from "../../tap.js" */

const PROTOCOL = "1.0";

const ALL = {
  ...PRIMITIVES,
  capabilities: /** @satisfies {Definition} */ ({
    method: capabilities,
    command: { description: "Show what the runtime can do", intent: "read", run: (page) => page.capabilities() },
  }),
  ...OPERATIONS,
  ...HELPERS,
};

/** @type {Record<keyof Page, Definition> & Record<Exclude<keyof typeof ALL, keyof Page>, never>} */
export const DEFINITIONS = ALL;

function capabilities() {
  const { runtime, kernel } = ops.op_capabilities();
  /** @type {[string, Definition][]} */
  const operations = Object.entries(OPERATIONS);
  const stdlib = operations.filter(([, { needs }]) => !needs || kernel.includes(needs)).map(([name]) => name);
  return { protocol: PROTOCOL, runtime, kernel, stdlib };
}

/**
 * Lists the commands for the CLI and the MCP server. The engine's build script saves the list, so that they need not
 * start an engine to show it.
 */
export function describeCommands() {
  return Object.entries(DEFINITIONS).flatMap(([name, { command, action }]) => (command ? [{ name, action }] : []));
}
