/** @typedef {Record<string, string>} Item */

/** The saved lists, with the key and placeholder of each box in a row. @type {Record<string, Item>} */
const lists = {
  rename: { from: "Column", to: "New name" },
  compute: { name: "Column", expression: "SQL expression" },
  drop: { name: "Column" },
};

duckflow.dataNode("parquet merge", {
  paletteLabel: "parquet merge",
  icon: "join.svg",
  defaults: {
    files: { value: "" },
    output: { value: "" },
    compression: { value: "snappy" },
    deleteInputs: { value: false },
    rename: { value: [], validate: (items = []) => items.every((/** @type {Item} */ item) => item.from && item.to) },
    compute: { value: [], validate: (items = []) => items.every((/** @type {Item} */ item) => item.name && item.expression) },
    filter: { value: "" },
    drop: { value: [] },
    sort: { value: "" },
  },
  typed: ["files", "output"],
  summary: (node) => duckflow.fixed(node, "output") && `merge into ${node.output}`,
  lineage: (node) => ({ reads: [duckflow.fileIn(node, "files", "files")], writes: [duckflow.fileIn(node, "output")] }),
  oneditprepare() {
    for (const [field, boxes] of Object.entries(lists)) {
      const items = (this[field] ?? []).map((/** @type {Item | string} */ item) => (typeof item === "string" ? { name: item } : item));
      $(`#parquet-${field}`).editableList({
        removable: true,
        height: "auto",
        addItem(/** @type {JQuery} */ row, /** @type {number} */ _index, /** @type {Item} */ item) {
          row.css({ display: "flex", gap: "6px" });
          for (const [key, placeholder] of Object.entries(boxes)) {
            const box = $("<input>", { type: "text", placeholder, "aria-label": placeholder, name: key });
            box.css({ flex: key === "expression" ? 2 : 1, minWidth: 0 }).val(item[key] ?? "").appendTo(row);
          }
        },
      }).editableList("addItems", items);
      if (items.length > 0) $("#parquet-transform").prop("open", true);
    }
    if (this.filter || this.sort) $("#parquet-transform").prop("open", true);
  },
  oneditsave() {
    for (const field of Object.keys(lists)) {
      /** @type {JQuery[]} */
      const rows = $(`#parquet-${field}`).editableList("items").get();
      const items = rows
        .map((row) => Object.fromEntries($(row).find("input").get().map((box) => [box.name, box.value.trim()])))
        .filter((item) => Object.values(item).some(Boolean));
      this[field] = field === "drop" ? items.map((item) => item.name) : items;
    }
  },
});
