// Maps OpenCLI's errors to tap's error codes. Both tools use the same exit statuses.

/** @type {Record<string, string>} */
const BY_STATUS = { 2: "usage", 66: "empty", 69: "network", 75: "timeout", 77: "login_required", 78: "config" };
/** @type {Record<string, string>} */
const BY_CODE = {
  "69 BROWSER_CONNECT": "no_browser",
  "69 FETCH_ERROR": "http_status",
  "1 SELECTOR": "not_found",
  "1 NOT_FOUND": "not_found",
};

/** @param {any} thrown */
export function asTapError(thrown) {
  if (typeof thrown?.exitCode !== "number") return thrown;
  const code = BY_CODE[`${thrown.exitCode} ${thrown.code}`] ?? BY_STATUS[thrown.exitCode] ?? "script";
  return Object.assign(thrown, { code, name: "Error" });
}
