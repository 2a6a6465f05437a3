// `select`: chooses in a <select>, or works a dropdown that a script draws, as a person would.
import { now } from "../clock.js";
import { TapError } from "../error.js";
import * as actionability from "../page/actionability.js";
import * as dropdowns from "../page/dropdowns.js";
import * as fields from "../page/fields.js";
import * as roles from "../page/roles.js";
import * as targets from "../page/targets.js";
import { clickAt } from "./actions.js";
import { act, attemptWhenActionable, ifActionable } from "./attempt.js";
import { evaluateIn, keyboard, sleep, timeoutOf } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { ReadyTarget } from "./attempt.js" */

/** In milliseconds: how long an option is given to show, how long before it is searched for, and the pause between looks. */
const OPTION = { timeout: 5000, beforeSearch: 300, interval: 50 };
const MAX_LISTED = 20;

const selectOptions = bundle(fields.selectOptions, targets, fields);
const [prepareDropdown, findOption] = [dropdowns.prepareDropdown, dropdowns.findOption].map((step) =>
  bundle(step, targets, actionability, roles, dropdowns),
);

/**
 * @param {string} target
 * @param {string | string[]} value An array selects several options.
 * @param {import("../tap.js").Timeout} [options]
 */
export async function select(target, value, options) {
  const remaining = [value].flat().map(String);
  do {
    await attemptWhenActionable("select in", target, "select", options, async (ready) => {
      const kind = await evaluateIn({ frame: ready.frame }, prepareDropdown);
      if (kind === "native") {
        const failure = await act(ready.frame, selectOptions, remaining);
        if (!failure?.obstacle) remaining.length = 0;
        return failure;
      }
      const { obstacle = undefined } = kind === "closed" && remaining.length ? await clickAt(ready) : {};
      if (obstacle) return { obstacle };
      for (const choice of remaining.splice(0, 1)) await choose(ready, choice, timeoutOf(options, OPTION.timeout));
      return undefined;
    });
  } while (remaining.length);
}

/**
 * Clicks an option of a dropdown that has been opened. One that is not shown is typed into the dropdown's search.
 * @type {(dropdown: ReadyTarget, choice: string, timeout: number) => Promise<void>}
 */
async function choose({ frame, name }, choice, timeout) {
  const began = now();
  let [hasSearched, shown, obstacle] = [false, /** @type {string[]} */ ([]), ""];
  for (let tries = 0; tries === 0 || now() - began < Math.max(timeout, 2 * OPTION.beforeSearch); tries += 1) {
    const { isFound, isChosen, labels, canSearch } = await evaluateIn({ frame }, findOption, choice);
    if (isChosen) return;
    if (!hasSearched) shown = labels;
    if (isFound) {
      obstacle = (await ifActionable(frame, "click", tries, clickAt))?.obstacle ?? "";
      if (!obstacle) return;
    } else if (canSearch && !hasSearched && now() - began > OPTION.beforeSearch) {
      hasSearched = true;
      // A line break would choose whichever option is first.
      await keyboard(choice.replace(/\s+/g, " "), "type");
    }
    await sleep(OPTION.interval);
  }
  await keyboard("Escape");
  if (obstacle) throw new TapError("not_actionable", `cannot select in ${name}: its option ${obstacle}`);
  const listed = shown.slice(0, MAX_LISTED).map((label) => JSON.stringify(label));
  const has = listed.length
    ? `it has ${listed.join(", ")}${shown.length > MAX_LISTED ? ", ..." : ""}`
    : "it shows none";
  throw new TapError("not_found", `cannot select in: ${name} has no option ${JSON.stringify(choice)} (${has})`);
}
