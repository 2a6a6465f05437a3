// A crawl with a login follows no link that changes something.
import assert from "node:assert/strict";
import { redirect, suite, test, typed } from "../support/harness.mjs";
import { importLogin } from "../support/logins.mjs";
import { withAgent } from "../support/mcp.mjs";

const ACTIONS = `<a href="/bye">Sign out</a> <a href="/n/1/x"><img alt="Löschen"></a> <a href="/n/2?do=delete">2</a>
  <a href="/n/3?csrf_token=a1b2c3d4e5">3</a> <a href="/n/4" data-method="delete">4</a> <a href="/old">Old</a>
  <a href="/n/5">5</a> <a href="/n/5" onclick="return confirm('Sure?')">5</a>`;
const LEFT = ["/bye", "/n/1/x", "/n/2?do=delete", "/n/3", "/n/4", "/n/5", "/logout"];

async function serveDesk(box) {
  const desk = await box.serve({
    "/": `<h1>Desk</h1>${ACTIONS} <a href="/help/deleting">How to delete a note</a>`,
    "/help/deleting": "<h1>Help</h1>",
    "/old": redirect("/logout"),
    "/sitemap.xml": ({ headers }) =>
      typed(
        "text/xml",
        `<urlset>${["/help/deleting", "/logout"].map((it) => `<url><loc>http://${headers.host}${it}</loc></url>`).join("")}</urlset>`,
      ),
  });
  const crawl = async (...flags) => {
    desk.requests.length = 0;
    const { stderr } = await box.tap([
      "crawl",
      desk.url,
      "--max-pages",
      "20",
      "--max-depth",
      "1",
      "--rate",
      "0",
      ...flags,
    ]);
    const asked = desk
      .log()
      .map((line) => line.slice(4))
      .filter((path) => !/robots|sitemap/.test(path));
    const left = [...stderr.matchAll(/^warning: left http:\/\/[^/]+(\S+), since /gm)].map(([, path]) => path);
    return { asked: asked.sort(), left: left.sort() };
  };
  return { desk, crawl };
}

suite("a crawl", () => {
  test("with a login leaves each such link and says so, whatever --include says; a guest's follows all", async (box) => {
    const { desk, crawl } = await serveDesk(box);
    const asGuest = await crawl();
    assert.deepEqual([asGuest.asked.length, asGuest.left], [10, []]);
    await importLogin(box, desk, "member");
    for (const flags of [[], ["--include", "*", "--include", `${desk.url}/bye`]]) {
      assert.deepEqual(await crawl(...flags), { asked: ["/", "/help/deleting", "/old"], left: LEFT.toSorted() });
    }
    assert.deepEqual(await crawl("--sitemap"), { asked: ["/help/deleting"], left: ["/logout"] });
  });

  test("follows one that --allow-link names exactly, with its token left out", async (box) => {
    const { desk, crawl } = await serveDesk(box);
    await importLogin(box, desk, "member");
    const { asked } = await crawl("--allow-link", `${desk.url}/n/3`, "--allow-link", "/bye", "--allow-link", "/n/");
    assert.deepEqual(asked, ["/", "/bye", "/help/deleting", "/n/3?csrf_token=a1b2c3d4e5", "/old"]);
  });

  test("over MCP lists what it left, and why", async (box) => {
    const { desk } = await serveDesk(box);
    await importLogin(box, desk, "member");
    await withAgent(box, {}, async ({ call }) => {
      const { left } = await call("web_crawl", { url: desk.url, max_pages: 20, max_depth: 1 });
      assert.deepEqual([left.length, left[0]], [LEFT.length, { url: `${desk.url}/bye`, why: 'it says "Sign out"' }]);
    });
  });
});
