"""Solves the bundled samples: one subagent looks for a jump in the metrics, and another in the traces."""

import json
import re
from datetime import datetime

from harness.scenario.tasks.program import Call, Steps, create, run
from scoring.tasks.root_cause import KEYS

FILES = {"metrics": "metric/metric_container.csv", "traces": "trace/trace_span.csv"}
_WORDS = {"cpu": ("CPU",), "mem": ("memory",), "gap": ("latency", "delay")}
"""From a word in the name of a series to the words that its reason may have."""

# For each series that stays at thrice its median for three readings, prints when that began.
_JUMPS = """
import collections, csv, datetime, statistics, sys
rows, series = list(csv.DictReader(open(sys.argv[1]))), collections.defaultdict(list)
spans = {row.get("span_id"): row for row in rows}
zone = datetime.timezone(datetime.timedelta(hours=8))
for row in rows:
    if "value" in row:
        name, value = row.get("kpi_name") or row["name"], float(row["value"])
    elif row.get("parent_id") in spans.keys() - {None}:
        name, value = "gap", float(spans[row["parent_id"]]["duration"]) - float(row["duration"])
    else:
        continue
    moment = datetime.datetime.fromtimestamp(int(row["timestamp"]) / int(sys.argv[2]), zone)
    series[row["cmdb_id"], name].append((moment, value))
for (component, name), readings in series.items():
    usual = statistics.median(value for _, value in readings)
    high = "".join("x" if value > 3 * usual else " " for _, value in readings)
    if "xxx" in high:
        print(f"{readings[high.index('xxx')][0]:%F %T}|{component}|{name}")
"""


def manager(prompt: str) -> Steps:
    day = datetime.strptime(re.findall(r"\w+ \d+, \d{4}", prompt)[0], "%B %d, %Y")
    start, end = re.findall(r"\d\d:\d\d", prompt)[:2]
    reasons = re.findall(r"Its reason is .*?: (.+)\.", prompt)[0].split("; ")
    calls: list[Call] = []
    for name, file in FILES.items():
        path = f"telemetry/{day:%Y_%m_%d}/{file}"
        calls += [create(name, ["Bash"], accessible_paths=["guide.md", path]), run(name, path)]
    reports = yield calls
    failures = []
    for time, component, series in sorted(
        re.findall(r"^(.+)\|(.+)\|(.+)$", "\n".join(reports), re.MULTILINE)
    ):
        if start <= time[11:16] < end:
            words = next(words for part, words in _WORDS.items() if part in series.lower())
            reason = next(reason for reason in reasons if any(word in reason for word in words))
            failures.append(dict(zip(KEYS.values(), (time, component, reason), strict=True)))
    return json.dumps(dict(enumerate(failures, 1)), indent=2)


def analyst(path: str) -> Steps:
    (entry,) = yield [("Bash", {"command": f"grep -F {path.split('/', 2)[2]} guide.md"})]
    per_second = 1000 if "milliseconds" in entry else 1
    (jumps,) = yield [("Bash", {"command": f"python3 - {path} {per_second} <<'END'{_JUMPS}END"})]
    return jumps
