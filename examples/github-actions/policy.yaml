# A policy to start from. `harness audit RUN --fit general --write-policy FILE` draws one from your own runs.
format: 3

deny: [.env*, "!.env.example", "*.pem"]
deny_write: [/.github, /.claude, /ci]
hosts: []

manager:
  tools: [Read, Write, Glob]
  write: [SUMMARY.md]

roles:
  reader:
    description: Reads the code, and reports on it.
    tools: [Read, Grep, Glob]
    write: []
  tester:
    description: Runs the tests.
    tools: [Read, Bash]
    write: []
