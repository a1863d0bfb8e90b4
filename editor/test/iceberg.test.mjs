import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.mjs";

test("the Iceberg dialogs save their fields, and keep what an absent one means", async (t) => {
  const common = { z: "tab", mydb: "db", catalog: "lake", icebergTable: "site.readings", x: 200, wires: [[]] };
  const editor = await open(t, {
    flows: [
      { id: "tab", type: "tab", label: "Flow" }, { id: "db", type: "duckdb", db: ":memory:" }, { id: "lake", type: "iceberg-catalog", warehousePath: "lake" },
      { ...common, id: "in", type: "iceberg in", table: "t", y: 40 }, { ...common, id: "out", type: "iceberg out", y: 100 },
    ],
  });
  const { page } = editor;
  const filter = '{"type": "timeWindow", "filterColumn": "time"}';
  await editor.edit("in", async () => {
    await page.fill("#node-input-icebergFilter", filter);
    assert.equal(await page.isVisible("#node-input-onChange"), false);
    await page.selectOption("#node-input-read", "incremental");
    await page.selectOption("#node-input-onChange", "reload");
    await editor.screenshot("iceberg-in");
    await editor.editConfig("catalog", async () => {
      assert.equal(await page.isVisible("#node-config-input-catalogUri"), false);
      await page.click("#iceberg-s3 summary");
      await page.fill("#node-config-input-secret", "hidden");
      await editor.screenshot("iceberg-catalog");
    });
  });
  await editor.edit("out", async () => {
    await editor.screenshot("iceberg-out");
    await page.selectOption("#node-input-source", "query");
    await editor.type("#node-input-sql-editor", "FROM t");
  });
  assert.equal(await editor.deploy(), 200);
  const saved = await editor.saved();
  assert.partialDeepStrictEqual(saved, {
    lake: { catalogType: "hadoop", warehousePath: "lake", caseSensitive: true },
    in: { read: "incremental", onChange: "reload", icebergFilter: filter, output: "table", ifExists: "fail" },
    out: { source: "query", sql: "FROM t", create: false },
  });
  assert.doesNotMatch(JSON.stringify(saved), /hidden/);
});
