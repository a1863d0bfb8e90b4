// The Preview button of a dialog, and what it shows.
import { Latest, mayRunSql, request } from "./api.js";
import { button, failure, grid, hint } from "./view.js";

/** @typedef {import("./dialog.js").Saved} Saved */

/** Each node's sample message, until the page is closed. @type {Map<string, string>} */
const samples = new Map();

/**
 * Fills a form's `<div class="duckflow-preview">`, and returns what cancels a running preview.
 * @param {JQuery} holder
 * @param {() => Saved} current gives the node as the form has it
 */
export function addPreview(holder, current) {
  if (!holder.length || !mayRunSql()) return () => {};
  const latest = new Latest();
  const { id } = current();
  const sample = $("<input>", { type: "text", "aria-label": "Sample message", placeholder: 'a sample message, such as {"params": [1]}' }).val(samples.get(id) ?? "");
  const shown = $("<div>", { class: "duckflow-preview-rows" });
  const start = button("Preview", "eye", preview, true).attr("title", "Show the first rows. Nothing is changed.");
  holder.append($("<div>", { class: "duckflow-bar" }).append(start, sample), shown);

  async function preview() {
    const signal = latest.next();
    const node = current();
    samples.set(id, String(sample.val()));
    shown.empty().append(hint("Reading…"));
    try {
      if (node.source) throw new Error("A preview reads only DuckDB, and this node has another source.");
      const body = { node, env: variablesOf(node), msg: String(sample.val()).trim() || "{}" };
      const { input, output, failure: stopped, note } = await request("POST", "preview", { body, signal });
      const titled = (/** @type {string} */ title, /** @type {JQuery} */ rows) => $("<section>", { "aria-label": title }).append($("<h5>").text(title), rows);
      const sides = output ? [titled("Input", grid(input, 1)), titled("Output", grid(output))] : [grid(input)];
      shown.empty().append($("<div>", { class: "duckflow-sides" }).append(sides), stopped ? failure(stopped) : [], note ? hint(note) : []);
    } catch (error) {
      if (!signal.aborted) shown.empty().append(failure(error));
    }
    holder[0].scrollIntoView({ block: "nearest" });
  }
  return () => latest.cancel();
}

/**
 * The environment variables that the editor holds for a node, outermost first.
 * @param {Saved} node
 */
function variablesOf(node) {
  /** @type {(Saved | undefined)[]} */
  const scopes = [];
  for (let group = RED.nodes.group(node.g); group; group = RED.nodes.group(group.g)) scopes.unshift(group);
  scopes.unshift(RED.nodes.workspace(node.z) ?? RED.nodes.subflow(node.z));
  RED.nodes.eachConfig((config) => void (config.type === "global-config" && scopes.unshift(config)));
  return [...new Map(scopes.flatMap((scope) => scope?.env ?? []).map((variable) => [variable.name, variable])).values()];
}
