// Node-RED's runtime, with the packages loaded but with no flows, storage or Admin API of its own.
const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname, join, resolve } = require("node:path");

/**
 * @typedef {object} Boot what duckflow says as this process starts
 * @property {string} runtime the directory of the node-red package
 * @property {string} settingsFile
 * @property {string[]} defines
 * @property {Record<string, any>} overrides settings that duckflow has settled
 * @property {boolean} batch whether the process ends once the flow is idle
 * @property {string} socket
 * @property {string} secret
 */

// Core nodes run in duckflow. Those that are loaded here are the function node
// and the config nodes that packages share with the core.
const CORE_FILES = ["function/10-function.js", "network/05-tls.js", "network/06-httpproxy.js", "network/10-mqtt.js"];

/** @param {Boot} boot @param {any} util */
function readSettings({ settingsFile, defines, overrides }, util) {
  const settings = settingsFile ? require(resolve(settingsFile)) : {};
  for (const define of defines) {
    const [, key, text] = /^([^=]*)=?(.*)$/s.exec(define) ?? [];
    const changes = define.startsWith("@") ? JSON.parse(readFileSync(define.slice(1), "utf8")) : { [key]: parseLoosely(text) };
    for (const [path, value] of Object.entries(changes)) util.setObjectProperty(settings, path, value, true);
  }
  return { ...settings, ...overrides };
}

/** @param {string} text */
function parseLoosely(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Keeps only what packages save with RED.settings.set. @param {Record<string, any>} settings */
function storage({ userDir, readOnly }) {
  const file = join(userDir, ".config.host.json");
  let saved = existsSync(file) ? readFileSync(file, "utf8") : "{}";
  return {
    init: async () => {},
    getSettings: async () => JSON.parse(saved),
    /** @param {object} all */
    async saveSettings(all) {
      const text = JSON.stringify({ ...all, nodes: undefined, modules: undefined, instanceId: undefined });
      if (text === saved || readOnly) return;
      writeFileSync(`${file}.$$$`, (saved = text), { mode: 0o600, flush: true });
      renameSync(`${file}.$$$`, file);
    },
  };
}

/**
 * @param {Boot} boot
 * @param {import("node:http").Server} server
 * @param {(permission: string) => unknown} needsPermission
 * @param {(line: {level: number, msg: unknown}) => void} log
 */
function open(boot, server, needsPermission, log) {
  const load = createRequire(createRequire(join(boot.runtime, "package.json")).resolve("@node-red/runtime"));
  const core = dirname(createRequire(join(boot.runtime, "package.json")).resolve("@node-red/nodes"));
  const [runtime, shared, registry] = ["./index.js", "@node-red/util", "@node-red/registry"].map((name) => load(name));
  const settings = readSettings(boot, shared.util);
  Object.assign(settings, {
    storageModule: storage(settings),
    logging: { duckflow: { level: "debug", handler: () => log } },
    telemetry: { enabled: false },
    contextStorage: undefined,
    coreNodesDir: undefined,
    editorTheme: { ...settings.editorTheme, projects: { enabled: false } },
    externalModules: { ...settings.externalModules, autoInstall: false, ...(settings.readOnly && { modules: { ...settings.externalModules?.modules, allowInstall: false } }) },
  });
  shared.init(settings);
  runtime.init(settings, server, { auth: { needsPermission } });
  const { nodes } = runtime._;
  nodes.loadFlows = nodes.startFlows = async () => {};
  const unloaded = new Set(CORE_FILES);

  return {
    settings, registry, nodes, runtime,
    util: shared.util, log: shared.log, events: shared.events,
    Node: load("./nodes/Node.js"), express: load("express"),

    async start() {
      await shared.i18n.registerMessageCatalog("node-red", join(core, "locales"), "messages.json");
      await runtime.start();
    },

    /** Loads the core's own code for a type, on first use, since most of it is large. @param {string} type */
    loadCore(type) {
      const file = CORE_FILES[["function", "tls-config", "http proxy", "mqtt-broker"].indexOf(type)];
      if (!unloaded.delete(file)) return;
      const { createNodeApi } = load("@node-red/registry/lib/util.js");
      load(join(core, "core", file))(createNodeApi({ id: `node-red/${type}`, namespace: "node-red" }));
    },

    /** Why a package's type is not there. @param {string} type */
    faultOf(type) {
      return String(registry.getNodeInfo(type)?.err ?? "its package does not register it, or needs another version of Node-RED");
    },
  };
}

/** @typedef {ReturnType<typeof open>} NodeRed */

module.exports = { open };
