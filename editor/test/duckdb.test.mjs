import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.mjs";

const column = (nodes) => nodes.map((node, i) => ({ z: "tab", mydb: "db", x: 200, y: 40 + 60 * i, wires: [[]], ...node }));

test("the DuckDB dialogs keep what an old flow means", async (t) => {
  const code = 'msg.procQuery = "SELECT 1";\nmsg.proc = function (row) {};';
  const libs = [{ var: "os", module: "os" }];
  const nodes = column([
    { id: "sql", type: "duckdb-sql", sql: "SELECT 'kept'" },
    { id: "func", type: "duckdb func", duckdbfunc: code, duckdbfuncbatchsize: "50", outputs: 1, libs },
    { id: "insert", type: "duckdb insert", table: "topic", tableType: "msg" },
    { id: "import", type: "duckdb import", importtablename: "t", duckdbimportfile: "t.csv" },
    { id: "export", type: "duckdb export", duckdbexport: "export-parquet", exporttablename: "t", duckdbexportfile: "t.parquet" },
  ]);
  const editor = await open(t, { flows: [{ id: "tab", type: "tab", label: "Flow" }, { id: "db", type: "duckdb", db: ":memory:" }, ...nodes] });
  const { page } = editor;
  for (const { id } of nodes) {
    await editor.edit(id, async () => {
      await page.fill("#node-input-name", `my ${id}`);
      await editor.screenshot(`duckdb-${id}`);
    });
  }
  await editor.edit("sql", () => editor.editConfig("mydb", async () => {
    await page.fill("#node-config-input-memoryLimit", "300MB");
    await editor.type("#node-config-input-startupSql-editor", "CREATE TABLE made (n INT)");
    await editor.screenshot("duckdb");
  }));
  assert.equal(await editor.deploy(), 200);

  const saved = await editor.saved();
  for (const node of nodes) assert.partialDeepStrictEqual(saved[node.id], { ...node, x: saved[node.id].x, name: `my ${node.id}` });
  assert.partialDeepStrictEqual(saved, {
    db: { db: ":memory:", memoryLimit: "300MB", readOnly: false, startupSql: "CREATE TABLE made (n INT)" },
    sql: { sqlquery: "msg.sql" },
    func: { commit: "run" },
    insert: { create: false },
    import: { duckdbimport: "msg.import", ifExists: "fail", duckdbimportfileType: "str" },
  });
  await editor.node("sql").getByText(":memory:").waitFor();
});

test("an old duckdb node on the canvas survives a deploy", async (t) => {
  const old = { id: "old", type: "duckdb", z: "tab", mydb: "db", sql: "SELECT 1", x: 200, y: 100, wires: [["next"]] };
  const editor = await open(t, { flows: [{ id: "tab", type: "tab", label: "Flow" }, old, { id: "next", type: "debug", z: "tab", x: 400, y: 100, wires: [] }] });
  await editor.node("old").waitFor();
  await editor.drop("comment", 600, 500);
  const deployed = editor.deploy();
  await editor.page.locator("#red-ui-deploy-dialog-confirm-deploy-deploy").click();
  assert.equal(await deployed, 200);
  assert.deepEqual((await editor.saved()).old, old);
});
