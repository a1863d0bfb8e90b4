// The messages that one node has been given and has not finished with.

// duckflow counts an unfinished message as backlog, but some nodes never call
// done, or not for every message. These bound what that can hold up.
const PATIENCE = 5_000;
const BATCH_PATIENCE = 60_000;
const MAX_OVERTAKEN = 1000;
const MAX_SLOW = 2048;

/** @typedef {{serial: number, at: number}} Entry */

class Inbox {
  /** Counted as backlog, oldest first. @type {Map<object, Entry>} */
  #waiting = new Map();
  /** Not counted, but still failed if this process dies. @type {Map<object, Entry>} */
  #slow = new Map();
  #stalled = false;
  #lastFinished = { serial: 0, at: 0 };
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #patience = PATIENCE;

  /** @param {(event: "done" | "slow", serial: number) => void} tell */
  constructor(tell) {
    this.tell = tell;
  }

  /** @param {object} msg @param {number} serial @param {boolean} patient */
  add(msg, serial, patient) {
    this.#patience = patient ? BATCH_PATIENCE : PATIENCE;
    this.#waiting.set(msg, { serial, at: Date.now() });
    this.#timer ??= setInterval(() => this.#review(), 500);
  }

  /** Follows add, once the node has had its turn with the message. @param {object} msg */
  delivered(msg) {
    if (this.#stalled) this.#giveUp(msg);
  }

  /** The message that something sent now most likely comes of, or 0. @param {object} msg */
  causeOf(msg) {
    return (this.#waiting.get(msg) ?? this.#slow.get(msg) ?? this.#waiting.values().next().value)?.serial ?? 0;
  }

  /** Takes a message out, and returns its serial number, or 0. @param {object} msg */
  take(msg) {
    const entry = this.#waiting.get(msg) ?? this.#slow.get(msg);
    if (!entry) return 0;
    if (!this.#waiting.delete(msg)) this.#slow.delete(msg);
    this.#stalled = false;
    this.#lastFinished = { serial: entry.serial, at: Date.now() };
    return entry.serial;
  }

  close() {
    clearInterval(this.#timer);
  }

  /** @param {object} msg */
  #giveUp(msg) {
    const entry = this.#waiting.get(msg);
    if (!entry) return;
    this.#waiting.delete(msg);
    if (this.#slow.size < MAX_SLOW) this.#slow.set(msg, entry);
    this.tell(this.#slow.has(msg) ? "slow" : "done", entry.serial);
  }

  #review() {
    const limit = Date.now() - this.#patience;
    const crowded = this.#waiting.size > MAX_OVERTAKEN;
    for (const [msg, { serial, at }] of this.#waiting) {
      const overtaken = serial < this.#lastFinished.serial;
      this.#stalled ||= at < limit && this.#lastFinished.at < limit;
      if (this.#stalled || (overtaken && (crowded || at < limit))) this.#giveUp(msg);
    }
    if (this.#waiting.size === 0) this.#timer = void clearInterval(this.#timer);
  }
}

module.exports = { Inbox };
