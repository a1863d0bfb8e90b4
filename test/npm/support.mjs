// User directories with the packages of package.json, and flows that tests can call.
import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {Record<string, unknown>} FlowNode */

export const probe = join(import.meta.dirname, "testdata/probe");

/**
 * Makes a user directory that has Node-RED's runtime and the named packages.
 * @param {import("node:test").TestContext} t @param {...string} names
 */
export async function userDir(t, ...names) {
  const dir = await mkdtemp(join(tmpdir(), "duckflow-npm-"));
  t.after(() => rm(dir, { recursive: true }));
  for (const name of ["node-red", ...names]) {
    const link = join(dir, name === "node-red" ? ".node-host" : "", "node_modules", name);
    await mkdir(dirname(link), { recursive: true });
    await symlink(name === "duckflow-probe" ? probe : join(import.meta.dirname, "node_modules", name), link);
  }
  await writeFile(join(dir, "package.json"), JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, "*"])) }));
  return dir;
}

/** Wires nodes one after another on a tab. @param {string} name @param {...FlowNode} nodes @returns {FlowNode[]} */
export function chain(name, ...nodes) {
  const ids = nodes.map((node, i) => node.id ?? `${name}-${i}`);
  return nodes.map((node, i) => ({ id: ids[i], z: "tab", x: 150 + 170 * i, y: 60, wires: [ids.slice(i + 1, i + 2)], ...node }));
}

/** GET /name runs the nodes and answers with the payload. @param {string} name @param {...FlowNode} nodes */
export const endpoint = (name, ...nodes) => chain(name, { type: "http in", method: "get", url: `/${name}` }, ...nodes, { type: "http response" });

/** @param {string} func */
export const fn = (func) => ({ type: "function", outputs: 1, func });

/** Returns the first truthy result of ask. @template T @param {() => T | Promise<T>} ask @returns {Promise<T>} */
export async function until(ask) {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(50)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`it never came true: ${ask}`);
}
