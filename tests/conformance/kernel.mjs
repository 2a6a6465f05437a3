import { typed } from "../support/server.mjs";

export default {
  "capabilities names only what is there, and all of it": {
    page: "<input>",
    act: async (page) => {
      const { protocol, kernel, stdlib } = await page.capabilities();
      const tries = { pointer: [1, 1], keyboard: ["a"], screenshot: [], click: ["input"], type: ["input", "a"] };
      const untrue = [...kernel, ...stdlib].filter((name) => typeof page[name] !== "function");
      for (const [name, args] of Object.entries(tries)) {
        const works = await page[name](...args).then(
          () => true,
          ({ code }) => code !== "unsupported",
        );
        if (works !== [...kernel, ...stdlib].includes(name)) untrue.push(name);
      }
      return { protocol, untrue };
    },
    gives: { protocol: "1.0", untrue: [] },
  },
  "a browser has all 8 primitives and all 16 operations": {
    needs: ["scripts"],
    act: async (page) => {
      const { kernel, stdlib } = await page.capabilities();
      return [kernel.join(" "), stdlib.join(" ")];
    },
    gives: [
      "eval pointer keyboard nav wait screenshot tap capabilities",
      "click hover type scroll pressKey select upload dialog fetch find cookies download waitFor waitForNetwork ssrState storage",
    ],
  },
  "tap and run use the same tab, and leave it where the other tap did": {
    page: "<title>Quay</title>",
    routes: { "/dock": "<title>Dock</title>" },
    taps: {
      "kernel/title": { extract: () => ({ title: document.title }) },
      "kernel/open": { url: ({ to }) => to, extract: () => ({ title: document.title }) },
    },
    act: async (page, { base }) => {
      const rows = [await page.tap("kernel", "title"), await page.run("kernel", "open", { to: `${base}/dock` })];
      return [...rows, await page.eval("location.pathname")];
    },
    gives: [[{ title: "Quay" }], [{ title: "Dock" }], "/dock"],
  },
  "another tap finds the live page as its caller left it": {
    needs: ["keyboard"],
    page: "<input>",
    taps: { "kernel/value": { extract: () => document.querySelector("input").value } },
    act: (page) => page.type("input", "Ada").then(() => page.tap("kernel", "value")),
    gives: [{ value: "Ada" }],
  },
  "a cycle of taps is named": {
    page: "<p>",
    taps: {
      "kernel/ebb": { run: (page) => page.tap("kernel", "flow") },
      "kernel/flow": { run: (page) => page.tap("kernel", "ebb") },
    },
    act: (page) => page.tap("kernel", "ebb"),
    fails: ["limit", /kernel\/ebb → kernel\/flow → kernel\/ebb/],
  },
  "the depth of taps is bounded": {
    page: "<p>",
    taps: { "kernel/deep": { run: (page, { mark = "" }) => page.tap("kernel", "deep", { mark: `${mark}x` }) } },
    act: (page) => page.tap("kernel", "deep").catch(({ code }) => code),
    gives: "limit",
  },
  "fetch and download need no page": {
    routes: { "/id": typed("application/json", '{"id":9007199254740993}'), "/note": typed("text/plain", "潮") },
    act: async (page, { base }) => [
      await page.fetch(`${base}/id`),
      await page.fetch(`${base}/id`, { responseType: "text" }),
      await page.download(`${base}/id`),
      await page.download(`${base}/note`),
    ],
    gives: [{ id: "9007199254740993" }, '{"id":9007199254740993}', { id: "9007199254740993" }, "潮"],
  },
  "fetch is held by neither the page's policy nor its origin": {
    page: { headers: { "content-security-policy": "connect-src 'none'" }, body: "<p>" },
    routes: { "/near": { json: 1 } },
    other: { "/far": { json: 2 } },
    act: (page, { other }) => Promise.all([page.fetch("near"), page.fetch(`${other}/far`)]),
    gives: [1, 2],
  },
  "with a page open, a GET is tried again and a POST is not": {
    page: "<p>",
    routes: { "/get": ({ nth }) => (nth < 3 ? { status: 503 } : { json: "up" }), "/post": { status: 409 } },
    act: async (page) => [
      await page.fetch("/get"),
      await page.fetch("/post", { method: "POST" }).catch((it) => it.code),
    ],
    gives: ["up", "http_status"],
    warns: ["the tap went on after a failed request: {base}/post answered 409 Conflict"],
    asked: { base: ["GET /", "GET /get", "GET /get", "GET /get", "POST /post"] },
  },
  "download saves a file that takes the page's cookie": {
    routes: {
      "/saving/": { headers: { "set-cookie": "key=1; HttpOnly; Path=/saving" }, body: "<p>" },
      "/saving/manifest.txt": ({ headers }) => typed("text/plain", headers.cookie === "key=1" ? "abc" : ""),
    },
    act: async (page, { base }) => {
      await page.nav(`${base}/saving/`);
      const { path, ...rest } = await page.download("manifest.txt", { save: true });
      return { name: path.split(/[/\\]/).at(-1), ...rest };
    },
    gives: {
      name: "manifest.txt",
      bytes: 3,
      sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    },
  },
};
