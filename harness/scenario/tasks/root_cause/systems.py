"""OpenRCA's three systems: the answers that are possible, and the unit of each file's timestamps."""

from dataclasses import dataclass


@dataclass(frozen=True)
class System:
    about: str
    components: tuple[str, ...]
    reasons: tuple[str, ...]
    in_milliseconds: tuple[str, ...]
    """The folders whose timestamps are not in seconds."""
    remark: str = ""


def _numbered(pattern: str, last: int) -> tuple[str, ...]:
    return tuple(pattern.format(number) for number in range(1, last + 1))


_SERVICES = (
    *("frontend", "adservice", "cartservice", "checkoutservice", "currencyservice", "emailservice"),
    *("paymentservice", "productcatalogservice", "recommendationservice", "shippingservice"),
)

BANK = System(
    about="a bank's microservice platform",
    components=(
        *(name for kind in ("apache", "IG", "MG", "Mysql", "Redis") for name in _numbered(kind + "{:02}", 2)),
        *_numbered("Tomcat{:02}", 4),
    ),
    reasons=(
        *("high CPU usage", "high memory usage", "high disk I/O read usage", "high disk space usage"),
        *("high JVM CPU load", "JVM Out of Memory (OOM) Heap", "network latency", "network packet loss"),
    ),
    in_milliseconds=("trace",),
)
TELECOM = System(
    about="a telecom operator's database system",
    components=(*_numbered("os_{:03}", 22), *_numbered("docker_{:03}", 8), *_numbered("db_{:03}", 13)),
    reasons=("CPU fault", "db close", "db connection limit", "network delay", "network loss"),
    in_milliseconds=("metric", "trace"),
)
MARKET = System(
    about="an online shop whose services run as pods on six nodes",
    components=(
        *_numbered("node-{}", 6),
        *(service + pod for service in _SERVICES for pod in ("", "-0", "-1", "-2", "2-0")),
    ),
    reasons=(
        *("container CPU load", "container memory load", "container process termination"),
        *("container read I/O load", "container write I/O load", "container network latency"),
        *("container network packet corruption", "container network packet retransmission"),
        *("container packet loss", "node CPU load", "node CPU spike", "node memory consumption"),
        *("node disk read I/O consumption", "node disk write I/O consumption", "node disk space consumption"),
    ),
    in_milliseconds=("trace",),
    remark=(
        "A failure can be in a node, in one pod, or in a service, which means all of its pods. Container "
        "metrics put a pod's node before it, as in node-2.frontend-0. An answer names the pod alone."
    ),
)

SYSTEMS = {
    "Bank": ("Bank", BANK),
    "Telecom": ("Telecom", TELECOM),
    "cloudbed-1": ("Market-cloudbed-1", MARKET),
    "cloudbed-2": ("Market-cloudbed-2", MARKET),
}
"""By the published name of its folder: the prefix of a system's sample ids, and the system."""
