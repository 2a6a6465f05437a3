import { later, slowly } from "../support/markup.mjs";
import { hangUp, redirect, silence, typed } from "../support/server.mjs";

const NEXT = "<title>Next</title>";
const outside = { page: "<title>Quay</title>", stranger: { "/": "<title>Elsewhere</title>" }, asked: { stranger: [] } };
const DENIED = ["denied", /localhost:\d+/];

export default {
  "nav gives the last address and its status, and reads a relative one against the page": {
    routes: { "/old": redirect("/older", 301), "/older": redirect("/new/", 307), "/new/": "<p>" },
    act: async (page, { base }) => [await page.nav(`${base}/old`), await page.nav("gone")],
    gives: [
      { url: "{base}/new/", status: 200 },
      { url: "{base}/new/gone", status: 404 },
    ],
  },
  "a redirect to another of the tap's hosts is followed": {
    routes: { "/old": redirect("{other}/") },
    other: { "/": NEXT },
    act: async (page, { base }) => [await page.nav(`${base}/old`), await page.eval("document.title")],
    gives: [{ url: "{other}/", status: 200 }, "Next"],
  },
  "a fragment stays in the address": {
    routes: { "/next": NEXT },
    act: async (page, { base }) => [await page.nav(`${base}/next#tides`), await page.eval("location.hash")],
    gives: [{ url: "{base}/next#tides", status: 200 }, "#tides"],
  },
  "a change of fragment alone keeps the document": {
    needs: ["scripts"],
    page: "<script>window.mark = 0</script>",
    act: async (page) => {
      await page.eval("mark = 7");
      return [await page.nav("#a"), await page.nav("#b"), await page.nav("#b"), await page.eval("mark")];
    },
    gives: [...["a", "b", "b"].map((hash) => ({ url: `{base}/#${hash}`, status: 200 })), 7],
  },
  "the same address is loaded anew": {
    page: ({ nth }) => `<title>${nth}</title>`,
    act: (page, { base }) => page.nav(base).then(() => page.eval("document.title")),
    gives: "2",
  },
  "an error status is not thrown, even with no body, nor is a 204": {
    page: "<p>",
    routes: { "/gone": { status: 404 }, "/broken": { status: 500 }, "/none": { status: 204 } },
    act: async (page) => [
      await page.nav("/gone"),
      await page.nav("/broken"),
      await page.nav("/none"),
      await page.nav("/"),
    ],
    gives: Object.entries({ gone: 404, broken: 500, none: 204, "": 200 }).map(([path, status]) => ({
      url: `{base}/${path}`,
      status,
    })),
  },
  "an empty error page is empty, and not the browser's account of it": {
    page: "<p>",
    routes: { "/gone": { status: 404 } },
    act: async (page) => {
      await page.nav("/gone");
      const seen = await page.eval("[location.href, document.body.textContent]");
      await page.nav("/");
      return seen;
    },
    gives: ["{base}/gone", ""],
  },
  "an attachment does not hang nav": {
    page: "<p>",
    routes: { "/log.csv": { headers: { "content-type": "text/csv", "content-disposition": "attachment" }, body: "a" } },
    act: (page) => page.nav("/log.csv"),
    gives: { url: "{base}/log.csv", status: 200 },
    downloads: true,
  },
  "JSON and plain text are pages too": {
    page: typed("application/json", '{"a":1}'),
    routes: { "/note": typed("text/plain", "<b>") },
    act: async (page) => {
      const read = () => page.eval("document.querySelector('pre').textContent");
      return [await read(), await page.nav("/note").then(read)];
    },
    gives: ['{"a":1}', "<b>"],
  },
  "a refused connection is a network error": {
    act: (page, { closed }) => page.nav(closed),
    fails: ["network", /127\.0\.0\.1:\d+/],
  },
  "a connection that drops is a network error, which is reported though the tap goes on": {
    page: NEXT,
    routes: { "/drop": hangUp },
    act: async (page, { base }) => [await page.nav("/drop").catch(({ code }) => code), await page.nav(base)],
    gives: ["network", { url: "{base}/", status: 200 }],
    warns: [/^the tap went on after a failed request: .*\/drop/],
  },
  "a redirect that never ends is a network error": {
    routes: { "/loop": redirect("/loop") },
    act: (page, { base }) => page.nav(`${base}/loop`),
    fails: ["network", /redirect/i],
  },
  "nav refuses what is no address": {
    act: (page) => page.nav("harbour"),
    fails: ["script", /^`harbour` is not a URL: /],
  },
  "an image, a frame and an async script that never come do not hold nav": {
    page: "<img src=/never><iframe src=/never2></iframe><script async src=/never3></script><p>Quay",
    routes: { "/never": silence, "/never2": silence, "/never3": silence },
    act: (page) => page.eval("document.querySelector('p').textContent"),
    gives: "Quay",
  },
  "nav waits for the end of a document that comes in parts": {
    page: (_request, response) => {
      response.writeHead(200, { "content-type": "text/html" }).write(`<p>${"first ".repeat(500)}`);
      setTimeout(() => response.end("<p>last"), 300);
    },
    act: (page) => page.eval("document.querySelectorAll('p').length"),
    gives: 2,
  },
  "nav waits for deferred scripts": {
    needs: ["scripts"],
    page: "<script defer src=/app.js></script>",
    routes: { "/app.js": slowly(typed("text/javascript", "document.title = 'Drawn'"), 300) },
    act: (page) => page.eval("document.title"),
    gives: "Drawn",
  },
  "a script that redirects as the page loads is followed": {
    needs: ["scripts"],
    routes: { "/old": "<script>location.replace('/next')</script>", "/next": slowly(NEXT, 200) },
    act: async (page, { base }) => [await page.nav(`${base}/old`), await page.eval("document.title")],
    gives: [{ url: "{base}/next", status: 200 }, "Next"],
  },
  "waitFor outlasts a refresh to another site": {
    needs: ["scripts"],
    page: '<meta http-equiv=refresh content="0;url={other}/">',
    other: { "/": "<h1>Next</h1>" },
    act: (page) => page.waitFor("h1").then(() => page.eval("location.href")),
    gives: "{other}/",
  },
  "eval after a click sees the page that the click led to, however slow": {
    needs: ["pointer"],
    page: "<a href=/form>Form</a>",
    routes: {
      "/form": slowly("<title>Form</title><form method=post action=/send><button>Send</button></form>", 500),
      "/send": slowly(redirect("{other}/", 303), 500),
    },
    other: { "/": NEXT },
    act: async (page) => {
      const titleAfter = (target) => page.click(target).then(() => page.eval("document.title"));
      return [await titleAfter("Form"), await titleAfter("Send")];
    },
    gives: ["Form", "Next"],
    asked: { base: ["GET /", "GET /form", "POST /send"] },
  },
  "eval after Enter sees the page that the form led to": {
    needs: ["keyboard"],
    page: "<form action=/next><input name=q></form>",
    routes: { "/next": slowly(NEXT, 300) },
    act: async (page) => {
      await page.type("input", "a b");
      await page.pressKey("Enter");
      return page.eval("document.title + location.search");
    },
    gives: "Next?q=a+b",
  },
  "eval after a choice sees the page that it led to": {
    needs: ["pointer"],
    page: '<form action=/next><select name=q onchange="form.submit()"><option>A<option>B</select></form>',
    routes: { "/next": slowly(NEXT, 300) },
    act: (page) => page.select("select", "B").then(() => page.eval("document.title + location.search")),
    gives: "Next?q=B",
  },
  "a click on a link that loads no page leaves this one usable": {
    needs: ["pointer"],
    page: "<title>Quay</title><a href=/204>Empty</a> <a href=/file>File</a> <a href=#end>End</a>",
    routes: { "/204": { status: 204 }, "/file": { headers: { "content-disposition": "attachment" }, body: "a" } },
    act: async (page) => {
      for (const link of ["Empty", "File", "End"]) await page.click(link);
      return page.eval("document.title + location.hash");
    },
    gives: "Quay#end",
    downloads: true,
  },
  "a page that history brings back can be used": {
    needs: ["scripts", "pointer"],
    page: '<h1>Quay</h1><button onclick="document.title = `Clicked`">Go</button>',
    routes: { "/next": NEXT },
    act: async (page) => {
      await page.nav("/next");
      await page.eval("setTimeout(() => history.back())");
      await page.waitFor("h1");
      await page.click("Go");
      return page.eval("document.title");
    },
    gives: "Clicked",
  },
  "a link that opens another tab leaves this one where it is": {
    needs: ["pointer"],
    page: "<title>Quay</title><a href=/next target=_blank>More</a><input type=checkbox>",
    routes: { "/next": NEXT },
    act: async (page) => {
      await page.click("More");
      await page.click("input");
      return page.eval("[document.title, document.querySelector('input').checked]");
    },
    gives: ["Quay", true],
    warns: [/^the page opened http:\S+\/next in another tab; this one stays where it is/],
  },
  "nav does not leave the tap's hosts": { ...outside, act: (page, { stranger }) => page.nav(stranger), fails: DENIED },
  "a redirect does not leave the tap's hosts": {
    ...outside,
    routes: { "/away": redirect("{stranger}/") },
    act: (page) => page.nav("/away"),
    fails: DENIED,
  },
  "a link does not leave the tap's hosts": {
    ...outside,
    needs: ["pointer"],
    page: "<a href={stranger}>Away</a>",
    act: (page) => page.click("Away").then(() => page.eval("document.title")),
    fails: DENIED,
  },
  "a link that is refused fails the run, even as its last step": {
    ...outside,
    needs: ["pointer"],
    page: "<a href={stranger}>Away</a>",
    act: (page) => page.click("Away"),
    fails: DENIED,
  },
  "a script does not leave the tap's hosts": {
    ...outside,
    needs: ["scripts"],
    page: later("location = '{stranger}'", 100),
    act: (page) => page.wait(() => document.title),
    fails: DENIED,
  },
};
