// Node, flow and global context, all of which duckflow holds.
const { Writer } = require("./codec.cjs");

/** @typedef {import("./pipe.cjs").Pipe} Pipe */
/** @typedef {[id: string, scope: number, store: string, key: string]} Place */

const [NODE, FLOW, GLOBAL] = [0, 1, 2];

/** @param {string} key */
const rootOf = (key) => key.split(/[.[]/, 1)[0];

/** @param {unknown} value @returns {boolean} */
const isModule = (value) => typeof value === "function" || Object.values(value ?? {}).some((member) => typeof member === "function");

class Contexts {
  /**
   * Code often changes a stored object in place, without setting it again. So
   * the objects that it has got or set in this turn are watched for changes.
   * @type {{place: Place, value: object, print: Buffer, sent: boolean}[]}
   */
  #watched = [];

  /** @param {Pipe} pipe @param {Record<string, unknown>} globals functionGlobalContext @param {any} util Node-RED's */
  constructor(pipe, globals, util) {
    this.pipe = pipe;
    this.util = util;
    this.modules = Object.fromEntries(Object.entries(globals).filter(([, value]) => isModule(value)));
    this.printer = new Writer({ lend: () => 1, theirs: (value) => pipe.theirs(value), ours: () => {}, borrow: () => ({}) });
  }

  /** What node.context() returns. @param {string} id */
  of(id) {
    const global = Object.assign(this.#scope(id, GLOBAL), this.modules);
    return Object.defineProperties(this.#scope(id, NODE), { flow: { value: this.#scope(id, FLOW) }, global: { value: global } });
  }

  /** Saves what has changed, for the nodes that a message is about to reach. */
  beforeSend() {
    for (const entry of this.#watched) {
      if (!entry.sent) this.#save(entry);
      entry.sent = true;
    }
  }

  /** Saves what has changed, and stops watching. */
  endTurn() {
    if (this.#watched.length > 0) this.#watched.splice(0).forEach((entry) => this.#save(entry));
  }

  /** @param {object} value */
  #print(value) {
    this.printer.reset(0);
    this.printer.record([value]);
    return this.printer.bytes.subarray(0, this.printer.length);
  }

  /** @param {{place: Place, value: object, print: Buffer}} entry */
  #save(entry) {
    const print = this.#print(entry.value);
    if (print.equals(entry.print)) return;
    entry.print = Buffer.from(print);
    this.pipe.emit("set", ...entry.place, entry.value);
  }

  /** @param {Place} place @param {unknown} value */
  #watch(place, value) {
    if (typeof value !== "object" || value === null) return value;
    if (this.#watched.length === 0) setImmediate(() => this.endTurn());
    this.#watched.push({ place, value, print: Buffer.from(this.#print(value)), sent: false });
    return value;
  }

  /** @param {Place} place */
  #overlapping([, scope, , key]) {
    return this.#watched.filter(({ place }) => place[1] === scope && rootOf(place[3]) === rootOf(key));
  }

  /** @param {Place} place */
  #get(place) {
    if (place[1] === GLOBAL && Object.hasOwn(this.modules, rootOf(place[3]))) return this.util.getObjectProperty(this.modules, place[3]);
    for (const entry of this.#overlapping(place)) {
      if (entry.place.every((part, i) => part === place[i])) return entry.value;
      this.#save(entry);
    }
    return this.#watch(place, this.pipe.ask("context", ...place));
  }

  /** @param {Place} place @param {unknown} value */
  #set(place, value) {
    if (place[1] === GLOBAL) delete this.modules[place[3]];
    const replaced = this.#overlapping(place);
    replaced.filter((entry) => entry.value !== value).forEach((entry) => this.#save(entry));
    this.#watched = this.#watched.filter((entry) => !replaced.includes(entry));
    this.pipe.emit("set", ...place, value);
    this.#watch(place, value);
  }

  /** @param {string} id @param {number} scope */
  #scope(id, scope) {
    /**
     * Each method takes a store and a callback last, and both are optional.
     * @param {any[]} rest @param {(store: string) => unknown} work @param {boolean} spread whether the result is one for each key
     */
    const call = (rest, work, spread = false) => {
      const callback = rest.find((argument) => typeof argument === "function");
      const store = typeof rest[0] === "string" ? rest[0] : "";
      if (!callback) return work(store);
      let result;
      try {
        result = work(store);
      } catch (error) {
        return void callback(error);
      }
      callback(undefined, ...(spread ? /** @type {unknown[]} */ (result) : [result]));
    };
    /** @param {string} store @param {unknown} key @returns {Place} */
    const place = (store, key) => {
      if (typeof key !== "string" || key === "") throw new Error("Invalid context key");
      return [id, scope, store, key];
    };
    /** @type {Record<string, (...args: any[]) => unknown>} */
    const methods = {
      get: (key, ...rest) =>
        call(rest, (store) => (Array.isArray(key) ? key.map((each) => this.#get(place(store, each))) : this.#get(place(store, key))), Array.isArray(key)),
      set: (key, value, ...rest) =>
        call(rest, (store) => {
          if (!Array.isArray(key)) return this.#set(place(store, key), value);
          const values = Array.isArray(value) ? value : [value];
          key.forEach((each, i) => this.#set(place(store, each), i < values.length ? values[i] : null));
        }),
      keys: (...rest) => call(rest, (store) => this.pipe.ask("keys", id, scope, store)),
    };
    return Object.defineProperties({}, Object.fromEntries(Object.entries(methods).map(([name, value]) => [name, { value }])));
  }
}

module.exports = { Contexts };
