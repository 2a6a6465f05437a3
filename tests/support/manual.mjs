// The pages of the manual, and the examples in them.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { BIN } from "./harness.mjs";
import { writeSource } from "./sources.mjs";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const read = (page) => fs.readFileSync(ROOT + page, "utf8");
export const PAGES = [
  ...fs.readdirSync(ROOT).filter((it) => it.endsWith(".md")),
  ...fs.readdirSync(`${ROOT}docs`).flatMap((it) => (it.endsWith(".md") ? `docs/${it}` : [])),
  "skills/tap/SKILL.md",
];

/** Each block of code. One that follows the words "Save this as `NAME`:" has that `file`. */
export const blocksOf = (page) =>
  [...read(page).matchAll(/(?:(?:Save this as|保存为) `(\S+)`[:：]\n\n)?^```(\w+)\n(.*?)^```$/gms)].map(
    ([, file, language, text]) => ({ file, language, text }),
  );

/** The commands of the `console` blocks, each with what the page says that it prints. */
export const examplesOf = (page) =>
  blocksOf(page)
    .filter((it) => it.language === "console")
    .flatMap((it) => it.text.split(/^\$ /m).slice(1))
    .map((text) => ({ command: text.split("\n")[0], shown: text.slice(text.indexOf("\n") + 1) }));

/** Whether a page's examples run on the site of `tap demo serve`, and not on the mock web. */
export const usesDemo = (page) => blocksOf(page).some(({ text }) => text.startsWith("tap demo serve"));

/** The pages whose examples run on the mock web. */
export const WEB_PAGES = PAGES.filter((page) => examplesOf(page).length && !usesDemo(page));

/** What the pages take for granted. */
async function furnish(box, page) {
  for (const { file, text } of blocksOf(page)) if (file) box.write(file, text);
  box.install("example/width", { url: "https://news.ycombinator.com/", extract: () => document.body.offsetWidth });
  const run = (page) => page.fetch("https://shop.example.com/refund", { method: "POST" });
  writeSource(box, "team-taps", { "shop/refund": { intent: "write", needs: [], run } });
  fs.symlinkSync(BIN, path.join(box.folder, "tap"));
  fs.symlinkSync(`${ROOT}node_modules`, path.join(box.folder, "node_modules"));
}

/** Runs a page's examples in order, in one shell under the mock web. Gives each with its `status` and what it `printed`. */
export async function runExamples(box, page, mock, options) {
  await furnish(box, page);
  const examples = examplesOf(page);
  // The pages show what a terminal gets.
  const atTerminal = (command) => command.replace(/(^|\| )tap (?!.*(\| |--json|-f |> ))/, "$1tap -f table ");
  const lines = examples.map(({ command }) => `{ ${atTerminal(command)}; } 2>&1; printf '\\0%s\\0' $?`);
  const before = ["sh", "-c", `PATH=$PWD:$PATH\n${lines.join("\n")}\ntap daemon stop >/dev/null 2>&1`];
  const parts = (await box.tapOnMockWeb([], { mock, before, ...options })).stdout.split("\0");
  return examples.map((it, index) => ({ ...it, printed: parts[2 * index], status: Number(parts[2 * index + 1]) }));
}

/** The code of the error that an example shows, if it shows one. */
export const errorShown = ({ shown }) => shown.match(/^(?:error\[|\{"error":\{"code":")(\w+)/m)?.[1];

/** A line of `...` stands for any lines. */
export function assertAsShown({ command, shown, printed }) {
  const parts = shown.split(/^ *\.\.\.\n/m).map((it) => it.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (!new RegExp(`^${parts.join(".*")}$`, "s").test(printed)) assert.equal(printed, shown, `${command}\n${printed}`);
}
