/** @typedef {Record<string, any>} Saved */

const wholeNumber = RED.validators.regex(/^([1-9]\d*)?$/);

/** @type {RED.CodeEditor} */
let startup;

/** @type {RED.Definition<Saved>} */
const database = {
  category: "config",
  defaults: {
    name: { value: "" },
    db: { value: ":memory:" },
    memoryLimit: { value: "" },
    threads: { value: "", validate: (value) => !value || RED.validators.number()(value) },
    tempDirectory: { value: "" },
    readOnly: { value: false },
    allowExtensions: { value: false },
    startupSql: { value: "" },
  },
  label() {
    return this.name || this.db || ":memory:";
  },
  oneditprepare() {
    duckflow.showDefaults(this, database.defaults, "node-config-input");
    startup = RED.editor.createEditor({ id: "node-config-input-startupSql-editor", mode: "ace/mode/sql", value: this.startupSql ?? "", minimap: { enabled: false } });
  },
  oneditsave() {
    this.startupSql = startup.getValue();
    startup.destroy();
  },
  oneditcancel: () => startup.destroy(),
  oneditdelete: () => startup.destroy(),
};
RED.nodes.registerType("duckdb", database);

/**
 * A typed field's text, if that is the value itself.
 * @param {Saved} node
 * @param {string} field
 * @returns {string}
 */
const fixed = (node, field) => ((node[`${field}Type`] || "str") === "str" && node[field]) || "";

duckflow.dataNode("duckdb-sql", {
  paletteLabel: "sql",
  defaults: { sqlquery: { value: "all", absent: "msg.sql" }, sql: { value: "" } },
  code: { sql: "sql" },
});

const transform = `msg.procQuery = "SELECT * FROM source_table";
msg.procTable = "target_table"; // created if it is missing

msg.proc = function (row) {
    // Return an object or an array of them, or nothing to skip the row.
    return row;
};

msg.afterProc = "SELECT * FROM target_table LIMIT 10";
`;

duckflow.dataNode("duckdb func", {
  paletteLabel: "transform",
  icon: "function.svg",
  defaults: {
    duckdbfunc: { value: transform },
    duckdbfuncbatchsize: { value: 100, validate: (value) => wholeNumber(value || "") },
    commit: { value: "run" },
    outputs: { value: 1 },
    libs: { value: [] },
  },
  code: { duckdbfunc: "nrjavascript" },
  oneditprepare() {
    const list = $("#duckdb-libs").editableList({
      removable: true,
      height: "auto",
      addItem(/** @type {JQuery} */ row, /** @type {number} */ _index, /** @type {Saved} */ lib) {
        for (const [key, placeholder] of [["module", "Module"], ["var", "Import as"]]) {
          $("<input>", { type: "text", placeholder, "aria-label": placeholder, "data-key": key }).val(lib[key] ?? "").appendTo(row);
        }
      },
    });
    list.editableList("addItems", this.libs ?? []);
    $("#duckdb-func-more").prop("open", this.libs?.length > 0);
  },
  oneditsave() {
    const rows = $("#duckdb-libs").editableList("items").get();
    const typed = (/** @type {JQuery} */ row, /** @type {string} */ key) => String($(row).find(`[data-key=${key}]`).val()).trim();
    this.libs = rows
      .map((/** @type {JQuery} */ row) => ({ var: typed(row, "var") || typed(row, "module").replace(/\W/g, "_"), module: typed(row, "module") }))
      .filter((/** @type {Saved} */ lib) => lib.module);
  },
});

duckflow.dataNode("duckdb insert", {
  paletteLabel: "insert",
  defaults: {
    table: { value: "" },
    create: { value: true, absent: false },
    addColumns: { value: false },
    upsert: { value: false },
    keys: { value: "" },
  },
  typed: ["table"],
  summary: (node) => fixed(node, "table") && `insert into ${node.table}`,
});

duckflow.dataNode("duckdb import", {
  paletteLabel: "import",
  icon: "file-in.svg",
  defaults: {
    duckdbimport: { value: "import-csv", absent: "msg.import" },
    duckdbimportfile: { value: "" },
    importtablename: { value: "" },
    ifExists: { value: "fail" },
  },
  typed: ["duckdbimportfile", "importtablename"],
  summary: (node) => /^import-/.test(node.duckdbimport) && fixed(node, "duckdbimportfile") ? `import ${node.duckdbimportfile}` : "",
});

duckflow.dataNode("duckdb export", {
  paletteLabel: "export",
  icon: "file-out.svg",
  defaults: {
    duckdbexport: { value: "export-parquet", absent: "msg.export" },
    exporttablename: { value: "" },
    duckdbexportfile: { value: "" },
  },
  typed: ["exporttablename", "duckdbexportfile"],
  summary: (node) => /^export-/.test(node.duckdbexport) && fixed(node, "duckdbexportfile") ? `export ${node.duckdbexportfile}` : "",
});
