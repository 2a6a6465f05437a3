// The signs by which a page shows whether its visitor is signed in.
import { boxesOf, collapseSpace, labelOf, selectAll } from "./targets.js";

/**
 * The controls that offer to sign in, and those that offer to sign out. The latter are often in a closed menu, so they
 * count even when hidden, unless one of the former is shown.
 * @param {boolean} live
 */
export function loginControls(live) {
  const SIGN_IN =
    /^((log|sign)[ -]?(in|on)( (to|with) [\w .]{1,24}| ?(\/|or|\|) ?(sign ?up|register|join))?|anmelden|einloggen|(se )?connecter|connexion|iniciar sesi[oó]n|acceder|entrar|accedi|inloggen|zaloguj( się)?|войти|вход|登[录入錄](\/注册)?|ログイン|로그인)$/i;
  const SIGN_OUT =
    /^((log|sign)[ -]?(out|off)\b|abmelden|ausloggen|(se )?d[ée]conne|cerrar sesi|sair$|esci$|uitloggen|wyloguj|выйти|выход|退出|登出|注销|ログアウト|로그아웃)/i;
  const all = selectAll("a, button, [role=button], [role=menuitem], input[type=submit i]", live);
  const nameOf = (/** @type {Element} */ control) =>
    (collapseSpace(control.textContent ?? "") || labelOf(control)).replace(/^[^\p{L}]+|[^\p{L}]+$/gu, "");
  const isShown = (/** @type {Element} */ control) =>
    live ? boxesOf(control).length > 0 : !control.closest("[hidden]");
  const isData = (/** @type {Element} */ control) => control.closest("article, [role=row], table:has(th)") !== null;
  const signIn = all.filter((control) => SIGN_IN.test(nameOf(control)) && isShown(control) && !isData(control));
  const leadsOut = (/** @type {Element} */ control) =>
    /\/(log|sign)[_-]?(out|off)\b/i.test(control.getAttribute("href") ?? "");
  const signOut = all.filter((control) => (SIGN_OUT.test(nameOf(control)) || leadsOut(control)) && !isData(control));
  return { signIn, signOut: signIn.length ? signOut.filter(isShown) : signOut };
}

/** The keys in local storage that hold a token. */
export function tokenKeys() {
  const isToken = (/** @type {string} */ key) =>
    /eyJ[\w-]{8,}\.[\w-]{8,}\./.test(localStorage[key]) ||
    (/token|jwt/i.test(key) && !/[cx]srf|push|device/i.test(key) && /[\w+/=.-]{16}/.test(localStorage[key]));
  try {
    return Object.keys(localStorage).filter(isToken);
  } catch {
    return [];
  }
}

/** @param {boolean} live @param {string[]} [stored] The origins whose storage is known though the page is not live. */
export function readLoginSigns(live, stored = []) {
  const { signIn, signOut } = loginControls(live);
  return {
    url: location.href,
    isPage: /html/.test(document.contentType),
    hasSignIn: signIn.length > 0,
    hasSignOut: signOut.length > 0,
    tokens: live || stored.includes(location.origin) ? tokenKeys() : [],
  };
}

/** Whether an address gives this visitor more than it gives a guest. @param {string} url */
export async function isLongerThanGuests(url) {
  const MARGIN = 1.03;
  const lengthWith = async (/** @type {RequestCredentials} */ credentials) => {
    // The promise calls `fetch`, so the request does not count as the tap's, and a site that refuses a guest fails no run.
    const reply = await Promise.resolve(new Request(url, { credentials, cache: "no-store" })).then(fetch);
    return reply.ok ? (await reply.text()).length : 0;
  };
  return (await lengthWith("include")) > (await lengthWith("omit")) * MARGIN;
}
