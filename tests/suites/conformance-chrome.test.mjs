import { describe } from "node:test";
import { conform } from "../support/conformance.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

describe("conformance of chrome", () => {
  conform(sharedSandbox("chrome"));
});
