import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { binary, open } from "./harness.mjs";

const starter = join(import.meta.dirname, "../../flows");

/** What a user does in the Data sidebar. */
function sidebar(editor) {
  const root = editor.page.locator(".duckflow-data");
  const press = (name) => root.getByRole("button", { name, exact: true }).click();
  return {
    root,
    press,
    cell: (text) => root.getByRole("cell", { name: text, exact: true }).first(),
    async run(sql) {
      await editor.type("#duckflow-console-editor", sql);
      await press("Run");
    },
  };
}

async function preview(page) {
  await page.getByRole("button", { name: "Preview" }).click();
  await page.locator(".duckflow-preview-rows").locator("table, pre").first().waitFor();
  return page.locator(".duckflow-preview-rows");
}

for (const theme of ["light", "dark"]) {
  test(`one click in the starter workspace gives a table, a chart and a Parquet file (${theme})`, async (t) => {
    const editor = await open(t, { copy: starter, theme });
    const { page } = editor;
    const data = sidebar(editor);
    await data.root.getByText("no tables yet").waitFor();
    await editor.press("run");
    await data.root.locator(".u-legend", { hasText: /harbour.*orchard.*summit/ }).waitFor();
    await editor.debugLine(/orchard.*warmest/).waitFor();
    await editor.node("export").getByText("214 rows").waitFor();
    assert((await stat(join(editor.dir, "celsius.parquet"))).size > 0);
    await editor.screenshot(`starter-${theme}`);

    await data.press("Tables");
    await data.root.locator("summary", { hasText: /readings.*216 rows/ }).locator("b").click();
    await data.root.locator("li", { hasText: /fahrenheit.*DOUBLE/ }).waitFor();
    await editor.screenshot(`tables-${theme}`);
    await data.press("Show celsius");
    await data.cell("2026-06-01 00:00:00").waitFor();
    await editor.screenshot(`grid-${theme}`);

    await data.press("Lineage");
    await data.root.locator(".duckflow-lineage path").nth(7).waitFor({ state: "attached" });
    const layers = await data.root.locator(".duckflow-lineage > div").evaluateAll((rows) => rows.map((row) => [...row.children].map((box) => box.textContent)));
    assert.deepEqual(layers, [
      ["readings.csv"], ["import readings.csv"], ["readings"], ["to Celsius"], ["celsius"], ["chart celsius", "export celsius.parquet", "warmest"], ["celsius.parquet"],
    ]);
    await data.press("to Celsius");
    await page.locator('g[id="transform"].red-ui-flow-node-selected').waitFor();
    await editor.screenshot(`lineage-${theme}`);

    await editor.edit("transform", async () => {
      const shown = await preview(page);
      assert.deepEqual(await shown.getByLabel("Output").locator("th").allTextContents(), ["row", "time", "station", "celsius"]);
      assert.equal(await shown.getByLabel("Input").locator("tbody tr").count(), 20);
      await editor.screenshot(`preview-func-${theme}`);
    });
    await editor.edit("import", async () => {
      await page.getByText("CSV settings").click();
      await (await preview(page)).getByRole("cell", { name: "harbour" }).first().waitFor();
      await editor.screenshot(`preview-import-${theme}`);
    });

    await data.press("Enlarge");
    await data.press("SQL");
    await data.run("SELECT station, min(celsius) AS coldest, max(celsius) AS warmest FROM celsius GROUP BY ALL ORDER BY ALL");
    await data.root.getByText(/^3 rows/).waitFor();
    await data.press("Bar chart");
    await data.root.locator(".u-legend", { hasText: /coldest.*warmest/ }).waitFor();
    await editor.screenshot(`bars-${theme}`);
    await page.getByRole("button", { name: "Close", exact: true }).click();
    await page.locator("#duckflow-data .u-legend").waitFor();
  });
}

const flowWith = (...nodes) => [
  { id: "tab", type: "tab", label: "Flow", env: [{ name: "LIMIT", type: "num", value: "3" }] },
  { id: "db", type: "duckdb", db: ":memory:", startupSql: 'CREATE TABLE sensors AS SELECT range AS id, range * 2 AS "peak load" FROM range(50)' },
  ...nodes.map((node, i) => ({ z: "tab", mydb: "db", x: 200, y: 40 + 60 * i, wires: [[]], ...node })),
];

test("the console pages, cancels, remembers and downloads, and text stays text", async (t) => {
  const editor = await open(t, { flows: flowWith({ id: "sql", type: "duckdb-sql" }), expected: /status of 400/ });
  const { page } = editor;
  const data = sidebar(editor);
  await editor.invoke("duckflow:show-data-tab");
  await data.root.getByText("50 rows").waitFor();
  await data.press("SQL");

  await data.run("SELECT -range AS n FROM range(10000000)");
  await data.root.getByText("10,000,000 rows").waitFor();
  await data.press("Last page");
  await data.cell("-9999999").waitFor();
  await data.root.getByLabel("First row").fill("5,000,001");
  await page.keyboard.press("Enter");
  await data.cell("-5000000").waitFor();
  await editor.screenshot("narrow");

  await data.run("SELECT range AS n FROM range(100000000000000) WHERE hash(range) > 0 OR range = 0");
  await data.root.getByText("Counting…").waitFor();
  await data.press("Next page");
  await data.cell("199").waitFor();

  await data.run("SELECT sum(hash(range)) FROM range(1000000000000)");
  await data.press("Cancel");
  await data.run("SELEC 1");
  await data.root.getByRole("alert").getByText("syntax error").waitFor();

  const markup = "<img src=x onerror=alert(1)>";
  await editor.type("#duckflow-console-editor", `SELECT '${markup}' AS "<b>", '=1+1' AS formula, -5 AS n, 9007199254740993 AS big`);
  await page.keyboard.press("ControlOrMeta+Enter");
  await data.cell(markup).waitFor();
  await data.cell("9007199254740993").waitFor();
  assert.equal(await data.root.locator(".duckflow-grid").locator("img, b").count(), 0);
  const [download] = await Promise.all([page.waitForEvent("download"), data.press("CSV")]);
  assert.match(await readFile(await download.path(), "utf8"), /,"?'=1\+1"?,-5,9007199254740993/);

  await data.root.getByLabel("History").selectOption("SELEC 1");
  await data.root.locator(".view-lines", { hasText: /^SELEC\s1$/ }).waitFor();
});

test("a flow is built by hand, with completion and previews", async (t) => {
  const editor = await open(t, { flows: flowWith({ id: "func", type: "duckdb func", duckdbfunc: "", outputs: 1, y: 400 }) });
  const { page } = editor;
  const suggestion = (name) => page.locator(".suggest-widget .monaco-list-row", { hasText: name }).first();
  const [inject, sql, debug] = [await editor.drop("inject", 350, 120), await editor.drop("duckdb-sql", 550, 120), await editor.drop("debug", 750, 120)];
  await editor.wire(inject, sql);
  await editor.wire(sql, debug);
  await editor.edit(sql, async () => {
    await page.selectOption("#node-input-mydb", "db");
    await editor.type("#node-input-sql-editor", "FROM ");
    await page.keyboard.type("sen");
    await suggestion("sensors").click();
    await page.keyboard.type(" s SELECT max(s.pe");
    await suggestion("peak load").waitFor();
    await editor.screenshot("completion");
    await suggestion("peak load").click();
    await (await preview(page)).getByRole("cell", { name: "98" }).waitFor();
    await editor.screenshot("preview-sql");
  });
  await editor.edit("func", async () => {
    await editor.type("#node-input-duckdbfunc-editor", 'msg.procQuery = "FROM sensors LIMIT " + env.get("LIMIT"); msg.proc = row => sql`DELETE FROM sensors WHERE id = ${msg.n}` || row');
    await page.keyboard.type(".i");
    await suggestion(/^id/).click();
    await page.getByLabel("Sample message").fill('{"n": 7}');
    const output = (await preview(page)).getByLabel("Output");
    assert.equal(await output.getByRole("cell", { name: /^DELETE FROM sensors WHERE id = \(?7/ }).count(), 3);
  });
  assert.equal(await editor.deploy(), 200);
  await editor.press(inject);
  await editor.debugLine("array[1]").waitFor();
});

test("a long run shows its rows, its rate and its progress", async (t) => {
  const code = 'msg.procQuery = "FROM range(1000000)"; msg.proc = () => new Promise((resolve) => setTimeout(resolve, 1));';
  const editor = await open(t, { flows: flowWith({ id: "go", type: "inject", props: [], wires: [["slow"]] }, { id: "slow", type: "duckdb func", duckdbfunc: code }) });
  await editor.press("go");
  await editor.node("slow").getByText(/^[\d,]+ rows · [\d,]+\/s · \d+%$/).waitFor();
});

test("lineage follows SQL through code and messages", async (t) => {
  const template = 'msg.procQuery = "SELECT * " + "FROM Sensors"; // FROM comment\nmsg.proc = (row) => "INSERT INTO copy VALUES(" + row.id + ")";';
  const editor = await open(t, {
    flows: flowWith(
      { id: "func", type: "duckdb func", name: "<i>old</i>", duckdbfunc: template },
      { id: "make", type: "function", func: "msg.sql = `COPY (FROM copy, sensors) TO 'out/${msg.topic}.csv'`; return msg;", wires: [["sql"]], mydb: undefined },
      { id: "sql", type: "duckdb-sql", name: "save" },
      { id: "in", type: "duckdb insert", name: "log", table: "topic", tableType: "msg" },
      { id: "loop", type: "duckdb-sql", name: "trim", sqlquery: "exec", sql: "DELETE FROM copy WHERE id NOT IN (FROM copy LIMIT 5)" },
      { id: "off", type: "duckdb-sql", d: true, sqlquery: "all", sql: "FROM never" },
    ),
  });
  const data = sidebar(editor);
  await editor.invoke("duckflow:show-data-tab");
  await data.press("Lineage");
  const picture = data.root.locator(".duckflow-lineage");
  await picture.locator("path").nth(7).waitFor({ state: "attached" });
  assert.deepEqual((await picture.getByRole("button").allTextContents()).sort(), ["<i>old</i>", "Sensors", "copy", "log", "msg.topic", "out/….csv", "save", "trim"]);
  await data.press("Enlarge");
  await editor.page.getByRole("button", { name: "Close", exact: true }).hover();
  await editor.screenshot("lineage");
});

test("lineage leads from a written file to the globs that match it", async (t) => {
  const written = ["./out/a.csv", "out/deep/b.csv", "out/c.json", "parts"];
  const globs = ["out/*.csv", "out/**/[!a].{csv,json}", "parts/*/*.parquet", "out/?.parquet", "out/{*"];
  const sql = (id, text) => ({ id, type: "duckdb-sql", sqlquery: "exec", sql: text });
  const editor = await open(t, {
    flows: flowWith(
      sql("write", written.map((file) => `COPY sensors TO '${file}';`).join("")),
      { id: "make", type: "function", func: "msg.sql = `COPY sensors TO 'out/${msg.topic}.csv'`; return msg;", wires: [["named"]], mydb: undefined },
      { id: "named", type: "duckdb-sql" },
      sql("read", globs.map((glob) => `FROM '${glob}';`).join("")),
    ),
  });
  const data = sidebar(editor);
  await editor.invoke("duckflow:show-data-tab");
  await data.press("Lineage");
  const edges = JSON.parse(await data.root.locator(".duckflow-lineage").getAttribute("data-edges"));
  assert.deepEqual(edges.filter((edge) => edge.every((key) => /^(file|named) /.test(key))).map((edge) => edge.join(" > ").replaceAll("file ", "")), [
    "out/a.csv > out/*.csv",
    "named out/….csv > out/*.csv",
    "out/deep/b.csv > out/**/[!a].{csv,json}",
    "out/c.json > out/**/[!a].{csv,json}",
    "named out/….csv > out/**/[!a].{csv,json}",
    "parts > parts/*/*.parquet",
  ]);
});

test("a read-only user sees tables, but cannot run SQL", async (t) => {
  const password = execFileSync(binary, ["hash-pw"], { input: "quack\n" }).toString().trim();
  const editor = await open(t, {
    flows: flowWith({ id: "sql", type: "duckdb-sql", sqlquery: "all", sql: "FROM sensors" }),
    settings: { httpAdminRoot: "/admin", adminAuth: { type: "credentials", users: [{ username: "guest", password, permissions: "read" }] } },
    expected: /status of 401/,
  });
  const { page } = editor;
  await page.fill("#node-dialog-login-username", "guest");
  await page.fill("#node-dialog-login-password", "quack");
  await page.click("#node-dialog-login-submit");
  await editor.loaded();
  const data = sidebar(editor);
  await editor.invoke("duckflow:show-data-tab");
  await data.root.getByText("50 rows").waitFor();
  assert.equal(await data.root.getByRole("button", { name: /^(SQL|Show|Chart)/ }).count(), 0);
  const status = await page.evaluate(async () => {
    const headers = { Authorization: `Bearer ${RED.settings.get("auth-tokens").access_token}` };
    return (await fetch("data/databases/db/consoles/a", { method: "POST", headers, body: '{"sql": "SELECT 1"}' })).status;
  });
  assert.equal(status, 401);
});
