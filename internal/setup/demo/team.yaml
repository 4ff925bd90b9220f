project:
  name: demo
agents:
  planner: {plugin: scripted, role: orchestrator, args: [planner]}
  engineer: {plugin: scripted, args: [engineer]}
  reviewer: {plugin: scripted, args: [reviewer]}
generic_plugins:
  scripted:
    binary: ./crux
    args: [demo-agent]
    ready_pattern: '^\w+> $'
    busy_pattern: '^working\.\.\.$'
    error_pattern: '^error: (.+)'
    rate_limit_pattern: '^rate limit'
routes:
  - {from: planner, to: engineer, match: '^Task:'}
  - {from: engineer, to: reviewer}
  - {from: reviewer, to: engineer, match: '^Fix:'}
  - {from: reviewer, to: planner, match: '^Approved:'}
