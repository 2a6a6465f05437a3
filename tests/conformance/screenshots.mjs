import { gap } from "../support/markup.mjs";

const needs = ["screenshot"];
/** Has the browser decode a picture, and gives its size and the colours at its top and its bottom. */
const LOOK = `<script>
  async function look(url) {
    const image = await createImageBitmap(await (await fetch(url)).blob());
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const colour = (y) => canvas.getImageData(5, y, 1, 1).data.slice(0, 3).join();
    const [width, height] = [image.width / devicePixelRatio, image.height / devicePixelRatio];
    return { width, height, top: colour(0), bottom: colour(image.height - 1) };
  }
</script>`;
const PAGE = `${LOOK}<html style=scrollbar-width:none><body style=margin:0>
  <div style=background:red>${gap(100)}</div><div style=background:lime>${gap(2800)}</div>
  <div style=background:blue>${gap(100)}</div>`;

export default {
  "a screenshot is a PNG of the viewport, where it is scrolled to": {
    needs,
    page: PAGE,
    act: async (page) => {
      const first = await page.screenshot();
      await page.eval("scrollTo(0, 9000)");
      return page.eval(
        async (...urls) => {
          const pictures = await Promise.all(urls.map(look));
          const fits = pictures.every((it) => it.width === innerWidth && it.height === innerHeight);
          return [urls[0].slice(0, 33), fits, ...pictures.map((it) => [it.top, it.bottom])];
        },
        first,
        await page.screenshot(),
      );
    },
    gives: ["data:image/png;base64,iVBORw0KGgo", true, ["255,0,0", "0,255,0"], ["0,255,0", "0,0,255"]],
  },
  "a full-page screenshot holds the whole page, and leaves it scrolled as it was": {
    needs: ["screenshot", "pointer"],
    page: PAGE,
    act: async (page) => {
      await page.scroll("down", 500);
      const { width, ...rest } = await page.eval((url) => look(url), await page.screenshot({ fullPage: true }));
      return [width === (await page.eval("innerWidth")), rest, await page.eval("scrollY")];
    },
    gives: [true, { height: 3000, top: "255,0,0", bottom: "0,0,255" }, 500],
  },
};
