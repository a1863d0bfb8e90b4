// Registers a node that uses a DuckDB database, and works its form.
import { createEditor } from "./completion.js";
import { addPreview } from "./preview.js";

/** @typedef {Record<string, any>} Saved a node's fields */

/**
 * @typedef {object} Extras
 * @property {string[]} [typed] fields that can also come from the message, a context or the environment; FIELDType saves which
 * @property {Record<string, "sql" | "json" | "nrjavascript">} [code] fields edited in Monaco, within `<div id="node-input-FIELD-editor" class="duckflow-code">`
 * @property {(node: RED.Node<Saved>) => string} [summary] the label of a node without a name
 * @property {(node: RED.Node<Saved>) => import("./lineage.js").Touched} [lineage]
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
  let cancelPreview = () => {};
  const close = () => {
    cancelPreview();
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
        const options = { id: `node-input-${field}-editor`, language, value: this[field] ?? "" };
        editors.set(field, createEditor(options, () => String($("#node-input-mydb").val())));
      }
      cancelPreview = addPreview($("#dialog-form .duckflow-preview"), () => {
        const fields = Object.keys(defaults).map((key) => [key, editors.get(key)?.getValue() ?? valueOf($(`#node-input-${key}`))]);
        return { ...Object.fromEntries(fields), id: this.id, z: this.z, g: this.g, type };
      });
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

/** @param {JQuery} input */
function valueOf(input) {
  return input.is(":checkbox") ? input.prop("checked") : input.val() === "_ADD_" ? "" : input.val();
}

/** @param {JQuery} form */
function followChoices(form) {
  for (const row of form.find("[data-when]")) {
    const [field, values] = String(row.dataset.when).split("=");
    const input = $(`#node-input-${field}`);
    const show = () => $(row).toggle(values.split(" ").includes(String(valueOf(input))));
    input.on("change", show);
    show();
  }
}
