import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, assertRows, lines, rowsOf, suite, test, typed } from "../support/harness.mjs";

const PRIMITIVES = ["eval", "pointer", "keyboard", "nav", "wait", "screenshot", "tap", "capabilities"];
const OPERATIONS = `click hover type fill scroll pressKey select upload dialog fetch find cookies download waitFor
  waitForNetwork ssrState storage`.split(/\s+/);

const PAGE = `<title>Desk</title><body style="margin: 0">
  <button id="corner" style="width: 100px; height: 50px" onclick="heard.push('corner')">Corner</button>
  <button id="save" onclick="heard.push('save')" onmouseenter="heard.push('over')">Save draft</button>
  <button id="ask" onclick="heard.push(confirm('Sure?'))">Ask</button>
  <button id="name" onclick="heard.push(prompt('Who?'))">Name</button>
  <input id="field" value="old"><input id="files" type="file" multiple>
  <select id="port"><option value="osl">Oslo<option value="sha">上海</select>
  <div style="height: 3000px"></div><p id="end">End</p>
  <script>
    window.heard = [];
    window.__INITIAL_STATE__ = { user: "ada" };
    localStorage.theme = "dark";
    sessionStorage.step = "2";
    fetch("/api/boot", { headers: { authorization: "Bearer 7" } }).then((reply) => reply.json());
  </script>`;

async function desk(box) {
  const site = await box.serve({
    "/": { headers: { "set-cookie": "sid=1; HttpOnly" }, body: `<!doctype html>${PAGE}` },
    "/api/boot": { json: { ready: true } },
    "/api/echo": ({ method, body, headers: { cookie, authorization = null } }) => ({
      json: { method, body, cookie, authorization },
    }),
    "/ports.csv": typed("text/csv", "port\nOslo\n"),
    "/locked": { status: 401, body: "<h1>Sign in</h1>" },
  });
  assertRows(await box.page("nav", site.url), [{ url: `${site.url}/`, status: 200 }]);
  return {
    url: site.url,
    act: async (name, ...words) => assertRows(await box.page(name, ...words), [{ done: name }]),
    has: async (script, value, warnings) => assertRows(await box.page("eval", script), [{ value }], warnings),
  };
}

suite("tap page", () => {
  test("its help lists every operation, each has its own, and none of that starts a browser", async (box) => {
    const help = await box.tap(["page"]);
    assertOutput(await box.tap(["page", "--help"]), help.stdout);
    const listed = [...help.stdout.matchAll(/^ {2}(\w+) +\S/gm)].map(([, name]) => name);
    const unlisted = [...PRIMITIVES, ...OPERATIONS, "tabs", "close"].filter((name) => !listed.includes(name));
    assert.deepEqual(unlisted, []);
    for (const name of listed) {
      const { status, stdout, stderr } = await box.tap(["page", name, "--help"]);
      assert.deepEqual([status, stderr, stdout.match(/^Usage: tap page (\w+)/m)?.[1]], [0, "", name]);
    }
    assert.deepEqual(box.processes(), []);
  });

  test("a slip of the keyboard is a usage error, and starts no browser", async (box) => {
    for (const [words, message, fields] of [
      [["clik", "a"], "there is no operation `clik`", { hint: "Did you mean `tap page click`?" }],
      [["tabz"], "there is no operation `tabz`", {}],
      [["levitate"], "there is no operation `levitate`", { hint: "`tap page` lists them." }],
      [["click"], /target/],
      [["click", "Save", "draft"], /draft/],
      [["click", "a", "--sesion", "b"], "`tap page click` has no --sesion"],
      [["pointer", "left", "3"], /left/],
      [["dialog", "maybe"], /maybe/],
      [["tabs", "extra"], /extra/],
      [["nav", "about:blank", "--session", ""], /--session/],
      [["nav", "about:blank", "--tab", "Desk"], "--tab names a tab of the browser that --cdp names"],
    ]) {
      assertError(await box.page(...words), "usage", message, fields);
    }
    assert.deepEqual(box.processes(), []);
  });

  test("the pointer's operations act on the page that the last command left", async (box) => {
    const { act, has } = await desk(box);
    await act("hover", "#save");
    await act("click", "Save draft");
    await act("pointer", "20", "20");
    await has("heard", ["over", "save", "corner"]);
    await act("scroll", "down", "300");
    await has("scrollY", 300);
    await act("scroll", "#end");
    await has("end.getBoundingClientRect().bottom <= innerHeight", true);
    assertError(
      await box.page("click", "#absent", "--wait", "100"),
      "not_found",
      'cannot click: nothing on the page matches "#absent"',
    );
  });

  test("the keyboard's operations take their text as it is typed", async (box) => {
    const { act, has } = await desk(box);
    await act("type", "#field", "007 上海 🚢");
    await has("field.value", "007 上海 🚢");
    await act("fill", "#field", "");
    await has("field.value", "");
    await act("fill", "#field", "-5");
    await act("keyboard", "ab", "type");
    await act("pressKey", "Backspace");
    await has("field.value", "-5a");
    assertRows(await box.page("press-key", "Control+A"), [{ done: "pressKey" }]);
    await act("keyboard", "x");
    await has("field.value", "x");
    await act("type", "#field", "--", "--help");
    await has("field.value", "--help");
    await act("select", "#port", "上海");
    await has("port.value", "sha");
  });

  test("files go into a page, and come out of one", async (box) => {
    const { act, has } = await desk(box);
    const names = ["a b.txt", "报告.txt", "Smith, J.txt"];
    for (const name of names) box.write(name, name);
    await act("upload", "#files", names.slice(0, 2).join());
    await has("Promise.all([...files.files].map((it) => it.text()))", names.slice(0, 2));
    await act("upload", "#files", JSON.stringify([names[2]]));
    await has("files.files[0].name", names[2]);

    assertRows(await box.page("download", "/ports.csv"), [{ value: "port\nOslo\n" }]);
    const sha256 = createHash("sha256").update("port\nOslo\n").digest("hex");
    const saved = { path: path.join(box.home, "downloads/ports.csv"), bytes: 10, sha256 };
    assertRows(await box.page("download", "/ports.csv", "--save"), [saved]);
  });

  test("a screenshot is a file or a data URL, however many are taken of a page that stands still", async (box) => {
    const { has } = await desk(box);
    const shoot = async (...words) => rowsOf(await box.page("screenshot", ...words, "--timeout", "30"))[0];
    const shot = await shoot("shot.png", "--full");
    const picture = fs.readFileSync(path.join(box.folder, "shot.png"));
    assert.deepEqual(shot, { path: "shot.png", bytes: picture.length });
    assert.equal(picture.toString("latin1", 1, 4), "PNG");
    await has("document.documentElement.scrollHeight", picture.readUInt32BE(20));
    for (let count = 0; count < 4; count += 1) assert.match((await shoot()).image, /^data:image\/png;base64,iVBOR/);
  });

  test("the operations that read give rows, in any format", async (box) => {
    const { has, url } = await desk(box);
    await has("undefined", null);
    await has("[]", []);
    assertOutput(await box.page("eval", "[{ a: 1 }, { a: 2 }]", "-f", "csv"), lines("a", "1", "2"));
    assertError(await box.page("eval", "missing.name"), "script", /missing is not defined/);
    const found = await box.page("find", "save DRAFT", "button", "--columns", "tag,text,selector");
    assertRows(found, [{ tag: "button", text: "Save draft", selector: "#save" }]);
    assertRows(await box.page("cookies", "--columns", "name,httpOnly"), [{ name: "sid", httpOnly: true }]);
    assertRows(await box.page("storage"), [{ key: "theme", value: "dark" }]);
    assertRows(await box.page("storage", "session"), [{ key: "step", value: "2" }]);
    assertRows(await box.page("ssrState", "__INITIAL_STATE__"), [{ user: "ada" }]);
    const [{ runtime, kernel }] = rowsOf(await box.page("capabilities"));
    assert.deepEqual([runtime, kernel], ["chrome", PRIMITIVES]);
    box.install("desk/title", { run: (page, { suffix }) => page.eval(`({ title: document.title + "${suffix}" })`) });
    assertRows(await box.page("tap", "desk", "title", '{"suffix": "!"}'), [{ title: "Desk!" }]);
    assertRows(await box.page("nav", "/locked"), [{ url: `${url}/locked`, status: 401 }]);
    await has("document.body.innerText", "Sign in");
  });

  test("the operations that wait and request see what the page did under earlier commands", async (box) => {
    const { act, has, url } = await desk(box);
    await act("waitForNetwork", "5000", "50");
    const boot = { url: `${url}/api/boot`, status: 200, body: { ready: true } };
    assertRows(await box.page("waitForResponse", "/api/b*"), [boot]);
    const echo = { method: "GET", body: "", cookie: "sid=1", authorization: null };
    assertRows(await box.page("fetch", "/api/echo"), [echo]);
    const posted = await box.page("fetch", "/api/echo", "--method", "POST", "--body", "hi", "--auth", "page");
    assertRows(posted, [{ ...echo, method: "POST", body: "hi", authorization: "Bearer 7" }]);
    await has("void setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<i id=late>Late</i>'), 300)", null);
    await act("waitFor", "#late");
    assertRows(await box.page("wait", "late.textContent"), [{ value: "Late" }]);
    assertRows(await box.page("wait", "10"), [{ value: null }]);
  });

  test("a dialog stays open between commands, until it is answered or another operation dismisses it", async (box) => {
    const { act, has, url } = await desk(box);
    await act("click", "#ask");
    assertRows(await box.page("tabs", "--columns", "session"), [{ session: "default" }]);
    await act("dialog");
    await act("click", "#name");
    await act("dialog", "accept", "Ada");
    await act("dialog", "dismiss");
    await act("click", "#name");
    await act("click", "#ask");
    const dismissed = ['dismissed the page\'s confirm("Sure?")'];
    await has("heard", [true, "Ada", null, false], dismissed);
    await act("click", "#ask");
    assertRows(await box.page("nav", "/?again"), [{ url: `${url}/?again`, status: 200 }], dismissed);
    await act("click", "#ask");
    assertRows(await box.page("close"), [{ closed: true }]);
    await has("location.href", "about:blank", ["no page is open, so this ran on a blank one"]);
  });

  test("an answer that one run left unused does not accept a later tap's dialog", async (box) => {
    const { url } = await desk(box);
    const run = (tap) => box.tap(["--yes", "run", box.writeTap(tap), "--url", url, "--session", "default"]);
    assertRows(await run({ intent: "write", args: { url: {} }, run: (page) => page.dialog(true) }), []);
    const asks = {
      intent: "write",
      async run(page, { url }) {
        await page.nav(url);
        await page.click("#ask");
        return page.eval(() => ({ answer: window.heard[0] }));
      },
    };
    assertRows(await run(asks), [{ answer: false }], ['dismissed the page\'s confirm("Sure?")']);
  });

  test("a reply that the page never read is still there to be asked for", async (box) => {
    const { has, url } = await desk(box);
    await has("setTimeout(fetch, 0, '/api/boot?unread') > 0", true);
    const reply = { url: `${url}/api/boot?unread`, status: 200, body: { ready: true } };
    assertRows(await box.page("waitForResponse", "unread"), [reply]);
  });

  test("a click on a link is no write in doubt because the next page sends a POST of its own", async (box) => {
    const site = await box.serve({
      "/": '<a href="/next">Next</a>',
      "/next": '<script>fetch("/token", { method: "POST" })</script><h1>Next</h1>',
      "/token": () => sleep(1000, { json: {} }),
    });
    rowsOf(await box.page("nav", site.url));
    assertRows(await box.page("click", "a"), [{ done: "click" }]);
  });

  test("an address with no scheme is https", async (box) => {
    assertError(await box.page("nav", "shop.test/cart"), "network", /https:\/\/shop\.test\/cart/);
  });
});
