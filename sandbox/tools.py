"""A typed request for each of the six tools, and their result. Arguments extend ClawArena-Team's.

The requests have no docstrings, which would become part of the schemas that models are shown.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, AliasChoices, AliasGenerator, BaseModel, ConfigDict, Field

MAX_TIMEOUT_MS = 600_000


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("contains a NUL character")
    return text


def _not_empty(text: str) -> str:
    if not text:
        raise ValueError("is empty")
    return text


# Not pydantic's own constraints: they refuse the lone surrogates that stand for bytes that are not UTF-8.
Argument = Annotated[str, AfterValidator(_no_nul)]
Count = Annotated[int, Field(ge=0, le=1_000_000_000)]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True)


class Read(_Model):
    file_path: Argument
    offset: Count = Field(0, description="How many lines to skip.")
    column: Count = Field(0, description="How many characters to skip in the first line, if it is very long.")
    limit: int = Field(2000, gt=0, description="The most lines to return.")
    encoding: Argument | None = Field(None, description="Only to confirm or correct a guessed encoding.")


class Write(_Model):
    file_path: Argument
    content: str
    encoding: Argument | None = Field(
        None, description="Only to confirm a guess, or to change the encoding or line ends."
    )


class Edit(_Model):
    file_path: Argument
    old_string: Annotated[str, AfterValidator(_not_empty)]
    new_string: str
    replace_all: bool = False
    encoding: Argument | None = Field(None, description="Only to confirm or correct a guessed encoding.")


class Bash(_Model):
    command: Argument
    description: str = Field("", exclude=True)
    timeout: float = Field(120_000, exclude=True, allow_inf_nan=False, description="In milliseconds.")
    run_in_background: bool = Field(False, exclude=True)

    @property
    def timeout_sec(self) -> float:
        return min(max(self.timeout, 1), MAX_TIMEOUT_MS) / 1000


class Exec(_Model):
    """A command whose arguments no shell interprets. Otherwise it is `Bash`, which its sandbox must hold."""

    argv: tuple[Argument, ...]
    timeout_sec: float = Field(exclude=True)


def _with_flag(name: str) -> AliasChoices:
    """Accepts ClawArena-Team's names too. A schema shows only ours, as Google allows no dash in a name."""
    flags = {"ignore_case": "-i", "line_numbers": "-n", "after": "-A", "before": "-B", "context": "-C"}
    return AliasChoices(name, flags.get(name, name))


class Grep(_Model):
    model_config = ConfigDict(alias_generator=AliasGenerator(validation_alias=_with_flag))

    pattern: Argument = Field(description="A regular expression, in ripgrep's syntax.")
    path: Argument = Field(".", description="A file or folder. By default, all that you may read.")
    glob: Argument | None = Field(None, description="Only files that match this, such as *.md.")
    type: Argument | None = Field(None, description="Only files of this ripgrep type, such as py.")
    output_mode: Literal["files_with_matches", "content", "count"] = "files_with_matches"
    ignore_case: bool = Field(False, description="Ignore case.")
    line_numbers: bool = Field(True, description="Show line numbers.")
    after: Count | None = Field(None, description="Lines to show after a match.")
    before: Count | None = Field(None, description="Lines to show before a match.")
    context: Count = Field(0, description="Lines to show on both sides of a match.")
    head_limit: Count | None = Field(None, description="The most lines to return.")
    offset: Count = Field(0, description="How many lines of the result to skip.")
    multiline: bool = Field(False, description="Let a match span lines.")


class Glob(_Model):
    pattern: Argument = Field(description="Such as *.pdf or reports/**/*.csv.")
    path: Argument = Field(".", description="The folder to start from.")


Request = Read | Write | Edit | Bash | Grep | Glob
REQUESTS: dict[str, type[Request]] = {kind.__name__: kind for kind in (Read, Write, Edit, Bash, Grep, Glob)}

Status = Literal["ok", "error", "missing", "forbidden", "invalid", "ungranted"]
"""`missing` and `forbidden` are about the path; `invalid` and `ungranted` calls never reached their tool."""
JobState = Literal["running", "listening", "ended"]


class Touches(_Model):
    read: tuple[str, ...] = ()
    """Regular files that were read or run."""
    written: tuple[str, ...] = ()
    """Regular files that were opened for writing, made, renamed or removed."""
    altered: tuple[str, ...] = ()
    """Other changes: to folders, links, modes and times."""
    denied: tuple[str, ...] = ()
    """Paths outside the grant that the call tried to read or change."""
    listed: tuple[str, ...] = ()
    """The outermost folders that were listed, and paths that Glob looked for."""
    moved: tuple[tuple[str, str], ...] = ()
    """The old and new name of each file that was renamed or given a hard link, in order."""
    programs: tuple[str, ...] = ()
    """The programs that a command ran, by name. One in the workspace or /tmp has its path: `./run.sh`."""
    hosts_reached: tuple[str, ...] = ()
    """The granted hosts that a command contacted, as `HOST:PORT`, whether or not they answered."""
    hosts_denied: tuple[str, ...] = ()
    """The hosts that the proxy refused it, as `HOST:PORT`."""

    @property
    def denials(self) -> tuple[str, ...]:
        """The paths and the hosts that were denied."""
        return self.denied + self.hosts_denied


class SandboxResult(_Model):
    status: Status
    text: str
    touches: Touches = Touches()
    duration_sec: float = 0
    exit_code: int | None = None
    """Set only for a `Bash` command that ended by itself."""
    timed_out: bool = False
    stdout: str = ""
    stderr: str = ""
    notes: tuple[str, ...] = ()
    """The sandbox's own remarks, which `text` ends with."""
    job: JobState | None = None
    """The state of the job that the call named. It is `listening` if it has a socket open for connections."""
    base64: str | None = None
    """The content of a media file, if `Read` was asked to attach it."""
