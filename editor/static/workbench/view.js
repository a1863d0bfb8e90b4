// Small parts of the page. Data goes in only as text.

/** @param {string} label @param {string} icon @param {() => unknown} onClick @param {boolean} [labelled] whether the label shows, or is a tooltip */
export function button(label, icon, onClick, labelled = false) {
  const made = $("<button>", { type: "button", class: "red-ui-button red-ui-button-small", title: label, "aria-label": label });
  return made.append($("<i>", { class: `fa fa-${icon}` }), labelled ? document.createTextNode(` ${label}`) : []).on("click", () => void onClick());
}

/** @param {string} text */
export const hint = (text) => $("<div>", { class: "duckflow-hint" }).text(text);

/** @param {unknown} error */
export const failure = (error) => $("<pre>", { class: "duckflow-error", role: "alert" }).text(error instanceof Error ? error.message : String(error));

/** @param {number} n */
export const rowCount = (n) => `${n.toLocaleString("en")} ${n === 1 ? "row" : "rows"}`;

/**
 * @param {import("./api.js").Grid} shown
 * @param {number} [firstRow] numbers the rows from this
 */
export function grid({ columns, rows }, firstRow) {
  const table = document.createElement("table");
  const head = table.createTHead().insertRow();
  if (firstRow) head.append(document.createElement("th"));
  for (const { name, type, kind } of columns) {
    $("<th>", { class: `duckflow-${kind}`, scope: "col" }).text(name).append($("<small>").text(type)).appendTo(head);
  }
  const body = table.createTBody();
  for (const [i, cells] of rows.entries()) {
    const row = body.insertRow();
    if (firstRow) Object.assign(row.insertCell(), { className: "duckflow-number duckflow-faint", textContent: (firstRow + i).toLocaleString("en") });
    for (const [at, { kind }] of columns.entries()) {
      const text = cells[at];
      const className = `duckflow-${kind}${text == null ? " duckflow-faint" : ""}`;
      Object.assign(row.insertCell(), { className, textContent: text ?? "NULL", title: text && text.length > 30 ? text : "" });
    }
  }
  return $("<div>", { class: "duckflow-grid", tabindex: 0 }).append(table, rows.length ? [] : hint("No rows."));
}
