import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.mjs";

// An input saves a number as text, and a new name moves a node.
const fieldsOf = (node) => JSON.parse(JSON.stringify({ ...node, x: 0 }), (_, value) => (typeof value === "number" ? String(value) : value));

test("every data dialog opens, has help, saves an edit and keeps its defaults", async (t) => {
  const editor = await open(t, { flows: [{ id: "tab", type: "tab", label: "Flow" }] });
  const { page } = editor;
  const sets = await (await fetch(`${editor.url}nodes`, { headers: { Accept: "application/json" } })).json();
  const types = sets.filter((set) => set.module === "duckflow" && !["serial", "modbus"].includes(set.name)).flatMap((set) => set.types);
  assert(types.includes("duckdb chart"));

  const [found, expected] = [{}, {}];
  for (const [i, type] of types.entries()) {
    const id = `n${i}`;
    const { isConfig, before, helped } = await page.evaluate(([id, type, y]) => {
      const isConfig = RED.nodes.getType(type).category === "config";
      RED.nodes.import([{ id, type, ...(!isConfig && { z: "tab", x: 200, y, wires: [] }) }], { applyNodeDefaults: true });
      RED.view.redraw(true);
      if (isConfig) RED.editor.editConfig("", type, id);
      else RED.editor.edit(RED.nodes.node(id));
      return { isConfig, before: RED.nodes.convertNode(RED.nodes.node(id), false), helped: RED.nodes.getNodeHelp(type).length > 40 };
    }, [id, type, 40 + 50 * i]);
    const [done, name] = isConfig ? ["#node-config-dialog-ok", "#node-config-input-name"] : ["#node-dialog-ok", "#node-input-name"];
    await page.hover(done);
    await page.fill(name, `my ${type}`);
    await editor.screenshot(`dialog-${type}`);
    await page.click(done);
    await page.locator(".red-ui-tray").waitFor({ state: "detached" });

    const after = await page.evaluate((id) => RED.nodes.convertNode(RED.nodes.node(id), false), id);
    found[type] = { ...fieldsOf(after), helped };
    expected[type] = { ...fieldsOf(before), name: `my ${type}`, helped: true };
  }
  assert.deepEqual(found, expected);
});
