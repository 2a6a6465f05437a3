// What is measured. A peer or a workload is one entry here.
import assert from "node:assert/strict";
import path from "node:path";

/**
 * @typedef {object} Program
 * @property {string} [npm] The package to install, at an exact version.
 * @property {(where: {tap: string, peers: string}) => string} path
 * @property {Record<string, string>} [env]
 */

/** @satisfies {Record<string, Program>} */
export const PROGRAMS = {
  tap: { path: ({ tap }) => tap },
  curl: { path: () => "curl" },
  opencli: {
    npm: "@jackwener/opencli@1.8.7",
    path: ({ peers }) => path.join(peers, "node_modules/.bin/opencli"),
    // Turns off its check for updates, which is no part of the work.
    env: { CI: "1" },
  },
};

/**
 * @typedef {object} Leg
 * @property {keyof typeof PROGRAMS} program
 * @property {string[]} args
 * @property {string} [note]
 * @property {(output: string, reply: string) => void} check Throws unless the output is right for the saved reply.
 */

/**
 * @typedef {object} Workload
 * @property {string} name
 * @property {string} route The key of its saved reply in routes.json.
 * @property {Leg[]} legs Ratios are to the first.
 */

/** @type {Leg["check"]} */
function sameRepositories(output, reply) {
  const links = reply.matchAll(/href="\/([^"]+)\/stargazers"[\s\S]*?([\d,]+)\s*<\/a>/g);
  const expected = [...links].map(([, repo, stars]) => [repo, Number(stars.replaceAll(",", ""))]);
  assert(expected.length > 0, "the saved page lists no repositories");
  /** @type {{repo: string, stars: number}[]} */
  const rows = JSON.parse(output);
  const found = rows.map((row) => [row.repo, row.stars]);
  assert.deepEqual(found, expected);
}

/** @type {Workload[]} */
export const WORKLOADS = [
  {
    name: "GitHub trending",
    route: "github.com/trending",
    legs: [
      { program: "tap", args: ["github", "trending"], check: sameRepositories },
      {
        program: "curl",
        args: ["-fsS", "https://github.com/trending"],
        note: "download only",
        check: (output, reply) => assert(output === reply, "the download differs from the saved page"),
      },
      { program: "opencli", args: ["github-trending", "repos", "-f", "json"], check: sameRepositories },
    ],
  },
];
