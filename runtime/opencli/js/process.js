// The few Node globals that adapters rely on. `process.env` starts empty.

const stream = { isTTY: false, write: (/** @type {unknown} */ text) => console.error(String(text)) };
const randomHexDigit = (/** @type {string} */ placeholder) =>
  placeholder === "y" ? 8 + Math.floor(Math.random() * 4) : Math.floor(Math.random() * 16);

Object.assign(globalThis, {
  process: { env: {}, platform: "tap", pid: 0, versions: {}, stdout: stream, stderr: stream, on() {} },
  // Adapters use these UUIDs to tag requests and not as secrets, so `Math.random` is enough.
  crypto: {
    randomUUID: () =>
      "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (placeholder) =>
        randomHexDigit(placeholder).toString(16),
      ),
  },
});

const NAMED = /process\.env(?:\??\.|\[["'])([A-Za-z_]\w*)/g;
const COMPUTED = /process\.env(\[[^"']|(?![.?[]))/;
const LIKELY =
  /["'.]([A-Z][A-Z\d]*(?:_[A-Z\d]+)*_(?:KEY|TOKEN|SECRET|PASSWORD|PAT|URL|EMAIL|USER|USERNAME|DEPLOYMENT))\b/g;

/**
 * Returns the environment variables that an adapter reads, which the user may supply. If it computes their names,
 * anything in its source that looks like such a name is included.
 * @param {string[]} sources
 */
export function envNamesIn(sources) {
  const text = sources.join("\n");
  const patterns = COMPUTED.test(text) ? [NAMED, LIKELY] : [NAMED];
  const names = patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([, name]) => name));
  return [...new Set(names)].filter((name) => !/VERBOSE|DEBUG/.test(name));
}
