// Finds the parts of a sign-in in a page. It runs in the page.
import { lookAtPage } from "../../../stdlib/page/feedback.js";
import { loginControls } from "../../../stdlib/page/login-state.js";
import { accessibleName } from "../../../stdlib/page/roles.js";
import { boxesOf, is, pageState, preferring, selectAll } from "../../../stdlib/page/targets.js";

/** @param {string} selector */
export function usable(selector) {
  const isUsable = (/** @type {Element} */ it) =>
    !it.closest("[aria-hidden=true], [inert]") && boxesOf(it).some((box) => box.width > 4 && box.right > 0);
  return /** @type {HTMLInputElement[]} */ (selectAll(selector, true).filter(isUsable));
}

/** All that says what a field is for. @param {HTMLInputElement} field */
export function purposeOf(field) {
  return [field.autocomplete, field.type, field.name, field.id, accessibleName(field)].join(" ");
}

/** The form that a field is in, or else the nearest element around it that has a button. @param {HTMLInputElement} field */
export function formOf(field) {
  let around = field.form ?? field.parentElement;
  while (
    around?.parentElement &&
    !field.form &&
    !around.querySelector("input[type=submit i], button:not(:has(svg):empty), [role=button]")
  )
    around = around.parentElement;
  return around ?? document.body;
}

/** The password field of a sign-in. One for a new account comes in a pair, or says so. */
export function passwordField() {
  const all = usable("input[type=password i]");
  const isForNewAccount = (/** @type {HTMLInputElement} */ field) =>
    all.filter((other) => formOf(other) === formOf(field)).length > 1 ||
    /^(sign ?up|register|create|join)/i.test(accessibleName(buttonFor(field) ?? field));
  return preferring(
    all.filter((field) => !isForNewAccount(field)),
    (field) => field.autocomplete !== "new-password",
  )[0];
}

/** @param {HTMLInputElement | undefined} password */
export function userField(password) {
  const NAMED = /user|login|e-?mail|account|identifier|benutzer|utilisateur|usuario|用户|账号|ユーザー/i;
  const all = usable("input:is(:not([type]), [type=text i], [type=email i], [type=tel i]):not([readonly], :disabled)");
  if (password) {
    const earlier = all.filter(
      (field) =>
        field.form === password.form &&
        !(field.compareDocumentPosition(password) & 2) &&
        !/search|captcha/i.test(purposeOf(field)),
    );
    return preferring(earlier, (field) => NAMED.test(purposeOf(field))).at(-1);
  }
  // Without a password beside it, it may be a newsletter's.
  const isOfSignIn = (/** @type {HTMLInputElement} */ field) =>
    /username|login|identifier/i.test(purposeOf(field)) ||
    /^(next|continue|(sign|log) ?in|weiter|suivant|continuar|下一步)/i.test(accessibleName(buttonFor(field) ?? field));
  return all.find((field) => NAMED.test(purposeOf(field)) && !/search/i.test(purposeOf(field)) && isOfSignIn(field));
}

/** The button that sends a field's form, and not one that shows the password or leads elsewhere. @param {HTMLInputElement} field */
export function buttonFor(field) {
  const SENDS =
    /^((sign|log)[ -]?(in|on)|next|continue|submit|verify|confirm|anmelden|weiter|connexion|se connecter|iniciar|entrar|登录|ログイン)/i;
  const ELSEWHERE = /\b(with|forgot|show|hide|reveal|cancel|close|back|resend|sso)\b/i;
  const buttons = usable("button, input[type=submit i], input[type=image i], [role=button]").filter(
    (button) => !ELSEWHERE.test(accessibleName(button)),
  );
  const after = buttons.filter((button) => field.compareDocumentPosition(button) & 4);
  const own = field.form
    ? buttons.filter((button) => button.form === field.form || field.form?.contains(button))
    : after;
  const named = own.filter((button) => SENDS.test(accessibleName(button)));
  return (
    preferring(named, (button) => button.type === "submit")[0] ??
    own.find((button) => button.form && button.type === "submit")
  );
}

/** Each part is a ref, which actions take as a target. */
export function findSignIn() {
  const refOf = (/** @type {Element | undefined} */ element) => {
    if (!element) return undefined;
    pageState().lastRef += 1;
    pageState().refs.set(pageState().lastRef, new WeakRef(element));
    return `@${pageState().lastRef}`;
  };
  const CODE =
    /one-time|\b[ht]?otp|2fa|mfa|two.?factor|verification|authenticat(or|ion).?code|passcode|security.?code|(^|\s)code(\s|$)/i;
  const fields = usable(
    "input:not([type=checkbox i], [type=radio i], [type=submit i], [type=button i], [type=search i])",
  );
  const isBoxes = fields.length >= 4 && fields.every(({ maxLength }) => maxLength === 1);
  const code = fields.find((field) => isBoxes || (fields.length <= 2 && CODE.test(purposeOf(field))));
  const password = passwordField() === code ? undefined : passwordField();
  const user = userField(password);
  const last = password ?? code ?? user;
  const { signIn, signOut } = loginControls(true);
  const remember = usable("input[type=checkbox i]:not(:checked)").find(
    (box) => box.form === last?.form && /remember|stay|keep me/i.test(purposeOf(box)),
  );
  return {
    user: refOf(user),
    password: refOf(password),
    code: password ? undefined : refOf(code),
    remember: refOf(remember),
    button: refOf(last && buttonFor(last)),
    opener: refOf(
      preferring(signIn, (control) => !/ with /i.test(accessibleName(control)) && !is(control, "form *"))[0],
    ),
    hasSignOut: signOut.length > 0,
    look: lookAtPage(),
  };
}
