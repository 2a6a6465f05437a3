// `tap forge record`, with a real window and the display's own input events.
import assert from "node:assert/strict";
import { serveDesk } from "../support/desk.mjs";
import { withDisplay } from "../support/display.mjs";
import { assertRows, BIN, suite, test, until } from "../support/harness.mjs";

/** Tells the server where on the screen each control is, once the window has been drawn. */
const PLACES = `<script>setInterval(() => {
  const [left, top] = [screenX + (outerWidth - innerWidth) / 2, screenY + outerHeight - innerHeight];
  const places = [...document.querySelectorAll("[name=subject], [name=urgent], button")].map((control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    return [left + x + width / 2, top + y + height / 2].map(Math.round);
  });
  requestAnimationFrame(() => fetch("/places?" + JSON.stringify(places)));
}, 300)</script>`;

suite("tap forge record", () => {
  test("makes a tap of what a person does, which runs with other arguments", async (box) => {
    const desk = await serveDesk(box, { routes: { "/places": { json: {} } } });
    const plain = desk.routes["/new"];
    desk.routes["/new"] = plain + PLACES;
    desk.routes["/tickets/1"] = `<h1>Lamp flickers</h1><script>setTimeout(() => fetch("/seen"), 500)</script>`;
    const { env } = await withDisplay(box);
    const { done } = box.start(
      [BIN, "forge", "record", `${desk.url}/new`, "--as", "desk/file", "--arg", "title=Lamp flickers"],
      { env },
    );
    const xdotool = async (...words) =>
      assert.equal((await box.start(["xdotool", ...words.map(String)], { env }).done).status, 0);
    const reports = () => desk.requests.filter(({ path }) => path === "/places");
    await until("the window has settled", () => reports().length > 3);
    const [subject, urgent, button] = JSON.parse(decodeURIComponent(reports().at(-1).query.slice(1)));

    await xdotool("mousemove", ...subject, "click", 1, "sleep", 0.3, "type", "Lamp flickerz");
    await xdotool("key", "BackSpace", "s", "Tab", "c");
    await xdotool("mousemove", ...urgent, "click", 1, "sleep", 0.3, "mousemove", ...button, "click", 1);
    await until("the ticket is shown", () => desk.log().includes("GET /seen"));
    await xdotool("key", "ctrl+w");
    const { status, stdout, stderr } = await done;
    assert.equal(status, 0, stderr);
    assert.deepEqual(JSON.parse(stdout).steps, [
      { type: "label=Subject", value: "{{title}}" },
      { select: "label=Queue", value: "Computers" },
      { click: "label=Urgent", checked: true },
      { click: 'role=button[name="File ticket"]', sends: "POST /tickets" },
    ]);

    desk.routes["/new"] = plain;
    assertRows(await box.tap(["desk", "file", "--title", "Door sticks", "--yes"]), [
      { done: true, url: `${desk.url}/tickets/2`, message: null },
    ]);
    assert.deepEqual(
      desk.tickets,
      ["Lamp flickers", "Door sticks"].map((it) => ({ subject: it, queue: "it", urgent: "on" })),
    );
  });
});
