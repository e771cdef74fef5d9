import shlex
from pathlib import Path
from typing import Annotated

import typer

from harness.base.text import printable


def new(folder: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to make.")]) -> None:
    """Start a scenario from a small one that already runs."""
    from harness import api

    api.new_scenario(folder)
    name = printable(shlex.quote(str(folder)))
    print(f"Made {name}. Edit its scenario.yaml, then try:\n  harness run {name}\n  harness validate {name}")
