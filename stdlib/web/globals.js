// The web's globals that a tap has on the host.
import { DOMParser, XMLSerializer } from "../dom/parser.js";
import { core, ops } from "../ops.js";
import { fetch } from "./fetch.js";
import { FormData } from "./form-data.js";
import { Headers } from "./headers.js";
import { Request, Response } from "./messages.js";

const IN_SNAPSHOT = {
  "00_url": ["URL", "URLSearchParams"],
  "01_dom_exception": ["DOMException"],
  "02_event": ["Event", "EventTarget", "CustomEvent"],
  "02_structured_clone": ["structuredClone"],
  "02_timers": ["setTimeout", "clearTimeout", "setInterval", "clearInterval"],
  "03_abort_signal": ["AbortController", "AbortSignal"],
  "05_base64": ["atob", "btoa"],
  "08_text_encoding": ["TextEncoder", "TextDecoder"],
};

/** These scripts are also named in `runtime/engine/build.rs`, which puts them in the binary. */
const ON_DEMAND = {
  "06_streams": ["ReadableStream", "WritableStream", "TransformStream"],
  "09_file": ["Blob", "File"],
  "14_compression": ["CompressionStream", "DecompressionStream"],
  "15_performance": ["performance"],
};

/** @param {string} script */
const load = (script) => core.loadExtScript(`ext:deno_web/${script}.js`);

/**
 * @param {string} name
 * @param {unknown} value
 */
function define(name, value) {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true, enumerable: false });
  return value;
}

for (const [script, names] of Object.entries(IN_SNAPSHOT)) {
  for (const name of names) define(name, load(script)[name]);
}
for (const [script, names] of Object.entries(ON_DEMAND)) {
  for (const name of names) {
    const get = () => define(name, load(script)[name]);
    Object.defineProperty(globalThis, name, { get, set: (value) => define(name, value), configurable: true });
  }
}

const { Console, setNoColorFns } = load("01_console");
const always = () => true;
setNoColorFns(always, always);
const console = new Console((/** @type {string} */ text) => ops.op_log(text));

const own = { console, fetch, Headers, Request, Response, FormData, DOMParser, XMLSerializer, self: globalThis };
for (const [name, value] of Object.entries(own)) define(name, value);
