// The programs that workloads run. A peer is one entry here.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Where
 * @property {string} tap The binary to time.
 * @property {string} peers The folder that the peers are installed in.
 */

/**
 * @typedef {object} Program
 * @property {string} [npm] The packages to install, at exact versions, with spaces between.
 * @property {(where: Where) => string[]} command The executable, and the arguments that always follow it.
 * @property {() => Record<string, string>} [env]
 * @property {string[]} [stop] The arguments that end its daemon and its browser.
 */

/** @typedef {keyof typeof PROGRAMS} ProgramName */

const AGENT_BROWSER = {
  env: () => ({
    AGENT_BROWSER_EXECUTABLE_PATH: findChrome(),
    AGENT_BROWSER_ARGS: (process.env.TAP_CHROME_ARGS ?? "").replaceAll(" ", "\n"),
    AGENT_BROWSER_NO_VERSION_CHECK: "1",
  }),
  stop: ["close"],
};

/** @satisfies {Record<string, Program>} */
export const PROGRAMS = {
  tap: { command: ({ tap }) => [tap], stop: ["daemon", "stop"] },
  curl: { command: () => ["curl"] },
  opencli: {
    npm: "@jackwener/opencli@1.8.7",
    command: ({ peers }) => [path.join(peers, "node_modules/.bin/opencli")],
    // Turns off its check for updates, which is no part of the work.
    env: () => ({ CI: "1" }),
  },
  "agent-browser": {
    ...AGENT_BROWSER,
    npm: "agent-browser@0.41.2",
    command: ({ peers }) => [nativeAgentBrowser(peers)],
  },
  "agent-browser through npm": {
    ...AGENT_BROWSER,
    command: ({ peers }) => [path.join(peers, "node_modules/.bin/agent-browser")],
  },
  readability: {
    npm: "@mozilla/readability@0.6.0 jsdom@26.1.0 turndown@7.2.0 undici@6.21.3",
    command: ({ peers }) => [process.execPath, fileURLToPath(new URL("readability.mjs", import.meta.url)), peers],
  },
  playwright: {
    npm: "playwright-core@1.66.1",
    command: ({ peers }) => [process.execPath, fileURLToPath(new URL("playwright.mjs", import.meta.url)), peers],
  },
};

/**
 * A global install runs this binary directly. A local one goes through Node, whose start would count against it.
 * @param {string} peers
 */
function nativeAgentBrowser(peers) {
  const file = path.join(peers, `node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
  // Its install script would have done this.
  if (!(fs.statSync(file).mode & 0o100)) fs.chmodSync(file, 0o755);
  return file;
}

/** The one browser that every contestant is given. */
export function findChrome() {
  const usual = ["chromium", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"];
  const names = process.env.TAP_CHROME ? [process.env.TAP_CHROME] : usual;
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const files = names.flatMap((name) => (name.includes("/") ? name : folders.map((it) => path.join(it, name))));
  const found = files.find((file) => fs.existsSync(file));
  if (!found) throw new Error("the browser workloads need Chromium: install it, or name it in TAP_CHROME");
  return path.resolve(found);
}
