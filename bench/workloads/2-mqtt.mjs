import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { database, query, statementInFunction } from "../duckdb.mjs";
import { chain, endpoint, fn, onBoth } from "../flows.mjs";
import { brokerPort, client, publishes, startBroker } from "../mqtt.mjs";
import { exchange, server } from "../sockets.mjs";

/** @typedef {import("../runtime.mjs").Runtime} Runtime */

const broker = { id: "broker", type: "mqtt-broker", broker: "127.0.0.1", port: brokerPort, protocolVersion: "4", cleansession: true, keepalive: "600", autoConnect: true };
/** @param {number} qos */
const mqttIn = (qos) => ({ type: "mqtt in", broker: "broker", topic: "in", qos: String(qos), datatype: "utf8", inputs: 0 });

/** @param {number} count */
const readings = (count) => Array.from({ length: count }, (_, i) => JSON.stringify({ id: i, sensor: `sensor ${i % 10}`, value: (i % 997) / 10 }));
/** @template T @param {() => T} make @returns {() => T} */
const lazily = (make) => {
  /** @type {T | undefined} */
  let made;
  return () => (made ??= make());
};

// Nothing tells when a runtime has subscribed.
const subscribed = () => sleep(500);

/** @param {import("../runtime.mjs").Side} side @param {number} count @returns {import("../run.mjs").Contender} */
function logger(side, count) {
  const packets = lazily(() => publishes("in", 1, readings(count)));
  const store = side === "duckflow"
    ? [{ type: "duckdb insert", mydb: "db", table: "readings" }]
    : [statementInFunction("INSERT INTO readings VALUES (?, ?, ?)", "[msg.payload.id, msg.payload.sensor, msg.payload.value]")];
  return {
    side, units: count,
    flow: [
      broker, ...(side === "duckflow" ? [database()] : []),
      ...endpoint("setup", query(side, "CREATE OR REPLACE TABLE readings (id INTEGER, sensor VARCHAR, value DOUBLE); SELECT 1")),
      ...endpoint("run", fn("")).map((node) => (node.func === "" ? { ...node, wires: [[]] } : node)),
      ...chain("log", mqttIn(1), { type: "json", property: "payload", action: "obj" }, ...store,
        { ...fn(`if (++flow.get('tally').count === ${count}) return {};`), wires: [["run-3"]] }),
      ...endpoint("check", query(side, `SELECT count(DISTINCT id) = ${count} AND count(*) = ${count} AND bool_and(value = (id % 997) / 10) AS ok FROM readings`)),
    ],
    before: subscribed,
    async drive(runtime) {
      const stored = runtime.get("/run");
      const publisher = await client(brokerPort);
      await runtime.get("/ready");
      publisher.resume().write(packets());
      return stored.finally(() => publisher.destroy());
    },
  };
}

const relayed = 100_000;
const relayedIn = lazily(() => publishes("in", 0, readings(relayed)));

const relayedOut = () => relayedIn().length + relayed; // "out" is a letter longer than "in"
const relayFlow = [broker, ...chain("relay", mqttIn(0), { type: "change", rules: [{ t: "set", p: "topic", pt: "msg", to: "out", tot: "str" }] },
  { type: "mqtt out", broker: "broker", topic: "", qos: "", retain: "" })];

async function throughMosquitto() {
  const [publisher, subscriber] = [await client(brokerPort), await client(brokerPort, "out")];
  return exchange(publisher, relayedIn(), relayedOut(), subscriber).finally(() => [publisher, subscriber].forEach((socket) => socket.destroy()));
}

/** @type {import("node:net").Socket} */
let runtimeSocket;

/**
 * Answers CONNECT and SUBSCRIBE. Mosquitto makes several system calls for each message, and so takes longer than duckflow does.
 * @param {import("node:net").Socket} socket
 */
async function standInForBroker(socket) {
  await once(socket, "data");
  socket.write(Buffer.from([0x20, 2, 0, 0]));
  const [subscribe] = await once(socket, "data");
  socket.pause().write(Buffer.from([0x90, 3, subscribe[2], subscribe[3], 0]));
  runtimeSocket = socket;
}

/** @type {import("../run.mjs").Workload[]} */
export default [
  ...[20, 1000].map((window) => ({
    name: `MQTT at QoS 1, json, a durable row; ${window} in flight`, target: 10,
    ours: logger("duckflow", 1000 * Math.min(window, 50)), peer: logger("node-red", 2000), around: () => startBroker(brokerPort, window),
  })),
  {
    ...onBoth("MQTT in, change, MQTT out, at QoS 0, through Mosquitto", 3, { units: relayed, before: subscribed, drive: throughMosquitto, flow: relayFlow }),
    around: () => startBroker(brokerPort, 20),
  },
  {
    ...onBoth("MQTT in, change, MQTT out, at QoS 0, from a broker that costs nothing", 3, {
      units: relayed, before: subscribed, drive: () => exchange(runtimeSocket, relayedIn(), relayedOut()), flow: relayFlow,
    }),
    around: server(brokerPort, standInForBroker),
  },
];
