// OpenCLI's error classes. Adapters read `code`, so it keeps OpenCLI's value until the error leaves the command.

export const EXIT_CODES = {
  SUCCESS: 0,
  GENERIC_ERROR: 1,
  USAGE_ERROR: 2,
  EMPTY_RESULT: 66,
  SERVICE_UNAVAIL: 69,
  TEMPFAIL: 75,
  NOPERM: 77,
  CONFIG_ERROR: 78,
  INTERRUPTED: 130,
};

export class CliError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} [hint]
   */
  constructor(code, message, hint, exitCode = 1) {
    super(message);
    Object.assign(this, { name: new.target.name, code, hint, exitCode });
  }
}

/** @type {(code: string, exitCode: number) => new (message: string, hint?: string) => CliError} */
const errorClass = (code, exitCode) =>
  class extends CliError {
    constructor(/** @type {string} */ message, /** @type {string | undefined} */ hint) {
      super(code, message, hint, exitCode);
    }
  };

export class ArgumentError extends errorClass("ARGUMENT", 2) {}
export class BrowserConnectError extends errorClass("BROWSER_CONNECT", 69) {}
export class CommandExecutionError extends errorClass("COMMAND_EXEC", 1) {}
export class ConfigError extends errorClass("CONFIG", 78) {}
export class PluginError extends errorClass("PLUGIN", 1) {}
export class SessionBusyError extends errorClass("SESSION_BUSY", 75) {}

export class EmptyResultError extends errorClass("EMPTY_RESULT", 66) {
  constructor(/** @type {string} */ command, /** @type {string | undefined} */ hint = undefined) {
    super(`${command} found nothing`, hint);
  }
}

export class AuthRequiredError extends errorClass("AUTH_REQUIRED", 77) {
  constructor(/** @type {string} */ domain, message = `${domain} needs a login`) {
    super(message, `Sign in with \`tap login ${domain}\`, or at the browser that has the extension.`);
    this.domain = domain;
  }
}

export class TimeoutError extends errorClass("TIMEOUT", 75) {
  constructor(
    /** @type {string} */ what,
    /** @type {number} */ seconds,
    /** @type {string | undefined} */ hint = undefined,
  ) {
    super(`${what} took more than ${seconds} s`, hint);
  }
}

export class LoginWallError extends errorClass("LOGIN_WALL", 77) {
  /** @param {[message: string, status?: number, url?: string, bodyPreview?: string, hint?: string]} given */
  constructor(...[message, status, url, bodyPreview, hint]) {
    super(message, hint);
    Object.assign(this, { status, url, bodyPreview });
  }
}

/** @type {(selector: string, hint?: string) => CliError} */
export const selectorError = (selector, hint) =>
  new CliError("SELECTOR", `nothing on the page matches ${selector}`, hint);

/** @type {(message: string, hint?: string) => CliError} */
export const adapterLoadError = (message, hint) => new CliError("ADAPTER_LOAD", message, hint, 69);

/** @param {unknown} error */
export const getErrorMessage = (error) => (error instanceof Error ? error.message : String(error));
