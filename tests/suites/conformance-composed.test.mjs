// With its overrides off, Chrome proves that the 8 primitives buy the 16 operations.
import { describe } from "node:test";
import { conform } from "../support/conformance.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

describe("conformance of chrome, with its overrides off", () => {
  conform(sharedSandbox("chrome", { TAP_OVERRIDES: "off" }), { composed: true });
});
