"""The base of every value that the harness reads, passes on or records."""

from pydantic import AfterValidator, BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def format_up_to(newest: int) -> AfterValidator:
    """For the `format` key that each kind of stored file has."""

    def is_known(version: int) -> int:
        if not 1 <= version <= newest:
            raise ValueError(
                f"this is format {version}, and the newest known is {newest}. Upgrade the harness."
            )
        return version

    return AfterValidator(is_known)
