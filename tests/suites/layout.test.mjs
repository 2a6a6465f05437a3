// The rules of docs/architecture.md that the compiler does not enforce.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const RUNNER = path.join(ROOT, "runtime/runner/src");

/** The code of each of the runner's modules, by its path, such as `run::attempt`. */
const MODULES = new Map(
  fs
    .readdirSync(RUNNER, { recursive: true })
    .filter((file) => file.endsWith(".rs") && file !== "lib.rs")
    .map((file) => [
      file.replace(/(\/mod)?\.rs$/, "").replaceAll("/", "::"),
      fs.readFileSync(path.join(RUNNER, file), "utf8").replace(/\/\/.*|#\[cfg\(test\)\][\s\S]*/g, ""),
    ]),
);

function importsOf(name) {
  const parent = name.split("::").slice(0, -1).join("::");
  const code = MODULES.get(name).replaceAll("super::", parent ? `crate::${parent}::` : "crate::");
  return [...code.matchAll(/crate::((?:[a-z_]+::)*)(\w+|\{[^}]*\})/g)].flatMap(([, prefix, items]) =>
    items.match(/\w+/g).map((item) => (MODULES.has(prefix + item) ? prefix + item : prefix.slice(0, -2))),
  );
}

/** The first circle in a graph, as a list of its nodes. */
function circleIn(edges, node, trail = []) {
  if (trail.includes(node)) return [...trail.slice(trail.indexOf(node)), node];
  for (const next of new Set(edges.filter(([from, to]) => from === node && to !== node).map(([, to]) => to))) {
    const circle = circleIn(edges, next, [...trail, node]);
    if (circle) return circle;
  }
}

it("no module or folder of the runner imports one that imports it", () => {
  const modules = [...MODULES.keys()].flatMap((name) => importsOf(name).map((imported) => [name, imported]));
  assert(modules.some(([from, to]) => from === "run::prepare" && to === "run::attempt"));
  assert.deepEqual(
    modules.filter(([, to]) => !MODULES.has(to)),
    [],
    "import from the module that defines a name, and not through lib.rs",
  );
  for (const edges of [modules, modules.map((edge) => edge.map((name) => name.split("::")[0]))]) {
    for (const node of new Set(edges.map(([from]) => from)))
      assert.equal(circleIn(edges, node)?.join(" → "), undefined);
  }
});

it("only the runner's list of runtimes names a concrete one", () => {
  const naming = [...MODULES].filter(([, code]) => /\btap_(http|daemon|chrome|extension|external)\b/.test(code));
  assert.deepEqual([...new Set(naming.map(([name]) => name.split("::")[0]))], ["runtimes"]);
});

it("nothing in runtime/ depends on a service or on the forge", () => {
  const above = ["forge", ...fs.readdirSync(path.join(ROOT, "services"))].map((name) => `tap-${name}.`);
  const dependsOnThem = (name) => {
    const manifest = fs.readFileSync(path.join(ROOT, "runtime", name, "Cargo.toml"), "utf8");
    return above.some((crate) => manifest.includes(crate));
  };
  assert.deepEqual(fs.readdirSync(path.join(ROOT, "runtime")).filter(dependsOnThem), []);
});
