// Parses a feed's dates to the right instant, or null. `Date.parse` is not used, since beyond ISO 8601 it guesses, by
// the engine's own rules and in the machine's time zone.
import { zoneOffset } from "./zones.js";

/** Month names in English, German, French, Spanish, Italian, Portuguese and Dutch, without accents. */
const MONTHS = [
  "january januar janvier enero gennaio janeiro januari",
  "february februar fevrier febrero febbraio fevereiro februari",
  "march marz mrz mars marzo marco maart mrt",
  "april avril abril aprile",
  "may mai mayo maggio maio mei",
  "june juni juin junio giugno junho",
  "july juli juillet julio luglio julho",
  "august aout agosto augustus",
  "september septembre septiembre settembre setembro",
  "october oktober octobre octubre ottobre outubro",
  "november novembre noviembre novembro",
  "december dezember decembre diciembre dicembre dezembro",
].map((names) => names.split(" "));

const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er|\.)?`;
const MONTH = String.raw`(?<name>[a-z]{3,})\.?`;
const YEAR = String.raw`(?<year>\d{4})`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,]\d+)?)?(?: ?(?<half>[ap])\.?m\b\.?)?`;
const ZONE = "(?: ?(?<zone>[-+a-z][-+:a-z0-9 ]*?))?";
const TIME = `(?:(?:t|,? (?:at |- )?)${CLOCK}${ZONE}| ?(?<dayZone>z|gmt|utc?| [-+][0-9:]{4,5}))?`;

const form = (/** @type {string} */ source) => new RegExp(`^${source}$`, "i");
const RFC_822 = form(String.raw`${DAY}(?: de |[- ])${MONTH}(?: de |,? |-)(?<year>\d{4}|\d\d(?= \d\d?:))${TIME}`);
const FORMS = [
  RFC_822,
  form(String.raw`${YEAR}[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)${TIME}`),
  form(String.raw`${YEAR} ?年 ?(?<month>\d\d?) ?月 ?(?<day>\d\d?) ?日${TIME}`),
  form(String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)t(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d)?${ZONE}`),
  form(`${MONTH} ${DAY},? ${YEAR}${TIME}`),
  form(`${MONTH} ${DAY} ${CLOCK}${ZONE} ${YEAR}`),
  form(String.raw`(?<first>\d\d?)(?<separator>[-/.]) ?(?<next>\d\d?)\k<separator> ?${YEAR}${TIME}`),
];
const WEEKDAY = /^[\p{L}\p{M}-]+\.?(?:, ?| )/u;
/** Generators write the year 1 for a date that they lack. */
const MIN_YEAR = 1000;

/** @typedef {Record<string, string | undefined>} Fields */

/**
 * The month that a name or its abbreviation stands for, from 1. NaN if it fits none, or several.
 * @param {string} name
 */
function monthNamed(name) {
  const fitting = MONTHS.filter((names) => names.some((full) => full.startsWith(name.toLowerCase())));
  return fitting.length === 1 ? MONTHS.indexOf(fitting[0]) + 1 : Number.NaN;
}

/**
 * The month and the day. They are NaN where their order is in doubt, as in "03/04/2026".
 * @param {Fields} fields
 * @param {string} language
 */
function monthAndDay({ name, month, day, first, next, separator }, language) {
  if (first === undefined) return [name ? monthNamed(name) : Number(month), Number(day)];
  const [a, b] = [Number(first), Number(next)];
  if (b > 12) return [a, b];
  // Only English puts the month first in a date with dots.
  const isDayFirst = a > 12 || a === b || (separator === "." && /^(?!en)[a-z]{2}\b/i.test(language));
  return isDayFirst ? [b, a] : [Number.NaN, Number.NaN];
}

/**
 * The start of the day in UTC, in milliseconds. Null if there is no such day.
 * @param {Fields} fields
 * @param {string} language
 */
function startOfDay(fields, language) {
  let year = Number(fields.year);
  // RFC 2822's rule for two digits.
  if (fields.year?.length === 2) year += year < 50 ? 2000 : 1900;
  const [month, day] = monthAndDay(fields, language);
  const date = new Date(Date.UTC(year, month - 1, day));
  return year >= MIN_YEAR && date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : null;
}

/**
 * Seconds since midnight. Null if there is no such time.
 * @param {Fields} fields
 */
function secondsOfDay({ hour = "0", minute = "0", second = "0", half }) {
  let hours = Number(hour);
  if (half) {
    const isAfternoon = half.toLowerCase() === "p";
    if (isAfternoon ? hours === 0 : hours > 12) return null;
    if (hours <= 12) hours = (hours % 12) + (isAfternoon ? 12 : 0);
  }
  const seconds = hours * 3600 + Number(minute) * 60 + Number(second);
  return Number(minute) < 60 && Number(second) <= 60 && seconds <= 24 * 3600 ? seconds : null;
}

/**
 * The fields of the first form that fits, with or without a weekday in any language.
 * @param {string} text
 */
function matchForm(text) {
  const plain = text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("\u2212", "-")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/ ?\([^()]*\)$/, "");
  for (const candidate of [plain, plain.replace(WEEKDAY, "")]) {
    for (const pattern of FORMS) {
      const fields = pattern.exec(candidate)?.groups;
      if (fields) return { fields, isRfc822: pattern === RFC_822 };
    }
  }
  return null;
}

/**
 * Formats a date as `2026-02-01T09:30:00Z`. A day alone means its midnight in UTC. A time with no zone is ambiguous,
 * and returns null.
 * @param {string | null | undefined} text
 * @param {string} [language] The feed's language tag.
 */
export function feedTime(text, language = "") {
  const match = matchForm(text ?? "");
  if (!match) return null;
  const { fields, isRfc822 } = match;
  const zone = fields.hour === undefined ? (fields.dayZone?.trim() ?? "UTC") : (fields.zone ?? "");
  const offset = zoneOffset(zone, { language, isRfc822 });
  const day = startOfDay(fields, language);
  const seconds = secondsOfDay(fields);
  if (offset === null || day === null || seconds === null) return null;
  return new Date(day + (seconds - offset * 60) * 1000).toISOString().replace(".000Z", "Z");
}
