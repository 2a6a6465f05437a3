// The adapter API of OpenCLI and WebCMD, as far as we read it.

export type Fields = Record<string, any>;

export interface CommandArg {
  name: string;
  type?: string;
  default?: unknown;
  required?: boolean;
  positional?: boolean;
  help?: string;
  choices?: unknown[];
}

export interface Command {
  site: string;
  name: string;
  aliases?: string[];
  description: string;
  access?: "read" | "write";
  domain?: string;
  strategy: string;
  browser: boolean;
  /** An address to open first. */
  navigateBefore?: string | boolean;
  siteSession?: string;
  args: CommandArg[];
  columns?: string[];
  defaultFormat?: string;
  validateArgs?: (args: Fields) => void;
  func?: (...args: any[]) => unknown;
  pipeline?: Fields[];
}
