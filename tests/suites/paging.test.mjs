// `paginate` with a function that keeps its own place: it follows links, clicks, or holds the next address.
import { assertError, assertRows, redirect, suite, test } from "../support/harness.mjs";

const PAGES = [1, 2, 3].map((value) => ({ value }));
const SIGN_IN = "<title>Sign in</title><form><input type=password></form>";
const listing = ({ query }) => {
  const n = Number(query.slice(1) || 1);
  return `<ul>${n <= 3 ? `<li>${n}` : ""}</ul>${n < 4 ? `<a href="/?${n + 1}">Older</a>` : ""}`;
};

const FOLLOWS = {
  async run(page, { base }) {
    await page.nav(base);
    return page.paginate(async (_, n) => {
      if (n > 1) await page.nav(await page.eval(() => document.links[0].href));
      return page.eval(() => [...document.querySelectorAll("li")].map((it) => Number(it.textContent)));
    });
  },
};

suite("paginate", () => {
  for (const runtime of ["http", "chrome"]) {
    test(`on ${runtime}, it follows links to an empty last page, and tells that from a lost login`, async (box) => {
      box.runtime = runtime;
      assertRows(await box.runOn({ "/": listing }, FOLLOWS), PAGES);
      const expiring = (request) => (request.nth > 2 ? redirect("/login") : listing(request));
      assertError(await box.runOn({ "/": expiring, "/login": SIGN_IN }, FOLLOWS), "login_required", /lost at page 3/);
    });
  }

  test("a link that is clicked may be the same `next` on every page, but a page may not come twice", async (box) => {
    const tap = {
      async run(page, { base }) {
        await page.nav(base);
        return page.paginate(async (link) => {
          if (link) await page.click(link);
          return page.eval(() => ({
            rows: [...document.querySelectorAll("li")].map((it) => Number(it.textContent)),
            next: document.links[0]?.textContent ?? null,
          }));
        });
      },
    };
    box.runtime = "chrome";
    assertRows(await box.runOn({ "/": listing }, tap), PAGES);
    assertError(
      await box.runOn({ "/": "<li>1</li><a href=/>Older</a>" }, tap),
      "drift",
      /^page \d repeats an earlier one$/,
    );
  });

  test("a function that holds the next address ends on an empty page, or on none", async (box) => {
    const tap = {
      run(page, { base }) {
        let next = `${base}/?1`;
        return page.paginate(async (_cursor) => {
          if (!next) return [];
          const reply = await page.fetch(next);
          next = reply.next && base + reply.next;
          return reply.rows;
        });
      },
    };
    for (const last of [3, 4]) {
      const api = ({ query }, _, n = Number(query.slice(1))) => ({
        json: { rows: n < 4 ? [n] : [], next: n < last && `/?${n + 1}` },
      });
      assertRows(await box.runOn({ "/": api }, tap), PAGES);
    }
  });
});
