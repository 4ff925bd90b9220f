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
    allow: npm test
    hooks: Off
    deny_after: 10m
    can_message: [orchestrator]
    budget: 1.5M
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
    approve_keys: [y, Enter]
    deny_keys: n
    ready_lines: 2
    backoff: 1m
    settle: 50ms
  Small.1: {binary: bin/small, ready_pattern: '\$ $'}
routes:
  - {from: engineer, to: orchestrator, match: done, template: "{{.Reply}}, {{.Text}}, {{.Agent}}"}
limits:
  max_hops: 5
keep: {messages: Forever, events: 1.5d}
prices:
  Opus-4.1: {input: $3, output: 15, cache_read: 0.3}
budget: {cost: 20, per: day}
notify: {bell: no, desktop: true, command: [say, -v], webhook: "${HOOK}", on: [blocked, Idle]}
