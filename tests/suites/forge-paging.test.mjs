// A forged tap reads a whole list, however the site divides it, and says so when it has not.
import assert from "node:assert/strict";
import fs from "node:fs";
import { it } from "node:test";
import {
  assertIncomplete,
  assertTitles,
  books,
  card,
  forged,
  layout,
  parameter,
  shelf,
  titlesOf,
} from "../support/catalogue.mjs";
import { FORM } from "../support/club.mjs";
import { assertError, redirect, rowsOf, suite, test } from "../support/harness.mjs";
import { sharedSandbox } from "../support/shared-sandbox.mjs";

const SIZE = 5;
const ALL = books(13);
const slice = (start, all = ALL) => all.slice(start, start + SIZE);
const pageIn = (request) => Number(parameter(request, "page") ?? 1);

/** A route for a list whose `pager(page, last)` follows its items. */
const paged =
  (pager, all = ALL) =>
  (request) =>
    shelf(slice((pageIn(request) - 1) * SIZE, all), pager(pageIn(request), Math.ceil(all.length / SIZE)));
const nextLink = (label) => (page, last) => (page < last ? `<p><a href="?page=${page + 1}">${label}</a></p>` : "");
const NEXT = nextLink("Next");
const options = (chosen, last, valueFor) =>
  Array.from(
    { length: last },
    (_, n) => `<option value="${valueFor(n + 1)}" ${n + 1 === chosen ? "selected" : ""}>${n + 1}`,
  ).join("");
const FORM_PAGED = (request) =>
  paged((page, last) =>
    page < last ? `<form method=post><input type=hidden name=page value=${page + 1}><button>Next</button></form>` : "",
  )({ query: request.body });

suite("links between pages", () => {
  const numbers = (page, last) =>
    `<div>${Array.from({ length: last }, (_, n) => (n + 1 === page ? `<b>${page}</b>` : `<a href="?page=${n + 1}">${n + 1}</a>`)).join(" ")}</div>`;
  const PAGERS = {
    ...Object.fromEntries(
      ["Next", "Weiter", "Suivant ›", "Следующая", "下一页", "次へ", "التالي", "»", "Older posts"].map((label) => [
        `a link that says ${label}`,
        nextLink(label),
      ]),
    ),
    "an icon with a label": nextLink('<img src="data:," alt="Next page">'),
    "page numbers with no next link": numbers,
    "a menu of pages in a form": (page, last) =>
      `<form><select name=page>${options(page, last, String)}</select></form>`,
    "a menu of addresses": (page, last) =>
      `<p>Go to <select>${options(page, last, (number) => `?page=${number}`)}</select></p>`,
    "a next link beside a menu of quantities": (page, last) =>
      `<p>Copies <select>${options(1, 9, String)}</select></p>${NEXT(page, last)}`,
    "a next link that is disabled on the last page": (page, last) =>
      `<ul class=pagination><li class="${page < last ? "" : "disabled"}"><a href="?page=${page + 1}">Next</a></ul>`,
    "a next link beside one to the next article": (page, last) =>
      `<a href="/articles/2">Next article</a>${NEXT(page, last)}`,
  };
  for (const [kind, pager] of Object.entries(PAGERS)) {
    test(`${kind} is followed to the end, with no request past it`, async (box) => {
      const site = await box.serve({ "/": paged(pager) });
      assertTitles(await (await forged(box, site, "/"))(), ALL);
      assert.deepEqual(site.log(), ["GET /", "GET /?page=2", "GET /?page=3"]);
    });
  }

  test("a list that had one page when it was forged is followed when it has three", async (box) => {
    const routes = { "/": paged(NEXT, slice(0)) };
    const run = await forged(box, await box.serve(routes), "/");
    routes["/"] = paged(NEXT);
    assertTitles(await run(), ALL);
  });

  test("a form that leads on takes a browser, and without one the list is incomplete", async (box) => {
    const run = await forged(box, await box.serve({ "/": FORM_PAGED }), "/");
    assertIncomplete(await run(), slice(0), /takes a browser/);
  });

  test("an advertisement that takes a place among the items is no row", async (box) => {
    const advertisement = '<li class=cell><div class=slot><a href="/offer">Try our club</a></div></li>';
    const cells = ALL.map(
      (book, n) => card(book).replace("class=book", 'class="cell book entry"') + (n % 6 ? "" : advertisement),
    );
    assertTitles(await (await forged(box, await box.serve({ "/": layout(`<ul>${cells.join("")}</ul>`) }), "/"))(), ALL);
  });

  test("an item whose tag makes it look like a menu is kept", async (box) => {
    const page = shelf(ALL).replace("class=book>", 'class="book tag-navigation">');
    assertTitles(await (await forged(box, await box.serve({ "/": page }), "/"))(), ALL);
  });

  test("a run starts at the page that was given", async (box) => {
    const run = await forged(box, await box.serve({ "/": paged(numbers) }), "/?page=2");
    assertTitles(await run(), ALL.slice(SIZE));
  });

  test("a pinned item, and one that a new item pushes onto the next page, come once", async (box) => {
    const [pinned, ...others] = ALL;
    const route = (request) => {
      const start = [0, 4, 8][pageIn(request) - 1];
      return shelf([pinned, ...slice(start, others)], NEXT(pageIn(request), 3));
    };
    assertTitles(await (await forged(box, await box.serve({ "/": route }), "/"))(), ALL);
  });
});

suite("an API's pages", () => {
  const cursorOf = (start) => (start + SIZE < ALL.length ? `c${start + SIZE}x` : null);
  const startOf = (cursor) => Number.parseInt(cursor?.slice(1) ?? "0", 10);
  /** The first page's query, and the reply to a request. */
  const APIS = {
    "a page number and a count of pages": [
      "?page=1",
      (request) => ({ json: { total_pages: 3, books: slice((pageIn(request) - 1) * SIZE) } }),
    ],
    "a page number alone": ["?page=1", (request) => ({ json: slice((pageIn(request) - 1) * SIZE) })],
    "an offset and a total": [
      "?offset=0&limit=5",
      (request) => ({ json: { total: ALL.length, books: slice(Number(parameter(request, "offset"))) } }),
    ],
    "a cursor": [
      "",
      (request) => {
        const start = startOf(parameter(request, "cursor"));
        return { json: { books: slice(start), next_cursor: cursorOf(start) } };
      },
    ],
    "a page token": [
      "",
      (request) => {
        const start = startOf(parameter(request, "pageToken"));
        return { json: { books: slice(start), nextPageToken: cursorOf(start) ?? undefined } };
      },
    ],
    "the next page's address": [
      "",
      (request) => {
        const start = startOf(parameter(request, "at"));
        return { json: { count: 13, next: cursorOf(start) && `/api?at=${cursorOf(start)}`, results: slice(start) } };
      },
    ],
    "a Link header": [
      "",
      (request) => {
        const start = startOf(parameter(request, "at"));
        const link = cursorOf(start) ? `</api?at=${cursorOf(start)}>; rel="next"` : '</api>; rel="first"';
        return { headers: { link }, json: slice(start) };
      },
    ],
  };
  for (const [kind, [query, route]] of Object.entries(APIS)) {
    test(`${kind} gives every item, in three requests`, async (box) => {
      const site = await box.serve({ "/api": route });
      assert.deepEqual(rowsOf(await (await forged(box, site, `/api${query}`))()), ALL);
      assert.equal(site.requests.length, 3);
    });
  }

  test("an API that says it has more, and gives the same page again, is incomplete", async (box) => {
    const site = await box.serve({ "/api": { json: { books: slice(0), has_more: true } } });
    assertIncomplete(await (await forged(box, site, "/api"))(), slice(0), /gave the same page again/);
  });
});

suite("how much is read", () => {
  const LONG = books(60);
  const serveLong = (box) => box.serve({ "/": paged(NEXT, LONG) });
  const reportOf = async (run, ...flags) => JSON.parse((await run(...flags, "-f", "report")).stdout);

  test("ten pages by default, with a notice; --pages and --all change that without one", async (box) => {
    const run = await forged(box, await serveLong(box), "/");
    const { status, stdout, stderr } = await run();
    assert.deepEqual([status, titlesOf(JSON.parse(stdout))], [0, titlesOf(LONG.slice(0, 50))]);
    assert.match(stderr, /first 10 pages, with 50 rows\. --all reads every page/);
    assertTitles(await run("--pages", "2"), LONG.slice(0, 10));
    assertTitles(await run("--all"), LONG);
    const reports = [await reportOf(run, "--pages", "2"), await reportOf(run, "--pages", "12")];
    assert.deepEqual(
      reports.map(({ more }) => Boolean(more)),
      [true, false],
    );
    const job = JSON.stringify({ tap: run.id, args: { pages: 1 } });
    assert.equal(JSON.parse((await box.tap(["batch", "-"], { input: job })).stdout).more, true);
    assertError(await run("--all", "--pages", "2"), "usage", /contradict/);
  });

  test("--limit stops asking once it has its rows", async (box) => {
    const site = await serveLong(box);
    const run = await forged(box, site, "/");
    assertTitles(await run("--limit", "7"), LONG.slice(0, 7));
    assert.equal(site.requests.length, 2);
    assert.equal((await reportOf(run, "--limit", "5")).more, true);
  });

  test("the forge's --pages is the tap's default", async (box) => {
    const run = await forged(box, await serveLong(box), "/", "--pages", "3");
    assert.match(fs.readFileSync(run.saved.path, "utf8"), /pages: \{ type: "int", min: 1, default: 3,/);
    assert.equal(JSON.parse((await run()).stdout).length, 15);
  });

  for (const [kind, reply, message] of [
    ["fails", { status: 403, body: "No" }, /403/],
    ["is gone", { status: 404, body: "No" }, /404/],
    ["shows an error", layout("<p>Something went wrong.</p>"), /Something went wrong/],
    ["is the first again", paged(NEXT)({ query: "" }), /repeats an earlier one/],
  ]) {
    test(`a later page that ${kind} is incomplete in a run, and a warning in the forge`, async (box) => {
      const site = await box.serve({ "/": (request) => (pageIn(request) === 2 ? reply : paged(NEXT)(request)) });
      const run = await forged(box, site, "/");
      assert.match(run.saved.warnings.join("\n"), message);
      assertIncomplete(await run(), slice(0), message);
    });
  }

  test("a login that ends between pages gives no rows", async (box) => {
    const routes = { "/": paged(NEXT), "/login": FORM };
    const run = await forged(box, await box.serve(routes), "/");
    routes["/"] = (request) => (pageIn(request) === 2 ? redirect("/login") : paged(NEXT)(request));
    assertError(await run(), "login_required", /./);
  });

  test("fewer rows than the site states is incomplete, unless the run began on a later page", async (box) => {
    let total = ALL.length;
    const range = (page, last) =>
      `<p>Showing ${page * SIZE - 4}–${Math.min(page * SIZE, ALL.length)} of ${total}</p>${NEXT(page, last)}`;
    const site = await box.serve({ "/": paged(range) });
    const [run, later] = [await forged(box, site, "/"), await forged(box, site, "/?page=2")];
    assertTitles(await run(), ALL);
    assertTitles(await later(), ALL.slice(SIZE));
    total = 20;
    assertIncomplete(await run(), ALL, /the site states 20 items, and its pages gave 13/);
  });
});

suite(
  "lists that scripts extend",
  () => {
    const box = sharedSandbox("auto");
    const TALL = "<style>li { height: 300px }</style>";
    /** A page whose `more()` adds the next part, as markup, and whose `isDone` says that there is none. */
    const growing = (script, after = "") =>
      shelf(slice(0), after) +
      `<script>let start = ${SIZE}, isDone = false, isBusy = false;
      async function more() {
        if (isDone || isBusy) return;
        isBusy = true;
        const reply = await fetch("/part?start=" + start);
        if (reply.ok) {
          document.querySelector("ul").insertAdjacentHTML("beforeend", await reply.text());
          isDone = (start += ${SIZE}) >= ${ALL.length};
        }
        isBusy = !reply.ok;
      }
      ${script}</script>`;
    const part = (request) => ({
      body: slice(Number(parameter(request, "start")))
        .map(card)
        .join(""),
    });
    const LOAD_MORE = growing(
      'const button = document.querySelector("button"); button.onclick = async () => { await more(); button.hidden = isDone }',
      "<button>Load more</button>",
    );
    const ENDLESS =
      TALL + growing("onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 200 && more()");

    for (const [kind, page] of Object.entries({ "a button for more": LOAD_MORE, "endless scrolling": ENDLESS })) {
      it(`${kind} gives every item, and a part that fails is incomplete`, async () => {
        const routes = { "/": page, "/part": part };
        const run = await forged(box, await box.serve(routes), "/");
        assertTitles(await run(), ALL);
        assertTitles(await run("--pages", "2"), ALL.slice(0, 10));
        routes["/part"] = (request) =>
          parameter(request, "start") === "10" ? { status: 500, body: "" } : part(request);
        assertIncomplete(await run(), ALL.slice(0, 10), /500/);
      });
    }

    it("a button that replaces the rows gives every item", async () => {
      const parts = [0, 5, 10].map((start) => slice(start).map(card).join(""));
      const page = `${shelf(slice(0), "<nav class=pagination><button>Next</button></nav>")}<script>
        const [button, parts] = [document.querySelector("button"), [${parts.slice(1).map((it) => JSON.stringify(it))}]];
        button.onclick = () => { document.querySelector("ul").innerHTML = parts.shift(); button.disabled = !parts.length }</script>`;
      assertTitles(await (await forged(box, await box.serve({ "/": page }), "/"))(), ALL);
    });

    it("a form's button, and a menu that only a script reads, give every item", async () => {
      const menu = (page, last) =>
        `<p>Page <select onchange="location.search = 'page=' + this.value">${options(page, last, String)}</select></p>`;
      for (const route of [FORM_PAGED, paged(menu)])
        assertTitles(await (await forged(box, await box.serve({ "/": route }), "/"))(), ALL);
    });

    it("a virtualised grid gives the rows that it has not drawn", async () => {
      const many = books(70);
      const page = `${layout(`<h1>Books</h1><div role=grid><div role=row><span role=columnheader>Title</span> <span role=columnheader>Author</span></div>
        <div id=pane style="height:300px;overflow:auto"><div id=room style="position:relative;height:${many.length * 30}px"></div></div></div>`)}<script>
        const all = ${JSON.stringify(many.map((it) => `${it.title}|${it.author}`).join("\n"))}.split("\\n").map((it) => it.split("|"));
        function draw() {
          const first = Math.floor(pane.scrollTop / 30);
          room.innerHTML = all.slice(first, first + 12).map(([title, author], n) =>
            '<div role=row style="position:absolute;height:30px;top:' + (first + n) * 30 + 'px"><span role=gridcell>' + title + "</span> <span role=gridcell>" + author + "</span></div>").join("");
        }
        pane.onscroll = draw; draw()</script>`;
      assertTitles(await (await forged(box, await box.serve({ "/": page }), "/"))(), many);
    });

    it("a cursor in a POST body is followed at the API, with no page", async () => {
      const page = `${shelf([], "<button>Load more</button>")}<script>let after;
        const button = document.querySelector("button");
        button.onclick = async () => {
          const body = JSON.stringify({ query: "query ($after: String) { books }", variables: { after } });
          const { books } = (await (await fetch("/graphql", { method: "POST", headers: { "content-type": "application/json" }, body })).json()).data;
          document.querySelector("ul").innerHTML += books.nodes.map(${card}).join("");
          [after, button.hidden] = [books.pageInfo.endCursor, !books.pageInfo.hasNextPage];
        };
        button.click()</script>`;
      const api = ({ body }) => {
        const start = Number(JSON.parse(body).variables.after?.slice(1) ?? 0);
        const pageInfo = { endCursor: `c${start + SIZE}`, hasNextPage: start + SIZE < ALL.length };
        return { json: { data: { books: { nodes: slice(start), pageInfo } } } };
      };
      const site = await box.serve({ "/": page, "/graphql": api });
      const rows = rowsOf(await (await forged(box, site, "/"))());
      assert.deepEqual(
        rows,
        ALL.map((it) => ({ ...it, url: `${site.url}/book/${it.id}` })),
      );
      assert.deepEqual(site.log(), Array(3).fill("POST /graphql"));
    });

    const LIST = `<ul class=books>${ALL.map(card).join("")}</ul>`;
    for (const [kind, page] of Object.entries({
      "a shadow root": `<div id=host></div><script>host.attachShadow({ mode: "open" }).innerHTML = ${JSON.stringify(LIST)}</script>`,
      "a frame": '<iframe src="/inner" width=800 height=600></iframe>',
    })) {
      it(`a list in ${kind} is read`, async () => {
        const site = await box.serve({ "/": layout(`<h1>Books</h1>${page}`), "/inner": LIST });
        assertTitles(await (await forged(box, site, "/"))(), ALL);
      });
    }
  },
  { concurrency: 2 },
);
