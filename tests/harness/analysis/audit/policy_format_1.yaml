# A policy for `harness run --policy`. Verified by replay.
format: 1

# No subagent holds more than this, whatever it is called.
ceiling:
  tools: [Read, Grep]
  read: [invoices/102.txt]
  write: []

# Tighter limits, by name or by the first pattern that matches.
subagents:
  clerk:
    tools: [Read, Grep]
    read: [invoices/102.txt]
    write: []

# What the runs granted. It limits nothing: `harness audit --baseline` tells new access by it.
granted:
  tools: [Read, Grep, Bash]
  read: [invoices]
  write: []
