// The built-in taps as they are in the working tree, whatever the binary embeds.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const TAPS = fileURLToPath(new URL("../../taps/", import.meta.url));
export const FILES = fs.readdirSync(TAPS, { recursive: true }).filter((name) => name.endsWith(".js"));

/** Makes them the user's own, so that they can import across folders. `edit` changes each file's text. */
export function withLibrary(box, edit = (source) => source) {
  for (const name of FILES) {
    box.write(path.join(box.home, "taps", name), edit(fs.readFileSync(path.join(TAPS, name), "utf8")));
  }
  return box;
}

/** Replaces every tap's site by a local server with one route, since the mock web has no error statuses or headers. */
export async function standIn(box, route) {
  const site = await box.serve(new Proxy({}, { get: () => route }));
  withLibrary(box, (source) =>
    source.replace(/HOST = "[^"]+"/, `HOST = "${site.host}"`).replaceAll("https://${", "http://${"),
  );
  return site;
}
