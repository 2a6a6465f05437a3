// Learns what a page looks like with the user's login, so that its tap can tell when that has ended.
import { isLongerThanGuests, readLoginSigns, signOfGuest, signsOf } from "../../stdlib/plans/login-signs.js";
import { secretParameters } from "./secrets.js";

/** @import { LoginSigns } from "../../stdlib/steps.js" */

/**
 * @param {import("./visit.js").Visit} visit
 * @param {LoginSigns} known What the sign-in showed, where `tap login --user` made it.
 * @param {string[]} addresses Those that may hold the data, the likeliest first.
 * @returns {Promise<LoginSigns | "ended" | undefined>}
 */
export async function learnLogin({ page, isBrowser }, known, addresses) {
  const seen = isBrowser ? await page.eval(readLoginSigns, true).catch(() => undefined) : undefined;
  if (!seen?.isPage) return undefined;
  if (signOfGuest(seen, known)) return "ended";
  const signs = signsOf(seen);
  if (!signs || signs.signOut || signs.token) return signs;
  for (const url of addresses.filter((address) => secretParameters(address).length === 0)) {
    if (await page.eval(isLongerThanGuests, url).catch(() => false)) return { ...signs, longer: url };
  }
  return signs;
}
