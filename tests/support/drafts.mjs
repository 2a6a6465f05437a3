// Inspects a page with the forge, for the suites on its drafts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { rowsOf } from "./harness.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The forge's tap as a file, so that it takes the arguments that only Rust gives it. A tap imports only from its folder. */
function inspectTap(box) {
  const entry = path.join(box.folder, "forge/inspect.tap.js");
  if (fs.existsSync(entry)) return entry;
  for (const part of ["forge/js", "stdlib", "runtime/base/credential-names.js"]) {
    fs.cpSync(path.join(ROOT, part), path.join(box.folder, "forge", part), { recursive: true });
  }
  return box.write(entry, 'export { default } from "./forge/js/inspect.tap.js";');
}

export const inspecting = (box, url, ...flags) =>
  box.tap(["--runtime", box.runtime, "run", inspectTap(box), "--url", url, ...flags]);

export async function inspect(box, url, ...flags) {
  const result = await inspecting(box, url, ...flags);
  // A browser saves an attachment that it is sent to, and says where.
  const stderr = result.stderr.replace(/^.*the page's download was saved as .*\n/, "");
  const [report, ...others] = rowsOf({ ...result, stderr });
  assert.deepEqual(others, []);
  const bytes = Buffer.byteLength(JSON.stringify(report));
  assert(bytes <= (flags.includes("--key") ? 12_000 : 5600), `the report has ${bytes} bytes`);
  return report;
}

/** Serves a reply at /list and inspects it. `routes` can be changed afterwards. */
export async function forge(box, reply, others = {}) {
  const routes = { "/list": reply, ...others };
  const site = await box.serve(routes);
  return { site, routes, report: await inspect(box, `${site.url}/list`) };
}

export const absolute = (rows, base) => JSON.parse(JSON.stringify(rows).replaceAll('":"/', `":"${base}/`));
export const blank = (...columns) => columns.map((it) => `\`${it}\` is missing or null in every row`);
