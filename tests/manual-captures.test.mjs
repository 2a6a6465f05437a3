// The manual's examples print what it shows, on the saved replies of the real sites in TAP_CAPTURES.
import assert from "node:assert/strict";
import { suite, test } from "./support/harness.mjs";
import { assertAsShown, runExamples, WEB_PAGES } from "./support/manual.mjs";

assert(process.env.TAP_CAPTURES, "set TAP_CAPTURES to the folder of saved replies");

suite("the manual, on the real sites' replies", () => {
  for (const page of WEB_PAGES) {
    test(page, async (box) => {
      for (const example of await runExamples(box, page, ["--captures", process.env.TAP_CAPTURES]))
        assertAsShown(example);
    });
  }
});
