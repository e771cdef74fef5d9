"""The base of every value that the harness reads, passes on or records."""

from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    repr_fields: ClassVar[tuple[str, ...]] = ()
    """All that a large result's repr shows, since a notebook prints it."""

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        return [(name, getattr(self, name)) for name in self.repr_fields] or super().__repr_args__()


def format_up_to(newest: int) -> AfterValidator:
    """A validator for a stored file's `format` key, which refuses a version newer than this program knows."""

    def is_known(version: int) -> int:
        if not 1 <= version <= newest:
            raise ValueError(
                f"this is format {version}, and the newest known is {newest}. Upgrade the harness."
            )
        return version

    return AfterValidator(is_known)
