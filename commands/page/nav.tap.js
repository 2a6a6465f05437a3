/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Open an address",
  intent: "read",
  args: {
    url: { required: true, positional: true, description: "With no scheme, https:// is meant" },
  },
  run: (page, { url }) => page.nav(/^(\w+:\/\/|about:|[./?#])/.test(url) ? url : `https://${url}`),
};
