// The proxy settings, which mean the same to the HTTP client and to Chrome.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { assertError, assertRows, closedHost, suite, test } from "../support/harness.mjs";

const TITLE = { url: ({ at }) => at, extract: () => ({ title: document.title }) };
const NONE = { HTTP_PROXY: undefined, HTTPS_PROXY: undefined, NO_PROXY: undefined };
const titled = (box, title) => box.serve({ "/": `<title>${title}</title>` });
const visit = (box, runtime, at, env) =>
  box.tap(["run", box.writeTap(TITLE), "--at", at, "--runtime", runtime], { env: { ...NONE, ...env } });

/** A SOCKS 5 server that wants a password, and leads every connection to `site`. Gives its port, and the logins that it got. */
async function serveSocks(site) {
  const logins = [];
  const server = net.createServer(async (socket) => {
    socket.unref().on("error", () => {});
    const next = () => new Promise((resolve) => socket.once("data", resolve));
    await next();
    socket.write(Buffer.from([5, 2]));
    const login = await next();
    logins.push(`${login.subarray(2, 2 + login[1])}:${login.subarray(3 + login[1])}`);
    socket.write(Buffer.from([1, 0]));
    await next();
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    const onward = net.connect(new URL(site.url).port, "127.0.0.1").unref();
    socket.pipe(onward.on("error", () => {})).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { port: server.address().port, logins };
}

for (const runtime of ["http", "chrome"]) {
  suite(`the proxy on ${runtime}`, () => {
    test("lower case wins, and loopback is reached directly unless NO_PROXY says otherwise", async (box) => {
      const [lower, upper, site] = await Promise.all(["lower", "upper", "site"].map((title) => titled(box, title)));
      const env = { http_proxy: lower.host, HTTP_PROXY: upper.url };
      assertRows(await visit(box, runtime, "http://shop.test/", env), [{ title: "lower" }]);
      assertRows(await visit(box, runtime, site.url, env), [{ title: "site" }]);
      assertRows(await visit(box, runtime, site.url, { ...env, http_proxy: "", NO_PROXY: "<-loopback>" }), [
        { title: "upper" },
      ]);
    });

    test("NO_PROXY takes a port and a wildcard", async (box) => {
      const [proxy, named, other] = await Promise.all(["proxy", "named", "other"].map((title) => titled(box, title)));
      const env = { ALL_PROXY: proxy.url, no_proxy: `<-loopback>, ${named.host} *.LOCALHOST`, NO_PROXY: "*" };
      assertRows(await visit(box, runtime, named.url, env), [{ title: "named" }]);
      assertRows(await visit(box, runtime, other.url, env), [{ title: "proxy" }]);
      assertRows(await visit(box, runtime, other.url.replace("127.0.0.1", "localhost"), env), [{ title: "other" }]);
    });

    test("a SOCKS proxy gets its password", async (box) => {
      const { port, logins } = await serveSocks(await titled(box, "through"));
      const env = { ALL_PROXY: `socks5h://ada:p%40ss@localhost:${port}` };
      assertRows(await visit(box, runtime, "http://shop.test/", env), [{ title: "through" }]);
      assert.deepEqual([...new Set(logins)], ["ada:p@ss"]);
    });

    test("a value that names no proxy stops the run, and is not shown", async (box) => {
      const site = await titled(box, "site");
      const result = await visit(box, runtime, site.url, { HTTPS_PROXY: "ftp://ada:hush@proxy.test" });
      assertError(result, "config", "HTTPS_PROXY is not the address of a proxy");
      assert.deepEqual([result.stderr.includes("hush"), site.log()], [false, []]);
    });
  });
}

suite("Chrome's own limits", () => {
  test("a SOCKS password among its flags is refused, since it could not use it", async (box) => {
    const env = { TAP_CHROME_ARGS: `--proxy-server=socks5://ada:hush@${closedHost}` };
    assertError(await visit(box, "chrome", "http://shop.test/", env), "config", /Chrome has no SOCKS authentication$/);
  });

  test("--cdp asks no proxy, and its hint names the flag that Chrome 136 needs", async (box) => {
    const [proxy, port] = [await titled(box, "proxy"), await box.serve()];
    const env = { HTTP_PROXY: proxy.url, NO_PROXY: "<-loopback>" };
    const result = await box.tap(["page", "tabs", "--cdp", new URL(port.url).port], { env });
    assert.match(assertError(result, "no_browser", /not a DevTools endpoint$/).hint, /--user-data-dir=/);
    assert.deepEqual([proxy.log(), port.log()], [[], ["GET /json/version"]]);
  });
});
