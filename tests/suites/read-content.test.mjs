// What `tap read` must not lose or change, and the pages that it must not take for the one that was asked for.
import assert from "node:assert/strict";
import { assertError, redirect, suite, test, typed } from "../support/harness.mjs";
import { seeded } from "../support/seeded.mjs";

const SENTENCES = [
  "The harbour board met on Tuesday to settle who pays for dredging the channel.",
  "Larger boats have had to wait for high water since the storms of last winter.",
  "A survey found that the bar has moved forty metres to the east, and is still moving.",
  "The work would take six weeks, during which the north quay stays open.",
];
const prose = (mark, n = 3) =>
  `<p>${mark}. ${Array.from({ length: n }, (_, at) => SENTENCES[(at + mark.length) % 4]).join(" ")}</p>`;
const links = (word, n) =>
  `<ul>${Array.from({ length: n }, (_, at) => `<li><a href="/${word}/${at}">${word} ${at}</a>`).join("")}</ul>`;
/** A page with the menus and teasers of a real site. */
const site = (inside) => `<title>Dredging | Harbour</title><div class="menu">${links("Section", 12)}</div>${inside}
  <div class="more-stories"><h3>Most read</h3>${links("Teaser", 8)}</div><footer>${links("Legal", 6)}</footer>`;
const article = (inside) => site(`<article><h1>Dredging</h1>${prose("Opening")}${inside}${prose("Closing")}</article>`);
const post = (
  name,
  text,
) => `<div class="post"><div class="meta"><a class="username" href="/u/${name}">${name}</a></div>
  <div class="body">${text}</div><div class="actions"><a href="/reply">Reply</a></div></div>`;
const part = (mark) => `<div class="row"><div class="col">${prose(mark)}${prose(`${mark} again`)}</div></div>`;
const ADVERTISEMENT = '<div class="ad"><a href="/buy">Advertisement</a></div>';
const icon = (name) => `<td><svg role="img" aria-label="${name}"><path d="M2 8l4 4"/></svg>`;
const NOTICE = `<div id="choices"><h2>Your privacy</h2><p>We and our partners store cookies on your device to measure how this site is
  used and to show you advertisements. You may accept all of them, or reject all but those that the site needs to work at all. You
  can withdraw your consent at any time.</p><button>Accept all</button><button>Reject all</button></div>`;

const KEPT = {
  "each post of a thread, with its author": [
    site(
      `<h1>Dredging</h1><div class="thread">${post("ada", prose("Question"))}${post("bo", prose("Answer"))}${post("cy", prose("Thanks", 1))}</div>`,
    ),
    /ada.*Question.*bo.*Answer.*cy.*Thanks/s,
  ],
  "a product's price and specification": [
    site(`<main class="product"><h1>Anchor</h1><div class="price">$84.00</div><div class="description">${prose("Galvanised", 6)}</div>
      <h2>Specifications</h2><table><tr><th>Weight<td>7 kg<tr><th>Length<td>60 cm</table></main>`),
    /\$84\.00.*Galvanised.*Weight \| 7 kg/s,
  ],
  "the parts of an article between advertisements": [
    site(`<article><h1>Dredging</h1>${["First", "Second", "Third"].map(part).join(ADVERTISEMENT)}</article>`),
    /First\..*Second\..*Third again/s,
  ],
  "a streamed segment": [
    site(`<main><h1>Dredging</h1>${prose("Lead")}<!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main>
      <div hidden id="S:0">${prose("Streamed")}${prose("Last")}</div><script>$RC("B:0","S:0")</script>`),
    /Lead.*Streamed.*Last/s,
  ],
  "a closed accordion": [
    article(
      `<h2><button aria-expanded="false" aria-controls="a">Who pays?</button></h2><div id="a" hidden>${prose("Folded")}</div>`,
    ),
    /Who pays\?.*Folded/s,
  ],
  "a tab that is not chosen": [article(`<div role="tabpanel" hidden>${prose("Other tab")}</div>`), /Other tab/],
  "the page behind a dialog": [
    `<div aria-hidden="true">${article("")}</div><div role="dialog">${prose("Subscribe")}</div>`,
    /Opening.*Closing/s,
  ],
  "a sentence that is all one link": [
    article(`<p><a href="/earlier">${SENTENCES[0]}</a></p>`),
    /\[The harbour board met[^\]]*\]\(/,
  ],
  "a button in a sentence": [
    article(`<p>Boats may <button>not</button> pass the boom. ${SENTENCES[1]}</p>`),
    /may not pass/,
  ],
  "a lazy image": [
    article(
      '<figure><img alt="Quay" src="data:image/gif;base64,R0"><noscript><img alt="Quay" src="/quay.jpg"></noscript></figure>',
    ),
    /!\[Quay\]\(\S+\/quay\.jpg\)/,
  ],
  "ticks, crosses and a row with blank cells": [
    article(
      `<table><thead><tr><th>Boat<th>Deck<th>Cabin<tbody><tr><th>Tern<td><td><tr><th>Gull${icon("No")}${icon("Yes")}</table>`,
    ),
    /^\| Tern \| {2}\| {2}\|\n\| Gull \| No \| Yes \|$/m,
  ],
  "a list directly in a list": [
    "<ol><li>Moor</li><ul><li>Bow</li></ul><li>Rest</li></ol>",
    /^1\. Moor\n+ {3}- Bow\n+2\. Rest$/m,
  ],
  "an embedded document's address": [
    '<h1>Report</h1><embed src="/report.pdf" type="application/pdf">',
    /\(\S+\/report\.pdf\)/,
  ],
  "a footnote with its mark": [
    site(`<article><h1>Dredging</h1>${prose("Opening")}<p>${SENTENCES[2]}<sup><a href="#n1">1</a></sup></p>${prose("Closing")}</article>
      <aside><ol><li id="n1">By the pilots.</ol></aside>`),
    /moving\.\[1\]\(\S+#n1\).*1\. By the pilots\./s,
  ],
  "every line of a long, plain page": [`<h1>Log</h1>${"<p>tide tables</p>".repeat(900)}`, /^(?:.*?tide tables){900}/s],
};

const HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>";
const FORMULAS = {
  MathML: `<math>${HALF}</math>`,
  "MathJax 2": '<span class="MathJax_Preview">12</span><script type="math/tex">\\frac{1}{2}</script>',
  "MathJax 3": `<mjx-container><mjx-math aria-hidden="true">12</mjx-math><mjx-assistive-mml><math>${HALF}</math></mjx-assistive-mml></mjx-container>`,
  KaTeX: `<span class="katex"><span class="katex-mathml"><math><semantics>${HALF}<annotation encoding="application/x-tex">\\frac{1}{2}</annotation>
    </semantics></math></span><span class="katex-html" aria-hidden="true">21</span></span>`,
};

/** A random formula, as MathML and as TeX. */
function formula(random, depth) {
  const number = String(random.below(90));
  if (depth === 0) return [`<mn>${number}</mn>`, number];
  const [[a, x], [b, y]] = [formula(random, random.below(depth)), formula(random, random.below(depth))];
  return random.pick([
    [`<mfrac>${a}${b}</mfrac>`, `\\frac{${x}}{${y}}`],
    [`<msqrt>${a}</msqrt>`, `\\sqrt{${x}}`],
    [`<mroot>${a}${b}</mroot>`, `\\sqrt[${y}]{${x}}`],
    [`<msup><mn>${number}</mn>${a}</msup>`, `${number}^{${x}}`],
    [`<msubsup><mi>n</mi>${a}${b}</msubsup>`, `n_{${x}}^{${y}}`],
    [`<mrow>${a}<mo>+</mo>${b}</mrow>`, `${x}+${y}`],
  ]);
}

async function read(box, routes, path = "/", ...flags) {
  const { status, stdout, stderr } = await box.tap(["read", (await box.serve(routes)).url + path, ...flags]);
  assert.equal(status, 0, stderr);
  return stdout;
}

suite("main content", () => {
  for (const [name, [html, pattern]] of Object.entries(KEPT)) {
    test(`it keeps ${name}`, async (box) => {
      const markdown = await read(box, { "/": html });
      assert.match(markdown, pattern);
      assert.doesNotMatch(markdown, /Section \d|Legal \d|Teaser \d/);
    });
  }

  for (const [name, html] of Object.entries(FORMULAS)) {
    test(`a formula in ${name} is TeX, once`, async (box) => {
      assert.equal(await read(box, { "/": `<p>It is ${html} metre.</p>` }), "It is `\\frac{1}{2}` metre.\n");
    });
  }

  test("any MathML keeps its structure", async (box) => {
    const random = seeded(7);
    const formulas = Array.from({ length: 200 }, () => formula(random, 4));
    const markdown = await read(
      box,
      { "/": formulas.map(([markup]) => `<p><math>${markup}</math>`).join("") },
      "/",
      "--full",
    );
    assert.deepEqual(
      markdown.replaceAll(" ", "").trim().split("\n\n"),
      formulas.map(([, tex]) => `\`${tex}\``),
    );
  });

  test("a redirect to a page that asks for consent is a wall", async (box) => {
    const { url } = await box.serve({ "/story": redirect("/consent"), "/consent": NOTICE });
    assertError(await box.tap(["read", `${url}/story`]), "blocked", /consent/);
  });

  test("a password in the address is sent, and is in no output", async (box) => {
    const isKnown = ({ headers }) => headers.authorization === `Basic ${btoa("pilot:s3cret")}`;
    const guarded = (page) => (request) => (isKnown(request) ? page : { status: 401 });
    const other = await box.serve({ "/": "Elsewhere" });
    const home = `<a href="/next">Next</a> <a href="/log-out">Log out</a> <a href="${other.url}/">Other</a>`;
    const { url } = await box.serve({ "/": guarded(home), "/next": guarded("Inside") });
    const address = url.replace("//", "//pilot:s3cret@");
    const page = await box.tap(["read", address, "-f", "json"]);
    const crawl = await box.tap([
      "crawl",
      address,
      "--max-pages",
      "9",
      "--max-depth",
      "1",
      "--include",
      "/next",
      "--include",
      `${other.url}/`,
    ]);
    const texts = crawl.stdout
      .trim()
      .split("\n")
      .map((it) => JSON.parse(it).markdown);
    assert.deepEqual(texts.slice(1).sort(), ["Elsewhere", "Inside"]);
    assert.match(page.stdout, /Next/);
    assert.doesNotMatch(page.stdout + page.stderr + crawl.stdout + crawl.stderr, /s3cret/);
    assert.deepEqual(other.requests.filter(isKnown), []);
  });

  test("a sitemap is read with a relative address, a bare ampersand and CDATA", async (box) => {
    const { url } = await box.serve({
      "/robots.txt": typed("text/plain", "sitemap: /map\n"),
      "/map": typed(
        "text/xml",
        "\n<?xml version='1.0'?><urlset><url><loc> /a?x=1&y=2 </loc></url><url><loc><![CDATA[/b]]></loc></url></urlset>",
      ),
      "/a": "A",
      "/b": "B",
    });
    const { stdout } = await box.tap(["crawl", url, "--sitemap", "--max-pages", "9", "--max-depth", "0"]);
    assert.deepEqual(
      stdout
        .trim()
        .split("\n")
        .map((it) => JSON.parse(it).url),
      [`${url}/a?x=1&y=2`, `${url}/b`],
    );
  });
});

suite("pages that scripts bring", () => {
  test("a cookie notice does not pass for the page", async (box) => {
    const page = `${NOTICE}<div id="view"></div><script>view.innerHTML = ${JSON.stringify(prose("Brought"))}</script>`;
    assert.match(await read(box, { "/": page }), /Brought/);
  });

  test("a route in the fragment is a page of its own, to read and to crawl", async (box) => {
    const page = `<a href="#/fees">Fees</a> <a href="#!/tides">Tides</a> <a href="#top">Top</a>${prose("Home")}<div id="view"></div>
        <script>view.textContent = "Route " + location.hash</script>`;
    const { url } = await box.serve({ "/": page });
    assert.match((await box.tap(["read", `${url}/#/fees`])).stdout, /Route #\/fees/);
    const { stdout } = await box.tap(["crawl", url, "--max-pages", "9", "--max-depth", "1"]);
    const routes = stdout
      .trim()
      .split("\n")
      .map((it) => JSON.parse(it).markdown.match(/Route (#\S+)/)?.[1]);
    assert.deepEqual(routes, [undefined, "#/fees", "#!/tides"]);
  });
});
