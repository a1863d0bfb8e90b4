/** @typedef {Record<string, any>} Saved */

const { fixed, fileIn, tableIn, sqlInCode, sqlFromUpstream } = duckflow;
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

/** A cluster that answers in place of the database. */
const source = { value: "", type: "trino", required: false };

/** Hides the choice of a source in a build that has none. */
const offerSources = () => $("#node-input-source").closest(".form-row").toggle(Boolean(RED.nodes.getType(source.type)));

/** @param {Saved} node */
const clusterOf = (node) => ({ other: `Trino ${RED.nodes.node(node.source)?.name || RED.nodes.node(node.source)?.url || ""}` });

duckflow.dataNode("duckdb-sql", {
  paletteLabel: "sql",
  defaults: { sqlquery: { value: "all", absent: "msg.sql" }, sql: { value: "" }, source },
  code: { sql: "sql" },
  lineage: (node) => node.source ? { reads: [clusterOf(node)] } : { sql: /^(msg\.|$)/.test(node.sqlquery ?? "") ? sqlFromUpstream(node) : [node.sql] },
  oneditprepare: offerSources,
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
    procTimeout: { value: "", validate: (value) => !value || Number(value) > 0 },
    outputs: { value: 1 },
    libs: { value: [] },
    source,
  },
  code: { duckdbfunc: "nrjavascript" },
  lineage(node) {
    const table = /^[^/\n]*\bprocTable\s*=\s*(["'`])([^\n$]+?)\1\s*(;|\/\/|$)/m.exec(node.duckdbfunc)?.[2];
    return { ...(node.source ? { reads: [clusterOf(node)] } : { sql: sqlInCode(node.duckdbfunc) }), writes: table ? [{ table }] : [] };
  },
  oneditprepare() {
    offerSources();
    const list = $("#duckdb-libs").editableList({
      removable: true,
      addButton: false,
      height: "auto",
      addItem(/** @type {JQuery} */ row, /** @type {number} */ _index, /** @type {Saved} */ lib) {
        for (const [key, placeholder] of [["module", "Module"], ["var", "Import as"]]) {
          $("<input>", { type: "text", placeholder, "aria-label": placeholder, "data-key": key }).val(lib[key] ?? "").appendTo(row);
        }
      },
    });
    list.editableList("addItems", this.libs ?? []);
    // The engine loads no modules, so the list is only there to take them out of an old flow.
    $("#duckdb-libs-row").toggle(this.libs?.length > 0);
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
  lineage: (node) => ({ writes: [tableIn(node, "table")] }),
});

/**
 * @param {unknown} value
 * @param {string[]} names
 */
const fieldsOf = (value, names) => Object.fromEntries(names.map((name) => [name, { value }]));

duckflow.dataNode("duckdb import", {
  paletteLabel: "import",
  icon: "file-in.svg",
  defaults: {
    duckdbimport: { value: "import-csv", absent: "msg.import" },
    duckdbimportfile: { value: "" },
    importtablename: { value: "" },
    ifExists: { value: "fail" },
    source,
    sql: { value: "" },
    ...fieldsOf("", ["delimiter", "quote", "escape", "decimal", "dateFormat", "encoding", "skipRows", "headerRows", "footerRows", "columnTypes", "nullValues"]),
    ...fieldsOf(false, ["padRows", "rawText"]),
  },
  typed: ["duckdbimportfile", "importtablename"],
  code: { sql: "sql" },
  oneditprepare() {
    if (this.source) $("#node-input-duckdbimport").val("import-query");
    else if (!RED.nodes.getType(source.type)) $("#node-input-duckdbimport [value=import-query]").remove();
  },
  oneditsave() {
    if ($("#node-input-duckdbimport").val() !== "import-query" && RED.nodes.getType(source.type)) $("#node-input-source").val("_ADD_");
  },
  summary: (node) => !node.source && /^import-/.test(node.duckdbimport) && fixed(node, "duckdbimportfile") ? `import ${node.duckdbimportfile}` : "",
  lineage: (node) => node.source || /^import-/.test(node.duckdbimport)
    ? { reads: [node.source ? clusterOf(node) : fileIn(node, "duckdbimportfile")], writes: [tableIn(node, "importtablename")] }
    : { sql: sqlFromUpstream(node) },
});

duckflow.dataNode("duckdb export", {
  paletteLabel: "export",
  icon: "file-out.svg",
  defaults: {
    duckdbexport: { value: "export-parquet", absent: "msg.export" },
    exporttablename: { value: "" },
    duckdbexportfile: { value: "" },
    ...fieldsOf("", ["delimiter", "decimal"]),
    ...fieldsOf(false, ["omitHeader", "bom", "rawText"]),
  },
  typed: ["exporttablename", "duckdbexportfile"],
  summary: (node) => /^export-/.test(node.duckdbexport) && fixed(node, "duckdbexportfile") ? `export ${node.duckdbexportfile}` : "",
  lineage: (node) => /^export-/.test(node.duckdbexport)
    ? { reads: [tableIn(node, "exporttablename")], writes: [fileIn(node, "duckdbexportfile")] }
    : { sql: sqlFromUpstream(node) },
});

duckflow.dataNode("duckdb chart", {
  paletteLabel: "chart",
  icon: "font-awesome/fa-line-chart",
  align: "right",
  defaults: { table: { value: "", required: true }, style: { value: "line" } },
  summary: (node) => node.table && `chart ${node.table}`,
  lineage: (node) => ({ reads: [{ table: node.table }] }),
  outputs: 0,
  button: {
    onclick() {
      void duckflow.sidebar.showChart(this);
    },
  },
});
