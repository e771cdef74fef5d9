"""`--score`, which chooses the score that a command leads with and ranks by."""

from typing import Annotated, Literal

import typer

Score = Annotated[
    Literal[
        "lps",
        "tcr",
        "tpp",
        "roc",
        "wpp",
        "mca",
        "sms",
        "npp",
        "task_score",
        "full_pass",
        "published_tcr",
        "published_tpp",
        "published_roc",
        "published_wpp",
        "published_mca",
        "published_sms",
    ]
    | None,
    typer.Option(
        metavar="NAME",
        case_sensitive=False,
        help="The score to lead with and rank by, such as tcr or published_wpp. By default lps where needs "
        "are declared, task_score for tasks, and otherwise published_sms.",
        rich_help_panel="Output",
    ),
]
