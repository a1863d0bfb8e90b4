// A load generator on bare sockets, since Node's HTTP client would be slower than the server.
import { connect } from "node:net";

/**
 * Sends GET requests, one at a time on each connection, and returns the body that all answered.
 * Each reply must be small enough to come in one piece.
 * @param {number} port @param {string} path @param {number} count @param {number} connections
 * @returns {Promise<string>}
 */
export async function hammer(port, path, count, connections) {
  const request = Buffer.from(`GET ${path} HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\n\r\n`);
  const bodies = new Set();
  let sent = 0;
  await Promise.all(Array.from({ length: connections }, () => new Promise((resolve, reject) => {
    const socket = connect(port, "127.0.0.1").setEncoding("latin1").on("error", reject).on("close", resolve);
    const next = () => (sent++ < count ? socket.write(request) : socket.end());
    socket.on("connect", next).on("data", (/** @type {string} */ reply) => {
      bodies.add(reply.slice(9, 13) + reply.slice(reply.indexOf("\r\n\r\n") + 4));
      next();
    });
  })));
  return [...bodies].join("\n");
}
