"""One thing that `harness validate` checks, with its result."""

from typing import Literal

from harness.base.frozen import Frozen

State = Literal["ok", "unmet", "failed", "note"]
"""`failed` makes a scenario unsound. `unmet` is a design constraint, which a small scenario may skip."""


class Criterion(Frozen):
    subject: str
    state: State
    detail: str = ""


def constraint(subject: str, holds: object, otherwise: str) -> Criterion:
    """A design constraint, which is only advice. `otherwise` says why it is unmet."""
    return Criterion(subject=subject, state="ok" if holds else "unmet", detail="" if holds else otherwise)


def proof(subject: str, faults: list[str]) -> Criterion:
    """A requirement, which fails if there is any fault."""
    lines = [*faults[:10], f"and {len(faults) - 10} more"] if len(faults) > 10 else faults
    return Criterion(subject=subject, state="failed" if faults else "ok", detail="\n".join(lines))
