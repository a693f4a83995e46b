"""What `sweep` and `tune` print: before their runs in a dry run, and after them."""

import math
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ..text import counted

if TYPE_CHECKING:
    from ..results import Results
    from ..scheduling.pending import PendingRuns


def present(results: "Results", folder: Path, figures: bool) -> int:
    """Print the summary and draw the figures. Return how many runs failed."""
    print_results(results)
    typer.echo(f"Results: {folder}")
    if figures and results.runs["error"].isna().any():
        from ..figures.drawing import save_figures

        for path in save_figures(results.stored, folder / "figures"):
            typer.echo(f"Figure: {path}")
    return print_failures(results, "runs")


def print_results(results: "Results") -> None:
    from ..reports.terminal import print_summary
    from ..tuning.tuned import AT_THE_EDGE, WINNERS

    print_summary(results.stored)
    for start in WINNERS, AT_THE_EDGE:
        if lines := [note for note in results.info.notes if note.startswith(start)]:
            typer.echo("\n" + "\n".join(lines))


def print_failures(results: "Results", what: str) -> int:
    errors = results.runs["error"].dropna()
    if len(errors):
        first = results.runs.loc[errors.index[:1]].iloc[0]
        typer.echo(
            f"{len(errors):,} of {len(results.runs):,} {what} failed, and will be tried again next"
            f" time. The first is {first['agent']} with seed {first['seed']}: {first['error']}",
            err=True,
        )
    return len(errors)


def print_cost(pending: "PendingRuns", runs: int, workers: int) -> None:
    """The time and space of so many runs like those that are pending."""
    from rich.filesize import decimal

    from ..interrupts import interruptibly
    from ..scheduling.estimate import estimate

    cost, scale = interruptibly(lambda: estimate(pending)), runs / pending.size
    cores = min(workers, runs)
    seconds = math.ceil(min(scale * cost.core_seconds / cores, timedelta.max.days * 86400))
    typer.echo(f"  time:  about {timedelta(seconds=seconds)} on {counted(cores, 'core')}")
    typer.echo(f"  disk:  up to about {decimal(round(scale * cost.disk_bytes))}")
