// What defines a method of `page`, and the parts that definitions share.

/** @import { ArgSpec, Args, Page, Primitive, Tap } from "../../tap.js" */

/**
 * One method of `page`. The method itself, `capabilities()`, its part in a dry run, its `tap page` command and its MCP
 * action are all derived from this.
 * @typedef {object} Definition
 * @property {Function} method
 * @property {Primitive} [needs] The primitive without which it is `unsupported`.
 * @property {"stop" | "skip"} [dryRun] A dry run stops before it, or skips it because it only prepares a later
 *   step. Otherwise it runs, and the host stops whatever it does that could write.
 * @property {boolean} [mayWrite] Whether it can change something on the site.
 * @property {Tap} [command] The tap behind `tap page NAME`.
 * @property {{name: string, value?: string}} [action] Its name in the MCP tool `page_act`, and the command's argument
 *   that takes the tool's `value`.
 */

/**
 * A required positional argument.
 * @param {string} description
 * @returns {ArgSpec}
 */
export const required = (description) => ({ required: true, positional: true, description });

/** @type {ArgSpec} */
export const TARGET = required("A CSS selector, or visible text");
/** @type {ArgSpec} */
export const WAIT = { type: "int", min: 0, description: "Milliseconds to wait for the target" };
/** @type {ArgSpec} */
export const MODIFIERS = { type: "int", min: 0, max: 15, description: "Alt 1, Ctrl 2, Meta 4, Shift 8" };

/**
 * Makes the `run` of a command whose method returns nothing. Its one row is `{done: name}`.
 * @param {string} name
 * @param {(page: Page, args: Args) => Promise<void>} call
 * @returns {Tap["run"]}
 */
export const done = (name, call) => (page, args) => call(page, args).then(() => ({ done: name }));
