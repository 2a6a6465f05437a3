// Runs the binary as a user would, in a home and a working folder that belong to one test.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { processesWith, signal, until } from "./processes.mjs";
import { closedHost, startServer } from "./server.mjs";

assert(process.env.TAP_BIN, "set TAP_BIN to the binary under test");
export const BIN = path.resolve(process.env.TAP_BIN);
export const IS_QUICKJS = execFileSync(BIN, ["--version"], { encoding: "utf8" }).includes("QuickJS");
/** The whole browser. It is named to `tap`, so that a test runs the same whether or not the headless shell is installed. */
export const CHROME =
  process.env.TAP_CHROME ??
  ["chromium", "chromium-browser", "google-chrome"].find((name) =>
    process.env.PATH.split(path.delimiter).some((folder) => fs.existsSync(path.join(folder, name))),
  );

const MOCK_WEB = fileURLToPath(new URL("../tools/mock-web.mjs", import.meta.url));
/** A process that takes this long has hung. It is no measure of speed. */
const PATIENCE = 120_000;
/** The time that a process has to end, once it has been told to. */
const FAREWELL = 20_000;
/** The settings of whoever runs the tests, but for their choice of browser. */
const FOREIGN = /^(TAP_(?!CHROME)|NATS_|SSL_CERT_|NODE_TEST_|XDG_)|(_PROXY|DISPLAY)$/i;

/**
 * The text of a tap that reads, unless its fields say otherwise. A function is copied as source, so it sees none of
 * the test's variables. A field that is `undefined` is left out.
 */
export function tapSource(fields) {
  const lines = Object.entries({ intent: "read", ...fields })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => {
      if (typeof value !== "function") return `${key}: ${JSON.stringify(value)}`;
      return new RegExp(`^(async )?${key}\\(`).test(value) ? value : `${key}: ${value}`;
    });
  return `export default {\n${lines.map((line) => `  ${line},\n`).join("")}};\n`;
}

const asSource = (tap) => (typeof tap === "string" || Buffer.isBuffer(tap) ? tap : tapSource(tap));

export class Sandbox {
  #root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tap-test-")));
  #servers = [];
  #services = [];
  #running = new Set();
  #others = [];
  #count = 0;
  home = path.join(this.#root, "home");
  folder = path.join(this.#root, "work");
  /** What `run` gives to --runtime. */
  runtime = "http";
  /** A command that `tap` runs the binary through. */
  before = [];
  /** Every address but loopback leads to a proxy that is not there, so no test can reach the web. */
  env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !FOREIGN.test(name))),
    TAP_HOME: this.home,
    TAP_CHROME: CHROME,
    TAP_SETTINGS: "off",
    HTTP_PROXY: `http://${closedHost}`,
    HTTPS_PROXY: `http://${closedHost}`,
    NO_PROXY: "127.0.0.1,localhost",
  };

  constructor() {
    for (const folder of [this.home, this.folder]) fs.mkdirSync(folder, { mode: 0o700 });
  }

  /** Moves the home, before its first use, to a path of that name. */
  moveHome(name) {
    this.home = this.env.TAP_HOME = path.join(this.#root, name);
  }

  /** A second machine, which is closed with this one. */
  another() {
    this.#others.push(new Sandbox());
    return this.#others.at(-1);
  }

  /** Writes a file, relative to the working folder, and gives its whole path. */
  write(name, content) {
    const file = path.resolve(this.folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  }

  /** Writes a tap, from its fields or its source, to a file of its own. */
  writeTap(tap) {
    return this.write(`site/tap${++this.#count}.tap.js`, asSource(tap));
  }

  /** Makes a tap the user's own, as "site/name". */
  install(id, tap) {
    return this.write(path.join(this.home, "taps", `${id}.tap.js`), asSource(tap));
  }

  async serve(routes, hostname) {
    const server = await startServer(routes, hostname);
    this.#servers.push(server);
    return server;
  }

  /** Runs a tap from its fields or its source. */
  run(tap, args = [], options = {}) {
    return this.tap(["--runtime", this.runtime, "--yes", "run", this.writeTap(tap), ...args], options);
  }

  /** Runs a tap against a new server, whose address it has as `args.base`. The result holds that server as `site`. */
  async runOn(routes, tap, args = []) {
    const site = await this.serve(routes);
    return { ...(await this.run(tap, ["--base", site.url, ...args])), site };
  }

  /** Runs the binary. Gives {status, stdout, stderr}. */
  tap(args, options = {}) {
    return this.start([...this.before, BIN, ...args], options).done;
  }

  /** Runs `tap page`. */
  page(...words) {
    return this.tap(["page", "--yes", ...words]);
  }

  /** The row of `tap daemon status`. */
  async daemon() {
    const { status, stdout, stderr } = await this.tap(["daemon", "status"]);
    assert.equal(status, 0, stderr);
    return JSON.parse(stdout)[0];
  }

  /** All that was started in this sandbox and still runs, as {pid, command}. */
  processes() {
    return processesWith(this.#root + path.sep);
  }

  /**
   * Runs the binary with the web replaced by saved replies. `mock` holds flags for the mock, and `before` a command
   * to run the binary through. The result holds the log of `requests`.
   */
  async tapOnMockWeb(args, { mock = [], before = [], ...options } = {}) {
    const log = this.write(`requests${++this.#count}.log`, "");
    const command = [process.execPath, MOCK_WEB, "--log", log, ...mock, "--", ...before, BIN, ...args];
    const result = await this.start(command, options).done;
    return { ...result, requests: fs.readFileSync(log, "utf8").split("\n").filter(Boolean) };
  }

  /**
   * Starts a command. An `input` of null leaves its standard input open. `done` settles when the output pipes close,
   * so a daemon that keeps them open is a hang, as it would be in a shell.
   */
  start([program, ...args], { input = "", env, patience = PATIENCE } = {}) {
    const child = this.#spawn(program, args, { env });
    this.#running.add(child);
    child.stdin.on("error", () => {});
    if (input !== null) child.stdin.end(input);
    const output = { stdout: "", stderr: "" };
    for (const name of Object.keys(output)) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    let timer;
    const done = new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`${args.join(" ")} hangs, after: ${output.stderr}`)), patience);
      child.on("error", reject).on("close", (status, signal) => {
        this.#running.delete(child);
        resolve({ status: status ?? signal, ...output });
      });
    });
    return { child, done: done.finally(() => clearTimeout(timer)) };
  }

  #spawn(program, args, { env, stdio }) {
    return spawn(program, args, { cwd: this.folder, env: { ...this.env, ...env }, stdio });
  }

  /** Starts a program that lasts until the sandbox closes, and leaves its streams to the caller. */
  spawnService([program, ...args], options) {
    this.#services.push(this.#spawn(program, args, options));
    return this.#services.at(-1);
  }

  /** Starts a program that serves until the sandbox closes. Gives the first match of `ready` in what it prints. */
  async startService(command, ready, options) {
    const { child, done } = this.start(command, options);
    let printed = "";
    const match = await new Promise((resolve, reject) => {
      done.then(({ stderr }) => reject(new Error(`${command[0]} ended: ${stderr}`)), reject);
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (text) => {
          printed += text;
          if (ready.test(printed)) resolve(printed.match(ready));
        });
      }
    });
    this.#running.delete(child);
    this.#services.push(child);
    return { child, match };
  }

  /** Fails if any process outlives `tap daemon stop`. */
  async close() {
    const others = await Promise.allSettled(this.#others.map((it) => it.close()));
    for (const child of this.#running) child.kill("SIGKILL");
    await this.tap(["daemon", "stop"]).catch(() => {});
    for (const child of this.#services) child.kill();
    await until("no process is left", () => this.processes().length === 0, FAREWELL).catch(() => {});
    const left = this.processes();
    for (const { pid } of left) signal(pid, "SIGKILL");
    for (const server of this.#servers) server.close();
    fs.rmSync(this.#root, { recursive: true, force: true, maxRetries: 5 });
    assert.deepEqual(left, [], "processes were left behind");
    for (const { reason } of others) assert.ifError(reason);
  }
}
