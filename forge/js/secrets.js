// Keeps credentials out of reports and drafts, which are read by models and committed to repositories. A credential is
// recognized by its name, or because its value was seen under such a name in a cookie, in storage or in a reply.

import { CERTAIN, HARMLESS, KEY, LIKELY } from "../../runtime/base/credential-names.js";
import { leavesOf } from "../../stdlib/plans/paths.js";
import { decode } from "../../stdlib/plans/template.js";
import { isRecord, snakeCase } from "./common.js";

const REDACTED = "[hidden]";
const JWT = /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g;
/** A shorter value is not treated as a credential, since it could match ordinary text by chance. */
const MIN_SECRET_LENGTH = 8;
/** A value with no digit must be longer, since it may be an ordinary word. */
const MIN_DIGITLESS_SECRET_LENGTH = 12;

/** @param {string | number} name */
export function isSecretName(name) {
  const words = snakeCase(String(name));
  return (CERTAIN.test(words) || LIKELY.test(words)) && !HARMLESS.test(words);
}

/**
 * Whether a value looks like a token: long, with a digit and no spaces, and not a URL or a date.
 * @param {string} value
 */
const isOpaque = (value) =>
  /^[\w+/=.%~:-]{16,}$/.test(value) && /\d/.test(value) && !/^https?:|^\d{4}-\d\d-/.test(value);

/** @type {(name: string, value: string) => boolean} */
const isSecretParameter = (name, value) =>
  value !== "" && (isSecretName(name) || (KEY.test(snakeCase(name)) && isOpaque(value)));

/** The names of the credentials in an address's query. @param {string} url */
export function secretParameters(url) {
  const pairs = [...(URL.parse(url)?.searchParams ?? [])];
  return [...new Set(pairs.filter(([name, value]) => isSecretParameter(name, value)).map(([name]) => name))];
}

/** @param {string} text */
export function parsedOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * The credentials in some data, each with its path.
 * @param {unknown} data
 * @returns {{path: import("./types.js").Path, value: string}[]}
 */
export function secretsIn(data) {
  return leavesOf(data).filter(({ path, value }) => {
    if (typeof value !== "string" || value.length < MIN_SECRET_LENGTH || /\s/.test(value)) return false;
    const isNamed =
      isSecretName(path.at(-1) ?? "") && (value.length >= MIN_DIGITLESS_SECRET_LENGTH || /\d/.test(value));
    return isNamed || value.search(JWT) === 0 || (path.some(isSecretName) && isOpaque(value));
  });
}

/**
 * Reads the open page's storage and cookies. Returns the contents of storage (`places`), the names of the cookies that
 * may authenticate (`cookies`), and the values to redact (`values`).
 * @param {import("../../stdlib/tap.js").Page} page
 * @param {boolean} isBrowser Storage is empty where no script runs.
 */
export async function storedCredentials(page, isBrowser) {
  const stored = async (/** @type {"local" | "session"} */ type) => {
    const entries = Object.entries(isBrowser ? await page.storage(type).catch(() => ({})) : {});
    return Object.fromEntries(entries.map(([key, value]) => [key, parsedOrText(value)]));
  };
  const cookies = await page.cookies().catch(() => []);
  const places = { localStorage: await stored("local"), sessionStorage: await stored("session") };
  const authCookies = cookies.filter((cookie) => cookie.httpOnly || isSecretName(cookie.name));
  const values = [
    ...cookies.filter(
      (cookie) => isOpaque(cookie.value) || (authCookies.includes(cookie) && cookie.value.length >= MIN_SECRET_LENGTH),
    ),
    ...secretsIn(places),
  ];
  return { places, cookies: authCookies.map((cookie) => cookie.name), values: values.map((secret) => secret.value) };
}

/**
 * Every URL-encoded and decoded form of some credentials that a page might use, the longest first.
 * @param {string[]} values
 */
export function encodingsOf(values) {
  const decoded = values.map(decode);
  const encoded = [...values, ...decoded].map((value) => encodeURIComponent(value.toWellFormed()));
  const all = [...values, ...decoded, ...encoded, ...encoded.map((value) => value.replaceAll("%20", "+"))];
  return [...new Set(all)].filter((value) => value.length >= MIN_SECRET_LENGTH).sort((a, b) => b.length - a.length);
}

/**
 * Returns a copy of some data with its credentials redacted.
 * @param {any} value
 * @param {string[]} secrets
 * @returns {any}
 */
export function scrub(value, secrets) {
  if (Array.isArray(value)) return value.map((item) => scrub(item, secrets));
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([name, child]) => {
      return [
        scrub(name, secrets),
        child && typeof child === "string" && isSecretName(name) ? REDACTED : scrub(child, secrets),
      ];
    });
    return Object.fromEntries(entries);
  }
  if (typeof value !== "string") return value;
  return secrets
    .reduce((text, secret) => text.replaceAll(secret, REDACTED), value)
    .replace(JWT, REDACTED)
    .replace(/(?<=:\/\/)[^/@\s]+@/g, "")
    .replace(/([?&#])([\w.-]+)=([^&#\s]+)/g, (all, mark, name, parameterValue) => {
      return isSecretParameter(name, parameterValue) ? `${mark}${name}=${REDACTED}` : all;
    });
}
