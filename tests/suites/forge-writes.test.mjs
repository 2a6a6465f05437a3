// Taps that are forged of a session's steps.
import assert from "node:assert/strict";
import fs from "node:fs";
import { assertTitles, books, parameter, shelf } from "../support/catalogue.mjs";
import { FORM, memberOf, serveClub } from "../support/club.mjs";
import { AWKWARD, escaped, filing, forgeSession, serveDesk, take } from "../support/desk.mjs";
import { assertError, assertRows, redirect, rowsOf, suite, test } from "../support/harness.mjs";
import { withAgent } from "../support/mcp.mjs";

const FIRST = "Lamp flickers";
const ticket = (subject) => ({ subject, queue: "it", urgent: "on" });
const file = (box, title, ...flags) => box.tap(["desk", "file", "--title", title, "--rate", "0", ...flags]);
const writesTo = (site) => site.log().filter((line) => !line.startsWith("GET"));

async function taught(box, options) {
  const desk = await serveDesk(box, options);
  await take(box, ...filing(desk, FIRST));
  desk.requests.length = 0;
  const saved = await forgeSession(box, "--arg", `title=${FIRST}`);
  assert.deepEqual(writesTo(desk), []);
  return Object.assign(desk, { saved });
}

suite("a session's steps", () => {
  test("have lasting targets and no password, and begin anew at a nav", async (box) => {
    const site = await box.serve({
      "/": `<label>Name <input></label><input type=password aria-label=Word><table>${["Ada", "Bo"].map((name) => `<tr><td>${name}<td><button>Edit</button>`).join("")}</table>`,
    });
    await take(box, ["nav", site.url], ["click", "Edit"], ["nav", site.url]);
    const refs = (await box.page("state")).stdout.match(/@\d+/g);
    await take(
      box,
      ["type", refs[0], "Cleo"],
      ["type", refs[1], "open sesame"],
      ["keyboard", "!", "type"],
      ["click", refs[3]],
    );
    assertRows(await box.page("steps"), [
      { action: "nav", target: `${site.url}/`, value: null },
      { action: "type", target: "label=Name", value: "Cleo" },
      { action: "type", target: "label=Word", value: "[not kept]" },
      { action: "keys", target: null, value: "[not kept]" },
      { action: "click", target: 'role=button[name="Edit"][near="Bo"]', value: null },
    ]);
  });

  test("are required, and must hold each marked value", async (box) => {
    const forge = (...flags) => box.tap(["forge", "session", "--as", "desk/file", ...flags]);
    assertError(await forge(), "usage", "the session has opened no page");
    await take(box, ...filing(await serveDesk(box), FIRST));
    assertError(await forge("--arg", "title=Lump"), "usage", "no step entered or chose the value of --arg title");
  });
});

suite("a forged write", () => {
  test("makes one record with other arguments, under consent, and gives its address", async (box) => {
    const desk = await taught(box);
    assertError(await file(box, "Door sticks"), "denied", /desk\/file/);
    assertError(await box.tap(["desk", "file", "--yes"]), "usage", /--title/);
    assertRows(await file(box, AWKWARD, "--yes"), [{ done: true, url: `${desk.url}/tickets/2`, message: null }]);
    assert.deepEqual(desk.tickets, [ticket(FIRST), ticket(AWKWARD)]);
  });

  test("gives the site's message, and what was not marked stays as it was", async (box) => {
    const answer = ({ subject }, id) => `<p>Thanks, “${escaped(subject)}” is ticket ${id}.</p>`;
    const desk = await serveDesk(box, { answer });
    await take(box, ...filing(desk, AWKWARD));
    await forgeSession(box, "--arg", "queue=Computers");
    desk.tickets[0].subject = "renamed";
    assertRows(await box.tap(["desk", "file", "--queue", "Sales", "--yes"]), [
      { done: true, url: null, message: `Thanks, “${AWKWARD}” is ticket 2.` },
    ]);
    assert.deepEqual(desk.tickets[1], { ...ticket(AWKWARD), queue: "Sales" });
  });

  for (const [kind, refusal] of Object.entries({ marked: undefined, unmarked: (text) => `<p>${text}</p>` })) {
    test(`fails with the site's ${kind} words when it is refused`, async (box) => {
      const desk = await taught(box, { refusal });
      assertError(await file(box, FIRST, "--yes"), "refused", `the site refused it: ${FIRST} is already on file.`);
      assert.deepEqual(writesTo(desk), ["POST /tickets"]);
    });
  }

  test("is refused by the browser's own check, and has an unknown outcome where nothing shows one", async (box) => {
    await taught(box, { answer: (_, id) => (id === 2 ? "<p>Ιδού</p>" : undefined) });
    assertError(await file(box, "", "--yes"), "refused", /^the site refused it: Subject: \w/);
    assertError(
      await file(box, "Door sticks", "--yes"),
      "outcome_unknown",
      "the page does not show the success that it did, and says: Ιδού",
    );
  });

  test("has a dry run that fills the form, sends nothing, and shows a target that has gone", async (box) => {
    const desk = await taught(box);
    assertRows(await file(box, "Door sticks", "--dry-run"), [
      {
        dry_run: true,
        stopped_before: 'click role=button[name="File ticket"]',
        filled: { Subject: "Door sticks", Queue: "Computers", Urgent: true },
        would_send: "POST /tickets",
        form: { csrf: "[hidden]", ...ticket("Door sticks") },
        held_back: [],
      },
    ]);
    desk.routes["/new"] = desk.form().replace(">File ticket</button>", ">Delete all</button>");
    assertError(
      await file(box, "Door sticks", "--dry-run"),
      "drift",
      'step 4 cannot click role=button[name="File ticket"]: nothing on the page matches',
    );
    assert.deepEqual(writesTo(desk), []);
  });

  test("in an application, holds back a draft in its dry run, and reads a refusal from the API", async (box) => {
    const desk = await serveDesk(box);
    await take(
      box,
      ["nav", `${desk.url}/app`],
      ["click", "New"],
      ["type", "Subject:", FIRST],
      ["click", "Urgent"],
      ["click", "Save"],
    );
    await forgeSession(box, "--arg", `title=${FIRST}`);
    desk.requests.length = 0;
    const [{ would_send, held_back }] = rowsOf(await file(box, "Door sticks", "--dry-run"));
    assert.deepEqual([would_send, held_back, writesTo(desk)], ["POST /api/tickets", ["PUT /api/drafts"], []]);
    assertRows(await file(box, AWKWARD, "--yes"), [{ done: true, url: `${desk.url}/tickets/2`, message: null }]);
    assertError(await file(box, FIRST, "--yes"), "refused", "the site refused it: has been filed before", {
      status: 422,
    });
    assert.equal(desk.tickets.length, 2);
  });

  test("leaves out a try that was refused, and is not forged of one alone", async (box) => {
    const desk = await serveDesk(box);
    desk.tickets.push(ticket("Old"));
    await take(box, ...filing(desk, "Old"));
    assertError(
      await box.tap(["forge", "session", "--as", "desk/file"]),
      "refused",
      /no success to learn: Old is already on file/,
    );
    await take(box, ...filing(desk, FIRST).slice(1));
    await forgeSession(box, "--arg", `title=${FIRST}`);
    desk.requests.length = 0;
    rowsOf(await file(box, "Door sticks", "--yes"));
    assert.deepEqual([writesTo(desk), desk.tickets.at(-1)], [["POST /tickets"], ticket("Door sticks")]);
  });

  test("leaves out the sign-in before it, and answers its dialog", async (box) => {
    const notes = [];
    const club = await serveClub(box, {
      "/login": ({ method }) => (method === "POST" ? redirect("/notes", 303, { "set-cookie": "member=ada" }) : FORM),
      "/notes": (request) => {
        if (!memberOf(request)) return redirect("/login");
        if (request.method === "POST") notes.push(new URLSearchParams(request.body).get("note"));
        const said = request.method === "POST" ? "<p class=success>Noted</p>" : "";
        return `${said}<form method=post onsubmit="return confirm('Sure?')"><textarea name=note></textarea><button>Keep</button></form>`;
      },
    });
    await take(
      box,
      ["nav", `${club.url}/notes`],
      ["type", "[name=name]", "ada"],
      ["type", "[name=password]", "open sesame"],
      ["click", "Enter"],
    );
    await take(box, ["type", "textarea", FIRST], ["click", "Keep"], ["dialog", "accept"]);
    const { path } = await forgeSession(box, "--arg", `title=${FIRST}`);
    assert(!/sesame|password/.test(fs.readFileSync(path, "utf8")));
    assertRows(await file(box, "two\nlines", "--yes"), [{ done: true, url: null, message: "Noted" }]);
    assert.deepEqual(notes, [FIRST, "two\r\nlines"]);
  });

  test("is forged over MCP, and an agent needs consent to run it", async (box) => {
    const desk = await serveDesk(box);
    await withAgent(box, {}, async ({ call, failure }) => {
      await call("page_nav", { url: `${desk.url}/new` });
      await call("page_act", { action: "type", target: "Subject", value: FIRST });
      await call("page_act", { action: "press", value: "Enter" });
      assert.deepEqual((await call("page_steps")).rows.at(-1), ["press", null, "Enter"]);
      assert.equal(
        (await call("forge_session", { site: "desk", name: "file", args: { title: FIRST } })).intent,
        "write",
      );
      assert.equal(
        (await failure("tap_run", { site: "desk", name: "file", args: { title: "Door sticks" } })).code,
        "denied",
      );
    });
    rowsOf(await file(box, "Door sticks", "--yes"));
    assert.deepEqual(
      desk.tickets.map(({ subject }) => subject),
      [FIRST, "Door sticks"],
    );
  });
});

suite("steps that only read", () => {
  const ALL = books(40);
  const matching = (word) => ALL.filter(({ title }) => title.includes(word));
  const results = (word) => shelf(matching(word), matching(word).length ? "" : "<p>No books found.</p>");
  const form = (method) =>
    `<form method=${method} action=/results><label>Title <input name=word></label><button>Search</button></form>`;

  for (const method of ["get", "post"]) {
    test(`make a tap for the list that a search by ${method} led to`, async (box) => {
      const site = await box.serve({
        "/": form(method),
        "/results": ({ query, body }) => results(parameter({ query: query || body }, "word")),
      });
      await take(box, ["nav", site.url], ["type", "Title", "Harbour"], ["click", "Search"]);
      const { path } = await forgeSession(box, "--arg", "title=Harbour");
      assert.equal(fs.readFileSync(path, "utf8").includes("steps:"), method === "post");
      assertTitles(await file(box, "Amber"), matching("Amber"));
      assertRows(await file(box, "Zeppelin"), []);
    });
  }
});
