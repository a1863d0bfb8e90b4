// The network nodes and the Admin API.
import { createHash } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chain, endpoint, fn, onBoth } from "../flows.mjs";
import { freePort } from "../runtime.mjs";
import { exchange, server } from "../sockets.mjs";

/** @typedef {import("../runtime.mjs").FlowNode} FlowNode */
/** @typedef {import("../runtime.mjs").Runtime} Runtime */
/** @typedef {import("node:net").Socket} Socket */

const port = await freePort();
const probe = createSocket("udp4").bind(0, "127.0.0.1");
await once(probe, "listening");
const udp = { port: probe.address().port, ipv: "udp4", multicast: "false" };
probe.close();

/** @param {number} i */
const reading = (i) => JSON.stringify({ id: i, sensor: `sensor ${i % 10}`, value: (i % 997) / 10 });

/**
 * Keeps so many messages going round, from the first node to the last, until count have passed.
 * @param {number} count @param {number} width @param {...FlowNode} nodes
 */
const circuit = (count, width, ...nodes) => endpoint("run",
  fn(`return [Array.from({length: ${width}}, () => ({payload: '${reading(1)}\\n'}))];`),
  ...nodes,
  {
    ...fn(`const passed = ++flow.get('tally').count;
      if (passed <= ${count - width}) return [{payload: msg.payload}];
      if (passed === ${count}) return [null, {payload: msg.payload}];`),
    outputs: 2, wires: [["run-3"], [`run-${nodes.length + 4}`]],
  });

const streamed = 200_000;

/** @param {(text: string) => string} frame */
function stream(frame) {
  /** @type {Buffer | undefined} */
  let made;
  return () => (made ??= Buffer.from(Array.from({ length: streamed }, (_, i) => frame(reading(i))).join(""), "latin1"));
}

// A mask of zeros leaves the text as it is.
const frames = stream((text) => `\x81${String.fromCharCode(128 + text.length)}\0\0\0\0${text}`);

/** @param {Runtime} runtime */
async function echoFrames(runtime) {
  const socket = connect(runtime.port, "127.0.0.1");
  socket.write(`GET /echo HTTP/1.1\r\nHost: 127.0.0.1:${runtime.port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n` +
    `Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${Buffer.alloc(16).toString("base64")}\r\n\r\n`);
  await once(socket, "data");
  return exchange(socket.pause(), frames(), frames().length - 4 * streamed).finally(() => socket.destroy());
}

const lines = stream((text) => `${text}\n`);
/** The latest connection of a tcp in node. @type {Socket} */
let caller;

const body = reading(1);
const response = `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;

async function udpOnLoopback() {
  const { NODE_OPTIONS: before = "" } = process.env;
  process.env.NODE_OPTIONS = `${before} --require ${JSON.stringify(join(import.meta.dirname, "../loopback.cjs"))}`;
  return () => (process.env.NODE_OPTIONS = before);
}

/** Lines of ten nodes, of the kinds that flows have most. */
const large = Array.from({ length: 500 }, (_, line) => chain(`line${line}`,
  { type: "inject", props: [{ p: "payload" }], payload: "", payloadType: "date", repeat: "", once: false },
  ...[0, 1].flatMap((i) => [
    { type: "change", name: `tag ${line}`, rules: [{ t: "set", p: "topic", pt: "msg", to: `sensor/${line}/${i}`, tot: "str" }] },
    { type: "switch", property: "payload", propertyType: "msg", rules: [{ t: "gt", v: String(line), vt: "num" }], checkall: "true", outputs: 1 },
    fn(`const last = context.get('last') ?? 0;\ncontext.set('last', msg.payload);\nmsg.payload = (msg.payload - last) * ${line}.${i};\nreturn msg;`),
    { type: "template", field: "note", fieldType: "msg", syntax: "mustache", template: `Zoë's ${line}: {{payload}}`, output: "str" },
  ]),
  { type: "debug", active: true, tosidebar: true, complete: "payload" })).flat();

/** Deploys the running flows again, and waits until they answer: Node-RED replies before it starts them. @param {Runtime} runtime */
async function redeploy(runtime) {
  const mark = `/mark${++deploys}`;
  const added = JSON.stringify(chain("mark", { type: "http in", method: "get", url: mark }, { type: "http response" }));
  const reply = await fetch(`${runtime.url}/flows`, { method: "POST", headers: { "Content-Type": "application/json" }, body: `${largeText.slice(0, -1)},${added.slice(1)}` });
  if (!reply.ok) throw new Error(await reply.text());
  while (!(await runtime.get(mark).then(() => true, () => false))) await sleep(2);
  return String(reply.status);
}
let deploys = 0;
const largeText = JSON.stringify([{ id: "tab", type: "tab" }, ...large]);

const reads = 50;
const reply = Buffer.alloc(4 << 20);

/** Reads into one buffer, since fetch would take longer than the server. @param {Runtime} runtime */
async function readFlows(runtime) {
  let size = 0;
  const onread = { buffer: () => reply.subarray(size), callback: (/** @type {number} */ got) => (size += got) > 0 };
  for (let i = 0; i < reads; i++) {
    size = 0;
    const socket = connect({ port: runtime.port, host: "127.0.0.1", onread });
    socket.write(`GET /flows HTTP/1.0\r\nHost: 127.0.0.1:${runtime.port}\r\n\r\n`);
    await once(socket, "close");
  }
  return createHash("sha1").update(reply.subarray(reply.indexOf("\r\n\r\n"), size)).digest("hex");
}

/** @type {import("../run.mjs").Workload[]} */
export default [
  {
    ...onBoth("http request, 32 at once on kept connections", 2, {
      units: 2000,
      flow: circuit(2000, 32, { type: "http request", method: "GET", url: `http://127.0.0.1:${port}/`, ret: "obj", paytoqs: "ignore", persist: true }),
    }),
    around: server(port, (socket) => socket.on("data", () => socket.write(response))),
  },
  onBoth("websocket in to websocket out", 2, {
    units: streamed, drive: echoFrames,
    flow: [{ id: "listener", type: "websocket-listener", path: "/echo", wholemsg: "false" },
      ...chain("echo", { type: "websocket in", server: "listener" }, { type: "websocket out", server: "listener" })],
  }),
  {
    ...onBoth("tcp in, by line, to tcp out", 2, {
      units: streamed, before: () => sleep(300), drive: () => exchange(caller, lines(), lines().length),
      flow: chain("echo", { type: "tcp in", server: "client", host: "127.0.0.1", port, datamode: "stream", datatype: "utf8", newline: "\\n", trim: true },
        { type: "tcp out", beserver: "reply" }),
    }),
    around: server(port, (socket) => (caller = socket)),
  },
  ...[1, 32].map((width) => ({
    ...onBoth(`tcp request, ${width} at once`, 2, {
      units: 10_000,
      flow: circuit(10_000, width, { type: "tcp request", server: "127.0.0.1", port: String(port), out: "sit", ret: "string", splitc: " ", newline: "\\n", trim: true }),
    }),
    around: server(port, (socket) => socket.on("data", (data) => socket.write(data))),
  })),
  {
    ...onBoth("udp out to udp in, 64 at once", 2, {
      units: 50_000,
      prepare: (dir) => writeFileSync(join(dir, "settings.js"), 'module.exports = { socketHost: "127.0.0.1" };'),
      before: () => sleep(300), // Node-RED's udp out opens on a timer.
      flow: circuit(50_000, 64, { type: "udp out", addr: "127.0.0.1", ...udp, outport: "", wires: [] }, { type: "udp in", ...udp, datatype: "utf8" }),
    }),
    around: udpOnLoopback,
  },
  onBoth("Admin API: deploy 5,000 nodes", 2, { units: 1, flow: large, drive: redeploy }),
  onBoth("Admin API: read 5,000 nodes", 2, { units: reads, flow: large, drive: readFlows }),
];
