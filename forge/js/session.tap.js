// Makes a plan of the steps that were taken in a session, or at a window. It sends nothing, and acts on nothing.
//
// Steps that write come back as a draft. Steps that only read come back for `inspect`, which finds the list.
import { changeBetween, quotation } from "../../stdlib/plans/steps/answers.js";
import { lookAtPage } from "../../stdlib/plans/steps/in-page.js";
import { argumentsIn, withoutLogins } from "../../stdlib/plans/template.js";
import { addressTemplate, markedArguments } from "./arguments.js";
import { failure, truncate } from "./common.js";
import { credentialsIn } from "./credentials.js";
import { writeSteps } from "./draft/write.js";
import { sendsOf } from "./session/intent.js";
import { Marks } from "./session/marks.js";
import { successOf } from "./session/success.js";
import { afterSignIn, refusalOf, refuseScripted, valuesOf, withOutcomes, withoutRetries } from "./session/tidy.js";

/** @import { Look, Submission, TakenStep } from "../../stdlib/steps.js" */
/** @import { Page } from "../../stdlib/tap.js" */
/** @import { Argument } from "./arguments.js" */
/** @import { Done } from "./session/tidy.js" */
/** @typedef {{url: string, steps: TakenStep[], submissions: Submission[], look: Look | null}} Session */

/** In milliseconds: how long the page is given to finish showing what the last step did. */
const SETTLE = { timeout: 5000, idle: 500 };
const MAX_LISTED_VALUES = 8;

/** @type {(page: Page) => Promise<Look>} */
async function lookNow(page) {
  await page.waitForNetwork(SETTLE.timeout, SETTLE.idle);
  return page.eval(lookAtPage);
}

/** @type {(marked: Argument[], used: string[], steps: Done[]) => void} */
function requirePlaced(marked, used, steps) {
  const missing = marked.find(({ name }) => !used.includes(name));
  if (!missing) return;
  const entered = steps.flatMap(({ value, target }) => (target && value) || []).slice(0, MAX_LISTED_VALUES);
  const hint = entered.length
    ? `Give it just as it was entered: ${entered.map((text) => JSON.stringify(truncate(text, 60))).join(", ")}.`
    : "`tap page steps` shows the steps.";
  throw failure("usage", `no step entered or chose the value of --arg ${missing.name}`, hint);
}

/** The address that the steps led to, if opening it does the same as taking them. @type {(steps: Done[], marked: Argument[]) => string | undefined} */
function addressOfResult(steps, marked) {
  const { after, writes } = steps[steps.length - 1];
  const url = URL.parse(after?.url ?? "");
  if (!url || url.href === steps[0].before?.url || writes.length) return undefined;
  const text = [...new URLSearchParams(`_=${url.href.replace(/[&=]/g, " ")}`).values()].join("");
  return [...valuesOf(steps), ...marked.map(({ value }) => value)].every((value) => text.includes(value))
    ? url.href
    : undefined;
}

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Make a plan of the steps that were taken",
  intent: "read",
  args: {
    session: { type: "object", required: true, description: "Its address, its steps and what the page sent" },
    marks: { type: "object", default: {}, description: "Values that are to become arguments, by name" },
    intent: { choices: ["read", "write"], description: "What the steps do, where the forge is not to decide" },
    site: { required: true, description: "The draft's site" },
    name: { required: true, description: "The draft's name" },
    secret_prefix: { default: "", description: "What the names of the draft's secret arguments begin with" },
  },

  async run(page, { session, marks, intent, site, name, secret_prefix }) {
    const { url: opened, steps: taken, submissions, look } = /** @type {Session} */ (session);
    const marked = markedArguments(marks);
    const texts = marked.map(({ value }) => value);
    const all = withOutcomes(taken, submissions, look ?? (await lookNow(page)));
    if (all.length === 0)
      throw failure(
        "usage",
        "no step has been taken since the page was opened",
        "Click and type first. For a page as it is, use `tap forge URL`.",
      );
    refuseScripted(taken, all);
    const own = afterSignIn(all, texts);
    const url = own.length < all.length ? (own[0].before?.url ?? opened) : opened;
    const tidy = withoutRetries(own);
    const sends = sendsOf(tidy, texts, intent);
    const last = sends.findLastIndex(Boolean);
    const steps = last < 0 ? tidy : tidy.slice(0, last + 1);
    const placer = new Marks(marked, steps);
    const planned = steps.map((step, at) => placer.step(step, sends[at]));
    const credentials = credentialsIn(opened, secret_prefix);
    const inAddress = marked.filter((mark) => !argumentsIn(planned).includes(mark.name));
    const address = addressTemplate(withoutLogins(url), { marked: inAddress, others: [], isRecord: true, credentials });
    requirePlaced(marked, argumentsIn([planned, address.template]), steps);
    const warnings = taken.some(({ action }) => action === "eval")
      ? ["the scripts that were run are no part of the tap"]
      : [];
    const final = steps[steps.length - 1];
    const refused = refusalOf(final, valuesOf(steps));
    if (last < 0) {
      const isQuestion =
        intent === "read" ||
        !final.after ||
        !refused ||
        changeBetween(final.before, final.after).hasMoved ||
        final.isSearch;
      if (!isQuestion || final.after?.invalid)
        throw failure(
          "refused",
          `the page refused the steps: ${quotation(refused ?? [String(final.after?.invalid)])}`,
          "Do them so that it takes them, and forge again.",
        );
      if (Object.keys(placer.added).length)
        throw failure(
          "usage",
          "steps that only read can take no password and no file",
          "Sign in with `tap login` first. If they write, add --intent write.",
        );
      return { url, steps: planned, result: addressOfResult(steps, marked), warnings };
    }
    if (refused)
      throw failure(
        "refused",
        `the site refused the steps, so there is no success to learn: ${quotation(refused)}`,
        "Do them so that it takes them, and forge again.",
      );
    const login = credentials.login && `{{${credentials.login.argument}}}`;
    const plan = {
      url: address.template,
      login,
      steps: planned,
      success: successOf(final, marked, [...valuesOf(steps), ...texts]),
    };
    const args = [...marked, ...address.args.filter(({ isSecret }) => isSecret)];
    const urls = [
      url,
      ...steps.flatMap(({ before, after, writes }) => [before?.url, after?.url, ...writes.map((write) => write.url)]),
    ];
    const draft = writeSteps({
      site,
      name,
      plan,
      args,
      added: placer.added,
      urls: urls.filter((it) => it !== undefined),
    });
    return { draft, plan: { kind: "write", ...plan }, clues: steps.map(({ others = [] }) => others), warnings };
  },
};
