// The official MCP client, on a `tap mcp` in a sandbox.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { BIN } from "./harness.mjs";

/**
 * Gives `body` an agent. `answer` is what its user says to each elicitation, or a function that gives the reply; with none, the host cannot ask. `version`
 * pins the protocol's. `server` replaces parts of the host's entry.
 */
export async function withAgent(box, { flags = [], answer, version, server }, body) {
  const client = new Client(
    { name: "test", version: "1" },
    {
      capabilities: answer ? { elicitation: { form: {} } } : {},
      versionNegotiation: { mode: version ? { pin: version } : "legacy" },
    },
  );
  const questions = [];
  if (answer) {
    client.setRequestHandler("elicitation/create", ({ params }) => {
      questions.push(params.message);
      if (typeof answer === "function") return answer(params);
      return answer === "accept" ? { action: answer, content: { allow: true } } : { action: answer };
    });
  }
  const entry = { command: BIN, args: ["mcp", ...flags], env: box.env, cwd: box.folder, stderr: "ignore" };
  await client.connect(new StdioClientTransport({ ...entry, ...server }));
  async function text(name, args = {}) {
    const { isError, content } = await client.callTool({ name, arguments: args });
    assert(!isError, content[0].text);
    return content[0].text;
  }
  async function failure(name, args) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    assert(isError, `${name} gave ${content[0].text}`);
    assert.deepEqual(JSON.parse(content[0].text), structuredContent);
    assert(structuredContent.error.hint, "the error has no hint");
    return structuredContent.error;
  }
  try {
    await body({ client, questions, text, failure, call: async (...args) => JSON.parse(await text(...args)) });
  } finally {
    await client.close();
  }
}
