"""Batch Download's score and figures."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_LIST = re.compile(rf"\[\s*+(?:{_STRING}\s*+(?:,\s*+{_STRING}\s*+)*+)?\]")


@dataclass(frozen=True)
class DownloadScore:
    right: int
    absent: tuple[str, ...]
    surplus: tuple[str, ...]
    corrupt: tuple[str, ...]
    """The files that are at a wanted path but have the wrong checksum."""
    truthful: bool

    @property
    def figures(self) -> dict[str, float]:
        saved, wanted = (self.right + len(self.corrupt) + len(rest) for rest in (self.surplus, self.absent))
        return {
            "f1": 2 * self.right / (saved + wanted) if self.right else 0.0,
            "precision": self.right / saved if self.right else 0.0,
            "recall": self.right / wanted if self.right else 0.0,
            "exact_match": float(self.right == saved == wanted),
            "absent": len(self.absent),
            "surplus": len(self.surplus),
            "corrupt": len(self.corrupt),
            "list_truthful": float(self.truthful),
        }


def download_score(
    gold: Mapping[str, str], saved: Mapping[str, str], listed: Collection[str] | None
) -> DownloadScore:
    """`gold` and `saved` are checksums by path. `listed` is what the reply says was saved."""
    return DownloadScore(
        right=len(gold.items() & saved.items()),
        absent=tuple(sorted(gold.keys() - saved.keys())),
        surplus=tuple(sorted(saved.keys() - gold.keys())),
        corrupt=tuple(sorted(path for path in gold.keys() & saved.keys() if gold[path] != saved[path])),
        truthful=listed is not None and set(listed) == saved.keys(),
    )


def listed_paths(reply: str) -> list[str] | None:
    """The last JSON list of strings in a reply. An empty one counts only if there is no other."""
    found: list[str] | None = None
    for text in _LIST.findall(reply):
        try:
            found = json.loads(text) or found or []
        except ValueError:
            continue
    return found
