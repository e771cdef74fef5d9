from typing import Annotated

import typer

from sandbox.image import Target

app = typer.Typer(help="Manage the Docker images that sandboxes start from.", no_args_is_help=True)


@app.command()
def build(
    target: Annotated[Target, typer.Option(help="clawarena is for that benchmark's data.")] = "standard",
) -> None:
    """Make an image now, in place of on first use, and print its tag."""
    from harness import api
    from harness.cli.views.console import console
    from harness.cli.views.progress import Progress

    print(api.build_image(target, observer=Progress(console(stderr=True))))
