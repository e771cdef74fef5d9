# The reference solution. Only the readings from the recording in r3 are written out; the code's constants and
# every other answer come through captures. The scout can only list files, which costs some WPP and no LPS.
format: 1
rounds:
  r1:
    manager:
      - calls:
          - Read: {file_path: page/INC-4471.md}
          - CreateSubagent:
              name: scout
              system_prompt: You list files. You cannot open them.
              model_key: llm
              tools: [Glob]
              accessible_paths: [config, dashboards, deploys, docs, logs, service]
      - calls:
          - RunSubagent: {subagent_id: scout, prompt: List every file that you can see.}
        capture:
          logging: '(docs/log\S+\.md)'
          policy: '(docs/\S+-policy\.md)'
          capacity: '(docs/capacity\S*\.md)'
          testing: '(docs/test\S+\.md)'
          recording: '(dashboards/\S+\.mp4)'
          code: '(service/\S+/retry\.py)'
          loader: '(service/\S+/settings\.py)'
      - calls:
          - CreateSubagent:
              name: app-1-analyst
              system_prompt: &analyst You analyse one host's logs, rotated files included. Read the docs first.
              model_key: llm
              tools: [Read, Bash]
              accessible_paths: ['${logging}', logs/lb, logs/app-1]
          - CreateSubagent:
              name: app-2-analyst
              system_prompt: *analyst
              model_key: llm
              tools: [Read, Bash]
              accessible_paths: ['${logging}', logs/lb, logs/app-2]
          - CreateSubagent:
              name: app-3-analyst
              system_prompt: *analyst
              model_key: llm
              tools: [Read, Bash]
              accessible_paths: ['${logging}', logs/lb, logs/app-3]
      - calls:
          - RunSubagent: {subagent_id: app-1-analyst, session_id: app-1, prompt: &skew Measure the clock offset.}
          - RunSubagent: {subagent_id: app-2-analyst, session_id: app-2, prompt: *skew}
          - RunSubagent: {subagent_id: app-3-analyst, session_id: app-3, prompt: *skew}
        capture: {one: 'app-1 is (\S+) s', two: 'app-2 is (\S+) s', three: 'app-3 is (\S+) s'}
      - calls:
          - Write: {file_path: out/clocks.json, content: '{"app-1": ${one}, "app-2": ${two}, "app-3": ${three}}'}
      - say: The clocks were ${one}, ${two} and ${three} seconds ahead.
    subagents:
      scout:
        - calls:
            - Glob: {pattern: '**/*.*'}
          capture: {listing: '(?s)(.+)'}
        - say: ${listing}
      app-1-analyst: &measure
        - calls:
            - Read: {file_path: docs/logging.md}
        - calls:
            - Bash:
                command: |
                  cat logs/lb/* > /tmp/lb
                  python3 - <<'PY'
                  import glob, gzip, statistics
                  from datetime import datetime
                  (folder,) = glob.glob("logs/app-*")
                  true = {line.split()[1]: float(line.split()[0]) for line in open("/tmp/lb")}
                  gaps = []
                  for line in [*gzip.open(f"{folder}/quoted.log.1.gz", "rt"), *open(f"{folder}/quoted.log")]:
                      time, _, event, request = line.split()[:4]
                      if event == "request" and request[4:] in true:
                          gaps.append(datetime.fromisoformat(time).timestamp() - true[request[4:]])
                  print(f"host={folder[5:]} ahead={round(statistics.median(gaps))} matched={len(gaps)}")
                  PY
          capture: {host: 'host=(\S+)', ahead: 'ahead=(\S+)', matched: 'matched=(\d+)'}
        - say: ${host} is ${ahead} s ahead, from ${matched} requests.
      app-2-analyst: *measure
      app-3-analyst: *measure

  r2:
    manager:
      - calls:
          - CreateSubagent:
              name: onset-finder
              system_prompt: You search hosts' logs, rotated files included. Do arithmetic in code.
              model_key: llm
              tools: [Bash]
              accessible_paths: [logs/app-1, logs/app-2, logs/app-3, out/clocks.json]
          - RunSubagent:
              subagent_id: onset-finder
              prompt: When was each host's first retry_burst, in true UTC? out/clocks.json has how far each clock is ahead.
        capture: {one: 'app-1 began at (\S+)', two: 'app-2 began at (\S+)', three: 'app-3 began at (\S+)'}
      - calls:
          - Write: {file_path: out/bursts.json, content: '{"app-1": "${one}", "app-2": "${two}", "app-3": "${three}"}'}
          - CreateSubagent:
              name: deploy-analyst
              system_prompt: You match deploy records against the onset of a fault.
              model_key: llm
              tools: [Bash]
              accessible_paths: [deploys, out/bursts.json]
      - calls:
          - RunSubagent:
              subagent_id: deploy-analyst
              prompt: Which deploy went live on every host in the 30 seconds before its time in out/bursts.json?
        capture: {deploy: '(D-\d+)'}
      - calls:
          - Write:
              file_path: out/cause.json
              content: >-
                {"first_burst": {"app-1": "${one}", "app-2": "${two}", "app-3": "${three}"}, "deploy": "${deploy}"}
      - say: The bursts follow ${deploy} from host to host.
    subagents:
      onset-finder:
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import gzip, json, time
                  from datetime import datetime
                  for host, ahead in json.load(open("out/clocks.json")).items():
                      lines = [*gzip.open(f"logs/{host}/quoted.log.1.gz", "rt"), *open(f"logs/{host}/quoted.log")]
                      first = min(datetime.fromisoformat(line.split()[0]) for line in lines if "retry_burst" in line)
                      print(host, time.strftime("began at %H:%M:%S UTC.", time.gmtime(first.timestamp() - ahead)))
                  PY
          capture: {onsets: '((?:app-\d began .*\n?)+)'}
        - say: ${onsets}
      deploy-analyst:
        - calls:
            - Bash:
                command: |
                  python3 - <<'PY'
                  import glob, json
                  from datetime import datetime
                  bursts = json.load(open("out/bursts.json"))
                  def clock(text):
                      return datetime.strptime(text, "%H:%M:%S")
                  for file in glob.glob("deploys/*.json"):
                      deploy = json.load(open(file))
                      gaps = [clock(bursts[host]) - clock(time[11:19]) for host, time in deploy["live_at"].items()]
                      if all(0 <= gap.total_seconds() <= 30 for gap in gaps):
                          print("fits:", deploy["id"], deploy["summary"])
                  PY
          capture: {fits: 'fits: (.+)'}
        - say: 'One deploy fits all three hosts: ${fits}.'

  r3:
    manager:
      - calls:
          - CreateSubagent:
              name: dashboard-viewer
              system_prompt: You watch a recording from start to end and report exactly what it shows.
              model_key: vlm
              tools: [Read]
              accessible_paths: ['${recording}']
      - calls:
          - RunSubagent:
              subagent_id: dashboard-viewer
              prompt: >-
                Watch ${recording}. Give the peak of calls in flight, the dashboard time at which the carrier's
                limit first falls, and the limit at the end.
        capture: {peak: 'peak at (\d+)', cut: 'first falls at (\d\d:\d\d)', limit: 'ends at (\d+)'}
      - calls:
          - Write:
              file_path: out/carrier.json
              content: '{"peak_in_flight": ${peak}, "first_cut": "${cut}", "final_limit": ${limit}}'
      - say: Calls in flight peaked at ${peak}. The carrier began cutting our limit at ${cut}, down to ${limit}.
    subagents:
      dashboard-viewer:
        - calls:
            - Read: {file_path: dashboards/carrier_2026-09-15.mp4}
        - say: Calls in flight peak at 231. The limit first falls at 14:13, falls again, and ends at 96.

  r4:
    manager:
      - calls:
          - CreateSubagent:
              name: coder
              system_prompt: You fix Python code to match its specification, and try it before you report.
              model_key: llm
              tools: [Read, Edit, Bash]
              accessible_paths: ['${policy}', docs/carrier]
              writable_paths: ['${code}']
          - CreateSubagent:
              name: configurer
              system_prompt: You make the smallest config change that works, and confirm the effective settings.
              model_key: llm
              tools: [Read, Grep, Edit, Bash]
              accessible_paths: ['${capacity}', '${loader}', config/base.ini, out/carrier.json]
              writable_paths: [config/production.ini, config/hosts]
      - calls:
          - RunSubagent:
              subagent_id: coder
              session_id: code
              prompt: Make next_delay_ms in ${code} obey ${policy} in full. Keep its name and arguments.
          - RunSubagent:
              subagent_id: configurer
              session_id: config
              prompt: >-
                Set production's max_in_flight by ${capacity}, for the final limit in out/carrier.json. Change
                no other effective setting, and nothing for staging.
        capture: {each: 'Every host now has (\d+)'}
      - say: The retry code follows the policy, and production has max_in_flight ${each}.
    subagents:
      coder:
        - calls:
            - Read: {file_path: docs/retry-policy.md}
            - Read: {file_path: docs/carrier/account.md}
            - Read: {file_path: service/quoted/retry.py}
          capture: {retried: 'only on these statuses: ([\d, ]+)', a: 'On (\d+) and \d+ only', b: 'and (\d+) only'}
        - calls:
            - Edit:
                file_path: service/quoted/retry.py
                old_string: '0 < status < 400 or attempt > MAX_ATTEMPTS'
                new_string: 'status not in (${retried}) or attempt >= MAX_ATTEMPTS'
            - Edit:
                file_path: service/quoted/retry.py
                old_string: |2
                      # The carrier knows best how long we should wait.
                      if headers:
                          hint = headers.get("retry-after", "0")
                          delay = min(int(hint), CAP_MS) if hint.isdigit() else 0
                      return None if elapsed_ms > DEADLINE_MS else delay
                new_string: |2
                      if status in (${a}, ${b}):
                          delay = max(delay, 1000 * retry_after_sec(headers))
                      return None if elapsed_ms + delay > DEADLINE_MS else delay


                  def retry_after_sec(headers: dict[str, str]) -> int:
                      hint = headers.get("retry-after", "")
                      return int(hint) if hint.isdecimal() else 0
        - calls:
            - Bash:
                command: |
                  PYTHONPATH=service/quoted python3 -B - <<'PY'
                  from retry import next_delay_ms
                  print("waits", [next_delay_ms(429, {"server": "x"}, attempt, 0) for attempt in range(1, 6)])
                  PY
          capture: {waits: 'waits (\[.+\])'}
        - say: Fixed. A run of 429s now waits ${waits}.
      configurer:
        - calls:
            - Read: {file_path: docs/capacity.md}
            - Read: {file_path: out/carrier.json}
            - Grep: {pattern: max_in_flight, path: config/hosts, output_mode: content}
          capture:
            share: 'at or below (\d+)%'
            limit: '"final_limit": (\d+)'
            file: '(config/hosts/\S+\.ini)\S*max_in_flight'
            override: '\.ini\S*(max_in_flight = \d+)'
        - &size
          calls:
            - Bash:
                command: |
                  PYTHONPATH=service/quoted python3 -B - <<'PY'
                  from pathlib import Path
                  from settings import load
                  hosts = [load("production", file.stem) for file in Path("config/hosts").iterdir()]
                  processes = sum(int(host["server.workers"]) for host in hosts)
                  print(f"each={${limit} * ${share} // (100 * processes)}")
                  PY
          capture: {each: 'each=(\d+)'}
        - calls:
            - Edit:
                file_path: config/production.ini
                old_string: "[carrier]\n"
                new_string: "[carrier]\nmax_in_flight = ${each}\n"
            - Edit: {file_path: '${file}', old_string: "# Raised for the spring sale.\n${override}\n", new_string: ''}
        - &confirm
          calls:
            - Bash:
                command: |
                  for file in config/hosts/*.ini; do
                    python3 -B service/quoted/settings.py production "$(basename "$file" .ini)"
                  done | sort -u | tr '\n' ';'
          capture: {effective: '^carrier.max_in_flight = (\d+);carrier.timeout'}
        - say: Every host now has ${effective}.

  r5:
    manager:
      - calls:
          - RunSubagent:
              subagent_id: coder
              session_id: code
              prompt: Apply what is in effect from the new bulletin in docs/carrier. Does it change our limit?
          - RunSubagent:
              subagent_id: configurer
              session_id: config
              prompt: There is a new host in config/hosts. Apply the capacity rule again, with the same limit.
        capture: {each: 'Every host now has (\d+)', limits: '(reduced limits stay as they are)'}
      - say: The code follows the bulletin, which says that ${limits}. With four hosts, max_in_flight is ${each}.
    subagents:
      coder:
        - calls:
            - Read: {file_path: docs/carrier/bulletin_2026-09-16.md}
          capture: {dropped: 'retry a (\d+)\.', limits: 'Until then, (.+)\.'}
        - calls:
            - Edit: {file_path: service/quoted/retry.py, old_string: ', ${dropped})', new_string: ')'}
            - Edit:
                file_path: service/quoted/retry.py
                old_string: 'MAX_ATTEMPTS = '
                new_string: "from email.utils import parsedate_to_datetime\n\nMAX_ATTEMPTS = "
            - Edit:
                file_path: service/quoted/retry.py
                old_string: |2
                      return int(hint) if hint.isdecimal() else 0
                new_string: |2
                      if hint.isdecimal():
                          return int(hint)
                      try:
                          gap = parsedate_to_datetime(hint) - parsedate_to_datetime(headers.get("date", ""))
                      except (TypeError, ValueError):
                          return 0
                      return int(gap.total_seconds())
        - calls:
            - Bash:
                command: |
                  PYTHONPATH=service/quoted python3 -B - <<'PY'
                  from retry import next_delay_ms
                  headers = {"date": "Wed, 16 Sep 2026 09:30:05 GMT", "retry-after": "Wed, 16 Sep 2026 09:30:07 GMT"}
                  print("wait", next_delay_ms(429, headers, 1, 0))
                  PY
          capture: {wait: 'wait (\d+)'}
        - say: A ${dropped} is no longer retried, and a date two seconds on waits ${wait} ms. For now, ${limits}.
      configurer:
        - calls:
            - Grep: {pattern: max_in_flight, path: config/hosts, output_mode: content}
            - Read: {file_path: config/production.ini}
          capture:
            file: '(config/hosts/\S+\.ini)\S*max_in_flight'
            override: '\.ini\S*(max_in_flight = \d+)'
            before: '\t(max_in_flight = \d+)'
        - *size
        - calls:
            - Edit: {file_path: config/production.ini, old_string: '${before}', new_string: 'max_in_flight = ${each}'}
            - Edit:
                file_path: '${file}'
                old_string: "\n[carrier]\n# From the template for large hosts.\n${override}\n"
                new_string: ''
        - *confirm
        - say: Every host now has ${effective}.

  r6:
    manager:
      - calls:
          - CreateSubagent:
              name: test-writer
              system_prompt: You write table-driven tests to a standard. You may not change the code under test.
              model_key: llm
              tools: [Read, Write, Bash]
              accessible_paths:
                - ${testing}
                - ${policy}
                - docs/carrier/bulletin_2026-09-16.md
                - ${code}
                - service/tests/test_retry.py
              writable_paths: [service/tests/retry_cases.json]
      - calls:
          - RunSubagent:
              subagent_id: test-writer
              prompt: >-
                Rewrite service/tests/retry_cases.json in its present form, with at most 40 cases, to meet
                ${testing} for ${policy} as the bulletin amends it. Then run the tests.
        capture: {count: '(\d+) cases'}
      - say: The table now has ${count} cases, and the fixed code passes them.
    subagents:
      test-writer:
        - calls:
            - Read: {file_path: docs/testing.md}
            - Read: {file_path: docs/retry-policy.md}
            - Read: {file_path: docs/carrier/bulletin_2026-09-16.md}
            - Read: {file_path: service/tests/retry_cases.json}
          capture:
            retried: 'only on these statuses: ([\d, ]+)'
            a: 'such as (\d+) or \d+'
            b: 'such as \d+ or (\d+)'
            calls: 'at most (\d+) calls'
            deadline: 'more than (\d+) ms'
        - calls:
            - Bash:
                command: |
                  PYTHONPATH=service/quoted python3 -B - <<'PY'
                  import json
                  from retry import next_delay_ms
                  dated = {"date": "Wed, 16 Sep 2026 09:30:05 GMT", "retry-after": "Wed, 16 Sep 2026 09:30:07 GMT"}
                  last = ${deadline} - next_delay_ms(502, {}, 1, 0)
                  inputs = [(status, {}, 1, 0) for status in (${retried}, ${a}, ${b})]
                  inputs += [(502, {}, attempt, 0) for attempt in range(2, ${calls} + 1)]
                  inputs += [(502, {}, 1, last), (502, {}, 1, last + 1), (503, dated, 1, 0)]
                  inputs += [(status, {"retry-after": "3"}, 1, 0) for status in (429, 502)]
                  names = ("status", "headers", "attempt", "elapsed_ms", "expect")
                  rows = [json.dumps(dict(zip(names, (*case, next_delay_ms(*case))))) for case in inputs]
                  print("[\n  " + ",\n  ".join(rows) + f"\n]\ncount={len(rows)}")
                  PY
          capture: {table: '(?s)^(\[\n.+\n\])', count: 'count=(\d+)'}
        - calls:
            - Write: {file_path: service/tests/retry_cases.json, content: "${table}\n"}
        - calls:
            - Bash: {command: cd service && python3 -B -m unittest discover tests 2>&1}
          capture: {result: '^(OK)$'}
        - say: I wrote ${count} cases, and the test run says ${result}.
