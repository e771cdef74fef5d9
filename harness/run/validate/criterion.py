from typing import Literal

from harness.base.frozen import Frozen

State = Literal["ok", "unmet", "failed", "note"]
"""`failed` makes a scenario unsound. `unmet` is a design constraint, which a small one may well leave."""


class Criterion(Frozen):
    subject: str
    state: State
    detail: str = ""


def constraint(subject: str, holds: object, otherwise: str) -> Criterion:
    return (
        Criterion(subject=subject, state="ok")
        if holds
        else Criterion(subject=subject, state="unmet", detail=otherwise)
    )


def proof(subject: str, faults: list[str]) -> Criterion:
    more = [f"and {len(faults) - 10} more"] * (len(faults) > 10)
    return Criterion(
        subject=subject, state="failed" if faults else "ok", detail="\n".join(faults[:10] + more)
    )
