duckflow.dataNode("timeseries out", {
  paletteLabel: "timeseries",
  icon: "timer.svg",
  defaults: {
    folder: { value: "timeseries" },
    table: { value: "" },
    timeField: { value: "time" },
    timeUnit: { value: "auto" },
    compact: { value: true },
    retention: { value: "", validate: (value) => !value || (RED.validators.number()(value) && !String(value).startsWith("-")) },
    retentionUnit: { value: "days" },
  },
  typed: ["table"],
  summary: (node) => ((node.tableType || "str") === "str" && node.table ? `series ${node.table}` : ""),
  lineage: (node) => ({ writes: [(node.tableType || "str") === "str" && node.table ? { table: node.table } : { file: node.folder || "timeseries" }] }),
});
