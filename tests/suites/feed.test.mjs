// How `feed read` reads dates, and feeds that are not quite XML.
import assert from "node:assert/strict";
import { it } from "node:test";
import { repairXml } from "../../stdlib/operations/repair-xml.js";
import { feedTime } from "../../taps/feed/dates.js";
import { assertError, rowsOf, suite, test, typed } from "../support/harness.mjs";
import { seeded } from "../support/seeded.mjs";

const rss = (items, head = "") =>
  `<rss><channel>${head}${items.map((item) => `<item>${item}</item>`).join("")}</channel></rss>`;
const titled = (...titles) => rss(titles.map((title) => `<title>${title}</title>`));

async function read(box, body, env) {
  const site = await box.serve({ "/feed": typed("application/xml", body) });
  return box.tap(["feed", "read", `${site.url}/feed`], { env });
}

suite("dates", () => {
  const NOON = "2025-08-05T12:00:00Z";
  async function assertDates(box, expected, { head, env } = {}) {
    const texts = Object.keys(expected);
    const rows = rowsOf(
      await read(
        box,
        rss(
          texts.map((text) => `<pubDate>${text}</pubDate>`),
          head,
        ),
        env,
      ),
    );
    assert.deepEqual(Object.fromEntries(rows.map(({ published }, index) => [texts[index], published])), expected);
  }

  for (const TZ of ["UTC", "Asia/Kathmandu"]) {
    test(`each form gives its instant, or null, on a machine in ${TZ}`, (box) => {
      const noons = [
        "Tue, 05 Aug 2025 15:00:00 EEST",
        "Tue, 5 Aug 25 21:30 ACST",
        "Wed, 06 Aug 2025 00:00:00 NZST",
        "Tue, 05 Aug 2025 06:00:00 CST",
        "Tue, 05 Aug 2025 17:30:00 +0530 (IST)",
        "Tuesday, 05-Aug-2025 12:00:00 UT",
        "mar., 05 août 2025 14:00:00 +0200",
        "Di, 5. August 2025 14:00 MESZ",
        "August 5th, 2025 at 8:00 a.m. EDT",
        "Aug 5, 2025 12:00 PM GMT",
        "Tue Aug 05 2025 20:00:00 GMT+0800 (China Standard Time)",
        "Tue Aug 5 12:00:00 +0000 2025",
        "2025-08-05T09:00:00.987-03:00",
        "2025-08-05 14:00:00 +0200 CEST",
        "2025/8/5 21:00 GMT+9",
        "2025年8月5日 20:00:00 +0800",
        "20250805T120000Z",
      ];
      const unknown = [
        "Tue, 05 Aug 2025 12:00:00",
        "2025-08-05T12:00:00",
        "Tue, 05 Aug 2025 12:00:00 IST",
        "Tue, 05 Aug 2025 12:00:00 BST",
        "Tue Aug 05 12:00:00 CST 2025",
        "Tue, 05 Aug 2025 12:00:00 EST+0200",
        "05/08/2025 12:00 GMT",
        "05.08.2025 12:00 GMT",
        "31 Apr 2025 12:00 GMT",
        "2025-08-05T25:00:00Z",
        "Mon, 01 Jan 0001 00:00:00 +0000",
        "Issue 5",
      ];
      const expected = {
        ...Object.fromEntries([...noons.map((text) => [text, NOON]), ...unknown.map((text) => [text, null])]),
        "25.08.2025 12:00 GMT": "2025-08-25T12:00:00Z",
        "08/25/2025 12:00 GMT": "2025-08-25T12:00:00Z",
        "2025-08-05": "2025-08-05T00:00:00Z",
        "5 Aug 2025": "2025-08-05T00:00:00Z",
      };
      return assertDates(box, expected, { env: { TZ } });
    });
  }

  for (const [head, text, time] of [
    ["<language>en-GB</language>", "Tue, 05 Aug 2025 13:00:00 BST", NOON],
    ["<language>de</language>", "05.08.2025 14:00 CEST", NOON],
    ["<language>zh-CN</language>", "Tue, 05 Aug 2025 20:00:00 CST", null],
    ["<language>en-us</language><title>潮汐</title>", "Tue, 05 Aug 2025 20:00:00 CST", null],
  ]) {
    test(`under ${head}, "${text}" is ${time}`, (box) => assertDates(box, { [text]: time }, { head }));
  }

  it("any instant is read back from each form and offset, and is null without its zone", () => {
    const { below, pick } = seeded(1);
    const zones = { GMT: 0, PDT: -420, CET: 60, KST: 540, "+0545": 345, "-03:30": -210, "UTC+10": 600 };
    for (let round = 0; round < 3000; round++) {
      const instant = below(2_000_000_000) * 1000;
      const [zone, minutes] = pick(Object.entries(zones));
      const local = new Date(instant + minutes * 60_000);
      const [weekday, day, month, year, clock] = local.toUTCString().split(" ");
      const start = pick([
        `${weekday} ${day} ${month} ${year} ${clock}`,
        `${Number(day)} ${month.toUpperCase()} ${year.slice(2)} ${clock}`,
        `${month} ${day}, ${year} ${local.toLocaleTimeString("en-US", { timeZone: "UTC" })}`,
        local.toISOString().slice(0, -1),
      ]);
      assert.equal(
        feedTime(`${start} ${zone}`),
        new Date(instant).toISOString().replace(".000", ""),
        `${start} ${zone}`,
      );
      assert.equal(feedTime(start), null, start);
    }
  });
});

suite("ill-formed feeds", () => {
  const titles = async (box, body) => rowsOf(await read(box, body)).map(({ title }) => title);

  for (const [fault, body, expected] of [
    ["HTML's entities", titled("Caf&eacute;&nbsp;&mdash; &LT;open&GT;"), ["Café — <open>"]],
    ["bare ampersands", titled("Q&A && more &amp; more", "&tide;"), ["Q&A && more & more", "&tide;"]],
    ["a bare < or ]]>", titled("1 < 2 <3", "a[b[0]]>1"), ["1 < 2 <3", "a[b[0]]>1"]],
    ["control characters", titled("a\0b\x1b\fc&#8;&#xFFFF;", "<![CDATA[d\x03e]]>"), ["ab c", "de"]],
    ["a surrogate pair in references", titled("&#55356;&#57098; &#xD800;"), ["🌊"]],
    ["a comment with two hyphens", titled("a<!-- b -- <rss> & -->c"), ["ac"]],
    ["a server's messages around it", `<b>Notice</b>: x & y<br>\n<?xml version="1.0"?>${titled("a")}<p>0.2 s`, ["a"]],
    ["its own entities and HTML's", `<!DOCTYPE rss [<!ENTITY port "Oslo">]>${titled("&port;&hellip;")}`, ["Oslo…"]],
    [
      "a bare ampersand in Atom",
      '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>a & b</title></entry></feed>',
      ["a & b"],
    ],
    [
      "a message before the declaration of its encoding",
      Buffer.from(`Notice\n<?xml version="1.0" encoding="ISO-8859-1"?>${titled("Tromsø")}`, "latin1"),
      ["Tromsø"],
    ],
  ]) {
    test(`a feed with ${fault} is read`, async (box) => assert.deepEqual(await titles(box, body), expected));
  }

  test("links, CDATA and undeclared prefixes come through mending as they were meant", async (box) => {
    const item = `<link>https://example.com/?a=1&copy=2&amp;b=3</link><guid><![CDATA[x&y&rsquo;&amp;]]></guid>
      <dc:creator>Ada</dc:creator><media:title>A picture</media:title>`;
    const [{ url, id, author, title }] = rowsOf(await read(box, rss([item])));
    assert.deepEqual([url, id, author, title], ["https://example.com/?a=1&copy=2&b=3", "x&y&rsquo;&amp;", "Ada", null]);
  });

  const whole = titled("a & b", "<![CDATA[</item></channel></rss>]]>", "c");
  for (const [where, body] of Object.entries({
    "between entries": whole.slice(0, whole.lastIndexOf("<item>")),
    "in CDATA that holds its end tags": whole.slice(0, whole.indexOf("]]>")),
    "in its last tag": whole.slice(0, -1),
    "and then starts again": whole.slice(0, whole.lastIndexOf("<item>")) + whole,
    "after a whole one": whole + whole.slice(0, whole.indexOf("</item>")),
  })) {
    test(`a feed that is cut off ${where} fails`, async (box) => {
      assertError(await read(box, body), "drift", /is (cut off|not well-formed XML)$/);
    });
  }

  test("a web page that shows a feed is not taken for it", async (box) => {
    assertError(
      await read(box, `<!doctype html><p>Like so:<br>${titled("a")}`),
      "drift",
      /is not an RSS or Atom feed$/,
    );
  });

  it("mending leaves only legal text, keeps CDATA, and changes nothing the second time", () => {
    const { below, pick } = seeded(2);
    const pieces = [..."&;#x< 1a\0\v🌊\ud800", "]]>", "&amp;", "&euro;", "&nope;", "&#0;", "&#x1F30A;", "&#9999999;"];
    const mend = (xml) => repairXml(xml, (entity) => (entity === "&euro;" ? "€" : entity));
    const CDATA = "<![CDATA[&euro; & < <!-- &#0;]]>";
    for (let round = 0; round < 3000; round++) {
      const text = () => Array.from({ length: below(8) }, () => pick(pieces)).join("");
      const mended = mend(`${text()}${CDATA}${text()}`);
      assert.equal(mend(mended), mended);
      assert(mended.includes(CDATA) && mended.isWellFormed(), mended);
      const outside = mended.replace(CDATA, " ");
      assert.doesNotMatch(outside, /&(?!amp;|gt;|#\d+;)|<(?![ax])|\]\]>|[\0\v]|&#(0|9999999);/);
    }
  });
});
