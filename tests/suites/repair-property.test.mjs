// Whatever becomes of a page, a forged tap gives the right rows or fails, before a repair and after it.
import assert from "node:assert/strict";
import { books, layout } from "../support/catalogue.mjs";
import { suite, test } from "../support/harness.mjs";
import { dollars, repair, savedFiles, working } from "../support/redesigns.mjs";
import { seeded } from "../support/seeded.mjs";

const SEEDS = Number(process.env.TAP_TEST_SEEDS ?? 24);
const ALL = books(60).map((it, n) => ({
  ...it,
  added: `2025-0${1 + (n % 9)}-${10 + (n % 17)}`,
  pages: 180 + ((n * 37) % 400),
}));
const CONTENT = {
  title: ({ id, title }) => `<a href="/book/${id}">${title}</a>`,
  author: ({ author }) => author,
  price: ({ price }) => dollars(price),
  added: ({ added }) => added,
  pages: ({ pages }) => `${pages} pages`,
  rating: ({ id }) => `${(id % 5) + 0.5} stars`,
  shelf: ({ id }) => ["Fiction", "Travel", "History"][id % 3],
};

const original = () => ({
  shown: ALL.slice(0, 12),
  list: ["ul", "books"],
  item: ["li", "book"],
  fields: ["title", "author", "price", "added", "pages"].map((name) => ({
    name,
    tag: name === "title" ? "h2" : "p",
    className: name,
  })),
  wrappers: 0,
});

function render({ shown, list, item, fields, wrappers, oddClass, isGone, hasSidebar }) {
  const element = ([tag, name], content) => `<${tag} class="${name}">${content}</${tag}>`;
  const itemOf = (book, at) => {
    const content = fields.map(({ name, tag, className }) => element([tag, className], CONTENT[name](book))).join(" ");
    return element(
      [item[0], (at % 2 && oddClass) || item[1]],
      "<div>".repeat(wrappers) + content + "</div>".repeat(wrappers),
    );
  };
  const main = isGone ? "<p>Back soon.</p>" : element(list, shown.map(itemOf).join(""));
  const sidebar = hasSidebar
    ? `<aside><h3>Also read</h3>${element(list, ALL.slice(56).map(itemOf).join(""))}</aside>`
    : "";
  return layout(`<h1>Books</h1>${main}`) + sidebar;
}

const hashed = ({ below }) => `c${below(1e9).toString(36)}`;
const twoOf = (fields, { below }) => {
  const at = below(fields.length);
  return [fields[at], fields[(at + 1 + below(fields.length - 1)) % fields.length]];
};
function swap(page, random, property) {
  const [a, b] = twoOf(page.fields, random);
  [a[property], b[property]] = [b[property], a[property]];
}

const CHANGES = {
  "hashed classes"(page, random) {
    for (const field of page.fields) field.className = hashed(random);
    page.item[1] = hashed(random);
  },
  "other tags"(page, { pick }) {
    for (const field of page.fields) field.tag = pick(["span", "div", "b"]);
    [page.list[0], page.item[0]] = ["section", pick(["div", "article"])];
  },
  "swapped contents": (page, random) => swap(page, random, "name"),
  "reversed fields": (page) => page.fields.reverse(),
  wrappers: (page, { below }) => Object.assign(page, { wrappers: 1 + below(2) }),
  "a new field": (page, random) =>
    page.fields.splice(random.below(5), 0, {
      name: random.pick(["rating", "shelf"]),
      tag: "p",
      className: hashed(random),
    }),
  "a lost field": (page, { below }) => page.fields.splice(below(page.fields.length), 1),
  "new items": (page, { pick }) => Object.assign(page, { shown: ALL.slice(pick([4, 20]), 32) }),
  "two kinds of item": (page, random) => Object.assign(page, { oddClass: hashed(random) }),
  "a sidebar": (page) => Object.assign(page, { hasSidebar: true }),
  "no list": (page) => Object.assign(page, { isGone: true, hasSidebar: true }),
};

/** The rows that the page holds, by the columns that the forge gave to the original's. */
function expected(page, site, [first]) {
  const valuesOf = ({ id, ...book }) => ({ ...book, url: `${site.url}/book/${id}` });
  const fieldOf = (value) => Object.entries(valuesOf(ALL[0])).find(([, own]) => own === value)[0];
  const isShown = (field) => page.fields.some(({ name }) => name === (field === "url" ? "title" : field));
  const rowOf = (book) =>
    Object.fromEntries(
      Object.entries(first).map(([column, value]) => [
        column,
        isShown(fieldOf(value)) ? valuesOf(book)[fieldOf(value)] : null,
      ]),
    );
  return page.isGone ? undefined : page.shown.map(rowOf);
}

suite("a random change of a page gives the same rows, a right repair or a refusal", () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const [random, page] = [seeded(seed * 7_654_321), original()];
    const names = Array.from({ length: 1 + random.below(3) }, () => random.pick(Object.keys(CHANGES)));
    for (const name of names) CHANGES[name](page, random);

    test(`seed ${seed}: ${names.join(", ")}`, async (box) => {
      const { site, routes, run, rows, id } = await working(box, { "/": render(original()) });
      routes["/"] = render(page);
      const [files, first] = [savedFiles(box), await run()];
      const repaired = first.status === 0 ? first : await repair(box, id);
      if (repaired.status !== 0) {
        assert([65, 66].includes(repaired.status), repaired.stderr);
        return assert.deepEqual(savedFiles(box), files);
      }
      const { stdout, stderr } = first.status === 0 ? first : await run();
      assert.deepEqual(JSON.parse(stdout), expected(page, site, rows), stderr);
    });
  }
});
