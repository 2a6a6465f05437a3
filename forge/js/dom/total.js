// Learns how a page states its number of items. A wrong total would make every run `incomplete`, so a number must agree
// with the rows or the pager, or else count something that can only be the list's items.
import { COUNT, countOf, ESTIMATE, statedTotal } from "../../../stdlib/plans/totals.js";
import { countDistinct, fold } from "../common.js";

/** The ways to write a count with what it counts: "130 tickets", "Tickets (130)" or "Total: 130", and "共130条". */
const FORMS = [
  {
    text: new RegExp(
      `(?<![\\d.,:/$€£-])(?<count>${COUNT}) ?(?<word>[条條件个個개건]|(?:total |matching |open )?\\p{L}{3,20})`,
      "gu",
    ),
    before: false,
  },
  { text: new RegExp(`(?<word>\\p{L}{3,20})(?: \\(|: ?)(?<count>${COUNT})(?![\\d.,:/-]*\\d)`, "gu"), before: true },
];
const ITEMS =
  /^(total|results?|items?|rows?|records?|entries|matches|hits|products?|ergebnisse|treffer|résultats|resultados|risultati|resultaten|результат\p{L}*|[条條件건])$/iu;
const NOT_A_TOTAL = /per\b|pro seite|par page|\btop \d|\bselected\b|每页|\bpages?\b(?!.*\d.*\d)/i;
const NOT_ITEMS = /^(pages?|seiten?|next|last|and|von|ago|(second|minute|hour|day|week|month|year)s?)$/i;

const NAME = /^\p{Lu}.*[^sSn]$|^\p{Lo}{3}/u;
const MAX_WORDS = 8;
const MAX_LEAD_LENGTH = 20;

/** A word without a plural's ending, so that the pattern also finds "1 entry". @param {string} word */
const stemOf = (word) => word.replace(/(?<=...)(ies|es|s|en|e)$/, "");

/**
 * Returns a plan's `total`, if the page states one that needs a pattern.
 * @param {{counts: string[], pager: {href?: string, hasButton: boolean, last?: number, isFirst: boolean}}} seen
 * @param {number} rows
 * @param {string} title The page's.
 */
export function totalPattern({ counts, pager }, rows, title) {
  if (statedTotal(counts, { rows: [rows] }) || !pager.isFirst) return undefined;
  const texts = counts.filter((text) => !ESTIMATE.test(text) && !NOT_A_TOTAL.test(text));
  const stated = FORMS.flatMap(({ text: form, before }) =>
    texts.flatMap((text) =>
      [...text.matchAll(form)].flatMap(({ groups: { word, count } = {}, index }) => {
        // A number before a name is a street's or a citation's, and one deep in a sentence is about something else.
        const isPlain = text.split(" ").length <= MAX_WORDS || index < MAX_LEAD_LENGTH;
        return isPlain && (before || ITEMS.test(word) || !NAME.test(word))
          ? { word, count: countOf(count), before }
          : [];
      }),
    ),
  ).filter(({ word }) => !NOT_ITEMS.test(word));

  const goesOn = Boolean(pager.href || pager.hasButton);
  const fitsPager = (/** @type {number} */ count) =>
    goesOn ? pager.last !== undefined && Math.ceil(count / rows) === pager.last : count === rows;
  const counted = stated.filter(({ word, count }) => {
    const noun = word.split(" ").at(-1) ?? "";
    return (
      count > rows && (ITEMS.test(noun) || (goesOn && /s$/i.test(noun) && fold(title).includes(fold(stemOf(noun)))))
    );
  });
  const candidates = [
    ...stated.filter(({ count }) => fitsPager(count)),
    ...(countDistinct(counted.map(({ count }) => count)) === 1 ? counted : []),
  ];
  const patterns = candidates.map(({ word, count, before }) => {
    const digits = String.raw`(\d[\d,.]*)`;
    return { count, pattern: before ? `${word}\\W+${digits}` : `${digits} ?${stemOf(word)}` };
  });
  return patterns.find(({ pattern, count }) => statedTotal(counts, { pattern, rows: [] })?.total === count)?.pattern;
}
