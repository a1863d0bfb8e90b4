import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { database, query } from "../duckdb.mjs";
import { endpoint, fn } from "../flows.mjs";
import { duckflowBinary } from "../runtime.mjs";

/** @typedef {"json" | "csv" | "parquet"} Format */

/** Requests over ten days, in order of time. @param {number} rows @param {Format} format */
const requests = (rows, format) => `SELECT ${format === "parquet" ? "instant" : "strftime(instant, '%Y-%m-%dT%H:%M:%S.%gZ')"} AS time,
  '/page/' || hash(i) % 50 AS path, ['GET', 'POST', 'PUT'][(1 + hash(i, 1) % 3)::INT] AS method, [200, 200, 404, 500][(1 + hash(i, 2) % 4)::INT] AS status,
  (hash(i, 3) % 100000)::BIGINT AS bytes, hash(i, 4) % 10000 / 8 AS latency
  FROM (SELECT i, TIMESTAMP '2026-01-01' + to_milliseconds(i * (864000000 // ${rows})) AS instant FROM range(${rows}) t(i))`;

/** @param {string} cwd @param {Format} format @param {number} rows */
const writeInput = (cwd, format, rows) => execFileSync(duckflowBinary, ["sql", `COPY (${requests(rows, format)}) TO 'requests.${format}'`], { cwd });

const digest = "SELECT count(*) || ' ' || sum(hash(r)) AS digest FROM requests r";

/** @param {Format} format @param {boolean} rollup */
const spec = (format, rollup) => JSON.stringify({
  type: "index_parallel",
  spec: {
    ioConfig: {
      type: "index_parallel", inputSource: { type: "local", files: [`requests.${format}`] },
      inputFormat: format === "csv" ? { type: format, findColumnsFromHeader: true } : { type: format },
    },
    dataSchema: {
      dataSource: "requests", timestampSpec: { column: "time", format: "iso" },
      dimensionsSpec: { dimensions: ["path", "method", { type: "long", name: "status" }, ...(rollup ? [] : [{ type: "long", name: "bytes" }, { type: "double", name: "latency" }])] },
      metricsSpec: rollup ? [{ type: "count", name: "count" }, { type: "longSum", name: "bytes", fieldName: "bytes" }, { type: "doubleMax", name: "latency", fieldName: "latency" }] : [],
      granularitySpec: { segmentGranularity: "day", queryGranularity: rollup ? "hour" : "none", rollup },
    },
  },
});

/** What the spec does to a new table, if no row has a flaw. @param {Format} format @param {boolean} rollup */
const byHand = (format, rollup) => `CREATE TABLE requests AS SELECT ${rollup
  ? "date_trunc('hour', time::TIMESTAMP) AS __time, path, method, status::BIGINT AS status, count(*) AS count, sum(bytes)::BIGINT AS bytes, max(latency) AS latency"
  : "time::TIMESTAMP AS __time, path, method, status::BIGINT AS status, bytes, latency"
} FROM 'requests.${format}' ${rollup ? "GROUP BY ALL" : ""} ORDER BY __time`;

/** @param {Format} format @param {number} rows @param {boolean} rollup @returns {import("../run.mjs").Workload} */
function ingesting(format, rows, rollup) {
  /** @param {import("../runtime.mjs").Side} side @param {import("../runtime.mjs").FlowNode} node @returns {import("../run.mjs").Contender} */
  const contender = (side, node) => ({
    side, units: rows,
    prepare: (dir) => writeInput(dir, format, rows),
    flow: [
      ...(side === "duckflow" ? [database()] : []),
      ...endpoint("setup", query(side, "DROP TABLE IF EXISTS requests; CHECKPOINT; SELECT 1")),
      ...endpoint("run", node, fn("return {};")),
      ...endpoint("check", query(side, digest)),
    ],
  });
  return {
    name: `ingest ${rows.toLocaleString("en-US")} rows of ${format}${rollup ? " with rollup" : ""}; peer: the same in hand-written SQL`,
    ours: contender("duckflow", { type: "druid ingest", mydb: "db", spec: spec(format, rollup) }),
    peer: contender("node-red", query("node-red", byHand(format, rollup))),
  };
}

/**
 * Times a whole program that makes the table in a new database.
 * @param {number} rows @param {string} program @param {...string} args
 * @returns {import("../run.mjs").Entrant}
 */
const command = (rows, program, ...args) => async (cwd, rounds) => {
  writeInput(cwd, "json", rows);
  writeFileSync(join(cwd, "spec.json"), spec("json", true));
  const times = Array.from({ length: rounds + 1 }, () => {
    rmSync(join(cwd, "bench.duckdb"), { force: true });
    const began = performance.now();
    execFileSync(program, args, { cwd });
    return performance.now() - began;
  });
  const answer = execFileSync(duckflowBinary, ["sql", "--db", "bench.duckdb", digest], { cwd, encoding: "utf8" });
  return { microseconds: (1000 * times.slice(1).sort((a, b) => a - b)[Math.floor(rounds / 2)]) / rows, answer };
};

const script = `require(${JSON.stringify(createRequire(import.meta.url).resolve("@duckdb/node-api"))}).DuckDBInstance.create("bench.duckdb").then(async (instance) => {
  const db = await instance.connect();
  await db.run(${JSON.stringify(byHand("json", true))});
  db.closeSync();
  instance.closeSync();
})`;

/** @param {number} rows @returns {import("../run.mjs").Workload} */
const commands = (rows) => ({
  name: `duckflow ingest of ${rows.toLocaleString("en-US")} rows of json with rollup, start to exit; peer: a Node.js script of hand-written SQL`,
  ours: command(rows, duckflowBinary, "ingest", "spec.json", "--db", "bench.duckdb"),
  peer: command(rows, process.execPath, "--eval", script),
});

/** @type {Format[]} */
const formats = ["json", "csv", "parquet"];

export default [
  commands(2000),
  commands(1e6),
  ...formats.flatMap((format) => [ingesting(format, 2000, true), ingesting(format, 1e6, true), ingesting(format, 1e6, false)]),
];
