// `tap read`, `web_read` and the helper `markdown`.
import assert from "node:assert/strict";
import { memberOf, serveClub, signIn, turnedAway } from "../support/club.mjs";
import { assertError, assertOutput, assertRows, lines, redirect, suite, test, typed } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";

const PROSE = "The tide comes in twice a day, and the boats that lie in the harbour rise with it, one after another. "
  .repeat(3)
  .trim();
const FRAME = (
  inside,
) => `<title>Tides | Harbour</title><meta name="description" content="When it is high"><html lang="en">
  <nav><a href="/">Home</a></nav>${inside}<div class="sidebar">Buy our almanac</div><footer>All rights kept</footer>`;
const SHELL = `<title>App</title><nav>${"Menu ".repeat(80)}</nav><div id="root"></div><script>
  fetch("/data").then((it) => it.json()).then(({ text }) => {
    root.innerHTML = "<h1>Filled</h1><p>" + text + "</p><p class=gone>Hidden</p><x-card>slotted</x-card><style>.gone{display:none}</style>";
    root.querySelector("x-card").attachShadow({ mode: "open" }).innerHTML = "<p>In a shadow: <slot></slot></p>";
  })</script>`;
const FILLED = lines("# Filled", "", "High at noon", "", "In a shadow: slotted");

const CONVERSIONS = {
  "spans are spread, and header rows are joined": [
    `<table><caption>Tides</caption><thead><tr><th rowspan=2>Port<th colspan=2>Height<tr><th>Low<th>High</thead>
     <tr><th rowspan=2>Hull<td>1|2<td><p>7</p><p>8</p><tr><td colspan=2>shut<tr><td colspan=9>Estimates</table>`,
    lines(
      "Tides",
      "",
      "| Port | Height / Low | Height / High |",
      "| --- | --- | --- |",
      "| Hull | 1\\|2 | 7<br>8 |",
      "| Hull | shut | shut |",
      "| Estimates |  |  |",
    ),
  ],
  "a table with no header gets an empty one, and one that lays out a page gets none": [
    "<table><tr><td><h2>News</h2><table><tr><td>a<td>b<tr><td>c<td>d</table></table>",
    lines("## News", "", "|  |  |", "| --- | --- |", "| a | b |", "| c | d |"),
  ],
  "lists nest, and keep their numbers and their boxes": [
    '<ol start="4"><li>Moor<ul><li><input type=checkbox checked>Bow<li><input type=checkbox>Stern</ul><li>Rest</ol>',
    lines("4. Moor", "   - [x] Bow", "   - [ ] Stern", "5. Rest"),
  ],
  "code keeps its language, its lines and its fences": [
    `<div class="highlight-source-rust"><pre><span class="ln">1</span><span class="comment">// a &lt; b</span><br>  \`\`\`</pre></div>
     <pre><code class="hljs language-js"><div>one()</div><div>  two()</div></code></pre>`,
    lines("````rust", "// a < b", "  ```", "````", "", "```js", "one()", "  two()", "```"),
  ],
  "addresses honour <base>, and those that run code lead nowhere": [
    `<base href="https://example.com/a/"><p><a href="b c(1)">Go</a> <a href=" javascript:go()">Run</a>
     <img alt="A [map]" src="data:image/gif;base64,R0" data-src="../m.png"></p>`,
    lines("[Go](https://example.com/a/b%20c(1)) Run ![A \\[map\\]](https://example.com/m.png)"),
  ],
  "every entity is read, and what is hidden is not": [
    "<p>&notin; &#x1F30A; &eacute; 10<sup>3</sup> <s>old</s> &lt;b&gt;<span hidden>no</span><script>no</script></p>",
    lines("∉ 🌊 é 10<sup>3</sup> ~~old~~ \\<b>"),
  ],
};

suite("tap read", () => {
  for (const [name, [html, markdown]] of Object.entries(CONVERSIONS)) {
    test(name, async (box) => assertOutput(await box.tap(["read", box.write("page.html", html), "--full"]), markdown));
  }

  test("it gives the main content, the whole page, a part, HTML or JSON", async (box) => {
    const article = `<article><h1>Tides</h1><p>${PROSE}</p><div><h2 id="comments">Comments<a class="headerlink" href="#c">¶</a></h2></div>
      <p onclick="go()">${PROSE}</p><div><pre>x = 1</pre></div><p>See <a href="moon">the moon</a>.</p></article>`;
    const site = await box.serve({ "/old": redirect("/sea/tides"), "/sea/tides": FRAME(article) });
    const read = (...flags) => box.tap(["read", `${site.url}/old`, ...flags]);
    const markdown = [
      "# Tides",
      PROSE,
      "## Comments",
      PROSE,
      "```\nx = 1\n```",
      `See [the moon](${site.url}/sea/moon).`,
    ].join("\n\n");
    assertOutput(await read(), `${markdown}\n`);
    assert.deepEqual(JSON.parse((await read("-f", "json")).stdout), {
      url: `${site.url}/sea/tides`,
      status: 200,
      title: "Tides | Harbour",
      content_type: "text/html",
      runtime: "http",
      metadata: { description: "When it is high", language: "en" },
      warnings: [],
      markdown,
    });
    assertOutput(await read("--full"), `[Home](${site.url}/)\n\n${markdown}\n\nBuy our almanac\n\nAll rights kept\n`);
    assertOutput(await read("--selector", "pre, footer"), lines("```", "x = 1", "```", "", "All rights kept"));
    assert.match((await read("--html")).stdout, /^<h1>Tides<\/h1>\s*<p>The tide.*<\/h2>\s*<p>The tide/s);
    assertError(await read("--selector", "video"), "not_found", `nothing in ${site.url}/sea/tides matches video`);
    assertError(await read("--selector", "a["), "usage", "`a[` is not a CSS selector");
  });

  test("a short page and a list of articles lose only their furniture", async (box) => {
    const cards = [1, 2, 3, 4].map((n) => `<article><a href="/${n}"><h2>Boat ${n}</h2><p>${PROSE}</p></a></article>`);
    const site = await box.serve({
      "/": FRAME(cards.join("")),
      "/short": FRAME("<h1>Tides</h1><p>High at noon, and low at six.</p>"),
    });
    const expected = [1, 2, 3, 4].map((n) => `## [Boat ${n}](${site.url}/${n})\n\n${PROSE}`);
    assertOutput(await box.tap(["read", site.url]), `${["# Tides | Harbour", ...expected].join("\n\n")}\n`);
    assertOutput(await box.tap(["read", `${site.host}/short`]), lines("# Tides", "", "High at noon, and low at six."));
  });

  test("text passes through, and a binary file is named", async (box) => {
    const png = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
    const texts = {
      "/a": ["text/plain", "a *b* <c>\r\n"],
      "/b": ["text/markdown", "# T\n"],
      "/c": ["application/json", '{"id":12345678901234567890}'],
    };
    const routes = Object.fromEntries(Object.entries(texts).map(([route, it]) => [route, typed(...it)]));
    const site = await box.serve({
      ...routes,
      "/zip": typed("application/zip", "PK\x03\x04\0\0"),
      "/png": typed("application/octet-stream", png),
    });
    for (const [route, [, body]] of Object.entries(texts))
      assertOutput(await box.tap(["read", site.url + route]), body);
    assertError(await box.tap(["read", `${site.url}/zip`]), "unsupported", /a binary file of type application\/zip$/);
    for (const target of [`${site.url}/png`, box.write("picture.html", png)]) {
      assertError(await box.tap(["read", target]), "unsupported", /a binary file of type image\/png$/);
    }
  });

  test("a file reads the same however it was saved", async (box) => {
    const html = "<!doctype html>\n<h1>潮汐</h1>\n<pre>a\nb</pre>\n";
    const gbk = Buffer.concat([
      Buffer.from("<META CHARSET=GBK><h1>"),
      Buffer.from("b3b1cfab", "hex"),
      Buffer.from("</h1><pre>a\nb</pre>"),
    ]);
    const saved = {
      "我的 页.HTM": `\ufeff\r\n${html.replaceAll("\n", "\r\n")}`,
      "wide.html": Buffer.from(`\ufeff${html}`, "utf16le"),
      "gbk.html": gbk,
      bare: html,
    };
    const markdown = lines("# 潮汐", "", "```", "a", "b", "```");
    for (const [name, content] of Object.entries(saved)) {
      box.write(name, content);
      assertOutput(await box.tap(["read", name]), markdown);
    }
    assertOutput(await box.tap(["read", "-"], { input: html }), markdown);
    const garbled = await box.tap(["read", box.write("latin.html", Buffer.from("<p>caf\xe9", "latin1"))]);
    assertError(garbled, "unsupported", /latin\.html has bytes that are not valid UTF-8, and declares no charset$/);
    assertError(await box.tap(["read", "absent.html"]), "usage", /^cannot read absent\.html/);
  });

  test("a page that only a script fills is rendered, and never passes for empty", async (box) => {
    const data = () => new Promise((resolve) => setTimeout(resolve, 700, { json: { text: "High at noon" } }));
    const late = `<p>${PROSE}</p><script>document.body.append("And more")</script>`;
    const site = await box.serve({
      "/": SHELL,
      "/data": data,
      "/late": late,
      "/bare": '<div id="app"></div><script></script>',
    });
    assertOutput(await box.tap(["read", site.url]), FILLED);
    assertOutput(await box.tap(["read", `${site.url}/late`]), lines(PROSE));
    assertOutput(await box.tap(["read", `${site.url}/late`, "--render"]), lines(PROSE, "", "And more"));
    assertRows(await box.page("tabs"), []);
    assertError(await box.tap(["read", `${site.url}/bare`, "--runtime", "http"]), "no_browser", /^only scripts fill/);
    assert.match(
      (await box.tap(["read", site.url, "--runtime", "http"])).stderr,
      /^warning: scripts may be what fills/,
    );
  });

  test("it has the user's login, and a wall or an error status is an error", async (box) => {
    const challenge = { status: 403, headers: { "cf-mitigated": "challenge" }, body: "Just a moment" };
    const club = await serveClub(box, { "/bots": challenge, "/me": (it) => `<p>${memberOf(it)}</p>` });
    assertError(await box.tap(["read", `${club.url}/account`]), "login_required", turnedAway(club));
    assertError(await box.tap(["read", `${club.url}/none`]), "http_status", `${club.url}/none answered 404 Not Found`);
    await signIn(box, club, "ada");
    assertOutput(await box.tap(["read", `${club.url}/me`]), "ada\n");
    assertError(await box.tap(["read", `${club.url}/bots`]), "blocked", /challenge for bots$/);
  });

  test("--proxy carries the download and the browser, and a site cannot lead to a private address", async (box) => {
    const inner = await box.serve({ "/": "<p>Private</p>" });
    const proxy = await box.serve({
      "/": SHELL,
      "/data": { json: { text: "High at noon" } },
      "/in": redirect(inner.url),
    });
    assertOutput(await box.tap(["read", "http://harbour.example/", "--proxy", proxy.host]), FILLED);
    for (const flags of [[], ["--render"]]) {
      assertError(
        await box.tap(["read", "http://harbour.example/in", "--proxy", proxy.host, ...flags]),
        "denied",
        /private address/,
      );
    }
    assert(proxy.requests.every((it) => it.headers.host !== inner.host));
  });

  test("a page that is too deep gives its text, and one that is too large is refused", async (box) => {
    const endless = (_, response) =>
      void response.writeHead(200, { "content-type": "text/html", "content-length": 2 ** 30 }).write("<p>");
    const site = await box.serve({
      "/deep": `${"<div>".repeat(100_000)}At the &lt;bottom&gt;<script>no</script>`,
      "/large": endless,
    });
    const warning =
      "warning: a document nests elements more than 2048 deep, so this is only the text of the whole page\n";
    assertOutput(await box.tap(["read", `${site.url}/deep`]), "At the <bottom>\n", warning);
    assertError(await box.tap(["read", `${site.url}/large`]), "limit", `${site.url}/large is larger than 32 MB`);
    for (const tag of ["<blockquote>", "<ul><li>", "<table><tr><td>", "<b><a href=x>"]) {
      assert.match(
        (await box.tap(["read", box.write("nested.html", `${tag.repeat(400)}${PROSE}`)])).stdout,
        /one after another/,
      );
    }
    const spans = `<table><tr><th>h${"<tr><td colspan=1000 rowspan=60000>x".repeat(3000)}</table>`;
    assert((await box.tap(["read", box.write("spans.html", spans)])).stdout.length < spans.length);
  });

  test("over MCP a long page comes whole, in parts that begin at headings, with an outline", async (box) => {
    const chapters = Array.from(
      { length: 12 },
      (_, n) => `<h2>Day ${n}</h2>${`<p>${PROSE}</p>`.repeat(15)}<pre># no heading</pre>`,
    );
    const site = await box.serve({ "/": `<article><h1>Log</h1>${chapters.join("")}</article>` });
    const { stdout } = await box.tap(["read", site.url]);
    await withAgent(box, {}, async ({ call }) => {
      const parts = [await call("web_read", { url: site.url })];
      while (parts.at(-1).cursor) parts.push(await call("next_page", { cursor: parts.at(-1).cursor }));
      assert.equal(`${parts.map((it) => it.markdown).join("")}\n`, stdout);
      assert.deepEqual(
        parts.map((it) => it.markdown.split("\n")[0]),
        ["# Log", "## Day 4", "## Day 8"],
      );
      const { cursor, headings } = parts[0].outline[2];
      assert.deepEqual(headings, ["## Day 8", "## Day 9", "## Day 10", "## Day 11"]);
      assert.deepEqual(await call("web_read", { cursor }), parts[2]);
    });
    assert.equal(site.requests.length, 2);
  });

  test("a tap has the converter, with links from its page or from a base", async (box) => {
    const tap = {
      async run(page, { base }) {
        const html = '<b>Go</b> <a href="x">on</a>';
        const before = await page.markdown(html);
        await page.nav(`${base}/a/`);
        return {
          before,
          after: await page.markdown(html),
          based: await page.markdown(html, { base: "https://example.com" }),
        };
      },
    };
    const result = await box.runOn({ "/a/": "<p>Here</p>" }, tap);
    assertRows(result, [
      {
        before: "**Go** [on](x)",
        after: `**Go** [on](${result.site.url}/a/x)`,
        based: "**Go** [on](https://example.com/x)",
      },
    ]);
  });
});
