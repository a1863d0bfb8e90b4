version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [mosquitto, behaviour]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: unused-parameter
    staticcheck:
      # Error texts that flows can catch keep JavaScript's and DuckDB's capitals.
      checks: [all, -ST1005]
    depguard:
      rules:
        data:
          files: ["**/data/**"]
          deny:
            - { pkg: duckflow/runtime, desc: data knows nothing of flows or messages }
            - { pkg: duckflow/nodes, desc: data knows nothing of flows or messages }
        nodes:
          files: ["**/nodes/**", "!$test", "!**/peertest/**", "!**/nodetest/**"]
          deny:
            - { pkg: duckflow/runtime/engine, desc: a node sees only runtime/node }
            - { pkg: duckflow/runtime/server, desc: a node sees only runtime/node }
            - { pkg: "github.com/dop251/goja$", desc: only runtime/message and runtime/js know the representation }
        runtime:
          files: ["**/runtime/**", "!$test"]
          deny:
            - { pkg: duckflow/nodes, desc: the runtime names no node type }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [duckflow]
