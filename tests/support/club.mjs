// A site for members. Its login is an HttpOnly session cookie, and a token in local storage.
import { assertRows } from "./harness.mjs";
import { redirect } from "./server.mjs";

export const memberOf = ({ headers }) => headers.cookie?.match(/\bmember=([^;]+)/)?.[1];

export const admit = (name) => ({ "set-cookie": `member=${name}; Path=/; HttpOnly` });

export const FORM = `<title>Sign in</title><form method="post" action="/login">
  <input name="name"><input name="password" type="password"><button>Enter</button></form>`;

export function serveClub(box, routes = {}, hostname = undefined) {
  const own = {
    "/login": ({ method, body }) => {
      const form = new URLSearchParams(body);
      const accepted = method === "POST" && form.get("password") === "open sesame";
      return accepted ? redirect("/welcome", 303, admit(form.get("name"))) : FORM;
    },
    "/welcome": (request) => `<script>localStorage.token = "令牌 of ${memberOf(request)}"</script><h1>Welcome</h1>`,
    "/account": (request) => (memberOf(request) ? `<h1>${memberOf(request)}</h1>` : redirect("/login")),
    "/api/me": (request) => ({ json: { member: memberOf(request) ?? "no one" } }),
  };
  return box.serve({ ...own, ...routes }, hostname);
}

const SIGN_IN = {
  intent: "write",
  async run(page, { base, member, word }) {
    await page.nav(`${base}/login`);
    await page.fill("[name=name]", member);
    await page.type("[name=password]", word);
    await page.click("button");
    await page.waitFor("h1");
    return { member };
  },
};

export const ACCOUNT = {
  url: ({ base }) => `${base}/account`,
  extract: () => ({ member: document.querySelector("h1").textContent, token: localStorage.getItem("token") ?? "none" }),
};

/** What `ACCOUNT` gives a member. */
export const accountOf = (member) => [{ member, token: `令牌 of ${member}` }];

export async function signIn(box, club, member, flags = []) {
  const words = ["--base", club.url, "--member", member, "--word", "open sesame", ...flags];
  assertRows(await box.tap(["--yes", "run", box.writeTap(SIGN_IN), ...words]), [{ member }]);
}

export const account = (box, club, flags = [], options = {}) =>
  box.tap(["run", box.writeTap(ACCOUNT), "--base", club.url, ...flags], options);

export async function assertMember(box, club, member, flags = [], options = {}) {
  assertRows(await account(box, club, flags, options), accountOf(member));
}

/** The message of a run that the club sends to its form. */
export const turnedAway = ({ url }) => `${url}/account leads to a sign-in form at ${url}/login`;
