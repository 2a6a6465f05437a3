// The little of Node's globals that adapters lean on. `process.env` starts empty.

const stream = { isTTY: false, write: (/** @type {unknown} */ text) => console.error(String(text)) };
const randomHexDigit = (/** @type {string} */ placeholder) =>
  placeholder === "y" ? 8 + Math.floor(Math.random() * 4) : Math.floor(Math.random() * 16);

Object.assign(globalThis, {
  process: { env: {}, platform: "tap", pid: 0, versions: {}, stdout: stream, stderr: stream, on() {} },
  // Adapters mark their requests with these. They are no secrets.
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
 * The variables that the user may grant. Where their names are computed, those that look like one are offered.
 * @param {string[]} sources
 */
export function envNamesIn(sources) {
  const text = sources.join("\n");
  const patterns = COMPUTED.test(text) ? [NAMED, LIKELY] : [NAMED];
  const names = patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([, name]) => name));
  return [...new Set(names)].filter((name) => !/VERBOSE|DEBUG/.test(name));
}
