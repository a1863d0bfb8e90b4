// Works out, from the nodes on the canvas, which of them read and write which tables and files.
import { request } from "./api.js";

/** @typedef {import("./dialog.js").Saved} Saved */

/**
 * @typedef {{table?: string, file?: string, other?: string}} Place
 * @typedef {object} Touched what a node reads and writes
 * @property {(string | false)[]} [sql] statements that it runs
 * @property {(Place | false)[]} [reads]
 * @property {(Place | false)[]} [writes]
 * @typedef {{key: string, kind: "node" | "table" | "file" | "other" | "unknown", label: string, node: Saved, path?: string}} Vertex node is the node itself, or one that uses the place; path is a file's
 * @typedef {{vertices: Vertex[], edges: [from: string, to: string][]}} Graph
 */

/** Stands for a part of some SQL that is known only when it runs. */
const unknown = "…";

/**
 * A typed field's text if that is the value itself, and otherwise "".
 * @param {Saved} node
 * @param {string} field
 * @returns {string}
 */
export const fixed = (node, field) => ((node[`${field}Type`] || "str") === "str" && node[field]) || "";

/**
 * @param {"table" | "file"} kind
 * @returns {(node: Saved, field: string, fallback?: string) => Place} the place that a typed field, or else msg[fallback], names
 */
const placeIn = (kind) => (node, field, fallback = kind === "file" ? "filename" : "table") =>
  fixed(node, field) ? { [kind]: node[field].trim() } : { other: node[field] ? `${node[`${field}Type`]}.${node[field]}` : `msg.${fallback}` };

export const tableIn = placeIn("table");
export const fileIn = placeIn("file");

/**
 * The strings in JavaScript, with those that are added together joined.
 * @param {string} code
 */
export function sqlInCode(code = "") {
  /** @type {string[]} */
  const texts = [];
  let end = 0;
  for (const { 0: literal, index } of code.matchAll(/\/\/.*|\/\*[^]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[^]|[^`\\])*`/g)) {
    if (literal[0] === "/") continue;
    const between = code.slice(end, index).trim();
    const text = literal.slice(1, -1).replace(/\\([^])/g, (_, escaped) => ("nrt".includes(escaped) ? "\n" : escaped)).replace(/\$\{[^}]*\}/g, unknown);
    if (texts.length && /^\+([^;]*\+)?$/.test(between)) texts[texts.length - 1] += (between === "+" ? "" : unknown) + text;
    else texts.push(text);
    end = index + literal.length;
  }
  return texts;
}

/**
 * The texts that the nodes before one may put in a message, as far back as the previous data node.
 * @param {Saved} node
 * @returns {string[]}
 */
export function sqlFromUpstream(node) {
  const found = new Set([node]);
  for (const target of found) {
    for (const { source } of RED.nodes.getNodeLinks(target.id, 1)) if (!source.mydb && !source.d) found.add(source);
  }
  found.delete(node);
  return [...found].flatMap((source) => [
    ...sqlInCode(source.func),
    source.template?.replace?.(/\{\{+[^}]*\}+/g, unknown),
    ...(source.type === "inject" ? [source.payload, source.topic, ...(source.props ?? []).map((/** @type {Saved} */ prop) => prop.v)] : []),
    ...(source.type === "change" ? (source.rules ?? []).map((/** @type {Saved} */ rule) => rule.to) : []),
  ]).filter((text) => typeof text === "string");
}

/** @type {Record<string, (node: Saved) => Touched>} */
const coreNodes = {
  file: (node) => ({ writes: [fileIn(node, "filename")] }),
  "file in": (node) => ({ reads: [fileIn(node, "filename")] }),
};

/** @returns {Promise<Graph>} */
export async function traceLineage() {
  /** @type {[Saved, Touched][]} */
  const users = [];
  RED.nodes.eachNode((node) => {
    const describe = /** @type {Saved} */ (node)._def.lineage ?? coreNodes[node.type];
    if (describe && !node.d && !RED.nodes.workspace(node.z)?.disabled) users.push([node, describe(node)]);
  });
  const scripts = users.map(([, { sql = [] }]) => sql.filter(Boolean));
  /** @type {{reads?: Place[], writes?: Place[]}[]} */
  const analysed = await request("POST", "lineage", { body: scripts.flat() });

  /** @type {Map<string, Vertex>} */
  const vertices = new Map();
  /** @type {Map<string, [string, string]>} */
  const edges = new Map();
  for (const [i, [node, own]] of users.entries()) {
    const all = [own, ...analysed.splice(0, scripts[i].length)];
    for (const direction of /** @type {const} */ (["reads", "writes"])) {
      for (const place of all.flatMap((touched) => touched[direction] ?? [])) {
        const vertex = place && vertexOf(place, node);
        if (!vertex) continue;
        vertices.set(node.id, { key: node.id, kind: "node", label: RED.utils.getNodeLabel(node, node.type), node });
        if (!vertices.has(vertex.key)) vertices.set(vertex.key, vertex);
        /** @type {[string, string]} */
        const edge = direction === "reads" ? [vertex.key, node.id] : [node.id, vertex.key];
        edges.set(JSON.stringify(edge), edge);
      }
    }
  }
  const places = [...vertices.values()];
  return { vertices: places, edges: [...edges.values(), ...globEdges(places, [...edges.values()])] };
}

/**
 * Leads from each file or folder that is written to the globs that read it.
 * @param {Vertex[]} vertices
 * @param {Graph["edges"]} edges
 * @returns {Graph["edges"]}
 */
function globEdges(vertices, edges) {
  const [read, written] = [0, 1].map((end) => new Set(edges.map((edge) => edge[end])));
  const files = vertices.flatMap(({ key, path }) => (path ? [{ key, path }] : []));
  const outputs = files.filter(({ key }) => written.has(key));
  return files.filter(({ key, path }) => read.has(key) && /[*?[{]/.test(path)).flatMap((glob) => {
    const pattern = globPattern(glob.path);
    const found = outputs.filter(({ key, path }) => key !== glob.key && (pattern?.test(path) || glob.path.startsWith(`${path}/`)));
    return found.map(({ key }) => /** @type {[string, string]} */ ([key, glob.key]));
  });
}

/** @param {string} glob @returns {RegExp | undefined} nothing for one that is malformed */
function globPattern(glob) {
  /** @type {Record<string, string>} */
  const wildcards = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };
  let braces = 0;
  const source = glob.replace(/\*\*\/?|\[!?.[^\]]*\]|\W/gu, (part) => {
    if (wildcards[part]) return wildcards[part];
    if (part[0] === "[" && part.length > 1) return `[${part.slice(1, -1).replace(/[\\\]^]/g, "\\$&").replace(/^!/, "^")}]`;
    if (part === "{") return braces++, "(?:";
    if (part === "}" && braces) return braces--, ")";
    return part === "," && braces ? "|" : `\\${part}`;
  });
  try {
    return new RegExp(`^${source}$`);
  } catch {
    return undefined;
  }
}

/**
 * @param {Place} place
 * @param {Saved} node
 * @returns {Vertex | undefined}
 */
function vertexOf({ table, file, other }, node) {
  const label = table || file || other;
  if (!label) return undefined;
  const path = file?.replace(/^\.\/|\/$/g, "");
  // What is known only at run time is not the same as another node's.
  if (label.includes(unknown) || /^(msg|flow|jsonata)\./.test(other ?? "")) return { key: `${node.id} ${label}`, kind: "unknown", label, node, path };
  if (other) return { key: `other ${other}`, kind: "other", label, node };
  if (file) return { key: `file ${path}`, kind: "file", label, node, path };
  const stored = RED.nodes.node(node.mydb)?.db;
  const database = stored && stored !== ":memory:" ? stored : node.mydb;
  return { key: `table ${database} ${label.toLowerCase().replaceAll('"', "").replace(/^main\./, "")}`, kind: "table", label, node };
}
