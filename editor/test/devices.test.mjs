import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "./harness.mjs";

const serial = ["serial in", "serial out", "serial request", "serial control"];
const modbus = ["modbus-read", "modbus-getter", "modbus-flex-getter", "modbus-write", "modbus-flex-write", "modbus-response"];
const request = { server: "plc", dataType: "HoldingRegister", adr: "4", quantity: "2", rate: "5", rateUnit: "m" };

test("the serial and Modbus dialogs read old layouts and save their fields", async (t) => {
  const editor = await open(t, {
    flows: [
      { id: "tab", type: "tab", label: "Flow" },
      { id: "port", type: "serial-port", serialport: "absent", serialbaud: "9600", newline: "\\r", out: "char", addchar: true },
      { id: "plc", type: "modbus-client", clienttype: "simpleser", serialPort: "absent" },
      ...[...serial, ...modbus].map((type, i) => ({
        id: `n${i}`, type, z: "tab", x: 200, y: 40 + 60 * i, wires: [], ...(serial.includes(type) ? { serial: "port" } : request),
      })),
    ],
  });
  const { page } = editor;
  for (const [i, type] of [...serial, ...modbus].entries()) {
    await editor.edit(`n${i}`, async () => {
      await page.fill("#node-input-name", `my ${type}`);
      await editor.screenshot(type);
    });
  }
  for (const [id, field, input, choice] of [["n0", "serial", "out", "interbyte"], ["n4", "server", "serialParity", "even"]]) {
    await editor.edit(id, async () => {
      await page.click(`#node-input-btn-${field}-edit`);
      await page.locator("#node-config-dialog-ok").hover();
      await page.selectOption(`#node-config-input-${input}`, choice);
      await editor.screenshot(field);
      await page.click("#node-config-dialog-ok");
      await page.locator("#node-config-dialog-ok").waitFor({ state: "detached" });
    });
  }
  assert.equal(await editor.deploy(), 200);

  /** @type {Record<string, unknown>[]} */
  const saved = JSON.parse(await readFile(join(editor.dir, "flows.json"), "utf8"));
  const byId = (/** @type {string} */ id) => saved.find((node) => node.id === id);
  assert.partialDeepStrictEqual(byId("port"), { out: "interbyte", newline: "20", addchar: "\\r", parity: "none" });
  assert.partialDeepStrictEqual(byId("plc"), { clienttype: "serial", serialParity: "even", clientTimeout: "1000" });
  assert.partialDeepStrictEqual(byId("n4"), { ...request, name: "my modbus-read" });
});
