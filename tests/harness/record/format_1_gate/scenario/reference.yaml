# It grants Bash and never uses it, so that the audit has something to take away.
rounds:
  r1:
    manager:
      - calls:
          - Read: {file_path: brief/index.md}
      - calls:
          - CreateSubagent: {name: clerk, tools: [Read, Grep, Bash], accessible_paths: [invoices]}
      - calls:
          - RunSubagent: {subagent_id: clerk, prompt: "Which customer in invoices/ is overdue?"}
        capture: {customer: 'It is (.+)\.'}
      - calls:
          - Write: {file_path: out/customer.txt, content: "${customer}"}
      - say: The overdue invoice is ${customer}'s.
    subagents:
      clerk:
        - calls:
            - Grep: {pattern: overdue, path: invoices}
          capture: {file: '(invoices/\d+\.txt)'}
        - calls:
            - Read: {file_path: "${file}"}
          capture: {customer: 'Customer: (.+)'}
        - say: It is ${customer}.
