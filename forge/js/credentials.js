// The credentials in the address that the user gave: a user and password, and keys in the query. Each becomes a
// `secret` argument of the draft.

import { HARMLESS, KEY_IN_USER_URL } from "../../runtime/base/credential-names.js";
import { decode, withLogin } from "../../stdlib/plans/template.js";
import { snakeCase } from "./common.js";
import { secretParameters } from "./secrets.js";

/**
 * @typedef {{argument: string, value: string}} Secret
 * @typedef {object} Credentials
 * @property {string} origin The only origin that `login` is sent to.
 * @property {Secret} [login] Its value is `user:password`.
 * @property {(Secret & {parameter: string})[]} keys
 */

/**
 * Whether a value looks like a generated key: letters mixed with digits, or a long run of letters.
 * @param {string} value
 */
const looksRandom = (value) =>
  /^(?=.*\d)(?=.*[a-z])[\w+/=.~: -]{8,}$/i.test(value) || /^(?=.*[a-z])(?=.*[A-Z])[\w-]{16,}$|^\w{24,}$/.test(value);

/**
 * Finds the login and the API keys in a URL.
 * @param {string} url
 * @param {string} prefix What each argument's name begins with.
 * @returns {Credentials}
 */
export function credentialsIn(url, prefix) {
  const { origin, username, password, searchParams } = new URL(url);
  const secretNames = secretParameters(url);
  const keys = [...new Set(searchParams.keys())].flatMap((parameter) => {
    const [words, value] = [snakeCase(parameter), searchParams.get(parameter) ?? ""];
    const isKey =
      secretNames.includes(parameter) || (KEY_IN_USER_URL.test(words) && !HARMLESS.test(words) && looksRandom(value));
    return isKey ? [{ parameter, argument: prefix + parameter, value }] : [];
  });
  const value = decode(password ? `${username}:${password}` : username);
  return { origin, keys, login: value ? { argument: `${prefix}basic_auth`, value } : undefined };
}

/** @type {(credentials: Credentials) => Secret[]} */
export const secretsOf = ({ login, keys }) => [...(login ? [login] : []), ...keys];

/**
 * The login's password. A login with no password is a token, so it is returned whole.
 * @param {Credentials} credentials
 */
export const passwordOf = ({ login }) => login?.value.slice(login.value.indexOf(":") + 1);

/**
 * The strings that would reveal the credentials, including the Base64 form in the `authorization` header.
 * @param {Credentials} credentials
 */
export function revealingTexts(credentials) {
  const values = secretsOf(credentials).map((secret) => secret.value);
  const login = credentials.login?.value;
  if (!login) return values;
  const bytes = new TextEncoder().encode(login.includes(":") ? login : `${login}:`);
  return [...values, passwordOf(credentials) ?? "", btoa(String.fromCharCode(...bytes))];
}

/**
 * Returns the login if `url` has the origin that it was given for.
 * @type {(url: string, credentials: Credentials) => Secret | undefined}
 */
export const loginFor = (url, { login, origin }) => (new URL(url).origin === origin ? login : undefined);

/**
 * Adds the login to a URL, if it may be sent there.
 * @type {(url: string, credentials: Credentials) => string}
 */
export function urlToFetch(url, credentials) {
  const login = loginFor(url, credentials);
  return login ? withLogin(url, login.value) : url;
}

/**
 * Returns the user's key that a query parameter holds, if any. A page may pass a key on under another name. That counts
 * only if the value looks random, since a short one could match by chance.
 * @type {(name: string, value: string, credentials: Credentials) => Secret | undefined}
 */
export const userKeyIn = (name, value, { keys }) =>
  keys.find((key) => key.value === value && key.parameter === name) ??
  keys.find((key) => key.value === value && looksRandom(value));

/**
 * Removes the username, the password and the user's keys from a URL.
 * @type {(url: string, credentials: Credentials) => string}
 */
export function withoutCredentials(url, credentials) {
  const address = Object.assign(new URL(url), { username: "", password: "" });
  // The other parameters keep their spelling, which `searchParams` would change.
  const pairs = address.search.slice(1).split("&");
  const others = pairs.filter(
    (pair) => ![...new URLSearchParams(pair)].some((entry) => userKeyIn(...entry, credentials)),
  );
  if (others.length < pairs.length) address.search = others.join("&");
  return address.href;
}

/**
 * Whether an address holds a credential that the user did not give, which no argument could supply.
 * @type {(url: string, credentials: Credentials) => boolean}
 */
export const hasOtherSecrets = (url, credentials) => secretParameters(withoutCredentials(url, credentials)).length > 0;
