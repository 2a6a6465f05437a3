// TLS, proxies, and having no network.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import { rootCertificates } from "node:tls";
import { assertError, assertRows, closedHost, suite, test } from "../support/harness.mjs";

const get = { run: (page, { base }) => page.fetch(base) };
const CHECK_CONNECTION = "Check your connection, and HTTPS_PROXY if you use a proxy.";
const ASK = ["hn", "ask", "--columns", "author"];

suite("TLS and proxies", () => {
  test("HTTPS goes through HTTPS_PROXY, trusts SSL_CERT_FILE, and speaks HTTP/2", async (box) => {
    const result = await box.tapOnMockWeb(ASK);
    assertRows(result, [{ author: "grace" }]);
    assert.deepEqual(result.requests, [
      "GET hacker-news.firebaseio.com/v0/askstories.json HTTP/2.0",
      "GET hacker-news.firebaseio.com/v0/item/3.json HTTP/2.0",
    ]);
  });

  test("a self-signed certificate in SSL_CERT_FILE is trusted, for its own name alone", async (box) => {
    const command =
      "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=router -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", command.split(" "), { cwd: box.folder, stdio: "ignore" });
    const [key, cert] = ["key.pem", "own.pem"].map((name) => fs.readFileSync(`${box.folder}/${name}`));
    const server = https.createServer({ key, cert }, (_, response) => response.end('{"up": true}')).unref();
    await once(server.listen(0, "127.0.0.1"), "listening");
    const tap = { needs: [], run: (page, { base }) => page.fetch(base) };
    const ask = (host) =>
      box.run(tap, ["--base", `https://${host}:${server.address().port}/`], {
        env: { SSL_CERT_FILE: `${box.folder}/own.pem` },
      });
    assertRows(await ask("127.0.0.1"), [{ up: true }]);
    assertError(await ask("localhost"), "network", /certificate/);
    server.close();
  });

  test("a certificate that nothing trusted has signed is refused, and the hint names SSL_CERT_FILE", async (box) => {
    const others = box.write("others.pem", rootCertificates[0]);
    const result = await box.tapOnMockWeb(ASK, { before: ["env", `SSL_CERT_FILE=${others}`] });
    assertError(result, "network", /^cannot reach hacker-news.firebaseio.com: invalid peer certificate/, {
      hint: "If the site signs its own certificate, or a proxy signs your traffic, point SSL_CERT_FILE at that certificate.",
    });
    assert.deepEqual(result.requests, []);
  });

  test("an SSL_CERT_FILE that is missing or holds no certificate is a config error", async (box) => {
    const file = box.write("notes.pem", "not a certificate");
    const withFile = (SSL_CERT_FILE) => box.tap(ASK, { env: { SSL_CERT_FILE } });
    assertError(await withFile(file), "config", `cannot use SSL_CERT_FILE ${file}: it holds no certificate`);
    assertError(await withFile("gone.pem"), "config", /^cannot use SSL_CERT_FILE gone.pem: No such file/);
  });
});

suite("with no network", () => {
  const refused = (host) => new RegExp(`^cannot reach ${host}: Connection refused`);

  test("a fetch fails with network, a hint and the tries that were made", async (box) => {
    const result = await box.run(get, ["--base", `http://${closedHost}`]);
    const { message, steps } = assertError(result, "network", refused(closedHost), { hint: CHECK_CONNECTION });
    assert.deepEqual(steps, [`try 1: ${message}`, `try 2: ${message}`]);
  });

  test("nav throws network", async (box) => {
    const result = await box.run({ run: (page, { base }) => page.nav(base) }, ["--base", `http://${closedHost}`]);
    assertError(result, "network", refused(closedHost));
  });

  test("github trending fails with network and a hint", async (box) => {
    const result = await box.tap(["github", "trending", "--runtime", "http"]);
    assertError(result, "network", refused("github.com"), { hint: CHECK_CONNECTION });
  });

  test("hn top fails with network and a hint", async (box) => {
    const result = await box.tap(["hn", "top"]);
    assertError(result, "network", refused("hacker-news.firebaseio.com"), { hint: CHECK_CONNECTION });
  });
});
