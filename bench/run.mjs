// Runs each workload on duckflow and on its peer, checks that they agree, and prints a table.
//   node bench/run.mjs [PATTERN] [--rounds N]
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { failures } from "./flows.mjs";
import { start } from "./runtime.mjs";

/** @typedef {import("./runtime.mjs").Side} Side */
/** @typedef {import("./runtime.mjs").Runtime} Runtime */

/**
 * @typedef {object} Contender
 * @property {Side} side
 * @property {import("./runtime.mjs").FlowNode[]} flow GET /run is timed; /setup comes before and /check after, if the flow has them
 * @property {number} units how many rows or messages a run handles
 * @property {(runtime: Runtime) => Promise<string>} [drive] replaces GET /run
 * @property {() => Promise<unknown>} [before] is awaited before each run
 * @property {(dir: string) => unknown} [prepare] writes the files that the flow reads
 */

/** @typedef {{microseconds: number, megabytes?: number, answer: string}} Figures the time is for one unit */
/** @typedef {Contender | ((dir: string, rounds: number) => Promise<Figures>)} Entrant a function measures itself */

/**
 * @typedef {object} Workload
 * @property {string} name
 * @property {number} [target] the ratio to reach
 * @property {Entrant} ours
 * @property {Entrant} peer must give the same answer
 * @property {() => Promise<() => unknown>} [around] starts a server for both, and returns what stops it
 */

/** @param {Contender} contender @param {string} dir @param {number} rounds @returns {Promise<Figures>} */
async function time(contender, dir, rounds) {
  await contender.prepare?.(dir);
  const runtime = await start(contender.side, dir, [...contender.flow, ...failures]);
  /** @param {string} path */
  const ifAny = (path) => (contender.flow.some((node) => node.url === path) ? runtime.get(path) : "");
  try {
    const times = [];
    let answer = "";
    // The first round warms up V8's compiler and is not counted.
    for (let round = 0; round <= rounds; round++) {
      await ifAny("/setup");
      await contender.before?.();
      const began = performance.now();
      answer = await (contender.drive?.(runtime) ?? runtime.get("/run"));
      times.push(performance.now() - began);
      answer += await ifAny("/check");
    }
    const median = times.slice(1).sort((a, b) => a - b)[Math.floor(rounds / 2)];
    return { microseconds: (1000 * median) / contender.units, megabytes: runtime.peakMegabytes(), answer };
  } finally {
    await runtime.stop();
  }
}

/** @param {Entrant} entrant @param {number} rounds */
async function measure(entrant, rounds) {
  const dir = mkdtempSync(join(tmpdir(), "duckflow-bench-"));
  try {
    return await (typeof entrant === "function" ? entrant(dir, rounds) : time(entrant, dir, rounds));
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/** @param {number} n */
const figure = (n) => n.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** @param {Workload} workload @param {number} rounds */
async function row(workload, rounds) {
  const stop = await workload.around?.();
  try {
    const ours = await measure(workload.ours, rounds);
    const peer = await measure(workload.peer, rounds);
    if (ours.answer !== peer.answer) throw new Error(`the answers differ:\n  ${ours.answer.slice(0, 400)}\n  ${peer.answer.slice(0, 400)}`);
    const ratio = peer.microseconds / ours.microseconds;
    const target = workload.target ? `${workload.target}×${ratio < workload.target ? ", missed" : ""}` : "";
    return [figure(ours.microseconds), figure(peer.microseconds), `${figure(ratio)}×`, target, ours.megabytes?.toFixed(0), peer.megabytes?.toFixed(0)];
  } finally {
    await stop?.();
  }
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { rounds: { type: "string", default: "3" } } });
const pattern = new RegExp(positionals[0] ?? "", "i");
console.log(`${availableParallelism()} × ${cpus()[0].model}; Node.js ${process.version}; median of ${values.rounds} rounds\n`);
console.log("| workload | duckflow, µs each | peer, µs each | ratio | target | duckflow, peak MB | peer, peak MB |");
console.log("| --- | ---: | ---: | ---: | --- | ---: | ---: |");
for (const file of readdirSync(join(import.meta.dirname, "workloads")).sort()) {
  /** @type {{default: Workload[]}} */
  const { default: workloads } = await import(`./workloads/${file}`);
  for (const workload of workloads.filter(({ name }) => pattern.test(`${file} ${name}`))) {
    try {
      console.log(`| ${[workload.name, ...(await row(workload, Number(values.rounds)))].join(" | ")} |`);
    } catch (error) {
      console.error(`${workload.name} failed: ${error}`);
      process.exitCode = 1;
    }
  }
}
