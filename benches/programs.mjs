// The programs that workloads run. A peer is one entry here.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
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
 * @property {(inherited: NodeJS.ProcessEnv) => Record<string, string>} [env]
 * @property {string[]} [stop] The arguments that end its daemon and its browser.
 */

/** @typedef {keyof typeof PROGRAMS} ProgramName */

/** @param {string} file */
export const beside = (file) => fileURLToPath(new URL(file, import.meta.url));

/** A loop keeps every core busy, and gives each the same number of jobs. */
export const LOOP = { atOnce: os.availableParallelism(), jobs: 4 * os.availableParallelism() };

/** @satisfies {Program} */
const TAP = { command: ({ tap }) => [tap], stop: ["daemon", "stop"] };

/** @satisfies {Program} */
const PLAYWRIGHT = {
  npm: "playwright-core@1.66.1",
  command: ({ peers }) => [process.execPath, beside("playwright.mjs"), peers],
  env: () => ({ TAP_CHROME: findChrome() }),
};

/** @satisfies {Program} */
const OPENCLI = {
  npm: "@jackwener/opencli@1.8.7",
  command: ({ peers }) => [path.join(peers, "node_modules/.bin/opencli")],
  // Turns off its check for updates, which is no part of the work.
  env: () => ({ CI: "1" }),
};

const AGENT_BROWSER = {
  npm: "agent-browser@0.41.2",
  env: (/** @type {NodeJS.ProcessEnv} */ inherited) => ({
    AGENT_BROWSER_EXECUTABLE_PATH: findChrome(),
    AGENT_BROWSER_ARGS: (inherited.TAP_CHROME_ARGS ?? "").replaceAll(" ", "\n"),
    AGENT_BROWSER_NO_VERSION_CHECK: "1",
  }),
  stop: ["close"],
};

/** @satisfies {Record<string, Program>} */
export const PROGRAMS = {
  tap: TAP,
  "tap on the whole browser": {
    ...TAP,
    env: (inherited) => ({ TAP_CHROME: findChrome(), TAP_HOME: `${inherited.TAP_HOME}-whole` }),
  },
  curl: { command: () => ["curl"] },
  opencli: OPENCLI,
  "opencli in a loop": {
    ...OPENCLI,
    command: (where) => ["sh", beside("loop.sh"), `${LOOP.jobs}`, `${LOOP.atOnce}`, ...OPENCLI.command(where)],
  },
  deno: {
    npm: "deno@2.8.3",
    command: ({ peers }) => [nativeDeno(peers), "run", "--no-config", "--allow-net", beside("top-fetch.mjs")],
    // It must not look for updates, or take this repository's package.json for the script's.
    env: () => ({ DENO_NO_UPDATE_CHECK: "1", DENO_NO_PACKAGE_JSON: "1" }),
  },
  "agent-browser": {
    ...AGENT_BROWSER,
    command: ({ peers }) => [nativeAgentBrowser(peers)],
  },
  "agent-browser through npm": {
    ...AGENT_BROWSER,
    command: ({ peers }) => [path.join(peers, "node_modules/.bin/agent-browser")],
  },
  readability: {
    npm: "@mozilla/readability@0.6.0 jsdom@26.1.0 turndown@7.2.0 undici@6.21.3",
    command: ({ peers }) => [process.execPath, beside("readability.mjs"), peers],
  },
  playwright: PLAYWRIGHT,
  "playwright on tap's browser": { ...PLAYWRIGHT, env: () => ({ TAP_CHROME: findChromeOfTap() }) },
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

/**
 * The package's own command is a Node launcher for this binary.
 * @param {string} peers
 */
function nativeDeno(peers) {
  const libc = process.platform === "linux" ? "-glibc" : "";
  return path.join(peers, `node_modules/@deno/${process.platform}-${process.arch}${libc}/deno`);
}

/**
 * @param {ProgramName} name
 * @param {Where} where
 */
export function versionOf(name, where) {
  /** @type {Program} */
  const { npm, command } = PROGRAMS[name];
  if (npm) return npm.replaceAll(" ", ", ").replace(/\b@/g, " ");
  return String(execFileSync(command(where)[0], ["--version"])).split(/\n| libcurl/)[0];
}

/** The headless shell if `tap` would choose it, and else the whole browser. */
function findChromeOfTap() {
  const shell = `${findChrome()}-headless-shell`;
  return !process.env.TAP_CHROME && fs.existsSync(shell) ? shell : findChrome();
}

/** The whole browser. */
export function findChrome() {
  const usual = ["chromium", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"];
  const names = process.env.TAP_CHROME ? [process.env.TAP_CHROME] : usual;
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const files = names.flatMap((name) => (name.includes("/") ? name : folders.map((it) => path.join(it, name))));
  const found = files.find((file) => fs.existsSync(file));
  if (!found) throw new Error("the workloads with a browser need Chromium: install it, or name it in TAP_CHROME");
  return path.resolve(found);
}
