version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofmt]
