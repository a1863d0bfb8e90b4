// A Mosquitto on loopback, and MQTT 3.1.1 clients on bare sockets that leave the cores to the runtime under test.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./runtime.mjs";

/** @param {number} type @param {...(Buffer | number[])} parts */
function packet(type, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const length = [];
  for (let rest = body.length; length.length === 0 || rest > 0; rest >>= 7) length.push((rest & 127) | (rest > 127 ? 128 : 0));
  return Buffer.concat([Buffer.from([type, ...length]), body]);
}

/** @param {string} text */
const prefixed = (text) => Buffer.concat([Buffer.from([0, text.length]), Buffer.from(text)]);

/** A PUBLISH for each payload. @param {string} topic @param {0 | 1} qos @param {string[]} payloads */
export const publishes = (topic, qos, payloads) => Buffer.concat(payloads.map((payload, i) => {
  const id = (i % 65535) + 1;
  return packet(0x30 | (qos << 1), prefixed(topic), qos ? [id >> 8, id & 255] : [], Buffer.from(payload));
}));

/** @param {number} port @param {string} [subscription] */
export async function client(port, subscription) {
  const socket = connect(port, "127.0.0.1");
  socket.write(packet(0x10, prefixed("MQTT"), [4, 2, 0, 0], prefixed("")));
  await once(socket, "data");
  if (subscription) {
    socket.write(packet(0x82, [0, 1], prefixed(subscription), [0]));
    await once(socket, "data");
  }
  return socket;
}

/** Returns what stops it. @param {number} port @param {number} window the most unacknowledged messages that a client is sent */
export async function startBroker(port, window) {
  const dir = mkdtempSync(join(tmpdir(), "duckflow-broker-"));
  writeFileSync(join(dir, "conf"), `listener ${port} 127.0.0.1\nallow_anonymous true\nmax_inflight_messages ${window}\nmax_queued_messages 10000000\nset_tcp_nodelay true\n`);
  const broker = spawn("mosquitto", ["-c", join(dir, "conf")], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  await once(broker, "spawn");
  let log = "";
  broker.stderr.on("data", (data) => (log += data));
  while (!log.includes("running")) {
    if (broker.exitCode !== null) throw new Error(log);
    await sleep(10);
  }
  return async () => {
    broker.kill();
    await once(broker, "exit");
    rmSync(dir, { recursive: true });
  };
}

export const brokerPort = await freePort();
