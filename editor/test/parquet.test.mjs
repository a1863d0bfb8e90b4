import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.mjs";

test("the parquet merge dialog keeps and extends a transform", async (t) => {
  const merge = {
    id: "merge", type: "parquet merge", z: "tab", mydb: "db", y: 80, wires: [[]], files: "in/*.parquet", output: "all.parquet",
    rename: [{ from: "name", to: "point" }], compute: [{ name: "c", expression: "(f - 32) / 1.8" }], filter: "c > 0", sort: "point",
  };
  const editor = await open(t, { flows: [{ id: "tab", type: "tab", label: "Flow" }, { id: "db", type: "duckdb" }, { ...merge, x: 200 }] });
  await editor.edit("merge", async () => {
    await editor.page.check("#node-input-deleteInputs");
    await editor.page.locator(".form-row:has(#parquet-drop) .red-ui-editableList-addButton").click();
    await editor.page.fill("#parquet-drop input", "f");
    await editor.screenshot("parquet-merge");
  });
  assert.equal(await editor.deploy(), 200);
  assert.partialDeepStrictEqual((await editor.saved()).merge, { ...merge, drop: ["f"], deleteInputs: true, compression: "snappy" });
});
