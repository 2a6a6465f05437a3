// The registry of commands. Each file in this folder implements the module of the same name in both OpenCLI and WebCMD.

/** @import { Command } from "../types.js" */

export const Strategy = { PUBLIC: "public", LOCAL: "local", COOKIE: "cookie", INTERCEPT: "intercept", UI: "ui" };

/**
 * The commands by `site/name` and by `site/alias`.
 * @type {Map<string, Command>}
 */
const registry = new Map();

export const getRegistry = () => registry;

/** @param {Command} command */
export const fullName = ({ site, name }) => `${site}/${name}`;

/** @param {Partial<Command> & Pick<Command, "site" | "name">} declared */
export function cli(declared) {
  const { site, name, aliases = [], domain, args = [], description = "" } = declared;
  const strategy = declared.strategy ?? (declared.browser === false ? Strategy.PUBLIC : Strategy.COOKIE);
  const browser = declared.browser ?? ![Strategy.PUBLIC, Strategy.LOCAL].includes(strategy);
  const navigateBefore =
    declared.navigateBefore ?? (strategy === Strategy.COOKIE && domain ? `https://${domain}` : false);
  const command = { ...declared, description, args, strategy, browser, navigateBefore };
  for (const commandName of [name, ...aliases]) registry.set(`${site}/${commandName}`, command);
  return command;
}

export const registerCommand = cli;
