// The commands, each as a whole process, and the Data sidebar's endpoints.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { database, query, withConnection } from "../duckdb.mjs";
import { chain, endpoint, fn } from "../flows.mjs";
import { duckflowBinary, start } from "../runtime.mjs";

/** @typedef {import("../run.mjs").Entrant} Entrant */
/** @typedef {import("../run.mjs").Figures} Figures */
/** @typedef {import("../run.mjs").Workload} Workload */
/** @typedef {import("../runtime.mjs").FlowNode} FlowNode */

/** @param {number} n */
const many = (n) => n.toLocaleString("en-US");

/** @param {(dir: string) => Promise<Figures>} attempt @param {(dir: string) => unknown} [prepare] @returns {Entrant} */
const median = (attempt, prepare) => async (dir, rounds) => {
  prepare?.(dir);
  const all = [];
  for (let round = 0; round < rounds; round++) all.push(await attempt(dir));
  return all.sort((a, b) => a.microseconds - b.microseconds)[Math.floor(rounds / 2)];
};

/** Times a program whose output goes to a file. @param {string[]} command @param {(output: string) => string} answer @param {number} units */
const program = ([file, ...args], answer, units = 1) => async (/** @type {string} */ dir) => {
  const output = openSync(join(dir, "output"), "w");
  const began = performance.now();
  const child = spawn(file, args, { cwd: dir, stdio: ["ignore", output, "inherit"] });
  let megabytes = 0;
  const watch = setInterval(() => {
    // The process is a zombie, with no such line, until its exit has been seen.
    megabytes = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024 || megabytes;
  }, 5);
  const [code] = await once(child, "exit").finally(() => clearInterval(watch));
  const microseconds = (1000 * (performance.now() - began)) / units;
  closeSync(output);
  if (code !== 0) throw new Error(`${args[0]} ended with ${code}`);
  return { microseconds, megabytes, answer: answer(readFileSync(join(dir, "output"), "utf8")) };
};

/** @param {number} rows */
const readings = (rows) => `SELECT TIMESTAMP '2026-01-01' + to_seconds(i) AS time, ['harbour', 'Zürich, "old"', '山'][i % 3 + 1] AS station,
  round(sin(i / 1000) * 20, 3) + 0 AS celsius, if(i % 7 = 0, NULL, i) AS serial, 'a longer note about reading ' || i AS note FROM range(${rows}) t(i)`;

/** @param {string} name @param {string} format @param {string} sql @param {number} [rows] stored as the table t, in a file @returns {Workload} */
function printing(name, format, sql, rows) {
  const path = rows ? "bench.duckdb" : ":memory:";
  const prepare = (/** @type {string} */ dir) => rows && execFileSync(duckflowBinary, ["sql", "--db", path, `CREATE TABLE t AS ${readings(rows)}`], { cwd: dir });
  const answer = (/** @type {string} */ output) => createHash("sha1").update(format === "table" ? output.replace(/[\s─-╿]/g, "") : output).digest("hex");
  const units = sql === "FROM t" ? rows : 1;
  return {
    name: `sql: ${name}; peer: a Node.js script`,
    target: 2,
    ours: median(program([duckflowBinary, "sql", "--db", path, "--format", format, sql], answer, units), prepare),
    peer: median(program([process.execPath, join(import.meta.dirname, "../sql-peer.mjs"), path, format, sql], answer, units), prepare),
  };
}

/** Nodes that each add to the payload; two in five are functions, all different. @param {number} count @returns {FlowNode[]} */
const adders = (count) => Array.from({ length: count }, (_, i) => [
  fn(`const limits = {low: ${i}, high: ${2 * i}};
    function clamp(n) { return Math.min(Math.max(n, limits.low), limits.high); }
    const seen = context.get("seen") ?? [];
    for (const key of Object.keys(limits)) seen.push(\`\${key}: \${clamp(limits[key])}\`);
    if (seen.length > 10) node.warn("too many"); else context.set("seen", seen.slice(-2));
    msg.payload += ${i % 7};
    return msg;`),
  { type: "change", rules: [{ t: "set", p: "payload", pt: "msg", to: `payload + ${i} % 3`, tot: "jsonata" }] },
  { type: "switch", property: "payload", rules: [{ t: "gte", v: "0", vt: "num" }], outputs: 1 },
  { type: "template", field: "topic", syntax: "mustache", template: `step ${i}: {{payload}}` },
  fn(`msg.payload += await Promise.resolve(${i} % 2); return msg;`),
][i % 5]);

/** @param {FlowNode[]} flow */
const saved = (flow) => (/** @type {string} */ dir) => writeFileSync(join(dir, "flows.json"), JSON.stringify([{ id: "tab", type: "tab" }, ...flow]));

/** Times Node-RED from its start to the end of use. @param {FlowNode[]} flow @param {(runtime: import("../runtime.mjs").Runtime) => Promise<string> | string} use */
const inNodeRed = (flow, use) => median(async (dir) => {
  const runtime = await start("node-red", dir, flow);
  try {
    const began = performance.now();
    const answer = await use(runtime);
    return { microseconds: runtime.startSeconds * 1e6 + 1000 * (performance.now() - began), megabytes: runtime.peakMegabytes(), answer };
  } finally {
    await runtime.stop();
  }
});

/** @param {number} count @returns {Workload[]} */
function commands(count) {
  const nodes = [fn("return {payload: 0};"), ...adders(count)];
  const batch = saved(chain("once", { type: "inject", props: [] }, ...nodes, { type: "debug", active: true, wires: [] }));
  return [{
    name: `check: ${many(count)} nodes; peer: Node-RED loading them`,
    target: 2,
    ours: median(program([duckflowBinary, "check", "flows.json", "--userDir", ".", "--json"], (output) => JSON.stringify(JSON.parse(output).problems)), batch),
    peer: inNodeRed(endpoint("run", ...nodes), () => "[]"),
  }, {
    name: `run --once: ${many(count)} nodes; peer: Node-RED, from its start to the same result`,
    target: 10,
    ours: median(program([duckflowBinary, "run", "flows.json", "--userDir", ".", "--once"], (output) => String(JSON.parse(output).value)), batch),
    peer: inNodeRed(endpoint("run", ...nodes), (runtime) => runtime.get("/run")),
  }];
}

const filtered = "FROM t WHERE celsius > -19";

/**
 * @param {string} name @param {number} rows
 * @param {(ask: (path: string, body?: unknown) => Promise<any>) => Promise<unknown>} use
 * @param {string} plain the peer's SQL, whose last statement gives the answer in one cell
 * @returns {Workload}
 */
function sidebar(name, rows, use, plain) {
  const setup = `CREATE TABLE IF NOT EXISTS t AS ${readings(rows)}; CHECKPOINT; SELECT 1`;
  /** @param {import("../runtime.mjs").Runtime} runtime */
  const drive = async ({ url }) => JSON.stringify(String(await use(async (path, body) => {
    const reply = await fetch(`${url}/data/databases/db/${path}`, body ? { method: "POST", body: JSON.stringify(body) } : {});
    if (!reply.ok) throw new Error(await reply.text());
    return path.includes("/file") ? Buffer.from(await reply.arrayBuffer()) : reply.json();
  })));
  const run = withConnection(`msg.payload = String((await db.runAndReadAll(${JSON.stringify(plain)})).getRowsJS()[0][0]); return msg;`);
  return {
    name: `sidebar: ${name} of ${many(rows)} rows; peer: the plain query`,
    ours: { side: "duckflow", units: 1, drive, flow: [database(), ...endpoint("setup", query("duckflow", setup))] },
    peer: { side: "node-red", units: 1, flow: [...endpoint("setup", query("node-red", setup)), ...endpoint("run", run)] },
  };
}

/** @param {number} rows */
const sidebars = (rows) => [
  sidebar("the tables, with a count", rows, async (ask) => (await ask("tables"))[0].rows, "SELECT count(*) FROM t"),
  sidebar("the first page of a filter", rows, async (ask) => (await ask("consoles/a", { sql: filtered })).rows[0][4], `SELECT note, * ${filtered} LIMIT 100`),
  sidebar("the first page, the count and the last page", rows, async (ask) => {
    await ask("consoles/a", { sql: filtered });
    return (await ask(`consoles/a/rows?offset=${(await ask("consoles/a/count")).total - 100}`)).rows[0][4];
  }, `SET VARIABLE n = (SELECT count(*) ${filtered}); SELECT note, * ${filtered} LIMIT 100 OFFSET getvariable('n') - 100`),
  sidebar("a chart with three lines", rows, async (ask) => {
    await ask("consoles/a", { sql: `SELECT time, station, celsius ${filtered}` });
    return Math.max(...(await ask("consoles/a/chart?style=line")).series.flatMap((/** @type {{values: number[]}} */ line) => line.values));
  }, `SELECT max(celsius) AS high, min(celsius), arg_max(time, celsius), arg_min(time, celsius) ${filtered}
    GROUP BY station, floor(epoch(time) / ${rows / 1000}) ORDER BY high DESC`),
];

/** @param {number} rows */
const download = (rows) => sidebar("a CSV download", rows, async (ask) => {
  await ask("consoles/a", { sql: filtered });
  const file = await ask("consoles/a/file?format=csv");
  let lines = 0;
  for (let at = 0; (at = file.indexOf(10, at) + 1);) lines++;
  return lines - 1;
}, `COPY (${filtered}) TO 'a.csv'`);

/** @type {Workload[]} */
export default [
  printing("one value", "csv", "SELECT 42 AS n"),
  printing("one value from a file", "csv", "SELECT count(*) AS n FROM t", 1000),
  ...["csv", "json", "table"].flatMap((format) => [100_000, 1_000_000].map((rows) => printing(`${many(rows)} rows as ${format}`, format, "FROM t", rows))),
  ...[5, 500, 5000].flatMap(commands),
  ...[10_000, 10_000_000].flatMap(sidebars),
  ...[10_000, 1_000_000].map(download),
];
