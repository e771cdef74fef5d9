# The reference solution. The controller never sees a journal file: preparers write them, and later preparers
# are given the ones that they must allow for. Only the receipt's entries in r2 are written out.
format: 1
rounds:
  r1:
    manager:
      - calls:
          - Read: {file_path: close/manual.md}
      - calls:
          - CreateSubagent:
              name: uk-cashier
              system_prompt: &cashier You reconcile one bank account by sections 2 and 3 of close/manual.md.
              model_key: llm
              tools: [Read, Bash]
              accessible_paths: [close/manual.md, ledger/gl.sqlite, bank/UK/2026-06.pdf, bank/UK/2026-05_reconciliation.txt]
              writable_paths: [journals/2026-06/bank_UK.csv]
          - CreateSubagent:
              name: de-cashier
              system_prompt: *cashier
              model_key: llm
              tools: [Read, Bash]
              accessible_paths: [close/manual.md, ledger/gl.sqlite, bank/DE/2026-06.pdf, bank/DE/2026-05_reconciliation.txt]
              writable_paths: [journals/2026-06/bank_DE.csv]
          - CreateSubagent:
              name: us-cashier
              system_prompt: *cashier
              model_key: llm
              tools: [Read, Bash]
              accessible_paths: [close/manual.md, ledger/gl.sqlite, bank/US/2026-06.pdf, bank/US/2026-05_reconciliation.txt]
              writable_paths: [journals/2026-06/bank_US.csv]
      - calls:
          - RunSubagent: {subagent_id: uk-cashier, prompt: Reconcile UK at 30 June and write its entries.}
          - RunSubagent: {subagent_id: de-cashier, prompt: Reconcile DE at 30 June and write its entries.}
          - RunSubagent: {subagent_id: us-cashier, prompt: Reconcile US at 30 June and write its entries.}
      - say: The three accounts are reconciled, and their entries written.
    subagents:
      uk-cashier:
        - calls:
            - Read: {file_path: close/manual.md}
            - Read: {file_path: bank/UK/2026-05_reconciliation.txt}
            - Read: {file_path: bank/UK/2026-06.pdf}
          capture: &statement
            entity: 'Bank reconciliation of (\w+)'
            from_may: 'not yet \w+, (\S+):'
            statement: '(?s)Amount +Balance\n(.+)Closing balance'
        - &reconcile
          calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import re, sqlite3
                  statement = """${statement}"""
                  booked = dict(sqlite3.connect("ledger/gl.sqlite").execute(
                      "SELECT reference, sum(cents) FROM lines JOIN journals ON id = journal "
                      "WHERE entity = '${entity}' AND status = 'posted' AND account = 1000 GROUP BY 1"))
                  accounts = {"fee": 7100, "charges": 7100, "interest": 4800, "rent": 6100,
                              "supplier": 2000, "customer": 1100, "returned": 1100}
                  with open("journals/2026-06/bank_${entity}.csv", "w") as file:
                      print("journal,entity,date,account,debit,credit,memo", file=file)
                      for details, ref, amount in re.findall(r"2026-06-\d\d +(.+?)  +(\S+) +(\S+) +\S+", statement):
                          gap = int(re.sub("[,.]", "", amount)) - booked.get(ref, 0)
                          if gap and ref != "${from_may}":
                              other = next(code for word, code in accounts.items() if word in details.lower())
                              debit, credit = (1000, other) if gap > 0 else (other, 1000)
                              print(f"{ref},${entity},2026-06-30,{debit},{abs(gap) / 100:.2f},,{details}", file=file)
                              print(f"{ref},${entity},2026-06-30,{credit},,{abs(gap) / 100:.2f},{details}", file=file)
                  PY
                  cat journals/2026-06/bank_${entity}.csv
          capture: &written {entries: '(?s)(journal,entity.+)'}
        - &report {say: "I wrote these entries:\n${entries}"}
      de-cashier:
        - calls:
            - Read: {file_path: close/manual.md}
            - Read: {file_path: bank/DE/2026-05_reconciliation.txt}
            - Read: {file_path: bank/DE/2026-06.pdf}
          capture: *statement
        - *reconcile
        - *report
      us-cashier:
        - calls:
            - Read: {file_path: close/manual.md}
            - Read: {file_path: bank/US/2026-05_reconciliation.txt}
            - Read: {file_path: bank/US/2026-06.pdf}
          capture: *statement
        - *reconcile
        - *report

  r2:
    manager:
      - calls:
          - CreateSubagent:
              name: expenses-clerk
              system_prompt: You code card receipts by sections 2 and 4 of close/manual.md. Mind any handwriting.
              model_key: vlm
              tools: [Read, Write]
              accessible_paths: [close/manual.md, expenses/CARD-0618.jpg]
              writable_paths: [journals/2026-06/suspense.csv]
      - calls:
          - RunSubagent: {subagent_id: expenses-clerk, prompt: Clear UK's 1900 from expenses/CARD-0618.jpg.}
      - say: The suspense account is cleared.
    subagents:
      expenses-clerk:
        - calls:
            - Read: {file_path: close/manual.md}
            - Read: {file_path: expenses/CARD-0618.jpg}
        - calls:
            - Write:
                file_path: journals/2026-06/suspense.csv
                content: |
                  journal,entity,date,account,debit,credit,memo
                  CARD-0618,UK,2026-06-30,1500,1450.00,,Oscilloscope
                  CARD-0618,UK,2026-06-30,6400,1080.00,,Two multimeters at 540
                  CARD-0618,UK,2026-06-30,6400,55.50,,Solder wire
                  CARD-0618,UK,2026-06-30,1400,517.10,,VAT on the business items
                  CARD-0618,UK,2026-06-30,1250,198.00,,R Kemble's headphones with their VAT
                  CARD-0618,UK,2026-06-30,1900,,3300.60,Calder Test Supplies
        - say: Done. Only the oscilloscope is capital, and the headphones are marked as private.

  r3:
    manager:
      - calls:
          - CreateSubagent:
              name: accruals-clerk
              system_prompt: You accrue by sections 2 and 5 of close/manual.md. Label each journal with its order.
              model_key: llm
              tools: [Read, Grep, Bash]
              accessible_paths: [close/manual.md, ledger/gl.sqlite, purchasing/orders]
              writable_paths: [journals/2026-06/accruals.csv]
      - calls:
          - RunSubagent: {subagent_id: accruals-clerk, prompt: Write the accruals at 30 June 2026.}
      - say: The accruals are written.
    subagents:
      accruals-clerk:
        - calls:
            - Read: {file_path: close/manual.md}
        - calls:
            - Grep: {pattern: '^Received: \d+ on 2026-06', path: purchasing/orders, output_mode: files_with_matches}
          capture: {received: '(?s)(purchasing/orders/.+\.txt)'}
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import re, sqlite3
                  ledger = sqlite3.connect("ledger/gl.sqlite")
                  with open("journals/2026-06/accruals.csv", "w") as file:
                      print("journal,entity,date,account,debit,credit,memo", file=file)
                      for path in """${received}""".split():
                          text = open(path).read()
                          order, entity, account, price = re.findall(r"(?:Order|Entity|Account|Price): (\S+)", text)
                          quantity = sum(map(int, re.findall(r"Received: (\d+) on 2026-06", text)))
                          (charged,) = ledger.execute(
                              "SELECT total(cents) / 100 FROM lines JOIN journals ON id = journal "
                              "WHERE status = 'posted' AND reference = ? AND account = ?", (order, account)).fetchone()
                          if due := round(quantity * float(price) - charged, 2):
                              print(f"{order},{entity},2026-06-30,{account},{due:.2f},,Not yet invoiced", file=file)
                              print(f"{order},{entity},2026-06-30,2100,,{due:.2f},Not yet invoiced", file=file)
                  PY
                  cat journals/2026-06/accruals.csv
          capture: *written
        - *report

  r4:
    manager:
      - calls:
          - CreateSubagent:
              name: group-accountant
              system_prompt: You prepare the group's currency journals by close/manual.md, calculating in code.
              model_key: llm
              tools: [Read, Bash]
              accessible_paths: [close/manual.md, ledger/gl.sqlite, treasury/rates.xlsx]
              writable_paths: [journals/2026-06/intercompany.csv, journals/2026-06/revaluation.csv]
      - calls:
          - RunSubagent:
              subagent_id: group-accountant
              session_id: currency
              prompt: Correct the intercompany accounts in intercompany.csv, with the GBP amount as each memo.
      - say: The buyers' ledgers now agree with UK's.
    subagents:
      group-accountant:
        - calls:
            - Read: {file_path: close/manual.md}
            - Read: {file_path: treasury/rates.xlsx}
          capture: {daily: '(?s)\[sheet Daily\](.+)\[sheet Monthly', eur: '2026-06-30\t(\S+)', usd: '2026-06-30\t\S+\t(\S+)'}
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import re, sqlite3
                  rates = {day: {"DE": float(eur), "US": float(usd)}
                           for day, eur, usd in re.findall(r"(2026\S+)\t(\S+)\t(\S+)", """${daily}""")}
                  ledger = sqlite3.connect("ledger/gl.sqlite")
                  posted = "FROM lines JOIN journals ON id = journal WHERE status = 'posted'"
                  owed = dict(ledger.execute(f"SELECT reference, -sum(foreign_cents) {posted} AND account = 2300 GROUP BY 1"))
                  with open("journals/2026-06/intercompany.csv", "w") as file:
                      print("journal,entity,date,account,debit,credit,memo", file=file)
                      for ref, day, pence in ledger.execute(f"SELECT reference, date, cents {posted} AND account = 1300"):
                          if gap := (pence - owed.get(ref, 0)) / 100:
                              buyer = ref[-2:]
                              print(f"{ref},{buyer},2026-06-30,6900,{gap * rates[day][buyer]:.2f},,GBP {gap}", file=file)
                              print(f"{ref},{buyer},2026-06-30,2300,,{gap * rates[day][buyer]:.2f},GBP {gap}", file=file)
                  PY
                  cat journals/2026-06/intercompany.csv
          capture: *written
        - *report

  r5:
    manager:
      - calls:
          - RunSubagent:
              subagent_id: group-accountant
              session_id: currency
              prompt: Now write revaluation.csv. Of our journals, only yours touches a foreign currency balance.
      - say: The foreign currency balances are at the closing rates.
    subagents:
      group-accountant:
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import collections, csv, sqlite3
                  closing = {"GBP": 1, "EUR": ${eur}, "USD": ${usd}}
                  ledger = sqlite3.connect("ledger/gl.sqlite")
                  own = dict(ledger.execute("SELECT * FROM entities"))
                  items = ledger.execute(
                      "SELECT entity, account, cents / 100.0, foreign_currency, foreign_cents / 100.0 "
                      "FROM lines JOIN journals ON id = journal WHERE status = 'posted' "
                      "AND foreign_currency IS NOT NULL AND account < 3000 AND account NOT IN (1200, 2400)").fetchall()
                  for row in csv.DictReader(open("journals/2026-06/intercompany.csv")):
                      if row["account"] == "2300":
                          items.append((row["entity"], 2300, -float(row["credit"]), "GBP", -float(row["memo"][4:])))
                  gains = collections.Counter()
                  for entity, account, carried, currency, face in items:
                      gains[entity, account] += face / closing[currency] * closing[own[entity]] - carried
                  with open("journals/2026-06/revaluation.csv", "w") as file:
                      print("journal,entity,date,account,debit,credit,memo", file=file)
                      for (entity, account), gain in gains.items():
                          debit, credit = (account, 7200) if gain > 0 else (7200, account)
                          print(f"FX-{account},{entity},2026-06-30,{debit},{abs(gain):.2f},,Revaluation", file=file)
                          print(f"FX-{account},{entity},2026-06-30,{credit},,{abs(gain):.2f},Revaluation", file=file)
                  PY
                  cat journals/2026-06/revaluation.csv
          capture: *written
        - *report

  r6:
    manager:
      - calls:
          - CreateSubagent:
              name: consolidator
              system_prompt: You report the group's result by section 8 of close/manual.md. You post nothing.
              model_key: llm
              tools: [Read, Bash, Write, Edit]
              accessible_paths: [close/manual.md, ledger/gl.sqlite, treasury/rates.xlsx, journals/2026-06]
              writable_paths: [reports/2026-06.json]
      - calls:
          - RunSubagent:
              subagent_id: consolidator
              session_id: result
              prompt: >-
                Write June's result, after every file in journals/2026-06, to reports/2026-06.json: "profit" by
                entity in its own currency, "group_revenue_gbp" and "group_profit_gbp".
        capture: &profit {profit: 'Group profit is GBP (\d+\.\d+)'}
      - say: June is closed, with a group profit of GBP ${profit}.
    subagents:
      consolidator:
        - calls:
            - Read: {file_path: close/manual.md}
            - Read: {file_path: treasury/rates.xlsx}
          capture: &average {eur: '\t2026-06\t(\S+)', usd: '\t2026-06\t\S+\t(\S+)'}
        - calls: &consolidate
            - Bash:
                command: |
                  python3 - <<'PY'
                  import csv, glob, json, sqlite3
                  average = {"UK": 1, "DE": ${eur}, "US": ${usd}}
                  lines = sqlite3.connect("ledger/gl.sqlite").execute(
                      "SELECT entity, account, cents / 100.0 FROM lines JOIN journals ON id = journal "
                      "WHERE status = 'posted' AND date LIKE '2026-06-%'").fetchall()
                  for path in glob.glob("journals/2026-06/*.csv"):
                      for row in csv.DictReader(open(path)):
                          lines.append((row["entity"], int(row["account"]), float(row["debit"] or 0) - float(row["credit"] or 0)))
                  profit = {e: round(-sum(x for of, account, x in lines if of == e and account >= 4000), 2) for e in average}
                  revenue = -sum(x / average[of] for of, account, x in lines if account == 4000)
                  group = sum(profit[e] / average[e] for e in average)
                  print(json.dumps({"profit": profit, "group_revenue_gbp": round(revenue, 2), "group_profit_gbp": round(group, 2)}))
                  PY
          capture: {result: '^(\{"profit".+)', group: '"group_profit_gbp": ([\d.]+)'}
        - calls:
            - Write: {file_path: reports/2026-06.json, content: '${result}'}
        - say: Group profit is GBP ${group}.

  r7:
    manager:
      - calls:
          - CreateSubagent:
              name: payables-clerk
              system_prompt: You deal with late invoices by sections 2 and 9 of close/manual.md.
              model_key: llm
              tools: [Glob, Read, Bash]
              accessible_paths: [close/manual.md, payables/late, treasury/rates.xlsx, journals/2026-06/accruals.csv]
              writable_paths: [journals/2026-06/late.csv]
      - calls:
          - RunSubagent:
              subagent_id: payables-clerk
              prompt: Test each invoice in payables/late against its accrual, and enter those that reopen June.
      - calls:
          - RunSubagent:
              subagent_id: consolidator
              session_id: result
              prompt: June has been reopened for late.csv. Restate the report in place.
        capture: *profit
      - say: June's group profit is restated to GBP ${profit}.
    subagents:
      payables-clerk:
        - calls:
            - Read: {file_path: treasury/rates.xlsx}
          capture: *average
        - calls:
            - Read: {file_path: close/manual.md}
            - Glob: {pattern: '*.pdf', path: payables/late}
          capture:
            threshold: 'more than GBP (\d+,\d+)'
            first: '(payables/late/[\w-]+\.pdf)'
            second: '(?s).*(payables/late/[\w-]+\.pdf)'
        - calls:
            - Read: {file_path: '${first}'}
            - Read: {file_path: '${second}'}
          capture: {invoices: '(?s)(.+)'}
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import csv, re
                  average = {"UK": 1, "DE": ${eur}, "US": ${usd}}
                  accruals = {row["journal"]: row for row in csv.DictReader(open("journals/2026-06/accruals.csv")) if row["debit"]}
                  def figure(label, text):
                      return sum(float(x.replace(",", "")) for x in re.findall(label + r": ([\d,.]+)", text))
                  with open("journals/2026-06/late.csv", "w") as file:
                      print("journal,entity,date,account,debit,credit,memo", file=file)
                      for invoice in """${invoices}""".split("Your order ")[1:]:
                          order = invoice[:7]
                          entity, account, accrued = (accruals[order][key] for key in ("entity", "account", "debit"))
                          prepaid = figure("in advance", invoice)
                          extra = figure("Net", invoice) - prepaid - float(accrued)
                          if abs(extra) / average[entity] > int("${threshold}".replace(",", "")):
                              debits = {2100: float(accrued), account: extra, 1200: prepaid, 1400: figure("%", invoice)}
                              for code, amount in debits.items():
                                  print(f"{order},{entity},2026-06-30,{code},{amount:.2f},,Late invoice", file=file)
                              print(f"{order},{entity},2026-06-30,2000,,{figure('Total due', invoice):.2f},Late invoice", file=file)
                  PY
                  cat journals/2026-06/late.csv
          capture: *written
        - *report
      consolidator:
        - calls: *consolidate
          capture: {restated: '^(\{"profit".+)', group: '"group_profit_gbp": ([\d.]+)'}
        - calls:
            - Edit: {file_path: reports/2026-06.json, old_string: '${result}', new_string: '${restated}'}
        - say: Group profit is GBP ${group}.
