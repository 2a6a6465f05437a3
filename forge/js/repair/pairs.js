// Finds the items that the old page and the new one both have.
import { fold, share, topBy } from "../common.js";
import { isBlank, profileOf } from "./likeness.js";

/** @import { Candidate, OldColumn } from "./candidates.js" */
/** @typedef {[old: number, fresh: number][]} Pairs */

/** A column tells items apart if this share of its values differ. */
const MIN_VARIETY = 0.7;

/**
 * Pairs the items by the column that pairs the most. Two items may share one value, such as their author, so a pair must
 * agree in half of the columns that tell items apart.
 * @type {(columns: OldColumn[], candidates: Candidate[][]) => Pairs}
 */
export function pairItems(columns, candidates) {
  const telling = [...columns.keys()].filter((at) => {
    const { kind, variety, fill } = profileOf(columns[at].values);
    return (
      variety >= MIN_VARIETY &&
      fill > 0.5 &&
      kind !== "date" &&
      (kind !== "number" || /(^|_)id$/.test(columns[at].name))
    );
  });
  /** @type {(pair: Pairs[0]) => boolean} */
  const isOneItem = ([old, fresh]) => {
    const agrees = (/** @type {number} */ at) =>
      !isBlank(columns[at].values[old]) &&
      candidates[at].some(({ values }) => fold(values[fresh]) === fold(columns[at].values[old]));
    return share(telling, agrees) >= 0.5;
  };
  const all = telling.flatMap((at) => {
    const known = Map.groupBy(columns[at].values.keys(), (index) => fold(columns[at].values[index]));
    known.delete("");
    return candidates[at].map(({ values }) => {
      const counts = Map.groupBy(values, fold);
      const isOne = (/** @type {unknown} */ value) =>
        known.get(fold(value))?.length === 1 && counts.get(fold(value))?.length === 1;
      return /** @type {Pairs} */ (
        values.flatMap((value, index) => (isOne(value) ? [[known.get(fold(value))?.[0], index]] : []))
      );
    });
  });
  const [best = []] = topBy(
    topBy(all, telling.length * 2, (pairs) => pairs.length).map((pairs) => pairs.filter(isOneItem)),
    1,
    (pairs) => pairs.length,
  );
  return best.length >= Math.min(2, columns[0].values.length) ? best : [];
}
