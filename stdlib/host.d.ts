// What the Rust host gives the stdlib. The ops are in `runtime/engine/src/ops`.
import type { LoginSigns, Submission } from "./steps.js";
import type { Cookie } from "./tap.js";

/** The host's `Error`, as it is serialized. */
export interface ErrorData {
  code: string;
  message: string;
  hint: string;
  status?: number;
  steps?: string[];
  location?: object;
}

/** A position in a function that ran in the page, counted from the start of its source. */
export interface ScriptPosition {
  source: string;
  line: number;
  column: number;
}

export interface KernelCapabilities {
  runtime: string;
  kernel: string[];
  /** Whether the page's own scripts run, as they do in a browser. */
  scripts: boolean;
  /** Whether the host tracks the page's write requests that are still unanswered. */
  tracksWrites: boolean;
  /** The optional capabilities, from `runtime/kernel/src/optional.rs`. */
  overrides: Record<"cookies" | "dialog" | "upload" | "waitForNetwork" | "traffic" | "steps", boolean>;
}

/** A request for the host's HTTP client. */
export interface Outgoing {
  url: string;
  method: string;
  headers: [string, string][];
  body: Uint8Array | null;
  redirect: string;
  credentials: string;
  /** The URL of the page whose script makes the request. */
  page?: string;
  /** Whether the request is sent on behalf of whichever page is open. */
  forOpenPage: boolean;
}

/** A response from the host's HTTP client. */
export interface Incoming {
  url: string;
  redirected: boolean;
  status: number;
  statusText: string;
  headers: [string, string][];
  body: Uint8Array<ArrayBuffer>;
  charset: string;
  /** The error, if the response is a login page, a bot challenge or an error status instead of data. */
  fault: ErrorData | null;
}

export type Evaluated = { outcome: "text"; text: string } | { outcome: "lost" } | { outcome: "dialog" };

/** A `fetch` or an `XMLHttpRequest` that a browser has seen. */
export interface ApiCall {
  id: number;
  method: string;
  url: string;
  /** When the request started, in milliseconds since 1970. */
  began: number;
  /** Whether the tap's own script made it. */
  byTap: boolean;
  headers: Record<string, string>;
  /** The names of the headers that carry credentials. */
  credentials: string[];
  body: string | null;
  status: number | null;
  type: string | null;
  finished: boolean;
  fault: ErrorData | null;
}

/** A static page, as it was downloaded. */
export interface Markup {
  url: string;
  contentType: string;
  charset: string;
  source: Uint8Array;
}

/** What the host gives a run. `Input` in `runtime/engine/src/lib.rs` explains each field. */
export interface Input {
  args: Record<string, any>;
  rows: Record<string, any>[] | null;
  undeclared: { name: string; error: ErrorData; mustBeNamed: boolean }[];
  writes: boolean;
  postIsWrite: boolean;
  isTrial: boolean;
  storedPages: Record<string, PageTokens> | null;
  awaitsLateChanges: boolean;
  minTimeout: number;
  given: string[];
  timeLeft: number | null;
  dryRun: boolean;
  clockShift: number;
  logins: { origin: string; signs: LoginSigns }[] | null;
}

export interface Ops {
  op_log(text: string): void;
  op_progress(status: string): void;
  op_settings(): {
    userAgent: string;
    hasLocales: boolean;
    maxRows: number;
    maxFound: number;
    frameDepth: number;
    /** How long to wait for a frame to answer, in seconds. */
    frameWait: number;
    /** The longest that `paginate` waits before it retries a rate-limited page, in seconds. */
    pagingWait: number;
  };
  op_quote_unsafe_integers(json: string): string;
  op_fields_read(source: string, position: number): [names: string[], isOpen: boolean];
  op_cancel_handle(): number;

  op_eval(script: { source: string; frame: string[]; yields: boolean; byTap: boolean }): Promise<Evaluated>;
  op_pointer(event: { x: number; y: number; action: string }): Promise<void>;
  op_keyboard(event: { key: string; action: string; modifiers: number }): Promise<void>;
  op_nav(to: { url: string; lazy?: boolean }): Promise<{ url: string; status: number | null }>;
  op_add_rows(json: string): void;
  op_wait(milliseconds: number): Promise<void>;
  op_screenshot(shot: { fullPage: boolean }): Promise<string>;
  op_tap(site: string, name: string, args: string): Promise<string>;
  op_capabilities(): KernelCapabilities;
  op_stop_before(step: string, details?: string): Promise<never>;
  op_begin_rehearsal(): boolean;

  op_cookies(url: string | null): Promise<Cookie[]>;
  op_dialog(answer: { accept: boolean; text?: string }): Promise<void>;
  op_upload(input: { source: string; frame: string[] }, names: string[]): Promise<void>;
  op_wait_until_idle(wait: { timeout: number; idle: number; callsOnly: boolean }): Promise<boolean>;
  op_requests(): Promise<ApiCall[]>;
  op_response_body(id: number): Promise<string | null>;
  op_document_info(): Promise<{ firstUrl: string | null; scripts: number; postedAt: number | null } | null>;
  op_submissions(): Promise<Submission[] | null>;
  op_switch_window(which: string | null): Promise<{ url: string; title: string } | null>;
  op_add_step(step: string): Promise<void>;
  op_wall(): Promise<ErrorData | null>;

  op_is_named_file(name: string): boolean;
  op_read_file(name: string): Promise<{ name: string; type: string; base64: string }>;

  op_fetch(request: Outgoing, abort: number): Promise<Incoming>;
  op_back_off(url: string, seconds: number): Promise<void>;
  op_save(request: Outgoing): Promise<{ path: string; bytes: number; sha256: string }>;

  op_markdown(html: string, options: { base: string | null; main: boolean }): Promise<string>;

  op_page_load(): Markup;
  op_page_cookie(): string;
  op_page_set_cookie(line: string): void;
  op_page_note(what: string): void;
  op_page_note_uncertainty(uncertainty: { reason: string; resources: string }): void;
  op_page_check_text(): void;

  op_dom_parse(document: number, source: Uint8Array, syntax: "page" | "html" | "xml"): string;
  op_dom_use(document: number): boolean;
  op_dom_step(node: number, step: number): number;
  op_dom_children(node: number, elementsOnly: boolean): number[];
  op_dom_type(node: number): number;
  op_dom_name(node: number): [string, string, string];
  op_dom_attributes(node: number): [string, string, string, string][];
  op_dom_attribute(node: number, name: string): string | null;
  op_dom_text(node: number): string;
  op_dom_markup(node: number, outer: boolean): string;
  op_dom_select(node: number, selector: string, all: boolean): number[] | null;
  op_dom_matches(node: number, selector: string): number;
}

/** The parts of `Deno.core` that the stdlib uses. */
export interface Core {
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array): string;
  ops: Ops;
  loadExtScript(specifier: string): Record<string, any>;
  registerErrorBuilder(name: string, build: (message: string) => Error): void;
  setUnhandledPromiseRejectionHandler(handle: (promise: Promise<unknown>, reason: unknown) => boolean): void;
  setHandledPromiseRejectionHandler(handle: (promise: Promise<unknown>) => void): void;
  setReportExceptionCallback(report: (error: unknown) => void): void;
  tryClose(resource: number): void;
}

/** What a signed-in page held when a browser last left it. */
export interface PageTokens {
  storage: Record<string, string>;
  /** The credential headers that it sent, by the origin that they went to. */
  headers: Record<string, Record<string, string>>;
}
