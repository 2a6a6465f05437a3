// The entry point that `page.record` runs in the page.
import { readCell } from "./cells.js";
import { readLabelled } from "./labelled.js";
import { findLabel, labelsIn } from "./labels.js";
import { openView } from "./view.js";

/** @import { ElementRule } from "../../plan.js" */
/** @import { Cell } from "./cells.js" */
/** @import { Settings } from "./view.js" */

/**
 * @param {Settings & {rules: ElementRule[]}} query
 * @returns {{url: string, heading: string, cells: Cell[], hasLabel: boolean[], linked: string[]}} `hasLabel` says, for
 *   each rule, whether its label is on the page. `linked` is the page's JSON-LD, if a rule wants it.
 */
export function readRecord(query) {
  const view = openView(query);
  const labels = query.rules.some((rule) => rule.label) ? labelsIn([view.root.documentElement]) : [];
  const found = query.rules.map((rule) => {
    const scope = rule.within ? view.root.querySelector(rule.within) : view.root.documentElement;
    if (!scope || rule.linked) return { cell: null, hasLabel: false };
    if (!rule.label) return { cell: readCell(scope, rule, view), hasLabel: false };
    const label = findLabel(labels, rule.label, scope, view);
    return { cell: label ? readLabelled(label, rule, view) : null, hasLabel: Boolean(label) };
  });
  const scripts = query.rules.some((rule) => rule.linked)
    ? document.querySelectorAll('script[type="application/ld+json"]')
    : [];
  return {
    url: location.href,
    heading: (view.root.querySelector("h1")?.textContent ?? document.title).trim(),
    cells: found.map(({ cell }) => cell),
    hasLabel: found.map(({ hasLabel }) => hasLabel),
    linked: [...scripts].map((script) => script.textContent ?? ""),
  };
}
