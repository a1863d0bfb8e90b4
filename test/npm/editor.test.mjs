// The real dashboards and the palette manager, in Chromium.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { binary, open } from "../../editor/test/harness.mjs";
import { chain, endpoint, fn, probe, until, userDir } from "./support.mjs";

const run = promisify(execFile);
const tab = { id: "tab", type: "tab", label: "Tab" };

/** A button runs a query whose rows a function shapes for a chart. */
const charted = (button, shape, chart) => [
  tab,
  { id: "db", type: "duckdb", db: ":memory:" },
  ...chain("chart", button,
    { type: "duckdb-sql", mydb: "db", sqlquery: "all", sql: "SELECT 'line ' || i AS line, (i * 111)::INT AS made FROM range(1, 4) t(i) ORDER BY i" },
    fn(`flow.set("presses", (flow.get("presses") ?? 0) + 1); ${shape}; return msg;`), chart),
];

async function visit(editor, path) {
  const page = await editor.page.context().newPage();
  await page.goto(new URL(path, editor.url).href);
  await page.getByRole("button", { name: "Count" }).click();
  await until(async () => (await (await fetch(new URL("context/flow/tab/presses", editor.url))).json()).msg === "1");
  return page;
}

/** Waits until the chart's canvas has bars of the colour #ff0000. */
const hasBars = (page) => page.waitForFunction(() => {
  const canvas = globalThis.document.querySelector("canvas");
  const pixels = canvas?.width ? canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data : [];
  return pixels.filter((red, i) => i % 4 === 0 && red > 240 && pixels[i + 1] < 20 && pixels[i + 3] > 100).length > 1000;
});

const redeploy = async ({ url }) =>
  (await fetch(new URL("flows", url), { method: "POST", headers: { "node-red-api-version": "v2", "node-red-deployment-type": "reload" } })).status;

async function showsDialog(editor, id, field) {
  await editor.page.evaluate((node) => globalThis.RED.editor.edit(globalThis.RED.nodes.node(node)), id);
  await until(async () => (await editor.page.locator(field).inputValue()) === "Count");
  await editor.page.evaluate(() => globalThis.RED.actions.invoke("core:cancel-edit-tray"));
}

test("node-red-dashboard charts a query", async (t) => {
  const widget = { name: "", label: "", group: "group", order: 1, width: 6 };
  const editor = await open(t, {
    copy: await userDir(t, "node-red-dashboard"),
    settings: { ui: { path: "panel" } },
    expected: /panel\/loading\.html|SideNav 'left'/, // The package's own: it ships no such page, and one tab has no menu.
    flows: [
      ...charted({ ...widget, id: "button", type: "ui_button", label: "Count", height: 1, payload: "", payloadType: "str", topic: "", topicType: "str" },
        "msg.payload = [{series: ['made'], labels: msg.payload.map((row) => row.line), data: [msg.payload.map((row) => row.made)]}]",
        { ...widget, type: "ui_chart", height: 5, chartType: "bar", useOneColor: true, colors: ["#ff0000"], removeOlder: 1, removeOlderUnit: "3600", ymin: "0", ymax: "" }),
      { id: "page", type: "ui_tab", name: "Factory", icon: "dashboard" },
      { id: "group", type: "ui_group", name: "Output", tab: "page", disp: true, width: 6 },
    ],
  });
  const page = await visit(editor, "panel/");
  await hasBars(page);
  assert.deepEqual(await page.evaluate(() => Object.values(globalThis.Chart.instances).at(-1).data.datasets[0].data), [111, 222, 333]);
  await showsDialog(editor, "button", "#node-input-label");
  const icon = await editor.node("button").locator(".red-ui-flow-node-icon").getAttribute("href");
  assert.deepEqual([icon, (await fetch(new URL(icon, editor.url))).status], ["icons/node-red-dashboard/ui_button.png", 200]);
  await editor.page.evaluate(() => globalThis.RED.sidebar.show("dashboard"));
  await editor.page.locator(".nr-db-sb").getByText("Factory").waitFor();
  assert.equal(await redeploy(editor), 200);
  await page.reload();
  await page.getByRole("button", { name: "Count" }).click();
  await hasBars(page);
});

test("Dashboard 2 charts a query", async (t) => {
  const widget = { name: "", label: "", group: "group", order: 1, width: 6 };
  const editor = await open(t, {
    copy: await userDir(t, "@flowfuse/node-red-dashboard"),
    flows: [
      ...charted({ ...widget, id: "button", type: "ui-button", icon: "", label: "Count", height: 1, payload: "", payloadType: "str", topic: "", topicType: "str", enableClick: true }, "",
        {
          ...widget, id: "bars", type: "ui-chart", height: 6, chartType: "bar", action: "replace", category: "made", categoryType: "str", xAxisType: "category",
          xAxisProperty: "line", xAxisPropertyType: "property", yAxisProperty: "made", yAxisPropertyType: "property", ymin: "0", ymax: "",
          colors: ["#ff0000"], textColor: ["#666666"], gridColor: ["#e5e5e5"], removeOlder: 1, removeOlderUnit: "3600",
        }),
      { id: "base", type: "ui-base", name: "Dashboard", path: "/dashboard" },
      { id: "theme", type: "ui-theme", name: "Plain", colors: { surface: "#ffffff", primary: "#0094ce", bgPage: "#eeeeee", groupBg: "#ffffff", groupOutline: "#cccccc" } },
      { id: "page", type: "ui-page", name: "Factory", ui: "base", path: "/factory", layout: "grid", theme: "theme", visible: true, disabled: false },
      { id: "group", type: "ui-group", name: "Output", page: "page", width: 6, height: 1, visible: true, disabled: false },
    ],
  });
  const page = await visit(editor, "dashboard/factory");
  await hasBars(page);
  const history = await (await fetch(new URL("dashboard/_debug/datastore/bars", editor.url))).json();
  assert.deepEqual(history.map((point) => point.payload.made), [111, 222, 333]);
  await showsDialog(editor, "button", "#node-input-label");
  await editor.page.evaluate(() => globalThis.RED.sidebar.show("dashboard-2.0"));
  await editor.page.locator("#ff-node-red-dashboard .nrdb2-sb-title", { hasText: "Factory" }).first().waitFor();
  assert.equal(await redeploy(editor), 200);
  await page.reload();
  await page.getByRole("button", { name: "Count" }).click();
  await hasBars(page);
});

test("the palette manager installs what a flow was missing", async (t) => {
  const copy = await userDir(t);
  const { stdout } = await run("npm", ["pack", "--silent", "--pack-destination", copy, probe]);
  const editor = await open(t, {
    copy, flows: [tab, ...endpoint("run", { id: "missing", type: "probe", code: "msg.payload = 'hosted'; send(msg); done();" })],
    expected: /catalogue\.nodered\.org/,
  });
  const { page } = editor;
  const catalogue = { name: "Catalogue", modules: [{ id: "listed-package", version: "1.0.0", description: "", updated_at: "2020-01-01" }] };
  await page.route(/catalogue\.nodered\.org/, (route) => route.fulfill({ json: catalogue, headers: { "access-control-allow-origin": "*" } }));
  await page.locator(".red-ui-notification", { hasText: "running without" }).getByRole("button", { name: "Close" }).click();
  await editor.invoke("core:manage-palette");
  await page.locator("#red-ui-palette-editor-tabs").getByText("Install").click();
  await page.getByText("listed-package").waitFor();
  await page.locator("input[name=tarball]").setInputFiles(join(copy, stdout.trim()));
  await page.locator(".red-ui-palette-editor-upload").getByRole("button", { name: "Upload" }).click();
  await page.locator('.red-ui-palette-node[data-palette-type="probe"]').waitFor({ state: "attached" });
  assert.equal(await (await fetch(new URL("run", editor.url))).text(), "hosted");

  const admin = (method, path, body) => fetch(new URL(path, editor.url), { method, body: JSON.stringify(body), headers: { "content-type": "application/json" } });
  const refusal = async (...request) => (await (await admin(...request)).json()).code;
  assert.equal(await refusal("POST", "nodes", { module: "--global" }), "invalid_module_name");
  assert.equal(await refusal("POST", "nodes", { module: "duckflow-probe" }), "module_already_loaded");
  assert.equal(await refusal("DELETE", "nodes/duckflow-probe"), "type_in_use");
  await admin("POST", "flows", [tab]);
  assert.equal((await admin("DELETE", "nodes/duckflow-probe")).status, 204);
  assert(!existsSync(join(editor.dir, "node_modules/duckflow-probe")));
});

test("duckflow install takes what npm does", async (t) => {
  const dir = await userDir(t);
  const { stdout } = await run(binary, ["install", "./probe", "--userDir", dir], { cwd: join(probe, "..") });
  assert.equal(stdout, "duckflow-probe 1.0.0: probe, probe-config, broken\n");
});
