from typing import Literal

from harness.base.frozen import Frozen

State = Literal["ok", "unmet", "failed", "note"]
"""`failed` makes a scenario unsound. `unmet` is a design constraint, which a small one may well leave."""


class Finding(Frozen):
    subject: str
    state: State
    detail: str = ""


def constraint(subject: str, holds: object, otherwise: str) -> Finding:
    return (
        Finding(subject=subject, state="ok")
        if holds
        else Finding(subject=subject, state="unmet", detail=otherwise)
    )


def proof(subject: str, faults: list[str]) -> Finding:
    more = [f"and {len(faults) - 10} more"] * (len(faults) > 10)
    return Finding(subject=subject, state="failed" if faults else "ok", detail="\n".join(faults[:10] + more))
