import { at, gap, LOG, logging } from "../support/markup.mjs";

const needs = ["pointer"];

export default {
  "a click is trusted events at viewport pixels, however the page is scrolled": {
    needs,
    page: logging("mousedown mouseup click", "[e.type, e.clientX, e.clientY, e.buttons, e.isTrusted]") + gap(3000),
    act: async (page, { log }) => {
      await page.scroll("down", 500);
      await page.pointer(30, 40);
      return log();
    },
    gives: [
      ["mousedown", 30, 40, 1, true],
      ["mouseup", 30, 40, 0, true],
      ["click", 30, 40, 0, true],
    ],
  },
  "down, move and up drag, with the button held between": {
    needs,
    page: `${LOG}<div ${at(0, 0, 50, 50)} onpointerdown="setPointerCapture(event.pointerId)"
      onpointermove="event.buttons && log.push(event.clientX)" onpointerup="log.push('up')"></div>`,
    act: async (page, { log }) => {
      await page.pointer(20, 20, "down");
      await page.pointer(120, 20, "move");
      await page.pointer(220, 20, "up");
      await page.pointer(30, 20, "move");
      return log();
    },
    gives: [120, 220, "up"],
  },
  "a drag moves a slider": {
    needs,
    page: `<input type=range value=0 ${at(0, 0, 200, 20)}>`,
    act: async (page, { value }) => {
      await page.pointer(6, 10, "down");
      await page.pointer(400, 10, "up");
      return value();
    },
    gives: "100",
  },
  "a drag carries a draggable element to where it is dropped": {
    needs,
    page: `${LOG}<div draggable=true ${at(0, 0, 50, 50)} ondragstart="event.dataTransfer.setData('text', 'crate')">A</div>
      <div ${at(200, 0, 100, 50)} ondragover="return false" ondrop="log.push(event.dataTransfer.getData('text'))">B</div>`,
    act: async (page) => {
      await page.pointer(20, 20, "down");
      for (const x of [60, 220, 240]) await page.pointer(x, 20, "move");
      await page.pointer(240, 20, "up");
      return page.wait(() => log[0]);
    },
    gives: "crate",
  },
  "a key that is held modifies a click": {
    needs: ["pointer", "keyboard"],
    page: logging("click", "e.shiftKey"),
    act: async (page, { log }) => {
      await page.keyboard("Shift", "down");
      await page.pointer(9, 9);
      await page.keyboard("Shift", "up");
      await page.pointer(99, 99);
      return log();
    },
    gives: [true, false],
  },
  "an action that is none is refused": {
    needs,
    page: "<p>",
    act: (page) => page.pointer(1, 1, "tickle"),
    fails: ["script", "pointer takes click, move, down or up"],
  },
  "hover opens a menu without clicking, and its item can then be clicked": {
    needs,
    page: `${logging("click", "e.target.textContent")}<style>li { width: 99px } li:not(:hover) a { display: none }</style>
      ${gap(2000)}<li><b>Ships</b><a href=#a>Ada</a></li>`,
    act: async (page, { log }) => {
      await page.hover("Ships");
      await page.click("Ada");
      return log();
    },
    gives: ["Ada"],
  },
  "a disabled control can be hovered over": {
    needs,
    page: "<button disabled>Go</button>",
    act: (page) => page.hover("Go").then(() => page.eval("document.querySelector('button').matches(':hover')")),
    gives: true,
  },
  "scroll centres its target, even where the page scrolls smoothly": {
    needs,
    page: `<style>html { scroll-behavior: smooth }</style>${gap(3000)}<p id=mark style=height:41px>Mark</p>${gap(3000)}`,
    act: async (page) => {
      await page.scroll("Mark");
      return page.eval("Math.abs(mark.getBoundingClientRect().y + 20.5 - innerHeight / 2) <= 1");
    },
    gives: true,
  },
  "scroll goes down and up by pixels": {
    needs,
    page: gap(5000),
    act: async (page) => {
      const after = (...args) => page.scroll(...args).then(() => page.eval("scrollY"));
      return [await after("down", 700), await after("up", 200), await after("up", 9000), (await after("down")) > 0];
    },
    gives: [700, 500, 0, true],
  },
  "scroll moves the main pane of a page that does not itself scroll": {
    needs,
    page: `<body style="margin:0;height:100vh;display:flex"><nav id=side style="width:99px;overflow:auto">${gap(5000)}</nav>
      <main id=pane style="flex:1;overflow:auto">${gap(5000)}</main>`,
    act: (page) => page.scroll("down", 300).then(() => page.eval("[side.scrollTop, pane.scrollTop]")),
    gives: [0, 300],
  },
};
