import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { database, query } from "../duckdb.mjs";
import { endpoint, fn } from "../flows.mjs";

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
 * @param {string} name @param {number} rows @param {unknown[]} filters @param {string} rowFilter the same, for pyiceberg
 * @returns {import("../run.mjs").Workload}
 */
const load = (name, rows, filters, rowFilter) => ({
  name: `iceberg in: ${name}; peer: pyiceberg into DuckDB`, target: 2, around: table(rows),
  ours: {
    side: "duckflow", units: 1,
    flow: [
      database(), { id: "lake", type: "iceberg-catalog", warehousePath: warehouse },
      ...endpoint("setup", query("duckflow", "DROP TABLE IF EXISTS logs; CHECKPOINT")),
      ...endpoint("run", {
        type: "iceberg in", mydb: "db", catalog: "lake", icebergTable: "web.logs", table: "logs", icebergFilter: JSON.stringify({ type: "and", filters }),
      }, fn("return {payload: 'loaded'};")),
      ...endpoint("check", query("duckflow", check), fn("return {payload: msg.payload[0].answer};")),
    ],
  },
  peer: async (dir, rounds) => {
    const { seconds, megabytes, answer } = JSON.parse(python(dir, "load", warehouse, rowFilter, check, String(rounds)));
    return { microseconds: 1e6 * seconds, megabytes, answer: `"loaded""${answer}"` };
  },
});

const warnings = { type: "equals", filterColumn: "level", filterValue: "warning" };
const threeDays = { type: "interval", filterColumn: "event_time", intervals: ["2024-01-05/2024-01-08"] };
const both = "level = 'warning' AND event_time >= '2024-01-05T00:00:00' AND event_time < '2024-01-08T00:00:00'";

/** @type {import("../run.mjs").Workload[]} */
export default [
  load("one level on 3 days of 20, from 10M rows", 1e7, [warnings, threeDays], both),
  load("one level, a tenth of 10M rows", 1e7, [warnings], "level = 'warning'"),
  load("one level on 3 days of 20, from 10,000 rows", 1e4, [warnings, threeDays], both),
];
