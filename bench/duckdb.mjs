// SQL in a workload's flow: DuckDB nodes for duckflow, @duckdb/node-api in a function node for Node-RED.
import { fn } from "./flows.mjs";

/** @param {Record<string, unknown>} [settings] */
export const database = (settings) => ({ id: "db", type: "duckdb", db: "bench.duckdb", ...settings });

/** Code that has a connection, db. @param {string} code */
export const withConnection = (code) => fn(`
  if (!global.get('db')) global.set('db', await (await global.get('duckdb')().DuckDBInstance.fromCache('bench.duckdb')).connect());
  const db = global.get('db');
  ${code}`);

/** A node that sends on the rows of the last statement. @param {import("./runtime.mjs").Side} side @param {string} sql */
export const query = (side, sql) => side === "duckflow"
  ? { type: "duckdb-sql", mydb: "db", sqlquery: "all", sql }
  : withConnection(`msg.payload = (await db.runAndReadAll(${JSON.stringify(sql)})).getRowObjectsJS(); return msg;`);

/** A function node that runs a prepared statement for each message, in turn. @param {string} sql @param {string} params an expression of msg */
export const statementInFunction = (sql, params) => withConnection(`
  const turn = (context.get('turn') ?? db.prepare(${JSON.stringify(sql)})).then(async (statement) => {
    statement.bind(${params});
    msg.payload = (await statement.runAndReadAll()).getRowObjectsJS();
    node.send(msg, false);
    return statement;
  });
  context.set('turn', turn);`);
