// The back office of tests/tools, with a login to it.
import { fileURLToPath } from "node:url";
import { assertRows } from "./harness.mjs";

const file = (name) => fileURLToPath(new URL(name, import.meta.url));

export async function openOffice(box) {
  const [url] = (await box.startService([process.execPath, file("../tools/backoffice.mjs")], /http:\S+(?=\n)/)).match;
  const words = ["--yes", "run", file("../../examples/backoffice/signin.tap.js"), "--base", url];
  const env = { TAP_SECRET_BACKOFFICE_PASSWORD: "correct-horse" };
  assertRows(await box.tap(words, { env }), [{ username: "ops" }]);
  return { url, host: new URL(url).host, control: async (action) => (await fetch(`${url}/__test/${action}`)).json() };
}
