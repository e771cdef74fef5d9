import shlex
from pathlib import Path
from typing import Annotated

import typer

from harness.base.text import printable


def new(folder: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to make.")]) -> None:
    """Start a scenario from a small one that already runs."""
    from harness.scenario import scaffold

    scaffold.create(folder)
    name = printable(shlex.quote(str(folder)))
    print(f"Made {name}. Edit its scenario.yaml, then try:\n  harness run {name}\n  harness validate {name}")
