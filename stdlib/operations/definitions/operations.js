// The 16 operations, in the order in which `capabilities()` lists them.
import { click, hover, pressKey, scroll } from "../actions.js";
import { download, fetch } from "../fetch.js";
import { waitForNetwork } from "../idle.js";
import { cookies, dialog, find, ssrState, storage, waitFor } from "../reading.js";
import { select } from "../select.js";
import { type } from "../typing.js";
import { upload } from "../upload.js";
import { done, MODIFIERS, required, TARGET, WAIT } from "./definition.js";

const URL_ARGUMENT = required("Whole, or relative to the page");

/**
 * @param {import("../../tap.js").Page} page
 * @param {string} url
 */
const resolve = async (page, url) => URL.parse(url, await page.eval("document.baseURI")) ?? url;

/** @satisfies {Record<string, import("./definition.js").Definition>} */
export const OPERATIONS = {
  click: {
    method: click,
    needs: "pointer",
    dryRun: "stop",
    mayWrite: true,
    action: { name: "click" },
    command: {
      description: "Click an element",
      intent: "write",
      args: { target: TARGET, wait: WAIT },
      run: done("click", (page, { target, wait }) => page.click(target, { timeout: wait })),
    },
  },
  hover: {
    method: hover,
    needs: "pointer",
    dryRun: "skip",
    action: { name: "hover" },
    command: {
      description: "Move the pointer over an element",
      intent: "write",
      args: { target: TARGET, wait: WAIT },
      run: done("hover", (page, { target, wait }) => page.hover(target, { timeout: wait })),
    },
  },
  type: {
    method: type,
    needs: "keyboard",
    dryRun: "stop",
    mayWrite: true,
    action: { name: "type", value: "text" },
    command: {
      description: "Replace a field's text, key by key",
      intent: "write",
      args: { target: TARGET, text: required("The new text"), wait: WAIT },
      run: done("type", (page, { target, text, wait }) => page.type(target, text, { timeout: wait })),
    },
  },
  scroll: {
    method: scroll,
    needs: "pointer",
    dryRun: "skip",
    action: { name: "scroll" },
    command: {
      description: "Centre an element, or scroll down or up",
      intent: "read",
      args: {
        target: { default: "down", positional: true, description: "down, up, a CSS selector, or visible text" },
        pixels: { type: "int", positional: true, description: "How far, for down and up" },
      },
      run: done("scroll", (page, { target, pixels }) =>
        page.scroll(target, target === "down" || target === "up" ? pixels : undefined),
      ),
    },
  },
  pressKey: {
    method: pressKey,
    needs: "keyboard",
    dryRun: "stop",
    mayWrite: true,
    action: { name: "press", value: "key" },
    command: {
      description: "Press a key on the focused element",
      intent: "write",
      args: { key: required("Such as Enter or Control+A"), modifiers: MODIFIERS },
      run: done("pressKey", (page, { key, modifiers }) => page.pressKey(key, modifiers)),
    },
  },
  select: {
    method: select,
    needs: "pointer",
    dryRun: "stop",
    mayWrite: true,
    action: { name: "select", value: "value" },
    command: {
      description: "Choose an option of a dropdown",
      intent: "write",
      args: { target: TARGET, value: required("The option's value, or its label"), wait: WAIT },
      run: done("select", (page, { target, value, wait }) => page.select(target, value, { timeout: wait })),
    },
  },
  upload: {
    method: upload,
    needs: "pointer",
    dryRun: "stop",
    mayWrite: true,
    command: {
      description: "Give files to a file input, or to a button that asks for them",
      intent: "write",
      args: { target: TARGET, files: { type: "array", ...required("Their paths") }, wait: WAIT },
      run: done("upload", (page, { target, files, wait }) => page.upload(target, files, { timeout: wait })),
    },
  },
  dialog: {
    method: dialog,
    needs: "eval",
    dryRun: "skip",
    mayWrite: true,
    action: { name: "dialog", value: "answer" },
    command: {
      description: "Answer the open dialog, or else the next",
      intent: "write",
      args: {
        answer: {
          choices: ["accept", "dismiss"],
          default: "accept",
          positional: true,
          description: "What to do with it",
        },
        text: { positional: true, description: "For a prompt" },
      },
      run: done("dialog", (page, { answer, text }) => page.dialog(answer === "accept", text)),
    },
  },
  fetch: {
    method: fetch,
    command: {
      description: "Request an address with the page's cookies",
      intent: "write",
      args: {
        url: URL_ARGUMENT,
        method: { description: "Such as POST" },
        headers: { type: "object", description: "As JSON" },
        body: { description: "The text to send" },
        text: { type: "boolean", description: "Read the reply as text, not as JSON" },
        auth: { choices: ["page"], description: "Add the page's own authorization headers" },
      },
      run: async (page, { url, method, headers, body, text, auth }) =>
        page.fetch(await resolve(page, url), { method, headers, body, auth, responseType: text ? "text" : "json" }),
    },
  },
  find: {
    method: find,
    needs: "eval",
    command: {
      description: "Search the text of the page",
      intent: "read",
      args: { text: required("In any letter case"), role: { positional: true, description: "Such as button or link" } },
      run: (page, { text, role }) => page.find(text, role),
    },
  },
  cookies: {
    method: cookies,
    needs: "eval",
    command: { description: "List the page's cookies", intent: "read", run: (page) => page.cookies() },
  },
  download: {
    method: download,
    command: {
      description: "Read or save a file with the page's cookies",
      intent: "read",
      args: { url: URL_ARGUMENT, save: { type: "boolean", description: "Save it in the download folder" } },
      run: async (page, { url, save }) => page.download(await resolve(page, url), { save }),
    },
  },
  waitFor: {
    method: waitFor,
    needs: "eval",
    dryRun: "skip",
    action: { name: "wait_for" },
    command: {
      description: "Wait until an element is there",
      intent: "read",
      args: {
        target: TARGET,
        wait: { type: "int", min: 0, positional: true, description: "Milliseconds to wait for it" },
      },
      run: done("waitFor", (page, { target, wait }) => page.waitFor(target, wait)),
    },
  },
  waitForNetwork: {
    method: waitForNetwork,
    needs: "eval",
    dryRun: "skip",
    command: {
      description: "Wait until the page's requests have ended",
      intent: "read",
      args: {
        wait: { type: "int", min: 0, positional: true, description: "The most milliseconds to wait" },
        idle: { type: "int", min: 0, positional: true, description: "The milliseconds of quiet that count" },
      },
      run: done("waitForNetwork", (page, { wait, idle }) => page.waitForNetwork(wait, idle)),
    },
  },
  ssrState: {
    method: ssrState,
    needs: "eval",
    command: {
      description: "Print the state that the server put in the page",
      intent: "read",
      args: { name: { positional: true, description: "Such as __NEXT_DATA__; without one, all that are found" } },
      run: (page, { name }) => page.ssrState(name),
    },
  },
  storage: {
    method: storage,
    needs: "eval",
    command: {
      description: "List the page's storage",
      intent: "read",
      args: { type: { choices: ["local", "session"], default: "local", positional: true, description: "Which" } },
      columns: ["key", "value"],
      run: async (page, { type }) => Object.entries(await page.storage(type)).map(([key, value]) => ({ key, value })),
    },
  },
};
