/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Read or save a file with the page's cookies",
  intent: "read",
  args: {
    url: { required: true, positional: true, description: "Whole, or relative to the page" },
    save: { type: "boolean", description: "Save it in the download folder" },
  },
  async run(page, { url, save }) {
    const base = await page.eval(() => document.baseURI);
    return page.download(URL.parse(url, base) ?? url, { save });
  },
};
