import { at, gap, later, shadow } from "../support/markup.mjs";
import { silence } from "../support/server.mjs";

const needs = ["pointer"];
/** Small, so that a click which is aimed a little wrong misses it. */
const PAY = `<button id=pay style="width:14px;height:14px;padding:0;overflow:hidden;margin:70px 0 0 190px"
  onclick="done.append(event.isTrusted ? 'Paid ' : 'Forged ')">Pay</button><p id=done></p>`;
const FORM = `<form oninput="done.textContent = ['Holds', ship.value, port.value, file.files[0]?.name].join(' ')">
  <input id=ship value=old><select id=port><option>A<option>B</select><input id=file type=file hidden></form><p id=done>`;
const ROUTES = { "/pay": PAY, "/deep": gap(900) + PAY + gap(900), "/form": FORM };
const BUSY = {
  "/busy": `${PAY}<script>onmessage = () => { for (const end = Date.now() + 4000; Date.now() < end; ); }</script>`,
};
const frame = (url, style = "") => `<iframe src="${url}" style="${style}"></iframe>`;

/** A case in which the button in some frame is clicked exactly once. */
const paying = (page, more = {}) => ({
  needs,
  page,
  routes: ROUTES,
  sibling: ROUTES,
  other: ROUTES,
  act: (page, { shown }) => page.click("#pay", { timeout: 20_000 }).then(() => shown("Paid")),
  gives: "Paid",
  ...more,
});

/** A case that acts while the frame with the button is at work. Chrome may run other tabs' frames in its process. */
const whileBusy = (beside, gives, act) => ({
  needs: ["scripts", "pointer"],
  alone: true,
  page: beside + frame("{other}/busy"),
  other: BUSY,
  act: `async (page, tools) => {
    await tools.loaded();
    await page.eval("frames[0].postMessage('work', '*')");
    await page.wait(300);
    return (${act})(page, tools);
  }`,
  gives,
});

const SITES = { "same-origin": "{base}", "same-site": "{sibling}", "cross-site": "{other}" };
const bySite = Object.entries(SITES).flatMap(([kind, site]) => [
  [
    `a click reaches a ${kind} frame that is scrolled, padded and below the fold`,
    paying(gap(2500) + frame(`${site}/deep`, "border:17px solid;padding:23px;margin-left:99px") + gap(900)),
  ],
  [
    `type, select and upload reach a ${kind} frame`,
    paying(`<input>${gap(1500)}${frame(`${site}/form`)}`, {
      needs: ["pointer", "keyboard"],
      files: { "a.txt": "a" },
      act: async (page, { files, loaded, shown }) => {
        await loaded();
        await page.type("#ship", "Ada 潮");
        await page.select("#port", "B");
        await page.upload("#file", files);
        await page.pressKey("Tab");
        return shown("a.txt");
      },
      gives: "Holds Ada 潮 B a.txt",
    }),
  ],
]);

export default {
  ...Object.fromEntries(bySite),
  "a click reaches through frames that change site at each level": paying(gap(1200) + frame("{other}/middle"), {
    other: { "/middle": gap(700) + frame("{base}/deep", "width:250px;height:110px") },
  }),
  "a click reaches a frame that is scaled and shifted": paying(
    frame("{other}/pay", "transform:translate(200px, 150px) scale(1.7, 0.8)"),
  ),
  "a click reaches a frame that is turned": paying(gap(200) + frame("{other}/pay", "rotate:90deg")),
  "a click reaches a frame in a zoomed page": paying(`<body style=zoom:1.5>${gap(99)}${frame("{other}/pay")}`),
  "a click reaches a frame that is taller than the viewport": paying(frame("{other}/deep", "height:2200px")),
  "a click reaches a frame in a shadow root": paying(shadow(frame("{other}/pay"))),
  "a click reaches a frame with no address of its own": paying(
    `<iframe srcdoc="${PAY.replaceAll('"', "&quot;")}"></iframe>`,
  ),
  "a click reaches a sandboxed frame": paying("<iframe sandbox=allow-scripts src=/pay></iframe>"),
  "a click reaches a frame of a frameset": paying("<frameset cols=200,*><frame><frame src=/pay></frameset>"),
  "a click waits for a frame that comes late": paying(later(`document.body.innerHTML = '${frame("{other}/pay")}'`)),
  "a click follows a frame that moves to another site and back": paying(frame("/first"), {
    routes: { ...ROUTES, "/first": "<a href={other}/second>Onward</a>" },
    other: { "/second": "<a href={base}/pay>Back</a>" },
    act: async (page, { shown }) => {
      for (const target of ["Onward", "Back", "#pay"]) await page.click(target, { timeout: 20_000 });
      return shown("Paid");
    },
  }),
  "a frame that never loads hides no other": paying(frame("{other}/never") + frame("/pay"), {
    other: { "/never": silence },
  }),
  "an editor whose frame is editable takes text": {
    needs: ["keyboard"],
    page: `<iframe srcdoc="<body id=editor contenteditable>old"></iframe>`,
    act: async (page) => {
      await page.type("#editor", "one\ntwo");
      return page.eval("frames[0].document.body.innerText");
    },
    gives: "one\ntwo",
  },
  "the shortest text wins, whichever frame holds it": paying(`<p>Pay later</p>${frame("{other}/pay")}`, {
    act: async (page, { loaded, shown }) => {
      await loaded();
      await page.click("Pay");
      return shown("Paid");
    },
  }),
  "find waits for a busy frame before it says that nothing is there": whileBusy("", ["Pay"], async (page) =>
    (await page.find("Pay")).map((it) => it.text),
  ),
  "waitFor waits for a busy frame before it gives up": whileBusy("", "there", (page) =>
    page.waitFor("#pay", { timeout: 0 }).then(() => "there"),
  ),
  "a click waits for a busy frame before it gives up": whileBusy("", "Paid", (page, { shown }) =>
    page.click("#pay", { timeout: 0 }).then(() => shown("Paid")),
  ),
  "a click waits for a busy frame before it takes a longer text": whileBusy(
    "<p>Pay later</p>",
    "Paid",
    (page, { shown }) => page.click("Pay", { timeout: 20_000 }).then(() => shown("Paid")),
  ),
  "a cover over a frame is named": paying(`${frame("{other}/pay")}<div id=veil ${at(0, 0, 900, 600)}></div>`, {
    act: (page, { loaded }) => loaded().then(() => page.click("#pay", { timeout: 0 })),
    fails: ["not_actionable", 'cannot click "#pay": <button#pay> "Pay" is covered by <div#veil>'],
  }),
  "a frame outside the tap's hosts is neither read nor clicked, and the hint says so": {
    needs,
    page: frame("{stranger}/pay"),
    stranger: ROUTES,
    act: async (page, { loaded }) => {
      await loaded();
      if ((await page.find("Pay")).length) return "found";
      await page.click("#pay", { timeout: 0 });
    },
    fails: [
      "not_found",
      'cannot click: nothing on the page matches "#pay"',
      { hint: "Frames outside the tap's `hosts` were not searched." },
    ],
  },
  "find gives a frame's boxes in the page's pixels": {
    needs: ["scripts"],
    page: `<iframe src={other}/middle ${at(100, 50, 400, 300)}></iframe>`,
    other: { "/middle": `<iframe src={base}/inner ${at(10, 20, 200, 200)}></iframe>` },
    routes: { "/inner": `<button ${at(5, 6, 60, 30)}>Pay</button><p ${at(5, 400, 60, 30)}>Pay later</p>` },
    act: async (page, { loaded }) => {
      await loaded();
      return (await page.find("pay")).map((it) => [it.box, it.center, it.visible_in_viewport]);
    },
    gives: [
      [{ x: 119, y: 80, w: 60, h: 30 }, { x: 149, y: 95 }, true],
      [{ x: 119, y: 474, w: 60, h: 30 }, { x: 149, y: 489 }, false],
    ],
  },
};
