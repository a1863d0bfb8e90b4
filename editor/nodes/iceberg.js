/** @typedef {Record<string, any>} Saved */

/** @type {RED.Definition<Saved>} */
const catalog = {
  category: "config",
  defaults: {
    name: { value: "" },
    catalogType: { value: "hadoop" },
    warehousePath: { value: "" },
    catalogUri: { value: "" },
    catalogProperties: { value: "" },
    caseSensitive: { value: true },
    s3Endpoint: { value: "" },
    s3Region: { value: "" },
    s3VirtualHost: { value: false },
    cacheDirectory: { value: "" },
    cacheLimit: { value: "" },
  },
  credentials: {
    keyId: { type: "text" },
    secret: { type: "password" },
    sessionToken: { type: "password" },
    token: { type: "password" },
    credential: { type: "password" },
  },
  label() {
    return this.name || ((this.catalogType || "hadoop") !== "hadoop" && this.catalogUri) || this.warehousePath || "Iceberg";
  },
  oneditprepare() {
    duckflow.showDefaults(this, catalog.defaults, "node-config-input");
    const type = $("#node-config-input-catalogType");
    if (this.catalogType === "local") type.val("hadoop");
    const show = () => {
      for (const row of $("[data-catalog]")) $(row).toggle(String(row.dataset.catalog).includes(String(type.val())));
    };
    type.on("change", show);
    show();
    $("#iceberg-s3").prop("open", Boolean(this.s3Endpoint || this.credentials?.keyId || /^s3/.test(this.warehousePath)));
  },
};
RED.nodes.registerType("iceberg-catalog", catalog);

const { fixed, tableIn } = duckflow;

/** @param {Saved} node */
const lake = (node) => ({ other: `Iceberg ${fixed(node, "icebergTable") || "…"}` });

const common = { catalog: { value: "", type: "iceberg-catalog", required: true }, icebergTable: { value: "" }, table: { value: "" } };

/** @param {unknown} text */
function isFilter(text) {
  try {
    return !String(text ?? "").trim() || /^\$\{.*\}$/.test(String(text)) || typeof JSON.parse(String(text)).type === "string";
  } catch {
    return false;
  }
}

duckflow.dataNode("iceberg in", {
  paletteLabel: "iceberg in",
  color: "#a9d6f5",
  icon: "file-in.svg",
  defaults: {
    ...common,
    read: { value: "current" },
    snapshotTime: { value: "" },
    onChange: { value: "fail" },
    columns: { value: "" },
    icebergFilter: { value: "", validate: isFilter },
    output: { value: "table" },
    ifExists: { value: "replace", absent: "fail" },
  },
  typed: ["icebergTable", "table", "snapshotTime"],
  summary: (node) => fixed(node, "icebergTable") && `read ${node.icebergTable}`,
  lineage: (node) => ({ reads: [lake(node)], writes: [(node.output || "table") === "table" && tableIn(node, "table")] }),
});

duckflow.dataNode("iceberg out", {
  paletteLabel: "iceberg out",
  color: "#a9d6f5",
  icon: "file-out.svg",
  defaults: {
    ...common,
    source: { value: "payload" },
    sql: { value: "" },
    batchSeconds: { value: 60, validate: (value) => !value || RED.validators.number()(value) },
    batchRows: { value: 100000, validate: (value) => !value || RED.validators.number()(value) },
    create: { value: true, absent: false },
    partitionBy: { value: "" },
    addColumns: { value: false },
  },
  typed: ["icebergTable", "table"],
  code: { sql: "sql" },
  summary: (node) => fixed(node, "icebergTable") && `append to ${node.icebergTable}`,
  lineage: (node) => ({ sql: [node.source === "query" && node.sql], reads: [/^(table|move)$/.test(node.source) && tableIn(node, "table")], writes: [lake(node)] }),
});
