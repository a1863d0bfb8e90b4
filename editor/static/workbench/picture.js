// Draws lineage from top to bottom. The browser lays out the boxes, and the arrows follow them.
import { hint } from "./view.js";

/** @typedef {import("./lineage.js").Graph} Graph */

const icons = { node: "cog", table: "table", file: "file-o", other: "database", unknown: "question" };

/**
 * @param {Graph} graph
 * @param {(id: string) => unknown} onNode
 * @param {(database: string, table: string) => unknown} onTable
 */
export function drawLineage(graph, onNode, onTable) {
  if (!graph.vertices.length) return hint("No node names a table or a file.");
  const arrows = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const picture = $("<div>", { class: "duckflow-lineage", "data-edges": JSON.stringify(graph.edges) }).append(arrows);
  /** @type {Map<string, HTMLElement>} */
  const boxes = new Map();
  for (const { key, kind, label, node } of graph.vertices) {
    const box = $("<button>", { type: "button", class: `duckflow-${kind}`, title: kind === "node" ? `${node.type}: ${label}` : label });
    box.append($("<i>", { class: `fa fa-${icons[kind]}`, "aria-hidden": "true" }), document.createTextNode(label));
    boxes.set(key, box.on("click", () => void (kind === "table" ? onTable(node.mydb, label) : onNode(node.id)))[0]);
  }
  for (const layer of layersOf(graph)) $("<div>").append(layer.flatMap((key) => boxes.get(key) ?? [])).appendTo(picture);

  const size = new ResizeObserver(() => {
    const paths = graph.edges.map(([from, to]) => {
      const path = document.createElementNS(arrows.namespaceURI, "path");
      path.setAttribute("d", arrow(/** @type {HTMLElement} */ (boxes.get(from)), /** @type {HTMLElement} */ (boxes.get(to))));
      return path;
    });
    arrows.replaceChildren(...paths);
  });
  size.observe(picture[0]);
  return picture.on("remove", () => size.disconnect());
}

/**
 * Puts each vertex below those that lead to it, leaving out the edges that close a cycle. Unconnected parts follow one another.
 * @param {Graph} graph
 * @returns {string[][]}
 */
function layersOf({ vertices, edges }) {
  const keys = vertices.map(({ key }) => key);
  const [outs, ins] = [Map.groupBy(edges, ([from]) => from), Map.groupBy(edges, ([, to]) => to)];
  const after = (/** @type {string} */ key) => (outs.get(key) ?? []).map(([, to]) => to);
  const before = (/** @type {string} */ key) => (ins.get(key) ?? []).map(([from]) => from);
  const placed = new Set();
  /** @type {string[][]} */
  const layers = [];
  for (const first of keys) {
    if (placed.has(first)) continue;
    const part = new Set([first]);
    for (const key of part) for (const other of [...before(key), ...after(key)]) part.add(other);
    /** @type {string[]} */
    const order = [];
    const visit = (/** @type {string} */ key) => {
      if (placed.has(key)) return;
      placed.add(key);
      after(key).toReversed().forEach(visit);
      order.unshift(key);
    };
    [...[...part].filter((key) => !before(key).length).reverse(), ...part].forEach(visit);
    /** @type {Map<string, number>} */
    const depth = new Map();
    for (const key of order) depth.set(key, Math.max(layers.length - 1, ...before(key).map((from) => depth.get(from) ?? -1)) + 1);
    // A source stands just above its first use, not at the very top.
    for (const key of order) if (!before(key).length) depth.set(key, Math.min(...after(key).map((to) => Number(depth.get(to)))) - 1);
    for (const [key, at] of depth) (layers[at] ??= []).push(key);
  }
  return layers.filter(Boolean);
}

/**
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
function arrow(from, to) {
  const down = to.offsetTop > from.offsetTop ? 1 : -1;
  // One that goes up keeps beside one that comes down.
  const middle = (/** @type {HTMLElement} */ box) => box.offsetLeft + box.offsetWidth / 2 + (down < 0 ? 14 : 0);
  const [x1, y1] = [middle(from), from.offsetTop + (down > 0 ? from.offsetHeight : 0)];
  const [x2, y2] = [middle(to), to.offsetTop + (down > 0 ? 0 : to.offsetHeight)];
  const head = `m-4 ${-6 * down} l4 ${6 * down} l4 ${-6 * down}`;
  const bend = 14 * down;
  if (Math.abs(y2 - y1) < 60) return `M${x1} ${y1} C${x1} ${y1 + bend} ${x2} ${y2 - bend} ${x2} ${y2} ${head}`;
  // A long one goes down the margin, clear of the boxes between.
  const margin = x1 + x2 < Number(from.offsetParent?.clientWidth) ? 6 : Number(from.offsetParent?.clientWidth) - 6;
  return `M${x1} ${y1} v${bend / 2} H${margin} V${y2 - bend} H${x2} V${y2} ${head}`;
}
