// What `duckflow sql` is timed against: node sql-peer.mjs DATABASE csv|json|table SQL
import { once } from "node:events";
import { DuckDBInstance, JSDuckDBValueConverter } from "@duckdb/node-api";

const [path, format, sql] = process.argv.slice(2);
const instance = await DuckDBInstance.create(path, { autoinstall_known_extensions: "false" });
const result = await (await instance.connect()).stream(sql);
const names = result.columnNames();
const tableRows = 1000;

/** @param {unknown} value */
const plain = (value) => (typeof value === "bigint" ? Number(value) : value);
/** @param {unknown} value */
const text = (value) => (value instanceof Date ? value.toISOString() : String(value ?? ""));
/** @param {unknown} value */
const field = (value) => (typeof value === "string" && /[",\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : text(value));
/** @param {string} output */
const write = (output) => process.stdout.write(output) || once(process.stdout, "drain");

let count = 0;
if (format === "csv") {
  await write(`${names.join()}\n`);
  for await (const rows of result.yieldRowsJs()) await write(rows.map((row) => `${row.map(field).join()}\n`).join(""));
} else if (format === "json") {
  for await (const rows of result.yieldRowObjectJs()) {
    for (const row of rows) for (const name of names) row[name] = /** @type {any} */ (plain(row[name]));
    await write((count++ ? ",\n" : "[") + rows.map((row) => JSON.stringify(row)).join(",\n"));
  }
  await write("]\n");
} else {
  const shown = [names];
  for await (const chunk of result) {
    if (count < tableRows) shown.push(...chunk.convertRows(JSDuckDBValueConverter).slice(0, tableRows - count).map((row) => row.map((cell) => text(cell ?? "NULL"))));
    count += chunk.rowCount;
  }
  const widths = names.map((_, i) => Math.max(...shown.map((row) => row[i].length)));
  await write(shown.map((row) => `${row.map((cell, i) => cell.padEnd(widths[i])).join(" │ ")}\n`).join(""));
  if (count > tableRows) await write(`The first ${tableRows} of ${count} rows; --format csv prints them all.\n`);
}
