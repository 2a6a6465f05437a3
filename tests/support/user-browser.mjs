// A Chromium that stands for the user's everyday browser. The test starts it, and plays the user over a pipe.
import { once } from "node:events";
import path from "node:path";
import { closedHost, until } from "./harness.mjs";
import { CHROME } from "./sandbox.mjs";

export { CHROME };

export const FLAGS = `--headless --no-sandbox --no-first-run --no-default-browser-check
  --disable-background-networking --disable-breakpad --disable-component-update --disable-default-apps --disable-sync
  --disable-component-extensions-with-background-pages --disable-domain-reliability --disable-field-trial-config
  --metrics-recording-only --no-pings --password-store=basic --use-mock-keychain
  --proxy-server=http://${closedHost}`.split(/\s+/);

export const extensionStatus = async (box) => JSON.parse((await box.tap(["extension", "status"])).stdout);

export class UserBrowser {
  #box;
  #data;
  #waiting = new Map();
  #count = 0;

  constructor(box, name = "theirs") {
    this.#box = box;
    this.#data = path.join(box.folder, name);
    // Without it, the browser turns an unpacked extension off when that reloads.
    box.write(`${name}/Default/Preferences`, JSON.stringify({ extensions: { ui: { developer_mode: true } } }));
    // Any use of a browser of tap's own would fail.
    box.env.TAP_CHROME = path.join(box.folder, "absent");
  }

  /** Installs the extension, and starts the browser with it and the `others`. */
  static async connected(box, others = []) {
    const browser = new UserBrowser(box);
    await browser.install();
    await browser.start(others);
    return browser;
  }

  async install() {
    const { stdout } = await this.#box.tap(["extension", "install", "--user-data-dir", this.#data, "-f", "json"]);
    return Object.assign(this, { extension: JSON.parse(stdout) }).extension;
  }

  /** The browser has none of the shell's variables of tap's. */
  async start(others = []) {
    const own = [`--user-data-dir=${this.#data}`, `--load-extension=${[this.extension.path, ...others]}`];
    const options = {
      env: { TAP_HOME: undefined, LC_ALL: "C.UTF-8" },
      stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
    };
    this.child = this.#box.spawnService([CHROME, ...FLAGS, "--remote-debugging-pipe", ...own, "about:blank"], options);
    let unread = "";
    for (const pipe of this.child.stdio.slice(3)) pipe.on("error", () => {});
    this.child.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages.map((it) => JSON.parse(it))) this.#waiting.get(message.id)?.(message);
    });
    await until("the extension is connected", async () => (await extensionStatus(this.#box)).connected);
  }

  async quit() {
    this.send("Browser.close").catch(() => {});
    await once(this.child, "exit");
  }

  async send(method, params = {}, sessionId = undefined) {
    const id = ++this.#count;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    const { error, result } = await new Promise((resolve) => this.#waiting.set(id, resolve));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async targets(type = "page") {
    return (await this.send("Target.getTargets")).targetInfos.filter((it) => it.type === type);
  }

  /** Opens a tab of the user's, and waits for its page. */
  async open(url, options = {}) {
    const { targetId } = await this.send("Target.createTarget", { url, ...options });
    const tab = await this.#attach(targetId);
    const isLoaded = () => location.href !== "about:blank" && document.readyState === "complete";
    await until(`${url} is open`, () => tab.eval(isLoaded).catch(() => false));
    return tab;
  }

  popup() {
    return this.open(`chrome-extension://${this.extension.id}/popup.html`, { background: true });
  }

  async worker() {
    const isOurs = (it) => it.url.includes(this.extension.id);
    return until("the worker runs", async () => (await this.targets("service_worker")).find(isOurs));
  }

  async #attach(targetId) {
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    const send = (method, params) => this.send(method, params, sessionId);
    async function evaluate(fn, ...args) {
      const expression = `(${fn})(...${JSON.stringify(args)})`;
      const reply = await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
      if (reply.exceptionDetails) throw new Error(reply.result.description);
      return reply.result.value;
    }
    return { targetId, send, eval: evaluate, close: () => this.send("Target.closeTarget", { targetId }) };
  }
}
