// Old flows have a node on the canvas whose type, duckdb, is now the config node's. The editor would take it for a
// database, and drop its place, wires and fields at the next deploy. This keeps it as an unknown node, as the engine does.
const standIn = "duckdb (old)";

RED.plugins.registerPlugin("duckflow-old-duckdb", {
  onadd() {
    const importNodes = RED.nodes.import;
    const isOld = (/** @type {Record<string, unknown>} */ node) => node.type === "duckdb" && ("wires" in node || "x" in node);
    RED.nodes.import = (nodes, options) =>
      importNodes(Array.isArray(nodes) ? nodes.map((node) => (isOld(node) ? { ...node, type: standIn } : node)) : nodes, options);
    // An unknown node is saved from _orig.
    RED.events.on("nodes:add", (node) => {
      if (node._orig?.type === standIn) node._orig.type = "duckdb";
    });
  },
});
