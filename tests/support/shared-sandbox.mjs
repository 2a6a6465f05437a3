// One sandbox for a whole suite, so that its tests share a browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before } from "node:test";
import { Sandbox } from "./sandbox.mjs";

/** Call it in a suite's body. The tests share cookies too, so each keeps its own to a path that no other uses. */
export function sharedSandbox(runtime, env = {}) {
  const box = new Sandbox();
  box.runtime = runtime;
  Object.assign(box.env, env);
  after(() => box.close());
  return box;
}

/** Registers a program as a runtime, and makes it the sandbox's. */
export async function addRuntime(box, name, ...command) {
  const { status, stderr } = await box.tap(["runtime", "add", name, "--", ...command]);
  assert.equal(status, 0, stderr);
  box.runtime = name;
}

/** Registers a runtime of integrations/runtimes as a user would: from a copy that stands alone in the working folder. */
export function addShippedRuntime(box, name) {
  const source = fs.readFileSync(new URL(`../../integrations/runtimes/${name}.mjs`, import.meta.url));
  return addRuntime(box, name, process.execPath, box.write(`${name}.mjs`, source));
}

/** A shared sandbox whose runtime is one of integrations/runtimes. */
export function sharedSandboxWith(name) {
  const box = sharedSandbox(name);
  before(() => addShippedRuntime(box, name));
  return box;
}
