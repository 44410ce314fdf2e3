/** @import { Call } from "./client.js" */
import { pause, Problem, send } from "./client.js";
import { session } from "./session.js";

/** The pause before each repeat of a request. */
const PAUSES_MS = [250, 500, 1000, 2000];

const RISK = "The request may have been written, and trying again could write it twice";

/** Whether the request may have been written all the same. @param {Problem} problem */
function leavesDoubt({ status, body }) {
  return status === 0 || (status >= 500 && body?.outcome !== "not-written");
}

/** Whether the server found fault with the request itself, and so wrote no attempt at it. @param {Problem} problem */
function refusesForGood({ status, body }) {
  return [400, 404, 413, 422].includes(status) && body?.code && body.code !== "producer-not-found";
}

/** Leaves out what a missing answer says about the outcome. @param {Problem} problem */
function causeOf({ status, message }) {
  return status === 0 ? "The server does not answer." : message;
}

/**
 * Writes requests one after the other, each once however often it is sent: see
 * docs/exactly-once.md. Its producer has no name, so any key that may write may open it.
 */
export class Writer {
  /** While this is true the last request may have been written, and must be the next one too. */
  inDoubt = false;
  /** @type {{ producer: string, epoch: number, sequence: number } | null} */
  #next = null;
  #repeating;

  /**
   * @param {() => boolean} wanted once this is false, no further request is sent
   * @param {(cause: string | null) => void} repeating is told why it tries again, and null once it has stopped
   */
  constructor(wanted, repeating) {
    this.wanted = wanted;
    this.#repeating = repeating;
  }

  /** @param {Call} call @returns {Promise<any>} the answer */
  async write(call) {
    const wasOpen = this.#next !== null;
    try {
      this.#next ??= await this.#open();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.body?.code === "limit-exceeded") return this.#writeUnnumbered(call, error);
      throw new Error(`${causeOf(error)} No record was sent.`, { cause: error });
    }
    try {
      const answer = await this.#insist({ ...call, query: { ...call.query, ...this.#next } });
      this.#next.sequence++;
      this.inDoubt = false;
      return answer;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.body?.code === "producer-not-found") {
        const doubted = this.inDoubt;
        this.#next = null;
        this.inDoubt = false; // No repeat can settle it any more.
        if (doubted) throw new Error(`${RISK}, since its producer has ended.`, { cause: error });
        if (wasOpen) return this.write(call);
      }
      if (refusesForGood(error)) this.inDoubt = false;
      if (!this.inDoubt) throw error;
      const advice = "While this dialog is open, trying again cannot write it twice.";
      throw new Error(`${causeOf(error)} The request may have been written. ${advice}`, {
        cause: error,
      });
    }
  }

  /** Frees the producer's place. If that fails, the producer expires. */
  async close() {
    if (!this.#next || !session.caller) return;
    await send({ method: "DELETE", path: `v1/producers/${this.#next.producer}` }).catch(() => {});
  }

  async #open() {
    try {
      const opened = await this.#insist({ method: "POST", path: "v1/producers", json: {} });
      return { producer: opened.producer, epoch: opened.epoch, sequence: opened.nextSequence };
    } finally {
      this.inDoubt = false; // Opening writes no record.
    }
  }

  /** @param {Call} call */
  async #insist(call) {
    try {
      for (let repeats = 0; ; repeats++) {
        try {
          return await this.#send(call);
        } catch (error) {
          if (!(error instanceof Problem)) throw error;
          this.inDoubt ||= leavesDoubt(error);
          const worthRepeating = leavesDoubt(error) || error.status === 503;
          if (!worthRepeating || repeats === PAUSES_MS.length) throw error;
          this.#repeating(causeOf(error));
        }
        await pause(PAUSES_MS[repeats]);
      }
    } finally {
      this.#repeating(null);
    }
  }

  /** @param {Call} call @param {Problem} refusal of a producer */
  async #writeUnnumbered(call, refusal) {
    try {
      return await this.#send(call);
    } catch (error) {
      if (!(error instanceof Problem && leavesDoubt(error))) throw error;
      throw new Error(`${causeOf(error)} ${RISK}, since it has no producer. ${refusal.message}`, {
        cause: error,
      });
    }
  }

  /** @param {Call} call */
  #send(call) {
    if (!this.wanted()) throw new Error("Cancelled. Nothing more was sent.");
    return send(call, { wanted: this.wanted });
  }
}
