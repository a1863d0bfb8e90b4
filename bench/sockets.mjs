// Peers on bare sockets, which leave the cores to the runtime under test.
import { createHash } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { createServer } from "node:net";
import { addAbortSignal } from "node:stream";

/** @typedef {import("node:net").Socket} Socket */

/** A workload's `around` that listens on loopback. @param {number} port @param {(socket: Socket) => unknown} serve */
export const server = (port, serve) => async () => {
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  const listener = createServer({ noDelay: true }, (socket) => serve(addAbortSignal(ended.signal, socket).on("error", () => {})));
  await once(listener.listen(port, "127.0.0.1"), "listening");
  return () => {
    ended.abort();
    return once(listener.close(), "close");
  };
};

/** Writes data, and digests the bytes that are expected back. @param {Socket} to @param {Buffer} data @param {number} expected */
export async function exchange(to, data, expected, from = to) {
  const digest = createHash("sha1");
  to.write(data);
  for await (const part of from.iterator({ destroyOnReturn: false })) {
    digest.update(part);
    if ((expected -= part.length) <= 0) break;
  }
  return digest.digest("hex");
}
