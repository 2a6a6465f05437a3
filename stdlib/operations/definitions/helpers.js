// The methods of `page` beyond the 8 primitives and the 16 operations.
import { list } from "../../plans/list.js";
import { record } from "../../plans/record.js";
import { perform } from "../../plans/steps/perform.js";
import { backOff } from "../fetch.js";
import { markdown } from "../markdown.js";
import { paginate } from "../paginate.js";
import { network, waitForResponse } from "../responses.js";
import { state } from "../state.js";
import { fill } from "../typing.js";
import { switchWindow } from "../window.js";
import { xml } from "../xml.js";
import { done, required, TARGET, WAIT } from "./definition.js";

/** @satisfies {Record<string, import("./definition.js").Definition>} */
export const HELPERS = {
  fill: {
    method: fill,
    needs: "keyboard",
    dryRun: "stop",
    mayWrite: true,
    command: {
      description: "Replace a field's text, with no key events",
      intent: "write",
      args: { target: TARGET, text: required("The new text"), wait: WAIT },
      run: done("fill", (page, { target, text, wait }) => page.fill(target, text, { timeout: wait })),
    },
  },
  waitForResponse: {
    method: waitForResponse,
    needs: "eval",
    command: {
      description: "Print a reply of the page's own API",
      intent: "read",
      args: {
        pattern: required("Part of its URL, where * is anything"),
        wait: { type: "int", min: 0, positional: true, description: "Milliseconds to wait for it" },
      },
      run: (page, { pattern, wait }) => page.waitForResponse(pattern, { timeout: wait }),
    },
  },
  window: {
    method: switchWindow,
    needs: "pointer",
    action: { name: "window", value: "which" },
    command: {
      description: "Go on in a window that the page has opened",
      intent: "read",
      args: {
        which: { positional: true, description: "Part of its address or title, or opener; else the newest" },
        wait: WAIT,
      },
      run: (page, { which, wait }) => page.window(which, { timeout: wait }),
    },
  },
  perform: { method: perform, needs: "pointer", mayWrite: true },
  paginate: { method: paginate },
  backOff: { method: backOff },
  list: { method: list },
  record: { method: record },
  markdown: { method: markdown },
  xml: { method: xml },
  // Its command is `forge/js/network.tap.js`, which needs the forge's redaction and its summaries of JSON.
  network: { method: network, needs: "eval" },
  state: {
    method: state,
    needs: "pointer",
    command: {
      description: "Show the page's text and controls, with @N refs that actions take as targets",
      intent: "read",
      args: {
        target: { positional: true, description: "Show only this element, such as a folded one by its ref" },
        part: { type: "int", min: 1, description: "Which part of a long page" },
        full: { type: "boolean", description: "Fold nothing, however long" },
      },
      run: (page, { target, part, full }) => page.state(target, { part, full }),
    },
  },
};
