/** @type {RED.Definition<Record<string, any>>} */
const cluster = {
  category: "config",
  defaults: {
    name: { value: "" },
    url: { value: "", required: true, validate: RED.validators.regex(/^\s*(https?:\/\/[^/@\s]+\/?|.*\$\{.*)\s*$/) },
    user: { value: "" },
    catalog: { value: "" },
    schema: { value: "" },
    sessionProperties: { value: "" },
    tls: { value: "", type: "tls-config", required: false },
  },
  credentials: { password: { type: "password" }, token: { type: "password" } },
  label() {
    return this.name || this.url || "Trino";
  },
};
RED.nodes.registerType("trino", cluster);
