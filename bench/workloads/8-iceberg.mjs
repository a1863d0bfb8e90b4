import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { database, query } from "../duckdb.mjs";
import { endpoint, fn } from "../flows.mjs";

/** @typedef {import("../runtime.mjs").FlowNode} FlowNode */

const tools = process.env.LAKE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "duckflow/lake");
const warehouse = join(tmpdir(), `duckflow-bench-lake-${process.pid}`);

/** @param {string} cwd @param {...string} args */
const python = (cwd, ...args) => execFileSync(join(tools, "bin/python"), [join(import.meta.dirname, "../iceberg.py"), ...args], { cwd, encoding: "utf8" });

/** Has pyiceberg write the table that both read. @param {number} rows */
const table = (rows) => async () => {
  execFileSync(join(import.meta.dirname, "../../test/lake/install"), [tools], { stdio: ["ignore", "ignore", "inherit"] });
  const scratch = mkdtempSync(warehouse);
  python(scratch, "make", warehouse, String(rows));
  return () => [warehouse, scratch].forEach((dir) => rmSync(dir, { recursive: true }));
};

const check = "SELECT count(*) || ' ' || sum(id) || ' ' || sum(strlen(message)) AS answer FROM logs";

/**
 * @param {import("../runtime.mjs").Side} side @param {FlowNode} node fills the table logs @param {...FlowNode} configs
 * @returns {import("../run.mjs").Contender}
 */
const loader = (side, node, ...configs) => ({
  side, units: 1,
  flow: [
    ...configs,
    ...endpoint("setup", query(side, "DROP TABLE IF EXISTS logs; CHECKPOINT")),
    ...endpoint("run", node, fn("return {payload: 'loaded'};")),
    ...endpoint("check", query(side, check), fn("return {payload: msg.payload[0].answer};")),
  ],
});

/**
 * @param {string} name @param {number} rows @param {unknown[]} filters @param {string} rowFilter the same, for pyiceberg
 * @returns {import("../run.mjs").Workload}
 */
const load = (name, rows, filters, rowFilter) => ({
  name: `iceberg in: ${name}; peer: pyiceberg into DuckDB`, target: 2, around: table(rows),
  ours: loader("duckflow",
    { type: "iceberg in", mydb: "db", catalog: "lake", icebergTable: "web.logs", table: "logs", icebergFilter: JSON.stringify({ type: "and", filters }) },
    database(), { id: "lake", type: "iceberg-catalog", warehousePath: warehouse }),
  peer: async (dir, rounds) => {
    const { seconds, megabytes, answer } = JSON.parse(python(dir, "load", warehouse, rowFilter, check, String(rounds)));
    return { microseconds: 1e6 * seconds, megabytes, answer: `"loaded""${answer}"` };
  },
});

/** The same load against its one statement, with the files already chosen. @param {ReturnType<typeof load>} workload @param {string} days a glob */
const againstBare = (workload, days) => ({
  ...workload, name: workload.name.replace(/peer: .*/, "peer: a bare CREATE TABLE AS of the right files"), target: undefined,
  peer: loader("node-red", query("node-red", `CREATE TABLE logs AS
    FROM read_parquet('${warehouse}/web/logs/data/day=2024-01-${days}/*.parquet', hive_partitioning = false) WHERE level = 'warning'`)),
});

const warnings = { type: "equals", filterColumn: "level", filterValue: "warning" };
const threeDays = { type: "interval", filterColumn: "event_time", intervals: ["2024-01-05/2024-01-08"] };
const both = "level = 'warning' AND event_time >= '2024-01-05T00:00:00' AND event_time < '2024-01-08T00:00:00'";

const someDays = load("one level on 3 days of 20, from 10M rows", 1e7, [warnings, threeDays], both);
const allDays = load("one level, a tenth of 10M rows", 1e7, [warnings], "level = 'warning'");

/** @type {import("../run.mjs").Workload[]} */
export default [
  someDays,
  againstBare(someDays, "0[567]"),
  allDays,
  againstBare(allDays, "*"),
  load("one level on 3 days of 20, from 10,000 rows", 1e4, [warnings, threeDays], both),
];
