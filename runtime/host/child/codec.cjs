// The values on the pipe; ../wire.go describes the format.
const { EventEmitter } = require("node:events");
const { types } = require("node:util");

const [UNDEFINED, NULL, FALSE, TRUE, INT, FLOAT, STRING, BIGINT, BUFFER, DATE, ARRAY, OBJECT, SEEN, MAP, SET, REGEXP, ERROR, TYPED, LENT, RETURNED, INSTANCE] =
  Array(21).keys();
const MAX_DEPTH = 1000;
// Up to this length, a loop copies ASCII sooner than a call into Node.js does.
const SHORT = 24;

/**
 * @typedef {object} Handles
 * @property {(value: object) => number} lend gives one of our objects an id
 * @property {(id: number) => unknown} ours
 * @property {(id: number, callable: boolean) => object} borrow makes a stand-in for one of duckflow's
 * @property {(value: object) => number | undefined} theirs the id behind a stand-in
 */

/** What a native node can read of a live object. @param {any} value */
function describe(value) {
  const fields = Object.fromEntries(
    ["method", "url", "originalUrl", "path", "ip", "headers", "params", "query", "cookies", "body", "id", "remoteAddress", "remotePort"]
      .map((key) => [key, value instanceof EventEmitter ? /** @type {any} */ (value)[key] : undefined])
      .filter(([, field]) => field !== undefined && typeof field !== "function"),
  );
  const printable = !(value instanceof EventEmitter) && typeof value.toJSON === "function";
  return JSON.stringify({ fields, json: printable ? value : fields, text: printable ? String(value) : `[${value.constructor?.name ?? "Object"}]` });
}

class Writer {
  bytes = Buffer.allocUnsafe(1 << 16);
  length = 0;
  /** @type {Map<object, number>} */
  #seen = new Map();

  /** @param {Handles} handles */
  constructor(handles) {
    this.handles = handles;
  }

  /** Adds a record, or nothing if it throws. @param {unknown[]} values */
  record(values) {
    const start = this.length;
    try {
      this.#byte(values.length);
      for (const value of values) this.#value(value, 0);
    } catch (error) {
      this.length = start;
      throw error;
    } finally {
      if (this.#seen.size > 0) this.#seen = new Map();
    }
  }

  /** Starts again at an offset, and lets go of the room that a large message took. @param {number} length */
  reset(length) {
    if (this.bytes.length > 1 << 22) this.bytes = Buffer.allocUnsafe(1 << 16);
    this.length = length;
  }

  /** @param {number} count */
  #reserve(count) {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(2 * this.bytes.length, this.length + count));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }

  /** @param {number} byte */
  #byte(byte) {
    this.#reserve(9);
    this.bytes[this.length++] = byte;
  }

  /** @param {number} tag @param {number} count */
  #counted(tag, count) {
    this.#byte(tag);
    this.length = this.bytes.writeUInt32LE(count >>> 0, this.length);
  }

  /** @param {number} tag @param {number} number */
  #float(tag, number) {
    this.#byte(tag);
    this.length = this.bytes.writeDoubleLE(number, this.length);
  }

  /** @param {number} tag @param {string} text */
  #text(tag, text) {
    this.#reserve(9 + (text.length < 4096 ? 3 * text.length : Buffer.byteLength(text)));
    const { bytes } = this;
    const start = this.length + 5;
    let size = 0;
    if (text.length <= SHORT) {
      for (let code; size < text.length && (code = text.charCodeAt(size)) < 128; size++) bytes[start + size] = code;
    }
    if (size < text.length) size = bytes.write(text, start);
    this.#counted(tag, size);
    this.length += size;
  }

  /** @param {number} tag @param {Uint8Array} bytes */
  #bytes(tag, bytes) {
    this.#counted(tag, bytes.length);
    this.#reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** @param {any} value @param {number} depth */
  #value(value, depth) {
    switch (typeof value) {
      case "string":
        return this.#text(STRING, value);
      case "number":
        return Object.is(value | 0, value) ? this.#counted(INT, value) : this.#float(FLOAT, value);
      case "boolean":
        return this.#byte(value ? TRUE : FALSE);
      case "bigint":
        return this.#text(BIGINT, String(value));
      case "object":
      case "function":
        if (value === null) return this.#byte(NULL);
        return this.#repeats(value) || this.#object(value, depth + 1);
      default:
        return this.#byte(UNDEFINED);
    }
  }

  /** Writes a reference if the record already has the object. @param {object} value */
  #repeats(value) {
    const index = this.#seen.get(value);
    if (index === undefined) this.#seen.set(value, this.#seen.size);
    else this.#counted(SEEN, index);
    return index !== undefined;
  }

  /** @param {any} value @param {number} depth */
  #object(value, depth) {
    if (depth > MAX_DEPTH) throw new RangeError(`the message is nested more than ${MAX_DEPTH} levels deep`);
    const id = this.handles.theirs(value);
    if (id !== undefined) return this.#counted(RETURNED, id);
    if (Array.isArray(value)) return this.#list(ARRAY, value, depth);
    // A function node has an Object.prototype of its own.
    const prototype = Object.getPrototypeOf(value);
    const classId = prototype && this.handles.theirs(prototype);
    if (classId) {
      this.#byte(INSTANCE);
      this.#counted(RETURNED, classId);
      return this.#properties(value, depth);
    }
    if (prototype === null || Object.getPrototypeOf(prototype) === null) return this.#properties(value, depth);
    if (types.isUint8Array(value)) return this.#bytes(BUFFER, value);
    if (types.isDate(value)) return this.#float(DATE, value.getTime());
    if (types.isMap(value)) return this.#list(MAP, [...value].flat(), depth);
    if (types.isSet(value)) return this.#list(SET, [...value], depth);
    if (types.isRegExp(value)) {
      this.#text(REGEXP, value.source);
      return this.#text(STRING, value.flags);
    }
    if (types.isTypedArray(value) || types.isArrayBuffer(value)) {
      this.#text(TYPED, value[Symbol.toStringTag]);
      return this.#bytes(BUFFER, ArrayBuffer.isView(value) ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value));
    }
    if (types.isNativeError(value)) {
      for (const [tag, text] of /** @type {const} */ ([[ERROR, value.name], [STRING, value.message], [STRING, value.stack ?? ""]])) this.#text(tag, String(text));
      return this.#properties(value, depth, Object.hasOwn(value, "cause") ? [...new Set([...Object.keys(value), "cause"])] : undefined);
    }
    // Only an instance that is plain data can be put together again from its properties.
    if (typeof value === "function" || value instanceof EventEmitter || value.toJSON || value.then || value.hasRef || Object.keys(value).length === 0) {
      return this.#lend(value);
    }
    this.#byte(INSTANCE);
    this.#counted(LENT, this.handles.lend(prototype));
    return this.#properties(value, depth);
  }

  /** @param {object} value */
  #lend(value) {
    let description = "{}";
    try {
      description = describe(value);
    } catch {
      // It travels all the same, with nothing for native nodes to read.
    }
    this.#counted(LENT, this.handles.lend(value));
    this.#text(STRING, description);
  }

  /** @param {number} tag @param {unknown[]} items @param {number} depth */
  #list(tag, items, depth) {
    const { length } = items;
    this.#counted(tag, length);
    for (let i = 0; i < length; i++) this.#value(items[i], depth);
  }

  /** @param {any} object @param {number} depth @param {string[]} keys */
  #properties(object, depth, keys = Object.keys(object)) {
    this.#counted(OBJECT, keys.length);
    for (const key of keys) {
      this.#text(STRING, key);
      this.#value(object[key], depth);
    }
  }
}

class Reader {
  #at = 0;
  /** @type {unknown[]} */
  #seen = [];

  /** @param {Buffer} bytes @param {Handles} handles */
  constructor(bytes, handles) {
    this.bytes = bytes;
    this.handles = handles;
  }

  get ended() {
    return this.#at >= this.bytes.length;
  }

  /** @returns {any[]} */
  record() {
    this.#seen = [];
    return this.#items([], this.bytes[this.#at++]);
  }

  #count() {
    return this.bytes.readUInt32LE((this.#at += 4) - 4);
  }

  #float() {
    return this.bytes.readDoubleLE((this.#at += 8) - 8);
  }

  #text() {
    const size = this.#count();
    return this.bytes.toString("utf8", this.#at, (this.#at += size));
  }

  /** @template T @param {T} object */
  #keep(object) {
    this.#seen.push(object);
    return object;
  }

  /** @param {unknown[]} items @param {number} count */
  #items(items, count) {
    for (let i = 0; i < count; i++) items.push(this.#value());
    return items;
  }

  /** @param {any} object @param {boolean} plain whether assigning can meet no setter but that of __proto__ */
  #properties(object, plain) {
    for (let count = this.#count(); count > 0; count--) {
      const key = this.#value();
      const value = this.#value();
      if (plain && key !== "__proto__") object[key] = value;
      else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
    }
    return object;
  }

  #bytes() {
    const size = this.#count();
    return this.bytes.subarray(this.#at, (this.#at += size));
  }

  /** @returns {any} */
  #value() {
    const tag = this.bytes[this.#at++];
    switch (tag) {
      case STRING: return this.#text();
      case INT: return this.#count() | 0;
      case OBJECT: return this.#properties(this.#keep({}), true);
      case FLOAT: return this.#float();
      case UNDEFINED: return undefined;
      case NULL: return null;
      case FALSE: return false;
      case TRUE: return true;
      case ARRAY: return this.#items(this.#keep([]), this.#count());
      case BIGINT: return BigInt(this.#text());
      case BUFFER: return this.#keep(Buffer.from(this.#bytes()));
      case DATE: return this.#keep(new Date(this.#float()));
      case SEEN: return this.#seen[this.#count()];
      case REGEXP: return this.#keep(new RegExp(this.#text(), this.#value()));
      case RETURNED: return this.#keep(this.handles.ours(this.#count()));
      case LENT: return this.#keep(this.handles.borrow(this.#count(), this.#value()));
      default: return this.#rare(tag);
    }
  }

  /** @param {number} tag */
  #rare(tag) {
    if (tag === MAP || tag === SET) {
      const collection = this.#keep(tag === MAP ? new Map() : new Set());
      const items = this.#items([], this.#count());
      if (collection instanceof Set) items.forEach((item) => collection.add(item));
      else for (let i = 0; i < items.length; i += 2) collection.set(items[i], items[i + 1]);
      return collection;
    }
    if (tag === TYPED) {
      const name = this.#text();
      this.#at++;
      const { buffer } = new Uint8Array(this.#bytes());
      return this.#keep(name === "ArrayBuffer" ? buffer : new (Reflect.get(globalThis, name))(buffer));
    }
    let object;
    if (tag === ERROR) {
      const name = this.#text();
      object = Object.defineProperty(new Error(this.#value()), "name", { value: name, writable: true, configurable: true });
      object.stack = this.#value();
    } else if (tag === INSTANCE) {
      object = Object.create(this.bytes[this.#at++] === LENT ? this.handles.borrow(this.#count(), false) : /** @type {object} */ (this.handles.ours(this.#count())));
    } else {
      throw new Error(`the pipe has a value of the unknown kind ${tag}`);
    }
    this.#at++;
    return this.#properties(this.#keep(object), false);
  }
}

module.exports = { Reader, Writer };
