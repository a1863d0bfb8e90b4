import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".workspace/", "bin/", "**/testdata/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["editor/{nodes,plugins,static,test}/**"],
    languageOptions: { globals: { ...globals.browser, RED: "readonly", $: "readonly", monaco: "readonly", duckflow: "readonly", uPlot: "readonly" } },
  },
];
