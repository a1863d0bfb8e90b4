// A console's result: a grid with pages, a chart, and downloads.
import { Latest, request } from "./api.js";
import { draw } from "./chart.js";
import { button, failure, grid, hint, rowCount } from "./view.js";

/** @typedef {import("./api.js").Page} Page */
/** @typedef {"grid" | "line" | "bar"} Style */

const pageRows = 100;

/** 0 until the rows are counted. @param {Page} page */
const lastOffset = ({ total }) => Math.floor(((total ?? 1) - 1) / pageRows) * pageRows;

export class Results {
  #latest = new Latest();
  /** A count keeps the console busy, so it gives way to any other request, and begins again afterwards. */
  #counting = new Latest();
  #milliseconds = 0;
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

  /** Frees the console for another query. */
  interrupt() {
    this.#latest.cancel();
    this.#counting.cancel();
  }

  /** @param {JQuery} message stands in place of a result */
  say(message) {
    this.interrupt();
    this.#page = undefined;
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
    this.#milliseconds = page.milliseconds;
    this.#summarise(page.total);
    for (const control of [this.#styles.line, this.#styles.bar, ...this.#downloads]) control.prop("disabled", !page.isQuery);
    this.#bar.show();
    await this.#restyle(page.isQuery ? style : "grid");
  }

  /** @param {number | null} total @param {string} [unknown] */
  #summarise(total, unknown = "Counting…") {
    this.#summary.text(`${total === null ? unknown : rowCount(total)} · ${this.#milliseconds.toLocaleString("en")} ms`);
  }

  async #count() {
    const page = this.#page;
    if (!page) return;
    const signal = this.#counting.next();
    try {
      page.total ??= (await request("GET", `${this.#path}/count`, { signal })).total;
      this.#summarise(page.total);
      this.#body.find('[aria-label="Last page"]').prop("disabled", lastOffset(page) <= page.offset);
    } catch (error) {
      if (signal.aborted) return;
      this.#summarise(null, "Not counted");
      RED.notify(failure(error), "error");
    }
  }

  /** @param {Style} style */
  async #restyle(style) {
    for (const [name, control] of Object.entries(this.#styles)) control.toggleClass("selected", name === style).attr("aria-pressed", String(name === style));
    if (style === "grid") {
      this.#latest.cancel();
      if (this.#page) this.#showPage(this.#page);
      void this.#count();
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
    this.#counting.cancel();
    try {
      await use(await request("GET", `${this.#path}/${part}`, { signal }));
      if (!signal.aborted) void this.#count();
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
    this.#body.empty().append(rows, (page.total ?? Infinity) > pageRows ? this.#pager(page) : []);
    rows.scrollLeft(across);
    this.#body.find(`[aria-label="${focused}"]`).trigger("focus");
  }

  /** @param {Page} shown */
  #pager(shown) {
    const { offset } = shown;
    const total = () => shown.total ?? Number.MAX_SAFE_INTEGER;
    const go = (/** @type {number} */ to) => this.#load(`rows?offset=${Math.max(0, Math.min(to, total() - 1))}`, (page) => this.#showPage(page));
    const step = (/** @type {string} */ label, /** @type {string} */ icon, /** @type {number} */ to) => button(label, icon, () => go(to)).prop("disabled", to === offset || to >= total());
    const from = $("<input>", { type: "text", inputmode: "numeric", "aria-label": "First row" }).val((offset + 1).toLocaleString("en"));
    from.on("change", () => void go(Number(String(from.val()).replace(/\D/g, "")) - 1));
    return $("<div>", { class: "duckflow-bar duckflow-pager" }).append(
      step("First page", "angle-double-left", 0),
      step("Previous page", "angle-left", Math.max(offset - pageRows, 0)),
      from,
      step("Next page", "angle-right", offset + pageRows),
      button("Last page", "angle-double-right", () => go(lastOffset(shown))).prop("disabled", lastOffset(shown) <= offset),
    );
  }

  /** @param {string} format */
  async #download(format) {
    for (const control of this.#downloads) control.prop("disabled", true);
    this.#counting.cancel();
    try {
      const href = URL.createObjectURL(await request("GET", `${this.#path}/file?format=${format}`, { blob: true }));
      Object.assign(document.createElement("a"), { href, download: `result.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      RED.notify(failure(error), "error");
    }
    for (const control of this.#downloads) control.prop("disabled", false);
    void this.#count();
  }
}
