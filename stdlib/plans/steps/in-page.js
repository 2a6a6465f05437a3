// The functions that steps run in the page. The forge and the sign-in use them too.
import { bundle } from "../../operations/serialize.js";
import * as actionability from "../../page/actionability.js";
import * as describe from "../../page/describe.js";
import * as feedback from "../../page/feedback.js";
import * as lasting from "../../page/lasting.js";
import * as roles from "../../page/roles.js";
import * as search from "../../page/search.js";
import * as targets from "../../page/targets.js";

export const FOR_STEPS = [targets, roles, search, actionability, describe, feedback, lasting];

export const lookAtPage = bundle(feedback.lookAtPage, targets, roles, feedback);
