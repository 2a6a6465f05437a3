// Signs in with a name and a password. Each is sent at most once, since a second wrong try may lock the account.
import { bundle } from "../../../stdlib/operations/serialize.js";
import * as feedback from "../../../stdlib/page/feedback.js";
import * as loginState from "../../../stdlib/page/login-state.js";
import * as roles from "../../../stdlib/page/roles.js";
import * as targets from "../../../stdlib/page/targets.js";
import { readLoginSigns, signsOf } from "../../../stdlib/plans/login-signs.js";
import { answerLines, changeBetween, complaints, quotation } from "../../../stdlib/plans/steps/answers.js";
import * as form from "./form.js";

/** @import { Page } from "../../../stdlib/tap.js" */
/** @typedef {ReturnType<typeof form.findSignIn>} Parts */

const findSignIn = bundle(form.findSignIn, targets, roles, feedback, loginState, form);
/** In milliseconds: the longest wait for a page's requests, the quiet that ends it, and how long a page then has to change. */
const WAIT = { timeout: 20_000, idle: 300, patience: 3000 };
const MAX_OPENERS = 2;

/** @type {(code: string, message: string, hint: string) => Error} */
const failure = (code, message, hint) => Object.assign(new Error(message), { code, hint });

/** @param {Parts} parts */
const hasForm = ({ user, password }) => Boolean(user || password);

class SignIn {
  /** The origins that it has passed through. @type {Set<string>} */
  origins = new Set();

  /**
   * @param {Page} page
   * @param {string[]} values What is entered, which a message may repeat.
   */
  constructor(page, values) {
    this.page = page;
    this.values = values;
  }

  /** Looks at the page until it is as wanted, or has had its time. @type {(isWanted: (parts: Parts) => unknown, patience?: number) => Promise<Parts>} */
  async watch(isWanted, patience = WAIT.patience) {
    for (let waited = 0; ; waited += WAIT.idle) {
      await this.page.waitForNetwork(waited ? WAIT.patience : WAIT.timeout, WAIT.idle);
      const parts = await this.page.eval(findSignIn).catch((error) => (error.lost ? undefined : Promise.reject(error)));
      if (parts) this.origins.add(new URL(parts.look.url).origin);
      if (parts && (isWanted(parts) || waited >= patience)) return parts;
    }
  }

  /** Opens the form, which may be behind a button. @param {string} url */
  async open(url) {
    const { status } = await this.page.nav(url);
    let parts = await this.watch((it) => hasForm(it) || it.opener || it.hasSignOut);
    if (Number(status) >= 400 && !hasForm(parts) && !parts.opener)
      throw failure("http_status", `the page answered ${status}`, "Give the address of the site's sign-in page.");
    for (let clicks = 0; clicks < MAX_OPENERS && parts.opener && !hasForm(parts) && !parts.hasSignOut; clicks += 1) {
      await this.page.click(parts.opener);
      parts = await this.watch(hasForm);
    }
    return parts;
  }

  /**
   * Sends the form, and waits until the page has gone on from it. Throws with the site's words if it does not.
   * @type {(what: string, isStillAsking: (parts: Parts) => unknown) => Promise<Parts>}
   */
  async send(what, isStillAsking) {
    const { button, look } = await this.page.eval(findSignIn);
    await (button ? this.page.click(button) : this.page.pressKey("Enter"));
    return this.outcome(what, look, isStillAsking);
  }

  /** @type {(what: string, before: Parts["look"], isStillAsking: (parts: Parts) => unknown) => Promise<Parts>} */
  async outcome(what, before, isStillAsking) {
    const objectionsTo = (/** @type {Parts} */ { look }) => complaints(changeBetween(before, look), this.values);
    const parts = await this.watch((it) => !isStillAsking(it) || objectionsTo(it).length);
    const words = objectionsTo(parts);
    if (parts.hasSignOut || (!isStillAsking(parts) && (parts.code || parts.password || !words.length))) return parts;
    const said = words.length
      ? words
      : [parts.look.invalid ?? [], answerLines(changeBetween(before, parts.look))].flat();
    const message = `the site refused the ${what}${said.length ? `: ${quotation(said)}` : ", and gave no reason"}`;
    throw failure("login_required", message, "It was tried once. Check the name and the password.");
  }

  /** @type {(parts: Parts, user: string, password: string, origin?: string) => Promise<Parts & {origin: string}>} */
  async enter(first, user, password, origin) {
    let parts = first;
    if (parts.user) await this.page.type(parts.user, user);
    if (!parts.password) parts = await this.send("name", (it) => !it.password);
    const own = new URL(parts.look.url).origin;
    if (origin && own !== origin)
      throw failure(
        "login_required",
        `the form is now at ${own}, and the password is for ${origin}`,
        "If that is right, run `tap login` again.",
      );
    if (parts.remember) await this.page.click(parts.remember, { timeout: WAIT.idle }).catch(() => {});
    await this.page.type(String(parts.password), password);
    return { ...(await this.send("sign-in", (it) => it.password)), origin: own };
  }

  /** @param {string} code */
  async enterCode(code) {
    const { code: field, look } = await this.page.eval(findSignIn);
    await this.page.type(String(field), code);
    // Some pages send the code as soon as it is whole.
    const parts = await this.watch((it) => !it.code, WAIT.idle);
    const isUnsent = parts.code && changeBetween(look, parts.look).lines.length === 0;
    const isStillAsking = (/** @type {Parts} */ it) => it.code || it.password;
    return isUnsent ? this.send("code", isStillAsking) : this.outcome("code", look, isStillAsking);
  }

  /** Checks that the login outlasts its page, and returns what it looks like. @type {(url: string, landed: Parts) => Promise<object>} */
  async confirm(url, landed) {
    // A sign-in page may show its form to anyone, and the page that a POST led to may take no GET.
    for (const address of new Set([url, landed.look.url, new URL("/", url).href])) {
      await this.page.nav("about:blank");
      const { status } = await this.page.nav(address);
      const parts = await this.watch(
        (it) => it.hasSignOut || (!it.password && !it.opener && it.look.lines.length > 0),
        WAIT.patience / 3,
      );
      if (!parts.hasSignOut && (parts.password || parts.opener || parts.user || Number(status) >= 400)) continue;
      const seen = await this.page.eval(readLoginSigns, true);
      // Another page of the site may lack the way out, so its absence shows nothing.
      return { signs: { ...signsOf(seen), signOut: undefined }, home: new URL(seen.url).origin };
    }
    const said = quotation(landed.look.messages.map(({ text }) => text));
    throw failure(
      "login_required",
      `the site still asks for a sign-in${said && `, after saying: ${said}`}`,
      "Check the name and the password. `tap login URL` without --user opens a window.",
    );
  }
}

/** @type {import("../../../stdlib/tap.js").Tap} */
export default {
  description: "Sign in to a site",
  intent: "write",
  needs: ["pointer"],
  args: {
    url: { required: true, description: "A page that leads to the form" },
    user: { required: true, description: "The name" },
    password: { required: true, description: "The password" },
    code: { description: "A one-time code, for the page that the last run left open" },
    origin: { description: "The only origin that may be given the password" },
  },

  /** Its row is `Progress` in `src/password.rs`. */
  async run(page, { url, user, password, code, origin }) {
    const signIn = new SignIn(page, [user, password]);
    const form = code === undefined ? await signIn.open(url) : undefined;
    if (form && !hasForm(form)) return { state: "no_form" };
    const landed = form
      ? await signIn.enter(form, user, password, origin)
      : { ...(await signIn.enterCode(code)), origin };
    const progress =
      landed.code && !landed.hasSignOut
        ? { state: "needs_code" }
        : { state: "signed_in", ...(await signIn.confirm(url, landed)) };
    return { ...progress, origin: landed.origin, origins: [...signIn.origins] };
  },
};
