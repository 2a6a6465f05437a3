// What counts as a credential is the same everywhere, and none is shown.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { rowsOf, suite, test } from "../support/harness.mjs";
import { seeded } from "../support/seeded.mjs";
import { textsUnder } from "../support/sources.mjs";

const PRIVATE = "pr1vate0123456789";

suite("credentials", () => {
  test("a header that is one is hidden by network(), sent by auth: page, and kept out of a recording", async (box) => {
    const names = ["apikey", "token", "api_key", "x-session-id", "x-wp-nonce", "ocp-apim-subscription-key"];
    const headers = {
      ...Object.fromEntries(names.map((name) => [name, PRIVATE])),
      "x-author": "ada",
      "x-page-token": "second",
    };
    const routes = {
      "/": `<script>fetch("/api", { headers: ${JSON.stringify(headers)} }).then((reply) => reply.json())</script>`,
      "/api": ({ headers: sent }) => ({ json: Object.keys(headers).filter((name) => sent[name]) }),
    };
    async function run(page, { base }) {
      await page.nav(`${base}/`);
      await page.waitForResponse("/api");
      const [{ auth, headers }] = await page.network();
      return {
        auth: auth.sort(),
        plain: Object.keys(headers).sort(),
        sent: await page.fetch("/api", { auth: "page" }),
      };
    }
    box.runtime = "chrome";
    assert.deepEqual(rowsOf(await box.runOn(routes, { run }, ["--record", "r.har"])), [
      { auth: names.toSorted(), plain: ["x-author", "x-page-token"], sent: names },
    ]);
    assert(!fs.readFileSync(path.join(box.folder, "r.har"), "utf8").includes(PRIVATE));
  });

  test("no secret, of any characters, is in an error, a warning, the log, -v or a recording", async (box) => {
    const site = await box.serve({
      "/echo": ({ query, body, headers }) => ({
        json: { query, body, parsed: [...new URLSearchParams(query)], note: headers["x-note"] },
      }),
      "/page": ({ query }) =>
        `<p title="${new URLSearchParams(query).get("key").replace(/[&"'<]/g, (it) => `&#${it.charCodeAt()};`)}">`,
    });
    box.install("sea/leak", {
      args: { base: {}, ending: {}, key: { type: "secret" } },
      schema: { n: "number" },
      async run(page, { base, ending, key }) {
        const attempts = [
          [`${base}/echo?key=${key}`],
          [`${base}/echo?filter=${encodeURIComponent(JSON.stringify({ key }))}`],
          [`${base}/echo`, { method: "POST", body: { key, inner: JSON.stringify({ key }) } }],
          [`${base}/echo`, { method: "POST", body: new URLSearchParams({ key }) }],
          [`${base}/echo`, { headers: { "x-note": encodeURI(key) } }],
          [`${base}/page?key=${encodeURIComponent(key)}`, { responseType: "text" }],
          [`${base}/v1/${key}/gone`],
        ];
        for (const [url, options] of attempts)
          console.log(await page.fetch(url, options).catch((error) => error.message));
        console.log(key, { key }, [JSON.stringify(key)]);
        if (ending === "drift") return { n: `${"long ".repeat(key.length % 20)}${key}` };
        if (ending === "request") return page.fetch(`${base}/${"long/".repeat(33)}${key}`);
        throw new Error(`refused ${JSON.stringify({ key })} and ${key}`);
      },
    });
    const { below, pick } = seeded(7);
    const signs = [..." !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\t\né日😀"];
    for (let round = 0; round < 30; round += 1) {
      const middle = Array.from({ length: 1 + below(4) }, (_, index) =>
        index ? pick(signs) : signs[round + below(2) * (signs.length - 30)],
      );
      const [front, back] = [`Zq${round}frontX`, `Kw${round}backY`];
      const [secret, ending] = [front + middle.join("") + back, ["drift", "request", "throw"][round % 3]];
      const flags = ["--base", site.url, "--ending", ending, "-v", "--record", "r.har"];
      const { status, stdout, stderr } = await box.tap(["sea", "leak", ...flags], {
        env: { TAP_SECRET_SEA_KEY: secret },
      });
      const texts = { stdout, stderr, ...textsUnder(box.home), ...textsUnder(box.folder) };
      const lines = Object.entries(texts).flatMap(([name, text]) => text.split("\n").map((line) => `${name}: ${line}`));
      const leaks = lines.filter((line) => line.includes(front.slice(0, -2)) || line.includes(back));
      assert.deepEqual({ secret, leaks }, { secret, leaks: [] });
      assert(status !== 0 && stderr.includes("[secret]") && texts["r.har"].includes("REDACTED"), stderr);
    }
  });

  const SHOWN = {
    "changes the field's type": "field.type = 'text'",
    "puts a plain field in its place":
      "field.replaceWith(Object.assign(document.createElement('input'), { value: field.value }))",
    "prints it": "document.querySelector('p').textContent = field.value",
  };
  for (const [how, script] of Object.entries(SHOWN)) {
    test(`state shows no password after a Show button that ${how}`, async (box) => {
      const site = await box.serve({
        "/": `<input aria-label="Name" value="ada"><input id="field" type="password" value="${PRIVATE}"><p></p>
          <button onclick="${script}">Show</button>`,
      });
      rowsOf(await box.page("nav", `${site.url}/`));
      rowsOf(await box.page("click", "Show"));
      const { stdout } = await box.page("state");
      assert(stdout.includes("ada") && stdout.includes("(hidden)") && !stdout.includes(PRIVATE), stdout);
    });
  }
});
