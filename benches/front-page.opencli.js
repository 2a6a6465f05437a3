// front-page.tap.js as an adapter of OpenCLI, whose own commands for Hacker News all call an API instead.
// It reads the markup with regular expressions, as OpenCLI's `github-trending repos` does.
// @ts-expect-error OpenCLI supplies this module to the adapters in its home folder.
import { cli, Strategy } from "@jackwener/opencli/registry";

const FRONT_PAGE = "https://news.ycombinator.com/";
/** @type {Record<string, string>} */
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'", "&#x2F;": "/" };
/** @param {string} markup */
const decode = (markup) => markup.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);

cli({
  site: "bench",
  name: "front-page",
  access: "read",
  description: "The stories on the front page of Hacker News",
  domain: "news.ycombinator.com",
  strategy: Strategy.PUBLIC,
  browser: false,
  args: [],
  columns: ["id", "title", "url", "points"],
  async func() {
    const [, ...stories] = (await (await fetch(FRONT_PAGE)).text()).split('<tr class="athing');
    return stories.map((story) => {
      const [, id, link, title] = story.match(/ id="(\d+)".*?class="titleline"><a href="(.*?)".*?>(.*?)<\/a>/s) ?? [];
      const score = story.match(/class="score".*?>(\d+)/);
      return { id, title: decode(title), url: new URL(decode(link), FRONT_PAGE).href, points: score && +score[1] };
    });
  },
});
