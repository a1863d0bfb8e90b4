// Preloaded into Node-RED, whose UDP nodes have no setting for the address that they bind.
const { Socket } = require("node:dgram");

const { bind } = Socket.prototype;
Object.assign(Socket.prototype, {
  /** @param {number | string | import("node:dgram").BindOptions} at @param {() => void} [bound] */
  bind(at, bound) {
    return bind.call(this, { ...(typeof at === "object" ? at : { port: Number(at) }), address: "127.0.0.1" }, bound);
  },
});
