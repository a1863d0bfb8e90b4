// Times one node by itself, on messages of common shapes.
import { endpoint, fn, onBoth } from "./flows.mjs";

/** @typedef {import("./runtime.mjs").FlowNode} FlowNode */

/** Sends a thousand messages a turn. It takes its next turn by a wire to itself, because a timer would add a millisecond of idling. */
const feeder = {
  ...fn(`const all = flow.get('messages'), from = msg.from ?? 0, to = Math.min(from + 1000, all.length);
    for (let at = from; at < to; at++) {
      node.send(all[at], false);
      all[at] = null;
    }
    if (to < all.length) return [null, {from: to}];`),
  id: "feeder", outputs: 2,
};

/**
 * Feeds count messages to the nodes, until the last has left them; its payload is the answer.
 * The messages are made beforehand, so that little of the time is a function node's, and are sent
 * one by one, because all but the first of a batch would be cloned.
 * @param {string} name @param {number} count @param {string} message an expression of i @param {FlowNode[]} nodes
 * @param {{more?: FlowNode[], answer?: string, prepare?: (dir: string) => unknown}} [options] answer is an expression of msg
 */
export const through = (name, count, message, nodes, { more = [], answer = "msg.payload", prepare } = {}) => onBoth(name, 2, {
  units: count, prepare,
  flow: [
    ...endpoint("setup", fn(`const all = Array.from({length: ${count}}, (_, i) => (${message})); all.at(-1).last = msg._msgid; flow.set('messages', all); return msg;`)),
    ...endpoint("run",
      { ...feeder, wires: [[nodes[0].id ?? "run-3"], [feeder.id]] },
      ...nodes,
      // Of Node-RED's nodes, this is the quickest to drop a message that lacks a property.
      { type: "rbe", func: "rbe", property: "last", septopics: false, id: "last" },
      fn("flow.set('last', msg); return {};")),
    ...endpoint("check", fn(`msg = flow.get('last'); flow.set('last', undefined); return {payload: ${answer}};`)),
    ...more,
  ],
});

/** @param {string} p @param {string} to @param {string} tot */
export const set = (p, to, tot) => ({ type: "change", rules: [{ t: "set", p, pt: "msg", to, tot }] });
/** @param {string} type @param {FlowNode} [more] */
export const parser = (type, more) => ({ type, property: "payload", ...more });

export const reading = "{topic: 'sensor/' + i % 10, payload: {id: i, value: i % 1000 / 8, unit: '°C', ok: null}}";
export const number = "{topic: 'sensor/' + i % 10, payload: i}";
export const order = "({id: i, customer: {name: 'Zoë Müller 李', tags: ['a', 'b']}, lines: Array.from({length: 5}, (_, k) => ({sku: 'S' + k, price: k + 0.25, note: null}))})";
export const wide = "Object.fromEntries(Array.from({length: 200}, (_, k) => ['column' + k, k % 3 ? k * i : 'text ' + k]))";
/** @param {number} rows */
export const records = (rows) => `Array.from({length: ${rows}}, (_, k) => ({id: k, name: 'né ' + k % 1000, price: (k * 7919) % 10007 / 4, note: null}))`;
export const length = { answer: "msg.payload.length" };
export const ends = { answer: "[msg.payload.length, msg.payload[0], msg.payload.at(-1)]" };
