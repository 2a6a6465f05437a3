/** @type {import("../stdlib/tap.js").Tap} */
export default {
  description: "One call to an API whose site has a login",
  intent: "read",
  hosts: ["hacker-news.firebaseio.com"],
  run: async (page) => ({ ids: await page.fetch("https://hacker-news.firebaseio.com/v0/topstories.json") }),
};
