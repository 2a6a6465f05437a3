// Other people's taps, as folders and git repositories to install from.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { tapSource } from "./harness.mjs";

/** A tap that reads, and gives one row with this word. */
export const saying = (word, fields = {}) =>
  tapSource(fields).replace(/};\n$/, `  run: () => ({ word: ${JSON.stringify(word)} }),\n};\n`);

/** Writes a folder. `files` maps a path to its text, or "site/name" to a tap's fields or source. */
export function writeSource(box, name, files) {
  for (const [file, content] of Object.entries(files)) {
    const text = typeof content === "string" ? content : tapSource(content);
    box.write(path.join(name, path.extname(file) ? file : `${file}.tap.js`), text);
  }
  return path.resolve(box.folder, name);
}

/** Commits the files to a repository, which it makes if need be. Gives the commit. */
export function commitSource(box, name, files) {
  const cwd = writeSource(box, name, files);
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...words) => execFileSync("git", words, { cwd, env, encoding: "utf8" }).trim();
  git("init", "--quiet", "--initial-branch=main");
  git("add", ".");
  git("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "--quiet", "-m", "Taps");
  return git("rev-parse", "HEAD");
}

/** The rows of a command that succeeded, whatever progress it showed. */
export function delivered({ status, stdout, stderr }) {
  if (status !== 0) throw new Error(`exit ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

export async function installSource(box, name, files) {
  return delivered(await box.tap(["install", writeSource(box, name, files)]));
}

export const lockOf = (box, name) => JSON.parse(fs.readFileSync(path.join(box.home, "skills", name, "lock.json")));

export const installedFile = (box, name, file) => path.join(box.home, "skills", name, lockOf(box, name).folder, file);

/** Each tap that is not built in, as "source:site/name". */
export async function listed(box) {
  const rows = delivered(await box.tap(["list"])).filter((it) => it.source !== "builtin");
  return rows.map(({ source, site, name }) => `${source}:${site}/${name}`).sort();
}

/** Runs a tap by its name, with no browser and no consent. */
export const runNamed = (box, id, ...words) => box.tap(["--runtime", "http", "run", id, ...words]);

/** The text of each file under a folder, by its path there. */
export function textsUnder(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).filter((it) => fs.statSync(path.join(folder, it)).isFile());
  return Object.fromEntries(names.map((it) => [it, fs.readFileSync(path.join(folder, it), "utf8")]));
}
