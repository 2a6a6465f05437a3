// `tap page state` and `tap page network`: a page as an agent reads it.
import assert from "node:assert/strict";
import { it } from "node:test";
import { assertError, assertRows, rowsOf, suite } from "../support/harness.mjs";
import { shadow } from "../support/markup.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

const button = (name) => `<button onclick="this.textContent += ' done'">${name}</button>`;
const refOf = (text, words) =>
  text.match(new RegExp(`\\[(@\\d+) ${words}`))?.[1] ?? assert.fail(`no ${words} in:\n${text}`);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

suite(
  "a page's state",
  () => {
    const box = sharedSandbox("chrome");

    async function open(html, routes = {}) {
      const site = await box.serve({ "/": html, ...routes });
      const page = (...words) => box.page(...words, "--session", `s${new URL(site.url).port}`);
      rowsOf(await page("nav", site.url));
      async function state(...words) {
        const { status, stdout, stderr } = await page("state", ...words);
        assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
        return stdout;
      }
      return { site, page, state };
    }

    it("actions take refs in the page, a shadow root, a frame and another site's frame", async () => {
      const other = await box.serve({ "/": button("Far") }, "localhost");
      const html = `${button("Top")}${shadow(button("Shade"))}<iframe src=/near></iframe><iframe src=${other.url}></iframe>`;
      const { page, state } = await open(html, { "/near": button("Near") });
      rowsOf(await page("wait", "document.readyState === 'complete'"));
      const [before, names] = [await state(), ["Top", "Shade", "Near", "Far"]];
      for (const name of names) rowsOf(await page("click", refOf(before, `button: ${name}`)));
      assert.deepEqual(
        (await state()).match(/\[@.*?\]/g),
        names.map((name, index) => `[@${index + 1} button: ${name} done]`),
      );
    });

    it("a ref is stale once its element or its document has gone", async () => {
      const { site, page, state } = await open(`<button onclick="this.remove()">Once</button>${button("Stay")}`);
      await state();
      rowsOf(await page("click", "@1"));
      assertError(await page("click", "@1"), "stale_ref", "@1 is not on the page");
      rowsOf(await page("nav", `${site.url}/?again`));
      assertError(await page("click", "@2"), "stale_ref", "@2 is not on the page");
    });

    it("fields show their values, but for a password, and hidden text is left out", async () => {
      const { site, page, state } = await open(
        "<title>Form</title><input name=who><input name=word type=password value=hunter2><p hidden>Unseen",
      );
      await state();
      rowsOf(await page("type", "@1", "ada"));
      assert.equal(await state(), `Form\n${site.url}/\n\n[@1 textbox: who = "ada"] [@2 textbox: word = "(hidden)"]\n`);
    });

    it("a long list is folded to 8 KB, and its fold's ref leads to every item", async () => {
      const { state } = await open(
        `<h1>Stock</h1><ul>${times(400, (n) => `<li><a href=/${n}>Item ${n} of the stock</a>`).join("")}</ul>`,
      );
      const folded = await state();
      assert(Buffer.byteLength(folded) <= 8192);
      const ref = refOf(folded, "370 more like these, folded");
      assert.equal((await state("--full")).match(/Item \d+/g).length, 400);
      assert.deepEqual(
        (await inParts(state, ref)).match(/Item \d+/g),
        times(400, (n) => `Item ${n}`),
      );
    });

    it("long prose comes in parts of at most 8 KB, which lose no paragraph", async () => {
      const { state } = await open(times(150, (n) => `<p>Verse ${n} ${"潮水".repeat(20)}</p>`).join(""));
      assert.deepEqual(
        (await inParts(state)).match(/Verse \d+/g),
        times(150, (n) => `Verse ${n}`),
      );
    });

    it("the network is listed as shapes, and one reply is given by its key, less its token", async () => {
      const token = "t0ken-1234567890abcdef";
      const script = `<script>fetch("/api?page=1").then((it) => it.json()).then(() => document.write("<h1>Done"))</script>`;
      const { site, page } = await open(script, {
        "/api": { json: { page_access_token: token, again: token, items: [{ name: "Bell" }] } },
      });
      rowsOf(await page("waitFor", "h1"));
      const [{ key, shape, ...call }, ...others] = rowsOf(await page("network"));
      assert.deepEqual([call, others], [{ method: "GET", url: `${site.url}/api?page=1`, status: 200, auth: [] }, []]);
      assert.match(JSON.stringify(shape), /items.*name/);
      const reply = await page("network", String(key));
      assert(!reply.stdout.includes(token), reply.stdout);
      assertRows(reply, [{ ...JSON.parse(reply.stdout)[0], items: [{ name: "Bell" }] }]);
    });
  },
  { concurrency: 2 },
);

async function inParts(state, ...words) {
  const parts = [await state(...words)];
  const count = Number(parts[0].match(/\(part 1 of (\d+)\)\n$/)?.[1] ?? 1);
  while (parts.length < count) parts.push(await state(...words, "--part", String(parts.length + 1)));
  for (const part of parts) assert(Buffer.byteLength(part) <= 8192);
  return parts.join("");
}
