// Runs programs in a home folder of their own, so that none reads the user's settings or leaves anything among them.
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PROGRAMS } from "./programs.mjs";

/** @import { Program, ProgramName, Where } from "./programs.mjs" */

const GNU_TIME = process.platform === "darwin" ? "gtime" : "time";
/** The time that a stopped daemon and its browser have to exit. */
const EXIT_MS = 15_000;

export class Sandbox {
  /**
   * @param {string} home
   * @param {Where} where
   * @param {NodeJS.ProcessEnv} env
   */
  constructor(home, where, env) {
    fs.mkdirSync(home, { recursive: true });
    const inherited = Object.entries(env).filter(([name]) => !/^(XDG|AGENT_BROWSER)_|^DENO_DIR$/.test(name));
    this.home = home;
    this.where = where;
    this.env = { ...Object.fromEntries(inherited), HOME: home, TMPDIR: home, TAP_HOME: path.join(home, "tap") };
  }

  /**
   * @param {string} file Relative to the home folder.
   * @param {string | Buffer} contents
   */
  write(file, contents) {
    fs.mkdirSync(path.dirname(path.join(this.home, file)), { recursive: true });
    fs.writeFileSync(path.join(this.home, file), contents);
  }

  /**
   * @param {ProgramName} name
   * @param {string[]} args
   * @param {boolean} weigh
   */
  #invocation(name, args, weigh) {
    /** @type {Program} */
    const program = PROGRAMS[name];
    const scales = weigh ? [GNU_TIME, "--format=%M", "--output=peak"] : [];
    const [file, ...words] = [...scales, ...program.command(this.where), ...args];
    return { file, words, options: { cwd: this.home, env: { ...this.env, ...program.env?.(this.env) } } };
  }

  /**
   * Runs a program to its end, and throws if it fails. With `weigh`, `peak` then gives its memory.
   * @param {ProgramName} name
   * @param {string[]} args
   */
  run(name, args, { weigh = false, minutes = 1 } = {}) {
    const { file, words, options } = this.#invocation(name, args, weigh);
    const started = performance.now();
    const result = spawnSync(file, words, {
      ...options,
      stdio: ["ignore", "pipe", "pipe"],
      maxBuffer: 2 ** 28,
      timeout: minutes * 60_000,
    });
    const milliseconds = performance.now() - started;
    if (result.status !== 0) {
      const why = result.error?.message ?? result.signal ?? `${result.stderr}${result.stdout}`.slice(0, 2000);
      throw new Error(`${[name, ...args].join(" ")} failed: ${why}`);
    }
    return { milliseconds, output: String(result.stdout), bytes: result.stdout.length };
  }

  /**
   * Starts a server on pipes. Once it has exited, `peak` gives its memory.
   * @param {ProgramName} name
   * @param {string[]} args
   */
  start(name, args) {
    const { file, words, options } = this.#invocation(name, args, true);
    return spawn(file, words, { ...options, stdio: ["pipe", "pipe", "inherit"] });
  }

  /**
   * The peak resident megabytes (2^20 bytes) of the program that was weighed last.
   *
   * It is the largest one of the process and the descendants that it waited for, never their sum. So it leaves out the
   * daemons of tap and agent-browser, and their browsers. For Playwright it is Node or one process of Chromium, and for
   * a loop it is one run.
   */
  peak() {
    return Number(fs.readFileSync(path.join(this.home, "peak"), "utf8").trim().split("\n").at(-1)) / 1024;
  }

  /** The ids of the processes that programs have left: they all work in the home folder. Only Linux can tell. */
  #leftovers() {
    return (process.platform === "linux" ? fs.readdirSync("/proc") : []).filter((id) => {
      try {
        return /^\d+$/.test(id) && `${fs.readlinkSync(`/proc/${id}/cwd`)}/`.startsWith(`${this.home}/`);
      } catch {
        return false;
      }
    });
  }

  /**
   * Stops the programs' daemons, and waits until no process is left.
   * @param {ProgramName[]} names
   */
  async stop(names) {
    const failures = [];
    for (const name of names) {
      /** @type {Program} */
      const { stop } = PROGRAMS[name];
      try {
        if (stop) this.run(name, stop);
      } catch (error) {
        // The others must still be stopped.
        failures.push(error);
      }
    }
    const deadline = Date.now() + EXIT_MS;
    while (this.#leftovers().length) {
      if (Date.now() > deadline) throw new Error(`these processes outlived their workload: ${this.#leftovers()}`);
      await sleep(20);
    }
    if (failures.length) throw failures[0];
  }
}
