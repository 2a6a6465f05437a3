/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Open an address",
  intent: "read",
  args: {
    url: {
      required: true,
      positional: true,
      description: "With no scheme, https:// is meant, or http:// for localhost and an IP address",
    },
  },
  run(page, { url }) {
    const scheme = /^(localhost|[\d.]+|\[.*\])([:/]|$)/.test(url) ? "http" : "https";
    return page.nav(/^([a-z][\w+-]*:(?!\d+(\/|$))|[./?#])/i.test(url) ? url : `${scheme}://${url}`);
  },
};
