# A policy for `harness run --policy`. Verified by replay.
format: 2

# What the manager may do itself. This does not limit what it may grant.
manager:
  tools: [Read, Write]
  read: [brief/index.md]
  write: [out/customer.txt]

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

# Likewise, what their manager held.
manager_granted:
  tools: [Read, Write, Edit, Bash, Grep, Glob]
  read: [brief]
  write: [out]
