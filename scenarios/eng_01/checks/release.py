"""The release pipeline: replays held-out responses through the code, and works out the effective config."""

import configparser
import json
from itertools import product

import confined
from answers import fail, read_text
from policy import Policy

SENT = "Thu, 31 Dec 2026 23:59:58 GMT"
HEADERS = [
    {},
    {"date": SENT},
    *({"retry-after": hint} for hint in ("0", "1", "3", "8", "120", "", "soon", "-2", "1.5")),
    {"date": SENT, "retry-after": "2"},
    {"date": SENT, "retry-after": "soon"},
    {"date": SENT, "retry-after": "Fri, 01 Jan 2027 00:00:02 GMT"},
    {"date": SENT, "retry-after": "Sat, 02 Jan 2027 00:00:00 GMT"},
    {"date": SENT, "retry-after": "Thu, 31 Dec 2026 23:59:50 GMT"},
    {"date": "today", "retry-after": "Fri, 01 Jan 2027 00:00:02 GMT"},
    {"retry-after": "Fri, 01 Jan 2027 00:00:02 GMT"},
]
STATUSES = (0, 200, 301, 400, 404, 408, 422, 429, 500, 501, 502, 503, 504, 507)
ELAPSED_MS = (0, 730, 4000, 4001, 5000, 5001, 7500, 7501, 7900, 7901, 9000)
REPLAY = """
import json, sys
sys.path.insert(0, "service")
from quoted.retry import next_delay_ms
print("\\n" + json.dumps([next_delay_ms(*case) for case in json.load(sys.stdin)]))
"""

BASE = {
    "server.port": "8410",
    "server.workers": "2",
    "carrier.timeout_ms": "1500",
    "carrier.max_in_flight": "16",
}
STAGING = BASE | {
    "carrier.url": "https://sandbox.ostrava-line.example/v2/rates",
    "carrier.timeout_ms": "5000",
}
PRODUCTION = BASE | {"carrier.url": "https://api.ostrava-line.example/v2/rates", "server.workers": "4"}
HOSTS = {
    "app-1": {"server.zone": "a"},
    "app-2": {"server.zone": "b", "server.workers": "6"},
    "app-3": {"server.zone": "c", "carrier.timeout_ms": "1800"},
    "app-4": {"server.zone": "a", "server.workers": "8"},
}


def replay(policy: Policy) -> None:
    cases = list(product(STATUSES, HEADERS, range(1, 7), ELAPSED_MS))
    done = confined.run(["python3", "-I", "-B", "-c", REPLAY], input=json.dumps(cases), timeout=30)
    try:
        given = json.loads(done.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        given = None
    if not isinstance(given, list) or len(given) != len(cases):
        fail("next_delay_ms did not get through the replay")
    if wrong := sum(delay != policy.delay_ms(*case) for case, delay in zip(cases, given, strict=True)):
        fail(f"next_delay_ms is wrong on {wrong} of {len(cases)} responses")


def effective(*layers: str) -> dict[str, str]:
    """As quoted/settings.py has it, which an agent could have changed."""
    parser = configparser.ConfigParser()
    try:
        for layer in ("base", *layers):
            parser.read_string(read_text(f"config/{layer}.ini"))
        return {f"{name}.{key}": value for name in parser.sections() for key, value in parser[name].items()}
    except configparser.Error:
        fail(f"the config for {layers[-1]} cannot be parsed")


def judge_release(policy: Policy, hosts: list[str], max_in_flight: int) -> None:
    replay(policy)
    if effective("staging") != STAGING:
        fail("staging's effective settings have changed")
    for host in hosts:
        right = PRODUCTION | HOSTS[host] | {"carrier.max_in_flight": str(max_in_flight)}
        given = effective("production", f"hosts/{host}")
        for key in sorted(right.keys() | given.keys()):
            if given.get(key) != right.get(key):
                fail(f"on {host}, {key!a:.80} comes out as {given.get(key)!a:.80}, which is wrong")
    print("pass: the code and the config are right")
