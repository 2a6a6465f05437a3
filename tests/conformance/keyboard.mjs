import { logging } from "../support/markup.mjs";

const needs = ["keyboard"];
const FIELD = "<textarea></textarea><script>document.querySelector('textarea').focus()</script>";

export default {
  "a press is trusted events, with the key's name and codes": {
    needs,
    page: logging("keydown keypress input keyup", "[e.type, e.key, e.code, e.keyCode, e.isTrusted].join()") + FIELD,
    act: (page, { log }) => page.keyboard("a").then(log),
    gives: ["keydown,a,KeyA,65,true", "keypress,a,KeyA,97,true", "input,,,,true", "keyup,a,KeyA,65,true"],
  },
  "named keys have their usual codes": {
    needs,
    page: logging("keydown", "[e.key, e.code, e.keyCode].join()") + FIELD,
    act: async (page, { log }) => {
      for (const key of ["Enter", "Escape", "ArrowDown", "Space", "Delete", "Home", "F2", "1", "/"]) {
        await page.pressKey(key);
      }
      return log();
    },
    gives: [
      ...["Enter,Enter,13", "Escape,Escape,27", "ArrowDown,ArrowDown,40", " ,Space,32", "Delete,Delete,46"],
      ...["Home,Home,36", "F2,F2,113", "1,Digit1,49", "/,Slash,191"],
    ],
  },
  "the mask is Alt 1, Ctrl 2, Meta 4 and Shift 8, and a chord means the same": {
    needs,
    page: logging("keydown", "e.key === 'F2' && e.altKey + 2 * e.ctrlKey + 4 * e.metaKey + 8 * e.shiftKey") + FIELD,
    act: async (page, { log }) => {
      for (const mask of [1, 2, 4, 8, 15, 0]) await page.keyboard("F2", "press", mask);
      await page.pressKey("Control+Shift+F2");
      await page.pressKey("Alt+F2", 8);
      return (await log()).filter((it) => it !== false);
    },
    gives: [1, 2, 4, 8, 15, 0, 10, 9],
  },
  "a chord edits, and writes no letter of its own": {
    needs,
    page: FIELD,
    act: async (page, { value }) => {
      await page.keyboard("old", "type");
      await page.keyboard(/Mac/.test(await page.eval("navigator.platform")) ? "Meta+A" : "Control+A");
      for (const key of ["x", "Shift+y", "+", "z", "Shift+ArrowLeft", "Backspace"]) await page.keyboard(key);
      return value("textarea");
    },
    gives: "xY+",
  },
  "Shift gives the upper character of a key that is no letter": {
    needs,
    page: FIELD,
    act: async (page, { value }) => {
      for (const key of ["Shift+1", "Shift+/"]) await page.keyboard(key);
      return value("textarea");
    },
    gives: "!?",
  },
  "down and up are apart, and a held Shift lasts between them": {
    needs,
    page: logging("keydown keyup", "e.type + ' ' + e.key") + FIELD,
    act: async (page, { log, value }) => {
      await page.keyboard("Shift", "down");
      await page.keyboard("a");
      await page.keyboard("Shift", "up");
      await page.keyboard("b", "down");
      return [await log(), await value("textarea")];
    },
    gives: [["keydown Shift", "keydown A", "keyup A", "keyup Shift", "keydown b"], "Ab"],
  },
  "type sends a key for each character of any script, and insertText sends none": {
    needs,
    page: logging("keydown", "e.key") + FIELD,
    act: async (page, { log, value }) => {
      await page.keyboard("aZ+é潮🌊\n", "type");
      await page.keyboard("Enter 港", "insertText");
      await page.keyboard("ß");
      return [await log(), await value("textarea")];
    },
    gives: [["a", "Z", "+", "é", "潮", "🌊", "Enter", "ß"], "aZ+é潮🌊\nEnter 港ß"],
  },
  "pressKey acts on what has the focus, which Tab moves": {
    needs,
    page: `${logging("click", "e.target.id")}${FIELD}<input id=a type=checkbox><button id=b>Go</button>`,
    act: async (page, { log }) => {
      for (const key of ["Tab", "Space", "Tab", "Enter", "Shift+Tab", " "]) await page.pressKey(key);
      return log();
    },
    gives: ["a", "b", "a"],
  },
  "a key that is none is refused, and not repeated": {
    needs,
    page: FIELD,
    act: (page) => page.pressKey("hunter" + "22"),
    fails: ["script", "that is not the name of a key"],
    hides: "hunter22",
  },
};
