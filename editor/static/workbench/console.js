// The SQL console: an editor, its history, and the result.
import { databasePath, Latest, request } from "./api.js";
import { createEditor } from "./completion.js";
import { Results } from "./results.js";
import { button, failure, hint } from "./view.js";

const historyKey = `duckflow-sql-history:${location.pathname}`;
const historyLength = 50;

/** @returns {string[]} newest first */
const history = () => JSON.parse(localStorage.getItem(historyKey) ?? "[]");

export class Console {
  /** Names this page's sessions on the server. */
  #id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  /** @type {Set<string>} */
  #sessions = new Set();
  #latest = new Latest();
  /** @type {RED.CodeEditor | undefined} */
  #editor;
  #typed = "";
  #database;
  #results = new Results();
  #runButton = button("Run", "play", () => this.#runTyped(), true).attr("title", "Run the selection, or everything (Ctrl+Enter)");
  #cancelButton = button("Cancel", "stop", () => this.#cancel(), true).prop("disabled", true);
  #history = $("<select>", { "aria-label": "History" }).on("change", () => this.#recall());
  /** The chart node whose table is showing, until the user types or runs something else. */
  follows = "";

  element = $("<div>", { class: "duckflow-column" }).append(
    $("<div>", { id: "duckflow-console-editor", class: "duckflow-code" }),
    $("<div>", { class: "duckflow-bar" }).append(this.#runButton, this.#cancelButton, this.#history),
    this.#results.element,
  );

  /** @param {() => string} database gives the id of the chosen config node */
  constructor(database) {
    this.#database = database;
    this.#listHistory();
    this.#results.say(hint("What you run here is committed. Temporary tables and settings are apart from the flows'."));
    addEventListener("pagehide", () => this.#sessions.forEach((path) => void request("DELETE", path).catch(() => {})));
  }

  /** Makes the editor when it is first seen, since Monaco is slow to start. */
  shown() {
    if (this.#editor) return this.#editor;
    const editor = createEditor({
      id: "duckflow-console-editor", language: "sql", value: this.#typed, stateId: false,
      lineNumbers: "off", foldStyle: "none", lineDecorationsWidth: 6, wordWrap: "on", scrollBeyondLastLine: false, renderLineHighlight: "none", fontSize: 12,
    }, this.#database);
    editor.addAction({ id: "duckflow-run", label: "Run SQL", keybindings: [monaco.KeyMod.CtrlCmd | monaco.KeyCode.Enter], run: () => this.#runTyped() });
    editor.onDidChangeModelContent(() => {
      this.#typed = editor.getValue();
      this.follows = "";
    });
    return (this.#editor = editor);
  }

  /** Makes the editor anew: when a dialog closes, Node-RED disposes of every Monaco model. */
  revive() {
    if (!this.#editor || this.#editor.getModel()) return;
    this.#editor.destroy();
    this.#editor = undefined;
    if (this.element.is(":visible")) this.shown();
  }

  /**
   * @param {string} table as typed into a dialog
   * @param {import("./results.js").Style} style
   * @param {string} [chartNode] the id of the node to follow
   */
  async browse(table, style, chartNode = "") {
    const editor = this.shown();
    const [typed, sql] = [editor.getValue(), `SELECT * FROM ${table}`];
    if (typed !== sql) {
      this.#remember(typed);
      editor.setValue(sql, -1);
    }
    this.follows = chartNode;
    await this.#run({ table }, style);
  }

  async #runTyped() {
    const editor = this.shown();
    const sql = editor.getSelectedText() || editor.getValue();
    this.follows = "";
    if (!sql.trim()) return;
    this.#remember(sql);
    await this.#run({ sql }, "grid");
  }

  /**
   * @param {{sql: string} | {table: string}} body
   * @param {import("./results.js").Style} style
   */
  async #run(body, style) {
    if (!this.#database()) return this.#results.say(hint("No database is running. Add a data node, and deploy."));
    const signal = this.#latest.next();
    const path = `${databasePath(this.#database())}/consoles/${this.#id}`;
    this.#sessions.add(path);
    if (this.follows) this.#results.interrupt();
    else this.#results.say(hint("Running…"));
    this.#setRunning(true);
    try {
      await this.#results.show(path, await request("POST", path, { body, signal }), style);
    } catch (error) {
      if (!signal.aborted) this.#results.say(failure(error));
    }
    if (!signal.aborted) this.#setRunning(false);
  }

  get running() {
    return !this.#cancelButton.prop("disabled");
  }

  /** @param {boolean} running */
  #setRunning(running) {
    this.#runButton.prop("disabled", running);
    this.#cancelButton.prop("disabled", !running);
  }

  #cancel() {
    this.#latest.cancel();
    this.#setRunning(false);
    this.follows = "";
    this.#results.say(hint("Cancelled."));
  }

  /** @param {string} sql */
  #remember(sql) {
    if (!sql.trim()) return;
    try {
      localStorage.setItem(historyKey, JSON.stringify([...new Set([sql, ...history()])].slice(0, historyLength)));
    } catch {
      // SQL that is too long for the browser's store still runs.
    }
    this.#listHistory();
  }

  #listHistory() {
    const options = history().map((sql) => new Option(sql.replace(/\s+/g, " ").slice(0, 100), sql));
    this.#history.empty().append(new Option("History", ""), options).val("").prop("disabled", !options.length);
  }

  #recall() {
    const editor = this.shown();
    editor.setValue(String(this.#history.val()), -1);
    editor.focus();
    this.#history.val("");
  }
}
