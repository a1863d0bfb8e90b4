import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.mjs";

test("a Trino cluster is chosen as a source, and a Druid spec is kept", async (t) => {
  const spec = JSON.stringify({ dataSchema: { dataSource: "logs" }, ioConfig: { inputSource: { type: "inline", data: "{}" }, inputFormat: { type: "json" } } });
  const nodes = [
    { id: "sql", type: "duckdb-sql", sqlquery: "all", sql: "SELECT 1" },
    { id: "func", type: "duckdb func", duckdbfunc: "", outputs: 1, source: "cluster" },
    { id: "query", type: "duckdb import", importtablename: "t", sql: "SELECT 2", source: "cluster" },
    { id: "file", type: "duckdb import", duckdbimport: "import-query", importtablename: "t", source: "cluster" },
    { id: "ingest", type: "druid ingest", spec },
  ].map((node, i) => ({ z: "tab", mydb: "db", x: 200, y: 40 + 60 * i, wires: [[]], ...node }));
  const configs = [{ id: "db", type: "duckdb", db: ":memory:" }, { id: "cluster", type: "trino", url: "http://127.0.0.1:1" }];
  const editor = await open(t, { flows: [{ id: "tab", type: "tab", label: "Flow" }, ...configs, ...nodes] });
  const { page } = editor;
  await editor.node("ingest").getByText("ingest logs").waitFor();
  await editor.edit("sql", async () => {
    await page.selectOption("#node-input-source", "cluster");
    await editor.editConfig("source", async () => {
      await page.fill("#node-config-input-catalog", "lake");
      await page.fill("#node-config-input-sessionProperties", "query_priority=2");
      await editor.screenshot("trino");
    });
    await editor.screenshot("trino-sql");
  });
  for (const id of ["func", "query", "ingest"]) await editor.edit(id, () => editor.screenshot(`lake-${id}`));
  await editor.edit("file", () => page.selectOption("#node-input-duckdbimport", "import-csv"));
  assert.equal(await editor.deploy(), 200);
  assert.partialDeepStrictEqual(await editor.saved(), {
    cluster: { catalog: "lake", sessionProperties: "query_priority=2" },
    sql: { source: "cluster" },
    func: { source: "cluster" },
    query: { source: "cluster", duckdbimport: "import-query", sql: "SELECT 2" },
    file: { source: "", duckdbimport: "import-csv" },
    ingest: { spec },
  });
});
