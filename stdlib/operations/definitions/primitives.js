// The primitives as methods of `page`. `capabilities` is in `index.js`, since it lists the operations.
import { evaluateForTap, keyboard, nav, pointer, screenshot, tap, wait } from "../primitives.js";
import { done, MODIFIERS, required } from "./definition.js";

/** @satisfies {Record<string, import("./definition.js").Definition>} */
export const PRIMITIVES = {
  eval: {
    method: evaluateForTap,
    needs: "eval",
    mayWrite: true,
    command: {
      description: "Run a script in the page, and print its value",
      intent: "write",
      args: { script: required("JavaScript; its last value is the result") },
      async run(page, { script }) {
        const value = await page.eval(script);
        const isRows = Array.isArray(value) && value.length > 0 && value.every((row) => row?.constructor === Object);
        return isRows || value?.constructor === Object ? value : { value: value ?? null };
      },
    },
  },
  pointer: {
    method: pointer,
    needs: "pointer",
    mayWrite: true,
    command: {
      description: "Click or move at a place in the viewport",
      intent: "write",
      args: {
        x: { type: "number", ...required("Pixels from the left") },
        y: { type: "number", ...required("Pixels from the top") },
        action: {
          choices: ["click", "move", "down", "up"],
          default: "click",
          positional: true,
          description: "What to do there",
        },
      },
      run: done("pointer", (page, { x, y, action }) => page.pointer(x, y, action)),
    },
  },
  keyboard: {
    method: keyboard,
    needs: "keyboard",
    mayWrite: true,
    command: {
      description: "Press a key, or type text, on the focused element",
      intent: "write",
      args: {
        key: required("A key such as Enter or Control+A, or the text"),
        action: {
          choices: ["press", "down", "up", "type", "insertText"],
          default: "press",
          positional: true,
          description: "What to do with it",
        },
        modifiers: MODIFIERS,
      },
      run: done("keyboard", (page, { key, action, modifiers }) => page.keyboard(key, action, modifiers)),
    },
  },
  nav: {
    method: nav,
    needs: "nav",
    command: {
      description: "Open an address",
      intent: "read",
      args: { url: required("With no scheme, https:// is meant, or http:// for localhost and an IP address") },
      run(page, { url }) {
        const scheme = /^(localhost|[\d.]+|\[.*\])([:/]|$)/.test(url) ? "http" : "https";
        return page.nav(/^([a-z][\w+-]*:(?!\d+(\/|$))|[./?#])/i.test(url) ? url : `${scheme}://${url}`);
      },
    },
  },
  wait: {
    method: wait,
    command: {
      description: "Sleep, or wait until a script is truthy in the page",
      intent: "write",
      args: {
        condition: { default: "1000", positional: true, description: "Milliseconds, or JavaScript" },
        wait: { type: "int", min: 0, description: "Milliseconds to wait for the script" },
      },
      run: async (page, { condition, wait }) => ({ value: (await page.wait(condition, { timeout: wait })) ?? null }),
    },
  },
  screenshot: {
    method: screenshot,
    needs: "screenshot",
    command: {
      description: "Save a picture of the page as PNG",
      intent: "read",
      args: {
        path: { positional: true, description: "The file to write; without one, a data URL is printed" },
        full: { type: "boolean", description: "The whole page, not only the viewport" },
      },
      run: async (page, { full }) => ({ image: await page.screenshot({ fullPage: full }) }),
    },
  },
  tap: {
    method: tap,
    mayWrite: true,
    command: {
      description: "Run a tap in the session's tab",
      intent: "read",
      args: {
        site: required("Its site"),
        name: required("Its name"),
        args: { type: "object", positional: true, description: "Its arguments, as JSON" },
      },
      run: (page, { site, name, args }) => page.tap(site, name, args),
    },
  },
  run: { method: tap, mayWrite: true },
};
