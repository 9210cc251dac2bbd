version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way: cli → workflow → plane → controller → render, driver → api.
      rules:
        api:
          files: ["**/api/**"]
          deny:
            - { pkg: slipway.dev/slipway/internal, desc: the API stands alone }
        below-controller:
          files: ["**/internal/{render,plan,driver,spec,config,bundle,node}/**", "!$test"]
          deny:
            - { pkg: slipway.dev/slipway/internal/controller, desc: imports point down }
            - { pkg: slipway.dev/slipway/internal/plane, desc: imports point down }
        below-workflow:
          files: ["**/internal/**", "!**/internal/{cli,workflow}/**", "!$test"]
          deny:
            - { pkg: slipway.dev/slipway/internal/workflow, desc: imports point down }
            - { pkg: slipway.dev/slipway/internal/cli, desc: imports point down }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [slipway.dev/slipway]
