// A bare MCP client, so that a call's time is the server's and not a library's.
import { once } from "node:events";
import readline from "node:readline";

/**
 * Starts `tap mcp` and initialises it.
 * @param {import("./sandbox.mjs").Sandbox} box
 */
export async function connect(box) {
  const server = box.start("tap", ["mcp"]);
  const exit = once(server, "close");
  // A server that has ended is reported by `request`.
  server.stdin.on("error", () => {});
  const lines = readline.createInterface(server.stdout)[Symbol.asyncIterator]();
  /** @param {object} message */
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;

  /**
   * Timed from the request's first byte to the reply's last.
   * @param {string} method
   * @param {object} params
   */
  async function request(method, params) {
    const started = performance.now();
    send({ id: ++id, method, params });
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const milliseconds = performance.now() - started;
      const output = `${line.value}\n`;
      if (JSON.parse(output).id === id) return { milliseconds, output, bytes: Buffer.byteLength(output) };
    }
    throw new Error(`tap mcp ended without answering ${method}`);
  }

  const clientInfo = { name: "bench", version: "1" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  return {
    /** @param {object} call */
    call: (call) => request("tools/call", call),
    /** Gives the server's peak memory over all its calls. */
    async close() {
      server.stdin.end();
      await exit;
      return box.peak();
    },
  };
}
