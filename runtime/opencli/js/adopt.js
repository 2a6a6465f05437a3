// Makes a tap of a command that an adapter has registered. The library writes the module that calls this.
//
// This folder is not in the snapshot. Its modules load as a tap's own do, with no more power, and only for an adapter.
import { asTapError } from "./error-codes.js";
import { adaptPage } from "./page.js";
import { needsPage, runPipeline } from "./pipeline.js";
import { envNamesIn } from "./process.js";
import { getRegistry } from "./public/registry.js";
import { lackOf } from "./unsupported.js";

/** @import { Command, CommandArg, Fields } from "./types.js" */
/** @import { Page } from "../../../stdlib/tap.js" */

/** @type {Record<string, string>} */
const TYPES = { int: "int", number: "number", float: "number", bool: "boolean", boolean: "boolean" };
const FORMATS = ["json", "yaml", "yml", "md", "markdown", "csv", "plain"];

const commands = () => [...new Set(getRegistry().values())];

/** What installing asks of a module: each name that it registers, with the name of the command behind it. */
export const catalogue = () => ({
  taps: Object.fromEntries([...getRegistry()].map(([id, command]) => [id, command.name])),
  run() {},
});

/**
 * @param {string} wanted `site/name`; or for a file that is run directly, a name that may be none of its commands'.
 * @param {string[]} sources The text of each of its modules.
 * @param {() => Promise<unknown>} again Evaluates those modules afresh.
 */
export function adopt(wanted, sources, again) {
  const command = choose(wanted);
  if (command instanceof Error) return command;
  const { site, name, domain, browser, pipeline, navigateBefore, defaultFormat = "" } = command;
  const usesPage = browser && Boolean(command.func || navigateBefore || needsPage(pipeline ?? []));
  const lack = lackOf(command, sources, usesPage);
  const envNames = lack ? [] : envNamesIn(sources).filter((it) => !command.args.some((arg) => arg.name === it));
  const secrets = envNames.map((it) => ({ name: it, type: "secret", description: `Its process.env.${it}` }));
  return {
    site,
    name,
    description: lack ? `[unsupported: ${lack}] ${command.description}` : command.description,
    unsupported: lack,
    intent: command.access,
    domain,
    needs: usesPage ? ["scripts"] : [],
    defaultFormat: FORMATS.includes(defaultFormat) ? defaultFormat : undefined,
    columns: command.columns,
    args: [...command.args.map(specOf), ...secrets],
    /** @type {(page: Page, given: Fields) => Promise<unknown>} */
    async run(page, given) {
      const granted = envNames.filter((it) => it in given);
      // Adapters read their variables as they load, which was before any was granted.
      for (const it of granted) /** @type {Fields} */ (globalThis).process.env[it] = given[it];
      if (granted.length) await again();
      // A copy would count as a read of every flag, the ones that the command ignores too.
      for (const it of granted) delete given[it];
      return execute(getRegistry().get(`${site}/${name}`) ?? command, usesPage ? page : null, given).catch((it) =>
        Promise.reject(asTapError(it)),
      );
    },
  };
}

/** @param {string} wanted */
function choose(wanted) {
  const all = commands();
  const found = getRegistry().get(wanted) ?? all.find((it) => it.name === wanted) ?? (all.length === 1 ? all[0] : null);
  if (found) return found;
  const names = all.map((it) => it.name);
  const hint = names.length ? `Name one after the file, as in FILE#${names[0]}.` : "An adapter calls cli({...}).";
  return Object.assign(new Error(`the file registers ${names.join(", ") || "no command"}`), { code: "usage", hint });
}

/** @param {CommandArg} arg */
function specOf({ name, type = "", default: usual, required, positional, help, choices }) {
  const kind = TYPES[type] ?? (typeof usual === "boolean" ? "boolean" : "string");
  // Their command line turns a flag's default into text, and then back by its type.
  const typed = { string: String, int: Number, number: Number }[kind];
  const value = usual === null || usual === undefined || positional || !typed ? usual : typed(usual);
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
 * @param {Page | null} own
 * @param {Fields} args
 */
async function execute(command, own, args) {
  const blank = command.args.find((it) => it.required && args[it.name] === "");
  if (blank) throw Object.assign(new Error(`${blank.name} cannot be empty`), { code: "usage", hint: blank.help });
  const chosen = command.args.filter((it) => !it.positional && String(args[it.name]) !== String(it.default));
  if (chosen.length) args.__opencliOptionSources = Object.fromEntries(chosen.map((it) => [it.name, "cli"]));
  try {
    command.validateArgs?.(args);
  } catch (error) {
    throw Object.assign(Object(error), { exitCode: 2 });
  }
  const page = own && adaptPage(own);
  if (page && typeof command.navigateBefore === "string") await open(page, command, command.navigateBefore);
  if (!command.func) return runPipeline(page, command.pipeline ?? [], args);
  return page ? command.func(page, args, false) : command.func(args, false);
}

/**
 * A command of a lasting session goes on from the page that the site's last one left.
 * @param {ReturnType<typeof adaptPage>} page
 * @param {Command} command
 * @param {string} url
 */
async function open(page, { siteSession, domain }, url) {
  const isFront = siteSession === "persistent" && URL.parse(url)?.href === `https://${domain}/`;
  const here = isFront ? URL.parse(await page.getCurrentUrl().catch(() => "")) : null;
  if (!`.${here?.hostname}`.endsWith(`.${domain}`)) await page.goto(url);
}
