/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Request an address with the page's cookies",
  intent: "write",
  args: {
    url: { required: true, positional: true, description: "Whole, or relative to the page" },
    method: { description: "Such as POST" },
    headers: { type: "object", description: "As JSON" },
    body: { description: "The text to send" },
    text: { type: "boolean", description: "Read the reply as text, not as JSON" },
    auth: { choices: ["page"], description: "Add the page's own authorization headers" },
  },
  async run(page, { url, method, headers, body, text, auth }) {
    const base = await page.eval(() => document.baseURI);
    return page.fetch(URL.parse(url, base) ?? url, {
      method,
      headers,
      body,
      auth,
      responseType: text ? "text" : "json",
    });
  },
};
