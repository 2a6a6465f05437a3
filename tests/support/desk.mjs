// A help desk, whose tickets are filed by a form or by a single-page app.
import assert from "node:assert/strict";
import { redirect } from "./server.mjs";

export const AWKWARD = `Zoë's "東京" {{order}} & <b>co</b> error 50%`;
export const escaped = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const FIELDS = `<p><label>Subject: <input name=subject required></label>
  <p><label for=queue>Queue</label><select id=queue name=queue><option>Sales<option value=it>Computers</select>
  <p><label><input type=checkbox name=urgent> Urgent</label>`;
const form = (above = "") =>
  `<h1>File ticket</h1>${above}<form method=post action=/tickets><input type=hidden name=csrf value=t0k3n>${FIELDS}<button>File ticket</button></form>`;

const APP = `<button id=add>New</button><ul id=list></ul><dialog id=box><form id=own>${FIELDS}<button>Save</button></form></dialog><script>
  add.onclick = () => box.showModal();
  own.subject.onchange = () => fetch("/api/drafts", { method: "PUT" });
  own.onsubmit = async (event) => {
    event.preventDefault();
    const reply = await fetch("/api/tickets", { method: "POST", body: JSON.stringify(Object.fromEntries(new FormData(own))) });
    if (!reply.ok) return;
    const { id, subject } = await reply.json();
    box.close();
    list.append(Object.assign(document.createElement("a"), { href: "/tickets/" + id, textContent: subject }));
  };</script>`;

/** `answer` replaces what the form's site does with a ticket that it takes, and `refusal` its markup for one that it does not. */
export async function serveDesk(
  box,
  { answer, refusal = (text) => `<ul class=errorlist><li>${text}</ul>`, routes } = {},
) {
  const tickets = [];
  const file = (ticket) => !tickets.some(({ subject }) => subject === ticket.subject) && tickets.push(ticket);
  const own = {
    "/new": form(),
    "/tickets": ({ body }) => {
      const { csrf, ...ticket } = Object.fromEntries(new URLSearchParams(body));
      const id = csrf && file(ticket);
      if (!id) return form(refusal(`${escaped(ticket.subject)} is already on file.`));
      return answer?.(ticket, id) ?? redirect(`/tickets/${id}`, 303);
    },
    "/app": APP,
    "/api/drafts": { json: {} },
    "/api/tickets": ({ body }) => {
      const id = file(JSON.parse(body));
      return id ? { json: { id, ...JSON.parse(body) } } : { status: 422, json: { subject: ["has been filed before"] } };
    },
  };
  for (const id of [1, 2, 3, 4]) own[`/tickets/${id}`] = () => `<h1>${escaped(tickets[id - 1].subject)}</h1>`;
  const all = Object.assign(routes ?? {}, { ...own, ...routes });
  return Object.assign(await box.serve(all), { tickets, routes: all, form });
}

/** Takes steps with `tap page`, each of which must succeed. */
export async function take(box, ...steps) {
  for (const step of steps) {
    const { status, stderr } = await box.page(...step);
    assert.equal(status, 0, `${step}: ${stderr}`);
  }
}

export const filing = (desk, subject) => [
  ["nav", `${desk.url}/new`],
  ["type", "[name=subject]", subject],
  ["select", "#queue", "Computers"],
  ["click", "Urgent"],
  ["click", "File ticket"],
];

/** Forges `desk/file` of the session's steps, and gives the forge's result. */
export async function forgeSession(box, ...flags) {
  const { status, stdout, stderr } = await box.tap(["forge", "session", "--as", "desk/file", ...flags]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}
