// `tap mcp`, as the official client sees it.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { before, it } from "node:test";
import { serveClub, signIn } from "../support/club.mjs";
import { assertError, BIN, gate, redirect, suite, tapSource, test, until } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";
import { openOffice } from "../support/office.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";
import { GOODS, HTTP, serveShop } from "../support/shop.mjs";

const PLAIN = { flags: HTTP };
const ERAS = { "the older request": undefined, "the 2026-07-28 retry": "2026-07-28" };
const FETCH = { run: (page, { base }) => page.fetch(base) };
const fetching = (site) => ({ site: "shop", name: "fetch", args: { base: site.url } });

suite("the MCP server", () => {
  test("an agent inspects, verifies, saves and runs, by the dotted names too", async (box) => {
    const shop = await serveShop(box);
    await withAgent(box, PLAIN, async ({ call }) => {
      const { draft: code } = await call("forge.inspect", { url: shop.url });
      assert.deepEqual((await call("forge_verify", { code })).sample, GOODS.slice(0, 3));
      assert.equal((await call("forge_save", { site: "shop", name: "goods", code })).saved, "shop/goods");
      assert.deepEqual(
        (await call("tap_list", { site: "shop" })).rows.map((row) => row.slice(0, 3)),
        [["shop", "goods", "read"]],
      );
      assert.deepEqual(await call("tap.run", { site: "shop", name: "goods" }), {
        columns: ["title", "price"],
        count: 6,
        rows: GOODS.map(Object.values),
      });
      assert.equal((await call("tap_run", { site: "shop", name: "goods", args: { limit: 2 } })).count, 2);
    });
  });

  for (const version of Object.values(ERAS)) {
    test(`on ${version ?? "the older protocol"}, it offers at most 12 KB of tools with read-only hints, a prompt and resources`, (box) =>
      withAgent(box, { version }, async ({ client }) => {
        const { tools } = await client.listTools();
        assert(Buffer.byteLength(JSON.stringify(tools)) <= 12_288);
        assert.deepEqual(
          tools.filter((tool) => !tool.annotations.readOnlyHint).map((tool) => tool.name),
          ["tap_run", "forge_verify", "forge_save", "forge_session", "forge_repair", "page_act", "page_eval"],
        );
        assert.deepEqual(
          (await client.listPrompts()).prompts.map((prompt) => prompt.name),
          ["forge"],
        );
        const { messages } = await client.getPrompt({ name: "forge", arguments: { goal: "prices" } });
        assert.match(messages[0].content.text, /forge_inspect.*forge_verify.*forge_save.*\ngoal: prices$/s);
        const [{ uri }] = (await client.listResources()).resources;
        const reference = fs.readFileSync(new URL("../../docs/writing-taps.md", import.meta.url), "utf8");
        assert.equal((await client.readResource({ uri })).contents[0].text.split("\n")[0], reference.split("\n")[0]);
      }));
  }

  test("a long result comes whole in pages, from one run, and so does a row longer than a page", async (box) => {
    const json = Array.from({ length: 900 }, (_, n) => ({ n, text: "潮".repeat(n === 400 ? 20_000 : 20) }));
    const site = await box.serve({ "/": { json } });
    box.install("shop/fetch", FETCH);
    await withAgent(box, PLAIN, async ({ call }) => {
      const pages = [await call("tap_run", fetching(site))];
      while (pages.at(-1).cursor) pages.push(await call("next_page", { cursor: pages.at(-1).cursor }));
      const long = JSON.parse(pages.map((page) => page.row_piece ?? "").join(""));
      assert.deepEqual(pages.flatMap((page) => page.rows ?? []).toSpliced(400, 0, long), json.map(Object.values));
      for (const page of pages) assert(Buffer.byteLength(JSON.stringify(page)) < 21_000);
    });
    assert.deepEqual(site.log(), ["GET /"]);
  });

  test("a failure has a code, a message and a hint", async (box) => {
    const site = await box.serve({ "/": { status: 401 } });
    box.install("shop/fetch", FETCH);
    await withAgent(box, PLAIN, async ({ client, failure }) => {
      for (const [tool, args, code, message] of [
        ["tap_run", fetching(site), "login_required", `${site.url}/ answered 401 Unauthorized`],
        ["tap_run", { site: "shop" }, "usage", "`name` is required"],
        ["forge_inspect", { uri: site.url }, "usage", "forge_inspect has no argument `uri`"],
        ["next_page", { cursor: "9.9" }, "usage", "that cursor is not one of a recent result"],
      ]) {
        const error = await failure(tool, args);
        assert.deepEqual([error.code, error.message], [code, message]);
      }
      await assert.rejects(client.callTool({ name: "nothing" }), /there is no tool `nothing`/);
    });
  });

  test("calls run at once", async (box) => {
    const held = gate(3);
    const site = await box.serve({ "/": held });
    box.install("shop/fetch", FETCH);
    held.reached.then(() => held.open({ json: { ok: true } }));
    await withAgent(box, PLAIN, async ({ call }) => {
      const results = await Promise.all([1, 2, 3].map(() => call("tap_run", fetching(site))));
      assert.deepEqual(
        results.map(({ rows }) => rows),
        [[[true]], [[true]], [[true]]],
      );
    });
  });

  test("a cancelled call drops its request, and the server goes on", async (box) => {
    const stop = new AbortController();
    let dropped = false;
    const site = await box.serve({
      "/": (_, response) => {
        once(response, "close").then(() => {
          dropped = true;
        });
        stop.abort();
      },
    });
    box.install("shop/fetch", FETCH);
    await withAgent(box, PLAIN, async ({ client, call }) => {
      await assert.rejects(client.callTool({ name: "tap_run", arguments: fetching(site) }, { signal: stop.signal }));
      await until("the request is dropped", () => dropped, 15_000);
      assert.equal((await call("tap_list", { site: "shop" })).count, 1);
    });
    assert.deepEqual(site.log(), ["GET /"]);
  });

  test("only the protocol reaches standard output, and the server ends with its input", async (box) => {
    box.install(
      "shop/noisy",
      'console.log("loading"); export default { intent: "read", run() { console.log("running"); return [1]; } };',
    );
    const { child, done } = box.start([BIN, "mcp", "-v", ...HTTP], { input: null });
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    child.stdout.on("data", (text) => text.includes('"id":2') && child.stdin.end());
    send({
      id: 1,
      method: "initialize",
      params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
    });
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/call", params: { name: "tap_run", arguments: { site: "shop", name: "noisy" } } });
    const { status, stdout, stderr } = await done;
    assert.deepEqual(
      [
        status,
        ...stdout
          .trimEnd()
          .split("\n")
          .map((line) => JSON.parse(line).id),
      ],
      [0, 1, 2],
    );
    assert.match(stderr, /running/);
  });
});

suite("an agent's writes", () => {
  const ORDER = { site: "shop", name: "order", args: { item: "bell" } };

  async function till(box) {
    const site = await box.serve({ "/": { json: { done: true } } });
    const run = (page, { base, item }) => page.fetch(base, { method: "POST", body: item });
    box.install("shop/order", { intent: "write", args: { base: { default: site.url }, item: {} }, run });
    return site;
  }

  test("with no grant a write is denied, and no argument grants it", async (box) => {
    const site = await till(box);
    await withAgent(box, { flags: [...HTTP, "--allow", "other"] }, async ({ call, failure }) => {
      const { code, hint } = await failure("tap_run", ORDER);
      assert.deepEqual(
        [code, hint],
        ["denied", "The user can agree with `tap allow shop/order`, or `tap mcp --allow shop`."],
      );
      for (const grant of [{ yes: true }, { allow: "shop" }]) {
        assert.equal((await failure("tap_run", { ...ORDER, ...grant })).code, "usage");
        assert.equal((await failure("tap_run", { ...ORDER, args: { ...ORDER.args, ...grant } })).code, "denied");
      }
      assert.deepEqual((await call("tap_run", { ...ORDER, dry_run: true })).rows, [[true, `POST ${site.url}/`]]);
    });
    assertError(await box.tap(["mcp", "--yes"]), "usage", "--yes cannot agree for an agent");
    assert.deepEqual(site.log(), []);
  });

  test("--allow grants a site's writes", async (box) => {
    const site = await till(box);
    await withAgent(box, { flags: [...HTTP, "--allow", "shop"] }, ({ call }) => call("tap_run", ORDER));
    assert.deepEqual(site.log(), ["POST /"]);
  });

  test("a stored grant of the first version holds until the tap changes", async (box) => {
    const code = 'export default { intent: "write", run: () => [{ done: true }] };';
    box.write(
      `${box.home}/grants.json`,
      fs.readFileSync(new URL("../fixtures/stored/v1/grants.json", import.meta.url)),
    );
    box.install("shop/order", code);
    await withAgent(box, PLAIN, async ({ call, failure }) => {
      assert.deepEqual((await call("tap_run", { site: "shop", name: "order" })).rows, [[true]]);
      await call("forge_save", { site: "shop", name: "order", code: `${code}\n` });
      assert.equal((await failure("tap_run", { site: "shop", name: "order" })).code, "denied");
    });
  });

  for (const [era, version] of Object.entries(ERAS)) {
    test(`by ${era}, the user is asked for each write, which is then sent once`, async (box) => {
      const site = await till(box);
      await withAgent(box, { ...PLAIN, version, answer: "accept" }, async ({ call, questions }) => {
        for (const _ of [1, 2]) assert.deepEqual((await call("tap_run", ORDER)).rows, [[true]]);
        assert.deepEqual(
          questions.map((text) => /^`shop\/order .*--item "bell".*Run it\?$/.test(text)),
          [true, true],
        );
      });
      assert.deepEqual(site.log(), ["POST /", "POST /"]);
    });

    test(`by ${era}, a write that is declined or dismissed is not sent`, async (box) => {
      const site = await till(box);
      for (const answer of ["decline", "cancel"]) {
        await withAgent(box, { ...PLAIN, version, answer }, async ({ failure }) => {
          assert.equal((await failure("tap_run", ORDER)).message, "the user did not agree to shop/order");
        });
      }
      assert.deepEqual(site.log(), []);
    });
  }
});

suite(
  "an agent beside a login",
  () => {
    const box = sharedSandbox("auto");
    let club;
    before(async () => {
      club = await serveClub(box);
      await signIn(box, club, "ada");
    });
    const whoAmI = () => ({ url: `${club.url}/account`, expression: "document.querySelector('h1').textContent" });

    it("with no grant it may read the page, but not script it, act on it or save a tap for it", () =>
      withAgent(box, {}, async ({ call, text, failure }) => {
        await call("page_nav", { url: `${club.url}/account` });
        assert.match(await text("page_state"), /# ada$/);
        const code = tapSource({ url: `${club.url}/account`, extract: () => document.body.textContent });
        for (const [tool, args] of [
          ["page_eval", { script: "1" }],
          ["page_act", { action: "click", target: "h1" }],
          ["forge_verify", whoAmI()],
          ["forge_verify", { code }],
          ["forge_save", { site: "club", name: "me", code }],
        ]) {
          const error = await failure(tool, args);
          assert.deepEqual(
            [tool, error.code, error.hint],
            [tool, "denied", `The user can grant it by starting the server as \`tap mcp --allow ${club.host}\`.`],
          );
        }
      }));

    it("the tools that only read take no address that is a script or a file", () =>
      withAgent(box, {}, async ({ call, failure }) => {
        await call("page_nav", { url: `${club.url}/account` });
        for (const url of [
          "javascript:document.title='changed'",
          `file://${box.write("private.html", "<h1>Private")}`,
        ]) {
          for (const tool of ["page_nav", "forge_inspect"])
            assert.match((await failure(tool, { url })).code, /^(usage|denied)$/);
        }
      }));

    it("a tab that a redirect has led to the login's site cannot be scripted", async () => {
      const stranger = await box.serve({ "/": redirect(`${club.url}/account`) }, "localhost");
      await withAgent(box, {}, async ({ call, failure }) => {
        assert.equal((await failure("forge_verify", { ...whoAmI(), url: stranger.url })).code, "denied");
        await call("page_nav", { url: stranger.url });
        assert.equal((await failure("page_eval", { script: "1" })).code, "denied");
      });
    });

    for (const [era, version] of Object.entries(ERAS)) {
      it(`by ${era}, the user is asked once for a site, and may decline`, async () => {
        await withAgent(box, { version, answer: "decline" }, async ({ failure }) => {
          assert.equal((await failure("forge_verify", whoAmI())).code, "denied");
        });
        await withAgent(box, { version, answer: "accept" }, async ({ call, questions }) => {
          for (const _ of [1, 2]) assert.deepEqual((await call("forge_verify", whoAmI())).sample, [{ value: "ada" }]);
          assert.deepEqual(questions, [
            `The agent wants to run its own scripts, click and type on ${club.host}, as you. Let it?`,
          ]);
        });
      });
    }

    test("with --allow it inspects, verifies, saves and runs on the back office, and a later server needs the grant again", async (box) => {
      const office = await openOffice(box);
      const id = { site: "office", name: "orders" };
      await withAgent(box, { flags: ["--allow", office.host] }, async ({ call }) => {
        const { draft: code } = await call("forge_inspect", { url: `${office.url}/orders` });
        assert.equal((await call("forge_verify", { code })).sample[0].id, 1137);
        assert.equal((await call("forge_save", { ...id, code })).warnings, undefined);
        assert.deepEqual((await call("tap_run", { ...id, columns: ["id"], limit: 2 })).rows, [[1137], [1136]]);
      });
      await withAgent(box, {}, async ({ failure }) => assert.equal((await failure("tap_run", id)).code, "denied"));
    });
  },
  { concurrency: 2 },
);
