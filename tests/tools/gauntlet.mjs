#!/usr/bin/env node
// Black-box acceptance suite for `tap`. Needs Node 20, and nothing but loopback.
//
//   gauntlet.mjs --tap BIN [--runtime http|chrome|auto] [--cases DIR] [NAME-FILTER]
//
// TAP_CHROME and TAP_CHROME_ARGS pass through. Each .mjs file in DIR (tests/cases by default) exports an array of cases:
//
//   name, on   The case is called <file>/<name>; `on` lists the runtimes it applies to.
//   routes     Path -> reply, or a function (request, response) that returns one (or nothing, to hang). A reply is
//              HTML text or {status, headers, body | json}. A request is {server, method, path, headers, body, nth, at}.
//              Two servers answer: "base" (127.0.0.1, given as --base) and "other" (localhost, $OTHER in a reply).
//   tap        The tap's fields. Functions are arrows, and are copied as source: no closures.
//   library    More taps, by "site/name", put in TAP_HOME.
//   files      Name -> content, put in the working folder.
//   flags      More arguments.
//   expect     rows, or error (a code, or a list where the contract allows several) and says (its message or hint);
//              check({rows, seen}) for anything else; seconds, the time limit.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isDeepStrictEqual, parseArgs } from "node:util";

const EXIT = {
  script: 1,
  not_found: 1,
  not_actionable: 1,
  stale_ref: 1,
  limit: 1,
  outcome_unknown: 1,
  usage: 2,
  drift: 65,
  empty: 66,
  network: 69,
  http_status: 69,
  no_browser: 69,
  unsupported: 69,
  timeout: 75,
  rate_limited: 75,
  login_required: 77,
  blocked: 77,
  denied: 77,
  config: 78,
};
const SECONDS = 45;

const {
  values: options,
  positionals: [filter = ""],
} = parseArgs({
  allowPositionals: true,
  options: {
    tap: { type: "string" },
    runtime: { type: "string" },
    cases: { type: "string", default: fileURLToPath(new URL("../cases", import.meta.url)) },
  },
});

function quit(message) {
  console.error(message);
  process.exit(2);
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

function source(id, tap) {
  const [site, name] = id.split("/");
  const fields = { site, name, description: id, ...tap, args: { base: { type: "string" }, ...tap.args } };
  const lines = Object.entries(fields).map(
    ([key, v]) => `  ${key}: ${typeof v === "function" ? v : JSON.stringify(v)},`,
  );
  return `export default {\n${lines.join("\n")}\n};\n`;
}

async function serve(routes = {}) {
  const seen = [];
  const [base, other] = await Promise.all(
    ["base", "other"].map(async (name) => {
      const server = http.createServer((incoming, response) => {
        const chunks = [];
        incoming
          .on("data", (chunk) => chunks.push(chunk))
          .on("end", () => {
            const { method, headers, url } = incoming;
            const request = {
              server: name,
              method,
              path: url.split("?")[0],
              headers,
              body: `${Buffer.concat(chunks)}`,
              at: Date.now(),
            };
            seen.push(request);
            request.nth = seen.filter((earlier) => earlier.path === request.path).length;
            const route = routes[request.path] ?? { status: 404, body: "Not found" };
            const reply = typeof route === "function" ? route(request, response) : route;
            if (reply) send(response, typeof reply === "string" ? { body: `<!doctype html>${reply}` } : reply);
          });
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      return server;
    }),
  );
  function send(response, { status = 200, headers, json, body = JSON.stringify(json) ?? "" }) {
    const fill = (v) =>
      typeof v === "string" ? v.replaceAll("$OTHER", `http://localhost:${other.address().port}`) : v;
    const all = {
      "content-type": json ? "application/json" : "text/html; charset=utf-8",
      "cache-control": "no-store",
      ...headers,
    };
    response.writeHead(status, Object.fromEntries(Object.entries(all).map(([k, v]) => [k, fill(v)])));
    response.end(Buffer.from(fill(body)));
  }
  function close() {
    for (const server of [base, other]) server.close().closeAllConnections();
  }
  return { url: `http://127.0.0.1:${base.address().port}`, seen, close };
}

// Settles when the output pipes close, so a daemon that keeps them open counts as a hang, as it would in a shell.
function tap(args, cwd, seconds) {
  return new Promise((resolve) => {
    const env = { ...process.env, TAP_HOME: home, NO_PROXY: "127.0.0.1,localhost", no_proxy: "127.0.0.1,localhost" };
    const child = spawn(bin, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const result = { stdout: "", stderr: "" };
    const finish = (more) => {
      clearTimeout(timer);
      resolve({ ...result, ...more });
    };
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      finish({ broken: `not finished after ${seconds} s` });
    }, seconds * 1000);
    for (const stream of ["stdout", "stderr"])
      child[stream].setEncoding("utf8").on("data", (text) => {
        result[stream] += text;
      });
    child.on("error", (error) => finish({ broken: error.message }));
    child.on("close", (status, signal) => finish({ status: status ?? signal }));
  });
}

function judge(expect, { broken, status, stdout, stderr }, seen) {
  assert(!broken, broken);
  const last = stderr.trimEnd().split("\n").at(-1);
  const rows = parse(stdout);
  const got = `got exit ${status}, stdout <${stdout.trim().slice(0, 200)}>, stderr <${last}>`;
  if (expect.error) {
    const error = parse(last)?.error;
    const codes = [expect.error].flat();
    assert(codes.includes(error?.code) && status === EXIT[error.code], `wanted ${codes.join(" or ")}, ${got}`);
    assert(
      expect.says?.test(`${error.message} ${error.hint}`) ?? true,
      `wanted an error that says ${expect.says}, ${got}`,
    );
  } else {
    assert(status === 0 && Array.isArray(rows), `wanted rows, ${got}`);
    assert(
      isDeepStrictEqual(rows, expect.rows ?? rows),
      `wanted ${JSON.stringify(expect.rows)}, got ${JSON.stringify(rows)}`,
    );
  }
  expect.check?.({ rows, seen });
}

async function attempt({ id, runtime, routes, tap: fields, library = {}, files = {}, flags = [], expect }) {
  const folder = path.join(work, runtime, id);
  const file = path.join(folder, `${path.basename(id)}.tap.js`);
  write(file, source(id, fields));
  for (const [name, content] of Object.entries(files)) write(path.join(folder, name), content);
  for (const [name, more] of Object.entries(library))
    write(path.join(home, "taps", `${name}.tap.js`), source(name, more));
  const site = await serve(routes);
  try {
    const args = ["run", file, "--base", site.url, "--yes", "-f", "json", "--runtime", runtime, ...flags];
    judge(expect, await tap(args, folder, expect.seconds ?? SECONDS), site.seen);
  } finally {
    site.close();
  }
}

if (!options.tap) quit("usage: gauntlet.mjs --tap BIN [--runtime R] [--cases DIR] [NAME-FILTER]");
const bin = options.tap.includes(path.sep) ? path.resolve(options.tap) : options.tap;

const runs = [];
for (const file of fs
  .readdirSync(options.cases)
  .filter((name) => name.endsWith(".mjs"))
  .sort()) {
  for (const one of (await import(pathToFileURL(path.resolve(options.cases, file)))).default) {
    const id = `${path.basename(file, ".mjs")}/${one.name}`;
    const runtimes = one.on.filter((runtime) => runtime === (options.runtime ?? runtime));
    if (id.includes(filter)) runs.push(...runtimes.map((runtime) => ({ ...one, id, runtime })));
  }
}
if (!runs.length) quit("no case matches");

const work = fs.mkdtempSync(path.join(os.tmpdir(), "gauntlet-"));
const home = path.join(work, "home");
fs.mkdirSync(home, { mode: 0o700 });
async function end(status) {
  await tap(["daemon", "stop"], work, 20);
  fs.rmSync(work, { recursive: true, force: true, maxRetries: 5 });
  process.exit(status);
}
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => {
    runs.length = 0;
    end(130);
  });

let passed = 0;
let failed = 0;
for (const run of runs) {
  await attempt(run).then(
    () => {
      passed += 1;
    },
    (error) => {
      failed += 1;
      console.log(`FAIL ${run.id} [${run.runtime}]: ${error.message.replace(/\s+/g, " ").slice(0, 600)}`);
    },
  );
}
if (runs.length) {
  console.log(`${passed} passed, ${failed} failed`);
  await end(failed ? 1 : 0);
}
