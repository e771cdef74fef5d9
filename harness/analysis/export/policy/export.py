"""Exports a policy file. It never changes the project that the export is for."""

from pathlib import Path

from harness.analysis.export.policy import claude_code, docker
from harness.analysis.export.policy.project import scan
from harness.analysis.export.policy.result import ExportedPolicy, Target
from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import StrPath, require_writable
from harness.record import run_folder
from harness.spec import policy_loading
from harness.spec.policy_warnings import path_warnings
from sandbox.paths import within


@checked
def export_policy(
    policy: StrPath,
    *,
    format: Target,
    workspace: StrPath = ".",
    role: str | None = None,
    out: StrPath | None = None,
) -> ExportedPolicy:
    """Writes a policy as Claude Code's definitions and settings, or as `docker run` arguments for a `role`.

    `workspace` is the project's folder, which is only read. `out` is a new folder for Claude Code's files,
    or a new file for Docker's script. The result lists each rule that the target cannot enforce.
    """
    if Path(policy).is_dir():
        raise InputError(
            f"`format=` {format} takes a policy file, and {policy} is a folder. "
            "`harness audit RUN --write-policy FILE` makes a policy from a run."
        )
    if role is not None and format != "docker":
        raise InputError("`role=` goes with `format=` docker. Claude Code gets every role.")
    if out is not None:
        _require_new(Path(out), is_folder=format == "claude-code")
    project = scan(Path(workspace))
    loaded = policy_loading.load(Path(policy), files=project.files)
    if format == "docker":
        result = docker.export(loaded, project, role, Path(policy), Path(out) if out else None)
    else:
        result = claude_code.export(loaded, project)
    if out is not None:
        for name, text in ({"": result.text} if format == "docker" else result.files).items():
            (file := Path(out, name)).parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as opened:
                opened.write(text.encode(errors="surrogateescape"))
    installed = project.dependencies.difference(*(rule.entries for rule in loaded.limits.values()))
    own = [path for path in project.files if not within(path, installed)]
    warnings = [text.replace("`policy=`", str(policy)) for text in path_warnings(loaded, own, ())]
    return result.model_copy(update={"notes": [*warnings, *result.notes]})


def _require_new(out: Path, is_folder: bool) -> None:
    if is_folder:
        run_folder.choose(out)
        return
    require_writable(out=out)
    if out.exists() or out.is_symlink():
        raise InputError(f"{out} exists, and nothing is ever overwritten. Choose another with `out=`.")
