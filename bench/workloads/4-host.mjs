import { mkdirSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { endpoint, fn, onBoth, source, tally } from "../flows.mjs";
import { start } from "../runtime.mjs";

const count = 100_000;

/** @param {string} dir */
function install(dir) {
  mkdirSync(join(dir, "node_modules"));
  for (const name of ["node-red", "node-red-node-smooth"]) symlinkSync(join(import.meta.dirname, "../../test/npm/node_modules", name), join(dir, "node_modules", name));
}

/** The peak memory of a process's children. @param {number | undefined} pid */
function childMegabytes(pid) {
  const statuses = readdirSync("/proc").filter((name) => /^\d+$/.test(name)).map((name) => {
    try {
      return readFileSync(`/proc/${name}/status`, "utf8");
    } catch {
      return ""; // It has just ended.
    }
  });
  return statuses.filter((status) => status.includes(`\nPPid:\t${pid}\n`)).reduce((sum, status) => sum + Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024, 0);
}

const flow = endpoint("run",
  source(count, "{topic: 'sensor/' + i % 10, payload: i % 1000}"),
  { type: "range", property: "payload", minin: "0", maxin: "1000", minout: "0", maxout: "100", action: "scale", round: false },
  { type: "smooth", property: "payload", action: "max", count: "10", round: "", mult: "multi" },
  { type: "change", rules: [{ t: "set", p: "unit", pt: "msg", to: "C", tot: "str" }] },
  fn("msg.payload = Math.round(msg.payload); return msg;"),
  tally(count, "msg.payload"));

/** The first run, which starts the child. @param {import("../runtime.mjs").Side} side @returns {import("../run.mjs").Entrant} */
const firstRun = (side) => async (dir) => {
  install(dir);
  const began = performance.now();
  const runtime = await start(side, dir, flow);
  try {
    const answer = await runtime.get("/run");
    const megabytes = side === "duckflow" ? childMegabytes(runtime.pid) : runtime.peakMegabytes();
    return { microseconds: (1000 * (performance.now() - began)) / count, megabytes, answer };
  } finally {
    await runtime.stop();
  }
};

/** @type {import("../run.mjs").Workload[]} */
export default [
  onBoth("one hosted npm node among native ones", 1, { units: count, prepare: install, flow }),
  { name: "the same from a cold start; our memory is that of the Node.js child alone", ours: firstRun("duckflow"), peer: firstRun("node-red") },
];
