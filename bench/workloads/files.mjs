import { database, query } from "../duckdb.mjs";
import { endpoint } from "../flows.mjs";

/** @typedef {import("../runtime.mjs").FlowNode} FlowNode */

const many = 500_000;
const orders = (rows = many) => `SELECT i AS id, 'item ' || i % 1000 AS name, (i % 9973) / 100 AS price, i % 17 AS quantity,
  DATE '2026-01-01' + (i % 365)::INTEGER AS day, 'a longer note about order ' || i AS note FROM range(${rows}) t(i)`;
const german = (rows = many) => `SELECT * REPLACE (replace(price::VARCHAR, '.', ',') AS price, strftime(day, '%d.%m.%Y') AS day) FROM (${orders(rows)})`;
const lateFraction = `SELECT * REPLACE (if(id = ${many - 1}, '2.5', quantity::VARCHAR) AS quantity) FROM (${orders()})`;

/**
 * @param {import("../runtime.mjs").Side} side @param {string} setup @param {FlowNode} node @param {string} result
 * @returns {import("../run.mjs").Contender}
 */
const contender = (side, setup, node, result, rows = many) => ({
  side, units: rows,
  flow: [
    ...(side === "duckflow" ? [database()] : []),
    ...endpoint("setup", query(side, `${setup}; CHECKPOINT; SELECT 1`)),
    ...endpoint("run", node, query(side, "SELECT true AS ok")),
    ...endpoint("check", query(side, `SELECT count(*) || ' ' || sum(hash(r)) AS digest FROM (FROM ${result}) r`)),
  ],
});

/** @param {string} name @param {string} file @param {string} copy @param {string} read */
function importing(name, file, copy, read, rows = many) {
  const setup = `DROP TABLE IF EXISTS t; ${copy.replace("FILE", `'${file}'`)}`;
  const node = { type: "duckdb import", mydb: "db", duckdbimport: "import-csv", importtablename: "t", duckdbimportfile: file };
  return {
    name: `import ${name}`,
    ours: contender("duckflow", setup, node, "t", rows),
    peer: contender("node-red", setup, query("node-red", `CREATE TABLE t AS FROM ${read.replace("FILE", `'${file}'`)}`), "t", rows),
  };
}

const table = `CREATE TABLE IF NOT EXISTS t AS ${orders()}`;

/** @type {import("../run.mjs").Workload[]} */
export default [
  importing("a clean CSV file; peer: plain read_csv", "a.csv", `COPY (${orders()}) TO FILE`, "read_csv(FILE)"),
  ...[many, 20_000, 2000].map((rows) => importing(`a German CSV file of ${rows.toLocaleString("en-US")} rows; peer: read_csv, told the spelling`, "a.csv",
    `COPY (${german(rows)}) TO FILE (DELIMITER ';')`, "read_csv(FILE, decimal_separator = ',', dateformat = '%d.%m.%Y')", rows)),
  importing("a CSV file whose last row changes a type; peer: read_csv, sampling all rows", "a.csv", `COPY (${lateFraction}) TO FILE`, "read_csv(FILE, sample_size = -1)"),
  importing("JSON lines; peer: read_json, sampling all rows", "a.jsonl", `COPY (${orders()}) TO FILE`, "read_json(FILE, sample_size = -1)"),
  {
    name: "export a CSV file; peer: plain COPY, with no fsync",
    ours: contender("duckflow", table, { type: "duckdb export", mydb: "db", duckdbexport: "export-csv", exporttablename: "t", duckdbexportfile: "a.csv" }, "'a.csv'"),
    peer: contender("node-red", table, query("node-red", "COPY t TO 'a.csv'"), "'a.csv'"),
  },
];
