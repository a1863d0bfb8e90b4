// Starts duckflow or Node-RED on a flow, on loopback, in a directory of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const require = createRequire(import.meta.url);

/** @typedef {"duckflow" | "node-red"} Side */
/** @typedef {Record<string, unknown>} FlowNode */

export const duckflowBinary = process.env.DUCKFLOW ?? join(import.meta.dirname, "../bin/duckflow");

/** @returns {Promise<number>} */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** @param {Side} side @param {string} dir @param {number} port @returns {[string, string[]]} */
function command(side, dir, port) {
  const args = ["--userDir", dir, "--port", String(port), "flows.json"];
  if (side === "duckflow") return [duckflowBinary, ["serve", ...args]];
  const settings = { uiHost: "127.0.0.1", telemetry: { enabled: false }, credentialSecret: false };
  // Loaded on first use, so that a flow without DuckDB does not pay for it.
  const duckdb = `{ duckdb: () => require(${JSON.stringify(require.resolve("@duckdb/node-api"))}) }`;
  writeFileSync(join(dir, "settings.js"), `module.exports = { ...${JSON.stringify(settings)}, functionGlobalContext: ${duckdb} };`);
  return [process.execPath, [require.resolve("node-red/red.js"), "--no-telemetry", ...args]];
}

/** @param {Side} side @param {string} dir @param {FlowNode[]} flow */
export async function start(side, dir, flow) {
  const ready = [
    { id: "ready", type: "http in", z: "tab", method: "get", url: "/ready", wires: [["ready-reply"]] },
    { id: "ready-reply", type: "http response", z: "tab", wires: [] },
  ];
  writeFileSync(join(dir, "flows.json"), JSON.stringify([{ id: "tab", type: "tab" }, ...ready, ...flow]));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const began = performance.now();
  const child = spawn(...command(side, dir, port), { cwd: dir, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (log = (log + data).slice(-4000)));
  while (!(await fetch(`${url}/ready`).then((reply) => reply.ok, () => false))) {
    if (child.exitCode !== null || performance.now() - began > 60_000) {
      child.kill();
      throw new Error(`${side} did not start:\n${log}`);
    }
    await sleep(2);
  }
  /** @param {string} field */
  const megabytes = (field) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024;
  return {
    side, url, dir, port, pid: child.pid,
    startSeconds: (performance.now() - began) / 1000,
    peakMegabytes: () => megabytes("VmHWM"),
    residentMegabytes: () => megabytes("VmRSS"),
    /** @param {string} path @returns {Promise<string>} */
    async get(path) {
      const reply = await fetch(url + path);
      const text = await reply.text();
      if (!reply.ok) throw new Error(`${side} answered ${path} with ${reply.status}: ${text}\n${log}`);
      return text;
    },
    async stop() {
      child.kill("SIGTERM");
      const stuck = setTimeout(() => child.kill("SIGKILL"), 20_000);
      await exited;
      clearTimeout(stuck);
    },
  };
}

/** @typedef {Awaited<ReturnType<typeof start>>} Runtime */
