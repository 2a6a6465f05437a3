// A catalogue of books, in the pieces from which the forge's suites build paged lists, searches and records.
import assert from "node:assert/strict";
import { rowsOf } from "./harness.mjs";

const ADJECTIVES = "Amber Bitter Crooked Distant Eastern Frozen Golden Hollow Iron Jade".split(" ");
const NOUNS = "Harbour Lantern Meadow Orchard River Summit Thicket Valley Willow Winter".split(" ");
const AUTHORS = ["Ada Lind", "Bo Okafor", "Cleo Marsh", "Dev Rao", "Eli Novak", "Fay Ito", "Gus Berg"];

export const books = (count) =>
  Array.from({ length: count }, (_, n) => ({
    id: 101 + n,
    title: `The ${ADJECTIVES[n % 10]} ${NOUNS[Math.floor(n / 10) % 10]}${n < 100 ? "" : ` ${n}`}`,
    author: AUTHORS[n % AUTHORS.length],
    price: 5 + ((n * 7) % 30) + 0.5,
  }));

export const card = ({ id, title, author, price }) =>
  `<li class=book><h2><a href="/book/${id}">${title}</a></h2><p class=author>${author}</p><p class=price>$${price.toFixed(2)}</p></li>`;

export const layout = (
  content,
) => `<title>Books</title><header><nav><a href="/">Home</a> <a href="/about">About</a></nav></header>
  <main>${content}</main><footer>Second-hand books since 1987</footer>`;

export const shelf = (shown, after = "", before = "") =>
  layout(`<h1>Books</h1>${before}<ul class=books>${shown.map(card).join("")}</ul>${after}`);

export const parameter = ({ query }, name) => new URLSearchParams(query).get(name);

export const titlesOf = (rows) => rows.map((row) => row.title);

let count = 0;

/**
 * Forges a tap with one command, and clears the site's log. Gives a function that runs the tap with some flags, which
 * has the forge's result as `saved` and the tap's name as `id`.
 */
export async function forged(box, site, path, ...flags) {
  const name = `t${++count}`;
  const runtime = ["--runtime", box.runtime];
  const made = await box.tap(["forge", site.url + path, ...flags, "--as", `books/${name}`, ...runtime]);
  assert.equal(made.status, 0, made.stderr);
  site.requests.length = 0;
  const run = (...words) => box.tap(["books", name, ...words, ...runtime]);
  return Object.assign(run, { saved: JSON.parse(made.stdout), id: `books/${name}` });
}

export function assertTitles(result, expected) {
  assert.deepEqual(titlesOf(rowsOf(result)), titlesOf(expected));
}

/** The run printed these books, and then ended as `incomplete`. */
export function assertIncomplete({ status, stdout, stderr }, expected, message) {
  assert.equal(status, 74, stderr);
  assert.deepEqual(titlesOf(JSON.parse(stdout)), titlesOf(expected));
  assert.match(stderr, message);
}
