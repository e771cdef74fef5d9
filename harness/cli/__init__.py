"""The `harness` command: a thin layer over `harness.api`, which adds flags, printing and exit codes."""

import gc
import sys
import traceback
from collections.abc import Callable

import typer

try:
    import sandbox  # noqa: F401 (first, so that Windows gets its advice before any other import fails)
except ImportError as unsupported:
    print(f"Error: {unsupported}", file=sys.stderr)
    sys.exit(3)

from harness.base.errors import HarnessError, InputError, with_flags
from harness.base.text import printable
from harness.cli.commands import grants, machine, new, results, runs, scenarios, training
from harness.cli.groups import with_groups
from harness.cli.outputs import Exit
from harness.cli.streams import guard_standard_streams, restart_in_utf8_mode
from sandbox.errors import SandboxError, SetupFailed

app = typer.Typer(
    help="Confine a manager model's subagents to their grants, and score what they touch.",
    epilog="Start with: harness run law_01",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _panel(title: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(command.__name__.removesuffix("_"), rich_help_panel=title)(with_groups(command))


_panel("Start here", runs.run, scenarios.list_, results.show, machine.doctor)
_panel("Tighten grants", grants.audit, grants.replay, grants.diff)
_panel("Compare managers", runs.resume, runs.score, results.compare, results.report, results.judge)
_panel("Write scenarios", new.new, scenarios.validate, scenarios.schema)
_panel("Ask, serve and learn", runs.ask, runs.mcp, training.learn, training.export)
_panel("Upkeep", machine.clean)
_image = typer.Typer(help="Manage the Docker images that sandboxes start from.", no_args_is_help=True)
_image.command()(machine.build)
app.add_typer(_image, name="image", rich_help_panel="Upkeep")


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    from harness.base.interrupts import raise_on_signals

    raise_on_signals()
    if version:
        from importlib.metadata import version as version_of

        print(version_of("least-privilege-harness"))
        raise typer.Exit


def main() -> None:
    restart_in_utf8_mode()
    output = guard_standard_streams()
    try:
        _dispatch()
    finally:
        gc.freeze()  # or Python would search all objects for garbage as it exits: a second, with litellm
        sys.stdout.flush()
        if output.failure:
            print(f"Error: standard output was cut short: {output.failure.strerror}", file=sys.stderr)
            sys.exit(Exit.ERRORED)


def _dispatch() -> None:
    try:
        app()
    except (HarnessError, SandboxError, OSError) as error:
        print(f"Error: {printable(with_flags(str(error)), lines=True)}", file=sys.stderr)
        sys.exit(Exit.BAD_INPUT if isinstance(error, InputError | SetupFailed) else Exit.ERRORED)
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    except Exception:  # Python's own exit code would be 1, which says that a gate was missed
        print(printable(traceback.format_exc(), lines=True), file=sys.stderr)
        sys.exit(Exit.ERRORED)
