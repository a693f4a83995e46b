"""The options that several commands take."""

from typing import Annotated

import typer

Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Cores to use; by default all that it may.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change the sweep: steps=1000, defaults.batch=20 or <block's name>.aleph=0.6.",
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Only print the runs, time and space to expect.")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Figures = Annotated[bool, typer.Option(help="Draw figures into <DIR>/figures.")]
