"""A program that compares answers by algebra. It has a process of its own, since sympy can work for ever.

It reads a gold answer and some answers as a JSON list, and prints READY. It then exits with 0 if every
answer is certain to equal the gold one.
"""

import json
import resource
import sys
import time

READY = "ready"
CPU_SEC = 10
"""Unlike a time-out, it does not depend on the machine's load."""
_MEMORY_BYTES = 2 << 30


def _limit(kind: int, wanted: int) -> None:
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard))


def main() -> None:
    from scoring.tasks.math_parts import certainly_equal

    gold, *answers = json.load(sys.stdin)
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_CPU, int(time.process_time()) + CPU_SEC)
    if sys.platform == "linux":
        _limit(resource.RLIMIT_AS, _MEMORY_BYTES)
    print(READY, flush=True)  # a broken installation must not pass for a hard answer
    sys.exit(0 if all(certainly_equal(gold, answer) for answer in answers) else 1)


if __name__ == "__main__":
    main()
