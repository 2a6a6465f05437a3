// Refuses a page that was served to a guest, where a login was expected.
import { TapError } from "../error.js";
import { evaluateIn, hasPage, isLive } from "../operations/primitives.js";
import { sendsCredentials } from "../operations/responses.js";
import { storedOrigins } from "../stored-login.js";
import { isLongerThanGuests, readLoginSigns, signOfGuest } from "./login-signs.js";
import { planRun } from "./run-state.js";

/**
 * Throws if the open page is a guest's.
 * @param {import("../steps.js").LoginSigns} [signs] Those of a plan. Without them, those of the user's own logins count.
 */
export async function refuseGuest(signs) {
  const { logins } = planRun;
  if (!logins || !hasPage() || !(signs || logins.length)) return;
  /** @type {import("./login-signs.js").Seen | undefined} */
  const seen = await evaluateIn({ yields: true }, readLoginSigns, isLive(), storedOrigins()).catch(() => undefined);
  const origin = URL.parse(seen?.url ?? "")?.origin;
  const expected = signs ?? logins.find((login) => login.origin === origin)?.signs;
  if (!seen || !expected) return;
  const hasOnlyGuests = async (/** @type {string} */ url) =>
    !isLive() || !(await evaluateIn({}, isLongerThanGuests, url).catch(() => true));
  const sign =
    signOfGuest(seen, expected) ??
    (expected.longer && (await hasOnlyGuests(expected.longer)) ? "it gives no more with the login than without" : "");
  if (!sign) return;
  const asGuest = signs ? "remove `signedIn` from the tap's plan" : `run \`tap login forget ${origin}\``;
  const hint = `Sign in with \`tap login ${origin}\`. To read what a guest sees, ${asGuest}.`;
  throw new TapError("login_required", `${origin} shows what a guest sees: ${sign}`, hint);
}

/**
 * Does some reading, and fails if its page turns out to be a guest's, whatever came of it.
 * @type {<T>(read: () => Promise<T>, signs?: import("../steps.js").LoginSigns) => Promise<T>}
 */
export async function unlessGuest(read, signs) {
  const SYMPTOMS = ["drift", "empty", "not_found", "script", undefined];
  const result = await read().catch(async (error) => {
    if (SYMPTOMS.includes(error?.code) || error?.status === 404) await refuseGuest(signs);
    throw error;
  });
  await refuseGuest(signs);
  return result;
}

/** Throws unless the open page sends an API its credentials. Without them, a request of ours would be a guest's. @param {string} url */
export async function requireCredentials(url) {
  const { origin } = new URL(url);
  if (!planRun.logins || (await sendsCredentials(origin))) return;
  const hint = "Sign in with `tap login`. If the API needs no login, remove `auth` from the tap's plan.";
  throw new TapError("login_required", `the page has sent ${origin} no credentials`, hint);
}
