// Says when the forge's choice is in doubt, and what else the user might have meant.
import { overlapOf } from "./compare.js";

/** @import { Draft } from "./draft/check.js" */
/** @import { Strategy } from "./types.js" */
/** @typedef {{message: string, alternatives: object[]}} Doubt */

/** Another list is a rival if it has this share of the chosen one's score. */
const RIVAL_SHARE = 0.6;
/** Below this score, a list is a small part of its page, so any other is a rival. */
const LOW_SCORE = 0.1;
/** Two strategies read the same list if they share this much of their rows. */
const SAME_LIST_OVERLAP = 0.5;
const MAX_ALTERNATIVES = 3;

/**
 * @param {Strategy[]} strategies The chosen one first.
 * @param {Draft} draft
 * @returns {Doubt | undefined}
 */
export function doubtOf([chosen, ...others], { isFirst }) {
  const values = chosen.columns.flatMap((column) => column.values);
  const isLow = chosen.score < LOW_SCORE;
  const isRival = (/** @type {Strategy} */ other) =>
    (isLow || other.score >= chosen.score * RIVAL_SHARE) &&
    overlapOf(other, values) < SAME_LIST_OVERLAP &&
    other.rows > 1;
  const rivals = chosen.isRecord ? [] : others.filter(isRival).slice(0, MAX_ALTERNATIVES);
  const messages = [
    rivals.length > 0 &&
      "the page has other lists. If the sample is not the one you mean, forge again with the --key of an alternative, or with --example title=VALUE",
    rivals.length === 0 &&
      isLow &&
      "the list is a small part of the page. If the sample is not what you mean, forge again with --example title=VALUE",
    !isFirst && "the address is a later page of its list, so every run starts there",
  ].filter(Boolean);
  const alternatives = rivals.map(({ key, rows, columns }) => ({
    key,
    rows,
    first: columns.slice(0, 3).map((column) => column.values[0]),
  }));
  return messages.length ? { message: messages.join("; "), alternatives } : undefined;
}
