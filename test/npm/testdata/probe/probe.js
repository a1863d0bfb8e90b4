// A node that runs its settings as code, with all of Node-RED's API for packages.
module.exports = (RED) => {
  const run = (code, scope) => new Function(...Object.keys(scope), code)(...Object.values(scope));
  function Probe(config) {
    RED.nodes.createNode(this, config);
    const scope = { RED, node: this, config, require };
    run(config.start ?? "", scope);
    if (config.code) this.on("input", (msg, send, done) => run(config.code, { ...scope, msg, send, done }));
  }
  const credentials = { user: { type: "text" }, password: { type: "password" } };
  RED.nodes.registerType("probe", Probe, { credentials, settings: { probeColour: { value: "teal", exportable: true } } });
  RED.nodes.registerType("probe-config", function (config) { Probe.call(this, config); }, { credentials });

  RED.httpAdmin.get("/probe/open", (req, res) => res.send("open"));
  RED.httpAdmin.post("/probe/echo", (req, res) => res.json(req.body));
  RED.httpAdmin.get("/probe/guarded", RED.auth.needsPermission("probe.write"), (req, res) => res.send(req.user.username));
};
