// `tap crawl` and `web_crawl`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { assertError, BIN, gate, redirect, suite, test, typed, until } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";

const linking = (...links) => `<h1>Page</h1>${links.map((it) => `<a href="${it}">link</a>`).join(" ")}`;
const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((it) => JSON.parse(it));
const pagesAsked = (site) =>
  site
    .log()
    .map((it) => it.slice(4))
    .filter((it) => it !== "/robots.txt");
const FIFTY = Array.from({ length: 50 }, (_, n) => `/p${n}`);
const fifty = () => Object.fromEntries(["/", ...FIFTY].map((it) => [it, linking(...FIFTY)]));

async function crawl(box, url, pages, depth, ...flags) {
  const result = await box.tap(["crawl", url, "--max-pages", String(pages), "--max-depth", String(depth), ...flags]);
  const rows = jsonLines(result.stdout);
  return {
    ...result,
    rows,
    paths: rows.map((it) => new URL(it.url).pathname),
    summary: result.stderr.trim().split("\n").at(-1),
  };
}

suite("tap crawl", () => {
  test("--columns picks a page's fields, there and in tap read", async (box) => {
    const site = await box.serve({ "/": "<title>Tides</title>Low" });
    const wanted = [{ url: `${site.url}/`, title: "Tides" }];
    assert.deepEqual((await crawl(box, site.url, 1, 0, "--columns", "url,title")).rows, wanted);
    assert.deepEqual(jsonLines((await box.tap(["read", site.url, "--json", "--columns", "url,title"])).stdout), wanted);
  });

  test("both bounds are required, and of 50 links the server sees exactly 10 pages, however concurrent", async (box) => {
    for (const concurrency of ["1", "32"]) {
      const site = await box.serve(fifty());
      const { paths, stderr, summary } = await crawl(box, site.url, 10, 5, "--concurrency", concurrency);
      assert.deepEqual([paths, pagesAsked(site).sort()], [["/", ...FIFTY.slice(0, 9)], paths]);
      assert.deepEqual(
        [stderr.split("\n")[0], summary],
        [`[1/10] ${site.url}/`, "read 10 pages, 41 beyond the bounds"],
      );
      assertError(await box.tap(["crawl", site.url, "--max-pages", "3"]), "usage", /--max-depth/);
    }
  });

  test("depth is by the shortest way, and a page is asked for once by any spelling", async (box) => {
    const other = await box.serve({ "/": "Elsewhere" });
    const slow = () => new Promise((resolve) => setTimeout(resolve, 300, linking("/c")));
    const site = await box.serve({
      "/": linking(
        "/slow",
        "/b",
        "/b#top",
        "/b/",
        "/b?utm_source=x",
        "/index.html",
        "/again",
        "/out",
        other.url,
        "mailto:a@example.com",
        "/a.png",
      ),
      "/slow": slow,
      "/b": linking("/d"),
      "/d": linking("/c", "/deep"),
      "/c": linking(),
      "/again": redirect("/b"),
      "/out": redirect(other.url),
    });
    const { rows, paths, summary } = await crawl(box, site.url, 50, 2);
    assert.deepEqual(
      [paths, rows.map((it) => it.depth)],
      [
        ["/", "/slow", "/b", "/c", "/d"],
        [0, 1, 1, 2, 2],
      ],
    );
    assert.deepEqual([pagesAsked(site).sort(), other.log()], [["/", "/again", "/b", "/c", "/d", "/out", "/slow"], []]);
    assert.equal(summary, "read 5 pages, 2 redirected away, 1 beyond the bounds");
  });

  test("--include and --exclude choose the links", async (box) => {
    const other = await box.serve({ "/docs/x": "Elsewhere", "/y": "Not this" });
    const all = ["/docs/a", "/docs/old/b", "/blog", `${other.url}/docs/x`, `${other.url}/y`];
    const site = await box.serve({ "/": linking(...all), "/docs/a": "A", "/docs/old/b": "B", "/blog": "C" });
    assert.deepEqual((await crawl(box, site.url, 9, 1, "--include", "/docs/*", "--exclude", "/docs/old")).paths, [
      "/",
      "/docs/a",
    ]);
    assert.deepEqual((await crawl(box, site.url, 9, 1, "--include", "blog", "--include", `${other.url}/docs`)).paths, [
      "/",
      "/blog",
      "/docs/x",
    ]);
  });

  test("robots.txt is obeyed, through redirects and for its delay, and one that fails stops the crawl", async (box) => {
    const rules =
      "\ufeffUser-agent: *\r\nDisallow: /\r\n\r\nuser-agent: Tap\r\ndisallow: /private\r\nAllow: /private/open\r\nCrawl-delay: 1\r\n";
    const site = await box.serve({
      "/robots.txt": typed("text/plain", rules),
      "/": linking("/private/a", "/private/open", "/way"),
      "/private/open": "Open",
      "/way": redirect("/private/b"),
    });
    const { rows, summary } = await crawl(box, site.url, 3, 1);
    assert.deepEqual([pagesAsked(site).sort(), rows[2].error.code], [["/", "/private/open", "/way"], "denied"]);
    assert.equal(summary, "read 2 pages, 1 failed, 1 disallowed by robots.txt");
    assert(site.requests.at(-1).at - site.requests[0].at > 1000, "the delay was not kept");
    assertError(await crawl(box, `${site.url}/private/a`, 3, 1), "denied", /robots\.txt keeps crawlers from/);
    const broken = await box.serve({ "/robots.txt": { status: 500 }, "/": "Home" });
    assert.deepEqual([(await crawl(box, broken.url, 3, 1)).status, pagesAsked(broken)], [69, []]);
  });

  test("it starts from a sitemap: named, in robots.txt, an index, compressed or of lines", async (box) => {
    const xml = (root, item, host, paths) =>
      `<?xml version="1.0"?><${root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${paths.map((it) => `<${item}><loc> http://${host}${it} </loc></${item}>`).join("")}</${root}>`;
    const site = await box.serve({
      ...fifty(),
      "/robots.txt": ({ headers }) => typed("text/plain", `Sitemap: http://${headers.host}/maps`),
      "/maps": ({ headers }) =>
        typed("text/xml", xml("sitemapindex", "sitemap", headers.host, ["/maps", "/lost", "/sitemap.xml.gz", "/list"])),
      "/sitemap.xml.gz": ({ headers }) =>
        typed("application/gzip", gzipSync(xml("urlset", "url", headers.host, ["/p7", "/p8"]))),
      "/list": ({ headers }) => typed("text/plain", `http://${headers.host}/p9\r\n\r\nhttp://example.com/other\r\n`),
    });
    const { paths, stderr } = await crawl(box, site.url, 9, 0, "--sitemap", "--rate", "0");
    assert.deepEqual(paths, ["/p7", "/p8", "/p9"]);
    assert.match(stderr, /warning: \S+\/lost answered 404/);
    assert.deepEqual((await crawl(box, `${site.url}/sitemap.xml.gz`, 3, 1, "--rate", "0")).paths, [
      "/p7",
      "/p8",
      "/p0",
    ]);
  });

  test("a bad page stops nothing, and a site that keeps refusing ends the crawl and rests", async (box) => {
    const site = await box.serve({
      "/": linking("/lost", "/bin", "/ok"),
      "/bin": typed("application/zip", "PK\x03\x04\0\0"),
      "/ok": "Fine",
    });
    const { status, rows } = await crawl(box, site.url, 9, 1);
    assert.deepEqual(
      [status, rows.map((it) => it.error?.code ?? it.status)],
      [0, [200, "http_status", "unsupported", 200]],
    );
    assert.equal((await crawl(box, site.url, 9, 1, "--strict")).status, 65);
    const refusal = { status: 429, headers: { "retry-after": "600" } };
    const tired = await box.serve({ ...Object.fromEntries(FIFTY.map((it) => [it, refusal])), "/": linking(...FIFTY) });
    const stopped = await crawl(box, tired.url, 50, 1, "--concurrency", "1");
    assert.deepEqual([stopped.status, stopped.rows.length, pagesAsked(tired).length], [75, 4, 4]);
    assertError(await box.tap(["read", tired.url]), "rate_limited", /rests for/);
  });

  test("an interrupted crawl keeps its whole lines and files, and a closed pipe ends one", async (box) => {
    const site = await box.serve({
      "/": linking("/a/潮 汐.html", "/a/..%2F..%2Fup?x=1", "/held"),
      "/held": gate(),
      "/a/%E6%BD%AE%20%E6%B1%90.html": "<title>T: 1</title>Tide",
      "/a/..%2F..%2Fup": "Up",
    });
    const { child, done } = box.start([
      BIN,
      "crawl",
      site.url,
      "--max-pages",
      "9",
      "--max-depth",
      "1",
      "--out",
      "pages",
    ]);
    let printed = "";
    child.stdout.on("data", (text) => {
      printed += text;
    });
    await until("three pages are saved", () => printed.split("\n").length === 4);
    child.kill("SIGINT");
    const { status, stdout } = await done;
    const files = jsonLines(stdout).map((it) => it.file);
    const folder = `pages/${site.host.replace(":", "_")}`;
    assert.deepEqual(
      [status, files.slice(0, 2), path.dirname(files[2])],
      [130, [`${folder}/index.md`, `${folder}/a/潮 汐.md`], `${folder}/a`],
    );
    const text = `---\nurl: "${site.url}/a/%E6%BD%AE%20%E6%B1%90.html"\ntitle: "T: 1"\n---\n\n# T: 1\n\nTide\n`;
    assert.equal(fs.readFileSync(path.join(box.folder, files[1]), "utf8"), text);

    const large = await box.serve(fifty());
    const piped = box.start([BIN, "crawl", large.url, "--max-pages", "51", "--max-depth", "1"]);
    piped.child.stdout.once("data", () => piped.child.stdout.destroy());
    assert.equal((await piped.done).status, 0);
    assert(pagesAsked(large).length < 51);
  });

  test("an agent's crawl comes in parts, with its tally", async (box) => {
    const site = await box.serve({ "/": linking("/long", "/lost"), "/long": "<p>tide tables</p>".repeat(3000) });
    await withAgent(box, {}, async ({ call, failure }) => {
      const results = [await call("web_crawl", { url: site.url, max_pages: 5, max_depth: 1, exclude: "/none" })];
      while (results.at(-1).cursor) results.push(await call("next_page", { cursor: results.at(-1).cursor }));
      const pages = results.flatMap((it) => it.pages);
      assert.deepEqual([results[0].read, results[0].failed, pages.at(-1).error.code], [2, 1, "http_status"]);
      assert.equal(
        pages
          .map((it) => it.markdown)
          .join("")
          .match(/tide tables/g).length,
        3000,
      );
      assert.equal((await failure("web_crawl", { url: site.url, max_pages: 5 })).message, "`max_depth` is required");
    });
  });
});
