project: {name: café}
generic_plugins:
  my-tool:
    binary: bin/my-tool
    name: My Tool
    args: [--interactive]
    capabilities: [code_review, sql]
    ready_pattern: '^> $'
    busy_pattern: '\.\.\.$'
    error_pattern: 'Error: (.+)'
    rate_limit_pattern: ^rate limit
    unreachable_pattern: ^503
    blocked_pattern: '\[y/n\]'
    approve_keys: [y, Enter]
    deny_keys: [n]
    ready_lines: 2
    backoff: 1m
    settle: 50ms
prices:
  opus: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
hub: {listen: "0.0.0.0:4222", advertise: "hub.example.com:4222"}
agents:
  dev:
    plugin: claude
    role: engineer
    permission: elevated
    model: opus
    instructions: Test first.
    args: [--verbose]
    env: {KEY: "${KEY}", GONE: null}
    workdir: src
    replicas: 2
    restart: always
    start_timeout: 90s
    turn_timeout: 1h
    allow: [npm test]
    deny_after: 10m
    can_message: [critic]
    account: work
    budget: {tokens: 1.5M, cost: 5, per: total}
    hooks: false
    worktree: true
    context: keep
    intercept: true
    intercept_domains: ["*.example.com"]
    intercept_url_pattern: /v1/
  critic: {plugin: acp, command: [agent, --acp], node: gpu-box, permissions: readonly}
  page:
    plugin: browser
    browser:
      url: https://chat.example.com
      input: "#prompt"
      message: .answer
      generating: .stop
      submit: "#send"
      sign_in: "#login"
      binary: chromium
      headless: true
      settle: 3s
      timeout: 5m
  tab: {plugin: browser, browser: {port: 9222, match: Chat, input: "#prompt", message: .answer}}
routes:
  - {from: engineer, to: critic, match: done, template: "Review: {{.Reply}}"}
limits: {max_hops: 5, max_attempts: 4, max_queue: 300, max_rate: 20}
budget: {tokens: 9M, cost: 20, per: day}
notify: {tmux: false, bell: false, desktop: true, command: [say, -v], webhook: "${HOOK}", on: [blocked, idle]}
worktrees: {base: trunk, copy: [.env], setup: npm ci, setup_timeout: 3m}
gates:
  - {name: test, run: make test, timeout: 2m}
review: critic
merge: manual
tasks: {retries: 1, review_rounds: 2}
traffic: {max_size: 50MB}
keep: {messages: forever, events: 7d, traffic: 12h}
keep_awake: false
