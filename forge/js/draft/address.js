// Writes the addresses that a draft opens and fetches, with arguments in place of the user's credentials.
import { loginFor, userKeyIn, withoutCredentials } from "../credentials.js";
import { secretParameters } from "../secrets.js";
import { around, call, flat, member, property, quote } from "./code.js";

/** @import { Credentials, Secret } from "../credentials.js" */
/** @import { Code } from "../types.js" */

/** @param {Secret} secret */
export const argumentCode = ({ argument }) => member("args", [argument], true);

/**
 * An expression for an address, with its keys and without its login.
 * @type {(url: string, credentials: Credentials) => string}
 */
export function addressCode(url, credentials) {
  const address = new URL(withoutCredentials(url, credentials));
  // A fragment may be a route of the page, or a token that a sign-in left there.
  if (secretParameters(`${address.origin}?${address.hash.replace(/^#([^?]*\?)?/, "")}`).length) address.hash = "";
  const query = [...new Map(new URL(url).searchParams)].flatMap(([name, value]) => {
    const key = userKeyIn(name, value, credentials);
    return key ? [flat(property(name, argumentCode(key)))] : [];
  });
  if (query.length === 0) return quote(address.href);
  const { hash } = address;
  address.hash = "";
  const start = quote(address.href + (address.search ? "&" : "?"));
  return [start, `new URLSearchParams({ ${query.join(", ")} })`, ...(hash ? [quote(hash)] : [])].join(" + ");
}

/**
 * An expression for the URL to pass to `page.fetch`, with the login if it may be sent there.
 * @param {string} url
 * @param {Credentials} credentials
 * @param {string} [code] An expression that the draft already has for the address.
 * @returns {Code}
 */
export function fetchTargetCode(url, credentials, code = addressCode(url, credentials)) {
  const login = loginFor(url, credentials);
  return login ? call("withLogin", code, argumentCode(login)) : code;
}

/** The statement that opens a page. @type {(url: string, credentials: Credentials) => Code} */
export function navigationCode(url, credentials) {
  const [address, login] = [addressCode(url, credentials), loginFor(url, credentials)];
  const open = login ? call("openWithLogin", "page", address, argumentCode(login)) : call("page.nav", address);
  return around("await ", open, ";");
}
