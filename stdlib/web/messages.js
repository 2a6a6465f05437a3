// `Request` and `Response`. A body is held whole: the host has already read it, under its limit on size.
import { TapError } from "../error.js";
import { FormData, multipart } from "./form-data.js";
import { Headers } from "./headers.js";

/** @typedef {Uint8Array<ArrayBuffer> | Blob | ReadableStream | null} Content */

/**
 * A body's content, and the type that it implies.
 * @param {unknown} body
 * @returns {[Content, string?]}
 */
function extractBody(body) {
  /** @param {unknown} text */
  const encode = (text) => new TextEncoder().encode(String(text));
  if (body === null || body === undefined) return [null];
  if (body instanceof ArrayBuffer) return [new Uint8Array(body)];
  if (ArrayBuffer.isView(body)) {
    return [new Uint8Array(/** @type {ArrayBuffer} */ (body.buffer), body.byteOffset, body.byteLength)];
  }
  if (body instanceof URLSearchParams) return [encode(body), "application/x-www-form-urlencoded;charset=UTF-8"];
  if (body instanceof FormData) return extractBody(multipart(body));
  if (typeof body === "object" && body instanceof Blob) return [body, body.type];
  if (typeof body === "object" && body instanceof ReadableStream) return [body];
  return [encode(body), "text/plain;charset=UTF-8"];
}

/**
 * Reads a body's private content, for the subclasses.
 * @type {(message: Body) => Content}
 */
let contentOf;

class Body {
  /** @type {Content} */
  #content;
  bodyUsed = false;
  /** The charset that the server declared. Unlike in a browser, `text()` decodes with it. */
  charset = "utf-8";

  static {
    contentOf = (message) => message.#content;
  }

  /**
   * @param {unknown} body
   * @param {import("./headers.js").HeadersInit} [headers]
   */
  constructor(body, headers) {
    const [content, type] = extractBody(body);
    this.#content = content;
    this.headers = new Headers(headers);
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  get body() {
    if (this.#content instanceof Uint8Array) this.#content = new Blob([this.#content]);
    if (this.#content instanceof Blob) this.#content = this.#content.stream();
    return this.#content;
  }

  async bytes() {
    if (this.bodyUsed) throw new TypeError("the body has already been read");
    const content = this.#content;
    if (content === null) return new Uint8Array();
    this.bodyUsed = true;
    if (content instanceof Uint8Array) return content;
    const blob = content instanceof Blob ? content : new Blob(await Array.fromAsync(content));
    return new Uint8Array(await blob.arrayBuffer());
  }

  async arrayBuffer() {
    return (await this.bytes()).slice().buffer;
  }

  async blob() {
    return new Blob([await this.bytes()], { type: this.headers.get("content-type") ?? "" });
  }

  async text() {
    return this.#decode(await this.bytes(), this.charset);
  }

  /** Servers that declare Latin-1 by default still send their JSON as UTF-8, as JSON's own standard demands. */
  async jsonText() {
    return this.#decode(await this.bytes(), this.charset === "windows-1252" ? "utf-8" : this.charset);
  }

  /**
   * @param {Uint8Array} bytes
   * @param {string} charset
   */
  #decode(bytes, charset) {
    // Invalid bytes are tolerated in an error response, which is not data, and which a tap may only want to quote.
    const decoder = new TextDecoder(charset, { fatal: !(this instanceof Response) || this.ok });
    try {
      return decoder.decode(bytes);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      const message = `the reply has bytes that are not valid ${charset.toUpperCase()}`;
      const hint = "If you know its charset, decode it with new TextDecoder(charset).decode(await response.bytes()).";
      throw new TapError("unsupported", message, hint);
    }
  }

  async json() {
    return JSON.parse(await this.jsonText());
  }
}

export class Request extends Body {
  /**
   * @param {unknown} input
   * @param {Record<string, any> | null} [options]
   */
  constructor(input, options) {
    const [base, init] = [input instanceof Request ? input : undefined, options ?? {}];
    super(init.body ?? (base && contentOf(base)), init.headers ?? base?.headers);
    /** @type {string} */
    this.url = base?.url ?? String(input);
    /** @type {string} */
    this.method = String(init.method ?? base?.method ?? "GET").toUpperCase();
    /** @type {string} */
    this.redirect = init.redirect ?? base?.redirect ?? "follow";
    /** @type {string} */
    this.credentials = init.credentials ?? base?.credentials ?? "same-origin";
    /** @type {AbortSignal | undefined} */
    this.signal = init.signal ?? base?.signal;
    if (this.isSafe && contentOf(this)) throw new TypeError(`a ${this.method} request cannot have a body`);
  }

  get isSafe() {
    return this.method === "GET" || this.method === "HEAD";
  }

  clone() {
    return new Request(this);
  }
}

export class Response extends Body {
  url = "";
  redirected = false;
  type = "basic";

  /**
   * @param {unknown} [body]
   * @param {{status?: number, statusText?: string, headers?: import("./headers.js").HeadersInit}} [init]
   */
  constructor(body, { status = 200, statusText = "", headers } = {}) {
    super(body, headers);
    this.status = status;
    this.statusText = statusText;
  }

  /**
   * @param {unknown} value
   * @param {ConstructorParameters<typeof Response>[1]} [init]
   */
  static json(value, init) {
    const response = new Response(JSON.stringify(value), init);
    response.headers.set("content-type", "application/json");
    return response;
  }

  get ok() {
    return this.status >= 200 && this.status < 300;
  }

  clone() {
    const { url, redirected, charset } = this;
    return Object.assign(new Response(contentOf(this), this), { url, redirected, charset });
  }
}
