// Finds each old column in a list of the new page. The same items' values prove a column. Where the items are all new,
// its look and its label must agree, and no other field may come near.
import { countDistinct, fold, share, sum, topBy } from "../common.js";
import { isBlank, likeness, profileOf } from "./likeness.js";
import { evidenceOf } from "./marks.js";

/** @import { Rule } from "../../../stdlib/plan.js" */
/** @import { Candidate, OldColumn } from "./candidates.js" */
/** @import { Pairs } from "./pairs.js" */
/** @typedef {{candidate: Candidate, score: number, agreement?: number}} Scored */
/**
 * @typedef {object} Match
 * @property {OldColumn} old
 * @property {Rule} [rule]
 * @property {any[]} [values]
 * @property {import("./marks.js").Marks} [marks]
 * @property {number} score
 * @property {number} [agreement] The share of the common items that have their old value.
 * @property {string} [doubt] Why it has no rule.
 */

/** A candidate needs this score, and this much more than the next field's. */
const SURE = { score: 0.72, margin: 0.1 };
/** What adds to a candidate's score: being the column's own rule, and giving the same items their values. */
const EVIDENCE = { oldRule: 0.15, sameValues: 1 };
const MIN_AGREEMENT = 0.6;
/** A figure that ticks stays within this share of itself, or within this much. */
const TICK = { share: 0.2, amount: 2 };
const RELATIVE_TIME = /\bago\b|^(just now|today|yesterday)|^vor |^il y a|^hace |前$|назад/i;

/** @type {(old: any, fresh: any) => number} */
function sameness(old, fresh) {
  if (typeof old === "number")
    return old === fresh ? 1 : 0.8 * Number(Math.abs(old - fresh) <= Math.max(TICK.amount, Math.abs(old) * TICK.share));
  if (fold(old) === fold(fresh)) return String(old) === String(fresh) ? 1 : 0.95;
  const dayOf = (/** @type {unknown} */ text) =>
    /\d{4}|\d\/\d/.test(String(text)) && String(text).length > 7 ? Date.parse(String(text)) : Number.NaN;
  return /^https?:/.test(old) ? 0 : 0.8 * Number(Math.abs(dayOf(old) - dayOf(fresh)) < 864e5);
}

/** An old column's candidates, the best first. @type {(old: OldColumn, candidates: Candidate[], pairs: Pairs) => Scored[]} */
function scored(old, candidates, pairs) {
  const profile = profileOf(old.values);
  const known = pairs.filter(([at]) => !isBlank(old.values[at]));
  const isTicking = share(old.values, (value) => RELATIVE_TIME.test(value)) > 0.3;
  const all = candidates.map((candidate) => {
    const looks = likeness(profile, profileOf(candidate.values));
    const score =
      looks +
      Math.min(1, 2 * looks) *
        (evidenceOf(old.name, old.marks, candidate.marks) + (candidate.isOld ? EVIDENCE.oldRule : 0));
    if (known.length === 0 || isTicking) return { candidate, score: candidate.needsProof ? 0 : score };
    const agreement =
      sum(
        known.map(([at, index]) =>
          isBlank(candidate.values[index]) ? 0 : sameness(old.values[at], candidate.values[index]),
        ),
      ) / known.length;
    // A site may move its records to new addresses, but it does not give them other names.
    const ifOther = profile.kind === "url" && !candidate.needsProof ? score : Math.min(score, SURE.score) / 2;
    return {
      candidate,
      agreement,
      score: agreement >= MIN_AGREEMENT ? score / 4 + EVIDENCE.sameValues * (0.4 + agreement) : ifOther,
    };
  });
  return topBy(all, all.length, ({ score }) => score);
}

/** Whether two candidates read one thing, or one a part of the other. @type {(a: any[], b: any[]) => boolean} */
function areOneField(a, b) {
  const both = [...a.keys()].filter((at) => !isBlank(a[at]) && !isBlank(b[at]));
  const isWithin = (/** @type {number} */ at) =>
    typeof a[at] === "string"
      ? fold(a[at]).includes(fold(b[at])) || fold(b[at]).includes(fold(a[at]))
      : String(a[at]) === String(b[at]);
  return share(both, isWithin) > 0.8;
}

/** @param {any[]} values */
const sampleOf = (values) => JSON.stringify(values.find((value) => !isBlank(value))).slice(0, 60);

/**
 * Gives each column its field, the surest first, so that a field which is one column's is no rival for another.
 * @type {(columns: OldColumn[], candidates: Candidate[][], pairs: Pairs) => Match[]}
 */
export function matchColumns(columns, candidates, pairs) {
  const ranked = columns.map((old, at) => scored(old, candidates[at], pairs));
  /** @type {Match[]} */
  const matches = [];
  const isSame = (/** @type {any[]} */ a, /** @type {any[]} */ b) =>
    share(a, (value, at) => fold(value) === fold(b[at])) > 0.9;
  for (const at of topBy([...columns.keys()], columns.length, (index) => ranked[index][0]?.score ?? 0)) {
    const old = columns[at];
    const isTaken = (/** @type {Scored} */ { candidate, agreement = 0 }) =>
      agreement < 0.95 &&
      matches.some(
        (other) => other.values && isSame(other.values, candidate.values) && !isSame(other.old.values, old.values),
      );
    const free = ranked[at].filter((it) => !isTaken(it));
    const best = free.find(({ score, candidate }) => score >= SURE.score && candidate.rule());
    const isProven = Number(best?.agreement) >= 0.95 && countDistinct(old.values) > 1;
    const isRival = (/** @type {Scored} */ { score, candidate }) =>
      best &&
      score > best.score - (isProven ? 0.01 : SURE.margin) &&
      !areOneField(best.candidate.values, candidate.values) &&
      !matches.some((other) => other.values && areOneField(other.values, candidate.values));
    const rival = free.find(isRival);
    const doubt = rival
      ? `it may be ${sampleOf(best?.candidate.values ?? [])} or ${sampleOf(rival.candidate.values)}`
      : `nothing is surely like ${sampleOf(old.values)}${free[0] ? `; the nearest is ${sampleOf(free[0].candidate.values)}` : ""}`;
    const taken = (/** @type {Scored} */ { candidate }) =>
      matches.some((other) => other.values && areOneField(other.values, candidate.values));
    const nearest = best ?? free.find((it) => !taken(it));
    matches[at] =
      best && !rival
        ? {
            old,
            rule: best.candidate.rule(),
            values: best.candidate.values,
            marks: best.candidate.marks,
            score: best.score,
            agreement: best.agreement,
          }
        : { old, score: nearest?.score ?? 0, doubt };
  }
  return matches;
}
