/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Sign in with no window, as a server must",
  intent: "write",
  args: {
    base: { default: "http://127.0.0.1:8080", description: "The back office's address" },
    username: { default: "ops", description: "Whom to sign in as" },
    password: { type: "secret", required: true, description: "That user's password" },
  },
  async run(page, { base, username, password }) {
    await page.nav(`${base}/login`);
    await page.type("[name=username]", username);
    await page.type("[name=password]", password);
    await page.click("form button");
    await page.waitFor("tbody tr");
    return { username };
  },
};
