version: 2
project_name: mmforge
before:
  hooks:
    - sh scripts/release-files.sh
builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X mmforge/internal/cli.version={{.Version}}"]
archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - LICENSE
      - NOTICE
      - docs/**/*
      - docs/*.md
      - {src: build/completions, dst: completions}
      - {src: build/licenses, dst: licenses}
changelog:
  disable: true
