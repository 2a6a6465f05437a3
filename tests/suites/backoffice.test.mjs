// The taps in examples/backoffice, against the app that they were written for.
import assert from "node:assert/strict";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { assertError, assertRows, rowsOf, suite, test } from "../support/harness.mjs";

const APP = fileURLToPath(new URL("../tools/backoffice.mjs", import.meta.url));
const example = (name) => fileURLToPath(new URL(`../../examples/backoffice/${name}.tap.js`, import.meta.url));

async function start(box) {
  const [url] = (await box.startService([process.execPath, APP], /http:\S+(?=\n)/)).match;
  const run = (name, ...words) => box.tap(["--yes", "run", example(name), "--base", url, ...words]);
  const control = async (action) => (await fetch(`${url}/__test/${action}`)).json();
  return { url, run, control, orders: () => run("orders", "--since", "2026-02-01") };
}

async function signedIn(box) {
  const office = await start(box);
  box.env.TAP_SECRET_BACKOFFICE_PASSWORD = "correct-horse";
  assertRows(await office.run("signin"), [{ username: "ops" }]);
  return office;
}

function assertAllOrders(result) {
  const rows = rowsOf(result);
  assert.deepEqual(
    rows.map((it) => it.id),
    Array.from({ length: 75 }, (_, index) => 1137 - index),
  );
  assert.equal(rows.reduce((sum, it) => sum + it.total, 0).toFixed(2), "10157.85");
}

async function assertOneRefund(office, reason) {
  const { refunds, requests } = await office.control("state");
  assert.deepEqual(refunds, [{ id: "R-1", order: 1137, cents: 24932, reason }]);
  assert.equal(requests["POST /orders/1137/refund"], 1);
}

suite("the back office", () => {
  test("the tap that lists orders has under 25 lines", () => {
    assert(fs.readFileSync(example("orders"), "utf8").trimEnd().split("\n").length < 25);
  });

  test("a sign-in from the shell outlives the daemon, and the 75 orders since February are listed", async (box) => {
    const office = await start(box);
    rowsOf(await box.page("nav", `${office.url}/login`));
    rowsOf(await box.page("type", "[name=username]", "ops"));
    rowsOf(await box.page("type", "[name=password]", "correct-horse"));
    rowsOf(await box.page("click", "button"));
    assertRows(await box.tap(["daemon", "stop"]), [{ stopped: true }]);
    assertAllOrders(await office.orders());
    assert.equal((await office.control("state")).requests["POST /login"], 1);
  });

  test("a 429 on the third page loses no order, and nor does a token that has expired", async (box) => {
    const office = await signedIn(box);
    await office.control("set?fault=page3-429");
    assertAllOrders(await office.orders());
    assert.equal((await office.control("state")).toggles.fault, "none");
    await office.control("expire?what=token");
    assertAllOrders(await office.orders());
  });

  for (const [expired, message] of [
    ["401", /\/api\/orders.* answered 401 Unauthorized$/],
    ["empty", "the login was lost at page 3: the site now gives no rows"],
  ]) {
    test(`a login lost on the third page is login_required, where the API's answer is ${expired}`, async (box) => {
      const office = await signedIn(box);
      await office.control(`set?fault=page3-logout&expired=${expired}`);
      assertError(await office.orders(), "login_required", message);
    });
  }

  test("a renamed field, and cents that have turned to dollars, are drift", async (box) => {
    const office = await signedIn(box);
    await office.control("set?drift=rename");
    assertError(await office.orders(), "drift", /`customer`/);
    await office.control("set?drift=units");
    assertError(await office.orders(), "drift", /`total`/);
  });

  test("a refund goes through its confirm() exactly once", async (box) => {
    const office = await signedIn(box);
    const result = await office.run("refund", "1137", "--reason", "late");
    assertRows(result, [{ order: 1137, receipt: "Refund R-1 sent: $249.32." }]);
    await assertOneRefund(office, "late");
  });

  test("a refund that is answered by a 502 is not sent again, and its outcome is unknown", async (box) => {
    const office = await signedIn(box);
    await office.control("set?fault=refund-502");
    const message = `a POST request may or may not have taken effect: ${office.url}/orders/1137/refund answered 502 Bad Gateway`;
    assertError(await office.run("refund", "1137"), "outcome_unknown", message);
    await assertOneRefund(office, "damaged");
  });
});
