import { at, gap, later, shadow, slowly } from "../support/markup.mjs";
import { silence } from "../support/server.mjs";

const needs = ["scripts"];
const MENU = `<nav><a id=all href=/tides><b>All tides</b></a></nav>
  <main><button>TIDES</button><p hidden>tides</p><p>Ships</p></main>`;
const BUTTON = { tag: "button", role: "button", text: "TIDES", selector: "button", region: "main" };
const LINK = { tag: "a", role: "link", text: "All tides", selector: "#all", region: "nav" };
const STATE = `<script id=__NEXT_DATA__ type=application/json>{"id":7318840052916473857}</script>
  <script id=settings type=application/json>{"dark":true}</script>`;
const setting = (...cookies) => ({ headers: { "set-cookie": cookies }, body: "<p>" });
const echoCookies = ({ headers }) => ({ json: headers.cookie?.split("; ").sort() ?? [] });

export default {
  "find searches shown text in any letter case, shortest first": {
    page: MENU,
    act: async (page) => (await page.find("Tides")).map(({ box, center, visible_in_viewport, ...rest }) => rest),
    gives: [BUTTON, LINK],
  },
  "find keeps to a role, and takes no selectors": {
    page: MENU,
    act: async (page) => [(await page.find("tides", "link")).map((it) => it.text), await page.find("#all")],
    gives: [["All tides"], []],
  },
  "find gives at most 20, each with a selector of its own": {
    page: Array.from({ length: 30 }, (_, index) => `<p id=same>Ship ${10 + index}`).join(""),
    act: async (page) => {
      const selectors = (await page.find("ship")).map(({ selector }) => selector);
      return page.eval((all) => all.map((one) => document.querySelector(one).textContent), selectors);
    },
    gives: Array.from({ length: 20 }, (_, index) => `Ship ${10 + index}`),
  },
  "find gives boxes in viewport pixels, and says what is in view": {
    needs,
    page: `<button ${at(10, 520, 80, 30)}>Go</button><p ${at(10, 20, 80, 30)}>Gone</p>${gap(4000)}`,
    act: async (page) => {
      await page.eval("scrollTo(0, 500)");
      return (await page.find("go")).map((it) => [it.box, it.center, it.visible_in_viewport]);
    },
    gives: [
      [{ x: 10, y: 20, w: 80, h: 30 }, { x: 50, y: 35 }, true],
      [{ x: 10, y: -480, w: 80, h: 30 }, { x: 50, y: -465 }, false],
    ],
  },
  "the selector that find gives for a shadow root's element leads a click to it": {
    needs,
    page: ["Keep", "Delete"].map((it) => shadow(`<button onclick="document.title = '${it}'">${it}</button>`)).join(""),
    act: async (page) => {
      await page.click((await page.find("delete"))[0].selector);
      return page.eval("document.title");
    },
    gives: "Delete",
  },
  "cookies lists those of the open page, and no others": {
    routes: { "/listing/": setting("a=1; Path=/listing", "b=x=y; Path=/listing", "far=1; Path=/listing/far") },
    act: async (page, { base }) => {
      await page.nav(`${base}/listing/`);
      return (await page.cookies()).map(({ name, value }) => [name, value]).sort();
    },
    gives: [
      ["a", "1"],
      ["b", "x=y"],
    ],
  },
  "cookies gives their attributes, and the HttpOnly ones that the page's script cannot see": {
    override: true,
    routes: {
      "/hiding/": setting("key=1; HttpOnly; Path=/hiding", "day=1; Max-Age=86400; Path=/hiding/day"),
      "/hiding/day": "<p>",
    },
    act: async (page, { base }) => {
      await page.nav(`${base}/hiding/`);
      const cookies = (await page.cookies()).map(({ name, value, domain, path, expires, httpOnly, secure }) => {
        return { name, value, domain, path, expires, httpOnly, secure };
      });
      const visible = await page.eval("document.cookie");
      await page.nav("day");
      const { expires } = (await page.cookies()).find(({ name }) => name === "day");
      return [cookies, visible, Math.round((expires - Date.now() / 1000) / 3600)];
    },
    gives: [
      [{ name: "key", value: "1", domain: "127.0.0.1", path: "/hiding", expires: -1, httpOnly: true, secure: false }],
      "",
      24,
    ],
  },
  "fetch and the page share their cookies, both ways": {
    routes: {
      "/sharing/": setting("page=1; HttpOnly; Path=/sharing", "old=1; Path=/sharing"),
      "/sharing/set": {
        headers: { "set-cookie": ["api=2; Path=/sharing", "old=; Max-Age=0; Path=/sharing"] },
        json: 0,
      },
      "/sharing/echo": echoCookies,
    },
    act: async (page, { base }) => {
      await page.nav(`${base}/sharing/`);
      await page.fetch("set");
      const seen = await page.eval("document.cookie");
      await page.eval("document.cookie = 'script=3; Path=/sharing'");
      return [seen, await page.fetch("echo"), await page.fetch("echo", { credentials: "omit" })];
    },
    gives: ["api=2", ["api=2", "page=1", "script=3"], []],
  },
  "storage gives local or session strings, which outlast a navigation and keep to their origin": {
    page: "<p>",
    sibling: { "/": "<p>" },
    act: async (page, { base, sibling }) => {
      await page.eval('localStorage.setItem("length", 4); sessionStorage.setItem("berth", "潮")');
      await page.nav(sibling);
      const elsewhere = await page.storage();
      await page.nav(base);
      return [elsewhere, await page.storage(), await page.storage("session")];
    },
    gives: [{}, { length: "4" }, { berth: "潮" }],
  },
  "ssrState reads a JSON script by name, with its long integers, or gives null": {
    page: STATE,
    act: (page) => Promise.all(["__NEXT_DATA__", "settings", "__NUXT__"].map((name) => page.ssrState(name))),
    gives: [{ id: "7318840052916473857" }, { dark: true }, null],
  },
  "ssrState reads a script that only assigns JSON": {
    page: '<script>window.__INITIAL_STATE__ = {"ships":["Ada"]};</script>',
    act: (page) => page.ssrState("__INITIAL_STATE__"),
    gives: { ships: ["Ada"] },
  },
  "ssrState with no name gives a map, without the JSON scripts that are not state": {
    page: STATE,
    act: (page) => page.ssrState(),
    gives: { __NEXT_DATA__: { id: "7318840052916473857" } },
  },
  "ssrState with no name knows the usual names, and any in upper case": {
    needs,
    page: `${STATE}<script id=__NUXT_DATA__ type=application/json>[1]</script>
      ${["__NUXT__", "__INITIAL_STATE__", "__APOLLO_STATE__", "__pinia", "__OUR_OWN__", "__lower__"]
        .map((name) => `<script>window.${name} = {"a":1};</script>`)
        .join("")}`,
    act: async (page) =>
      Object.keys(await page.ssrState())
        .sort()
        .join(" "),
    gives: "__APOLLO_STATE__ __INITIAL_STATE__ __NEXT_DATA__ __NUXT_DATA__ __NUXT__ __OUR_OWN__ __pinia",
  },
  "ssrState copies a store that a script has built, less its cycles and functions": {
    needs,
    page: "<script>const ship = { name: 'Ada', sail() {} }; __NUXT__ = { a: ship, b: ship }; __NUXT__.self = __NUXT__</script>",
    act: (page) => page.ssrState("__NUXT__"),
    gives: { a: { name: "Ada" }, b: { name: "Ada" }, self: null },
  },
  "waitForNetwork returns on a page that loads nothing more": {
    page: "<img src=/flag.png>",
    act: (page) => page.waitForNetwork(600_000).then(() => "idle"),
    gives: "idle",
  },
  "waitForNetwork waits out the chain of calls that a click sets off": {
    needs,
    page: `<button onclick="fetch('/slow').then(() => fetch('/slow')).then(() => { document.title = 'Loaded' })">Go</button>`,
    routes: { "/slow": slowly({ json: 1 }, 900) },
    act: async (page) => {
      await page.click("Go");
      await page.waitForNetwork(60_000);
      return page.eval("document.title");
    },
    gives: "Loaded",
  },
  "waitForNetwork waits for a call that the page made as it loaded": {
    override: true,
    needs,
    page: "<script>fetch('/slow').then(() => { document.title = 'Loaded' })</script>",
    routes: { "/slow": slowly({ json: 1 }, 1500) },
    act: (page) => page.waitForNetwork(60_000).then(() => page.eval("document.title")),
    gives: "Loaded",
  },
  "waitForNetwork does not throw when the page never rests, or navigates": {
    needs,
    page: `<script>fetch('/never')</script>${later("location = '/next'", 100)}`,
    routes: { "/never": silence, "/next": "<script>setInterval(() => fetch('/'), 50)</script>" },
    act: (page) => page.waitForNetwork(700).then(() => "over"),
    gives: "over",
  },
};
