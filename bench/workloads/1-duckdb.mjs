import { database, query, statementInFunction, withConnection } from "../duckdb.mjs";
import { endpoint, fn, source, tally } from "../flows.mjs";

/** @typedef {import("../runtime.mjs").FlowNode} FlowNode */

const columns = "id INTEGER, name VARCHAR, price DOUBLE, quantity INTEGER, note VARCHAR";

/** @param {number} rows */
const makeSource = (rows) => `CREATE TABLE IF NOT EXISTS src AS SELECT i::INTEGER AS id, 'item ' || i % 1000 AS name,
  (i % 9973) / 100 AS price, (i % 17)::INTEGER AS quantity, 'a longer note about order ' || i AS note FROM range(${rows}) t(i)`;

/** True if dst has exactly the rows of a query, whatever their number. @param {string} expected */
const holds = (expected) => `SELECT if(got = wanted, true, error('dst has the wrong rows')) AS ok
  FROM (SELECT [count(*), sum(hash(dst))] AS got FROM dst), (SELECT [count(*), sum(hash(e))] AS wanted FROM (${expected}) e)`;

const doubled = "SELECT * REPLACE (price * 2 AS price) FROM src";

/**
 * @param {import("../runtime.mjs").Side} side @param {number} rows @param {FlowNode[]} nodes
 * @param {{setup?: string, check?: string, settings?: Record<string, unknown>}} [options]
 * @returns {import("../run.mjs").Contender}
 */
function contender(side, rows, nodes, { setup = `CREATE OR REPLACE TABLE dst (${columns})`, check = holds(doubled), settings } = {}) {
  return {
    side, units: rows,
    flow: [
      ...(side === "duckflow" ? [database(settings)] : []),
      ...endpoint("setup", query(side, `${makeSource(rows)}; ${setup}; CHECKPOINT; SELECT 1`)),
      ...endpoint("run", ...nodes),
      ...endpoint("check", query(side, check)),
    ],
  };
}

/** @param {string} proc */
const func = (proc) => [{
  type: "duckdb func", mydb: "db", duckdbfuncbatchsize: "100", outputs: 1,
  duckdbfunc: `msg.procQuery = "SELECT * FROM src"; msg.procTable = "dst"; msg.proc = ${proc};`,
}];

/** The loop that node-red-contrib-duckdb documents. @param {string} proc */
const documentedLoop = (proc) => [withConnection(`
  const proc = ${proc};
  for (let offset = 0; ; offset += 100) {
    const rows = (await db.runAndReadAll("SELECT * FROM src LIMIT 100 OFFSET " + offset)).getRowObjectsJS();
    for (const row of rows) await db.run(proc(row));
    if (rows.length < 100) return msg;
  }`)];

/** @param {string} proc */
const appenderLoop = (proc) => [withConnection(`
  const proc = ${proc};
  const result = await db.run("SELECT * FROM src");
  const appender = await db.createAppender("dst");
  const names = result.columnNames();
  for (let chunk; (chunk = await result.fetchChunk()) && chunk.rowCount > 0; ) {
    for (const source of chunk.getRowObjects(names)) {
      const row = proc(source);
      appender.appendInteger(row.id);
      appender.appendVarchar(row.name);
      appender.appendDouble(row.price);
      appender.appendInteger(row.quantity);
      appender.appendVarchar(row.note);
      appender.endRow();
    }
  }
  appender.closeSync();
  return msg;`)];

const template = `function (row) {
  row.price *= 2;
  return "INSERT INTO dst VALUES(" + JSON.stringify(Object.values(row)).slice(1, -1).replaceAll('"', '\\'') + ");";
}`;
const changedRow = "function (row) { row.price *= 2; return row; }";
const newObject = "(row) => ({id: row.id, name: row.name, price: row.price * 2, quantity: row.quantity, note: row.note})";
const spread = "(row) => ({...row, price: row.price * 2})";
const update = "(row) => `UPDATE dst SET price = ${row.price * 2}e0 WHERE id = ${row.id}`";
const remove = "(row) => `DELETE FROM dst WHERE id = ${row.id * 2}`";
const keyed = `CREATE OR REPLACE TABLE dst (${columns}, PRIMARY KEY (id)); INSERT INTO dst FROM src`;
const odd = holds("FROM src WHERE id % 2 = 1");

const insert = "INSERT INTO dst VALUES (?, ?, ?, ?, ?)";
/** @param {number} count @param {FlowNode} node */
const perMessage = (count, node) => [
  source(count, "{params: [i, 'item ' + i % 1000, (i % 9973) / 100 * 2, i % 17, 'a longer note about order ' + i]}"),
  node, tally(count, "Number(msg.payload[0].Count)"), fn("return {payload: msg.payload.sum === msg.payload.count};"),
];

const all = "SELECT * FROM src";
const sample = fn("msg.payload = [msg.payload.length, msg.payload[0], msg.payload[123456]]; return msg;");
const nothing = { setup: "SELECT 1", check: "SELECT true AS ok" };

const small = { memoryLimit: "128MB" };
/** @param {number} rows */
const each = (rows) => contender("duckflow", rows, [
  { type: "duckdb-sql", mydb: "db", sqlquery: "each", sql: all },
  { type: "switch", property: "parts.index", rules: [{ t: "eq", v: String(rows - 1), vt: "num" }], outputs: 1 },
  fn("return {payload: msg.payload.id === msg.parts.count - 1};"),
], { ...nothing, settings: small });

/** @type {import("../run.mjs").Workload[]} */
export default [
  {
    name: "func with the documented template, batch 100; peer: the documented loop", target: 100,
    ours: contender("duckflow", 200_000, func(template)), peer: contender("node-red", 2000, documentedLoop(template)),
  },
  {
    name: "func returning the changed row, 1M rows; peer: a chunk loop with the appender", target: 2,
    ours: contender("duckflow", 1e6, func(changedRow)), peer: contender("node-red", 1e6, appenderLoop(changedRow)),
  },
  {
    name: "func returning new objects, 1M rows; peer: a chunk loop with the appender", target: 2,
    ours: contender("duckflow", 1e6, func(newObject)), peer: contender("node-red", 1e6, appenderLoop(newObject)),
  },
  {
    name: "func returning a spread copy, 1M rows; peer: a chunk loop with the appender", target: 2,
    ours: contender("duckflow", 1e6, func(spread)), peer: contender("node-red", 1e6, appenderLoop(spread)),
  },
  {
    name: "func returning an UPDATE by key; peer: the documented loop", target: 20,
    ours: contender("duckflow", 200_000, func(update), { setup: keyed }), peer: contender("node-red", 2000, documentedLoop(update), { setup: keyed }),
  },
  {
    name: "func returning a DELETE by key; peer: the documented loop", target: 20,
    ours: contender("duckflow", 200_000, func(remove), { setup: keyed, check: odd }),
    peer: contender("node-red", 2000, documentedLoop(remove), { setup: keyed, check: odd }),
  },
  {
    name: "a durable prepared INSERT per message", target: 30,
    ours: contender("duckflow", 100_000, perMessage(100_000, { type: "duckdb-sql", mydb: "db", sqlquery: "prepared", sql: insert })),
    peer: contender("node-red", 2000, perMessage(2000, statementInFunction(insert, "msg.params"))),
  },
  {
    name: "`all` returning 200,000 rows; peer: getRowObjectsJS", target: 2,
    ours: contender("duckflow", 200_000, [query("duckflow", all), sample], nothing),
    peer: contender("node-red", 200_000, [query("node-red", all), sample], nothing),
  },
  {
    name: "func over 10M rows in 128 MB; peer: itself over 1M",
    ours: contender("duckflow", 1e7, func(changedRow), { settings: small }), peer: contender("duckflow", 1e6, func(changedRow), { settings: small }),
  },
  { name: "`each` over 10M rows in 128 MB; peer: itself over 1M", ours: each(1e7), peer: each(1e6) },
];
