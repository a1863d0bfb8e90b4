import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chain, endpoint, fn, onBoth, source, tally } from "../flows.mjs";
import { hammer } from "../http.mjs";

const count = 100_000;
const readings = source(count, "{topic: 'sensor/' + i % 10, payload: {id: i, value: i % 1000}}");

/** @param {string} p @param {string} to @param {string} tot */
const set = (p, to, tot) => ({ type: "change", rules: [{ t: "set", p, pt: "msg", to, tot }] });

/** @param {number} rows */
const csvText = (rows) => "id,name,price,note\n" + Array.from({ length: rows }, (_, i) => `${i},item ${i % 1000},${(i % 9973) / 100},"a note, number ${i}"\n`).join("");
const csv = { type: "csv", spec: "rfc", sep: ",", hdrin: true, hdrout: "none", ret: "\\n", temp: "", skip: "0", strings: true };

/** @type {import("../run.mjs").Workload[]} */
export default [
  onBoth("change, switch, range, json and template", 5, {
    units: count,
    flow: endpoint("run", readings,
      set("unit", "C", "str"),
      { type: "switch", property: "payload.value", propertyType: "msg", rules: [{ t: "gte", v: "0", vt: "num" }], checkall: "true", outputs: 1 },
      { type: "range", property: "payload.value", minin: "0", maxin: "1000", minout: "0", maxout: "100", action: "scale", round: false },
      { type: "json", property: "payload", action: "" },
      { type: "template", field: "payload", fieldType: "msg", syntax: "mustache", template: "{{topic}} in {{unit}}: {{{payload}}}", output: "str" },
      tally(count, "msg.payload.length")),
  }),
  onBoth("three small functions", 5, {
    units: count,
    flow: endpoint("run", readings,
      fn("msg.payload.celsius = (msg.payload.value - 32) / 1.8; return msg;"),
      fn("msg.topic += msg.payload.celsius > 100 ? '/hot' : '/cool'; return msg;"),
      fn("context.set('last', msg.payload.id); msg.payload = Math.round(msg.payload.celsius); return msg;"),
      tally(count, "msg.payload + msg.topic.length")),
  }),
  onBoth("a JSONata change", 5, {
    units: count,
    flow: endpoint("run", readings,
      set("payload", '{"sensor": $substringAfter(topic, "/"), "celsius": $round((payload.value - 32) / 1.8, 1), "hot": payload.value > 500}', "jsonata"),
      tally(count, "msg.payload.celsius + msg.payload.hot")),
  }),
  onBoth("csv, 200,000 rows at once", 2, {
    units: 200_000,
    prepare: (dir) => writeFileSync(join(dir, "rows.csv"), csvText(200_000)),
    flow: endpoint("run", { type: "file in", filename: "rows.csv", filenameType: "str", format: "utf8" }, { ...csv, multi: "mult" },
      fn("return {payload: [msg.payload.length, msg.payload[0], msg.payload[123456]]};")),
  }),
  onBoth("a file of 1M lines, by line through csv", 5, {
    units: 1e6,
    prepare: (dir) => writeFileSync(join(dir, "rows.csv"), csvText(1e6).trimEnd()),
    flow: endpoint("run", { type: "file in", filename: "rows.csv", filenameType: "str", format: "lines" }, { ...csv, multi: "one" },
      // Not a switch, which in Node-RED takes minutes over such a backlog.
      fn("if (msg.payload.id === 999999) return msg;")),
  }),
  onBoth("split and join of 100,000 items", 5, {
    units: count,
    flow: [
      ...endpoint("setup", fn(`flow.set('items', Array.from({length: ${count}}, (_, i) => ({id: i, value: i % 1000}))); return msg;`)),
      ...endpoint("run", set("payload", "items", "flow"), { type: "split", arraySplt: 1, arraySpltType: "len" }, { type: "join", mode: "auto" },
        fn("return {payload: [msg.payload.length, msg.payload[0], msg.payload[54321]]};")),
    ],
  }),
  onBoth("http in, function, response; 32 connections", 3, {
    units: 20_000,
    flow: chain("hello", { type: "http in", method: "get", url: "/hello/:name" },
      fn("msg.payload = {hello: msg.req.params.name, n: Number(msg.payload.n) + 1}; return msg;"), { type: "http response" }),
    drive: (runtime) => hammer(runtime.port, "/hello/duck?n=41", 20_000, 32),
  }),
  onBoth("a function that loops 1,000 times", undefined, {
    units: 5000,
    flow: endpoint("run", source(5000, "{payload: i}"),
      fn("let sum = 0; for (let k = 0; k < 1000; k++) sum += (k * msg.payload) % 7; msg.payload = sum; return msg;"), tally(5000, "msg.payload")),
  }),
];
