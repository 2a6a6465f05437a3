// Reads a page's cookies, web storage and server-rendered state.

export function readCookies() {
  const pairs = document.cookie.split("; ").filter(Boolean);
  return pairs.map((pair) => ({ name: pair.split("=", 1)[0], value: pair.slice(pair.indexOf("=") + 1) }));
}

/** @param {"local" | "session"} type */
export function readStorage(type) {
  const storage = type === "local" ? localStorage : sessionStorage;
  const keys = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
  return Object.fromEntries(keys.map((key) => [key, storage.getItem(key)]));
}

/**
 * Returns server-rendered state by name. Each value is JSON text, so that the host can preserve large integers.
 * @param {string | undefined} name
 * @param {boolean} live
 */
export function readSsrState(name, live) {
  const isWanted = (/** @type {string} */ key) => (name ? key === name : /^(__[A-Z][A-Z\d_]*__|__pinia)$/.test(key));
  const isJson = (/** @type {string} */ text) => {
    try {
      return JSON.parse(text) !== undefined;
    } catch {
      return false;
    }
  };
  /** @type {Record<string, string>} */
  const found = {};
  for (const script of document.querySelectorAll("script")) {
    const text = script.textContent ?? "";
    if (/json/i.test(script.type) && isWanted(script.id) && isJson(text)) found[script.id] = text;
    if (live) continue;
    // On a static page no script runs, but one that only assigns JSON to a global can be read.
    for (const { 0: head, 1: key, index } of text.matchAll(/(?:^|[;\n])\s*(?:window\.|var )([\w$]+)\s*=(?!=)/g)) {
      if (!isWanted(key)) continue;
      const rest = text.slice(index + head.length).trim();
      const json = [rest, rest.split("\n", 1)[0]].map((candidate) => candidate.replace(/;\s*$/, "")).find(isJson);
      if (json) found[key] = json;
    }
  }
  const globals = /** @type {Record<string, any>} */ (globalThis);
  for (const key of name ? [name] : Object.getOwnPropertyNames(globals).filter(isWanted)) {
    if (key in found || globals[key]?.ownerDocument === document) continue;
    // A framework's store can hold cycles.
    /** @type {unknown[]} */
    const path = [];
    const json = JSON.stringify(globals[key], function (_, value) {
      if (typeof value !== "object" || value === null) return typeof value === "bigint" ? String(value) : value;
      path.length = path.indexOf(this) + 1;
      if (path.includes(value)) return null;
      path.push(value);
      return value;
    });
    if (json) found[key] = json;
  }
  return found;
}
