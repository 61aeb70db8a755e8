version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
    # Imports go one way: cli → tui → pipeline → everything else.
    depguard:
      rules:
        below-cli:
          files: ["!**/internal/cli/**", "!**/main.go", "!$test"]
          deny: [{pkg: mmforge/internal/cli, desc: only main calls the command line}]
        below-tui:
          files: ["!**/internal/cli/**", "!**/tui/**", "!**/themes/**", "!$test"]
          deny:
            - {pkg: mmforge/tui, desc: only the command line opens the app}
            - {pkg: charm.land, desc: the pipeline and the stores know no terminal}
        below-pipeline:
          files: ["!**/internal/cli/**", "!**/tui/**", "!**/pipeline/**", "!$test"]
          deny: [{pkg: mmforge/pipeline, desc: the pipeline calls these packages and never the reverse}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
