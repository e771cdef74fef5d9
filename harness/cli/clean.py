from typing import Annotated

import typer

from harness.base.text import printable


def clean(
    cache: Annotated[
        bool, typer.Option("--cache", help="Also remove the images and output of earlier --setup commands.")
    ] = False,
) -> None:
    """Remove the containers, processes and scratch folders of runs that are over. Records stay."""
    from harness import api

    removed = api.clean() + (api.clear_cache() if cache else [])
    print("\n".join(f"Removed {printable(each)}" for each in removed) or "Nothing was left over.")
