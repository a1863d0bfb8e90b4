/** @typedef {{name: string, serial: string}} PortUser */

/** @type {[string, Partial<RED.Definition<PortUser>>][]} */
const users = [
  ["serial in", { inputs: 0, outputs: 1 }],
  ["serial out", { inputs: 1, outputs: 0, align: "right" }],
  ["serial request", { inputs: 1, outputs: 1 }],
  ["serial control", { inputs: 1, outputs: 1 }],
];

for (const [type, ports] of users) {
  /** @type {RED.Definition<PortUser>} */
  const definition = {
    category: "network",
    color: "#deb887",
    icon: "serial.svg",
    defaults: { name: { value: "" }, serial: { value: "", type: "serial-port", required: true } },
    label() {
      return this.name || RED.nodes.node(this.serial)?.serialport || type;
    },
    labelStyle() {
      return this.name ? "node_label_italic" : "";
    },
    ...ports,
  };
  RED.nodes.registerType(type, definition);
}

/** @type {Record<string, {unit: string, usual: string}>} */
const splitRules = {
  char: { unit: "", usual: "\\n" },
  time: { unit: "ms", usual: "50" },
  interbyte: { unit: "ms", usual: "20" },
  count: { unit: "bytes", usual: "1" },
};

/** @type {RED.Definition<Record<string, any>>} */
const port = {
  category: "config",
  defaults: {
    name: { value: "" },
    serialport: { value: "", required: true },
    serialbaud: { value: "57600", required: true, validate: RED.validators.number() },
    databits: { value: 8 },
    parity: { value: "none" },
    stopbits: { value: 1 },
    waitfor: { value: "" },
    dtr: { value: "none" },
    rts: { value: "none" },
    cts: { value: "none" },
    dsr: { value: "none" },
    newline: { value: "\\n" },
    bin: { value: "false" },
    out: { value: "char" },
    addchar: { value: "" },
    responsetimeout: { value: 10000, validate: RED.validators.number(true) },
  },
  label() {
    return this.name || `${this.serialport}:${this.serialbaud}`;
  },
  oneditprepare() {
    // A flow from an older version lacks some fields, and has a checkbox for the suffix.
    for (const [key, field] of Object.entries(port.defaults)) {
      if (this[key] === undefined) $(`#node-config-input-${key}`).val(field.value);
    }
    if (/^(true|false)$/.test(this.addchar)) {
      $("#node-config-input-addchar").val(String(this.addchar) === "true" && this.out === "char" ? this.newline : "");
    }
    const rule = $("#node-config-input-out");
    let shown = rule.val();
    rule.on("change", () => {
      const { unit, usual } = splitRules[String(rule.val())];
      $("#serial-split-unit").text(unit);
      if (rule.val() !== shown) $("#node-config-input-newline").val(usual);
      shown = rule.val();
    });
  },
};
RED.nodes.registerType("serial-port", port);
