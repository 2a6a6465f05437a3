// Which processes there are, and waiting for things that announce nothing. Without /proc, none are seen.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** What takes this long will never happen. It is no measure of speed. */
const PATIENCE = 60_000;

/** Gives the first truthy value of `check`. `what` completes "gave up waiting until". */
export async function until(what, check, patience = PATIENCE) {
  for (const deadline = Date.now() + patience; ; await sleep(50)) {
    const value = await check();
    if (value) return value;
    assert(Date.now() < deadline, `gave up waiting until ${what}`);
  }
}

/** A process may end at any moment, and its files with it. */
function read(pid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, "utf8").replaceAll("\0", " ");
  } catch {
    return "";
  }
}

/** A zombie is not. */
export const isAlive = (pid) => /^State:\s+[^ZX\s]/m.test(read(pid, "status"));

/** The live processes, as {pid, command}, that have the text in their command line or their environment. */
export function processesWith(text) {
  return (fs.existsSync("/proc") ? fs.readdirSync("/proc") : [])
    .filter((name) => /^\d+$/.test(name))
    .map((name) => ({ pid: Number(name), command: read(name, "cmdline") }))
    .filter(({ pid, command }) => (command.includes(text) || read(pid, "environ").includes(text)) && isAlive(pid));
}

/** Signals a process that may have ended. */
export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** The TCP addresses that the processes listen on, as /proc spells them. */
export function listeningPorts(pids) {
  const links = pids.flatMap((pid) =>
    unlessGone(() => fs.readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
      unlessGone(() => [fs.readlinkSync(`/proc/${pid}/fd/${fd}`)]),
    ),
  );
  return ["tcp", "tcp6"]
    .flatMap((table) => read("self", `net/${table}`).split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((cells) => cells[3] === "0A" && links.includes(`socket:[${cells[9]}]`))
    .map((cells) => cells[1]);
}

function unlessGone(list) {
  try {
    return list();
  } catch {
    return [];
  }
}
