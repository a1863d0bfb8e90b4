// The Data sidebar: tables, the console and lineage.
import { Latest, mayRunSql, request, tablesOf } from "./api.js";
import { Console } from "./console.js";
import { traceLineage } from "./lineage.js";
import { drawLineage } from "./picture.js";
import { button, failure, hint, rowCount } from "./view.js";

/** @typedef {"Tables" | "SQL" | "Lineage"} Pane */

const tabId = "duckflow-data";
/** For this long after the user presses an inject button, a chart node may open the sidebar. */
const expectingFor = 60_000;

export class Sidebar {
  #databases = $("<select>", { "aria-label": "Database" }).on("change", () => {
    this.#console.follows = "";
    void this.#refresh();
  });
  #console = new Console(() => this.#database);
  /** @type {Record<Pane, JQuery>} */
  #panes = { Tables: $("<div>", { class: "duckflow-scroll" }), SQL: this.#console.element, Lineage: $("<div>", { class: "duckflow-scroll" }) };
  /** @type {Pane} */
  #pane = "Tables";
  #tabs = $("<span>", { class: "button-group" });
  #content = $("<div>", { class: "duckflow-data duckflow-column" });
  #home = $("<div>", { id: tabId }).append(this.#content);
  #latest = new Latest();
  #pressedAt = 0;
  #waiting = false;
  #enlarged = false;

  get #database() {
    return String(this.#databases.val() ?? "");
  }

  add() {
    for (const name of /** @type {Pane[]} */ (["Tables", "SQL", "Lineage"])) {
      if (name === "SQL" && !mayRunSql()) continue;
      $("<button>", { type: "button", class: "red-ui-button red-ui-button-small" }).text(name).on("click", () => void this.#open(name)).appendTo(this.#tabs);
    }
    const tools = [button("Refresh", "refresh", () => this.#refresh()), button("Enlarge", "expand", () => this.#toggleSize())];
    this.#content.append($("<div>", { class: "duckflow-bar" }).append(this.#tabs, this.#databases, tools), Object.values(this.#panes));
    this.#choose("Tables");
    RED.actions.add("duckflow:show-data-tab", () => RED.sidebar.show(tabId));
    RED.sidebar.addTab({ id: tabId, label: "data", name: "Data", iconClass: "fa fa-table", content: this.#home, enableOnEdit: true, action: "duckflow:show-data-tab" });

    new IntersectionObserver(() => this.#refreshSoon()).observe(this.#content[0]);
    for (const event of ["deploy", "flows:loaded", "runtime-state", "nodes:add", "nodes:change", "nodes:remove"]) RED.events.on(event, () => this.#refreshSoon());
    RED.events.on("editor:close", () => setTimeout(() => this.#console.revive()));
    $(document).on("ajaxSend", (_event, _xhr, { url }) => void (/(^|\/)inject\//.test(url) && (this.#pressedAt = Date.now())));
    RED.comms.subscribe("status/#", (topic, status) => this.#statusChanged(topic.slice("status/".length), status));
  }

  /**
   * Shows the table that a chart node names.
   * @param {import("./dialog.js").Saved} node
   */
  async showChart(node) {
    if (!mayRunSql()) return;
    if (!this.#content.is(":visible")) RED.sidebar.show(tabId);
    await this.#browse(node.mydb, node.table, node.style || "line", node.id);
  }

  /**
   * @param {string} database
   * @param {string} table
   * @param {import("./results.js").Style} style
   * @param {string} [chartNode]
   */
  async #browse(database, table, style, chartNode) {
    if (database !== this.#database) await this.#listDatabases(database);
    this.#choose("SQL");
    await this.#console.browse(table, style, chartNode);
  }

  /**
   * @param {string} id
   * @param {{text?: string}} status
   */
  #statusChanged(id, status) {
    const node = RED.nodes.node(id);
    if (!node?.mydb) return;
    if (this.#pane === "Tables") this.#refreshSoon();
    if (node.type !== "duckdb chart" || !status.text?.startsWith("updated")) return;
    const followed = this.#console.follows === id && this.#console.element.is(":visible");
    const expected = Date.now() - this.#pressedAt < expectingFor;
    if (expected) this.#pressedAt = 0;
    if ((followed || expected) && !this.#console.running) void this.showChart(node);
  }

  /** @param {Pane} name */
  #choose(name) {
    this.#pane = name;
    for (const [other, pane] of Object.entries(this.#panes)) pane.toggle(other === name);
    for (const tab of this.#tabs.children()) $(tab).toggleClass("selected", tab.textContent === name).attr("aria-pressed", String(tab.textContent === name));
    this.#databases.css("visibility", name === "Lineage" ? "hidden" : "");
  }

  /** @param {Pane} name */
  async #open(name) {
    this.#choose(name);
    if (name === "SQL") this.#console.shown().focus();
    await this.#refresh();
  }

  #refreshSoon() {
    if (this.#waiting) return;
    this.#waiting = true;
    setTimeout(async () => {
      this.#waiting = false;
      if (this.#content.is(":visible")) await this.#refresh();
    }, 1000);
  }

  async #refresh() {
    const signal = this.#latest.next();
    const name = this.#pane;
    if (name === "SQL") this.#console.shown();
    /** @type {JQuery | JQuery[] | undefined} */
    let shown;
    try {
      await this.#listDatabases();
      if (name === "Tables") shown = await this.#listTables();
      if (name === "Lineage") shown = drawLineage(await traceLineage(), (node) => this.#reveal(node), (database, table) => mayRunSql() && this.#browse(database, table, "grid"));
    } catch (error) {
      shown = failure(error);
    }
    if (shown && name !== "SQL" && !signal.aborted) this.#replace(this.#panes[name], $("<div>").append(shown));
  }

  /**
   * Leaves a pane alone if it would look the same, since the user may be clicking in it.
   * @param {JQuery} pane
   * @param {JQuery} fresh
   */
  #replace(pane, fresh) {
    const looks = this.#database + fresh.html().replaceAll(' open=""', "");
    if (looks !== pane.data("looks")) pane.data("looks", looks).empty().append(fresh);
  }

  /** @param {string} [wanted] */
  async #listDatabases(wanted) {
    /** @type {{id: string, name: string, path: string}[]} */
    const all = await request("GET", "databases");
    const chosen = wanted ?? this.#database;
    this.#databases.empty().append(all.map(({ id, name, path }) => new Option(name || path, id, false, id === chosen)));
    if (wanted) this.#databases.val(wanted);
  }

  async #listTables() {
    const database = this.#database;
    if (!database) return hint("No database is running. Add a data node, and deploy.");
    const tables = await tablesOf(database);
    const open = new Set(this.#panes.Tables.find("details[open]").map((_, details) => details.dataset.table));
    if (!tables.length) return hint("This database has no tables yet.");
    return tables.map(({ name, rows, columns }) => {
      const summary = $("<summary>").append($("<b>").text(name), $("<span>", { class: "duckflow-faint" }).text(rows === null ? "view" : rowCount(rows)));
      if (mayRunSql()) {
        summary.append(button(`Show ${name}`, "table", () => this.#browse(database, name, "grid")), button(`Chart ${name}`, "line-chart", () => this.#browse(database, name, "line")));
      }
      const listed = columns.map((column) => $("<li>").append($("<span>").text(column.name), $("<span>", { class: "duckflow-faint" }).text(column.type)));
      return $("<details>", { class: "duckflow-entry", "data-table": name }).prop("open", open.has(name)).append(summary, $("<ul>").append(listed));
    });
  }

  /** @param {string} id */
  #reveal(id) {
    if (this.#enlarged) this.#toggleSize();
    RED.view.reveal(id);
    RED.view.select({ nodes: [RED.nodes.node(id)] });
  }

  /** Moves the sidebar's content to a tray that covers the canvas, or back. */
  #toggleSize() {
    if (this.#enlarged) return RED.tray.close();
    this.#enlarged = true;
    RED.tray.show({
      title: "Data",
      width: Infinity,
      buttons: [{ text: "Close", class: "primary", click: () => RED.tray.close() }],
      open: (/** @type {JQuery} */ tray) => tray.find(".red-ui-tray-body").css("height", "100%").append(this.#content),
      close: () => {
        this.#enlarged = false;
        this.#home.append(this.#content);
      },
    });
  }
}
