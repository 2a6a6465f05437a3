// Runs the cases of tests/conformance on a runtime. Each file there is a topic, which maps a sentence to a case:
//
//   needs     capabilities beyond `eval`, `nav` and `wait`: a primitive's name, or `scripts`
//   override  true for what no script in a page can do: see HttpOnly cookies, an open dialog, or a request that
//             began before it; or answer a dialog of a later document, or of a frame
//   alone     true for a case that would stall those beside it
//   page      the reply to "/", which is opened first
//   routes    more of that site's routes, as `startServer` takes them
//   other     the routes of a second site among the tap's hosts, and
//   sibling   of another origin on the first site, and
//   stranger  of a site outside the tap's hosts
//   files     files by name, which the user names in the argument `files`
//   taps      taps by "site/name", to install
//   act       (page, tools) => value. It is copied as source, so it sees only the `tools` below.
//   gives     that value; or
//   fails     [code, message, more fields] of the error that ends the run
//   warns     the warnings of a run that succeeds. A message is a pattern where runtimes word it apart.
//   hides     text that no output may hold, even with -v
//   asked     each site's requests, by the site's name, less those for its icon
//
// In replies and expectations, {base}, {other}, {sibling} and {stranger} stand for those sites' addresses, and
// {closed} for one that refuses connections.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { describe, it } from "node:test";
import { assertError, assertRows, closedHost } from "./harness.mjs";

const FOLDER = new URL("../conformance/", import.meta.url);
const TOPICS = await Promise.all(
  fs.readdirSync(FOLDER).map(async (file) => [file.replace(".mjs", ""), (await import(new URL(file, FOLDER))).default]),
);
const HOSTNAMES = { base: "127.0.0.1", sibling: "127.0.0.1", other: "localhost", stranger: "localhost" };

/** What a case's `act` is given, beside the sites' addresses and `files`. */
const tools = (page) => ({
  /** How an operation failed, as "code: message". */
  failure: (work) =>
    work.then(
      () => "no failure",
      (error) => (error.code === "unsupported" ? Promise.reject(error) : `${error.code}: ${error.message}`),
    ),
  /** Waits for the frames too, which `nav` does not. */
  loaded: () => page.wait(() => document.readyState === "complete", 60_000),
  /** What the page's handlers have added to its global `log`. */
  log: () => page.eval("log"),
  value: (selector = "input") => page.eval((it) => document.querySelector(it).value, selector),
  /** Waits for text in any frame, and gives the whole of what holds it. */
  shown: (text) => page.waitFor(`text=${text}`).then(async () => (await page.find(text))[0].text),
});

/** A runtime's known differences: the name of each case that it fails, with the reason. */
export const differencesOf = (runtime) =>
  JSON.parse(fs.readFileSync(new URL(`../fixtures/differences/${runtime}.json`, import.meta.url), "utf8"));

/**
 * Adds a test for each case. A case that needs what the runtime `lacks` must be `unsupported` there. `composed` says
 * that the runtime's overrides are off. The cases among its `differences` must fail, and no others. With `sessions`,
 * the cases take turns in that many, for a runtime that would otherwise start a browser for each.
 */
export function conform(box, { lacks = [], composed = false, differences, sessions = 0 } = {}) {
  const free = Array.from({ length: sessions }, (_, index) => `conformance-${index}`);
  const inTurn = (check, spec) => async () => {
    const session = free.pop();
    try {
      await check(box, { ...spec, session });
    } catch (error) {
      // What went wrong in its browser must not fail the next case too.
      if (session) await box.page("close", "--runtime", box.runtime, "--session", session);
      throw error;
    } finally {
      if (session) free.push(session);
    }
  };
  if (differences) it("each known difference names a case, and gives a reason", () => assertKnown(differences));
  const add = ([name, spec]) => {
    const missing = spec.needs?.find((need) => lacks.includes(need));
    if (missing) it(`without ${missing}, it is unsupported: ${name}`, inTurn(assertRefused, spec));
    else if (differences?.[name]) it(`differs, as is known: ${name}`, inTurn(assertDiffers, spec));
    else if (!(composed && spec.override)) it(name, inTurn(assertMet, spec));
  };
  for (const [topic, cases] of TOPICS) {
    const all = Object.entries(cases);
    const [together, alone] = [all.filter(([, spec]) => !spec.alone), all.filter(([, spec]) => spec.alone)];
    describe(topic, { concurrency: sessions || 4 }, () => together.forEach(add));
    if (alone.length) describe(`${topic}, one at a time`, { concurrency: 1 }, () => alone.forEach(add));
  }
}

/** Opens a form through a proxy, which must be asked for that page alone: not for updates, telemetry or autofill. */
export async function assertNoBackgroundTraffic(box) {
  const asked = new Set();
  const proxy = http.createServer(({ url }, response) => {
    asked.add(new URL(url).host);
    response
      .writeHead(200, { "content-type": "text/html" })
      .end("<form><input name=email><input type=password></form>");
  });
  proxy.on("connect", ({ url }, socket) => {
    asked.add(url);
    socket.destroy();
  });
  await once(proxy.unref().listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${proxy.address().port}`;
  const run = (page) => page.nav("http://quay.test/").then((landing) => page.wait(5000).then(() => landing));
  const result = await box.run({ run }, [], { env: { HTTP_PROXY: address, HTTPS_PROXY: address } });
  proxy.close().closeAllConnections();
  assertRows(result, [{ url: "http://quay.test/", status: 200 }]);
  assert.deepEqual([...asked], ["quay.test"]);
}

async function assertRefused(box, spec) {
  const { result } = await run(box, spec);
  assertError(result, "unsupported", new RegExp(`the ${box.runtime} runtime|takes a browser`));
}

function assertKnown(differences) {
  const names = TOPICS.flatMap(([, cases]) => Object.keys(cases));
  assert.deepEqual(
    Object.entries(differences).filter(([name, reason]) => !names.includes(name) || !reason),
    [],
  );
}

async function assertDiffers(box, spec) {
  const outcome = await run(box, spec);
  const message = "this case passes now: remove it from the runtime's differences";
  assert.throws(() => assertOutcome(box, spec, outcome), assert.AssertionError, message);
}

async function assertMet(box, spec) {
  assertOutcome(box, spec, await run(box, spec));
}

function assertOutcome(box, spec, { result, sites, addresses }) {
  // Only our own Chrome saves a page's download for us.
  const saves = spec.downloads && box.runtime === "chrome" ? [/^the page's download was saved as /] : [];
  const { gives = null, fails, warns = saves, hides, asked = {} } = spec;
  if (fails) {
    const stderr = result.stderr.replace(/ \(at [^()]+\.tap\.js:\d+:\d+\)/, "");
    assertError({ ...result, stderr }, ...filled(fails, addresses));
  } else {
    const lines = result.stderr.split("\n").map((it) => it.replace("warning: ", ""));
    const warnings = warns.map((it, index) => (it instanceof RegExp && it.test(lines[index]) ? lines[index] : it));
    assertRows(result, [{ got: filled(gives, addresses) }], filled(warnings, addresses));
  }
  if (hides) assert(!(result.stdout + result.stderr).includes(hides), result.stderr);
  for (const [name, requests] of Object.entries(asked)) {
    assert.deepEqual(
      sites[name].log().filter((it) => it !== "GET /favicon.ico"),
      requests,
    );
  }
}

async function run(box, spec) {
  const [sites, addresses] = [{}, { closed: `http://${closedHost}` }];
  for (const [name, hostname] of Object.entries(HOSTNAMES)) {
    const routes = name === "base" ? { "/": spec.page, ...spec.routes } : spec[name];
    if (!routes) continue;
    const lazy = Object.entries(routes).map(([path, route]) => [
      path,
      async (...args) => filled(typeof route === "function" ? await route(...args) : route, addresses),
    ]);
    sites[name] = await box.serve(Object.fromEntries(lazy), hostname);
    addresses[name] = sites[name].url;
  }
  for (const [id, tap] of Object.entries(spec.taps ?? {})) box.install(id, { hosts: [sites.base.host], ...tap });
  const folder = new URL(addresses.base).port;
  const files = Object.entries(spec.files ?? {}).map(([name, content]) => box.write(`${folder}/${name}`, content));
  const hosts = Object.entries(addresses).flatMap(([name, url]) => (name === "stranger" ? [] : new URL(url).host));
  // A session still shows the page of the case before.
  const blank = spec.session ? 'await page.nav("about:blank");' : "";
  // A primitive that is missing refuses for itself. Only a declaration can tell that the page's scripts matter.
  const source = `export default {
    intent: "read",
    needs: ${JSON.stringify(spec.needs?.filter((need) => need === "scripts") ?? [])},
    hosts: ${JSON.stringify(hosts)},
    schema: { got: "any" },
    async run(page, args) {
      const given = { ...(${tools})(page), ...${JSON.stringify(addresses)}, files: args.files };
      ${spec.page === undefined ? blank : "await page.nav(given.base);"}
      return { got: (await (${spec.act})(page, given)) ?? null };
    },
  };`;
  const words = [...(files.length ? ["--files", files.join(",")] : []), ...(spec.hides ? ["-v"] : [])];
  if (spec.session) words.push("--session", spec.session);
  return { result: await box.run(source, ["--timeout", "90", ...words]), sites, addresses };
}

/** A copy, with each site's address in place of its name. */
function filled(value, addresses) {
  if (typeof value === "string") return value.replace(/\{(\w+)\}/g, (whole, name) => addresses[name] ?? whole);
  if (Array.isArray(value)) return value.map((it) => filled(it, addresses));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, filled(it, addresses)]));
}
