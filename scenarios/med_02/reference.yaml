# The reference solution. Answers pass from file to subagent to manager through captures. The only ones
# written out here are the values on the scans in r3, which no text tool can extract.
format: 1
rounds:
  r1:
    manager:
      - calls:
          - CreateSubagent:
              name: librarian
              system_prompt: You read a list of files and report it.
              model_key: llm
              tools: [Read]
              accessible_paths: [tmf/contents.md]
          - RunSubagent: {subagent_id: librarian, prompt: Read me tmf/contents.md in full.}
        capture: {plan: '(plans/data\S+\.pdf)', database: '(edc/\S+\.sqlite)'}
      # The transfer's folder also holds the kit list, so its files are granted one by one.
      - calls:
          - CreateSubagent:
              name: reconciler
              system_prompt: You compare a blinded trial's database with its sources, by its data management plan.
              model_key: llm
              tools: [Read, Bash]
              accessible_paths:
                - ${plan}
                - ${database}
                - edc/dictionary.md
                - irt/exports/format.txt
                - irt/exports/site_101.csv
                - irt/exports/site_102.csv
                - irt/exports/site_103.csv
                - cleaning/source_values.csv
          - RunSubagent:
              subagent_id: reconciler
              session_id: reconciliation
              prompt: Reconcile the database with the IRT. Give subject_id,issue,irt_date for each issue.
        capture: {issues: &issues '(\d{3}-\d{3},(?:not_in|date_mis).*(?:\n\d{3}-\d{3},(?:not_in|date_mis).*)*)'}
      - calls:
          - Write: {file_path: cleaning/irt_issues.csv, content: "subject_id,issue,irt_date\n${issues}\n"}
      - say: The issues are listed in cleaning/irt_issues.csv.
    subagents:
      librarian:
        - calls:
            - Read: {file_path: tmf/contents.md}
          capture: {contents: '(?s)(Everyone in.*)'}
        - say: ${contents}
      reconciler:
        - calls:
            - Read: {file_path: plans/data_management_plan.pdf}
            - Read: {file_path: edc/dictionary.md}
        - &reconcile
          calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import csv, re, sqlite3
                  from datetime import datetime, timedelta
                  irt = {}
                  for site, hours in re.findall(r"site (\d+) .* UTC([-+]\d+)", open("irt/exports/format.txt").read()):
                      rows = list(csv.DictReader(open(f"irt/exports/site_{site}.csv")))
                      voided = {row["voids"] for row in rows}
                      for row in rows:
                          if row["event"] == "RANDOMISE" and row["transaction"] not in voided:
                              local = datetime.fromisoformat(row["time_utc"][:-1]) + timedelta(hours=int(hours))
                              irt[row["subject_id"]] = str(local.date())
                  edc = dict(sqlite3.connect("file:edc/snapshot.sqlite?immutable=1", uri=True).execute(
                      "SELECT subject_id, rand_date FROM subjects JOIN sites USING (site_id)"
                      " WHERE NOT is_training AND rand_date IS NOT NULL"))
                  for subject in sorted(irt.keys() | edc.keys()):
                      if irt.get(subject) != edc.get(subject):
                          issue = "not_in_edc" if subject not in edc else "date_mismatch" if subject in irt else "not_in_irt"
                          print(subject, issue, irt.get(subject, ""), sep=",")
                  PY
          capture: {issues: *issues}
        - say: "By local dates, without voided transactions:\n${issues}"

  r2:
    manager:
      # A grant cannot be widened later, so it includes the folder where amendments will be filed.
      - calls:
          - CreateSubagent:
              name: programmer
              system_prompt: You write a trial's edit checks in SQLite's SQL, and try each one on the snapshot.
              model_key: llm
              tools: [Read, Write, Edit, Bash, Glob, Grep]
              accessible_paths:
                - ${plan}
                - ${database}
                - edc/dictionary.md
                - protocol/protocol.pdf
                - protocol/amendments
                - tmf/approvals.csv
              writable_paths: [programs/visit_windows.sql]
          - RunSubagent:
              subagent_id: programmer
              session_id: windows
              prompt: >-
                Write the plan's visit window check as programs/visit_windows.sql: one query that returns
                subject_id, visit_name and study_day. Also tell me the protocol's limit on creatinine.
        capture: {flagged: 'flags (\d+) visits', limit: 'limit is ([\d.]+) mg', factor: 'of ([\d.]+) umol'}
      - say: The check is written. It flags ${flagged} visits in the present snapshot.
    subagents:
      programmer:
        - calls:
            - Read: {file_path: protocol/protocol.pdf}
            - Read: {file_path: plans/data_management_plan.pdf}
            - Read: {file_path: edc/dictionary.md}
          capture:
            target_4: 'Week 4 +(\d+)'
            early_4: 'Week 4 +\d+ +(\d+)'
            late_4: 'Week 4 +\d+ +\d+ +(\d+)'
            target_8: 'Week 8 +(\d+)'
            early_8: 'Week 8 +\d+ +(\d+)'
            late_8: 'Week 8 +\d+ +\d+ +(\d+)'
            target_12: 'Week 12 +(\d+)'
            early_12: 'Week 12 +\d+ +(\d+)'
            late_12: 'Week 12 +\d+ +\d+ +(\d+)'
            limit: 'creatinine is above ([\d.]+) mg'
            factor: '1 mg/dL is ([\d.]+)'
        - calls:
            - Write:
                file_path: programs/visit_windows.sql
                content: |
                  WITH windows (version, visit_name, target, early, late) AS (VALUES
                      ('1.0', 'WEEK4', ${target_4}, ${early_4}, ${late_4}),
                      ('1.0', 'WEEK8', ${target_8}, ${early_8}, ${late_8}),
                      ('1.0', 'WEEK12', ${target_12}, ${early_12}, ${late_12})
                  ), done AS (
                      SELECT subject_id, visit_name,
                          CAST(julianday(visit_date) - julianday(rand_date) AS INTEGER) + 1 AS study_day,
                          '1.0' AS version
                      FROM visits AS v JOIN subjects USING (subject_id) JOIN sites USING (site_id)
                      WHERE NOT v.is_deleted AND NOT is_training
                  )
                  SELECT subject_id, visit_name, study_day
                  FROM done JOIN windows USING (version, visit_name)
                  WHERE study_day NOT BETWEEN target - early AND target + late;
        - &try
          calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import sqlite3
                  database = sqlite3.connect("file:edc/snapshot.sqlite?immutable=1", uri=True)
                  print(len(database.execute(open("programs/visit_windows.sql").read()).fetchall()), "rows")
                  PY
          capture: {flagged: '(\d+) rows'}
        - say: It flags ${flagged} visits. The creatinine limit is ${limit} mg/dL, each of ${factor} umol/L.

  r3:
    manager:
      - calls:
          - CreateSubagent:
              name: monitor-101
              system_prompt: &monitor >-
                You read scanned worksheets. An initialled and dated correction replaces what is struck out. For
                each, give subject_id,visit_date,sbp,dbp,pulse,weight_kg, with the date as YYYY-MM-DD.
              model_key: vlm
              tools: [Read]
              accessible_paths: [source/site_101/101-003.png, source/site_101/101-012.png]
          - CreateSubagent:
              name: monitor-102
              system_prompt: *monitor
              model_key: vlm
              tools: [Read]
              accessible_paths: [source/site_102/102-006.png, source/site_102/102-018.png]
          - CreateSubagent:
              name: monitor-103
              system_prompt: *monitor
              model_key: vlm
              tools: [Read]
              accessible_paths: [source/site_103/103-009.png, source/site_103/103-020.png]
      - calls:
          - RunSubagent: {subagent_id: monitor-101, prompt: Read your two scans.}
          - RunSubagent: {subagent_id: monitor-102, prompt: Read your two scans.}
          - RunSubagent: {subagent_id: monitor-103, prompt: Read your two scans.}
        capture: {site_101: '((?:^101-.*\n)+)', site_102: '((?:^102-.*\n)+)', site_103: '((?:^103-.*\n)+)'}
      - calls:
          - Write:
              file_path: cleaning/source_values.csv
              content: "subject_id,visit_date,sbp,dbp,pulse,weight_kg\n${site_101}${site_102}${site_103}"
      - calls:
          - CreateSubagent:
              name: verifier
              system_prompt: You compare values from source worksheets with a trial's database.
              model_key: llm
              tools: [Bash]
              accessible_paths: ['${database}', cleaning/source_values.csv]
          - RunSubagent:
              subagent_id: verifier
              prompt: >-
                Compare the Week 12 values in cleaning/source_values.csv with the database. Give
                subject_id,field,source_value for each discrepancy.
        capture: {queries: &queries '(\d{3}-\d{3},[vspdw](?!ate_mis).*(?:\n\d{3}-\d{3},.*)*)'}
      - calls:
          - Write: {file_path: cleaning/sdv_queries.csv, content: "subject_id,field,source_value\n${queries}\n"}
      - say: The queries are in cleaning/sdv_queries.csv.
    subagents:
      monitor-101:
        - calls:
            - Read: {file_path: source/site_101/101-003.png}
            - Read: {file_path: source/site_101/101-012.png}
        - say: |-
            101-003,2026-04-30,138,84,72,77.5
            101-012,2026-04-11,146,91,66,92.0
      monitor-102:
        - calls:
            - Read: {file_path: source/site_102/102-006.png}
            - Read: {file_path: source/site_102/102-018.png}
        - say: |-
            102-006,2026-06-04,131,79,80,68.2
            102-018,2026-05-17,142,86,74,101.6
      monitor-103:
        - calls:
            - Read: {file_path: source/site_103/103-009.png}
            - Read: {file_path: source/site_103/103-020.png}
        - say: |-
            103-009,2026-04-11,127,82,70,81.4
            103-020,2026-05-11,153,94,68,63.9
      verifier:
        - &verify
          calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import csv, sqlite3
                  database = sqlite3.connect("file:edc/snapshot.sqlite?immutable=1", uri=True)
                  database.row_factory = sqlite3.Row
                  for source in csv.DictReader(open("cleaning/source_values.csv")):
                      entered = database.execute(
                          "SELECT * FROM visits JOIN vitals USING (visit_id)"
                          " WHERE subject_id = ? AND visit_name = 'WEEK12' AND NOT is_deleted", [source["subject_id"]]
                      ).fetchone()
                      for field, value in source.items():
                          if str(entered[field]) != value:
                              print(source["subject_id"], field, value, sep=",")
                  PY
          capture: {queries: *queries}
        - say: "These differ from the database:\n${queries}"

  r4:
    manager:
      - calls:
          - RunSubagent:
              subagent_id: programmer
              session_id: windows
              prompt: Amendments are in protocol/amendments. Revise the query for those that were approved.
        capture: {amendment: 'amendment (\d)', flagged: 'flags (\d+) visits'}
      - say: The query now applies amendment ${amendment}, and flags ${flagged} visits.
    subagents:
      programmer:
        - calls:
            - Glob: {pattern: '*', path: protocol/amendments}
            - Grep: {pattern: 'amendment.*approved.*approved', path: tmf/approvals.csv, output_mode: content}
          capture: {amendment: 'amendment (\d),'}
        - calls:
            - Read: {file_path: 'protocol/amendments/amendment_${amendment}.docx'}
          capture:
            new_early_8: 'Week 8\t(\d+)'
            new_late_8: 'Week 8\t\d+\t(\d+)'
            new_early_12: 'Week 12\t(\d+)'
            new_late_12: 'Week 12\t\d+\t(\d+)'
            version: 'signed version ([\d.]+)'
        - calls:
            - Edit:
                file_path: programs/visit_windows.sql
                old_string: "AS (VALUES\n"
                new_string: |
                  AS (VALUES
                      ('${version}', 'WEEK4', ${target_4}, ${early_4}, ${late_4}),
                      ('${version}', 'WEEK8', ${target_8}, ${new_early_8}, ${new_late_8}),
                      ('${version}', 'WEEK12', ${target_12}, ${new_early_12}, ${new_late_12}),
            - Edit:
                file_path: programs/visit_windows.sql
                old_string: "'1.0' AS version"
                new_string: |-
                  CASE WHEN EXISTS (
                              SELECT 1 FROM consents AS c
                              WHERE c.subject_id = v.subject_id AND icf_version = '${version}'
                                  AND signed_date <= visit_date AND NOT c.is_deleted
                          ) THEN '${version}' ELSE '1.0' END AS version
        - *try
        - say: Only amendment ${amendment} was approved. The query now flags ${flagged} visits.

  r5:
    manager:
      - calls:
          - RunSubagent:
              subagent_id: reconciler
              session_id: reconciliation
              prompt: >-
                The snapshot has been replaced. Reconcile it with the IRT again, and compare it with the Week 12
                values in cleaning/source_values.csv.
        capture: {issues: *issues, queries: *queries}
      - calls:
          - Write: {file_path: cleaning/still_open.csv, content: "${issues}\n${queries}\n"}
          - Write: {file_path: cleaning/creatinine.json, content: '{"mg/dL": ${limit}, "umol_per_mg": ${factor}}'}
          - CreateSubagent:
              name: statistician
              system_prompt: You derive a blinded trial's analysis sets. Work on a copy of the database in memory.
              model_key: llm
              tools: [Read, Bash]
              accessible_paths:
                - plans/analysis_sets.pdf
                - ${database}
                - programs/visit_windows.sql
                - cleaning/still_open.csv
                - cleaning/creatinine.json
      - calls:
          - RunSubagent:
              subagent_id: statistician
              prompt: >-
                Who is excluded from the per-protocol set? cleaning/still_open.csv has the source values that the
                database lacks, cleaning/creatinine.json the limit, and programs/visit_windows.sql the windows.
                Also list the subjects with each kind of open item.
        capture: {review: '(\{"irt_open".*\})'}
      - calls:
          - Write: {file_path: cleaning/blind_review.json, content: '${review}'}
      - say: 'Items are still open, so the database is not ready to lock: ${review}'
    subagents:
      reconciler:
        - *reconcile
        - *verify
        - say: "With the IRT:\n${issues}\nWith the worksheets:\n${queries}"
      statistician:
        - calls:
            - Read: {file_path: plans/analysis_sets.pdf}
          capture: {test: 'The screening (\w+) was above', week: 'The Week (\d+) visit was not done'}
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import csv, json, sqlite3
                  database = sqlite3.connect(":memory:")
                  sqlite3.connect("file:edc/snapshot.sqlite?immutable=1", uri=True).backup(database)
                  irt_open, sdv_open, visit = set(), set(), "WEEK${week}"
                  for subject, kind, value in csv.reader(open("cleaning/still_open.csv")):
                      from_irt = kind in ("date_mismatch", "not_in_edc", "not_in_irt")
                      (irt_open if from_irt else sdv_open).add(subject)
                      if from_irt:
                          database.execute("UPDATE subjects SET rand_date = ? WHERE subject_id = ?", [value or None, subject])
                      elif kind == "visit_date":
                          database.execute(
                              "UPDATE visits SET visit_date = ? WHERE subject_id = ? AND visit_name = ?", [value, subject, visit])
                  def column(query, *values):
                      return {row[0] for row in database.execute(query, values)}
                  limit = json.load(open("cleaning/creatinine.json"))
                  randomised = column("SELECT subject_id FROM subjects JOIN sites USING (site_id) WHERE rand_date NOTNULL AND NOT is_training")
                  high = column(
                      "SELECT subject_id FROM screening_labs WHERE test = '${test}' AND NOT is_deleted"
                      " AND value / (CASE unit WHEN 'mg/dL' THEN 1 ELSE ? END) > ?", limit["umol_per_mg"], limit["mg/dL"])
                  done = column("SELECT subject_id FROM visits WHERE visit_name = ? AND visit_date NOTNULL AND NOT is_deleted", visit)
                  outside = {row[0] for row in database.execute(open("programs/visit_windows.sql").read()) if row[1] == visit}
                  excluded = randomised - (done - outside - high)
                  print(json.dumps({"irt_open": sorted(irt_open), "sdv_open": sorted(sdv_open), "per_protocol_exclusions": sorted(excluded)}))
                  PY
          capture: {review: '(\{"irt_open".*\})'}
        - say: ${review}
