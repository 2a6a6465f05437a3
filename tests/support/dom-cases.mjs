// The cases of tests/fixtures/dom, which any runtime can run. docs/static-dom.md describes them.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { typed } from "./server.mjs";

const FOLDER = fileURLToPath(new URL("../fixtures/dom/", import.meta.url));
const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".xml": "text/xml",
  ".json": "application/json",
  ".txt": "text/plain",
  ".css": "text/css",
};

const read = (name) => fs.readFileSync(path.join(FOLDER, name));

/** Chromium's rows. */
export const CHROME = JSON.parse(read("chrome.json"));
/** Why `http` gives another row, by the name of the case. */
export const DIFFERENCES = JSON.parse(read("differences.json"));

/** The rows that a runtime gives. */
export async function runDomCases(box, runtime) {
  const served = fs.readdirSync(FOLDER).filter((name) => path.extname(name) in TYPES);
  const site = await box.serve(
    Object.fromEntries(served.map((name) => [`/${name}`, typed(TYPES[path.extname(name)], read(name))])),
  );
  const words = ["run", path.join(FOLDER, "cases.tap.js"), "--base", site.url, "--runtime", runtime];
  const { status, stdout, stderr } = await box.tap(words);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}
