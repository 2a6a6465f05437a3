// Logins for a test's own servers, with no sign-in.
import { rowsOf } from "./harness.mjs";

/** Stores a login for the site: the cookie `sid`, and `token` in its local storage. */
export async function importLogin(box, site, value, ...flags) {
  const domain = new URL(site.url).hostname;
  const cookies = [{ name: "sid", value, domain, path: "/", expires: -1, httpOnly: false, secure: false }];
  const origins = [{ origin: site.url, localStorage: [{ name: "token", value }] }];
  rowsOf(await box.tap(["login", "import", ...flags], { input: JSON.stringify({ cookies, origins }) }));
}
