import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.mjs";

test("the timeseries out dialog shows the engine's defaults and saves a retention", async (t) => {
  const store = { id: "store", type: "timeseries out", z: "tab", mydb: "db", y: 80, wires: [[]], table: "" };
  const editor = await open(t, { flows: [{ id: "tab", type: "tab", label: "Flow" }, { id: "db", type: "duckdb" }, { ...store, x: 200 }] });
  await editor.edit("store", async () => {
    await editor.page.fill("#node-input-retention", "12");
    await editor.page.selectOption("#node-input-retentionUnit", "hours");
    await editor.screenshot("timeseries-out");
  });
  assert.equal(await editor.deploy(), 200);
  assert.partialDeepStrictEqual((await editor.saved()).store, {
    ...store, folder: "timeseries", timeField: "time", timeUnit: "auto", compact: true, retention: "12", retentionUnit: "hours",
  });
});
