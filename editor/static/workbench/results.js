// A console's result: a grid with pages, a chart, and downloads.
import { Latest, request } from "./api.js";
import { draw } from "./chart.js";
import { button, failure, grid, hint, rowCount } from "./view.js";

/** @typedef {import("./api.js").Page} Page */
/** @typedef {"grid" | "line" | "bar"} Style */

const pageRows = 100;

export class Results {
  #latest = new Latest();
  #path = "";
  /** @type {Page | undefined} */
  #page;
  #body = $("<div>", { class: "duckflow-result" });
  #summary = $("<span>", { class: "duckflow-summary", role: "status" });
  #styles = {
    grid: button("Grid", "table", () => this.#restyle("grid")),
    line: button("Line chart", "line-chart", () => this.#restyle("line")),
    bar: button("Bar chart", "bar-chart", () => this.#restyle("bar")),
  };
  #downloads = [button("Parquet", "download", () => this.#download("parquet"), true), button("CSV", "download", () => this.#download("csv"), true)];
  #bar = $("<div>", { class: "duckflow-bar" }).append($("<span>", { class: "button-group" }).append(Object.values(this.#styles)), this.#summary, this.#downloads).hide();
  element = $("<div>", { class: "duckflow-column" }).append(this.#bar, this.#body);

  /** @param {JQuery} message stands in place of a result */
  say(message) {
    this.#latest.cancel();
    this.#bar.hide();
    this.#body.empty().append(message);
  }

  /**
   * @param {string} path the console's
   * @param {Page} page the first
   * @param {Style} style
   */
  async show(path, page, style) {
    if (!page.columns.length) return this.say(hint(`Done in ${page.milliseconds} ms.`));
    this.#path = path;
    this.#page = page;
    this.#summary.text(`${rowCount(page.total)} · ${page.milliseconds.toLocaleString("en")} ms`);
    for (const control of [this.#styles.line, this.#styles.bar, ...this.#downloads]) control.prop("disabled", !page.isQuery);
    this.#bar.show();
    await this.#restyle(page.isQuery ? style : "grid");
  }

  /** @param {Style} style */
  async #restyle(style) {
    for (const [name, control] of Object.entries(this.#styles)) control.toggleClass("selected", name === style).attr("aria-pressed", String(name === style));
    if (style === "grid") {
      this.#latest.cancel();
      if (this.#page) this.#showPage(this.#page);
      return;
    }
    await this.#load(`chart?style=${style}`, async (chart) => {
      const holder = $("<div>", { class: "duckflow-chart" });
      this.#body.empty().append(chart.x.length ? holder : hint("There is nothing to draw."), chart.note ? hint(chart.note) : []);
      if (chart.x.length) await draw(holder, chart);
    });
  }

  /**
   * @param {string} part
   * @param {(answer: any) => unknown} use
   */
  async #load(part, use) {
    const signal = this.#latest.next();
    try {
      await use(await request("GET", `${this.#path}/${part}`, { signal }));
    } catch (error) {
      if (!signal.aborted) this.#body.empty().append(failure(error));
    }
  }

  /** @param {Page} page */
  #showPage(page) {
    this.#page = page;
    const across = this.#body.find(".duckflow-grid").scrollLeft() ?? 0;
    const focused = this.#body.find(":focus").attr("aria-label");
    const rows = grid(page, page.offset + 1);
    this.#body.empty().append(rows, page.total > pageRows ? this.#pager(page) : []);
    rows.scrollLeft(across);
    this.#body.find(`[aria-label="${focused}"]`).trigger("focus");
  }

  /** @param {Page} page */
  #pager({ offset, total }) {
    const last = Math.floor((total - 1) / pageRows) * pageRows;
    const go = (/** @type {number} */ to) => this.#load(`rows?offset=${Math.max(0, Math.min(to, total - 1))}`, (page) => this.#showPage(page));
    const step = (/** @type {string} */ label, /** @type {string} */ icon, /** @type {number} */ to) => button(label, icon, () => go(to)).prop("disabled", to === offset || to >= total);
    const from = $("<input>", { type: "text", inputmode: "numeric", "aria-label": "First row" }).val((offset + 1).toLocaleString("en"));
    from.on("change", () => void go(Number(String(from.val()).replace(/\D/g, "")) - 1));
    return $("<div>", { class: "duckflow-bar duckflow-pager" }).append(
      step("First page", "angle-double-left", 0),
      step("Previous page", "angle-left", Math.max(offset - pageRows, 0)),
      from,
      step("Next page", "angle-right", offset + pageRows),
      step("Last page", "angle-double-right", last),
    );
  }

  /** @param {string} format */
  async #download(format) {
    for (const control of this.#downloads) control.prop("disabled", true);
    try {
      const href = URL.createObjectURL(await request("GET", `${this.#path}/file?format=${format}`, { blob: true }));
      Object.assign(document.createElement("a"), { href, download: `result.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      RED.notify(failure(error), "error");
    }
    for (const control of this.#downloads) control.prop("disabled", false);
  }
}
