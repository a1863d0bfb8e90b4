// The Node.js child of duckflow: it runs the nodes of npm packages on Node-RED's runtime.
const { setDefaultResultOrder } = require("node:dns");
const { rmSync } = require("node:fs");
const { toText } = require("./hosted.cjs");
const { Nodes } = require("./nodes.cjs");
const { Pipe } = require("./pipe.cjs");
const { open } = require("./runtime.cjs");
const { Web } = require("./web.cjs");

async function main() {
  const pipe = new Pipe();
  process.title = "duckflow-host";
  process.on("exit", () => {
    rmSync(__dirname, { recursive: true, force: true });
    pipe.flush();
  });
  setDefaultResultOrder("ipv4first"); // Packages are written for Node-RED, which does this.

  /** @type {import("./runtime.cjs").Boot} */
  const boot = JSON.parse(pipe.ask("boot"));
  const web = new Web(pipe);
  let booted = false;
  const red = open(boot, web.server, (permission) => web.needsPermission(permission), ({ level, msg }) => {
    const isBanner = !booted && level === red.log.INFO;
    pipe.emit("log", 0, isBanner ? red.log.DEBUG : level, toText(msg));
  });
  const nodes = new Nodes(pipe, red, boot.batch);
  web.mount(red);
  red.events.on("comms", (/** @type {{topic: string, data: unknown, retain?: boolean}} */ { topic, data, retain }) =>
    pipe.emit("comms", topic, JSON.stringify(data ?? null), Boolean(retain)));
  await red.start();
  await web.listen(boot.socket, boot.secret);
  booted = true;

  /** What duckflow and the editor can learn only by running the packages. */
  const describe = () => {
    /** @type {string[]} */
    const types = red.registry.getNodeList().flatMap((/** @type {{types: string[]}} */ set) => set.types);
    return JSON.stringify({
      faults: Object.fromEntries(types.filter((type) => !red.registry.get(type)).map((type) => [type, red.faultOf(type)])),
      credentials: Object.fromEntries(types.map((type) => [type, red.nodes.getCredentialDefinition(type)])),
      settings: red.registry.exportPluginSettings(red.runtime._.settings.exportNodeSettings({})),
      serves: web.serves?.(),
    });
  };

  await pipe.serve({
    async start(/** @type {string} */ text) {
      /** @type {{packages: string[], nodes: import("./hosted.cjs").Spec[]}} */
      const { packages, nodes: specs } = JSON.parse(text);
      // A package may have been installed since this process started.
      for (const name of packages) {
        if (!red.registry.getModuleInfo(name)) await (async () => red.registry.addModule(name))().catch((error) => red.log.warn(`${name}: ${error}`));
      }
      for (const spec of specs) for (const { config } of [spec, ...(spec.twins ?? [])]) red.loadCore(config.type);
      await nodes.start(specs);
      pipe.emit("started", describe());
    },
    input: (key, serial, watched, msg) => nodes.byKey.get(key)?.receive(serial, watched, msg),
    rewire: (key, wires) => nodes.rewire(key, JSON.parse(wires)),
    close: (key, removed) => nodes.close(key, removed),
    release: (id) => pipe.release(id),
  });
  process.exit(0);
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
