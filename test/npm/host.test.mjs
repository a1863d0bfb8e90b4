// The Node.js host, through bin/duckflow.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { binary, serve } from "../../editor/test/harness.mjs";
import { chain, endpoint, fn, until, userDir } from "./support.mjs";

const probe = (code, more) => ({ type: "probe", code, ...more });
const pass = "send(msg); done();";
const caught = chain("catch", { type: "catch" }, fn("msg.payload = msg.error; return msg;"), { type: "http response" });

async function start(t, flows, { settings, packages = [] } = {}) {
  const server = await serve(t, { flows: [{ id: "tab", type: "tab", label: "Tab" }, ...flows], settings, copy: await userDir(t, "duckflow-probe", ...packages) });
  const request = (path, options) => fetch(new URL(path, server.url), { signal: AbortSignal.timeout(90_000), ...options });
  return {
    ...server, request,
    text: async (path) => (await request(path)).text(),
    json: async (path) => (await request(path)).json(),
    children: () => [...server.log().matchAll(/starting the Node.js host" pid=(\d+)/g)].map((match) => Number(match[1])),
    async deploy(nodes, kind) {
      const headers = { "content-type": "application/json", "node-red-deployment-type": kind };
      assert.equal((await request("flows", { method: "POST", headers, body: JSON.stringify([{ id: "tab", type: "tab", label: "Tab" }, ...nodes]) })).status, 204);
    },
  };
}

const alive = (pid) => existsSync(`/proc/${pid}`) && !/State:\s+Z/.test(readFileSync(`/proc/${pid}/status`, "utf8"));

async function command(t, flows, args, env = {}) {
  const dir = await userDir(t, "duckflow-probe");
  await writeFile(join(dir, "flows.json"), JSON.stringify(flows));
  return new Promise((resolve) => execFile(binary, [...args, dir], { env: { ...process.env, ...env } }, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr })));
}

test("what crosses the pipe", async (t) => {
  const sample = `(() => { const shared = {n: 1}, cycle = {}; cycle.self = cycle;
    return {buffer: Buffer.from([0, 255]), date: new Date(5), big: 2n ** 70n, none: undefined, nil: null, zero: -0, nan: NaN, half: 0.5, wide: 2 ** 40, low: -7,
      text: "é😀" + "x".repeat(70000), map: new Map([[1, [2]]]), set: new Set(["a"]), pattern: /a+/gi, floats: new Float32Array([1.5, 2]).subarray(1),
      twice: [shared, shared], cycle, parsed: JSON.parse('{"__proto__": 1}')}; })()`;
  const flows = [
    ...caught,
    ...endpoint("there", fn(`msg.sample = ${sample}; return msg;`),
      probe(`require("assert").deepStrictEqual(msg.sample, ${sample}); msg.payload = msg.sample.twice[0] === msg.sample.twice[1]; ${pass}`)),
    ...endpoint("back", probe(`msg.sample = ${sample}; ${pass}`),
      fn(`const s = msg.sample; msg.payload = util.inspect(s) === util.inspect(${sample}) && s.twice[0] === s.twice[1] && s.cycle.self === s.cycle; return msg;`)),
    ...endpoint("ours", fn("class Box { twice() { return 2 * this.n; } } msg.box = Object.assign(new Box(), {n: 4}); msg.add = (a, b) => a + b; return msg;"),
      probe(`msg.res.set("x-probe", "yes"); msg.payload = [msg.req.query.q, msg.req.get("x-in"), msg.add(1, 2), msg.box.twice()]; msg.box.n++; ${pass}`),
      fn("msg.payload.push(msg.box.twice()); return msg;")),
    ...endpoint("theirs",
      probe(`class Row { n = 1; label() { return "row " + this.n; } } msg.row = new Row(); msg.socket = globalThis.socket = new (require("net").Socket)();
        msg.when = {toJSON: () => 0}; msg.url = new URL("http://127.0.0.1/a"); ${pass}`),
      fn("msg.row.n++; msg.seen = JSON.stringify([msg.row, msg.url]); return RED.util.cloneMessage(msg);"),
      probe(`msg.payload = [msg.socket === globalThis.socket, msg.row.label(), msg.url.pathname, msg.seen]; ${pass}`)),
    ...endpoint("deep", fn("for (let i = 0; i < 2000; i++) msg.payload = [msg.payload]; return msg;"), probe(pass)),
    ...endpoint("order", fn("flow.set('held', msg); flow.set('next', 0); return [Array.from({length: 20000}, (_, payload) => ({payload}))];"), probe(pass),
      fn("if (msg.payload === flow.get('next')) flow.set('next', msg.payload + 1); if (msg.payload === 19999) return {...flow.get('held'), payload: flow.get('next')};")),
  ];
  const s = await start(t, flows);
  assert.equal(await s.text("there"), "true");
  assert.equal(await s.text("back"), "true");
  const reply = await s.request("ours?q=1", { headers: { "x-in": "in" } });
  assert.deepEqual([await reply.json(), reply.headers.get("x-probe")], [["1", "in", 3, 8, 10], "yes"]);
  assert.deepEqual(await s.json("theirs"), [true, "row 2", "/a", '[{"n":2},"http://127.0.0.1/a"]']);
  assert.match((await s.json("deep")).message, /at most 1000 levels/);
  assert.equal(await s.text("order"), "20000");
});

test("reports, credentials, variables, config nodes and context", async (t) => {
  const s = await start(t, [
    ...caught,
    { id: "shared", type: "probe-config", start: "node.word = config.word", word: "${WORD}", credentials: { user: "u", password: "secret" } },
    { id: "tls", type: "tls-config", servername: "example.test", verifyservercert: true },
    { id: "variables", type: "global-config", env: [{ name: "WORD", type: "str", value: "hello" }] },
    ...endpoint("config", probe(`const peer = RED.nodes.getNode(config.peer);
      msg.payload = [peer.word, peer.credentials.password, RED.util.evaluateNodeProperty("NR_FLOW_NAME", "env", node), RED.settings.own,
        RED.nodes.getNode(config.tls).addTLSOptions({}).servername]; ${pass}`, { peer: "shared", tls: "tls" })),
    ...endpoint("token", probe(`RED.nodes.addCredentials("shared", {user: "renewed"}); ${pass}`)),
    ...endpoint("fail", probe(`node.warn("mind this"); done(Object.assign(new Error("no"), {code: "E_NO"}));`, { id: "failing", name: "Failing" })),
    ...endpoint("throw", probe("throw new TypeError('thrown')")),
    ...endpoint("unloaded", { type: "broken" }),
    ...endpoint("unmade", probe(pass, { start: "throw new Error('bad settings')" })),
    ...endpoint("complete", probe(`node.status({fill: "green", text: "fine"}); msg.payload = "late"; setTimeout(done, 20);`, { id: "completing" })),
    ...chain("completed", { type: "complete", scope: ["completing"] }, fn("msg.payload += ' ' + flow.get('status'); return msg;"), { type: "http response" }),
    ...chain("status", { type: "status", scope: ["completing"] }, fn("flow.set('status', msg.status.text)")),
    ...endpoint("context", fn("flow.set('list', [1]); global.set('n', 1); return msg;"),
      probe(`const {flow, global} = node.context(); flow.get("list").push(2); node.context().set("own", 7);
        global.get("n", (error, n) => global.set("n", n + global.get("os").EOL.length, () => { ${pass} }));`, { id: "counting" }),
      fn("msg.payload = [flow.get('list'), global.get('n')]; return msg;")),
  ], { settings: 'module.exports = {own: "setting", functionGlobalContext: {os: require("os")}}' });
  assert.deepEqual(await s.json("config"), ["hello", "secret", "Tab", "setting", "example.test"]);
  const { message, code, source } = await s.json("fail");
  assert.deepEqual([message, code, source], ["Error: no", "E_NO", { id: "failing", type: "probe", name: "Failing", count: 1 }]);
  await until(() => /level=WARN msg="mind this" type=probe node=Failing/.test(s.log()));
  assert.equal((await s.json("throw")).message, "TypeError: thrown");
  assert.match((await s.json("unloaded")).message, /this set never loads/);
  assert.equal((await s.json("unmade")).message, "bad settings");
  assert.equal(await s.text("complete"), "late fine");
  assert.deepEqual(await s.json("context"), [[1, 2], 2]);
  assert.equal((await s.json("context/node/counting/own")).msg, "7");
  assert.deepEqual(await s.json("credentials/probe-config/shared"), { user: "u", has_password: true });
  await s.text("token");
  await until(async () => (await s.json("credentials/probe-config/shared")).user === "renewed" && existsSync(join(s.dir, "flows_cred.json")));
  assert.equal((await s.json("settings")).probeColour, "teal");
});

test("smooth and moment in a subflow, and a function with modules", async (t) => {
  const s = await start(t, [
    { id: "sub", type: "subflow", name: "Mean", in: [{ wires: [{ id: "smooth" }] }], out: [{ wires: [{ id: "moment", port: 0 }] }] },
    { id: "smooth", z: "sub", type: "smooth", property: "payload", action: "mean", count: "${COUNT}", round: "", mult: "single", wires: [["moment"]] },
    { id: "moment", z: "sub", type: "moment", input: "at", inputType: "msg", inTz: "UTC", adjAmount: 1, adjType: "days", adjDir: "add",
      format: "YYYY-MM-DD", locale: "en", output: "day", outputType: "msg", outTz: "UTC", wires: [[]] },
    ...[2, 3].flatMap((count) => endpoint(`mean${count}`, fn("msg.payload = Number(msg.payload.n); msg.at = new Date(0); return msg;"),
      { type: "subflow:sub", env: [{ name: "COUNT", type: "num", value: String(count) }] }, fn("msg.payload = [msg.payload, msg.day]; return msg;"))),
    ...endpoint("libs", {
      ...fn("await null; msg.payload = [crypto.createHash('md5').update('a').digest('hex'), moment.utc(0).format('MMMM Do'), env.get('NR_FLOW_NAME')]; return msg;"),
      libs: [{ var: "crypto", module: "crypto" }, { var: "moment", module: "moment" }],
    }),
  ], { packages: ["node-red-node-smooth", "node-red-contrib-moment", "moment"] });
  for (const n of [1, 2]) await Promise.all([s.json(`mean2?n=${n}`), s.json(`mean3?n=${n}`)]);
  assert.deepEqual([await s.json("mean2?n=6"), await s.json("mean3?n=6")], [[4, "1970-01-02"], [3, "1970-01-02"]]);
  assert.deepEqual(await s.json("libs"), ["0cc175b9c0f1b6a831c399e269772661", "January 1st", "Tab"]);
});

test("no child without a hosted node, and partial deploys", async (t) => {
  const s = await start(t, endpoint("native", fn("msg.payload = 1; return msg;")));
  assert.equal(await s.text("native"), "1");
  assert.equal((await s.request("nothing")).status, 404);
  assert((await s.json("nodes")).some((set) => set.id === "duckflow-probe/probe"));
  assert.deepEqual(s.children(), []);

  const counter = (id, more) => probe(`msg.payload = node.n = (node.n ?? 0) + 1; ${pass}`,
    { id, start: `node.on("close", (removed, done) => { node.warn("closed " + node.id + " " + removed); done(); })`, ...more });
  await s.deploy([...endpoint("a", counter("a")), ...endpoint("b", counter("b", { peer: "peer" })), { id: "peer", type: "probe-config", v: 1 }, ...chain("c", counter("c"))], "nodes");
  assert.deepEqual([await s.text("a"), await s.text("b")], ["1", "1"]);
  await s.deploy([...endpoint("a", counter("a"), fn("msg.payload *= 10; return msg;")), ...endpoint("b", counter("b", { peer: "peer" })), { id: "peer", type: "probe-config", v: 2 }], "nodes");
  assert.deepEqual([await s.text("a"), await s.text("b")], ["20", "1"]);
  assert.deepEqual(s.log().match(/closed \w+ \w+/g).sort(), ["closed b false", "closed c true"]);
  assert.equal(s.children().length, 1);
});

test("a slow node holds its source back, and one that never says done does not", async (t) => {
  const lines = { type: "file in", filename: "lines.txt", filenameType: "str", format: "lines" };
  const count = (name) => fn(`flow.set('${name}', (flow.get('${name}') ?? 0) + 1); return msg;`);
  const s = await start(t, [
    ...chain("slow", { type: "inject", id: "feed-slow" }, lines, count("read"),
      probe("node.held ??= []; if (node.context().flow.get('open')) done(); else node.held.push(done);", { id: "gate" })),
    ...endpoint("held", probe(`msg.payload = RED.nodes.getNode("gate").held?.length ?? 0; ${pass}`)),
    ...endpoint("open", probe(`node.context().flow.set("open", true); RED.nodes.getNode("gate").held.forEach((f) => f()); ${pass}`)),
    ...chain("mute", { type: "inject", id: "feed-mute" }, lines, probe("send(msg)"), count("passed")),
  ]);
  const counted = async (name) => Number((await s.json(`context/flow/tab/${name}`)).msg);
  await writeFile(join(s.dir, "lines.txt"), "line\n".repeat(29_999) + "line");
  await s.text("held");
  await s.request("inject/feed-slow", { method: "POST" });
  await until(async () => (await s.json("held")) >= 2048);
  assert((await counted("read")) < 15_000);
  await s.text("open");
  await until(async () => (await counted("read")) === 30_000);
  await s.request("inject/feed-mute", { method: "POST" });
  await until(async () => (await counted("passed")) === 30_000);
});

test("the child dies, restarts, and does not outlive duckflow", async (t) => {
  const s = await start(t, [
    ...caught,
    ...endpoint("native", fn("msg.payload = 1; return msg;")),
    ...endpoint("hold", probe("node.warn('holding')")),
    ...endpoint("crash", probe("setImmediate(() => { throw new RangeError('boom'); })")),
    ...endpoint("spin", probe("require('fs').writeSync(2, 'spinning\\n'); for (;;);")),
    ...endpoint("hosted", probe(`msg.payload = "up"; ${pass}`)),
    ...endpoint("script", probe(`msg.payload = process.argv[1]; ${pass}`)),
  ]);
  const held = s.json("hold");
  await until(() => s.log().includes("holding"));
  process.kill(s.children()[0], "SIGKILL");
  assert.deepEqual([(await held).code, await s.text("native")], ["HOST_STOPPED", "1"]);
  await until(async () => (await s.text("hosted")) === "up");
  assert.match((await s.json("crash")).message, /exit status 1.*RangeError: boom/);
  await until(async () => (await s.text("hosted")) === "up");

  const script = await s.text("script");
  assert(existsSync(script));
  s.text("spin").catch(() => {});
  await until(() => s.log().includes("spinning"));
  process.kill(s.pid, "SIGKILL");
  await until(() => !s.children().some(alive));

  const next = await start(t, endpoint("hosted", probe(pass)));
  await next.text("hosted");
  await until(() => !existsSync(script));
});

test("the packages' routes are behind the login rules", async (t) => {
  const password = "$2a$04$RfHf5iEN9/mLyW1cK4m3eO2b0PpQ3yq6y0m8v8o7bqk3Yw8S8i1QK"; // Nobody logs in with it.
  const users = [{ username: "admin", password, permissions: "*" }, { username: "reader", password, permissions: "read" }];
  const s = await start(t, chain("routes", probe("", {
    start: `RED.httpNode.all("/page", (req, res) => res.send("page"));
      RED.server.on("upgrade", (req, socket) => socket.end("HTTP/1.1 418 Reached\\r\\nContent-Length: 0\\r\\n\\r\\n"));
      node.warn("socket " + require("path").join(require.main.path, "http"));`,
  })), {
    settings: {
      adminAuth: { type: "credentials", users, tokens: users.map(({ username }) => ({ token: `${username}-token`, user: username, scope: ["*"] })) },
      httpNodeAuth: { user: "u", pass: "0cc175b9c0f1b6a831c399e269772661" },
    },
  });
  const basic = { authorization: `Basic ${btoa("u:a")}` };
  const bearer = (name) => ({ authorization: `Bearer ${name}-token`, "content-type": "application/json" });
  const status = async (path, headers, method = "GET") => (await s.request(path, { headers, method, body: method === "POST" ? "{}" : undefined })).status;
  assert.deepEqual([await status("page", basic), await status("page"), await status("page", {}, "OPTIONS"), await status("nothing", basic)], [200, 401, 404, 404]);
  assert.deepEqual([await status("probe/open"), await status("probe/open", { origin: "http://other.test" })], [200, 401]);
  assert.deepEqual([await status("probe/guarded"), await status("probe/guarded", bearer("reader")), await status("probe/guarded", bearer("admin"))], [401, 401, 200]);
  assert.deepEqual([await status("probe/echo", { ...basic, "x-duckflow-caller": "admin" }, "POST"), await status("probe/echo", bearer("admin"), "POST")], [404, 200]);

  const exchange = async (to, text) => {
    const socket = connect(to).on("error", () => {});
    socket.write(text);
    const [answer] = await Promise.race([once(socket, "data"), once(socket, "close").then(() => [""])]);
    socket.destroy();
    return String(answer).slice(9, 12);
  };
  const upgrade = (more) => `GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${more}\r\n`;
  const site = { host: "127.0.0.1", port: new URL(s.url).port };
  assert.deepEqual([await exchange(site, upgrade("")), await exchange(site, upgrade(`Authorization: ${basic.authorization}\r\n`))], ["401", "418"]);
  assert.equal(await exchange({ path: /socket ([^"]+)/.exec(s.log())[1] }, upgrade("")), "");
});

test("run --once waits for hosted nodes, and never half runs", async (t) => {
  const job = (node) => chain("job", { type: "inject", payload: "1", payloadType: "num" }, node, { type: "debug", complete: "payload" });
  const withoutDone = { type: "probe", start: "node.on('input', (msg) => setTimeout(() => node.send(msg), 300))" };
  for (const node of [probe(`setTimeout(() => { ${pass} }, 300)`), withoutDone]) {
    const { code, stdout, stderr } = await command(t, job(node), ["run", "--once"]);
    assert.deepEqual([code, stdout.trim().split("\n").length, stdout.includes("1")], [0, 1, true], stderr);
  }
  assert.equal((await command(t, job(probe("done('failed')")), ["run", "--once"])).code, 1);
  assert.match((await command(t, job({ type: "broken" }), ["run", "--once"])).stderr, /only half run.*this set never loads/);
  assert.match((await command(t, job(probe(pass)), ["run", "--once"], { PATH: "" })).stderr, /only half run.*need Node.js/);
  assert.equal((await command(t, job(fn("return msg")), ["run", "--once"], { PATH: "" })).code, 0);

  const checked = await command(t, job(probe(pass)), ["check", "--json"]);
  assert.deepEqual([checked.code, JSON.parse(checked.stdout).types.probe], [0, "hosted"]);
  assert.equal((await command(t, job(probe(pass)), ["check"], { PATH: "" })).code, 1);
  assert.equal((await command(t, "no flow", ["check"])).code, 2);
});
