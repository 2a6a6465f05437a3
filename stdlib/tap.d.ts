// The types of a `.tap.js` file. `docs/writing-taps.md` and `docs/operations.md` give the behaviour.

import type { ListPlan, RecordPlan } from "./plan.js";
import type { StepsPlan } from "./steps.js";

export type Row = Record<string, any>;
export type Args = Record<string, any>;
/** One object is one row; `null` and `undefined` are none. */
export type Result = Row[] | Row | null | undefined;

export interface ArgSpec {
  type?: "string" | "int" | "float" | "number" | "boolean" | "array" | "object" | "file" | "date" | "secret";
  default?: unknown;
  required?: boolean;
  description?: string;
  choices?: unknown[];
  /** Whether the value may be given by position, without its flag. */
  positional?: boolean;
  min?: number;
  max?: number;
}

export interface Health {
  min_rows?: number;
  non_empty?: string[];
  requires_auth?: boolean;
  /** Bounds on a column's median. */
  ranges?: Record<string, [low: number, high: number]>;
  /** The arguments for which `ranges` hold. Without it, they hold for any. */
  ranges_for?: Args;
  /** What each column's values look like. */
  shapes?: Record<string, string>;
  /** The columns in which no two rows have one value. */
  unique?: string[];
}

export type Primitive = "eval" | "pointer" | "keyboard" | "nav" | "wait" | "screenshot" | "tap" | "capabilities";

export interface Tap {
  site?: string;
  name?: string;
  description?: string;
  url?: string | ((args: Args) => string);
  /** A CSS selector that `extract` waits for. */
  waitFor?: string;
  /** The timeout of `extract`, in milliseconds. */
  timeout?: number;
  args?: Record<string, ArgSpec> | (ArgSpec & { name: string })[];
  columns?: string[];
  health?: Health;
  examples?: Args[];
  intent?: "read" | "write";
  access?: "read" | "write";
  runtime?: string;
  /** JSON Schema of one row, or the shorthand `{ title: "string", points: "number|null" }`. */
  schema?: Record<string, unknown>;
  needs?: (Primitive | "scripts" | "login" | "credentials")[];
  hosts?: string[];
  /** The most that its site allows. All processes share it, for each origin. */
  rateLimit?: { requests: number; seconds: number };
  /** Where `hosts` is not declared: a site to add to those that are inferred, with its subdomains. */
  domain?: string;
  /** The format of its output, where the user names none. */
  defaultFormat?: string;
  /** The reason that the tap cannot run. Such a tap is listed, but running it fails. */
  unsupported?: string;

  /** Runs in the page. It is sent there as source text, so it cannot use the file's other names. */
  extract?(args: Args): Result | Promise<Result>;
  run?(page: Page, args: Args): Result | Promise<Result>;
  /** Another name for `run`. */
  tap?(page: Page, args: Args): Result | Promise<Result>;
  transform?(rows: Row[], args: Args): Result | Promise<Result>;
  cleanup?(page: Page): unknown;
}

/** What operations throw. Set `code` and `hint` on an error of your own to choose how it is reported. */
export interface TapError extends Error {
  code: string;
  hint: string;
  status?: number;
  steps: string[];
}

/** A CSS selector, else visible text, `text=...`, or a ref such as `@12`. */
export type Target = string;

export interface Timeout {
  timeout?: number;
}

export interface FetchOptions {
  method?: string;
  headers?: Record<string, string>;
  /** A plain object or an array is sent as JSON. */
  body?: unknown;
  responseType?: "json" | "text";
  redirect?: "follow" | "manual" | "error";
  credentials?: "include" | "same-origin" | "omit";
  signal?: AbortSignal;
  /** Makes `download` save the response to a file. */
  save?: boolean;
  /** Adds the credential headers that the page itself last sent to that origin. */
  auth?: "page";
}

export interface Found {
  tag: string;
  role: string;
  text: string;
  selector: string;
  region: string;
  /** These three are null on a runtime without layout. */
  box: { x: number; y: number; w: number; h: number } | null;
  center: { x: number; y: number } | null;
  visible_in_viewport: boolean | null;
}

export interface Cookie {
  name: string;
  value: string;
  domain?: string;
  path?: string;
  /** Seconds since 1970, or -1 for a session cookie. */
  expires?: number;
  httpOnly?: boolean;
  secure?: boolean;
}

export interface Call {
  id: number;
  method: string;
  url: string;
  status: number | null;
  type: string | null;
  finished: boolean;
  /** The names of the credential headers that it carried. */
  auth: string[];
  /** The other headers that the page set. */
  headers: Record<string, string>;
  /** The request's body. */
  sent: string | null;
}

/** The 8 primitives. */
export interface Kernel {
  eval<A extends unknown[], T>(fn: (...args: A) => T, ...args: A): Promise<Awaited<T>>;
  eval(script: string): Promise<any>;
  pointer(x: number, y: number, action?: "click" | "move" | "down" | "up"): Promise<void>;
  /** `modifiers` is a mask: Alt 1, Ctrl 2, Meta 4, Shift 8. */
  keyboard(key: string, action?: "press" | "down" | "up" | "type" | "insertText", modifiers?: number): Promise<void>;
  nav(url: string | URL): Promise<{ url: string; status: number | null }>;
  wait(milliseconds?: number): Promise<void>;
  wait(script: string, options?: Timeout | number): Promise<any>;
  wait<T>(predicate: () => T, options?: Timeout | number): Promise<Awaited<T>>;
  screenshot(options?: { fullPage?: boolean }): Promise<string>;
  tap(site: string, name: string, args?: Args): Promise<Row[]>;
  /** Another name for `tap`. */
  run(site: string, name: string, args?: Args): Promise<Row[]>;
  capabilities(): Promise<{ protocol: string; runtime: string; kernel: Primitive[]; stdlib: string[] }>;
}

/** The 16 operations, composed on the 8. */
export interface Page extends Kernel {
  click(target: Target, options?: Timeout): Promise<void>;
  hover(target: Target, options?: Timeout): Promise<void>;
  type(target: Target, text: string, options?: Timeout): Promise<void>;
  /** `type` without key events. */
  fill(target: Target, text: string, options?: Timeout): Promise<void>;
  scroll(target: Target, options?: Timeout): Promise<void>;
  scroll(direction: "down" | "up", pixels?: number): Promise<void>;
  pressKey(key: string, modifiers?: number): Promise<void>;
  select(target: Target, value: string | string[], options?: Timeout): Promise<void>;
  upload(target: Target, files: string[] | string, options?: Timeout): Promise<void>;
  dialog(accept?: boolean, text?: string): Promise<void>;
  fetch(url: string | URL, options?: FetchOptions): Promise<any>;
  find(text: string, role?: string): Promise<Found[]>;
  /** The open page's cookies. With a URL among the tap's hosts, returns that URL's cookies, which needs a browser. */
  cookies(url?: string | URL): Promise<Cookie[]>;
  download(url: string | URL, options: { save: true }): Promise<{ path: string; bytes: number; sha256: string }>;
  download(url: string | URL, options?: FetchOptions): Promise<any>;
  waitFor(target: Target | number, timeout?: number | Timeout): Promise<void>;
  waitForNetwork(timeout?: number, idle?: number): Promise<void>;
  ssrState(name?: string): Promise<any>;
  storage(type?: "local" | "session"): Promise<Record<string, string>>;

  /** Waits for a response to one of the page's API calls. A string pattern is part of the URL; `*` is a wildcard. */
  waitForResponse(pattern: string | RegExp, options?: Timeout): Promise<{ url: string; status: number; body: any }>;
  /** The page's own API calls since the last `nav`. */
  network(): Promise<Call[]>;
  /** The response to the API call with this id. */
  network(id: number): Promise<{ url: string; status: number; body: any }>;
  /** A pruned snapshot, whose `@N` refs serve as targets. */
  state(
    target?: Target,
    options?: { full?: boolean; part?: number },
  ): Promise<{ url: string; title: string; part: number; parts: number; text: string }>;
  /**
   * Converts HTML to Markdown. Links are resolved against `base`, or else against the open page. `main` keeps only the
   * main content.
   */
  markdown(html: string, options?: { base?: string | URL; main?: boolean }): Promise<string>;
  /**
   * Parses XML and returns its root element, or null for other text. Small errors in a feed, such as a bare `&`, are
   * repaired.
   */
  xml(text: string): Promise<Element | null>;
  /**
   * Collects rows page by page. `next` returns `{rows, next}`, or an array if pages are only numbered. The result ends
   * before the first row for which `until` is true.
   */
  paginate<T = Row>(
    next: (cursor: any, number: number) => Promise<{ rows: T[]; next: unknown } | T[]>,
    options?: { until?: (row: T) => unknown; maxPages?: number },
  ): Promise<T[]>;
  /** Holds back every run's requests to the origin of `url`, where an API asks for a pause in its reply. */
  backOff(url: string | URL, seconds: number): Promise<void>;
  /** Reads a list over its pages. `args` fills the plan's placeholders, and gives `pages`, `all` and `limit`. */
  list(plan: ListPlan, args?: Args): Promise<Row[]>;
  /** Reads one row. `args` fills the plan's placeholders, or gives a `url` in their place. */
  record(plan: RecordPlan, args?: Args): Promise<Row>;
  /** Takes a plan's steps. If one sends a write, it waits for the site's answer, and fails unless that is a success. */
  perform(plan: StepsPlan, args?: Args): Promise<{ done: boolean; url: string | null; message: string | null }>;
  /** Sends later calls to a window that the page has opened: the newest, one by its address or title, or `opener`. */
  window(which?: string, options?: Timeout): Promise<{ url: string; title: string }>;
}
