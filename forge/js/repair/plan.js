// Puts what a repair has found into the plan that there was.

/** @import { ListPlan, RecordPlan } from "../../../stdlib/plan.js" */
/** @import { Row } from "../../../stdlib/tap.js" */
/**
 * @typedef {object} Before What is known of a tap from when it worked.
 * @property {ListPlan & RecordPlan} [plan] A tap that was written as code has none.
 * @property {Row[]} rows Those of its first page.
 * @property {Document} [page]
 * @property {Record<string, import("./marks.js").Marks>} [marks] Each column's, on that page.
 * @property {boolean} [mayLoseColumns] Whether someone is there to be told that a column is gone.
 */

/**
 * A plan that reads from a new source. What the user may have chosen stays: the key, the login, and one page only.
 * @type {(old: Before["plan"], source: import("../types.js").Source, columns: ListPlan["columns"]) => ListPlan & RecordPlan}
 */
export function withSource(old, source, columns) {
  const opensPage = source.url !== undefined && (!source.request || source.request.auth);
  const kept = {
    key: old?.key,
    signedIn: opensPage ? old?.signedIn : undefined,
    next: old?.next === false ? /** @type {const} */ (false) : source.next,
  };
  return JSON.parse(JSON.stringify({ ...source, ...kept, columns }));
}

/** @param {Before["plan"]} plan */
export const readsData = (plan) => Boolean(plan && (plan.request || plan.call || plan.state || plan.linked));
