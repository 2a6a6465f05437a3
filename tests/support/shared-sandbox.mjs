// One sandbox for a whole suite, so that its tests share a browser.
import { after } from "node:test";
import { Sandbox } from "./sandbox.mjs";

/** Call it in a suite's body. The tests share cookies too, so each keeps its own to a path that no other uses. */
export function sharedSandbox(runtime, env = {}) {
  const box = new Sandbox();
  box.runtime = runtime;
  Object.assign(box.env, env);
  after(() => box.close());
  return box;
}
