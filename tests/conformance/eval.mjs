import { later } from "../support/markup.mjs";

const policy = (rules, body) => ({ headers: { "content-security-policy": rules }, body });
const STRICT = "default-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

export default {
  "a function is given its arguments, and its promise is awaited": {
    page: "<title>Quay</title>",
    act: (page) => page.eval(async (a, { b }, c) => [document.title, a, b, typeof c], '"\\\n</script>', { b: [2] }),
    gives: ["Quay", '"\\\n</script>', [2], "undefined"],
  },
  "text is a script: it gives its last value, and its declarations do not last": {
    page: "<p>",
    act: async (page) => [
      await page.eval("const a = 2; var b = 3; function c() {} if (a) { a * b } // six"),
      await page.eval("const a = 5; [a, typeof b, typeof c]"),
      await page.eval("new Promise((resolve) => setTimeout(resolve, 1, 'kept'))"),
    ],
    gives: [6, [5, "undefined", "undefined"], "kept"],
  },
  "falsy values and lone surrogates survive, in both directions": {
    page: "<p>",
    act: async (page) => {
      const changed = [];
      const values = { 0: 0, "-0": -0, '""': "", false: false, null: null, undefined, NaN, '"\\ud83d"': "\ud83d" };
      for (const [text, value] of Object.entries(values)) {
        if (!Object.is(await page.eval(text), value)) changed.push(text);
      }
      return [changed, await page.eval((half) => half.charCodeAt(0), "\udc00")];
    },
    gives: [[], 0xdc00],
  },
  "an answer of megabytes arrives whole": {
    page: "<p>",
    act: async (page) => (await page.eval(() => "潮".repeat(1_500_000))) === "潮".repeat(1_500_000),
    gives: true,
  },
  "a page's error is thrown as script, with its message": {
    page: "<p>",
    act: async (page, { failure }) => [
      await failure(page.eval('throw new RangeError("too deep")')),
      await failure(page.eval(() => Promise.reject(new Error("no berth")))),
      await failure(page.eval('throw "words"')),
      (await failure(page.eval("1 +"))).startsWith("script: SyntaxError: "),
    ],
    gives: ["script: RangeError: too deep", "script: no berth", "script: words", true],
  },
  "the page's globals and the host's are apart, and a navigation clears the page's": {
    page: "<p>",
    act: async (page, { base }) => {
      await page.eval("window.tide = 4");
      const seen = [typeof tide, typeof document, await page.eval("tide")];
      await page.nav(base);
      return [...seen, await page.eval("typeof tide")];
    },
    gives: ["undefined", "undefined", 4, "undefined"],
  },
  "it runs in the main world, among the page's own names": {
    needs: ["scripts"],
    page: "<p><script>const depth = 12; document.querySelector('p').own = 'mark'</script>",
    act: async (page) => [await page.eval("depth"), await page.eval(() => document.querySelector("p").own)],
    gives: [12, "mark"],
  },
  "scripts that are started together each get their own answer": {
    page: "<p>",
    act: (page) => {
      const waiting = page.eval(() => new Promise((resolve) => Object.assign(window, { resolve })));
      const freeing = page.wait(() => "resolve" in window).then(() => page.eval("resolve('first'); 'second'"));
      return Promise.all([waiting, freeing]);
    },
    gives: ["first", "second"],
  },
  "a policy that forbids scripts and eval stops neither form": {
    page: policy("script-src 'none'", "<title>Quay</title>"),
    act: async (page) => [await page.eval("let a = 1; document.title + a"), await page.eval(() => document.title)],
    gives: ["Quay1", "Quay"],
  },
  "Trusted Types stop neither form": {
    page: policy(STRICT, "<title>Quay</title>"),
    act: async (page) => [await page.eval("let a = 1; document.title + a"), await page.eval(() => document.title)],
    gives: ["Quay1", "Quay"],
  },
  "a page that is sandboxed without scripts can be read and clicked": {
    needs: ["pointer"],
    page: policy("sandbox", "<input type=checkbox>"),
    act: async (page) => {
      await page.click("input");
      return page.eval("document.querySelector('input').checked");
    },
    gives: true,
  },
  "actions work under Trusted Types": {
    needs: ["pointer", "keyboard"],
    page: policy(STRICT, "<input><select><option>A<option>B</select><button>Go</button>"),
    act: async (page, { value }) => {
      await page.type("input", "Ada");
      await page.select("select", "B");
      await page.click("Go");
      return [await value(), await value("select"), await page.eval("document.activeElement.localName")];
    },
    gives: ["Ada", "B", "button"],
  },
  "a page that has disabled eval still runs text": {
    needs: ["scripts"],
    page: "<script>window.eval = () => { throw new Error('eval is disabled') }</script>",
    act: (page) => page.eval("1 + 1"),
    gives: 2,
  },
  "an old library's toJSON on arrays does not turn them into text": {
    needs: ["scripts"],
    page: "<script>Array.prototype.toJSON = function () { return '[' + this.join(', ') + ']' }</script><p>Quay",
    act: async (page) => [await page.eval(() => [1, 2]), (await page.find("Quay")).length],
    gives: [[1, 2], 1],
  },
  "a script that the page leaves behind fails, and the next finds the new page": {
    needs: ["scripts"],
    page: "<p>",
    routes: { "/next": "<title>Next</title>" },
    act: async (page, { failure }) => [
      await failure(page.eval("location.href = '/next'; new Promise(() => {})")),
      await page.eval("document.title"),
    ],
    gives: ["script: the page navigated while a script ran in it", "Next"],
  },
  "wait sleeps for a number, and for a second when given nothing, and so does waitFor": {
    act: async (page) => {
      const slept = async (sleep, least) => {
        const began = Date.now();
        await sleep();
        return Date.now() - began >= least - 2;
      };
      return Promise.all([
        slept(page.wait, 1000),
        slept(() => page.wait(200), 200),
        slept(() => page.waitFor(300), 300),
      ]);
    },
    gives: [true, true, true],
  },
  "wait gives what its predicate gave, and times out on one that never holds": {
    page: "<title>Quay</title>",
    act: async (page, { failure }) => [
      await page.wait(() => document.title),
      await failure(page.wait(() => document.title === "Dock", 100)),
    ],
    gives: ["Quay", 'timeout: the page never met () => document.title === "Dock"'],
  },
  "wait polls across a navigation": {
    needs: ["scripts"],
    page: later("location = '/next'"),
    routes: { "/next": later("window.depth = 12") },
    act: (page) => page.wait(() => window.depth),
    gives: 12,
  },
};
