// Each built-in node by itself, and awkward shapes of flows.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chain, fn } from "../flows.mjs";
import { ends, length, number, order, parser, reading, records, set, through, wide } from "../nodes.mjs";

const csv = { type: "csv", spec: "rfc", sep: ",", hdrin: false, hdrout: "none", ret: "\\n", temp: "id,value,unit,ok", skip: "0", strings: true, multi: "one" };

const sinks = Array.from({ length: 9 }, (_, i) => chain(`sink${i}`, set("seen", "1", "num"))[0]);
const subflow = [
  { id: "inner", type: "subflow", name: "inner", in: [{ wires: [{ id: "inner-0" }] }], out: [{ wires: [{ id: "inner-0", port: 0 }] }], env: [{ name: "UNIT", type: "str", value: "K" }] },
  { ...chain("inner", set("payload", "UNIT", "env"))[0], z: "inner" },
];
const callee = chain("callee", { type: "link in", links: [] }, set("payload", "1", "num"), { type: "link out", mode: "return", links: [] });

/** @type {import("../run.mjs").Workload[]} */
export default [
  through("change", 50_000, reading, [{ type: "change", rules: [{ t: "move", p: "payload.value", pt: "msg", to: "payload.v", tot: "msg" }, { t: "change", p: "topic", pt: "msg", from: "\\d", fromt: "re", to: "n", tot: "str" }] }]),
  through("switch", 50_000, reading, [{ type: "switch", property: "topic", propertyType: "msg", rules: [{ t: "regex", v: "^sensor/\\d$" }], outputs: 1 }]),
  through("range", 50_000, number, [{ type: "range", property: "payload", minin: "0", maxin: "1000", minout: "0", maxout: "1", action: "roll" }]),
  through("template with a section", 10_000, `{payload: ${order}}`, [{ type: "template", field: "payload", fieldType: "msg", syntax: "mustache", output: "str", template: "{{payload.customer.name}}:{{#payload.lines}} {{sku}}={{price}}{{/payload.lines}}" }]),
  through("filter", 50_000, reading, [{ type: "rbe", func: "rbe", property: "payload", septopics: true, topi: "topic" }]),
  through("delay of 1 ms", 50_000, number, [{ type: "delay", pauseType: "delay", timeout: "1", timeoutUnits: "milliseconds", outputs: 1 }]),
  through("trigger by topic", 20_000, "{topic: 't' + i, payload: i}", [{ type: "trigger", op1type: "pay", op2type: "nul", duration: "1", units: "ms", bytopic: "topic", topic: "topic", outputs: 1 }]),
  through("batch and join", 50_000, number, [{ type: "batch", mode: "count", count: 100, overlap: 0 }, { type: "join", mode: "auto" }], ends),
  through("link call", 50_000, number, [{ type: "link call", links: ["callee-0"], linkType: "static", timeout: "30" }], { more: callee }),
  through("subflow", 50_000, number, [{ type: "subflow:inner" }], { more: subflow }),
  through("a function with context", 50_000, number, [fn("context.set(msg.topic, msg.payload); msg.payload = context.get('sensor/0'); return msg;")]),
  through("json: parse nested", 20_000, `{payload: JSON.stringify(${order})}`, [parser("json")]),
  through("json: print nested", 20_000, `{payload: ${order}}`, [parser("json")]),
  through("json: parse 200 columns", 3000, `{payload: JSON.stringify(${wide})}`, [parser("json")]),
  through("json: parse 100,000 records", 3, `{payload: JSON.stringify(${records(1e5)})}`, [parser("json")], ends),
  through("json: print 100,000 records", 3, `{payload: ${records(1e5)}}`, [parser("json")], length),
  through("csv: print a row", 50_000, reading, [csv]),
  through("csv: parse a line", 50_000, "{payload: i + ',2.5,\"°C, dry\",x'}", [csv]),
  through("xml: parse", 10_000, "{payload: `<order id=\"${i}\"><name>Zoë</name>${'<line sku=\"a\">1.5</line>'.repeat(5)}</order>`}", [parser("xml")]),
  through("xml: print", 5000, `{payload: {order: ${order}}}`, [parser("xml")]),
  through("yaml: parse", 10_000, "{payload: `id: ${i}\\nname: Zoë\\nlines:\\n${'  - {sku: a, price: 1.5}\\n'.repeat(5)}`}", [parser("yaml")]),
  through("yaml: print", 5000, `{payload: ${order}}`, [parser("yaml")]),
  through("html", 3000, "{payload: `<h1>${i}</h1><ul>${'<li class=\"a\">Zoë</li><li>b</li>'.repeat(20)}</ul>`}", [parser("html", { outproperty: "payload", tag: "li.a", ret: "text", as: "single" })]),
  through("sort 100,000 records", 3, `{payload: ${records(1e5)}}`, [{ type: "sort", target: "payload", targetType: "msg", msgKey: "price", msgKeyType: "jsonata", order: "ascending", as_num: true }], ends),
  through("sort 100,000 numbers", 5, "{payload: Array.from({length: 1e5}, (_, k) => k * 7919 % 100003)}", [{ type: "sort", target: "payload", targetType: "msg", msgKeyType: "elem", order: "ascending", as_num: true }], ends),
  through("JSONata: sum and group 10,000 records", 10, `{payload: ${records(1e4)}}`, [set("payload", "payload[price > 100]{name: $sum(price)}", "jsonata")]),
  through("replace in strings of 100 kB", 1000, "{payload: ('naïve line ' + i + '\\n').repeat(7000)}", [{ type: "change", rules: [{ t: "change", p: "payload", pt: "msg", from: "line", fromt: "str", to: "row", tot: "str" }] }], length),
  through("fan-out to ten wires", 20_000, `{payload: ${order}}`, [{ ...set("topic", "a", "str"), wires: [[...sinks.map(({ id }) => id), "last"]] }], { more: sinks }),
  through("fan-out of 1 MB Buffers", 200, "{payload: Buffer.alloc(1e6, i)}", [{ ...set("topic", "a", "str"), wires: [[...sinks.map(({ id }) => id), "last"]] }], { more: sinks, ...length }),
  through("a chain of 5,000 nodes", 100, number, Array.from({ length: 5000 }, (_, i) => set("payload", String(i), "num"))),
  through("file: append a line", 20_000, number, [{ type: "file", filename: "lines.txt", filenameType: "str", appendNewline: true, overwriteFile: "false", encoding: "none" }]),
  through("file in: a small file", 5000, number, [{ type: "file in", filename: "small.txt", filenameType: "str", format: "utf8", allProps: true }], {
    prepare: (dir) => writeFileSync(join(dir, "small.txt"), "naïve\n".repeat(100)),
  }),
];
