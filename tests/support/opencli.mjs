// The real OpenCLI package.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

export const OPENCLI = process.env.TAP_TEST_OPENCLI;
assert(OPENCLI, "set TAP_TEST_OPENCLI to the folder of the package, as scripts/test does");

export const MANIFEST = JSON.parse(fs.readFileSync(path.join(OPENCLI, "cli-manifest.json")));
