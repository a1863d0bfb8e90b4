// The nodes' other options, and their large inputs.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chain, fn } from "../flows.mjs";
import { ends, length, number, order, parser, reading, records, set, through, wide } from "../nodes.mjs";

/** @param {string} text an expression */
const payload = (text) => `{payload: ${text}}`;
/** @param {number} count @param {string} piece an expression of k */
const repeated = (count, piece) => `Array.from({length: ${count}}, (_, k) => ${piece}).join('')`;
const csv = { type: "csv", spec: "rfc", sep: ",", hdrin: true, hdrout: "all", ret: "\\n", temp: "", skip: "0", strings: true, multi: "mult" };
const rejoin = { type: "join", mode: "auto" };
const schema = "{type: 'object', required: ['id'], properties: {id: {type: 'integer'}, value: {type: 'number', minimum: 0}, unit: {type: 'string'}}}";
const keyCount = { answer: "Object.keys(msg.payload).length" };

/** @type {import("../run.mjs").Workload[]} */
export default [
  through("change: a deep copy", 20_000, payload(order), [{ type: "change", rules: [{ t: "set", p: "copy", pt: "msg", to: "payload", tot: "msg", dc: true }] }]),
  through("change: to and from flow context", 30_000, reading, [{ type: "change", rules: [
    { t: "set", p: "latest", pt: "flow", to: "payload.value", tot: "msg" }, { t: "set", p: "payload", pt: "msg", to: "latest", tot: "flow" }] }]),
  through("change: a JSON constant", 30_000, number, [set("payload", '{"unit": "°C", "limits": [1, 2, 3], "on": true}', "json")]),
  through("switch: ten rules", 10_000, reading, [{ type: "switch", property: "payload.id", propertyType: "msg", checkall: "false", outputs: 10,
    rules: Array.from({ length: 10 }, (_, k) => (k < 9 ? { t: "btwn", v: String(-9 - k), vt: "num", v2: "-1", v2t: "num" } : { t: "else" })), wires: [...Array(9).fill([]), ["last"]] }]),
  through("filter: a deadband", 30_000, "{payload: i * 10}", [{ type: "rbe", func: "deadband", gap: "5", inout: "out", property: "payload", septopics: false }]),
  through("filter: nested values", 20_000, payload(`{...${order}, id: i >> 1, n: i}`), [{ type: "rbe", func: "rbe", property: "payload", septopics: false }]),
  through("template: 10,000 rows of HTML", 5, payload(records(1e4)), [{ type: "template", field: "payload", syntax: "mustache", output: "str", template: "{{#payload}}<tr><td>{{id}}<td>{{name}}<td>{{price}}{{/payload}}" }], length),
  through("template: to JSON", 20_000, reading, [{ type: "template", field: "payload", syntax: "mustache", output: "json", template: '{"t": "{{{topic}}}", "v": {{payload.value}}}' }]),
  through("split and join a text of 50,000 lines", 2, payload(repeated(5e4, "'naïve ' + k + '\\n'")), [{ type: "split", splt: "\\n", spltType: "str" }, rejoin], length),
  through("split and join a Buffer of 10 MB", 3, payload("Buffer.alloc(1e7, i)"), [{ type: "split", splt: "1000", spltType: "len" }, rejoin], length),
  through("split and join 200 keys", 300, payload(wide), [{ type: "split", addname: "topic" }, rejoin], keyCount),
  through("join by topic", 30_000, number, [{ type: "join", mode: "custom", build: "object", property: "payload", propertyType: "msg", key: "topic", count: "10", accumulate: false }]),
  through("sort 50,000 texts", 3, payload("Array.from({length: 5e4}, (_, k) => 'né ' + k * 7919 % 50021)"), [{ type: "sort", target: "payload", targetType: "msg", msgKeyType: "elem", order: "descending" }], ends),
  through("json: check a schema", 5000, `{...${reading}, schema: ${schema}}`, [parser("json", { action: "obj" })]),
  through("json: parse a reading", 50_000, payload(`JSON.stringify((${reading}).payload)`), [parser("json")]),
  through("json: print a reading", 50_000, reading, [parser("json")]),
  through("json: parse 500,000 numbers", 3, payload("JSON.stringify(Array.from({length: 5e5}, (_, k) => (k - 2.5e5) / 7))"), [parser("json")], length),
  through("json: print 500,000 numbers", 3, payload("Array.from({length: 5e5}, (_, k) => (k - 2.5e5) / 7)"), [parser("json")], length),
  through("json: parse long strings", 200, payload("JSON.stringify({text: ('a \"naïve\" line ' + i + '\\n').repeat(5000)})"), [parser("json")], { answer: "msg.payload.text.length" }),
  through("json: print long strings", 200, payload("{text: ('a \"naïve\" line ' + i + '\\n').repeat(5000)}"), [parser("json")], length),
  through("csv: print 100,000 records", 3, payload(records(1e5)), [csv], length),
  through("csv: parse 200 columns", 3, payload(`${repeated(200, "(k ? ',c' : 'c') + k")} + ('\\n' + ${repeated(200, "(k ? ',' : '') + (k % 3 ? k / 4 : 'né')")}).repeat(2000)`), [csv], ends),
  through("xml: parse 20,000 elements", 3, payload(`'<all>' + ${repeated(2e4, "`<r id=\"${k}\"><n>Zoë &amp; ${k}</n></r>`")} + '</all>'`), [parser("xml")], { answer: "msg.payload.all.r.at(-1)" }),
  through("xml: print 10,000 records", 3, payload(`{all: {r: ${records(1e4)}}}`), [parser("xml")], length),
  through("yaml: parse 10,000 records", 3, payload(repeated(1e4, "`- id: ${k}\\n  name: \"né ${k}\"\\n  tags: [a, b]\\n`")), [parser("yaml")], ends),
  through("yaml: parse anchors", 3000, payload("`base: &b {id: ${i}, unit: C}\\nuse:\\n  <<: *b\\n  more: [*b, *b]\\n`"), [parser("yaml")]),
  through("yaml: print 10,000 records", 3, payload(records(1e4)), [parser("yaml")], length),
  through("html: a table of 10,000 rows", 3, payload(`'<table>' + ${repeated(1e4, "`<tr><td class=n>Zoë ${k}</td><td>${k}</td></tr>`")} + '</table>'`), [parser("html", { outproperty: "payload", tag: "td.n", ret: "html", as: "single" })], ends),
  through("JSONata: map 10,000 records", 5, payload(records(1e4)), [set("payload", 'payload.{"label": $uppercase(name) & " #" & id, "gross": price * 1.19}', "jsonata")], ends),
  through("JSONata: dates", 5000, "{payload: 1.7e12 + i * 1e6}", [set("payload", "$fromMillis(payload, '[Y]-[M01]-[D01] [H01]:[m01]')", "jsonata")]),
  through("a status, watched", 20_000, number, [{ ...fn("node.status({fill: 'green', text: msg.payload}); return msg;"), id: "shower" }], {
    more: chain("watch", { type: "status", scope: ["shower"] }),
  }),
  through("complete", 30_000, number, [{ ...set("a", "1", "num"), id: "ender", wires: [[]] }], { more: chain("ended", { type: "complete", scope: ["ender"], wires: [["last"]] }) }),
  through("debug, with no editor open", 10_000, payload(order), [{ type: "junction", wires: [["shown-0", "last"]] }], {
    more: chain("shown", { type: "debug", active: true, tosidebar: true, complete: "payload" }),
  }),
  through("file in: 20 MB as text", 3, number, [{ type: "file in", filename: "large.txt", filenameType: "str", format: "utf8", allProps: true }], {
    ...length, prepare: (dir) => writeFileSync(join(dir, "large.txt"), "a naïve line of text\n".repeat(1e6)),
  }),
  through("file: overwrite with 1 MB", 50, payload("Buffer.alloc(1e6, i)"), [{ type: "file", filename: "out.bin", filenameType: "str", overwriteFile: "true", encoding: "none" }], length),
  through("exec", 100, number, [{ type: "exec", command: "echo", addpay: "payload", useSpawn: "false", wires: [["last"], [], []] }], { answer: "typeof msg.payload" }),
];
