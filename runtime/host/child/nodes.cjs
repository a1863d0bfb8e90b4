// The nodes that run here. duckflow decides which are made and closed, and when.
const { setImmediate: nextTurn, setTimeout: sleep } = require("node:timers/promises");
const { Contexts } = require("./context.cjs");
const { Hosted, toText } = require("./hosted.cjs");

/** @typedef {import("./hosted.cjs").Spec} Spec */

const CLOSE_TIMEOUT = 10_000;

/** A send is passed on for the first wire of an output alone, so that one must not repeat. @param {string[][]} wires */
const distinct = (wires) => wires.map((ids) => [...new Set(ids)]);

class Nodes {
  /** @type {Map<number, Hosted>} */
  byKey = new Map();
  /** @type {Map<string, Hosted>} */
  #byId = new Map();
  /** The deployed nodes, among them those that are about to restart. @type {Map<string, Spec["config"]>} */
  #configs = new Map();
  /** @type {Set<Promise<void>>} */
  #closing = new Set();

  /** @param {import("./pipe.cjs").Pipe} pipe @param {import("./runtime.cjs").NodeRed} red @param {boolean} batch */
  constructor(pipe, red, batch) {
    this.pipe = pipe;
    this.red = red;
    this.batch = batch;
    this.contexts = new Contexts(pipe, red.settings.functionGlobalContext ?? {}, red.util);
    red.Node.prototype.context = function () {
      return this._flow.context;
    };
    red.nodes.getNode = (/** @type {string} */ id) => this.find(id);
    red.nodes.eachNode = (/** @type {(config: object) => void} */ visit) => this.#configs.forEach((config) => visit(config));
    const { addCredentials, deleteCredentials } = red.nodes;
    /** @param {string} id @param {object} [fields] */
    this.setCredentials = async (id, fields) => (fields ? addCredentials(id, fields) : deleteCredentials(id));
    red.nodes.addCredentials = red.nodes.deleteCredentials = (/** @type {string} */ id, /** @type {object} */ fields) => {
      pipe.emit("credentials", id, JSON.stringify(fields ?? null));
      return this.setCredentials(id, fields);
    };
  }

  /** RED.nodes.getNode. It makes a config node that has not had its turn yet. @param {string} id */
  find(id) {
    const hosted = this.#byId.get(id);
    if (!hosted) return [...this.#byId.values()].find((inner) => inner.id === id && inner.TYPE === "subflow") ?? null;
    if (!hosted.spec.config.wires) this.#make(hosted);
    return hosted.node ?? null;
  }

  /** @param {Spec[]} specs */
  async start(specs) {
    if (specs.length === 0) return;
    await Promise.all(this.#closing);
    for (const id of this.#configs.keys()) if (!this.#byId.has(id)) this.#configs.delete(id);
    const added = specs.map((spec) => this.#add(spec));
    this.#noteUsers();
    for (const hosted of added.filter(({ spec }) => spec.config.type === "function")) {
      await this.red.registry.checkFlowDependencies([hosted.spec.config]).catch((/** @type {any[]} */ faults) => {
        hosted.made = true;
        this.#fail(hosted, faults.map(({ module, error }) => `the module "${module.spec}" cannot be loaded: ${error.message}`).join("; "));
      });
    }
    this.#announce("flows:starting");
    for (const hosted of added) if (!hosted.spec.config.wires) this.#make(hosted);
    for (const hosted of added) this.#make(hosted);
    await nextTurn();
    this.#announce("flows:started", "nodes-started");
  }

  /** @param {number} key @param {string[][]} wires */
  rewire(key, wires) {
    const hosted = this.byKey.get(key);
    if (hosted) hosted.spec.config.wires = distinct(wires);
    hosted?.node?.updateWires(hosted.spec.config.wires);
  }

  /** @param {number} key @param {boolean} removed */
  close(key, removed) {
    const hosted = /** @type {Hosted} */ (this.byKey.get(key));
    if (removed) this.#configs.delete(hosted.spec.config.id);
    if (this.#closing.size === 0) this.#announce("flows:stopping");
    const closing = this.#remove(hosted, removed).then(() => {
      this.#closing.delete(closing);
      if (this.#closing.size === 0) this.#announce("flows:stopped", "nodes-stopped");
      this.contexts.endTurn();
      this.pipe.emit("closed", key);
    });
    this.#closing.add(closing);
  }

  /** @param {Hosted} hosted @param {boolean} removed */
  async #remove(hosted, removed) {
    await nextTurn(); // A closing node may look at which others are left.
    await this.#stop(hosted, removed);
    for (const twin of this.#byId.values()) {
      if (twin.users?.delete(hosted) && twin.users.size === 0) await this.#stop(twin, removed);
    }
    this.byKey.delete(hosted.key);
  }

  /** @param {Spec} spec */
  #add(spec) {
    const hosted = new Hosted(spec, this);
    if (spec.config.wires) spec.config.wires = distinct(spec.config.wires);
    this.byKey.set(spec.key, hosted);
    this.#byId.set(spec.config.id, hosted);
    this.#configs.set(spec.config.id, spec.config);
    for (const twinSpec of spec.twins ?? []) {
      const twin = this.#byId.get(twinSpec.config.id) ?? new Hosted(twinSpec, this);
      (twin.users ??= new Set()).add(hosted);
      this.#byId.set(twinSpec.config.id, twin);
    }
    return hosted;
  }

  #noteUsers() {
    for (const config of this.#configs.values()) if (!config.wires) config._users = [];
    for (const config of this.#configs.values()) {
      for (const [field, value] of Object.entries(config)) if (field !== "id") this.#configs.get(value)?._users?.push(config.id);
    }
  }

  /** @param {Hosted} hosted */
  #make(hosted) {
    if (hosted.made) return;
    hosted.made = true;
    const { registry } = this.red;
    const { config, credentials } = hosted.spec;
    const savedId = config._alias ?? config.id;
    try {
      const Type = registry.get(config.type);
      if (typeof Type !== "function") {
        throw new Error(Type ? "a subflow that is published as a package cannot be hosted" : `the type did not load: ${this.red.faultOf(config.type)}`);
      }
      this.setCredentials(savedId, credentials);
      const hidden = { _flow: hosted, _module: registry.getNodeInfo(config.type), _path: `${hosted.path}/${savedId}` };
      const own = structuredClone(config);
      for (const [name, value] of Object.entries(hidden)) Object.defineProperty(own, name, { value, writable: true });
      hosted.node = new Type(own);
    } catch (error) {
      this.#fail(hosted, error instanceof Error ? error.message : toText(error));
    }
  }

  /** @param {Hosted} hosted @param {string} why */
  #fail(hosted, why) {
    if (hosted.users) this.pipe.emit("log", 0, this.red.log.WARN, `config node ${hosted.spec.config.id}: ${why}`);
    else this.pipe.emit("failed", hosted.key, why);
  }

  /** @param {Hosted} hosted @param {boolean} removed */
  async #stop(hosted, removed) {
    const { node, spec } = hosted;
    hosted.made = true;
    try {
      const late = sleep(CLOSE_TIMEOUT, undefined, { ref: false }).then(() => Promise.reject(new Error("it took too long")));
      await Promise.race([late, node?.close?.(removed)]);
    } catch (error) {
      hosted.log({ level: this.red.log.WARN, msg: `the node did not close: ${error}` });
    }
    hosted.inbox.close();
    if (this.#byId.get(spec.config.id) === hosted) this.#byId.delete(spec.config.id);
  }

  /** @param {...string} events */
  #announce(...events) {
    for (const event of events) {
      try {
        this.red.events.emit(event, { config: { flows: [...this.#configs.values()] }, type: "full" });
      } catch (error) {
        this.red.log.warn(`a listener for ${event} failed: ${error}`);
      }
    }
  }
}

module.exports = { Nodes };
