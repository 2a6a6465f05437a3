// Installs the peers that come from npm into the folder given, unless they are there.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS } from "./workloads.mjs";

const folder = process.argv[2];
const packages = Object.values(PROGRAMS).flatMap((program) => ("npm" in program ? [program.npm] : []));
const stamp = path.join(folder, "installed");

if (!fs.existsSync(stamp) || fs.readFileSync(stamp, "utf8") !== packages.join("\n")) {
  console.error(`Installing ${packages.join(", ")} in ${folder}`);
  fs.mkdirSync(folder, { recursive: true });
  // A peer's install scripts write to the user's home folder, and no workload needs them.
  const flags = ["--prefix", folder, "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"];
  const { status } = spawnSync("npm", ["install", ...flags, ...packages], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(1);
  fs.writeFileSync(stamp, packages.join("\n"));
}
