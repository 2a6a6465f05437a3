// `fetch`, over the host's one HTTP client.
import { core, ops } from "../ops.js";
import { Request, Response } from "./messages.js";

/** @import { Incoming, Outgoing } from "../host.js" */

/**
 * @param {Request} request
 * @param {string} [page] The page whose script makes it.
 * @returns {Promise<Outgoing>}
 */
export async function outgoing(request, page) {
  const { url, method, redirect, credentials } = request;
  const body = request.isSafe ? null : await request.bytes();
  return { url, method, headers: [["accept", "*/*"], ...request.headers], body, redirect, credentials, page };
}

/**
 * @param {Request} request
 * @param {string} [page]
 */
export async function send(request, page) {
  const { signal } = request;
  const message = await outgoing(request, page);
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
export function respond(reply) {
  const { url, redirected, charset } = reply;
  return Object.assign(new Response(reply.body, reply), { url, redirected, charset });
}

/**
 * @param {unknown} input
 * @param {Record<string, any>} [init]
 */
export async function fetch(input, init) {
  return respond(await send(new Request(input, init)));
}
