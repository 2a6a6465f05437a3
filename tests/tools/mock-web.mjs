#!/usr/bin/env node
// Runs a command with the web replaced by saved replies.
//
//   mock-web.mjs [--captures DIR] [--delay MS] [--log FILE] [--route HOST/PATH=FILE]... -- COMMAND [ARG]...
//
// A proxy on 127.0.0.1 ends TLS (HTTP/1.1 and HTTP/2) under a throwaway CA and answers from
// DIR/routes.json (tests/fixtures/web by default). It forwards nothing. The command finds it in its environment.
// DIR/sources.json, if there is one, gives content types. A line of the log is `GET host/path?query HTTP/2.0`.
// A route ignores the query. One that ends in * is a prefix; one that names a folder serves it.
import { execFileSync, spawn } from "node:child_process";
import { createHash, createPublicKey } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import os from "node:os";
import path from "node:path";
import tls from "node:tls";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const { values: options, positionals: command } = parseArgs({
  allowPositionals: true,
  options: {
    captures: { type: "string", default: fileURLToPath(new URL("../fixtures/web", import.meta.url)) },
    delay: { type: "string", default: "0" },
    log: { type: "string" },
    route: { type: "string", multiple: true, default: [] },
  },
});
if (command.length === 0) {
  console.error(
    "usage: mock-web.mjs [--captures DIR] [--delay MS] [--log FILE] [--route HOST/PATH=FILE]... -- COMMAND",
  );
  process.exit(2);
}

const captures = `${path.resolve(options.captures)}/`;
const readJson = (name) => JSON.parse(fs.readFileSync(captures + name, "utf8"));
const routes = [
  ...options.route.map((route) => route.split("=")),
  ...Object.entries(readJson("routes.json")).map(([url, file]) => [url, captures + file]),
];
const sources = fs.existsSync(`${captures}sources.json`) ? readJson("sources.json") : [];
const savedTypes = new Map(sources.map((s) => [captures + s.file, s.content_type]));
const typeByExtension = { ".html": "text/html", ".json": "application/json", ".xml": "text/xml" };

function fileFor(url) {
  for (const [route, file] of routes) {
    if (file.endsWith("/") && url.startsWith(route)) {
      const inside = path.join(file, url.slice(route.length));
      if (fs.statSync(inside, { throwIfNoEntry: false })?.isFile()) return inside;
    } else if (route.endsWith("*") ? url.startsWith(route.slice(0, -1)) : url === route) {
      return file;
    }
  }
}

function answer(request, response) {
  const url = new URL(request.url, `https://${request.authority ?? request.headers.host}`);
  const line = `${request.method} ${url.host}${url.pathname}${url.search} HTTP/${request.httpVersion}\n`;
  if (options.log) fs.appendFileSync(options.log, line);
  const file = fileFor(url.hostname + url.pathname);
  const send = (status, type, body) => {
    const reply = () => {
      response.writeHead(status, {
        "content-type": type,
        "access-control-allow-origin": request.headers.origin ?? "*",
        "access-control-allow-credentials": "true",
        "access-control-allow-headers": request.headers["access-control-request-headers"] ?? "*",
      });
      response.end(body);
    };
    if (Number(options.delay) > 0) setTimeout(reply, Number(options.delay));
    else reply();
  };
  if (file)
    send(200, savedTypes.get(file) ?? typeByExtension[path.extname(file)] ?? "text/plain", fs.readFileSync(file));
  // An API tap opens its site's front page first, and needs only its origin.
  else if (url.pathname === "/") send(200, "text/html", "<!doctype html><title>Home</title><p>Home");
  else send(404, "text/plain", "no saved reply");
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "mock-web-"));
const openssl = (args) => execFileSync("openssl", args, { cwd: scratch, stdio: ["ignore", "pipe", "ignore"] });
for (const key of ["ca.key", "site.key"]) openssl(["ecparam", "-genkey", "-name", "prime256v1", "-out", key]);
openssl(["req", "-x509", "-key", "ca.key", "-subj", "/CN=mock-web", "-days", "2", "-out", "ca.pem"]);
const siteKey = fs.readFileSync(path.join(scratch, "site.key"));

const contexts = new Map();
function contextFor(host) {
  if (!contexts.has(host)) {
    const cert = openssl([
      "req",
      "-x509",
      "-key",
      "site.key",
      "-CA",
      "ca.pem",
      "-CAkey",
      "ca.key",
      "-subj",
      "/CN=site",
      "-days",
      "2",
      "-addext",
      `subjectAltName=DNS:${host}`,
      "-addext",
      "basicConstraints=CA:FALSE",
    ]);
    contexts.set(host, tls.createSecureContext({ key: siteKey, cert }));
  }
  return contexts.get(host);
}

const secure = http2.createSecureServer(
  { allowHTTP1: true, SNICallback: (host, done) => done(null, contextFor(host)) },
  answer,
);
const proxy = http.createServer(answer).on("connect", (_request, socket) => {
  socket.on("error", () => {});
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  secure.emit("connection", socket);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

const address = `http://127.0.0.1:${proxy.address().port}`;
const ca = path.join(scratch, "ca.pem");
const spki = createHash("sha256")
  .update(createPublicKey(siteKey).export({ type: "spki", format: "der" }))
  .digest("base64");
const each = (names, value) => Object.fromEntries(names.map((name) => [name, value]));
const env = {
  ...process.env,
  ...each(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], address),
  ...each(["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
  ...each(["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "DENO_CERT"], ca),
  TAP_CHROME_ARGS: `--proxy-server=${address} --ignore-certificate-errors-spki-list=${spki}`,
};
for (const name of ["SSL_CERT_DIR", "ALL_PROXY", "all_proxy"]) delete env[name];

try {
  const [code] = await once(spawn(command[0], command.slice(1), { env, stdio: "inherit" }), "exit");
  process.exitCode = code ?? 1;
} finally {
  fs.rmSync(scratch, { recursive: true });
}
process.exit();
