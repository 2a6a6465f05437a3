import assert from "node:assert/strict";
import { assertError, assertRows, inTurn, suite, test } from "../support/harness.mjs";

const OK = [{ ok: true }];
const GET = { run: (page, { base }) => page.fetch(base) };
const get = (box, site, ...words) => box.run(GET, ["--base", site.url, ...words]);

/** `longest` is the rest's whole length in seconds. */
function assertRests(result, code, site, longest) {
  const { message } = assertError(
    result,
    code,
    new RegExp(`^${site.url} refused an earlier run, and rests for \\d+ s more$`),
  );
  const left = Number(message.match(/(\d+) s more/)[1]);
  assert(left <= longest && left > longest / 2, message);
}

suite("pacing", () => {
  test("--rate holds across processes", async (box) => {
    const site = await box.serve({ "/": { json: OK } });
    const run = async (page, { base }) => (await Promise.all([1, 2, 3].map(() => page.fetch(base)))).flat();
    const began = performance.now();
    const results = await Promise.all([1, 2].map(() => box.run({ run }, ["--base", site.url, "--rate", "2"])));
    for (const result of results) assertRows(result, [...OK, ...OK, ...OK]);
    // A busy machine can delay one request and so shorten the next gap, but it cannot make any request early.
    const early = site.requests.map(({ at }) => at - began).filter((time, index) => time < index * 500);
    assert.deepEqual([site.requests.length, early], [6, []]);
  });

  test("after a 429 the origin rests as long as it asked, and no other does", async (box) => {
    const site = await box.serve({ "/": { status: 429, headers: { "retry-after": "900" } } });
    assertError(await get(box, site), "rate_limited", /answered 429/);
    const sent = site.requests.length;
    assertRests(await get(box, site), "rate_limited", site, 900);
    assert.equal(site.requests.length, sent);
    assertRows(await get(box, await box.serve({ "/": { json: OK } })), OK);
  });

  test("after a block the origin rests, and --rate 0 ends that for one run", async (box) => {
    const site = await box.serve({
      "/": inTurn({ status: 403, headers: { "cf-mitigated": "challenge" } }, { json: OK }),
    });
    assertError(await get(box, site), "blocked", `${site.url}/ answered with a challenge for bots`);
    assertRests(await get(box, site), "blocked", site, 300);
    assertRows(await get(box, site, "--rate", "0"), OK);
    assertRests(await get(box, site), "blocked", site, 300);
    assert.deepEqual(site.log(), ["GET /", "GET /"]);
  });

  test("a block that an extract tap meets rests the origin too", async (box) => {
    const site = await box.serve({
      "/": "<title>Just a moment...</title><h1>Verify you are human</h1><form id=challenge-form></form>",
    });
    const tap = { url: site.url, extract: () => [...document.querySelectorAll("li")] };
    assertError(await box.run(tap), "blocked", `${site.url}/ answered with a challenge for bots`);
    assertRests(await box.run(tap), "blocked", site, 300);
    assert.deepEqual(site.log(), ["GET /"]);
  });

  test("a 429 that a later try overcomes begins no rest", async (box) => {
    const site = await box.serve({ "/": inTurn({ status: 429, headers: { "retry-after": "0" } }, { json: OK }) });
    assertRows(await get(box, site), OK);
    assertRows(await get(box, site), OK);
  });

  test("a rate that is negative or no number is refused", async (box) => {
    for (const rate of ["-1", "fast", "NaN"]) assertError(await box.run(GET, [`--rate=${rate}`]), "usage", /--rate/);
  });
});
