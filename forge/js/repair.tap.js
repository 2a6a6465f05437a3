// Finds what an old tap read on its page as that is now, and gives the plan that reads it. It uses no model.
//
// It runs twice. With `recalls`, it runs on the old recording, and learns the old rows and page; a tap that was written
// as code gets a plan there. Then it runs on the site. repair/ does the finding.
import { argumentsIn, fillAddress, withLogin, withoutLogins } from "../../stdlib/plans/template.js";
import { failure, share } from "./common.js";
import { credentialsIn, revealingTexts } from "./credentials.js";
import { isBlank } from "./repair/likeness.js";
import { findList } from "./repair/list.js";
import { findRecord } from "./repair/record.js";
import { unsure } from "./repair/refusal.js";
import { encodingsOf } from "./secrets.js";
import { originOf, survey } from "./survey.js";
import { Visit } from "./visit.js";

/** @import { Args, Page } from "../../stdlib/tap.js" */
/** @import { Before } from "./repair/plan.js" */
/** @typedef {{kind: string, url: string, values: Args, secrets: string[], prefix: string, before: Before}} Task */

/** The share of a coded tap's cells that a plan must give just as they were. */
const MIN_EXACT_SHARE = 0.9;

/** @type {(page: Page, task: Task) => Promise<{plan: any, urls: string[], fit?: import("./repair/list.js").Fit}>} */
async function find(page, { kind, url: given, values, secrets, prefix, before }) {
  const { plan } = before;
  const template = plan?.url ?? (given || plan?.request?.url);
  const address = template && plan && template !== given ? fillAddress(template, values) : given;
  const [login] = argumentsIn(plan?.login).map((name) => values[name]);
  const credentials = credentialsIn(login ? withLogin(address, login) : address, prefix);
  const used = plan ? argumentsIn(plan) : Object.keys(values);
  const marked = used
    .filter((name) => !secrets.includes(name))
    .map((name) => ({
      name,
      value: Array.isArray(values[name]) ? values[name] : String(values[name]),
      isMarked: true,
    }));
  const question = {
    url: withoutLogins(address),
    others: [],
    marked,
    examples: {},
    template: plan && template !== given ? template : undefined,
    hasAllArguments: true,
  };
  const visit = new Visit(page, (await page.capabilities()).runtime !== "http", credentials);
  visit.route = plan?.steps && { url: question.url, steps: plan.steps, args: values };
  const found = await survey(visit, question);
  if (found.login === "required") throw failure("login_required", "the page asks for a sign-in", "");
  if (Number(found.status) >= 400)
    throw Object.assign(failure("http_status", `the page answered ${found.status}`, ""), { status: found.status });
  const result = await (kind === "record"
    ? findRecord(visit, found, originOf(visit, question, found.url, true), before)
    : findList(visit, found, before));
  const text = JSON.stringify(result.plan);
  if (encodingsOf([...found.secrets, ...revealingTexts(credentials)]).some((secret) => text.includes(secret)))
    throw unsure("the new plan would hold a credential");
  return result;
}

/** Gives a coded tap the plan that does what it did. If none does, its code does more, which a repair would lose. @type {(page: Page, task: Task) => ReturnType<typeof find>} */
async function recoverPlan(page, task) {
  const { rows } = task.before;
  const found = await find(page, task).catch((error) =>
    Promise.reject(error.code === "drift" ? unsure("its code does what no plan can", error.steps) : error),
  );
  const { fit } = found;
  const bare = (/** @type {unknown} */ value) => (isBlank(value) ? "" : JSON.stringify(value).replace(/\s|\\n/g, ""));
  const isExact = fit?.matches.every(
    ({ old, values = [] }) => share(values, (value, at) => bare(value) === bare(old.values[at])) >= MIN_EXACT_SHARE,
  );
  if (
    !fit ||
    !isExact ||
    (fit.strategy.data?.hasPages ? fit.strategy.rows > rows.length : fit.strategy.rows !== rows.length)
  )
    throw unsure("its code changes or leaves out some of what the page holds, and a repair would lose that");
  return found;
}

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Find an old tap's data on its new page",
  intent: "read",
  args: {
    recalls: { type: "boolean", description: "Whether this is the run on the old recording" },
    kind: { choices: ["list", "record"], default: "list", description: "What the tap reads" },
    url: { default: "", description: "The page, where the plan names none" },
    plan: { type: "object", description: "The tap's plan" },
    values: { type: "object", default: {}, description: "The arguments that it was saved with" },
    secrets: { type: "array", default: [], description: "The names of those that are secret" },
    prefix: { default: "", description: "What those names begin with" },
    rows: { type: "array", default: [], description: "The rows that it gave" },
    html: { description: "Its page, as it was" },
    marks: { type: "object", description: "What each column was known by there" },
    attended: { type: "boolean", description: "Whether a column that is plainly gone may become null" },
  },

  async run(page, { recalls, kind, url, plan, values, secrets, prefix, rows, html, marks, attended }) {
    const before = {
      plan,
      rows,
      marks,
      mayLoseColumns: attended && !recalls,
      page: html ? new DOMParser().parseFromString(html, "text/html") : undefined,
    };
    const task = { kind, url, values, secrets, prefix, before };
    if (!recalls) {
      const { plan: repaired, urls } = await find(page, task);
      return { plan: repaired, hosts: [...new Set(urls.map((address) => new URL(address).host))] };
    }
    if (plan)
      before.rows = [
        await (kind === "record" ? page.record(plan, values) : page.list(plan, { ...values, pages: 1 })),
      ].flat();
    const found = plan
      ? await (kind === "list" ? find(page, task).catch(() => undefined) : undefined)
      : await recoverPlan(page, task);
    return {
      plan: plan ?? found?.plan,
      rows: before.rows,
      marks: found?.fit && Object.fromEntries(found.fit.matches.map((match) => [match.old.name, match.marks])),
      html: await page.eval("document.documentElement.outerHTML").catch(() => null),
    };
  },
};
