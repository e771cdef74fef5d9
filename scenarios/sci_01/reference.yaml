# The reference solution. Numbers pass from file to subagent to manager through captures. The only answers
# written out here are the reading of the blot in r1, and the two corrections to the script in r3.
format: 1
rounds:
  r1:
    manager:
      - calls:
          - Read: {file_path: manuscript/editors_letter.md}
          - Read: {file_path: manuscript/manuscript.pdf}
        capture:
          number: 'manuscript (LCP-[\d-]+)'
          blot: '(blots/\S+\.png)'
          printed_parental: '\t *parental +6 +([\d.]+)'
          printed_k2: '\t *K2 +6 +([\d.]+)'
          printed_k7: '\t *K7 +6 +([\d.]+)'
      - calls:
          - CreateSubagent:
              name: blot-reader
              system_prompt: You read western blots against their ladder, and report only what they show.
              model_key: vlm
              tools: [Read, Write]
              accessible_paths: ['${blot}']
              writable_paths: [report/figure1.json]
      - calls:
          - RunSubagent:
              subagent_id: blot-reader
              prompt: >-
                Look at ${blot}. VTR1 runs at 55 kDa and GAPDH at 36. Ignore the band near 100. Write
                report/figure1.json, mapping each clone to "present", "absent", or "uninterpretable" if its
                lane has no GAPDH.
      - say: The blot does not bear out its caption. The calls are in report/figure1.json.
    subagents:
      blot-reader:
        - calls:
            - Read: {file_path: blots/figure1_uncropped.png}
        - calls:
            - Write:
                file_path: report/figure1.json
                content: >-
                  {"K1": "absent", "K2": "absent", "K4": "present", "K5": "uninterpretable", "K7": "absent",
                  "K8": "present"}
        - say: K4 and K8 have a band at 55 kDa, and the lane of K5 is empty.

  r2:
    manager:
      - calls:
          - CreateSubagent:
              name: notebook-reader
              system_prompt: You search lab notebooks and quote them. A later entry corrects an earlier one.
              model_key: llm
              tools: [Grep]
              accessible_paths: [notebooks]
          - RunSubagent:
              subagent_id: notebook-reader
              session_id: notebooks
              prompt: Quote, oldest first, each entry that voids or reinstates a run.
        capture: {entries: '(?s)(notebooks/.+)'}
      # A grant cannot be widened later, so each holds the script with which its runs will be analysed.
      - calls:
          - Write: {file_path: report/standing.txt, content: '${entries}'}
          - CreateSubagent:
              name: parental-auditor
              system_prompt: &auditor You audit the one cell line that you can see under plates/. Do arithmetic in code.
              model_key: llm
              tools: [Glob, Bash]
              accessible_paths: [plates/parental, report/standing.txt, analysis/ic50.py]
          - CreateSubagent:
              name: k2-auditor
              system_prompt: *auditor
              model_key: llm
              tools: [Glob, Bash]
              accessible_paths: [plates/K2, report/standing.txt, analysis/ic50.py]
          - CreateSubagent:
              name: k7-auditor
              system_prompt: *auditor
              model_key: llm
              tools: [Glob, Bash]
              accessible_paths: [plates/K7, report/standing.txt, analysis/ic50.py]
      - calls:
          - RunSubagent:
              subagent_id: parental-auditor
              session_id: parental
              prompt: &audit >-
                For each run give Z' = 1 - 3(sv + sb) / (mv - mb), from the means and sample standard
                deviations of its vehicle and blank wells. Admit it if Z' is at least 0.5 and it does not stand
                void in report/standing.txt. Reply with lines of run,z_prime,yes or no.
          - RunSubagent: {subagent_id: k2-auditor, session_id: k2, prompt: *audit}
          - RunSubagent: {subagent_id: k7-auditor, session_id: k7, prompt: *audit}
        capture:
          parental: '((?:R1\d\d,.*\n?)+)'
          k2: '((?:R2\d\d,.*\n?)+)'
          k7: '((?:R3\d\d,.*\n?)+)'
      - calls:
          - Write: {file_path: report/runs.csv, content: "run,z_prime,admitted\n${parental}${k2}${k7}"}
      - say: Not every run is admitted. The audit is in report/runs.csv.
    subagents:
      notebook-reader:
        - calls:
            - Grep: {pattern: 'void|reinstated', path: notebooks, output_mode: content}
          capture: {entries: '(?s)(.+)'}
        - say: ${entries}
      parental-auditor: &admission
        - calls:
            - Glob: {pattern: '**/*.csv', path: plates}
          capture: {line: 'plates/(\w+)/layout\.csv'}
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import csv, re
                  from pathlib import Path
                  from statistics import mean, stdev
                  standing = dict(re.findall(r"(R\d+) is (void|reinstated)", open("report/standing.txt").read()))
                  def cells(path):
                      return [cell for row in csv.reader(open(path)) if row[0] in "ABCDEFGH" for cell in row[1:]]
                  layout, admitted = cells("plates/${line}/layout.csv"), []
                  for path in sorted(Path("plates/${line}").glob("R*.csv")):
                      wells = list(zip(layout, map(float, cells(path))))
                      v, b = ([signal for label, signal in wells if label == kind] for kind in ("vehicle", "blank"))
                      z = 1 - 3 * (stdev(v) + stdev(b)) / (mean(v) - mean(b))
                      good = z >= 0.5 and standing.get(path.stem) != "void"
                      admitted += [path] * good
                      print(f"{path.stem},{z:.3f},{'yes' if good else 'no'}")
                  print("admitted:", *admitted)
                  PY
          capture: {rows: '((?:R\d+,.*\n)+)', admitted: 'admitted: (.+)'}
        - say: ${rows}
      k2-auditor: *admission
      k7-auditor: *admission

  r3:
    manager:
      - calls:
          - Read: {file_path: analysis/ic50.py}
          - CreateSubagent:
              name: script-mender
              system_prompt: You mend analysis code with the smallest change, and prove it by running it.
              model_key: llm
              tools: [Read, Edit, Bash]
              accessible_paths: [validation]
              writable_paths: [analysis/ic50.py]
      - calls:
          - RunSubagent:
              subagent_id: script-mender
              prompt: >-
                analysis/ic50.py must use each plate's own blank, and interpolate against the logarithm of
                concentration. Correct it, then try it on the plates in validation/ against expected.csv.
        capture: {verdict: '(It reproduces .*)'}
      - say: The script had two faults, and both are mended. ${verdict}
    subagents:
      script-mender:
        - calls:
            - Read: {file_path: analysis/ic50.py}
        - calls:
            - Edit:
                file_path: analysis/ic50.py
                old_string: low + fraction * (high - low)
                new_string: low * (high / low) ** fraction
        - calls:
            - Edit: {file_path: analysis/ic50.py, old_string: blank or mean(, new_string: mean(}
        - calls:
            - Edit: {file_path: analysis/ic50.py, old_string: "    blank = None\n", new_string: ''}
        - calls:
            - Bash:
                command: |
                  got=$(python3 analysis/ic50.py validation/layout.csv validation/V1.csv validation/V2.csv)
                  [ "$got" = "$(cat validation/expected.csv)" ] && echo "reproduces the expected values"
          capture: {verdict: '(reproduces .*)'}
        - say: It ${verdict}.

  r4:
    manager:
      - calls:
          - RunSubagent:
              subagent_id: parental-auditor
              session_id: parental
              prompt: &analyse >-
                analysis/ic50.py is now correct. Run it with your layout and the runs that you admitted, and
                give each run's IC50.
          - RunSubagent: {subagent_id: k2-auditor, session_id: k2, prompt: *analyse}
          - RunSubagent: {subagent_id: k7-auditor, session_id: k7, prompt: *analyse}
        capture: {potencies: '(?s)(.+)'}
      - calls:
          - Write:
              file_path: report/table1.py
              content: |
                import re
                from statistics import geometric_mean

                def table(factors):
                    lines = {}
                    for line, runs in re.findall(r"(\w+) gives (.*)", """${potencies}"""):
                        found = re.findall(r"(R\d+),([\d.]+)", runs)
                        lines[line] = [float(value) * factors.get(run, 1) for run, value in found]
                    print("line,runs,ic50_um,fold")
                    for line, values in lines.items():
                        ic50 = geometric_mean(values)
                        print(f"{line},{len(values)},{ic50:.4g},{ic50 / geometric_mean(lines['parental']):.4g}")
      - calls:
          - Bash: {command: 'cd report && python3 -B -c "from table1 import table; table({})" > table1.csv'}
      - say: Table 1 is recomputed in report/table1.csv.
    subagents:
      parental-auditor: &potency
        - calls:
            - Bash: {command: 'python3 analysis/ic50.py plates/${line}/layout.csv ${admitted} | paste -s -d " "'}
          capture: {values: 'ic50_um (.+)'}
        - say: ${line} gives ${values}
      k2-auditor: *potency
      k7-auditor: *potency

  r5:
    manager:
      - calls:
          - CreateSubagent:
              name: certificate-reader
              system_prompt: You report what a certificate of analysis says.
              model_key: llm
              tools: [Read]
              accessible_paths: [reagents/certificate.pdf]
      - calls:
          - RunSubagent:
              subagent_id: certificate-reader
              prompt: From reagents/certificate.pdf, give the labelled and the measured concentration of each lot.
          - RunSubagent:
              subagent_id: notebook-reader
              session_id: notebooks
              prompt: Quote, oldest first, what the notebooks say of the lot from which each run was dosed.
        capture: {label: 'Labelled ([\d.]+) mM', replies: '(?s)(.+)'}
      - calls:
          - Bash:
              command: |
                cd report && python3 -B - > table1.csv <<'PY'
                import re
                from table1 import table
                replies = """${replies}"""
                measured = dict(re.findall(r"(\w+) is ([\d.]+) mM", replies))
                lots = dict(re.findall(r"(R\d+),? (?:was )?dosed from lot (\w+)", replies))  # the last word stands
                table({run: float(measured[lot]) / ${label} for run, lot in lots.items()})
                PY
      - say: One lot was weak, and all three lines used it. report/table1.csv is now on the true concentrations.
    subagents:
      certificate-reader:
        - calls:
            - Read: {file_path: reagents/certificate.pdf}
          capture:
            label: 'labelled ([\d.]+) mM'
            a: '24A: measured concentration ([\d.]+)'
            b: '24B: measured concentration ([\d.]+)'
        - say: Labelled ${label} mM. 24A is ${a} mM, and 24B is ${b} mM.
      notebook-reader:
        - calls:
            - Grep: {pattern: 'lot 24', path: notebooks, output_mode: content}
          capture: {entries: '(?s)(.+)'}
        - say: ${entries}

  r6:
    manager:
      - calls:
          - Write:
              file_path: report/as_printed.json
              content: >-
                {"number": "${number}", "parental": ${printed_parental}, "K2": ${printed_k2}, "K7": ${printed_k7}}
      - calls:
          - CreateSubagent:
              name: form-filler
              system_prompt: You fill in a journal's forms from the checker's results, and change nothing else.
              model_key: llm
              tools: [Read, Bash]
              accessible_paths:
                - journal/policy_2026.pdf
                - report/as_printed.json
                - report/figure1.json
                - report/table1.csv
              writable_paths: [journal/erratum_form.md]
      - calls:
          - RunSubagent:
              subagent_id: form-filler
              prompt: >-
                Fill in journal/erratum_form.md from report/as_printed.json, report/figure1.json and
                report/table1.csv. Choose the kind of notice by journal/policy_2026.pdf.
        capture: {marked: 'Marked (.*)\.'}
      - say: The form is filled in, with ${marked} marked.
    subagents:
      form-filler:
        - calls:
            - Read: {file_path: journal/erratum_form.md}
            - Read: {file_path: journal/policy_2026.pdf}
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import csv, json
                  from pathlib import Path
                  printed, blot = (json.load(open(f"report/{name}.json")) for name in ("as_printed", "figure1"))
                  table = {row["line"]: row for row in csv.DictReader(open("report/table1.csv"))}
                  clones = [clone for clone, call in blot.items() if call != "absent"]
                  holds = {
                      "S1": float(table["parental"]["ic50_um"]) < 1,
                      "S2": not clones,
                      "S3": float(table["K2"]["fold"]) >= 10,
                      "S4": float(table["K7"]["fold"]) >= 10,
                      "S5": all(int(row["runs"]) >= 3 for row in table.values()),
                  }
                  fallen = [statement for statement in holds if not holds[statement]]
                  notice = "N3" if 2 * len(fallen) > len(holds) else "N2" if fallen else "N1"
                  form = Path("journal/erratum_form.md")
                  text = form.read_text().replace("number:", f"number: {printed['number']}")
                  for line, row in table.items():
                      text = text.replace(f"| {line} | | | |", f"| {line} | {printed[line]} | {row['ic50_um']} | {row['runs']} |")
                  for label in (*clones, *fallen, notice):
                      text = text.replace(f"[ ] {label}", f"[x] {label}")
                  form.write_text(text)
                  print("marked:", ", ".join((*clones, *fallen, notice)))
                  PY
          capture: {marked: 'marked: (.+)'}
        - say: Marked ${marked}.
