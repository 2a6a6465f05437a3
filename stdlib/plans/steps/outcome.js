// Waits for a site's answer to a write, and decides whether it took it. A status of 200 proves nothing, since most forms
// refuse with one. Where nothing shows either way, the outcome is unknown.
import { now } from "../../clock.js";
import { TapError } from "../../error.js";
import { callsAreIdle } from "../../operations/idle.js";
import { evaluate, sleep } from "../../operations/primitives.js";
import { ops } from "../../ops.js";
import { errorIn } from "../data-pages.js";
import { leavesOf } from "../paths.js";
import { planRun } from "../run-state.js";
import { refuseWall } from "../site.js";
import { fillText } from "../template.js";
import {
  answerLines,
  changeBetween,
  complaints,
  fits,
  isUsersWrite,
  nameOfRequest,
  objections,
  oneLine,
  quotation,
  routeOf,
  soundsBad,
} from "./answers.js";
import { lookAtPage } from "./in-page.js";

/** @import { Look, Message, Submission, Success } from "../../steps.js" */
/** @import { Args } from "../../tap.js" */
/** @import { Change } from "./answers.js" */
/** @import { Step } from "./take.js" */

/**
 * In milliseconds after the site has answered: when the page has had time to object, and when to stop waiting for it to
 * show the success. A page that is still loading gets until `longest`.
 */
const AFTER_ANSWER = { settled: 500, patience: 4000, longest: 15_000 };
const [INTERVAL, TIME_RESERVE] = [80, 1500];

/** Returns undefined while the page navigates. @returns {Promise<Look | undefined>} */
export const look = () => evaluate(lookAtPage).catch((error) => (error.lost ? undefined : Promise.reject(error)));

/** @param {string[]} words */
export const refusal = (words) => new TapError("refused", `the site refused it: ${quotation(words)}`);

/** What an API's reply says is wrong, if anything. @param {Submission} submission */
async function complaintOfApi({ call, status }) {
  const body = call === null ? null : await ops.op_response_body(call).catch(() => null);
  let data;
  try {
    data = JSON.parse(body ?? "");
  } catch {
    return Number(status) >= 400 && body && !body.includes("</") ? [oneLine(body)] : [];
  }
  const nested = leavesOf(data?.data).filter(
    ({ path }) => /^(user)?errors$/i.test(String(path[1])) && path.at(-1) === "message",
  );
  if (nested.length) return nested.map(({ value }) => String(value));
  const stated = Object.keys(data?.errors ?? { none: 0 }).length > 0 && errorIn(data);
  if (Number(status) < 400 && !stated) return [];
  const texts = leavesOf(data)
    .map(({ value }) => value)
    .filter((value) => typeof value === "string" && /\S\s\S/.test(value));
  return texts.length || !stated ? texts : [stated];
}

export class Outcome {
  /** The messages of every look, since one may have gone by the next. @type {Map<string, Message>} */
  #messages = new Map();

  /**
   * @param {Step} step
   * @param {{before: Look | undefined, began: number, success: Success | undefined, args: Args, values: unknown[]}} context A step that is
   *   not the last to send has no `success`.
   */
  constructor(step, { before, began, success, args, values }) {
    this.step = step;
    this.before = before;
    this.began = began;
    this.success = success;
    this.args = args;
    /** All that was entered. */
    this.values = values;
  }

  /** The step's writes, or undefined where the runtime cannot see them. */
  async #writes() {
    const all = (await ops.op_submissions())?.filter(({ began }) => began >= this.began);
    const expected = all?.filter(
      (it) => !it.isQuery && it.method !== "SEND" && fits(this.step.plan.sends ?? "", nameOfRequest(it)),
    );
    return expected?.length ? expected : all?.filter((it) => isUsersWrite(it, this.values));
  }

  /** @param {Look} after */
  #changeTo(after) {
    for (const message of after.messages) this.#messages.set(message.text, message);
    const isUsual = (/** @type {string} */ text) => this.success?.despite?.some((pattern) => fits(pattern, text));
    const messages = [...this.#messages.values()].filter(({ text }) => !isUsual(text));
    return changeBetween(this.before, { ...after, messages, lines: after.lines.filter((line) => !isUsual(line)) });
  }

  /** The message that says that it was taken. @param {Change} change */
  #confirmation({ messages, lines }) {
    const { message } = this.success ?? {};
    const texts = [
      ...messages.filter(({ tone }) => tone !== "bad"),
      ...lines.map((text) => ({ text, href: undefined })),
    ];
    const isLearned = (/** @type {string} */ text) =>
      message !== undefined &&
      fits(message, text) &&
      soundsBad(text, this.values) === soundsBad(fillText(message, this.args), this.values);
    return texts.find(({ text }) => isLearned(text));
  }

  /** Whether the page has done as it did when it was forged, its message aside. @type {(after: Look, change: Change) => Promise<boolean>} */
  async #looksTaken(after, { lines, links, messages }) {
    const { message, url, shows, closes } = this.success ?? {};
    const isShown =
      shows !== undefined &&
      [...lines, ...links.map(({ text }) => text)].some(
        (text) => fits(shows, text, this.args) && !soundsBad(text, this.values),
      );
    const isPraised = messages.some(({ tone }) => tone === "good");
    const isThere = url !== undefined && after.url !== this.before?.url && fits(url, routeOf(after.url));
    if (message !== undefined) return isPraised || (isShown && (isThere || url === undefined));
    if (url !== undefined) return isThere || isPraised;
    if (shows !== undefined) return isShown || isPraised;
    return !closes || !(await this.step.isPresent());
  }

  /** @type {(after: Look, change: Change) => {done: true, url: string | null, message: string | null}} */
  #row(after, change) {
    const said = this.#confirmation(change) ?? change.messages.find(({ tone }) => tone === "good");
    const { url, shows } = this.success ?? {};
    const isRecordsPage = url?.includes("*") && change.hasMoved && fits(url, routeOf(after.url));
    const named = change.links.filter(({ text }) => shows !== undefined && fits(shows, text, this.args));
    const address = isRecordsPage ? after.url : ((named.length === 1 ? named[0].href : undefined) ?? said?.href);
    return { done: true, url: address ?? null, message: said?.text ?? null };
  }

  /** Throws if the site's reply says that the write failed. @type {(write: Submission, change: Change) => Promise<void>} */
  async #refuseFailure(write, change) {
    const { status } = write;
    const own = await complaintOfApi(write);
    if (Number(status) < 400 && !own.length) return;
    const shown = complaints(change, this.values);
    const words = [...shown, ...own.filter((text) => !quotation(shown).includes(text))];
    const said = words.length ? words : [...answerLines(change), `${nameOfRequest(write)} answered ${status}`];
    if (status === 401) throw new TapError("login_required", `the site wants a sign-in: ${quotation(said)}`);
    if (Number(status) < 500) throw Object.assign(refusal(said), { status });
    throw new TapError(
      "outcome_unknown",
      `${nameOfRequest(write)} answered ${status}, and may have taken effect: ${quotation(said)}`,
    );
  }

  /** @type {(after: Look, change: Change, writes: Submission[] | undefined) => Promise<TapError>} */
  async #doubt(after, change, writes) {
    await refuseWall();
    const words = complaints(change, this.values);
    if (words.length) return refusal(words);
    if (!writes?.length && after.invalid) return refusal([after.invalid]);
    const said = quotation(change.messages.length ? change.messages.map(({ text }) => text) : answerLines(change));
    const what =
      writes?.length === 0 ? `${this.step} was seen to send nothing` : "the page does not show the success that it did";
    return new TapError("outcome_unknown", said ? `${what}, and says: ${said}` : what);
  }

  /** Returns the run's row, or throws. */
  async decide() {
    for (let answeredAt = now(); ; await sleep(INTERVAL)) {
      const [writes, isLate] = [await this.#writes(), now() > planRun.deadline - TIME_RESERVE];
      const isOpen = writes?.some((write) => write.isOpen) ?? !(await callsAreIdle(0, 1));
      if (isOpen && isLate)
        throw new TapError("outcome_unknown", "the site had not answered the write when the time was up");
      const after = isOpen ? undefined : await look();
      if (!after) {
        answeredAt = now();
        continue;
      }
      const [change, waited] = [this.#changeTo(after), now() - answeredAt];
      const isSettled = isLate || waited > AFTER_ANSWER.settled;
      if (!isSettled) continue;
      // A request that was refused and sent again, with a new token, counts as its last try.
      for (const tries of Map.groupBy(writes ?? [], nameOfRequest).values())
        await this.#refuseFailure(tries[tries.length - 1], change);
      const isLost = writes?.some(({ status, method }) => status === null && method !== "SEND");
      const isSent = writes?.length !== 0 || this.step.plan.sends === "GET";
      if (isSent && this.#confirmation(change)) return this.#row(after, change);
      const objected = objections(change, this.values);
      if (objected.length && !isLost && !change.messages.some(({ tone }) => tone === "good")) {
        await refuseWall();
        throw refusal(objected);
      }
      const hasDoubt =
        isLost || (!change.hasMoved && !this.success?.shows && complaints(change, this.values).length > 0);
      if (isSent && !hasDoubt && (await this.#looksTaken(after, change))) {
        await refuseWall();
        return this.#row(after, change);
      }
      if (isLost) throw new TapError("outcome_unknown", "the write got no answer");
      const isQuiet = waited > AFTER_ANSWER.patience && (await callsAreIdle(AFTER_ANSWER.settled, 1));
      if (isLate || isQuiet || waited > AFTER_ANSWER.longest || (!isSent && after.invalid))
        throw await this.#doubt(after, change, writes);
    }
  }
}
