/**
 * The part of a spec that says what it reads and writes, or null if it is not JSON.
 * @param {string} text
 * @returns {Record<string, any> | null}
 */
function parsed(text) {
  try {
    const task = JSON.parse(text);
    return task.spec ?? task;
  } catch {
    return null;
  }
}

const starter = {
  type: "index_parallel",
  spec: {
    ioConfig: { type: "index_parallel", inputSource: { type: "local", baseDir: "logs", filter: "*.json" }, inputFormat: { type: "json" } },
    dataSchema: {
      dataSource: "logs",
      timestampSpec: { column: "timestamp", format: "auto" },
      dimensionsSpec: { dimensions: ["level"] },
      metricsSpec: [{ type: "count", name: "count" }],
      granularitySpec: { segmentGranularity: "day", queryGranularity: "hour", rollup: true },
    },
  },
};

duckflow.dataNode("druid ingest", {
  icon: "file-in.svg",
  defaults: {
    spec: { value: JSON.stringify(starter, null, 2), validate: (text) => !text?.trim() || /^\$\{\w+\}$/.test(text) || parsed(text) !== null },
  },
  code: { spec: "json" },
  summary(node) {
    const table = parsed(node.spec)?.dataSchema?.dataSource;
    return table ? `ingest ${table}` : "";
  },
  lineage(node) {
    const spec = parsed(node.spec);
    const source = spec?.ioConfig?.inputSource ?? {};
    const files = [source.baseDir && `${source.baseDir}/${source.filter}`, source.files].flat().filter(Boolean);
    return {
      reads: [source.type === "iceberg" && { other: `Iceberg ${source.namespace}.${source.tableName}` }, ...files.map((file) => ({ file }))],
      writes: [Boolean(spec?.dataSchema?.dataSource) && { table: spec?.dataSchema.dataSource }],
    };
  },
});
