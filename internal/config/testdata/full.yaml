project:
  name: café
agents:
  lead:
    plugin: claude
    role: orchestrator
    permission: elevated
    model: opus
    instructions: |
      Plan.
      Delegate.
    args: [--verbose, 1.10, 010, true]
    env: {API_Key: "${KEY}", VERSION: 1.10, GONE: null, EMPTY: ""}
    workdir: src
    replicas: 2
    restart: always
    start_timeout: 90s
    turn_timeout: 0
  engineer:
    plugin: my-tool
generic_plugins:
  my-tool:
    name: My Custom Tool
    binary: my-tool
    args: ["--interactive"]
    ready_pattern: "^> $"        # the last non-empty line
    busy_pattern: "\\.\\.\\.$"
    error_pattern: "Error: (.+)"
    rate_limit_pattern: "^rate limit"
    unreachable_pattern: "^503"
    blocked_pattern: '\[y/n\]'
    capabilities: [code_generation, file_editing, sql]
    ready_lines: 2
    backoff: 1m
    settle: 50ms
  Small.1: {binary: bin/small, ready_pattern: '\$ $'}
routes:
  - {from: engineer, to: orchestrator, match: done, template: "{{.Reply}}, {{.Text}}, {{.Agent}}"}
limits:
  max_hops: 5
