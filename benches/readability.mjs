// readability.mjs PEERS URL prints the page's article as Markdown, as Readability and Turndown are usually joined.
import { createRequire } from "node:module";
import path from "node:path";

const [peers, url] = process.argv.slice(2);
const peer = createRequire(path.join(peers, "package.json"));
const { Readability } = peer("@mozilla/readability");
const { JSDOM } = peer("jsdom");
const Turndown = peer("turndown");
const { EnvHttpProxyAgent, fetch } = peer("undici");

const html = await (await fetch(url, { dispatcher: new EnvHttpProxyAgent() })).text();
const article = new Readability(new JSDOM(html, { url }).window.document).parse();
console.log(new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced" }).turndown(article.content));
