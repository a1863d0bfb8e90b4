import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { database, query, withConnection } from "../duckdb.mjs";
import { endpoint, source, tally } from "../flows.mjs";
import { duckflowBinary, freePort } from "../runtime.mjs";

/** @typedef {import("../run.mjs").Workload} Workload */

/** Writes a file for each hour, with a row every ten seconds. @param {string} dir @param {number} hours */
const writeHours = (dir, hours) => execFileSync(duckflowBinary, ["sql", `SET threads = 1; SET partitioned_write_max_open_files = ${hours};
  COPY (SELECT TIMESTAMP '2026-01-01' + i * INTERVAL 10 SECOND AS time, 'sensor ' || i % 10 AS sensor, i % 997 AS value,
    time::DATE AS date, strftime(time, '%H') AS hour FROM range(${hours * 360}) t(i)) TO 'm' (FORMAT parquet, PARTITION_BY (date, hour))`], { cwd: dir });

/** @param {string} table */
const oneHour = (table) => `SELECT count(*) || ' ' || sum(value) AS digest FROM ${table} WHERE time >= '2026-01-01 12:00:00' AND time < '2026-01-01 13:00:00'`;

const queriesARun = 10;

/** @param {import("../runtime.mjs").Side} side @param {string} sql */
const repeated = (side, sql) => endpoint("run", ...Array.from({ length: queriesARun }, () => query(side, sql)));

/** @param {number} hours @param {number | undefined} target @param {boolean} [inRedis] @returns {Workload} */
function pruning(hours, target, inRedis) {
  const db = database();
  return {
    name: `one hour of ${hours.toLocaleString("en-US")} files${inRedis ? ", indexed in Redis," : ""} against DuckDB over the glob`,
    target,
    around: inRedis ? () => startRedis(db) : undefined,
    ours: {
      side: "duckflow", units: queriesARun, flow: [db, ...repeated("duckflow", `GIGAPI ${oneHour("m")}`)],
      prepare(dir) {
        writeHours(dir, hours);
        execFileSync(duckflowBinary, ["index", "m", "--db", "bench.duckdb", "--setup", String(Reflect.get(db, "startupSql") ?? "")], { cwd: dir });
      },
    },
    peer: { side: "node-red", units: queriesARun, flow: repeated("node-red", oneHour("read_parquet('m/*/*/*.parquet')")), prepare: (dir) => writeHours(dir, hours) },
  };
}

/** Points a database at a new Redis, and returns what stops it. @param {Record<string, unknown>} db */
async function startRedis(db) {
  const port = await freePort();
  const server = spawn("redis-server", ["--bind", "127.0.0.1", "--port", String(port), "--save", ""], { cwd: tmpdir() });
  await new Promise((resolve, reject) => {
    server.on("error", reject).on("exit", () => reject(new Error("redis-server ended")));
    server.stdout.on("data", (said) => String(said).includes("Ready to accept") && resolve(undefined));
  });
  db.startupSql = `CREATE SECRET gigapi (TYPE redis, HOST '127.0.0.1', PORT ${port})`;
  return () => server.kill() && once(server, "exit");
}

/** @param {number} count @param {import("../runtime.mjs").FlowNode} store */
const storing = (count, store) => endpoint("run", source(count, "{payload: {time: 1767225600000 + i, sensor: 'sensor ' + i % 10, value: i % 997}}"), store, tally(count, "1"));

/** @param {import("../runtime.mjs").Side} side @param {string} sql @param {number} count */
const allStored = (side, sql, count) => endpoint("check", query(side, `${sql} SELECT count(DISTINCT time) = ${count} AND count(*) % ${count} = 0 AS ok FROM m`));

const readings = 50000;

/** @type {Workload[]} */
export default [
  pruning(2000, 10),
  pruning(2000, 10, true),
  pruning(24, undefined),
  {
    name: "timeseries out against a durable DuckDB appender, a thousand rows a commit",
    ours: {
      side: "duckflow", units: readings,
      flow: [database(), ...storing(readings, { type: "timeseries out", mydb: "db", table: "m" }), ...allStored("duckflow", "GIGAPI", readings)],
    },
    peer: {
      side: "node-red", units: readings,
      flow: [
        ...endpoint("setup", query("node-red", "CREATE TABLE IF NOT EXISTS m (time BIGINT, sensor VARCHAR, value DOUBLE); SELECT 1")),
        ...storing(readings, withConnection(`
          const waiting = context.get('waiting') ?? [];
          context.set('waiting', waiting.push(msg) < 1000 ? waiting : []);
          if (waiting.length < 1000) return;
          const appender = await db.createAppender('m');
          for (const { payload } of waiting) {
            appender.appendBigInt(BigInt(payload.time));
            appender.appendVarchar(payload.sensor);
            appender.appendDouble(payload.value);
            appender.endRow();
          }
          appender.closeSync();
          return [waiting];`)),
        ...allStored("node-red", "", readings),
      ],
    },
  },
];
