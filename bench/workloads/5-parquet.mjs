import { database, query } from "../duckdb.mjs";
import { endpoint, fn } from "../flows.mjs";

/** @typedef {import("../runtime.mjs").FlowNode} FlowNode */

/**
 * @param {import("../runtime.mjs").Side} side @param {number} units @param {string} setup @param {FlowNode[]} run
 * @param {Record<string, unknown>} [settings]
 * @returns {import("../run.mjs").Contender}
 */
const contender = (side, units, setup, run, settings) => ({
  side, units,
  flow: [...(side === "duckflow" ? [database(settings)] : []), ...endpoint("make", query(side, `${setup}; SELECT 1`)), ...endpoint("run", ...run)],
  // The files are made in the first round, which is not counted.
  drive: ((made) => async (/** @type {import("../runtime.mjs").Runtime} */ runtime) => {
    made ||= await runtime.get("/make");
    let answer = "";
    for (let i = 0; i < units; i++) answer = await runtime.get("/run");
    return answer;
  })(""),
});

// 100 row groups of DuckDB's usual size, each with cities from A to Z, and too many for a dictionary's Bloom filter.
const cities = `COPY (SELECT i, if(i BETWEEN 5000000 AND 5000099, 'Dawson Creek', chr(65 + (i % 26)::INT) || hash(i) % 100000) AS city
  FROM range(100 * 122880) t(i)) TO 'cities.parquet'`;
/** @param {string} table */
const find = (table) => [query("duckflow", `SELECT count(*)::INT AS n, avg(i) AS mean FROM ${table} WHERE city = 'Dawson Creek'`)];

/** @param {number} files @param {number} rows */
const parts = (files, rows) => Array.from({ length: files }, (_, n) =>
  `COPY (SELECT i + ${n * rows} AS id, hash(i, ${n}) / 1e9 AS value, md5((i + ${n * rows})::VARCHAR) AS tag FROM range(${rows}) t(i)) TO 'part_${n}.parquet'`).join(";");

/** @param {string} name @param {number} files @param {number} rows @returns {import("../run.mjs").Workload} */
const merge = (name, files, rows) => ({
  name: `parquet merge of ${name} in 256 MB, against a bare COPY in Node-RED`,
  ours: contender("duckflow", 1, parts(files, rows), [
    { type: "parquet merge", mydb: "db", files: "part_*.parquet", output: "merged.parquet" }, fn("return {payload: msg.payload.rows};"),
  ], { memoryLimit: "256MB" }),
  peer: contender("node-red", 1, `SET memory_limit = '256MB'; ${parts(files, rows)}`, [
    query("node-red", "COPY (FROM read_parquet('part_*.parquet', union_by_name = true)) TO 'merged.parquet'"), fn("return {payload: Number(msg.payload[0].Count)};"),
  ]),
});

/** @type {import("../run.mjs").Workload[]} */
export default [
  {
    name: "virtual table: a repeated query for 1 row group of 100, against read_parquet", target: 10,
    ours: contender("duckflow", 10, `${cities}; CREATE VIRTUAL TABLE cities USING parquet('cities.parquet')`, find("cities")),
    peer: contender("duckflow", 10, cities, find("read_parquet('cities.parquet')")),
  },
  merge("500 small files", 500, 1000),
  merge("2 GB", 40, 1_150_000),
];
