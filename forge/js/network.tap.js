// The tap behind `tap page network`, which lists a page's API calls with their credentials redacted.
import { truncate } from "./common.js";
import { exchangeOf } from "./data/calls.js";
import { encodingsOf, scrub, secretsIn, storedCredentials } from "./secrets.js";
import { shapeOf } from "./shape.js";

const MAX_URL_LENGTH = 200;
const MAX_SHAPE_LENGTH = 200;

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "List the page's own API calls as shapes, or print one's reply",
  intent: "read",
  args: {
    key: { type: "int", positional: true, description: "The call whose reply to print, less its credentials" },
  },
  async run(page, { key }) {
    const { values } = await storedCredentials(page, (await page.capabilities()).runtime !== "http");
    if (key !== undefined) {
      const { body } = await page.network(key);
      return scrub(body, encodingsOf([...values, ...secretsIn(body).map((secret) => secret.value)]));
    }
    const exchanges = await Promise.all((await page.network()).map((call) => exchangeOf(page, call)));
    const secrets = encodingsOf([
      ...values,
      ...exchanges.flatMap((exchange) => secretsIn(exchange.reply)).map((secret) => secret.value),
    ]);
    return exchanges.map(({ id, method, url, status, auth, type, reply }) => ({
      key: id,
      method,
      url: truncate(scrub(url, secrets), MAX_URL_LENGTH),
      status,
      auth,
      shape: reply instanceof Object ? shapeOf(scrub(reply, secrets), MAX_SHAPE_LENGTH) : type,
    }));
  },
};
