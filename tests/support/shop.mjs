// A small shop whose page a test can change, and the forge's commands.
import fs from "node:fs";
import path from "node:path";
import { rowsOf } from "./harness.mjs";

export const GOODS = Object.entries({ Bell: 84, Rope: 46.5, Lantern: 29.95, Anchor: 58, Tables: 9.9, Jacket: 129 }).map(
  ([title, price]) => ({ title, price }),
);

export const items = (goods = GOODS) =>
  goods
    .map(({ title, price }) => `<li class=product><h2>${title}</h2><span class=price>$${price}</span></li>`)
    .join("");

export const shopPage = (list = items(), after = "") => `<title>Shop</title><ul>${list}</ul>${after}`;

/** A page whose script adds all but the first `served` goods. */
export const scriptedPage = (served = 0) =>
  shopPage(
    items(GOODS.slice(0, served)),
    `<script>document.querySelector("ul").innerHTML += ${JSON.stringify(items(GOODS.slice(served)))}</script>`,
  );

export const CHALLENGE = "<title>Just a moment...</title><h1>Verify you are human</h1><form id=challenge-form></form>";

/** Its `page` is the reply to "/", and its `tap` the fields of a tap that lists the goods. */
export async function serveShop(box, page = shopPage(), routes = {}) {
  const shop = await box.serve({ "/": () => shop.page, ...routes });
  const extract = () =>
    [...document.querySelectorAll("li.product")].map((it) => ({
      title: it.querySelector("h2").textContent,
      price: Number(it.querySelector(".price").textContent.slice(1)),
    }));
  return Object.assign(shop, { page, tap: { url: `${shop.url}/`, extract } });
}

export const HTTP = ["--runtime", "http"];

export function withoutBrowser(box) {
  box.env.TAP_CHROME = path.join(box.folder, "absent");
}

export const trySave = (box, id, tap, flags = HTTP) =>
  box.tap(["forge", "save", ...id.split("/"), "--file", box.writeTap(tap), ...flags]);

export const save = async (...args) => rowsOf(await trySave(...args));

export const read = (file) => fs.readFileSync(file, "utf8");
