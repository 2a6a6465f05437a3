// Learns what being signed in looks like, and tells a guest's page by it. Many sites show a guest a shorter list and no
// form, which would pass for the whole.
import { bundle } from "../operations/serialize.js";
import * as loginState from "../page/login-state.js";
import * as targets from "../page/targets.js";

/** @import { LoginSigns } from "../steps.js" */
/** @typedef {ReturnType<typeof loginState.readLoginSigns>} Seen */

export const readLoginSigns = bundle(loginState.readLoginSigns, targets, loginState);
export const { isLongerThanGuests } = loginState;

/**
 * The signs of a page that is known to be signed in. Returns undefined if it offers to sign in all the same.
 * @param {Seen} seen
 * @returns {LoginSigns | undefined}
 */
export function signsOf({ hasSignIn, hasSignOut, tokens: [token] }) {
  return hasSignIn && !hasSignOut
    ? undefined
    : { signOut: hasSignOut || undefined, noSignIn: !hasSignIn || undefined, token };
}

/**
 * Returns how a page shows that its visitor is a guest, or undefined if it does not.
 * @type {(seen: Seen, signs: LoginSigns) => string | undefined}
 */
export function signOfGuest({ isPage, hasSignIn, hasSignOut, tokens }, { signOut, noSignIn, token }) {
  if (hasSignOut || !isPage) return undefined;
  if (hasSignIn && (noSignIn || signOut)) return "it offers to sign in";
  if (token !== undefined) return tokens.length ? undefined : "its token is gone";
  return signOut ? "it no longer offers to sign out" : undefined;
}
