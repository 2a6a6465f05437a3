// Time zones as feeds write them. A name that stands for several offsets, as IST and AST do, is not listed.

/** Zone abbreviations, by their hours east of UTC. The North American ones are as RFC 822 defines them. */
const NAMES = {
  "-10": "HST",
  "-9": "AKST",
  "-8": "PST AKDT",
  "-7": "MST PDT",
  "-6": "MDT",
  "-5": "EST CDT COT PET",
  "-4": "EDT CLT VET BOT",
  "-3.5": "NST",
  "-3": "ADT ART BRT CLST UYT",
  "-2.5": "NDT",
  "-2": "BRST",
  0: "Z UT UTC GMT WET",
  1: "CET MET MEZ WEST WAT",
  2: "CEST CEDT MEST MESZ EET SAST CAT",
  3: "EEST MSK EAT TRT IDT",
  3.5: "IRST",
  5: "PKT",
  5.75: "NPT",
  7: "ICT WIB",
  8: "HKT SGT MYT PHT AWST WITA",
  9: "JST KST WIT",
  9.5: "ACST",
  10: "AEST",
  10.5: "ACDT",
  11: "AEDT",
  12: "NZST",
  13: "NZDT",
};

const HOURS = new Map(
  Object.entries(NAMES).flatMap(([hours, names]) => names.split(" ").map((name) => [name, Number(hours)])),
);
const OFFSET = /^(?<name>[a-z]+)? ?(?<sign>[-+])(?<hours>\d\d?)(?::?(?<minutes>[0-5]\d))?(?: [a-z]{1,5})?$/i;
const MAX_HOURS = 14;

/**
 * What is known of the date that a zone belongs to.
 * @typedef {{language: string, isRfc822: boolean}} ZoneContext
 */

/**
 * @param {string} name
 * @param {ZoneContext} context
 */
function namedHours(name, { language, isRfc822 }) {
  // RFC 822 makes CST Chicago's time, but Chinese feeds mean Beijing's.
  if (name === "CST") return isRfc822 && !/^zh\b/i.test(language) ? -6 : undefined;
  // Bangladesh has a BST too.
  if (name === "BST") return /^(?:en[-_](?:gb|uk)|cy|gd)\b/i.test(language) ? 1 : undefined;
  return HOURS.get(name);
}

/**
 * Minutes east of UTC, or null if the zone is unknown or ambiguous.
 * @param {string} zone As "CEST", "+0200" or "GMT+2".
 * @param {ZoneContext} context
 */
export function zoneOffset(zone, context) {
  const parts = OFFSET.exec(zone)?.groups;
  if (!parts) {
    const hours = namedHours(zone.toUpperCase(), context);
    return hours === undefined ? null : hours * 60;
  }
  if (Number(parts.hours) > MAX_HOURS) return null;
  const offset = (parts.sign === "-" ? -1 : 1) * (Number(parts.hours) * 60 + Number(parts.minutes ?? 0));
  // A name before an offset is either its base, as in "GMT+2", or must agree with it.
  const named = parts.name ? HOURS.get(parts.name.toUpperCase()) : 0;
  return named === 0 || (named !== undefined && named * 60 === offset) ? offset : null;
}
