// The error of a repair that cannot be sure.
import { failure } from "../common.js";

/** The host gives it a hint, since that names the tap's file. @type {(why: string, findings?: string[]) => Error} */
export const unsure = (why, findings = []) => failure("drift", why, "", findings);
