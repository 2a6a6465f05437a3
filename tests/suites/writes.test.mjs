// A write reaches its site at most once. Each test counts at the server, since Chrome resends below its own events.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertRows, BIN, gate, hangUp, rowsOf, suite, test, until } from "../support/harness.mjs";
import { listeningPorts, signal } from "../support/processes.mjs";
import { CHROME, FLAGS } from "../support/user-browser.mjs";

const CHROME_RUN = ["--runtime", "chrome"];
const DESK = `<!doctype html><title>Desk</title>${"<img src=/slow>".repeat(4).replace(/slow/g, (it, at) => it + at)}
  <script>new EventSource("/events")</script><iframe name=inner></iframe>
  <form method=post action=/order><input name=item value=rope><button>Order</button></form>
  <form method=post action=/order target=inner><button>In a frame</button></form>
  <form method=post action=/order enctype=multipart/form-data><input type=file name=scan><button>Upload</button></form>
  <button onclick="fetch('/order', {method: 'PUT', body: 'x'}).then(() => this.id = 'done')">By script</button>
  <button onclick="setTimeout(() => fetch('/order', {method: 'POST'}).then(() => this.id = 'done'), 1300)">Later</button>`;

/** How a server may end the connection that a write came on. */
const DROPS = {
  "a close": (socket) => socket.destroy(),
  "a polite close": (socket) => socket.end(),
};

/** A desk that drops the connection under its first `lost` writes. It has idle connections and a stream that stays open. */
async function serveDesk(box, protocol, drop, lost = 1) {
  box.env.TAP_CHROME_ARGS = "--ignore-certificate-errors";
  const command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=desk -keyout key -out cert";
  execFileSync("openssl", command.split(" "), { cwd: box.folder, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => fs.readFileSync(`${box.folder}/${name}`));
  const [desk, sockets] = [{ bodies: [] }, new Map()];
  async function answer(request, response) {
    if (request.url === "/events")
      return response.writeHead(200, { "content-type": "text/event-stream" }).write(":\n\n");
    response.setHeader("content-type", "text/html");
    if (request.url.startsWith("/slow")) await sleep(200);
    if (request.method === "GET") return response.end(DESK);
    desk.bodies.push(String(Buffer.concat(await request.toArray())));
    if (desk.bodies.length > lost) response.end("<h1 id=done>Ordered</h1>");
    else drop(sockets.get(request.socket.remotePort));
  }
  const server = {
    "HTTP/1.1": () => http.createServer(answer),
    "TLS 1.2": () => https.createServer({ key, cert, maxVersion: "TLSv1.2" }, answer),
    "TLS 1.3": () => https.createServer({ key, cert }, answer),
    "HTTP/2": () => http2.createSecureServer({ key, cert }, answer),
  }[protocol]();
  const isPlain = protocol === "HTTP/1.1";
  server.on(isPlain ? "connection" : "secureConnection", (socket) => sockets.set(socket.remotePort, socket.unref()));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(desk, { url: `${isPlain ? "http" : "https"}://127.0.0.1:${server.address().port}` });
}

const ORDER = {
  intent: "write",
  args: { base: {}, button: {}, scan: { type: "file" } },
  async run(page, { base, button, scan }) {
    await page.nav(base);
    await page.wait(() => [...document.images].every((it) => it.complete));
    if (scan) await page.upload("[name=scan]", scan);
    await page.click(button);
    await page.waitFor("#done", 4000);
    return { ordered: true };
  },
};
const order = (box, desk, button, ...flags) =>
  box.run(ORDER, ["--base", desk.url, "--button", button, ...CHROME_RUN, ...flags]);

suite("a write whose connection drops before the reply", () => {
  for (const protocol of ["HTTP/1.1", "TLS 1.2", "TLS 1.3", "HTTP/2"]) {
    for (const [how, drop] of Object.entries(DROPS)) {
      test(`on ${protocol}, after ${how}, a form and a script each send once, and the next write goes through`, async (box) => {
        const desk = await serveDesk(box, protocol, drop, 2);
        assertError(await order(box, desk, "Order"), "outcome_unknown", /^a POST request .*ERR_CONNECTION_CLOSED$/);
        assertError(await order(box, desk, "By script"), "outcome_unknown", /^a PUT request /);
        assertRows(await order(box, desk, "Order"), [{ ordered: true }]);
        assert.deepEqual(desk.bodies, ["item=rope", "x", "item=rope"]);
      });
    }
  }

  for (const protocol of ["HTTP/1.1", "HTTP/2"]) {
    test(`on ${protocol}, so do an upload, a form in a frame and a script that waits first`, async (box) => {
      const desk = await serveDesk(box, protocol, DROPS["a close"], Infinity);
      const scan = box.write("scan.txt", "x".repeat(300_000));
      for (const words of [["Upload", "--scan", scan], ["In a frame"], ["Later"]]) {
        assertError(await order(box, desk, ...words), "outcome_unknown", /may or may not have taken effect/);
      }
      assert.deepEqual(
        desk.bodies.map((body) => body.length > 300_000),
        [true, false, false],
      );
    });
  }

  test("a GET on a connection that the site has dropped is still sent again", async (box) => {
    const site = await box.serve({
      "/": "<p>Desk",
      "/stock": (request, response) => (request.nth > 1 ? { json: [4] } : hangUp(request, response)),
    });
    const tap = { url: site.url, extract: () => fetch("/stock").then((it) => it.json()) };
    assertRows(await box.run(tap, CHROME_RUN), [{ value: 4 }]);
  });

  test("a browser that is not ours may send it again, and the run then says so", async (box) => {
    const desk = await serveDesk(box, "HTTP/1.1", (socket) => setTimeout(() => socket.destroy(), 1500));
    const command = [
      CHROME,
      ...FLAGS,
      "--remote-debugging-port=0",
      `--user-data-dir=${box.folder}/theirs`,
      "about:blank",
    ];
    const { match } = await box.startService(command, /ws:\/\/127\.0\.0\.1:(\d+)\S+(?=\n)/);
    assertError(await order(box, desk, "Order", "--cdp", match[1]), "outcome_unknown", /the browser sent it again$/);
    assertRows(await order(box, desk, "Order", "--cdp", match[1]), [{ ordered: true }]);
  });
});

suite("the proxy of our own Chrome", () => {
  test("serves no one who lacks its password", async (box) => {
    const site = await box.serve({ "/": "<p>Desk" });
    rowsOf(await box.page("nav", site.url));
    const [address] = listeningPorts([(await box.daemon()).pid]);
    assert.match(address, /^0100007F:/);
    for (const line of [`GET ${site.url}/secret`, `CONNECT ${site.host}`]) {
      const socket = net.connect(Number.parseInt(address.split(":")[1], 16), "127.0.0.1");
      socket.write(`${line} HTTP/1.1\r\nProxy-Authorization: Basic ${btoa("tap:guess")}\r\n\r\n`);
      assert.match(String(await once(socket, "data")), /^HTTP\/1.1 407 /);
      socket.destroy();
    }
    assert(!site.log().includes("GET /secret"));
  });

  test("goes on through the user's proxy for TLS too, with its password", async (box) => {
    const desk = await serveDesk(box, "HTTP/2", DROPS["a close"]);
    const tunnels = [];
    const proxy = http.createServer().on("connect", (request, socket) => {
      if (request.headers["proxy-authorization"] !== `Basic ${btoa("ada:p@ss")}`)
        return socket.end("HTTP/1.1 407 No\r\n\r\n");
      tunnels.push(request.url);
      const site = net.connect(new URL(desk.url).port, "127.0.0.1").unref();
      socket.unref().write("HTTP/1.1 200 OK\r\n\r\n");
      socket
        .on("error", () => {})
        .pipe(site.on("error", () => {}))
        .pipe(socket);
    });
    await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
    const viaProxy = (login) => {
      box.env.HTTPS_PROXY = `http://${login}@127.0.0.1:${proxy.address().port}`;
      return order(box, { url: "https://desk.test" }, "Order");
    };
    assertError(await viaProxy("ada:p%40ss"), "outcome_unknown", /^a POST request /);
    assert.deepEqual([desk.bodies.length, tunnels[0]], [1, "desk.test:443"]);
    assertError(await viaProxy("ada:wrong"), "network", /ERR_PROXY_CONNECTION_FAILED \(it answered 407\)$/);
  });
});

suite("a run that has sent a write", () => {
  const PAY_THEN_READ = {
    intent: "write",
    async run(page, { base }) {
      await page.fetch(`${base}/pay`, { method: "POST" });
      return page.fetch(`${base}/receipt`);
    },
  };

  test("never ends in an error that invites a retry", async (box) => {
    const limited = { status: 429, headers: { "retry-after": "3600" } };
    for (const receipt of [hangUp, { status: 500 }, limited]) {
      const result = await box.runOn({ "/pay": { json: {} }, "/receipt": receipt }, PAY_THEN_READ);
      assertError(result, "outcome_unknown", /^POST \S+\/pay may or may not have taken effect, and then: /);
    }
    const missing = await box.runOn({ "/pay": { json: {} } }, PAY_THEN_READ);
    assert.match(
      assertError(missing, "http_status", /404/).hint,
      /^The site answered the tap's POST .* Look there before/,
    );
  });

  test("keeps the site's own error where the write itself was refused, or never left", async (box) => {
    assertError(await box.runOn({ "/pay": { status: 429 } }, PAY_THEN_READ), "rate_limited", /429/);
    assertError(await box.run(PAY_THEN_READ, ["--base", "http://desk.test"]), "network", /^cannot reach/);
  });

  test("answers for the write of a tap that it ran", async (box) => {
    box.install("shop/pay", { intent: "write", run: (page, { at }) => page.fetch(at, { method: "POST" }) });
    const tap = {
      intent: "write",
      run: (page, { base }) => page.tap("shop", "pay", { at: `${base}/pay` }).then(() => page.fetch(`${base}/receipt`)),
    };
    assertError(await box.runOn({ "/pay": { json: {} }, "/receipt": hangUp }, tap), "outcome_unknown", /^POST /);
  });

  for (const [runtime, name] of [
    ["http", "SIGTERM"],
    ["chrome", "SIGINT"],
  ]) {
    test(`on ${runtime}, ${name} ends it in outcome_unknown`, async (box) => {
      const pay = gate();
      const site = await box.serve({ "/": "<p>Desk", "/pay": pay });
      const file = box.writeTap({ intent: "write", url: site.url, extract: () => fetch("/pay", { method: "POST" }) });
      const { child, done } = box.start([BIN, "run", file, "--yes", "--runtime", runtime]);
      await pay.reached;
      await sleep(500);
      child.kill(name);
      assertError(await done, "outcome_unknown", /^the run was interrupted after it had sent a write/);
    });
  }

  test("the daemon's death under a script's write ends it in outcome_unknown", async (box) => {
    const pay = gate();
    const site = await box.serve({ "/": "<p>Desk", "/pay": pay });
    const running = box.run(
      { intent: "write", url: site.url, extract: () => fetch("/pay", { method: "POST" }) },
      CHROME_RUN,
    );
    await pay.reached;
    await sleep(500);
    signal((await box.daemon()).pid, "SIGKILL");
    assertError(await running, "outcome_unknown", /^a write may or may not have taken effect/);
    await until("Chrome has ended", () => box.processes().length === 0);
  });

  test("a form that is refused gets a hint of its own, and the page's words", async (box) => {
    const form = (more) =>
      `${more}<form method=post><input name=sum ${more ? "" : "pattern=[0-9]+"}><button>Send</button></form>`;
    const refusal = (status) => (request) =>
      request.method === "GET" ? form("<p>") : { status, body: form("<p role=alert>The sum is too high</p>") };
    const tap = {
      intent: "write",
      async run(page, { base }) {
        await page.nav(base);
        await page.fill("[name=sum]", "lots");
        await page.click("Send");
        await page.waitFor("#sent", 500);
      },
    };
    const failure = async (route) => JSON.parse((await box.runOn({ "/": route }, tap, CHROME_RUN)).stderr).error;
    const [answered, refused, unsent] = [
      await failure(refusal(200)),
      await failure(refusal(422)),
      await failure(form("")),
    ];
    assert.match(answered.hint, /with 200, and may have taken it or refused it/);
    assert.match(refused.hint, /with 422: it refused what was sent/);
    for (const { steps } of [answered, refused]) assert(steps.includes('the page says "The sum is too high"'), steps);
    assert.match(unsent.hint, /^The tap's input did not lead there/);
  });
});

suite("a POST by a tap that does not say that it reads", () => {
  const VOTE = { intent: undefined, timeout: 2000, extract: () => fetch("/vote", { method: "POST" }).then(() => []) };
  const votes = (site) => site.log().filter((line) => line === "POST /vote").length;

  test("is sent once under auto, whether or not the page has scripts", async (box) => {
    for (const page of ["<p>Poll", "<p>Poll<script>window.seen = 1</script>"]) {
      const site = await box.serve({ "/": page, "/vote": { json: {} } });
      assertRows(await box.tap(["run", box.writeTap({ ...VOTE, url: site.url })]), []);
      assert.equal(votes(site), 1, page);
    }
  });

  test("is sent once by forge verify, forge save and doctor", async (box) => {
    const site = await box.serve({ "/": "<p>Poll", "/vote": { json: [{ votes: 1 }] } });
    const file = box.writeTap({
      ...VOTE,
      url: site.url,
      extract: () => fetch("/vote", { method: "POST" }).then((it) => it.json()),
    });
    const commands = [
      ["forge", "verify", "--file", file],
      ["forge", "save", "poll", "vote", "--file", file],
      ["doctor", "poll"],
    ];
    for (const [index, words] of commands.entries()) {
      rowsOf(await box.tap(words));
      assert.equal(votes(site), index + 1, words.join(" "));
    }
  });

  test("a tap that says so may search by POST on both runtimes", async (box) => {
    const site = await box.serve({ "/": "<p>Poll", "/vote": { json: {} } });
    assertRows(await box.tap(["run", box.writeTap({ ...VOTE, intent: "read", url: site.url })]), []);
    assert.equal(votes(site), 2);
  });
});

suite("a write that is answered with a redirect that cannot be followed has an unknown outcome", () => {
  const to = (location) => ({ status: 303, headers: { location } });
  for (const [name, routes, flags] of [
    ["the tap forbids it", { "/order": to("/done") }, ["--redirect", "error"]],
    ["it names no URL", { "/order": to("http://[") }, []],
    ["it never ends", { "/order": to("/loop"), "/loop": to("/loop") }, []],
  ]) {
    test(name, async (box) => {
      const run = (page, { base, redirect }) => page.fetch(`${base}/order`, { method: "POST", redirect });
      const result = await box.runOn(routes, { intent: "write", run }, flags);
      assertError(result, "outcome_unknown", /^a POST request may or may not have taken effect: .* redirects/);
    });
  }
});
