// Builds the flows of workloads.

/** @typedef {import("./runtime.mjs").FlowNode} FlowNode */

/** Wires nodes one after another. @param {string} name @param {...FlowNode} nodes @returns {FlowNode[]} */
export function chain(name, ...nodes) {
  return nodes.map((node, i) => ({
    id: `${name}-${i}`, z: "tab", x: 0, y: 0, wires: [i + 1 < nodes.length ? [nodes[i + 1].id ?? `${name}-${i + 1}`] : []], ...node,
  }));
}

/** @param {string} func @returns {FlowNode} */
export const fn = (func) => ({ type: "function", outputs: 1, func });

/**
 * GET /name runs the nodes and answers with the payload of the one message that leaves them.
 * @param {string} name @param {...FlowNode} nodes
 */
export function endpoint(name, ...nodes) {
  return chain(name,
    { type: "http in", method: "get", url: `/${name}` },
    fn("flow.set('request', msg); flow.set('tally', {count: 0, sum: 0}); return {};"),
    ...nodes,
    fn("const request = flow.get('request'); request.payload = JSON.stringify(msg.payload ?? null); return request;"),
    { type: "http response" });
}

/** Answers the waiting request with any error. */
export const failures = chain("failures",
  { type: "catch", scope: null, uncaught: false },
  fn("const request = flow.get('request'); request.statusCode = 500; request.payload = msg.error.message; return request;"),
  { type: "http response" });

/** Sends count messages, a thousand a turn. @param {number} count @param {string} message an expression of i */
export const source = (count, message) => fn(`
  for (let start = 0; start < ${count}; start += 1000) {
    const batch = [];
    for (let i = start; i < Math.min(start + 1000, ${count}); i++) batch.push(${message});
    node.send([batch], false);
    await new Promise((resolve) => setTimeout(resolve, 0));
  }`);

/** Sends one message once count have come, with their sum. @param {number} count @param {string} term an expression of msg */
export const tally = (count, term) => fn(`
  const tally = flow.get('tally');
  tally.sum += ${term};
  if (++tally.count === ${count}) return {payload: tally};`);

/**
 * A workload that runs one flow on both runtimes.
 * @param {string} name @param {number | undefined} target @param {Omit<import("./run.mjs").Contender, "side">} contender
 * @returns {import("./run.mjs").Workload}
 */
export const onBoth = (name, target, contender) => ({ name, target, ours: { ...contender, side: "duckflow" }, peer: { ...contender, side: "node-red" } });
