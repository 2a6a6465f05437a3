// Lists of jobs, the taps that they name, and a NATS server to send them through.
import assert from "node:assert/strict";
import { once } from "node:events";
import path from "node:path";
import { BIN, lines, until } from "./harness.mjs";

export const range = (length) => Array.from({ length }, (_, index) => index + 1);

export const listOf = (jobs) => lines(...jobs.map((job) => (typeof job === "string" ? job : JSON.stringify(job))));

export const resultsIn = (stdout) => stdout.split("\n").filter(Boolean).map(JSON.parse);

export const byId = (results) => results.toSorted((a, b) => a.id - b.id);

/** Each result in the order of its id, as its rows or its error's code. */
export const outcomes = ({ stdout }) => byId(resultsIn(stdout)).map(({ rows, error }) => rows ?? error.code);

export const lastError = ({ stderr }) => JSON.parse(stderr.trimEnd().split("\n").at(-1)).error;

/** A route that answers with the query's number. */
export const echo = ({ query }) => ({ json: [{ n: Number(query.slice(1)) }] });

/** Gives the machine `shop/look`, which reads, and `shop/buy`, which writes. Both ask `args.at`. */
export function stock(box) {
  box.install("shop/look", { needs: [], run: (page, { at }) => page.fetch(at) });
  box.install("shop/buy", { intent: "write", needs: [], run: (page, { at }) => page.fetch(at, { method: "POST" }) });
  return box;
}

export const look = (id, site, route = "/") => ({ id, tap: "shop/look", args: { at: `${site.url}${route}?${id}` } });
export const buy = (id, site, route = "/") => ({ ...look(id, site, route), tap: "shop/buy" });

/** Starts a command of `tap`. `seen` holds what it has printed so far. */
export function begin(box, words, options) {
  const [started, seen] = [box.start([BIN, ...words], options), { stdout: "", stderr: "" }];
  for (const name of Object.keys(seen)) {
    started.child[name].on("data", (text) => {
      seen[name] += text;
    });
  }
  const printed = (count) => until(`${count} results are printed`, () => seen.stdout.split("\n").length > count);
  return { ...started, seen, printed };
}

export async function kill(child, signal = "SIGKILL") {
  child.kill(signal);
  return (await once(child, "close"))[0];
}

/** A real broker on loopback, which keeps its port and its store when it is started again. */
export async function startBroker(box, flags = ["-js"]) {
  const broker = {
    port: -1,
    store: path.join(box.folder, "broker"),
    async start() {
      const command = ["nats-server", "-a", "127.0.0.1", "-p", String(broker.port), "-sd", broker.store, ...flags];
      const ready = /client connections on 127\.0\.0\.1:(\d+).*Server is ready/s;
      const { child, match } = await box.startService(command, ready, { patience: 600_000 });
      return Object.assign(broker, { child, port: match[1], url: `nats://127.0.0.1:${match[1]}` });
    },
  };
  return broker.start();
}

/** A worker on a machine of its own, which has the shop's taps. */
export async function startWorker(box, url, flags = [], { env, prepare } = {}) {
  const machine = stock(box.another());
  prepare?.(machine);
  const command = [BIN, "worker", "--queue", url, ...flags];
  const { child, match } = await machine.startService(command, /^taking jobs from .*/m, { env, patience: 600_000 });
  assert(!match[0].includes("@"), match[0]);
  return child;
}
