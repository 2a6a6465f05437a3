import { describe } from "node:test";
import { conform } from "../support/conformance.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

describe("conformance of http", () => {
  conform(sharedSandbox("http"), { lacks: ["pointer", "keyboard", "screenshot", "scripts"] });
});
