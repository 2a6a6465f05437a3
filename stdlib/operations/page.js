// The `page` that a tap is given: the 8 primitives, and each of the 16 operations that they can carry.
import { effects } from "../effects.js";
import { TapError } from "../error.js";
import { handToPage, requireFlagsBeforeWrite } from "../flags.js";
import { ops } from "../ops.js";
import { click, hover, pressKey, scroll, select, upload } from "./actions.js";
import { download, fetch } from "./fetch.js";
import { markdown } from "./markdown.js";
import { paginate } from "./paginate.js";
import { evaluate, keyboard, nav, pointer, screenshot, tap, wait } from "./primitives.js";
import { cookies, dialog, find, ssrState, storage, waitFor, waitForNetwork } from "./reading.js";
import { network, waitForResponse } from "./responses.js";
import { state } from "./state.js";
import { fill, type } from "./typing.js";
import { xml } from "./xml.js";

const PROTOCOL = "1.0";

/** @typedef {Record<string, [needs: string[], operation: Function]>} Table */

/** @type {Table} */
const PRIMITIVES = {
  eval: [["eval"], evaluate],
  pointer: [["pointer"], pointer],
  keyboard: [["keyboard"], keyboard],
  nav: [["nav"], nav],
  wait: [["wait"], wait],
  screenshot: [["screenshot"], screenshot],
  tap: [["tap"], tap],
  run: [["tap"], tap],
  capabilities: [[], capabilities],
};

/** @type {Table} */
const OPERATIONS = {
  click: [["pointer"], click],
  hover: [["pointer"], hover],
  type: [["keyboard"], type],
  scroll: [["pointer"], scroll],
  pressKey: [["keyboard"], pressKey],
  select: [["pointer"], select],
  upload: [["pointer"], upload],
  dialog: [["eval"], dialog],
  fetch: [[], fetch],
  find: [["eval"], find],
  cookies: [["eval"], cookies],
  download: [[], download],
  waitFor: [["eval"], waitFor],
  waitForNetwork: [["eval"], waitForNetwork],
  ssrState: [["eval"], ssrState],
  storage: [["eval"], storage],
};

/** @type {Table} */
const HELPERS = {
  fill: [["keyboard"], fill],
  waitForResponse: [["eval"], waitForResponse],
  paginate: [[], paginate],
  markdown: [[], markdown],
  xml: [[], xml],
  network: [["eval"], network],
  state: [["pointer"], state],
};

function capabilities() {
  const { runtime, kernel } = ops.op_capabilities();
  const stdlib = Object.keys(OPERATIONS).filter((name) => OPERATIONS[name][0].every((need) => kernel.includes(need)));
  return { protocol: PROTOCOL, runtime, kernel, stdlib };
}

/** In a dry run, these only lead up to a step, and are passed over. */
const PRELUDES = ["waitFor", "waitForNetwork", "scroll", "hover", "dialog"];
/** These are named with their first argument. The host stops all else that could write, in its own words. */
const STEPS = ["click", "type", "fill", "select", "upload", "pressKey"];
const MAY_WRITE = [...STEPS, "eval", "pointer", "keyboard", "dialog", "tap", "run"];

export function createPage(dryRun = false) {
  const { runtime, kernel } = ops.op_capabilities();
  let revoked = false;
  const methods = Object.entries({ ...PRIMITIVES, ...OPERATIONS, ...HELPERS }).map(([name, [needs, operation]]) => {
    const missing = needs.find((need) => !kernel.includes(need));
    const method = async (/** @type {unknown[]} */ ...given) => {
      if (revoked) throw new TapError("timeout", "the run has ended");
      const args = name === "eval" ? given.map((value, at) => handToPage(value, given[0], at - 1)) : given;
      if (effects.writes && MAY_WRITE.includes(name)) requireFlagsBeforeWrite();
      if (dryRun && (PRELUDES.includes(name) || (name === "wait" && typeof args[0] === "function"))) return;
      if (dryRun && STEPS.includes(name)) return ops.op_stop_before(`${name} ${JSON.stringify(args[0])}`);
      if (!missing) return await operation(...args);
      const hint = `It needs a runtime with \`${missing}\`: a browser, such as --runtime chrome.`;
      throw new TapError("unsupported", `the ${runtime} runtime cannot do \`${name}\``, hint);
    };
    return [name, method];
  });
  const revoke = () => {
    revoked = true;
  };
  return { page: /** @type {import("../tap.js").Page} */ (Object.fromEntries(methods)), revoke };
}
