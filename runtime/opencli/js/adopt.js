// Turns a command that an OpenCLI or WebCMD adapter has registered into a tap. `runtime/opencli/src/discover.rs` writes
// the module that calls this.
//
// This folder is not in the snapshot. Its modules load only for an adapter, in the same way as a tap's own modules and
// with no more privileges.
import { asTapError } from "./error-codes.js";
import { adaptPage } from "./page.js";
import { needsPage, runPipeline } from "./pipeline.js";
import { envNamesIn } from "./process.js";
import { getRegistry } from "./public/registry.js";
import { whyUnsupported } from "./unsupported.js";

/** @import { Command, CommandArg, Fields } from "./types.js" */
/** @import { Page } from "../../../stdlib/tap.js" */

/** @type {Record<string, string>} */
const TYPES = { int: "int", number: "number", float: "number", bool: "boolean", boolean: "boolean" };
const FORMATS = ["json", "yaml", "yml", "md", "markdown", "csv", "plain"];

const commands = () => [...new Set(getRegistry().values())];

/** Lists, for the installer, each name that a module registers, with the name of the command behind it. */
export const catalogue = () => ({
  taps: Object.fromEntries([...getRegistry()].map(([id, command]) => [id, command.name])),
  run() {},
});

/**
 * Returns the tap for a registered command, or an error if there is no such command.
 * @param {string} wanted `site/name`, or a bare name for a file that is run directly, which may match no command.
 * @param {string[]} sources The source of each of the adapter's modules.
 * @param {() => Promise<unknown>} reload Evaluates those modules afresh.
 */
export function adopt(wanted, sources, reload) {
  const command = chooseCommand(wanted);
  if (command instanceof Error) return command;
  const { site, name, domain, browser, pipeline, navigateBefore, defaultFormat = "" } = command;
  const usesPage = browser && Boolean(command.func || navigateBefore || needsPage(pipeline ?? []));
  const unsupportedReason = whyUnsupported(command, sources, usesPage);
  const envNames = unsupportedReason
    ? []
    : envNamesIn(sources).filter((envName) => !command.args.some((arg) => arg.name === envName));
  const secrets = envNames.map((envName) => ({
    name: envName,
    type: "secret",
    description: `Its process.env.${envName}`,
  }));
  return {
    site,
    name,
    description: unsupportedReason ? `[unsupported: ${unsupportedReason}] ${command.description}` : command.description,
    unsupported: unsupportedReason,
    intent: command.access,
    domain,
    needs: usesPage ? ["scripts"] : [],
    defaultFormat: FORMATS.includes(defaultFormat) ? defaultFormat : undefined,
    columns: command.columns,
    args: [...command.args.map(specOf), ...secrets],
    /** @type {(page: Page, given: Fields) => Promise<unknown>} */
    async run(page, given) {
      const granted = envNames.filter((envName) => envName in given);
      // Adapters read environment variables as they load, which was before any was set, so they are loaded again.
      for (const envName of granted) /** @type {Fields} */ (globalThis).process.env[envName] = given[envName];
      if (granted.length) await reload();
      // Delete in place: copying `given` would count as reading every flag, even those that the command ignores.
      for (const envName of granted) delete given[envName];
      return execute(getRegistry().get(`${site}/${name}`) ?? command, usesPage ? page : null, given).catch((error) =>
        Promise.reject(asTapError(error)),
      );
    },
  };
}

/** @param {string} wanted */
function chooseCommand(wanted) {
  const all = commands();
  const found =
    getRegistry().get(wanted) ?? all.find((command) => command.name === wanted) ?? (all.length === 1 ? all[0] : null);
  if (found) return found;
  const names = all.map((command) => command.name);
  const hint = names.length ? `Name one after the file, as in FILE#${names[0]}.` : "An adapter calls cli({...}).";
  return Object.assign(new Error(`the file registers ${names.join(", ") || "no command"}`), { code: "usage", hint });
}

/** @param {CommandArg} arg */
function specOf({ name, type = "", default: declaredDefault, required, positional, help, choices }) {
  const kind = TYPES[type] ?? (typeof declaredDefault === "boolean" ? "boolean" : "string");
  // OpenCLI's command line converts a flag's default to text, and then back according to its type.
  const convert = { string: String, int: Number, number: Number }[kind];
  const value =
    declaredDefault === null || declaredDefault === undefined || positional || !convert
      ? declaredDefault
      : convert(declaredDefault);
  return {
    name,
    type: kind,
    default: value,
    required: !!required,
    positional: !!positional,
    description: help ?? "",
    choices: choices ?? [],
  };
}

/**
 * @param {Command} command
 * @param {Page | null} tapPage
 * @param {Fields} args
 */
async function execute(command, tapPage, args) {
  const blank = command.args.find((arg) => arg.required && args[arg.name] === "");
  if (blank) throw Object.assign(new Error(`${blank.name} cannot be empty`), { code: "usage", hint: blank.help });
  const chosen = command.args.filter((arg) => !arg.positional && String(args[arg.name]) !== String(arg.default));
  if (chosen.length) args.__opencliOptionSources = Object.fromEntries(chosen.map((arg) => [arg.name, "cli"]));
  try {
    command.validateArgs?.(args);
  } catch (error) {
    throw Object.assign(Object(error), { exitCode: 2 });
  }
  const page = tapPage && adaptPage(tapPage);
  if (page && typeof command.navigateBefore === "string") await openStartPage(page, command, command.navigateBefore);
  if (!command.func) return runPipeline(page, command.pipeline ?? [], args);
  return page ? command.func(page, args, false) : command.func(args, false);
}

/**
 * Opens the command's start page. In a persistent session, a command that starts at the home page stays where it is if
 * the tab is already on the site.
 * @param {ReturnType<typeof adaptPage>} page
 * @param {Command} command
 * @param {string} url
 */
async function openStartPage(page, { siteSession, domain }, url) {
  const isHomePage = siteSession === "persistent" && URL.parse(url)?.href === `https://${domain}/`;
  const currentUrl = isHomePage ? URL.parse(await page.getCurrentUrl().catch(() => "")) : null;
  if (!`.${currentUrl?.hostname}`.endsWith(`.${domain}`)) await page.goto(url);
}
