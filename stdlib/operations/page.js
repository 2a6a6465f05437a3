// Builds the `page` that a tap is given, from the definitions of its methods.
import { effects } from "../effects.js";
import { TapError } from "../error.js";
import { requireFlagsBeforeWrite, unwrapForPage } from "../flags.js";
import { ops } from "../ops.js";
import { DEFINITIONS } from "./definitions/index.js";
import { asStep } from "./step-log.js";

/** Returns a `page` and its `revoke`, which makes every later call fail so that a timed-out run does nothing more. */
export function createPage(isDryRun = false) {
  const { runtime, kernel } = ops.op_capabilities();
  let revoked = false;
  const methods = Object.entries(DEFINITIONS).map(([name, { method, needs, dryRun, mayWrite }]) => {
    const call = async (/** @type {unknown[]} */ ...given) => {
      if (revoked) throw new TapError("timeout", "the run has ended");
      const args = name === "eval" ? given.map((value, at) => unwrapForPage(value, given[0], at - 1)) : given;
      effects.endsWithInput = dryRun === "stop" || ["pointer", "keyboard", "dialog"].includes(name);
      if (effects.writes && mayWrite) requireFlagsBeforeWrite();
      if (isDryRun && (dryRun === "skip" || (name === "wait" && typeof args[0] === "function"))) return;
      if (isDryRun && dryRun === "stop") return ops.op_stop_before(`${name} ${JSON.stringify(args[0])}`);
      if (!needs || kernel.includes(needs)) return await asStep(name, args, () => method(...args));
      const hint = `It needs a runtime with \`${needs}\`: a browser, such as --runtime chrome.`;
      throw new TapError("unsupported", `the ${runtime} runtime cannot do \`${name}\``, hint);
    };
    return [name, call];
  });
  const revoke = () => {
    revoked = true;
  };
  return { page: /** @type {import("../tap.js").Page} */ (Object.fromEntries(methods)), revoke };
}
