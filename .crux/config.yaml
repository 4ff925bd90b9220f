# The team that works on crux itself: one agent writes, and another reviews
# each change that the writer says is ready.
agents:
  writer:
    plugin: claude
    role: engineer
    instructions: |
      Read docs/architecture.md first. A change comes with its test, and `make test` passes.
      When one is ready for review, start your answer with READY and say what it does.
  reviewer:
    plugin: claude
    permission: readonly
    instructions: |
      Review the uncommitted change for any way to lose a message, double one, or type
      over a person. Start your answer with CHANGES if you want any, and else with APPROVED.
routes:
  - {from: engineer, to: reviewer, match: '^READY'}
  - {from: reviewer, to: engineer, match: '^CHANGES'}
limits:
  max_hops: 8
