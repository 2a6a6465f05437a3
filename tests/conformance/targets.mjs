import { CLICKS, later, shadow } from "../support/markup.mjs";

/** A case that clicks each target, and gives the ids of what took the clicks. */
const clicking = (html, targets, gives) => ({
  needs: ["pointer"],
  page: CLICKS + html,
  act: `async (page, { log }) => {
    for (const target of ${JSON.stringify(targets)}) await page.click(target);
    return log();
  }`,
  gives,
});

export default {
  "a selector comes before text, and text= is only text": clicking(
    "<p id=words>button</p><button id=real>Go</button>",
    ["button", "text=button"],
    ["real", "words"],
  ),
  "a selector's first match that can be seen is taken": clicking(
    "<button id=a hidden>Go</button><button id=b>Go</button><button id=c>Go</button>",
    ["button"],
    ["b"],
  ),
  "the shortest text wins, and the deepest on a tie": clicking(
    "<button id=long>Save as draft</button><div id=outer style='padding:0 0 90px'><b id=inner>Save</b></div>",
    ["Save", "draft"],
    ["inner", "long"],
  ),
  "text is matched across tags, white space and letter case": clicking(
    "<button id=a>Add\n <i>to</i>&nbsp;cart</button><button id=b style='text-transform:uppercase'>Pay</button>",
    ["Add to cart", "PAY"],
    ["a", "b"],
  ),
  "text that is no valid selector, or only looks like one, is text": clicking(
    `<p id=a>Next ›</p><p id=b>Total: $5 (net)</p><p id=c>下一页</p><p id=d>It's "new"</p>
      <details><summary id=no>More</summary></details><p id=e>Details</p><p id=f>@12 knots</p>`,
    ["Next ›", "Total: $5 (net)", "下一页", `It's "new"`, "Details", "text=@12"],
    ["a", "b", "c", "d", "e", "f"],
  ),
  "text that is hidden is passed over": clicking(
    `<p id=a hidden>Go</p><p id=b style=visibility:hidden>Go</p><details><summary></summary><p id=c>Go</p></details>
      <dialog><p id=d>Go</p></dialog><p id=e>Go on</p>`,
    ["Go"],
    ["e"],
  ),
  "a control with no text is known by its value or its label": clicking(
    "<input id=a type=submit value=Send><button id=b aria-label=Close>×</button><input id=c placeholder=Search>",
    ["Send", "Close", "Search"],
    ["a", "b", "c"],
  ),
  "selectors and text reach into nested shadow roots": clicking(
    shadow(`<p>Outer</p>${shadow("<button id=deep class=go>Inner</button>")}`),
    ["button.go", "Inner"],
    ["deep", "deep"],
  ),
  "text in a slot is clicked where it is drawn": clicking(
    shadow("<button id=a><slot></slot></button>", "Bare") +
      shadow("<button id=b><slot name=x></slot></button>", "<span slot=x>Named</span>") +
      shadow("<button id=c><slot>Fallback</slot></button>"),
    ["Bare", "#a", "Named", "#b", "Fallback"],
    ["a", "a", "b", "b", "c"],
  ),
  "a field in a shadow root takes text, a choice and a label": {
    needs: ["pointer", "keyboard"],
    page: shadow("<label for=a>Name</label><input id=a value=old><select><option>A<option>B</select>"),
    act: async (page) => {
      await page.type("Name", "Ada");
      await page.select("select", "B");
      return page.eval("[...document.querySelector('div').shadowRoot.children].slice(1).map((it) => it.value)");
    },
    gives: ["Ada", "B"],
  },
  "a closed shadow root is not searched": {
    needs: ["pointer"],
    page: shadow("<button>Go</button>", "", "closed"),
    act: (page) => page.click("button", { timeout: 0 }),
    fails: ["not_found", 'cannot click: nothing on the page matches "button"'],
  },
  "a form whose fields are named like its own properties is searched like any other": clicking(
    `<form><input name=matches><input name=children><input name=id><input name=contains><input name=closest>
      <button id=go type=button>Go</button></form>`,
    ["Go"],
    ["go"],
  ),
  "a page's own globals do not get in the way": clicking(
    "<script>function Node() {} var top, kept = 1; function Element() {}</script><button id=go>Go</button>",
    ["Go"],
    ["go"],
  ),
  "waitFor finds a selector, visible text, or text=, and a selector need not be visible": {
    page: "<p class=tide>High water at six<p id=chart hidden>",
    act: async (page) => {
      for (const target of ["p.tide", "High water", "text=High water", "#chart"]) await page.waitFor(target);
      return "all";
    },
    gives: "all",
  },
  "waitFor is not_found for what never comes, and for text that only a script holds": {
    page: "<p hidden>Low water</p><script type=text/plain>Low water</script>",
    act: async (page, { failure }) => [
      await failure(page.waitFor(".chart", 100)),
      await failure(page.waitFor("Low water", 100)),
    ],
    gives: ['not_found: nothing on the page matches ".chart"', 'not_found: nothing on the page matches "Low water"'],
  },
  "waitFor waits for what a script adds to a shadow root": {
    needs: ["scripts"],
    page: shadow("") + later("document.querySelector('div').shadowRoot.innerHTML = '<b>Late</b>'"),
    act: (page) => page.waitFor("b").then(() => page.eval("document.querySelector('div').shadowRoot.textContent")),
    gives: "Late",
  },
};
