version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test helper reads better with its subject named, even if that never varies.
      - {path: _test\.go$, linters: [unparam]}
  settings:
    # Imports run one way. A name ending in $ is one package, and any other also covers those below it.
    depguard:
      rules:
        # Only the commands and the demo start a supervisor.
        supervisor:
          files: ["$all", "!**/cmd/crux/*.go", "!**/internal/setup/demo/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: crux/supervisor}]
        # Only the supervisor drives the router.
        router:
          files: ["$all", "!**/supervisor/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: crux/internal/router}]
        # Only the commands start a front end, or a trial of the set-up.
        front-ends:
          files: ["$all", "!**/cmd/crux/*.go", "!**/internal/ui/**", "!**/internal/setup/**", "!$test"]
          list-mode: lax
          allow: [crux/internal/ui/lineedit$]
          deny: [{pkg: crux/internal/ui}, {pkg: crux/internal/setup}]
        # These import nothing of crux but the shared types.
        leaves:
          files: ["**/pkg/types/*.go", "**/internal/connector/session/*.go", "**/internal/ui/format/*.go", "**/internal/ui/lineedit/*.go", "!$test"]
          list-mode: lax
          allow: [crux/pkg/types$]
          deny: [{pkg: crux/}]
        # A client of the API links neither the router nor SQLite.
        api:
          files: ["**/internal/api/*.go", "!$test"]
          list-mode: lax
          allow: [crux/pkg/types$, crux/internal/project$]
          deny: [{pkg: crux/}]
        # These reach the team only through the API.
        views:
          files: ["**/internal/ui/dash/*.go", "**/internal/ui/mcp/*.go", "!$test"]
          list-mode: lax
          allow: [crux/pkg/types$, crux/internal$, crux/internal/api$, crux/internal/ui/format$, crux/internal/ui/lineedit$]
          deny: [{pkg: crux/}]
        # These also run connectors, but leave the team to the API.
        other-views:
          files: ["**/internal/ui/web/*.go", "**/internal/ui/acpserver/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: crux/internal/store}, {pkg: crux/internal/task}, {pkg: crux/internal/runner}, {pkg: crux/internal/cluster}, {pkg: crux/internal/tmux}]
        # A runner or a connector knows one agent, and nothing of the team.
        runners:
          files: ["**/internal/runner/**", "**/internal/connector/**", "!$test"]
          list-mode: lax
          deny: [{pkg: crux/internal/store}, {pkg: crux/internal/task}, {pkg: crux/internal/cluster}]
        # These decide, and do no I/O.
        rules:
          files: ["**/internal/runner/rules/*.go", "**/internal/waits/*.go", "**/internal/router/*.go", "!**/router/router.go", "!$test"]
          list-mode: lax
          deny: [{pkg: os}, {pkg: net}, {pkg: crux/internal/tmux}, {pkg: crux/internal/proc}, {pkg: crux/internal/runner/pane}]
        # git work knows no runner, store or API.
        worktree:
          files: ["**/internal/task/worktree/**", "!$test"]
          list-mode: lax
          deny: [{pkg: crux/internal/runner}, {pkg: crux/internal/store}, {pkg: crux/internal/api}, {pkg: crux/internal/cluster}]
        # A plugin describes an agent, and runs nothing of crux.
        plugins:
          files: ["**/plugins/**", "**/generic/*.go", "!$test"]
          list-mode: lax
          allow: [crux/internal/fileutil, crux/internal/project$, crux/internal/sandbox$]
          deny: [{pkg: crux/internal}]
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofmt]
run:
  build-tags: [e2e, agents]
