/** @typedef {Record<string, any>} Fields */
/** @typedef {RED.Definition<Fields>} Definition */

const number = RED.validators.number();
const numberOrBlank = RED.validators.number(true);

/**
 * Fills in the fields that a flow from an older version lacks.
 * @param {RED.Node<Fields>} node
 * @param {Definition["defaults"]} defaults
 * @param {string} prefix
 */
function fillIn(node, defaults, prefix) {
  for (const [key, { value }] of Object.entries(defaults)) {
    if (node[key] !== undefined) continue;
    const input = $(`#${prefix}-${key}`);
    if (typeof value === "boolean") input.prop("checked", value);
    else input.val(value);
  }
}

/**
 * Registers a node that makes requests.
 * @param {string} type
 * @param {Definition["defaults"]} own
 * @param {Partial<Definition>} more
 */
function register(type, own, more = {}) {
  $(`script[data-template-name="${type}"]`).text((_, rows) => rows + $("#modbus-common-rows").text());
  const defaults = {
    name: { value: "" },
    server: { value: "", type: "modbus-client", required: true },
    showStatusActivities: { value: false },
    showErrors: { value: true },
    emptyMsgOnFail: { value: false },
    delayOnStart: { value: false },
    startDelayTime: { value: "", validate: numberOrBlank },
    ...own,
  };
  /** @type {Definition} */
  const definition = {
    category: "modbus",
    color: "#e9967a",
    icon: "bridge.svg",
    inputs: 1,
    outputs: 2,
    outputLabels: ["values", "response"],
    paletteLabel: type.replaceAll("-", " "),
    defaults,
    label() {
      return this.name || type.replaceAll("-", " ");
    },
    labelStyle() {
      return this.name ? "node_label_italic" : "";
    },
    oneditprepare() {
      fillIn(this, defaults, "node-input");
    },
    ...more,
  };
  RED.nodes.registerType(type, definition);
}

const range = {
  unitid: { value: "", validate: numberOrBlank },
  dataType: { value: "HoldingRegister", required: true },
  adr: { value: "0", required: true, validate: number },
  quantity: { value: "1", validate: numberOrBlank },
};
const keep = { keepMsgProperties: { value: false } };
// Saved so that the flow keeps them, and so that a node which needs an IO file says so.
const reading = { enableDeformedMessages: { value: false }, useIOFile: { value: false }, ioFile: { value: "" } };

register(
  "modbus-read",
  { topic: { value: "" }, ...range, rate: { value: "1", required: true, validate: number }, rateUnit: { value: "s" }, ...reading },
  { inputs: 0 },
);
register("modbus-getter", { ...range, ...keep, ...reading });
register("modbus-flex-getter", { ...keep, ...reading });
register("modbus-write", { ...range, ...keep });
register("modbus-flex-write", keep);

/** @type {Definition} */
const response = {
  category: "modbus",
  color: "#e9967a",
  icon: "bridge.svg",
  align: "right",
  inputs: 1,
  outputs: 0,
  paletteLabel: "modbus response",
  defaults: { name: { value: "" }, registerShowMax: { value: 20, validate: numberOrBlank } },
  label() {
    return this.name || "modbus response";
  },
};
RED.nodes.registerType("modbus-response", response);

/** @type {Definition} */
const client = {
  category: "config",
  defaults: {
    name: { value: "" },
    clienttype: { value: "tcp" },
    tcpHost: { value: "127.0.0.1" },
    tcpPort: { value: 502, validate: numberOrBlank },
    tcpType: { value: "DEFAULT" },
    serialPort: { value: "/dev/ttyUSB0" },
    serialType: { value: "RTU-BUFFERD" },
    serialBaudrate: { value: 9600, validate: numberOrBlank },
    serialDatabits: { value: 8 },
    serialStopbits: { value: 1 },
    serialParity: { value: "none" },
    serialConnectionDelay: { value: 100, validate: numberOrBlank },
    unit_id: { value: 1, validate: numberOrBlank },
    commandDelay: { value: 1, validate: numberOrBlank },
    clientTimeout: { value: 1000, validate: numberOrBlank },
    reconnectOnTimeout: { value: true },
  },
  label() {
    return this.name || (this.clienttype === "tcp" ? `${this.tcpHost}:${this.tcpPort}` : this.serialPort);
  },
  oneditprepare() {
    fillIn(this, client.defaults, "node-config-input");
    const type = $("#node-config-input-clienttype");
    // The other saved spellings mean the same as the first choice of their kind.
    if (!type.val()) type.val("serial");
    if (!$("#node-config-input-tcpType").val()) $("#node-config-input-tcpType").val("DEFAULT");
    type.on("change", () => {
      $("#modbus-network").toggle(type.val() === "tcp");
      $("#modbus-serial").toggle(type.val() !== "tcp");
    });
  },
};
RED.nodes.registerType("modbus-client", client);
