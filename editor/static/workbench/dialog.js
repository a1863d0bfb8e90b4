// Registers a node that uses a DuckDB database, and works its form.

/** @typedef {Record<string, any>} Saved a node's fields */

/**
 * @typedef {object} Touched what a node reads and writes, for the lineage picture
 * @property {(string | false)[]} [sql] statements that it runs
 * @property {Place[]} [reads]
 * @property {Place[]} [writes]
 * @typedef {{table: string} | {file: string} | {other: string} | false} Place
 */

/**
 * @typedef {object} Extras
 * @property {string[]} [typed] fields that can also come from the message, a context or the environment; FIELDType saves which
 * @property {Record<string, "sql" | "json" | "nrjavascript">} [code] fields edited in Monaco, within `<div id="node-input-FIELD-editor" class="duckflow-code">`
 * @property {(node: RED.Node<Saved>) => string} [summary] the label of a node without a name
 * @property {(node: RED.Node<Saved>) => Touched} [lineage]
 */

/**
 * Adds the name, the database (`mydb`) and the look of a data node to a definition, and registers it.
 * A row with `data-when="FIELD=a b"` shows only while that field is a or b.
 * @param {string} type
 * @param {Partial<RED.Definition<Saved>> & Extras} own
 */
export function dataNode(type, own) {
  /** @type {RED.Definition<Saved>["defaults"]} */
  const defaults = { name: { value: "" }, mydb: { value: "", type: "duckdb", required: true }, ...own.defaults };
  for (const field of own.typed ?? []) defaults[`${field}Type`] ??= { value: "str" };
  /** @type {Map<string, RED.CodeEditor>} */
  const editors = new Map();
  const close = () => {
    for (const editor of editors.values()) editor.destroy();
    editors.clear();
  };

  /** @type {RED.Definition<Saved>} */
  const definition = {
    category: "data",
    color: "#f5d76e",
    icon: "db.svg",
    inputs: 1,
    outputs: 1,
    label() {
      return this.name || own.summary?.(this) || own.paletteLabel || type;
    },
    labelStyle() {
      return this.name ? "node_label_italic" : "";
    },
    ...own,
    defaults,
    oneditprepare() {
      showDefaults(this, defaults, "node-input");
      for (const field of own.typed ?? []) {
        $(`#node-input-${field}`).typedInput({ types: ["str", "msg", "flow", "global", "env", "json", "jsonata"], typeField: `#node-input-${field}Type` });
      }
      for (const [field, language] of Object.entries(own.code ?? {})) {
        const options = { id: `node-input-${field}-editor`, mode: `ace/mode/${language}`, value: this[field] ?? "", minimap: { enabled: false } };
        editors.set(field, RED.editor.createEditor(options));
      }
      own.oneditprepare?.call(this);
      followChoices($("#dialog-form"));
    },
    oneditsave() {
      for (const [field, editor] of editors) this[field] = editor.getValue();
      own.oneditsave?.call(this);
      close();
    },
    oneditcancel: close,
    oneditdelete: close,
  };
  RED.nodes.registerType(type, definition);
}

/**
 * Fills in the fields that a saved node lacks with what the engine takes them
 * for: `absent` where a field has that, and otherwise a new node's value.
 * @param {Saved} node
 * @param {RED.Definition<Saved>["defaults"]} defaults
 * @param {string} prefix of the inputs' ids
 */
export function showDefaults(node, defaults, prefix) {
  for (const [key, field] of Object.entries(defaults)) {
    const input = $(`#${prefix}-${key}`);
    const value = field.absent ?? field.value;
    if (field.type || !(node[key] == null || (node[key] === "" && input.is("select")))) continue;
    if (input.is(":checkbox")) input.prop("checked", value);
    else input.val(value);
  }
}

/** @param {JQuery} form */
function followChoices(form) {
  for (const row of form.find("[data-when]")) {
    const [field, values] = String(row.dataset.when).split("=");
    const input = $(`#node-input-${field}`);
    const show = () => $(row).toggle(values.split(" ").includes(String(input.is(":checkbox") ? input.prop("checked") : input.val())));
    input.on("change", show);
    show();
  }
}
