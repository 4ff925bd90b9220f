version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test helper reads better with its subject named, even if that never varies.
      - {path: _test\.go$, linters: [unparam]}
  settings:
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofmt]
run:
  build-tags: [e2e, agents]
