// `fetch`, over the host's one HTTP client.
import { effects, isWrite } from "../effects.js";
import { requireFlagsBeforeWrite } from "../flags.js";
import { core, ops } from "../ops.js";
import { leaveToBrowser } from "../stored-login.js";
import { Request, Response } from "./messages.js";

/** @import { Incoming, Outgoing } from "../host.js" */
/** @typedef {Partial<Pick<Outgoing, "page" | "forOpenPage">>} Sender */

/** How much of a request's body `paginate` compares, to tell one page's request from another's. */
const COMPARED_BYTES = 4096;

/**
 * Converts a request for the host, and records it in `effects`.
 * @param {Request} request
 * @param {Sender} [sender]
 * @returns {Promise<Outgoing>}
 */
export async function toOutgoing(request, { page, forOpenPage = false } = {}) {
  const { url, method, redirect, credentials } = request;
  if (isWrite(method)) {
    leaveToBrowser(`a ${method} request`);
    requireFlagsBeforeWrite();
  }
  const body = request.isSafe ? null : await request.bytes();
  effects.requests += 1;
  effects.lastRequest = `${url} ${body?.subarray(0, COMPARED_BYTES)}`;
  const headers = /** @type {[string, string][]} */ ([["accept", "*/*"], ...request.headers]);
  return { url, method, headers, body, redirect, credentials, page, forOpenPage };
}

/**
 * @param {Request} request
 * @param {Sender} [sender]
 */
export async function send(request, sender) {
  const { signal } = request;
  const message = await toOutgoing(request, sender);
  signal?.throwIfAborted();
  const handle = ops.op_cancel_handle();
  const abort = () => core.tryClose(handle);
  signal?.addEventListener("abort", abort);
  try {
    return await ops.op_fetch(message, handle);
  } catch (error) {
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener("abort", abort);
    abort();
  }
}

/** @param {Incoming} reply */
export function toResponse(reply) {
  const { url, redirected, charset } = reply;
  return Object.assign(new Response(reply.body, reply), { url, redirected, charset });
}

/**
 * @param {unknown} input
 * @param {Record<string, any>} [init]
 */
export async function fetch(input, init) {
  return toResponse(await send(new Request(input, init)));
}
