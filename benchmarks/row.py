"""A measurement beside its baseline."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: float
    baseline: float
    baseline_is: str
    unit: str = "s"
    at_most: float | None = None
    """The target, as a multiple of the baseline."""
    faster_by: float | None = None

    def __str__(self) -> str:
        ratio = self.measured / self.baseline
        if self.faster_by:
            shown, target = f"{1 / ratio:.1f}× faster", f"at least {self.faster_by:g}×"
        else:
            shown, target = f"{ratio:.2f}×", f"at most {self.at_most:g}×" if self.at_most else ""
        limit = 1 / self.faster_by if self.faster_by else self.at_most
        ratio = ratio if self.faster_by else round(ratio, 2)  # the verdict is on the figure that is shown
        verdict = "" if limit is None else ": holds" if ratio <= limit else ": MISSED"
        baseline = f"{self._amount(self.baseline)} ({self.baseline_is})"
        return f"| {self.work} | {self._amount(self.measured)} | {baseline} | {shown} | {target}{verdict} |"

    def _amount(self, value: float) -> str:
        if self.unit == "s":
            return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.3g} s"
        return f"{value / 1e6:,.0f} MB"
