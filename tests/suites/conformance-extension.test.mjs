import { before, describe } from "node:test";
import { conform } from "../support/conformance.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";
import { UserBrowser } from "../support/user-browser.mjs";

describe("conformance of extension", () => {
  const box = sharedSandbox("extension");
  before(() => UserBrowser.connected(box));
  conform(box);
});
