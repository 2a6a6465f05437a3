// Gives the source of the recorder, which the host runs in the window of `tap forge record`.
import { bundle } from "../../stdlib/operations/serialize.js";
import { FOR_STEPS } from "../../stdlib/plans/steps/in-page.js";
import { record } from "./page/recorder.js";

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "The script that reports a person's steps",
  intent: "read",
  needs: [],
  run: async () => ({ source: `(${bundle(record, ...FOR_STEPS)})()` }),
};
