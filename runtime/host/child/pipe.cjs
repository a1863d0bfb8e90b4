// The three pipes to duckflow: its commands, our events, and its answers to what we must wait for.
const { readSync, writeSync } = require("node:fs");
const { Socket } = require("node:net");
const { Reader, Writer } = require("./codec.cjs");

const [COMMANDS, EVENTS, ANSWERS] = [3, 4, 5];
const HEADER = 4;
const BATCH = 1 << 15;

/** @param {number} size */
function readAnswer(size) {
  const bytes = Buffer.allocUnsafe(size);
  for (let at = 0, count; at < size; at += count) {
    if ((count = readSync(ANSWERS, bytes, at, size - at, null)) === 0) process.exit(0);
  }
  return bytes;
}

/** @typedef {import("./codec.cjs").Handles} Handles */

/** @implements {Handles} */
class Pipe {
  #out = new Writer(this);
  #scheduled = false;
  /** @type {Map<number, unknown>} */
  #lent = new Map();
  #lastLent = 0;
  /** @type {WeakMap<object, number>} */
  #borrowed = new WeakMap();
  #collector = new FinalizationRegistry((id) => this.emit("release", id));

  constructor() {
    this.#out.reset(HEADER);
  }

  /** Queues an event for the next batch. @param {...unknown} event */
  emit(...event) {
    this.#out.record(event);
    if (this.#out.length >= BATCH) {
      this.flush();
    } else if (!this.#scheduled) {
      this.#scheduled = true;
      setImmediate(() => {
        this.#scheduled = false;
        this.flush();
      });
    }
  }

  /** It blocks while duckflow is behind, which is what slows a source down. */
  flush() {
    const { bytes, length } = this.#out;
    if (length === HEADER) return;
    bytes.writeUInt32LE(length - HEADER);
    this.#out.reset(HEADER);
    try {
      for (let at = 0; at < length; ) at += writeSync(EVENTS, bytes, at, length - at);
    } catch {
      process.exit(0); // duckflow has gone.
    }
  }

  /** Waits for duckflow's answer, or throws its error. @param {...unknown} question @returns {any} */
  ask(...question) {
    this.#out.record(["ask", ...question]);
    this.flush();
    const [answer, failure] = new Reader(readAnswer(readAnswer(HEADER).readUInt32LE()), this).record();
    if (failure) throw new Error(failure);
    return answer;
  }

  /**
   * Obeys commands in order, waiting for those that return a promise, until duckflow closes the pipe.
   * @param {Record<string, (...args: any[]) => unknown>} commands
   */
  async serve(commands) {
    /** @type {Buffer[]} */
    let chunks = [];
    let [size, wanted] = [0, HEADER];
    for await (const chunk of new Socket({ fd: COMMANDS, writable: false })) {
      chunks.push(chunk);
      if ((size += chunk.length) < wanted) continue;
      let bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
      while (bytes.length >= (wanted = HEADER + (bytes.length < HEADER ? 0 : bytes.readUInt32LE()))) {
        for (const reader = new Reader(bytes.subarray(HEADER, wanted), this); !reader.ended; ) {
          const [name, ...args] = reader.record();
          const unfinished = commands[name](...args);
          if (unfinished) await unfinished;
        }
        bytes = bytes.subarray(wanted);
      }
      [chunks, size] = [bytes.length > 0 ? [bytes] : [], bytes.length];
    }
  }

  /** @param {object} value */
  lend(value) {
    this.#lastLent = (this.#lastLent % 0x7fffffff) + 1;
    this.#lent.set(this.#lastLent, value);
    return this.#lastLent;
  }

  /** @param {number} id */
  ours(id) {
    return this.#lent.get(id);
  }

  /** @param {number} id */
  release(id) {
    this.#lent.delete(id);
  }

  /** @param {object} value */
  theirs(value) {
    return this.#borrowed.get(value);
  }

  /** A stand-in does each thing by asking duckflow. @param {number} id @param {boolean} callable */
  borrow(id, callable) {
    /** @type {ProxyHandler<object>} */
    const traps = {
      get: (_, key, self) => (typeof key === "string" ? this.ask("get", self, key) : undefined),
      has: (_, key) => typeof key === "string" && this.ask("has", standIn, key),
      set: (_, key, value, self) =>
        self === standIn ? this.ask("put", self, key, value) : Reflect.defineProperty(self, key, { value, enumerable: true, writable: true, configurable: true }),
      ownKeys: () => this.ask("ownKeys", standIn),
      getOwnPropertyDescriptor: (_, key) =>
        this.ask("ownKeys", standIn).includes(key) ? { value: this.ask("get", standIn, key), enumerable: true, writable: true, configurable: true } : undefined,
      apply: (_, self, args) => this.ask("apply", standIn, self, args),
    };
    /** @type {object} */
    const standIn = new Proxy(callable ? () => {} : {}, traps);
    this.#borrowed.set(standIn, id);
    this.#collector.register(standIn, id);
    return standIn;
  }
}

module.exports = { Pipe };
