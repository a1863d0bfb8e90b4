// One node. To Node-RED's Node class this is the flow that the node is in, so
// all that the node sends or reports comes here, and goes on to duckflow.
const { format } = require("node:util");
const { Inbox } = require("./inbox.cjs");

/**
 * @typedef {object} Spec
 * @property {number} key tells a node from its predecessor with the same id
 * @property {{id: string, type: string} & Record<string, any>} config
 * @property {Record<string, unknown>} [credentials]
 * @property {{id: string, name: string, path: string, subflow: boolean}} flow
 * @property {Spec[]} [twins] the native config nodes that it names
 */

/** @param {unknown} value */
function toText(value) {
  try {
    return typeof value === "object" && String(value) === "[object Object]" ? format(value) : String(value);
  } catch {
    return format(value);
  }
}

class Hosted {
  /** Node-RED's node, once it is made. @type {any} */
  node;
  made = false;
  /** For a twin, the nodes that use it. @type {Set<Hosted> | undefined} */
  users;
  #watched = false;
  #current = 0;

  /** @param {Spec} spec @param {import("./nodes.cjs").Nodes} nodes */
  constructor(spec, nodes) {
    this.spec = spec;
    this.key = spec.key;
    this.nodes = nodes;
    this.pipe = nodes.pipe;
    this.inbox = new Inbox((event, serial) => this.pipe.emit(event, this.key, serial));
    this.context = nodes.contexts.of(spec.config.id);
    // What nodes read of their flow.
    this.TYPE = spec.flow.subflow ? "subflow" : "flow";
    this.id = spec.flow.id;
    this.path = spec.flow.path;
    this.flow = { id: spec.flow.id, label: spec.flow.name };
    this.subflowDef = this.subflowInstance = { id: spec.flow.id, name: spec.flow.name, env: [] };
  }

  /** @param {number} serial @param {boolean} watched whether a complete node is watching @param {object} msg */
  receive(serial, watched, msg) {
    const { node, nodes } = this;
    if (!node) return this.pipe.emit("error", this.key, serial, "the node could not start", undefined, msg);
    this.#watched = watched;
    const callsDone = node._expectedDoneCount > 0;
    // A batch job must not end while a node that never says "done" is still at work.
    const awaited = callsDone || nodes.batch;
    if (awaited) this.inbox.add(msg, serial, callsDone && nodes.batch);
    this.#current = serial;
    node.receive(msg);
    this.#current = 0;
    nodes.contexts.endTurn();
    if (awaited) this.inbox.delivered(msg);
    else this.pipe.emit("done", this.key, serial);
  }

  /** @param {{msg: object, source: {port: number}, destination: {id: string}}[]} sends one for each wire */
  send(sends) {
    this.nodes.contexts.beforeSend();
    const { wires } = this.node ?? this.spec.config;
    for (const { msg, source, destination } of sends) {
      if (destination.id !== wires[source.port][0]) continue;
      const cause = this.#current || this.inbox.causeOf(msg);
      try {
        this.pipe.emit("send", this.key, cause, source.port, msg);
      } catch (error) {
        this.pipe.emit("error", this.key, 0, `the message cannot leave Node.js: ${error}`, undefined, {});
      }
    }
    if (this.nodes.batch && !(this.node?._expectedDoneCount > 0)) {
      for (const { msg } of sends) {
        const serial = this.inbox.take(msg);
        if (serial) this.pipe.emit("done", this.key, serial);
      }
    }
  }

  /** @param {unknown} _node @param {object} msg */
  handleComplete(_node, msg) {
    const serial = this.inbox.take(msg);
    this.nodes.contexts.beforeSend();
    if (serial || this.#watched) this.pipe.emit("done", this.key, serial, this.#watched ? msg : undefined);
  }

  /** @param {unknown} _node @param {unknown} error @param {object} msg */
  handleError(_node, error, msg) {
    const serial = this.inbox.take(msg);
    this.nodes.contexts.beforeSend();
    try {
      this.pipe.emit("error", this.key, serial, toText(error), error, msg);
    } catch {
      this.pipe.emit("error", this.key, serial, toText(error), undefined, {});
    }
    return true;
  }

  /** @param {unknown} _node @param {object} status */
  handleStatus(_node, status) {
    if (!this.users) this.pipe.emit("status", this.key, status);
  }

  /** @param {{level: number, msg: unknown}} line */
  log({ level, msg }) {
    this.pipe.emit("log", this.key, level, toText(msg));
  }

  /** @param {string} name */
  getSetting(name) {
    return this.pipe.ask("env", this.spec.config.id, name);
  }

  /** @param {"flow" | "global"} scope */
  getContext(scope) {
    return Reflect.get(this.context, scope);
  }

  /** @param {string} id */
  getNode(id) {
    return this.nodes.find(id);
  }

  /** duckflow looks in the groups when it is asked for a variable. */
  getGroupNode() {}
}

module.exports = { Hosted, toText };
