// The mock web, and the saved replies that it serves.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Web
 * @property {number} delay The milliseconds that it adds to each reply.
 * @property {NodeJS.ProcessEnv} env The environment that sends a program to it.
 * @property {(address: string) => string} saved The reply for an address such as `github.com/trending`.
 * @property {() => void} close
 */

const MOCK_WEB = fileURLToPath(new URL("../tests/tools/mock-web.mjs", import.meta.url));
/** The mock web lasts as long as its command. This one ends with its input, and so never outlives the benchmark. */
const HOLD = [process.execPath, "-e", "console.log(JSON.stringify(process.env)); process.stdin.resume()"];

/**
 * @param {string} captures
 * @param {number} delay
 * @returns {Promise<Web>}
 */
export async function startWeb(captures, delay) {
  /** @param {string} file */
  const read = (file) => fs.readFileSync(path.join(captures, file), "utf8");
  /** @type {[route: string, file: string][]} */
  const routes = Object.entries(JSON.parse(read("routes.json")));
  /** @type {Web["saved"]} */
  function saved(address) {
    const found = routes.find(([route, file]) => (file.endsWith("/") ? address.startsWith(route) : address === route));
    if (!found) throw new Error(`routes.json has no reply for ${address}`);
    return read(found[1] + address.slice(found[0].length));
  }

  const args = [MOCK_WEB, "--captures", captures, "--delay", String(delay), "--", ...HOLD];
  // Detached, since the terminal's signals would end it before it has removed its keys.
  const server = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"], detached: true });
  for await (const line of readline.createInterface(server.stdout)) {
    return { delay, env: JSON.parse(line), saved, close: () => server.stdin.end() };
  }
  throw new Error("the mock web did not start");
}
