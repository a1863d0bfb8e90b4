import { database, query, statementInFunction, withConnection } from "../duckdb.mjs";
import { endpoint, fn, tally } from "../flows.mjs";

/** @typedef {import("../runtime.mjs").FlowNode} FlowNode */

const many = 500_000;
const orders = (rows = many) => `SELECT i AS id, 'item ' || i % 1000 AS name, (i % 9973) / 100 AS price, i % 17 AS quantity,
  DATE '2026-01-01' + (i % 365)::INTEGER AS day, 'a longer note about order ' || i AS note FROM range(${rows}) t(i)`;
const german = (rows = many) => `SELECT * REPLACE (replace(price::VARCHAR, '.', ',') AS price, strftime(day, '%d.%m.%Y') AS day) FROM (${orders(rows)})`;
const lateFraction = `SELECT * REPLACE (if(id = ${many - 1}, '2.5', quantity::VARCHAR) AS quantity) FROM (${orders()})`;

/**
 * @param {import("../runtime.mjs").Side} side @param {string} setup @param {FlowNode[]} nodes @param {string} result
 * @returns {import("../run.mjs").Contender}
 */
const contender = (side, setup, nodes, result, rows = many) => ({
  side, units: rows,
  flow: [
    ...(side === "duckflow" ? [database()] : []),
    ...endpoint("setup", query(side, `${setup}; CHECKPOINT; SELECT 1`)),
    ...endpoint("run", ...nodes, query(side, "SELECT true AS ok")),
    ...endpoint("check", query(side, `SELECT count(*) || ' ' || sum(hash(r)) AS digest FROM (FROM ${result}) r`)),
  ],
});

/** @param {string} file @returns {FlowNode[]} */
const importNode = (file) => [{ type: "duckdb import", mydb: "db", duckdbimport: "import-csv", importtablename: "t", duckdbimportfile: file }];

/** @param {string} name @param {string} file @param {string} copy @param {string} read */
function importing(name, file, copy, read, rows = many) {
  const setup = `DROP TABLE IF EXISTS t; ${copy.replace("FILE", `'${file}'`)}`;
  return {
    name: `import ${name}`,
    ours: contender("duckflow", setup, importNode(file), "t", rows),
    peer: contender("node-red", setup, [query("node-red", `CREATE TABLE t AS FROM ${read.replace("FILE", `'${file}'`)}`)], "t", rows),
  };
}

/** @param {string} name @param {number} rows @param {"one" | "mult"} by the rows that a message to store has @param {FlowNode[]} store */
function importingWithNodes(name, rows, by, store) {
  const setup = `DROP TABLE IF EXISTS t; COPY (${orders(rows)}) TO 'a.csv'`;
  const create = "CREATE TABLE t (id BIGINT, name VARCHAR, price DOUBLE, quantity BIGINT, day DATE, note VARCHAR)";
  const read = [{ type: "file in", filename: "a.csv", filenameType: "str", format: "utf8" }, { type: "csv", spec: "rfc", sep: ",", hdrin: true, multi: by, strings: true }];
  return {
    name: `import a CSV file of ${rows.toLocaleString("en-US")} rows; peer: file in, csv and ${name}`, target: 2,
    ours: contender("duckflow", setup, importNode("a.csv"), "t", rows),
    peer: contender("node-red", `${setup}; ${create}`, [...read, ...store], "t", rows),
  };
}

const appender = withConnection(`
  const appender = await db.createAppender('t');
  for (const row of msg.payload) {
    appender.appendBigInt(BigInt(row.id));
    appender.appendVarchar(row.name);
    appender.appendDouble(row.price);
    appender.appendBigInt(BigInt(row.quantity));
    appender.appendVarchar(row.day);
    appender.appendVarchar(row.note);
    appender.endRow();
  }
  appender.closeSync();
  return {};`);
const insert = statementInFunction("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", "Object.values(msg.payload)");

/** @param {string} name @param {number} rows @param {FlowNode[]} peer @param {number} [target] */
function exporting(name, rows, peer, target) {
  const table = `CREATE TABLE IF NOT EXISTS t AS ${orders(rows)}`;
  const node = { type: "duckdb export", mydb: "db", duckdbexport: "export-csv", exporttablename: "t", duckdbexportfile: "a.csv" };
  return {
    name: `export a CSV file of ${rows.toLocaleString("en-US")} rows; peer: ${name}`, target,
    ours: contender("duckflow", table, [node], "'a.csv'", rows), peer: contender("node-red", table, peer, "'a.csv'", rows),
  };
}

const printed = [
  withConnection("msg.payload = (await db.runAndReadAll('FROM t')).getRowObjectsJson(); return msg;"),
  { type: "csv", spec: "rfc", sep: ",", hdrout: "all", ret: "\\n", temp: "" },
  { type: "file", filename: "a.csv", filenameType: "str", overwriteFile: "true", appendNewline: false },
  fn("return {};"),
];

// Quoted text, NULLs, full-length fractions, timestamps with an offset, and text that is not ASCII.
const events = `SELECT TIMESTAMPTZ '2026-01-01 00:00:00Z' + to_milliseconds(i * 1237) AS time, 'Zürich, hall ' || i % 40 AS site, i % 3 = 0 AS alarm,
  if(i % 11 = 0, NULL, sin(i) * 100) AS reading, (hash(i) % 2000000)::BIGINT - 1000000 AS counter, md5(i::VARCHAR) AS tag FROM range(${many}) t(i)`;

/** @type {import("../run.mjs").Workload[]} */
export default [
  importingWithNodes("an INSERT a row", 2000, "one", [insert, tally(2000, "1")]),
  ...[2000, many].map((rows) => importingWithNodes("the appender", rows, "mult", [appender])),
  ...[2000, many].map((rows) => exporting("a query, csv and file", rows, printed, 2)),
  importing("a clean CSV file; peer: plain read_csv", "a.csv", `COPY (${orders()}) TO FILE`, "read_csv(FILE)"),
  importing("a CSV file of timestamps, long fractions and NULLs; peer: plain read_csv", "a.csv", `COPY (${events}) TO FILE`, "read_csv(FILE)"),
  ...[many, 20_000, 2000].map((rows) => importing(`a German CSV file of ${rows.toLocaleString("en-US")} rows; peer: read_csv, told the spelling`, "a.csv",
    `COPY (${german(rows)}) TO FILE (DELIMITER ';')`, "read_csv(FILE, decimal_separator = ',', dateformat = '%d.%m.%Y')", rows)),
  importing("a CSV file whose last row changes a type; peer: read_csv, sampling all rows", "a.csv", `COPY (${lateFraction}) TO FILE`, "read_csv(FILE, sample_size = -1)"),
  importing("JSON lines; peer: read_json, sampling all rows", "a.jsonl", `COPY (${orders()}) TO FILE`, "read_json(FILE, sample_size = -1)"),
  exporting("plain COPY, with no fsync", many, [query("node-red", "COPY t TO 'a.csv'")]),
];
