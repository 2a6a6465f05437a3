// install.mjs FOLDER [WORKLOAD]... installs those workloads' peers from npm, unless they are there.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS } from "./programs.mjs";
import { chooseWorkloads, programsOf } from "./workloads.mjs";

const [folder, ...names] = process.argv.slice(2);
const stamp = path.join(folder, "installed");
const installed = fs.existsSync(stamp) ? fs.readFileSync(stamp, "utf8").split("\n") : [];
const programs = programsOf(chooseWorkloads(names)).map((name) => PROGRAMS[name]);
const needed = new Set(programs.flatMap((it) => ("npm" in it ? it.npm.split(" ") : [])));
const missing = [...needed].filter((it) => !installed.includes(it));

if (missing.length) {
  console.error(`Installing ${missing.join(", ")} in ${folder}`);
  fs.mkdirSync(folder, { recursive: true });
  // A peer's install scripts write to the user's home folder, and no workload needs them.
  const flags = ["--prefix", folder, "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"];
  const { status } = spawnSync("npm", ["install", ...flags, ...missing], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(1);
  /** @type {{dependencies: Record<string, string>}} */
  const { dependencies } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  const packages = Object.entries(dependencies).map(([name, version]) => `${name}@${version}`);
  fs.writeFileSync(stamp, packages.join("\n"));
}
